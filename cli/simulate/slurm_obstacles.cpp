#include "cli/simulate/slurm_obstacles.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/simulate/slurm_limits.h"
#include "forecast/bounds.h"
#include "forecast/partition_access.h"
#include "model/array.h"
#include "model/defaults.h"
#include "policy/fields/readers.h"

namespace tollgate::cli {
namespace {

constexpr SlurmRelease kAccountsInheritAccessSince{23, 2};
constexpr std::int64_t kMinutesOfSmallJob = 10;

SlurmObstacle obstacle_since(std::string_view reason, const Partition& partition, std::string by) {
  return {partition.name, std::move(by),
          fmt::format("Slurm will not run it in `{}`: {}.", printable(partition.name), reason)};
}

SlurmObstacle no_access_since(std::string_view reason, const Partition& partition, std::string by) {
  SlurmObstacle obstacle = obstacle_since(reason, partition, std::move(by));
  obstacle.is_of_access = true;
  return obstacle;
}

/// What a job holds on an idle cluster, by TRES. Others, such as billing, are not known.
struct Holding {
  TresCounts least;
  TresCounts most;
  /// "h100:" where the job names one type of GPU.
  std::string gpu_prefix;

  [[nodiscard]] static bool knows(std::string_view tres) {
    return tres == "cpu" || tres == "mem" || tres == "node" || tres.starts_with("gres/") ||
           tres.starts_with("license/");
  }
};

/// Slurm counts the GRES that a job asks for, and a type only if the job names it.
void add_gres(const Request& job, const Forecast& forecast, Holding& holding) {
  const Range once{1, 1};
  const auto add = [&](const std::optional<TresList>& list, const Range& times) {
    TresCounts counts;
    for (const TresItem& item : list.value_or(TresList())) {
      if (item.kind != "gres") {
        continue;
      }
      counts[to_lower("gres/" + item.name)] += item.count;
      if (!item.type.empty()) {
        counts[to_lower(fmt::format("gres/{}:{}", item.name, item.type))] += item.count;
        holding.gpu_prefix = item.is_gpu() ? item.type + ":" : holding.gpu_prefix;
      }
    }
    for (const auto& [tres, count] : counts) {
      holding.least[tres] = std::max(holding.least[tres], count * times.least);
      holding.most[tres] = std::max(holding.most[tres], count * times.most);
    }
  };
  const Range& nodes = forecast[Quantity::nodes];
  add(job.tres_per_job, once);
  add(job.tres_per_node, nodes);
  add(job.tres_per_socket, nodes);
  add(job.tres_per_task, forecast[Quantity::tasks]);
  if (job.tasks_per_gpu) {
    holding.least[std::string(kGpuTres)] = forecast[Quantity::gpus].least;
  }
  holding.most[std::string(kGpuTres)] = forecast[Quantity::gpus].most;
}

Holding holding_of(const Request& job, const Forecast& forecast) {
  Holding holding;
  for (const auto& [tres, quantity] :
       {std::pair{"cpu", Quantity::cpus}, std::pair{"mem", Quantity::memory}, std::pair{"node", Quantity::nodes}}) {
    holding.least[tres] = forecast[quantity].least;
    holding.most[tres] = forecast[quantity].most;
  }
  // Slurm spreads a job only as far as it must, unless the job gives a range of nodes.
  if (job.max_nodes.value_or(0) <= forecast[Quantity::nodes].least) {
    holding.most["node"] = holding.least["node"];
  }
  add_gres(job, forecast, holding);
  const std::string licenses = job.licenses.value_or("");
  if (licenses.find('|') == std::string::npos) {
    for (const auto& [name, count] : readers::licenses_in(licenses)) {
      holding.least[to_lower("license/" + name)] = holding.most[to_lower("license/" + name)] = count.number();
    }
  }
  return holding;
}

std::string amount_words(const SlurmLimit& limit) {
  if (limit.counted == Counted::wall) {
    return format_duration(std::chrono::minutes(limit.amount));
  }
  const std::string amount = limit.tres == "mem" ? format_slurm_size(limit.amount) : std::to_string(limit.amount);
  return limit.tres.empty() ? amount : printable(limit.tres) + "=" + amount;
}

bool is_wall_of_qos(const SlurmLimit& limit) { return limit.counted == Counted::wall && limit.by.starts_with("qos "); }

/// Slurm's checks of one job, with one QOS, in one partition.
class SlurmChecks {
 public:
  SlurmChecks(const Partition& partition, const Request& job, const std::string& qos, const ClusterFile& facts,
              const Owner& owner)
      : partition_(partition),
        job_(job),
        qos_(qos),
        facts_(facts),
        owner_(owner),
        limits_(slurm_limits_on(job, qos, partition, facts, owner)) {}

