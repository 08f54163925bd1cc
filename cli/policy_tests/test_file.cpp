#include "cli/policy_tests/test_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "admission/funds.h"
#include "core/yaml_reader.h"
#include "policy/fields/fields.h"
#include "sbatch/command_line.h"

namespace tollgate::cli {
namespace {

/// The ids that a finding can have.
Names finding_ids(const Policy& policy) {
  Names ids;
  std::ranges::transform(policy.rules, std::back_inserter(ids), &Rule::id);
  ids.insert(ids.end(), {std::string(kMaxCostOption), std::string(kGpuMemOption), std::string(kBudgetId)});
  ids.insert(ids.end(), {"update", "expand"});  // the controller's own refusals of what it could not judge whole
  return ids;
}

class TestFileReader {
 public:
  TestFileReader(const Policy& policy, const ClusterFile& facts, Diagnostics& diagnostics)
      : yaml_(diagnostics), policy_(&policy), ids_(finding_ids(policy)), known_ids_(ids_.begin(), ids_.end()) {
    defaults_.user = facts.users.empty() ? "nobody" : facts.users.front().name;
    defaults_.at = current_instant();
  }

  std::vector<TestCase> read(const YamlNode& top) {
    std::vector<TestCase> cases;
    if (!yaml_.map(&top, "a test file", {"version", "defaults", "cases"}, {"version", "cases"})) {
      return cases;
    }
    yaml_.version(top, 1);
    if (yaml_.map(top.find("defaults"), "the defaults", {"user", "at", "host", "work_dir", "facts"})) {
      read_circumstances(*top.find("defaults"), defaults_);
    }
    const YamlNode* list = top.find("cases");
    for (const YamlNode& node : yaml_.items(list)) {
      TestCase& test = cases.emplace_back(TestCase{.span = node.span, .simulation = defaults_});
      if (node.find("price") != nullptr) {
        read_price_case(node, test);
      } else {
        read_job_case(node, test);
      }
      read_circumstances(node, test.simulation);
      test.name = yaml_.text(node.find("name")).value_or(test.name);
      if (test.simulation.work_dir.empty()) {
        test.simulation.work_dir = "/home/" + test.simulation.user;
      }
    }
    if (list != nullptr && cases.empty() && list->entries.empty() && list->text.empty()) {
      yaml_.error(list->span, "there are no cases", "add one, such as `- {command: sbatch, verdict: accept}`");
    }
    return cases;
  }

 private:
  void read_circumstances(const YamlNode& node, Simulation& simulation) {
    simulation.user = yaml_.text(node.find("user")).value_or(simulation.user);
    simulation.at = yaml_.instant(node.find("at"), policy_->zone).value_or(simulation.at);
    simulation.host = yaml_.text(node.find("host")).value_or(simulation.host);
    simulation.work_dir = yaml_.text(node.find("work_dir")).value_or(simulation.work_dir);
    for (const auto& [name, value] : yaml_.entries(node.find("facts"))) {
      if (const Result<> stated = simulation.facts.set(name.text, value.text); !stated) {
        yaml_.error(name.span, stated.error().message, stated.error().hint);
      }
    }
  }

  void read_price_case(const YamlNode& node, TestCase& test) {
    yaml_.map(&node, "a price case", {"name", "price", "user", "at", "exact", "unit"}, {"exact"});
    const YamlNode& run = *node.find("price");
    yaml_.map(&run, "a run", {"partition", "tres", "elapsed", "qos", "account", "state", "reservation"},
              {"partition", "tres", "elapsed"});
    test.price = {.run = {.partition = yaml_.text(run.find("partition")).value_or(""),
                          .account = yaml_.text(run.find("account")).value_or(""),
                          .qos = yaml_.text(run.find("qos")).value_or(""),
                          .state = yaml_.text(run.find("state")).value_or("COMPLETED"),
                          .tres = yaml_.parsed(run.find("tres"), "TRES", parse_tres_counts).value_or(TresCounts{}),
                          .elapsed = yaml_.duration(run.find("elapsed")).value_or(std::chrono::seconds(0)),
                          .reservation = yaml_.text(run.find("reservation")).value_or("")},
                  .unit = yaml_.text(node.find("unit"))};
    if (const YamlNode* exact = node.find("exact"); exact != nullptr && exact->text != "unpriced") {
      test.price->exact = yaml_.number(exact);
    }
    test.name = fmt::format("{} for {} in {}", run.find("tres") != nullptr ? run.find("tres")->text : "",
                            format_duration(test.price->run.elapsed), test.price->run.partition);
  }

  Names read_words(const YamlNode* node, const Names& programs) {
    const auto words = yaml_.parsed(node, "a command", split_command_line);
    if (words && !contains(programs, program_of(*words))) {
      yaml_.error(node->span, fmt::format("`{}` is not a command that fits here", program_of(*words)),
                  suggest(program_of(*words), programs));
    }
    return words.value_or(Names{});
  }

