#include "policy/fields/readers.h"

#include <algorithm>
#include <filesystem>

#include "core/work.h"
#include "model/array.h"
#include "model/hostlist.h"

namespace tollgate::readers {
namespace {

template <typename Visit>
void for_each_item(const Request& request, Visit visit) {
  for_each_tres_item(request, [&](const TresItem& item) {
    spend(Work::resource, item.name.size() + item.type.size());
    visit(item);
  });
}

/// 1 for text that is no number.
Fraction license_count(std::string_view text) {
  if (!parse_integer(text)) {
    spend(Work::exception);  // it may overflow
  }
  const auto number = parse_fraction(text);
  return number ? *number : 1;
}

Names split_at_any(std::string_view text, std::string_view separators) {
  std::string plain(text);
  std::ranges::replace_if(plain, [&](char byte) { return separators.find(byte) != std::string_view::npos; }, ',');
  return entries_of(plain);
}

}  // namespace

Value text_of(const Request::Text& text) { return Value::borrowing(text ? std::string_view(*text) : ""); }

Value count_of(const Request::Count& count) { return count ? Value(*count) : Value(); }

Value hosts_in(std::string_view hostlist) {
  const auto hosts = expand_hostlist(hostlist);
  if (!hosts) {
    throw RequestError(hosts.error().text());
  }
  return *hosts;
}

std::int64_t array_size(const Request& request, Memo& memo) {
  const auto count = [](std::string_view array) -> Value { return count_array_tasks(array); };
  return request.array ? memo.parsed(count, *request.array).number().to_integer() : 1;
}

Names features_in(std::string_view constraint) {
  Names features = split_at_any(constraint, "&|()[]");
  for (std::string& feature : features) {
    feature.resize(std::min(feature.find('*'), feature.size()));
  }
  std::erase(features, "");
  return features;
}

Value::Map licenses_in(std::string_view licenses) {
  Value::Map counts;
  for (const std::string& item : split_at_any(licenses, ";|")) {
    spend(Work::license, item.size());
    const auto mark = item.find_first_of(":=*");
    const Fraction count = mark == std::string::npos ? 1 : license_count(item.substr(mark + 1));
    Value& total = counts[item.substr(0, mark)];
    total = (total.is_null() ? 0 : total.number()) + count;
  }
  return counts;
}

Names named_gpu_types(const Request& request) {
  Names types;
  for_each_item(request, [&](const TresItem& item) {
    if (item.is_gpu() && !item.type.empty()) {
      types.push_back(item.type);
    }
  });
  return distinct(std::move(types));
}

bool asks_for_gpus(const Request& request) {
  // Fewer tasks than --ntasks-per-gpu get none.
  bool asks = request.tasks_per_gpu && (!request.tasks || request.tasks >= request.tasks_per_gpu);
  for_each_item(request, [&](const TresItem& item) { asks = asks || item.is_gpu(); });
  return asks;
}

bool asks_for_gpu_shares(const Request& request) {
  bool asks = false;
  for_each_item(request, [&](const TresItem& item) { asks = asks || item.name == "shard" || item.name == "mps"; });
  return asks;
}

bool states_memory(const Request& request) { return request.memory || request.memory_per_gpu; }

Request::Count own_min_cpus(const Request& request) {
  const Fraction needed =
      Fraction(request.cpus_per_task.value_or(1)) * (request.overcommit ? 1 : request.tasks_per_node.value_or(1));
  return Fraction(request.min_cpus_per_node.value_or(0)) > needed ? request.min_cpus_per_node : std::nullopt;
}

Value other_gres(const Request& request, const JobView& /*view*/) {
  Value::Map counts;
  for_each_item(request, [&](const TresItem& item) {
    if (item.kind == "gres" && !item.is_gpu()) {
      counts[item.type.empty() ? item.name : item.name + ":" + item.type] = item.count;
    }
  });
  return counts;
}

Value other_gres_with_totals(const JobView& view) {
  const Value stated = other_gres(view.request(), view);
  Value::Map counts = stated.map();
  for (const auto& [name, count] : stated.map()) {
    if (const auto colon = name.find(':'); colon != std::string::npos) {
      Value& total = counts[name.substr(0, colon)];
      total = (total.is_null() ? 0 : total.number()) + count.number();
    }
  }
  return counts;
}

Value stated_cpus(const Request& typed, const JobView& view) {
  const bool states = typed.tasks || typed.cpus_per_task || typed.tasks_per_node || typed.cpus_per_gpu ||
                      typed.tasks_per_gpu || typed.min_cpus_per_node.value_or(1) > 1 ||
                      (view.old() != nullptr && typed.min_cpus);
  return states ? Value(view.forecast()[Quantity::cpus].least) : Value();
}

Value stated_memory(const Request& typed, const JobView& view) {
  if (!states_memory(typed)) {
    return {};
  }
  const bool asks_for_all = (typed.memory && typed.memory->amount == 0) || typed.memory_per_gpu == 0;
  return asks_for_all ? Fraction(0) : view.forecast()[Quantity::memory].least;
}

Value stated_gpus_per_node(const Request& typed, const JobView& /*view*/) {
  const std::int64_t count = typed.tres_per_node ? count_gpus(*typed.tres_per_node) : 0;
  return count > 0 ? Value(count) : Value();
}

Value fitting_partitions(const JobView& view) {
  const Cluster& cluster = view.context().cluster;
  Forecaster::Forecasts& forecasts = view.context().memo.forecaster.of(view.request());
  Names names;
  for (const Partition& partition : cluster.partitions) {
    if (!partition.node_groups.empty() && forecasts.in(partition).fits) {
      names.push_back(partition.name);
    }
  }
  return names;
}

Value resolved_path(const Request& request, const Request::Text& file) {
  if (!file || file->empty()) {
    return {};
  }
  spend(Work::scanned_text, file->size());
  // Most are in that form already.
  if (file->starts_with('/') && file->find("/.") == std::string::npos && file->find("//") == std::string::npos) {
    return Value::borrowing(*file);
  }
  spend(Work::path, file->size() + (request.work_dir ? request.work_dir->size() : 0));
  return (std::filesystem::path(request.work_dir.value_or("")) / *file).lexically_normal().string();
}

}  // namespace tollgate::readers