  std::vector<SlurmObstacle> run() && {
    const Partition seen = as_it_is_for_this_job();
    Forecaster forecaster(facts_.cluster);
    const Forecast& forecast = forecaster.of(job_).in(seen);
    holding_ = holding_of(job_, forecast);
    Request timed = job_;
    timed.qos = qos_;
    timed.time_limit = filled_time().value_or(effective_time(job_, facts_.cluster, owner_, partition_));
    minutes_ = timed.time_min.value_or(timed.time_limit.value_or(kUnlimitedTime)).count();
    // Against TRES minutes, a job that nothing gives a time counts as endless, whatever the partition's MaxTime.
    if (!job_.time_limit && !job_.time_min && !partition_.default_time && !filled_time()) {
      minutes_ = kUnlimitedTime.count();
    }

    check_account();
    check_qos();
    check_reservation();
    check_time_is_given();
    for (const SlurmLimit& limit : limits_.all) {
      check(limit, forecast);
    }
    check_licenses();
    for (const Obstacle& obstacle : obstacles_in(seen, timed, forecaster, owner_)) {
      if (obstacle.kind != Obstacle::Kind::nodes || !is_misfit_told_) {
        add(obstacle);
      }
    }
    return std::move(found_);
  }

 private:
  /// With what the QOS lifts, and what the job's account has from those above it.
  [[nodiscard]] Partition as_it_is_for_this_job() const {
    Partition seen = partition_;
    const QosRestrictions& qos = facts_.restrictions.of_qos(qos_);
    if (qos.lifts_max_nodes) {
      seen.max_nodes.reset();
    }
    if (qos.lifts_min_nodes) {
      seen.min_nodes = 0;
    }
    const auto association = association_of_job(job_, facts_.cluster, owner_);
    if (!association || facts_.cluster.release < kAccountsInheritAccessSince) {
      return seen;
    }
    const AssociationKey key{owner_.name().value_or(""), association->account, association->partition};
    Names above = facts_.restrictions.of_association(key).parents;
    above.emplace_back(kRootAccount);
    for (Names* listed : {&seen.allow_accounts, &seen.deny_accounts}) {
      if (std::ranges::find_first_of(*listed, above) != listed->end()) {
        listed->push_back(association->account);
      }
    }
    return seen;
  }

  /// For DenyOnLimit, Slurm counts the CPUs that a job asks for, before any are rounded to cores or nodes.
  [[nodiscard]] Fraction at_submission(const TresCounts& held, const std::string& tres) const {
    const Fraction count = count_of(held, tres);
    return limits_.denies && tres == "cpu" ? std::min<Fraction>(count, job_.min_cpus.value_or(1)) : count;
  }

  /// Slurm gives a job with no time the most that its QOS allow, or else its association, even if that is over MaxTime.
  /// With DenyOnLimit it is the least of them all. An association's GrpWall is taken for that of an account above it.
  [[nodiscard]] std::optional<std::chrono::minutes> filled_time() const {
    const Partition* first = first_partition(job_, facts_.cluster);
    if (job_.time_limit || (first != nullptr && first->default_time)) {
      return std::nullopt;
    }
    std::optional<std::chrono::minutes> filled;
    for (const SlurmLimit& limit : limits_.all) {
      const Fraction each = limit.counted == Counted::wall ? 1 : at_submission(holding_.least, limit.tres);
      const bool fills = limits_.denies ? limit.counted == Counted::wall || limit.counted == Counted::minutes
                                        : limit.counted == Counted::wall && (is_wall_of_qos(limit) || !filled);
      if (fills && each > 0 && limit.amount >= each) {
        const Fraction most = std::min<Fraction>(limit.amount / each, filled.value_or(kUnlimitedTime).count());
        filled = std::chrono::minutes(most.to_integer());
      }
    }
    return filled;
  }