  void read_job_case(const YamlNode& node, TestCase& test) {
    Names keys = {"name",     "command", "price",   "script", "submitted",  "by",      "user", "at",        "host",
                  "work_dir", "files",   "verdict", "says",   "never_says", "changes", "job",  "component", "facts"};
    std::ranges::transform(kFindingKeys, std::back_inserter(keys), &FindingKey::key);
    if (!yaml_.map(&node, "a case", keys, {"command"})) {
      return;
    }
    Simulation& simulation = test.simulation;
    simulation.command = read_words(node.find("command"), {"sbatch", "srun", "salloc", "scontrol"});
    simulation.submitted = read_words(node.find("submitted"), {"sbatch", "srun", "salloc"});
    simulation.by = yaml_.text(node.find("by")).value_or("");
    const bool is_update = program_of(simulation.command) == "scontrol";
    if (is_update && node.find("submitted") == nullptr) {
      yaml_.error(node.span, "an update needs its job", "add `submitted:` with the command that made it");
    }
    for (const char* key : {"submitted", "by"}) {
      if (!is_update && node.find(key) != nullptr) {
        yaml_.error(node.find(key)->span, fmt::format("`{}` goes only with `scontrol update`", key));
      }
    }
    if (const auto script = yaml_.text(node.find("script"))) {
      simulation.script = script->starts_with("#!") ? *script : "#!/bin/sh\n" + *script;
      if (program_of(is_update ? simulation.submitted : simulation.command) != "sbatch") {
        yaml_.error(node.find("script")->span, "only sbatch has a script");
      }
    }
    for (const YamlEntry& file : yaml_.entries(node.find("files"))) {
      test.files[file.key.text] = yaml_.text(&file.value).value_or("");
    }
    test.name = node.find("command") != nullptr ? trim(node.find("command")->text) : "";
    read_expectations(node, test.expected);
  }

  Names read_rule_ids(const YamlNode* node) {
    for (const YamlNode& id : YamlReader::one_or_more(node)) {
      if (id.kind == YamlNode::Kind::scalar && !known_ids_.contains(id.text)) {
        yaml_.error(id.span, fmt::format("the policy has no rule `{}`", id.text), suggest(id.text, ids_));
      }
    }
    return yaml_.names(node);
  }

  void read_expectations(const YamlNode& node, JobExpectations& expected) {
    for (const auto& [key, kind] : kFindingKeys) {
      if (const YamlNode* ids = node.find(key)) {
        expected.rules[kind] = read_rule_ids(ids);
      }
    }
    expected.rules.try_emplace(Finding::Kind::error);
    const Names verdicts = {"accept", "refuse", "invalid"};
    if (node.find("verdict") != nullptr) {
      expected.verdict = verdicts.at(yaml_.choice<std::size_t>(node.find("verdict"), verdicts).value_or(0));
    } else if (expected.rules.contains(Finding::Kind::refusal)) {
      expected.verdict = expected.rules.at(Finding::Kind::refusal).empty() ? "accept" : "refuse";
    } else {
      yaml_.error(node.span, "the case expects no verdict", "add `verdict: accept`, or `refused_by:` with a rule's id");
    }
    if (node.find("says") != nullptr) {
      expected.says = yaml_.names(node.find("says"));
    }
    expected.never_says = yaml_.names(node.find("never_says"));
    if (node.find("changes") != nullptr) {
      expected.changes = read_fields(node.find("changes"));
    }
    expected.job = read_fields(node.find("job"));
    expected.component = static_cast<std::size_t>(yaml_.count(node.find("component")).value_or(0));
  }

  Value read_value(const YamlNode& node, const Type& type) {
    const auto or_null = [](const auto& value) { return value ? Value(*value) : Value(); };
    if (node.kind == YamlNode::Kind::null) {
      return {};
    }
    if (type.is(Type::map) && node.kind == YamlNode::Kind::map) {
      Value::Map counts;
      for (const YamlEntry& entry : node.entries) {
        counts[entry.key.text] = yaml_.count(&entry.value).value_or(0);
      }
      return counts;
    }
    switch (type.kind()) {
      case Type::boolean:
        return or_null(yaml_.boolean(&node));
      case Type::number:
        return or_null(yaml_.number(&node));
      case Type::duration:
        return or_null(yaml_.duration(&node));
      case Type::size:
        return or_null(yaml_.size(&node));
      case Type::timestamp:
        return or_null(yaml_.instant(&node, policy_->zone));
      default:
        return join(yaml_.names(&node), ",");
    }
  }

  ExpectedFields read_fields(const YamlNode* node) {
    Names known;
    for (const Field& field : job_fields()) {
      if (field.content != Field::Content::script) {
        known.emplace_back(field.name);
      }
    }
    ExpectedFields fields;
    for (const YamlEntry& entry : yaml_.entries(node)) {
      if (contains(known, entry.key.text)) {
        fields.emplace_back(entry.key.text, read_value(entry.value, find_field(job_fields(), entry.key.text)->type));
      } else {
        yaml_.error(entry.key.span, fmt::format("a job has no field `{}`", entry.key.text),
                    suggest(entry.key.text, known));
      }
    }
    return fields;
  }

  YamlReader yaml_;
  const Policy* policy_;
  Names ids_;
  std::set<std::string> known_ids_;
  Simulation defaults_;
};

}  // namespace

std::vector<TestCase> load_test_file(Source source, const Policy& policy, const ClusterFile& facts,
                                     Diagnostics& diagnostics) {
  const auto top = parse_yaml(std::move(source), diagnostics);
  return top ? TestFileReader(policy, facts, diagnostics).read(*top) : std::vector<TestCase>{};
}

}  // namespace tollgate::cli
