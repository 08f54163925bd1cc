#include "cli/publish/reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "forecast/bounds.h"

namespace tollgate::cli::publish {
namespace {

/// In an order in which each can use what was found before it.
const Names kMainMeasures{"time", "nodes", "gpus_per_node", "gpus", "cpus_per_node", "cpus", "memory_per_node"};

/// The rules that keep the job from the partition, or else Slurm's obstacles. Each is named once.
Names objections_to(const SimulationResult& result, const Partition& partition) {
  Names objections;
  for (const std::string& rule : result.rules_with(Finding::Kind::refusal)) {
    objections.push_back("rule " + rule);
  }
  for (const SlurmObstacle& obstacle : result.obstacles) {
    if (obstacle.partition == partition.name || obstacle.bars_all_partitions) {
      add_once(objections, obstacle.by);
    }
  }
  return objections;
}

/// The rule that took the job out of the partition, or changed that field.
std::optional<std::string> rule_behind_change(const SimulationResult& result, std::string_view field) {
  if (const Names dropping = result.rules_with(Finding::Kind::dropped_partition); !dropping.empty()) {
    return dropping.front();
  }
  if (result.invalid || result.components.front().decision.rewrites.empty()) {
    return std::nullopt;
  }
  const std::vector<JobChange>& rewrites = result.components.front().decision.rewrites;
  for (const std::string_view name : {field, std::string_view("partition")}) {
    for (const JobChange& rewrite : rewrites) {
      if (rewrite.field != nullptr && rewrite.field->name == name) {
        return rewrite.rule;
      }
    }
  }
  return rewrites.back().rule;
}

/// What a node has of "cpus", "memory" or "gpus", for a job with that type of GPU.
std::int64_t capacity_of(const NodeShape& shape, std::string_view total, const std::optional<std::string>& gpu) {
  if (total == "memory") {
    return shape.memory - shape.mem_spec_limit;
  }
  if (total != "gpus") {
    return shape.cpus;
  }
  std::int64_t gpus = 0;
  for (const TresItem& item : shape.gres) {
    gpus += item.is_gpu() && item.type == gpu ? item.count : 0;
  }
  return gpus;
}

/// The most CPUs, up to `limit`, that some of these nodes have together.
std::int64_t cpus_of_whole_nodes(const std::vector<const NodeGroup*>& groups, std::int64_t limit) {
  std::vector<bool> is_sum(static_cast<std::size_t>(limit) + 1);
  is_sum.front() = true;
  std::size_t most = 0;
  for (const NodeGroup* group : groups) {
    const auto cpus = static_cast<std::size_t>(group->shape.cpus);
    std::vector<std::size_t> nodes_used(is_sum.size());
    for (std::size_t sum = cpus; sum < is_sum.size(); ++sum) {
      if (!is_sum[sum] && is_sum[sum - cpus] && nodes_used[sum - cpus] < group->names.size()) {
        is_sum[sum] = true;
        nodes_used[sum] = nodes_used[sum - cpus] + 1;
        most = std::max(most, sum);
      }
    }
  }
  return static_cast<std::int64_t>(most);
}

class ReachSearch {
 public:
  ReachSearch(const JobKind& kind, const Partition& partition, const Survey& found)
      : kind_(kind), partition_(partition), policy_(*found.policy), submitter_(*found.submitter) {
    // The other measures are kept small, so that their limits do not pass for this one's.
    Names lean = with_options(kind.plain.command, {fmt::format("--time={}", stated("time").least.value_or(1))});
    if (!contains(kind.required, "--mem") || !(stated("memory").least || stated("memory_per_node").least)) {
      lean = with_options(lean, {"--mem=1M"});
    }
    Names without_tasks = lean;
    std::erase_if(without_tasks, [](const std::string& word) { return option_name(word) == "--ntasks"; });
    for (const NodeGroup& group : partition.node_groups) {
      if (!kind.gpu || capacity_of(group.shape, "gpus", kind.gpu) > 0) {
        groups_.push_back(&group);
      }
    }
    bases_ = {lean, without_tasks, kind.plain.command};
    least_nodes_ = std::max<std::int64_t>(amount_of("nodes", kind.plain.job, partition, submitter_), 1);
  }

  Reaches run() && {
    Names fields = kMainMeasures;
    for (const auto& [field, allowed] : kind_.limits) {
      add_once(fields, field);
    }
    for (const std::string& field : fields) {
      const Measure& measure = *std::ranges::find(measures(), field, &Measure::field);
      if (kind_.gpu || !measure.needs_gpu) {
        search(measure);
      }
    }
    return std::move(found_);
  }

 private:
  struct Attempt {
    /// A command that starts; empty if none does.
    Names passing;
    /// Otherwise, what stops the one that comes nearest.
    std::string by;
  };

  [[nodiscard]] Allowed stated(std::string_view field) const {
    return kind_.limits.contains(field) ? kind_.limits.at(field) : Allowed{};
  }