  /// A cluster file need not list the owner, or anyone's accounts.
  [[nodiscard]] bool knows_associations() const {
    const auto has_some = [](const User& user) { return !user.associations.empty(); };
    return std::ranges::count(facts_.users, owner_.name().value_or(""), &User::name) > 0 &&
           (facts_.root_account || std::ranges::any_of(facts_.users, has_some));
  }

  void check_account() {
    if (!facts_.cluster.enforces_associations || facts_.restrictions.grants_any_association || !knows_associations() ||
        association_of_job(job_, facts_.cluster, owner_)) {
      return;
    }
    const std::string account = effective_account(job_, facts_.cluster, owner_);
    found_.push_back(no_access_since(
        account.empty() ? "the user has no account"
                        : fmt::format("the user has no association with the account `{}` there", printable(account)),
        partition_, "association"));
    found_.back().bars_all_partitions = &partition_ == first_partition(job_, facts_.cluster);
  }

  void check_qos() {
    const auto association = association_of_job(job_, facts_.cluster, owner_);
    const bool is_enforced = facts_.restrictions.enforces_qos && !facts_.restrictions.grants_any_association;
    if (association && is_enforced && !contains(association->qos, qos_) &&
        !(owner_.is_operator() && contains(facts_.qos, qos_))) {
      found_.push_back(no_access_since(fmt::format("the user may not use the QOS `{}` with the account `{}`",
                                                   printable(qos_), printable(association->account)),
                                       partition_, "association"));
    }
    if (partition_.allow_qos.empty() && contains(facts_.restrictions.of_partition(partition_.name).deny_qos, qos_)) {
      found_.push_back(no_access_since(fmt::format("the partition does not take the QOS `{}`", printable(qos_)),
                                       partition_, "partition"));
    }
  }

  void check_reservation() {
    const Names named = entries_of(job_.reservation.value_or(""));
    if (named.empty() && facts_.restrictions.of_partition(partition_.name).needs_reservation) {
      found_.push_back(no_access_since("the partition takes only jobs in a reservation", partition_, "partition"));
      found_.back().bars_all_partitions = true;
    }
    if (named.empty() && facts_.restrictions.of_qos(qos_).needs_reservation) {
      found_.push_back(no_access_since(fmt::format("the QOS `{}` is only for jobs in a reservation", printable(qos_)),
                                       partition_, "qos " + qos_));
    }
    for (const std::string& name : named) {
      if (std::ranges::count(facts_.cluster.reservations, name, &Reservation::name) == 0) {
        found_.push_back(
            obstacle_since(fmt::format("there is no reservation `{}`", printable(name)), partition_, "cluster"));
      }
    }
  }

  void check_time_is_given() {
    const Partition* first = first_partition(job_, facts_.cluster);
    if (!job_.time_limit && first != nullptr && first->default_time == std::chrono::minutes(0)) {
      found_.push_back(obstacle_since(
          fmt::format("the DefaultTime of `{}` is 0, so the job must give --time", printable(first->name)), partition_,
          "partition"));
      found_.back().fix = time_option(partition_.max_time.count());
    }
  }

  void check_licenses() {
    for (const auto& [name, count] : facts_.licenses) {
      if (count_of(holding_.least, to_lower("license/" + name)) > count) {
        found_.push_back(obstacle_since(fmt::format("the cluster has {} of the licence `{}`", count, printable(name)),
                                        partition_, "cluster"));
      }
    }
  }

  [[nodiscard]] static std::string time_option(std::int64_t most) {
    return "--time=" +
           format_slurm_duration(std::chrono::minutes(std::clamp<std::int64_t>(most, 1, kMinutesOfSmallJob)));
  }

