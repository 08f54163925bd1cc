// Writers of GPUs and of the fields that hold lists.
#include <algorithm>
#include <iterator>

#include "core/work.h"
#include "forecast/node_pool.h"
#include "model/defaults.h"
#include "model/hostlist.h"
#include "policy/fields/readers.h"
#include "policy/fields/writers.h"

namespace tollgate::writers {
namespace {

template <typename Edit>
void edit_lists(Request& request, Edit edit) {
  for (auto* list : tres_lists(request)) {
    if (*list) {
      edit(**list);
      if ((*list)->empty()) {
        list->reset();
      }
    }
  }
}

TresList::iterator find_same(TresList& list, const TresItem& item) {
  return std::ranges::find_if(list, [&](const TresItem& other) {
    return other.kind == item.kind && other.name == item.name && other.type == item.type;
  });
}

/// Replaces every GPU request by one in `list`, of the type that the job named.
void write_gpus(Request& request, std::optional<TresList>& list, const Value& value) {
  const Names types = readers::named_gpu_types(request);
  const std::int64_t count = count_from(value).value_or(0);
  edit_lists(request,
             [](TresList& items) { std::erase_if(items, [](const TresItem& item) { return item.is_gpu(); }); });
  if (count == 0) {
    request.cpus_per_gpu.reset();
    request.memory_per_gpu.reset();
    request.tasks_per_gpu.reset();
    return;
  }
  list = list.value_or(TresList{});
  list->push_back({.name = "gpu", .type = types.empty() ? "" : types.front(), .count = count});
}

void retype_gpus(Request& request, std::string_view type, bool untyped_only) {
  bool has_item = false;
  edit_lists(request, [&](TresList& items) {
    TresList merged;
    for (TresItem item : items) {
      has_item = has_item || item.is_gpu();
      if (item.is_gpu() && (item.type.empty() || !untyped_only)) {
        item.type = type;
      }
      if (const auto same = find_same(merged, item); same != merged.end()) {
        same->count += item.count;
      } else {
        merged.push_back(item);
      }
    }
    items = merged;
  });
  // --ntasks-per-gpu with -n asks for GPUs in no list, and a type needs one to stand in.
  if (!has_item && !type.empty() && request.tasks_per_gpu > 0 && request.tasks >= request.tasks_per_gpu) {
    request.tres_per_job = request.tres_per_job.value_or(TresList{});
    request.tres_per_job->push_back(
        {.name = "gpu", .type = std::string(type), .count = *request.tasks / *request.tasks_per_gpu});
  }
}

/// Slurm reads & and | from left to right and cannot nest brackets, so only a flat choice is bracketed.
void require_feature(Request::Text& constraint, const std::string& feature) {
  const auto bracketed = [](const std::string& text) {
    return text.find('|') != std::string::npos && text.find_first_of("([*") == std::string::npos ? "(" + text + ")"
                                                                                                 : text;
  };
  if (!constraint || constraint->empty()) {
    constraint = feature;
    return;
  }
  const bool is_plain = constraint->find_first_of("|[*") == std::string::npos;
  const bool is_there = is_plain && contains(readers::features_in(*constraint), feature);
  const std::string joined = "&" + bracketed(feature);
  if (!is_there && !constraint->ends_with(joined) && *constraint != feature) {
    constraint = bracketed(*constraint) + joined;
  }
}

void exclude_hosts(Request& request, const Names& more) {
  Names hosts = readers::hosts_in(request.excluded_nodes.value_or("")).names();
  const std::string before = compress_hostlist(hosts);
  hosts.insert(hosts.end(), more.begin(), more.end());
  if (std::string after = compress_hostlist(hosts); after != before) {
    request.excluded_nodes = std::move(after);
  }
}

Names nodes_without(const std::string& feature, const Request& request, const Cluster& cluster) {
  Names hosts;
  for (const std::string& name : effective_partitions(request, cluster)) {
    const Partition* partition = cluster.find_partition(name);
    if (partition == nullptr) {
      continue;
    }
    spend(Work::constraint, feature.size() * partition->node_groups.size());
    for (const NodeGroup& group : partition->node_groups) {
      if (!may_satisfy(feature, group.shape.features)) {
        hosts.insert(hosts.end(), group.names.begin(), group.names.end());
      }
    }
  }
  return hosts;
}

Names items_of(const Value& value) { return value.is_list() ? value.names() : entries_of(value.text()); }

}  // namespace

Request::Text text_from(const Value& value, std::string_view separator) {
  if (!value.is_present()) {
    return std::nullopt;
  }
  return value.is_list() ? join(value.names(), separator) : std::string(value.text());
}

void gpus(Request& request, const Value& value, const JobView& /*view*/) {
  write_gpus(request, request.tres_per_job, value);
}

/// Slurm refuses a job with fewer GPUs than nodes, so the default gives way to the nodes that the job needs.
void fill_gpu_count(Request& request, const Value& value, const JobView& view) {
  if (value.number() > 0) {
    gpus(request, std::max(value.number(), view.forecast()[Quantity::nodes].least), view);
  }
}

void gpus_per_node(Request& request, const Value& value, const JobView& /*view*/) {
  write_gpus(request, request.tres_per_node, value);
}

void gpu_type(Request& request, const Value& value, const JobView& /*view*/) {
  retype_gpus(request, value.text(), false);
}

void fill_gpu_type(Request& request, const Value& value, const JobView& /*view*/) {
  const Names named = readers::named_gpu_types(request);
  // In `--gpus=a100:4 --gpus-per-node=2` the untyped count is of the same GPUs.
  if (named.empty()) {
    retype_gpus(request, value.text(), true);
  }
}

void gres(Request& request, const Value& value, const JobView& view) {
  edit_lists(request, [](TresList& items) {
    std::erase_if(items, [](const TresItem& item) { return item.kind == "gres" && !item.is_gpu(); });
  });
  add_gres(request, value, view);
}

void add_gres(Request& request, const Value& value, const JobView& /*view*/) {
  const auto items = parse_tres_list(text_from(value).value_or(""));
  if (!items) {
    throw EvaluationError(items.error().text());
  }
  for (const TresItem& item : *items) {
    TresList& list = request.tres_per_node ? *request.tres_per_node : request.tres_per_node.emplace();
    if (const auto same = find_same(list, item); same != list.end()) {
      *same = item;
    } else {
      list.push_back(item);
    }
  }
}

/// Slurm tries --prefer in place of the constraint, so it would otherwise be a way around the rule.
void constraints(Request& request, const Value& value, const JobView& /*view*/) {
  request.constraints = text_from(value, "&");
  request.preferred_features.reset();
}

/// Beside a count such as `a*2` Slurm holds no node to a plain feature, so the nodes that lack it are excluded instead.
void add_constraints(Request& request, const Value& value, const JobView& view) {
  const auto has_count = [](const Request::Text& text) { return text && text->find('*') != std::string::npos; };
  for (const std::string& feature : items_of(value)) {
    spend_on(request);
    if (has_count(request.constraints) || has_count(request.preferred_features)) {
      exclude_hosts(request, nodes_without(feature, request, view.context().cluster));
      continue;
    }
    require_feature(request.constraints, feature);
    if (request.preferred_features) {
      require_feature(request.preferred_features, feature);
    }
  }
}

void add_licenses(Request& request, const Value& value, const JobView& /*view*/) {
  std::string typed = request.licenses.value_or("");
  if (typed.find('|') != std::string::npos) {
    throw RequestError("Slurm cannot join a licence to a choice of licences");
  }
  std::ranges::replace(typed, ';', ',');
  Names held = entries_of(typed);
  const auto name_of = [](const std::string& item) { return item.substr(0, item.find_first_of(":=*")); };
  for (const std::string& added : items_of(value)) {
    spend(Work::list_entries, held.size());
    spend(Work::scanned_text, typed.size());
    const auto has_name = [&](const std::string& item) { return name_of(item) == name_of(added); };
    if (std::ranges::count_if(held, has_name) != 1 || !contains(held, added)) {
      std::erase_if(held, has_name);
      held.push_back(added);
    }
  }
  request.licenses = text_from(held);
}

void add_excluded_nodes(Request& request, const Value& value, const JobView& /*view*/) {
  exclude_hosts(request, readers::hosts_in(text_from(value).value_or("")).names());
}

void add_partitions(Request& request, const Value& value, const JobView& view) {
  Names names = effective_partitions(request, view.context().cluster);
  std::ranges::copy(items_of(value), std::back_inserter(names));
  request.partition = text_from(distinct(std::move(names)));
}

}  // namespace tollgate::writers
