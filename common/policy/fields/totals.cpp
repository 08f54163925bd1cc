#include "policy/fields/totals.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/work.h"
#include "model/defaults.h"
#include "policy/policy.h"

namespace tollgate {
namespace {

constexpr std::array kTotalRanges{&Totals::nodes, &Totals::cpus, &Totals::gpus, &Totals::memory, &Totals::whole_gpus};

Range widest_of(const std::optional<Range>& one, const Range& other) {
  return one ? Range{std::min(one->least, other.least), std::max(one->most, other.most)} : other;
}

/// A type that the policy does not describe is a whole GPU.
Fraction share_of_type(const std::string& type, const Memo& memo) {
  if (memo.policy == nullptr) {
    return 1;
  }
  spend(Work::items, memo.policy->gpu_types.size());
  const std::string name = to_lower(type);
  const auto& types = memo.policy->gpu_types;
  const auto found = std::ranges::find_if(types, [&](const auto& it) { return to_lower(it.first) == name; });
  return found == types.end() ? 1 : found->second.share;
}

/// The mean share of the GPUs, where one option names the type of each and so fixes their mix.
std::optional<Fraction> share_as_named(const Request& request, const Memo& memo) {
  const void* option = nullptr;
  Fraction count;
  Fraction shares;
  for (const auto* list : tres_lists(request)) {
    if (!*list) {
      continue;
    }
    for (const TresItem& item : **list) {
      if (!item.is_gpu()) {
        continue;
      }
      if (item.type.empty() || (option != nullptr && option != list)) {
        return std::nullopt;
      }
      option = list;
      count += item.count;
      shares += share_of_type(item.type, memo) * item.count;
    }
  }
  return count > 0 ? std::optional(shares / count) : std::nullopt;
}

/// The least and the most that one of the job's GPUs counts for, on average.
Range shares_in(const Request& request, const Forecast& expected, const Partition& partition, const Memo& memo) {
  if (const auto share = share_as_named(request, memo); share && !expected.whole_nodes) {
    return {*share, *share};
  }
  std::optional<Range> shares;
  if (expected.gpu_types.empty() || contains(partition.node_groups.gpu_types(), "")) {
    shares = Range{1, 1};
  }
  for (const std::string& type : expected.gpu_types) {
    const Fraction share = share_of_type(type, memo);
    shares = widest_of(shares, {share, share});
  }
  return *shares;
}

Range whole_gpus_in(const Request& request, const Forecast& expected, const Partition& partition, const Memo& memo) {
  const Range& gpus = expected[Quantity::gpus];
  if (gpus.most == 0) {
    return {};
  }
  const Range shares = shares_in(request, expected, partition, memo);
  return {gpus.least * shares.least, gpus.most * shares.most};
}

template <Fraction Range::* end>
Value read_whole_gpus(const JobView& view) {
  return whole_gpus_in(view.request(), view.forecast(), view.partition(), view.context().memo).*end;
}

template <Fraction Range::* end>
Value read_total_whole_gpus(const JobView& view) {
  const Totals* others = view.context().memo.other_components;
  return read_whole_gpus<end>(view).number() + (others != nullptr ? others->whole_gpus.*end : Fraction());
}

template <Quantity quantity, Fraction Range::* end>
Value read_total(const JobView& view) {
  const Totals* others = view.context().memo.other_components;
  return view.forecast()[quantity].*end + (others != nullptr ? others->of(quantity).*end : Fraction());
}

template <Quantity quantity>
Field total_field(std::string_view name, const Type& type, std::string_view description, std::string_view phrase) {
  return {.name = name,
          .type = type,
          .description = description,
          .read = read_total<quantity, &Range::least>,
          .phrase = phrase,
          .origin = Field::Origin::components,
          .is_derived = true,
          .read_most = read_total<quantity, &Range::most>,
          .sums = quantity};
}

}  // namespace

const Range& Totals::of(Quantity quantity) const {
  switch (quantity) {
    case Quantity::nodes:
      return nodes;
    case Quantity::cpus:
      return cpus;
    case Quantity::gpus:
      return gpus;
    default:
      return memory;
  }
}

void Totals::add(const Totals& other) {
  for (const auto range : kTotalRanges) {
    (this->*range).least += (other.*range).least;
    (this->*range).most += (other.*range).most;
  }
}

Totals totals_of(const Request& component, Memo& memo) {
  const Cluster& cluster = memo.forecaster.cluster();
  std::optional<Totals> totals;
  for (const std::string& name : effective_partitions(component, cluster)) {
    const Partition* partition = cluster.find_partition(name);
    if (partition == nullptr) {
      continue;  // Slurm refuses the job
    }
    const Forecast& expected = memo.forecaster.of(component).in(*partition);
    Totals there{expected[Quantity::nodes], expected[Quantity::cpus], expected[Quantity::gpus],
                 expected[Quantity::memory], whole_gpus_in(component, expected, *partition, memo)};
    if (totals) {
      for (const auto range : kTotalRanges) {
        there.*range = widest_of((*totals).*range, there.*range);
      }
    }
    totals = there;
  }
  return totals.value_or(Totals());
}

void add_total_fields(std::vector<Field>& fields) {
  fields.push_back({.name = "whole_gpus",
                    .type = Type::number,
                    .description = "Its GPUs, each counted by its type's `share`",
                    .read = read_whole_gpus<&Range::least>,
                    .phrase = "{} whole GPUs",
                    .is_derived = true,
                    .read_most = read_whole_gpus<&Range::most>,
                    .takes_fractions = true});
  fields.push_back(total_field<Quantity::nodes>(
      "total_nodes", Type::number, "`nodes` over a heterogeneous job's components", "{} nodes over its components"));
  fields.push_back(
      total_field<Quantity::cpus>("total_cpus", Type::number, "`cpus` likewise", "{} CPUs over its components"));
  fields.push_back(
      total_field<Quantity::gpus>("total_gpus", Type::number, "`gpus` likewise", "{} GPUs over its components"));
  fields.push_back(total_field<Quantity::memory>("total_memory", Type::size, "`memory` likewise",
                                                 "{} of memory over its components"));
  fields.push_back({.name = "total_whole_gpus",
                    .type = Type::number,
                    .description = "`whole_gpus` likewise",
                    .read = read_total_whole_gpus<&Range::least>,
                    .phrase = "{} whole GPUs in all",
                    .origin = Field::Origin::components,
                    .is_derived = true,
                    .read_most = read_total_whole_gpus<&Range::most>,
                    .takes_fractions = true});
}

}  // namespace tollgate