  /// The time that counts towards the limits of a QOS or an association.
  [[nodiscard]] Fraction counted_minutes() const {
    const QosRestrictions& qos = facts_.restrictions.of_qos(qos_);
    const Fraction scaled = qos.counts_usage ? (qos.usage_factor * minutes_).floor() : minutes_;
    return limits_.denies ? std::max<Fraction>(scaled, minutes_) : scaled;
  }

  /// Slurm raises a job to a partition's MinNodes if its range allows, but EnforcePartLimits refuses it first.
  [[nodiscard]] std::optional<std::int64_t> nodes_against_minimum() const {
    return facts_.restrictions.enforce_part_limits == EnforcePartLimits::no ? job_.max_nodes
                                                                            : job_.min_nodes.value_or(1);
  }

  [[nodiscard]] Fraction counted_for(const SlurmLimit& limit) const {
    const Fraction held = count_of(holding_.least, limit.tres);
    switch (limit.counted) {
      case Counted::held:
        // A partition tests the top of a job's range of nodes.
        return limit.by == "partition" ? std::max<Fraction>(held, job_.max_nodes.value_or(0)) : held;
      case Counted::held_per_node:
        return (held / std::max<Fraction>(count_of(holding_.most, "node"), 1)).floor();
      case Counted::least_held:
        return limit.by == "partition" ? nodes_against_minimum().value_or(limit.amount)
                                       : at_submission(holding_.most, limit.tres);
      case Counted::minutes:
        return held * counted_minutes();
      case Counted::wall:
        return counted_minutes();
      case Counted::running_jobs:
        return 1;
      case Counted::submitted_jobs:
        return job_.array ? count_array_tasks(*job_.array) : 1;
    }
    return 0;
  }

  [[nodiscard]] std::string fix_for(const SlurmLimit& limit) const {
    if (limit.counted == Counted::wall || limit.counted == Counted::minutes) {
      return time_option((Fraction(limit.amount) * minutes_ / counted_for(limit)).to_integer());
    }
    if (limit.tres == "mem") {
      const Fraction nodes = limit.counted == Counted::held_per_node ? 1 : count_of(holding_.least, "node");
      const Fraction each = limit.amount / std::max<Fraction>(nodes, 1);
      const Fraction whole = limit.counted == Counted::least_held ? each.ceil() : each;
      return whole >= 1 ? "--mem=" + format_slurm_size(whole.to_integer()) : "";
    }
    if (limit.counted != Counted::least_held) {
      return {};
    }
    if (is_gpu_tres(limit.tres)) {
      return fmt::format("--gpus={}{}", holding_.gpu_prefix, limit.amount);
    }
    if (limit.tres == "cpu" || limit.tres == "node") {
      return fmt::format("--{}={}", limit.tres == "cpu" ? "ntasks" : "nodes", limit.amount);
    }
    return {};
  }

  [[nodiscard]] bool is_tested(const SlurmLimit& limit, const Forecast& forecast) const {
    if (limit.is_soft || (!limit.tres.empty() && !Holding::knows(limit.tres))) {
      return false;
    }
    // Slurm holds no wall limit against a time that it has filled in from a QOS.
    if (limit.counted == Counted::wall) {
      return limit.amount == 0 || !filled_time() || std::ranges::none_of(limits_.all, is_wall_of_qos);
    }
    if (limit.counted != Counted::held_per_node || (limit.by != "partition" && limit.by != "cluster")) {
      return true;
    }
    // The forecast holds a part of a node to MaxCPUsPerNode, and MaxMemPerNode is for what a job asks.
    return limit.tres == "cpu" ? !forecast.fits || forecast.whole_nodes : job_.memory.has_value();
  }

