#include "policy/load/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/yaml_reader.h"
#include "policy/billing/billing.h"
#include "policy/load/document.h"
#include "policy/load/keys.h"
#include "policy/load/load_rules.h"
#include "policy/load/load_tables.h"

namespace tollgate {
namespace {

void load_gpu_types(const YamlNode* node, Policy& policy, YamlReader& reader) {
  Value::Map values;
  for (const auto& [key, description] : reader.entries(node)) {
    GpuType type;
    if (description.kind != YamlNode::Kind::null && read_section(reader, &description, kGpuTypeSection)) {
      type = {reader.size(description.find("memory")), reader.number(description.find("share")).value_or(1)};
    }
    if (type.share <= 0 || type.share > 1) {
      reader.error(description.find("share")->span, "a share is more than 0 and at most 1", "write it like `1/7`");
    }
    policy.gpu_types[key.text] = type;
    policy.references.push_back({NameKind::gpu_type, key.text, key.span});
    values[key.text] = Value::Map{{"memory", type.memory ? Value(*type.memory) : Value()}, {"share", type.share}};
  }
  policy.constants.add_constant(
      "gpu_types", Type::map_of(Type::record({{"memory", Type::size}, {"share", Type::number}})), std::move(values));
}

void load_gpu_mem_partitions(const YamlNode* node, Policy& policy, YamlReader& reader) {
  for (const YamlNode& item : YamlReader::one_or_more(node)) {
    if (const auto name = reader.text(&item)) {
      add_once(policy.gpu_mem_partitions, *name);
      policy.references.push_back({NameKind::partition, *name, item.span});
    }
  }
}

void load_log_retention(const YamlNode* node, LogRetention& retention, YamlReader& reader) {
  constexpr std::int64_t kMostDays = 36'500;
  constexpr std::int64_t kMostMebibytes = std::int64_t{1} << 20U;
  if (node == nullptr || !read_section(reader, node, kDecisionLogSection)) {
    return;
  }
  retention.days = reader.count(node->find("days")).value_or(retention.days);
  if (retention.days < 1 || retention.days > kMostDays) {
    reader.error(node->find("days")->span, "the log is kept for 1 to 36500 days");
  }
  if (const auto size = reader.size(node->find("size")); size && (*size < 1 || *size > kMostMebibytes)) {
    reader.error(node->find("size")->span, "the log's size is from 1MiB to 1TiB");
  } else if (size) {
    retention.mebibytes = size->floor().to_integer();
  }
}

void load_accepted_warnings(const YamlNode* node, Policy& policy, YamlReader& reader) {
  const Names kinds = warning_names();
  for (const YamlNode& item : YamlReader::one_or_more(node)) {
    if (!reader.is_scalar(&item, "a warning's id")) {
      continue;
    }
    const std::string kind = item.text.substr(0, item.text.find(':'));
    if (!contains(kinds, kind)) {
      reader.error(item.span, fmt::format("there is no warning `{}`", kind), suggest(kind, kinds));
    }
    policy.accepted_warnings.push_back(item.text);
  }
}

void load_sections(const YamlNode& top, const ReadNamedFile& read_named_file, const LiveContent& live, Policy& policy,
                   Diagnostics& diagnostics) {
  YamlReader reader(diagnostics);
  if (top.kind == YamlNode::Kind::null) {
    reader.error(top.span, "the policy is empty", "a policy starts with `version: 1`");
    return;
  }
  if (!read_section(reader, &top, kPolicySection)) {
    return;
  }
  reader.version(top, kPolicyVersion);
  policy.source = top.span.source;
  load_log_retention(top.find("decision_log"), policy.log_retention, reader);
  load_accepted_warnings(top.find("accept_warnings"), policy, reader);
  policy.site = reader.text(top.find("site")).value_or("");
  policy.help = reader.text(top.find("help")).value_or("");
  policy.zone = reader.parsed(top.find("timezone"), "a time zone", load_time_zone).value_or(TimeZone());
  policy.constants.zone = policy.zone;
  load_gpu_types(top.find("gpu_types"), policy, reader);
  load_gpu_mem_partitions(top.find("gpu_mem_partitions"), policy, reader);
  load_tables(top.find("tables"), read_named_file, live, policy, diagnostics);
  load_rules(top, policy, diagnostics);
  if (const YamlNode* billing = top.find("billing")) {
    Vocabulary constants = policy.constants;
    constants.allows_live_tables = false;
    policy.billing = load_billing(*billing, constants, policy.references, diagnostics);
  }
}

}  // namespace

std::shared_ptr<const Policy> load_policy(Source source, const ReadNamedFile& read_named_file, Diagnostics& diagnostics,
                                          const LiveContent& live) {
  Diagnostics found;
  const auto policy = std::make_shared<Policy>();
  if (const auto top = parse_policy(std::move(source), read_named_file, found)) {
    load_sections(*top, read_named_file, live, *policy, found);
  }
  found = policy->without_accepted(std::move(found));
  std::ranges::stable_sort(found, {}, [](const Diagnostic& diagnostic) {
    return std::pair(std::string_view(diagnostic.span.source->name), diagnostic.span.offset);
  });
  diagnostics.insert(diagnostics.end(), found.begin(), found.end());
  return has_errors(found) ? nullptr : policy;
}

}  // namespace tollgate