  [[nodiscard]] std::optional<std::int64_t> most_found(std::string_view field) const {
    const auto reach = found_.find(field);
    return reach != found_.end() && reach->second.most ? std::optional(reach->second.most->amount) : std::nullopt;
  }

  /// For a total, the most of it on one node.
  [[nodiscard]] std::optional<std::int64_t> most_on_one_node(std::string_view total) const {
    return most_found(total == "tasks" ? "cpus_per_node" : std::string(total) + "_per_node");
  }

  /// What the nodes have, which is the answer as a rule if no limit is stated.
  [[nodiscard]] std::optional<std::int64_t> ceiling_of(std::string_view field) const {
    if (const auto each = most_on_one_node(field)) {
      return capped_product(*each, most_found("nodes").value_or(1));
    }
    if (field != "nodes" && !field.ends_with("_per_node")) {
      return std::nullopt;
    }
    const std::string_view total = field.substr(0, field.find("_per_node"));
    std::int64_t most = 0;
    for (const NodeGroup* group : groups_) {
      most = field == "nodes" ? most + std::ssize(group->names)
                              : std::max(most, capacity_of(group->shape, total, kind_.gpu));
    }
    return most > 0 ? std::optional(most) : std::nullopt;
  }

  /// To spread a total over: as few as can hold it, and as many as it takes if some of them are small.
  [[nodiscard]] std::set<std::int64_t> node_counts_for(std::string_view total, std::int64_t count,
                                                       std::int64_t on_one) const {
    std::vector<std::int64_t> counts{divide_up(count, on_one)};
    for (const NodeGroup* group : groups_) {
      counts.push_back(
          divide_up(count, std::clamp<std::int64_t>(capacity_of(group->shape, total, kind_.gpu), 1, on_one)));
    }
    // Each node gets the same memory, so one more may divide the total better.
    if (total == "memory") {
      counts.insert(counts.end(), {counts.front() + 1, counts.front() + 2});
    }
    std::set<std::int64_t> allowed;
    for (const std::int64_t nodes : counts) {
      allowed.insert(std::max(least_nodes_, std::min(nodes, most_found("nodes").value_or(kCountless))));
    }
    return allowed;
  }

  [[nodiscard]] std::vector<Names> ways_to_ask(const Measure& measure, std::int64_t count) const {
    const std::string option = option_for(measure, count, kind_.gpu.value_or(""));
    if (measure.field == "cpus_per_node") {
      return {{option}, {fmt::format("--nodes={}", least_nodes_), fmt::format("--ntasks-per-node={}", count)}};
    }
    const auto on_one = most_on_one_node(measure.field);
    if (!on_one) {
      return {{option}};
    }
    std::vector<Names> ways;
    for (const std::int64_t nodes : node_counts_for(measure.field, count, *on_one)) {
      const std::string spread = fmt::format("--nodes={}", nodes);
      const std::int64_t each = divide_up(count, nodes);
      ways.push_back({spread, measure.field == "memory" ? option_for(measure, each, "") : option});
      if (measure.field == "cpus" || measure.field == "tasks") {
        ways.push_back({spread, option, fmt::format("--ntasks-per-node={}", each)});
      }
      if (measure.field == "cpus") {
        ways.push_back({spread, fmt::format("--ntasks={}", nodes), fmt::format("--cpus-per-task={}", each)});
      }
    }
    return ways;
  }

  [[nodiscard]] Attempt attempt(const Measure& measure, std::int64_t count) const {
    std::set<Names> tried;
    Names fewest;
    for (const Names& base : bases_) {
      for (const Names& way : ways_to_ask(measure, count)) {
        const auto [command, is_new] = tried.insert(with_options(base, way));
        if (!is_new) {
          continue;
        }
        const SimulationResult result = submitter_.submit(policy_, *command);
        Names objections = objections_to(result, partition_);
        if (runs_in(result, partition_) &&
            amount_of(measure.field, result.components.front().decision.job, partition_, submitter_) >= count) {
          return {*command};
        }
        if (const auto rule = objections.empty() ? rule_behind_change(result, measure.field) : std::nullopt) {
          objections = {"rule " + *rule};
        }
        if (!objections.empty() && (fewest.empty() || objections.size() < fewest.size())) {
          fewest = std::move(objections);
        }
      }
    }
    // Lifting any other limit would not help a job that no nodes can hold.
    if (contains(fewest, kByHardware)) {
      return {.by = std::string(kByHardware)};
    }
    return {.by = fewest.empty() ? "cluster" : fewest.front()};
  }

  /// The figure to try first.
  [[nodiscard]] std::int64_t expected_most(const Measure& measure) const {
    const std::string_view total = measure.field.substr(0, measure.field.find("_per_"));
    std::int64_t most = measure.boundless;
    for (const auto& bound : {ceiling_of(measure.field), stated(measure.field).most, stated(total).most}) {
      most = std::min(most, bound.value_or(most));
    }
    return std::max<std::int64_t>(most, 1);
  }