  void check(const SlurmLimit& limit, const Forecast& forecast) {
    if (!is_tested(limit, forecast)) {
      return;
    }
    const bool is_minimum = limit.counted == Counted::least_held;
    if (const Fraction counted = counted_for(limit); is_minimum ? counted >= limit.amount : counted <= limit.amount) {
      return;
    }
    const std::string reason = fmt::format("{} is {} {}, {}", limit.counted == Counted::wall ? "the time" : "the job",
                                           is_minimum ? "under" : "over", limit.name, amount_words(limit));
    SlurmObstacle& obstacle = found_.emplace_back(obstacle_since(reason, partition_, limit.by));
    obstacle.is_of_access = limit.amount == 0 && contains({"", "cpu", "node"}, limit.tres);
    obstacle.bars_all_partitions = limits_.denies && limit.by != "partition";
    obstacle.fix = fix_for(limit);
    is_misfit_told_ = is_misfit_told_ || (limit.by == "partition" && limit.tres != "mem");
  }

  void add(const Obstacle& obstacle) {
    const std::string name = printable(partition_.name);
    if (obstacle.kind == Obstacle::Kind::nodes) {
      found_.push_back({partition_.name, std::string(kByHardware),
                        fmt::format("No node of `{}` can hold this job, so Slurm will not run it there.", name)});
    } else if (obstacle.kind == Obstacle::Kind::time) {
      found_.push_back({.partition = partition_.name,
                        .by = "partition",
                        .text = fmt::format("The time is over the MaxTime of `{}`, {}, so Slurm will not run it there.",
                                            name, format_duration(partition_.max_time)),
                        .fix = time_option(partition_.max_time.count())});
    } else if (!owner_.default_account().empty()) {  // a cluster file need not list the owner's accounts
      found_.push_back(no_access_since(obstacle.text, partition_, "partition"));
    }
  }

  const Partition& partition_;
  const Request& job_;
  const std::string& qos_;
  const ClusterFile& facts_;
  const Owner& owner_;
  SlurmLimits limits_;
  Holding holding_;
  std::int64_t minutes_ = 0;
  std::vector<SlurmObstacle> found_;
  /// The job breaks one of the partition's limits that the forecast, too, counts as not fitting.
  bool is_misfit_told_ = false;
};

}  // namespace

std::optional<SlurmObstacle> closure_of(const Partition& partition, const ClusterFile& facts, const Owner& owner) {
  const PartitionRestrictions& restrictions = facts.restrictions.of_partition(partition.name);
  const auto closed_since = [&](std::string_view reason) { return no_access_since(reason, partition, "partition"); };
  if (restrictions.state != PartitionState::up) {
    return closed_since("the partition's state is " +
                        kPartitionStates.at(static_cast<std::size_t>(restrictions.state)));
  }
  if (owner.name() == "root") {
    return std::nullopt;
  }
  if (restrictions.root_only) {
    SlurmObstacle closure = closed_since("the partition is only for root");
    closure.bars_all_partitions = true;
    return closure;
  }
  const Names groups = owner.groups().value_or(Names());
  if (!restrictions.allow_groups.empty() &&
      std::ranges::find_first_of(groups, restrictions.allow_groups) == groups.end()) {
    return closed_since("the user is in none of the partition's AllowGroups");
  }
  return std::nullopt;
}

std::vector<SlurmObstacle> slurm_obstacles_in(const Partition& partition, const Request& job, const ClusterFile& facts,
                                              const Owner& owner) {
  std::vector<SlurmObstacle> found;
  // A job with a list of QOS runs with any of them that it can.
  for (const std::string& qos : entries_of(effective_qos(job, facts.cluster, owner, partition))) {
    found = SlurmChecks(partition, job, qos, facts, owner).run();
    if (found.empty()) {
      break;
    }
  }
  // Slurm only takes such a partition off a job's list.
  const PartitionState state = facts.restrictions.of_partition(partition.name).state;
  const bool is_struck_off = state == PartitionState::drain || state == PartitionState::inactive;
  if (auto closure = closure_of(partition, facts, owner)) {
    found.insert(found.begin(), std::move(*closure));
  }
  for (SlurmObstacle& obstacle : found) {
    const bool is_tested_at_once = obstacle.by == "partition" && state == PartitionState::up;
    obstacle.bars_all_partitions =
        !is_struck_off && (obstacle.bars_all_partitions ||
                           (facts.restrictions.enforce_part_limits == EnforcePartLimits::all && is_tested_at_once));
  }
  return found;
}

}  // namespace tollgate::cli