  [[nodiscard]] std::optional<std::int64_t> most_passing(const Measure& measure, const Passes& passes) const {
    if (const std::int64_t expected = expected_most(measure);
        expected < measure.boundless && passes(expected) && !passes(expected + 1)) {
      return expected;
    }
    const std::string_view total = measure.field.substr(0, measure.field.find("_per_node"));
    const std::int64_t likely = amount_of(total, kind_.plain.job, partition_, submitter_);
    const std::int64_t ceiling = std::min(ceiling_of(measure.field).value_or(measure.boundless), measure.boundless);
    const auto boundless = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * ceiling)));
    return most_of(std::clamp<std::int64_t>(likely, 1, measure.boundless), std::min(boundless, measure.boundless),
                   passes);
  }

  [[nodiscard]] bool gives_all_cpus_of_unlike_nodes() const {
    const auto keeps_cores = [](const NodeGroup* group) { return group->shape.core_spec_count > 0; };
    return partition_.exclusive && groups_.size() > 1 && std::ranges::none_of(groups_, keeps_cores);
  }

  void search(const Measure& measure) {
    std::map<std::int64_t, Attempt> attempts;
    const auto at = [&](std::int64_t count) -> const Attempt& {
      if (!attempts.contains(count)) {
        attempts[count] = attempt(measure, count);
      }
      return attempts.at(count);
    };
    const Passes passes = [&](std::int64_t count) { return !at(count).passing.empty(); };
    Reach reach;
    const auto most = most_passing(measure, passes);
    if (most) {
      reach.most = {*most, at(*most + 1).by};
    }
    // The forecast's least need not be a sum of nodes that differ.
    if (most && measure.field == "cpus" && gives_all_cpus_of_unlike_nodes()) {
      reach.most->amount = cpus_of_whole_nodes(groups_, *most);
    }
    // More nodes would hold more of a total, so what limits them limits it.
    if (const auto nodes = found_.find("nodes");
        reach.most && reach.most->by == kByHardware && most_on_one_node(measure.field) && nodes != found_.end()) {
      reach.most->by = nodes->second.most.value_or(*reach.most).by;
    }
    if (const std::int64_t passing = most.value_or(measure.boundless);
        stated(measure.field).least && !passes(1) && passes(passing)) {
      const std::int64_t least = edge_between(passing, 1, passes);
      reach.least = {least, at(least - 1).by};
    }
    if (reach.least || reach.most) {
      found_[measure.field] = reach;
    }
    // Limits for each GPU or CPU leave the most room to a job that has many.
    if (most && (measure.field == "gpus_per_node" || measure.field == "cpus_per_node")) {
      room_.push_back(at(*most).passing);
    }
    if (!room_.empty() && (measure.field == "gpus" || measure.field == "cpus")) {
      bases_.push_back(std::move(room_.back()));
      room_.clear();
    }
  }

  const JobKind& kind_;
  const Partition& partition_;
  const Policy& policy_;
  const Submitter& submitter_;
  /// The partition's nodes that can run this kind of job.
  std::vector<const NodeGroup*> groups_;
  /// The jobs that each figure is tried on.
  std::vector<Names> bases_;
  /// What joins them once its own total has been searched.
  std::vector<Names> room_;
  std::int64_t least_nodes_ = 1;
  Reaches found_;
};

Reach wider_of(const Reach& one, const Reach& other) {
  Reach wider;
  if (one.least && other.least) {
    wider.least = other.least->amount < one.least->amount ? other.least : one.least;
  }
  if (one.most && other.most) {
    wider.most = other.most->amount > one.most->amount ? other.most : one.most;
  }
  return wider;
}

Edge no_gpu_in(const PartitionSurvey& one, const Survey& found) {
  const Names types = spelt_gpu_types(*one.partition);
  if (types.empty()) {
    return {0, std::string(kByHardware)};
  }
  const SimulationResult result =
      found.submitter->submit(*found.policy, with_options(one.kinds.front().plain.command, {one_gpu(types.front())}));
  const Names objections = objections_to(result, *one.partition);
  const auto rule = rule_behind_change(result, "gpus");
  return {0, objections.empty() && rule ? "rule " + *rule : join(objections, ", ")};
}

}  // namespace

Reaches reaches_of(const JobKind& kind, const Partition& partition, const Survey& found) {
  return ReachSearch(kind, partition, found).run();
}

Reaches widest_of(const std::vector<Reaches>& reaches, const PartitionSurvey& one, const Survey& found) {
  Reaches widest;
  for (const Measure& measure : measures()) {
    std::optional<Reach> wide;
    for (std::size_t index = 0; index < reaches.size(); ++index) {
      const bool applies = one.kinds[index].gpu || !measure.needs_gpu;
      const Reach own = reaches[index].contains(measure.field) ? reaches[index].at(measure.field) : Reach{};
      if (applies) {
        wide = wider_of(wide.value_or(own), own);
      }
    }
    if (wide && (wide->least || wide->most)) {
      widest[measure.field] = *wide;
    }
  }
  if (!one.kinds.back().gpu) {
    widest["gpus"] = widest["gpus_per_node"] = {.most = no_gpu_in(one, found)};
  }
  return widest;
}

}  // namespace tollgate::cli::publish
