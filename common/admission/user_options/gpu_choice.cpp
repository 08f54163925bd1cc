#include "admission/user_options/gpu_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/wording.h"
#include "core/work.h"
#include "forecast/node_offer.h"
#include "forecast/partition_access.h"
#include "model/defaults.h"
#include "model/user_options.h"
#include "policy/fields/readers.h"
#include "policy/fields/writers.h"
#include "pricing/quote/quote.h"

namespace tollgate {
namespace {

struct SizedGpu {
  std::string type;
  Fraction memory;

  [[nodiscard]] std::string described() const { return fmt::format("{} ({})", printable(type), format_size(memory)); }
};

/// A job that the rules and Slurm would take.
struct GpuOffer {
  Decision decision;
  SizedGpu gpu;
  Result<Costs> quote;
};

bool has_gpu_type(const Partition& partition, std::string_view type) {
  return std::ranges::any_of(partition.node_groups,
                             [&](const NodeGroup& group) { return gres_on(group.shape, "gpu", type) > 0; });
}

/// An offer with no price, or one in another unit, never beats an earlier one, which is smaller.
bool is_cheaper(const GpuOffer& offer, const GpuOffer& best) {
  if (!offer.quote || !best.quote) {
    return static_cast<bool>(offer.quote);
  }
  return *offer.quote != *best.quote && std::ranges::all_of(*offer.quote, [&](const auto& cost) {
    return best.quote->contains(cost.first) && cost.second <= best.quote->at(cost.first);
  });
}

class GpuChoice {
 public:
  GpuChoice(const Policy& policy, Memo& memo, const Submission& submission, const Fraction& memory)
      : quoting_{policy, memo, submission.owner, submission.now},
        cluster_(memo.forecaster.cluster()),
        submission_(submission),
        asked_(submission.request),
        memory_(memory),
        named_types_(readers::named_gpu_types(asked_)),
        is_placed_(names_partition(asked_, cluster_)),
        partitions_(is_placed_ || policy.gpu_mem_partitions.empty() ? effective_partitions(asked_, cluster_)
                                                                    : policy.gpu_mem_partitions) {
    for (const auto& [type, facts] : policy.gpu_types) {
      if (facts.memory && !partitions_with(type, all_partitions()).empty()) {
        gpus_.push_back({type, *facts.memory});
      }
    }
    std::ranges::stable_sort(gpus_, {}, &SizedGpu::memory);
  }

  Decision decide() {
    if (const auto small = std::ranges::find_if_not(named_types_, [&](auto& type) { return is_large_enough(type); });
        small != named_types_.end()) {
      const SizedGpu* gpu = find_gpu(*small);
      return refusal(
          fmt::format("The job names {}, {}. Leave the type out to have one picked.",
                      gpu != nullptr ? gpu->described() : printable(*small),
                      gpu != nullptr ? "which has less than " + format_size(memory_) : "whose memory is not known"));
    }
    for (const SizedGpu& gpu : gpus_) {
      if (gpu.memory >= memory_ && (named_types_.empty() || named_types_.front() == gpu.type)) {
        consider(gpu);
      }
    }
    return best_ ? accept(std::move(*best_)) : refuse();
  }

 private:
  static bool names_partition(const Request& job, const Cluster& cluster) {
    const auto reservation = std::ranges::find(cluster.reservations, job.reservation.value_or(""), &Reservation::name);
    return !job.partition.value_or("").empty() ||
           (reservation != cluster.reservations.end() && !reservation->partition.empty());
  }

  [[nodiscard]] Names all_partitions() const {
    Names names;
    std::ranges::transform(cluster_.partitions, std::back_inserter(names), &Partition::name);
    return names;
  }

  [[nodiscard]] Names partitions_with(std::string_view type, Names among) const {
    spend(Work::pairs, among.size() * cluster_.partitions.size());
    std::erase_if(among, [&](const std::string& name) {
      const Partition* partition = cluster_.find_partition(name);
      return partition == nullptr || !has_gpu_type(*partition, type);
    });
    return among;
  }

  [[nodiscard]] const SizedGpu* find_gpu(std::string_view type) const {
    const auto found = std::ranges::find(gpus_, type, &SizedGpu::type);
    return found == gpus_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_large_enough(std::string_view type) const {
    return find_gpu(type) != nullptr && find_gpu(type)->memory >= memory_;
  }

  void consider(const SizedGpu& gpu) {
    Request request = asked_;
    if (!readers::asks_for_gpus(request)) {
      request.tres_per_node = request.tres_per_node.value_or(TresList{});
      request.tres_per_node->push_back({.name = "gpu"});
    }
    if (named_types_.empty()) {
      const JobContext context{quoting_.memo, quoting_.owner, asked_, quoting_.now};
      writers::gpu_type(request, gpu.type, JobView(context, asked_, ""));
    }
    const Names having = partitions_with(gpu.type, partitions_);
    if (!is_placed_ && quoting_.policy.gpu_mem_partitions.empty()) {
      try_request(request, gpu, !having.empty());  // a rule may route it
    } else if (!is_placed_) {
      for (const std::string& name : having) {
        request.partition = name;
        try_request(request, gpu, true);
      }
    } else if (!having.empty()) {
      request.partition = join(having, ",");
      try_request(request, gpu, true);
    }
  }

  [[nodiscard]] Decision judged(const Request& request, bool seeks_fix) const {
    return judge(quoting_.policy, quoting_.memo,
                 {.request = request,
                  .owner = quoting_.owner,
                  .now = quoting_.now,
                  .trace = submission_.trace,
                  .seeks_fix = seeks_fix});
  }

  /// `is_there`: the request's partitions have the GPU, so that a failure is worth telling of.
  void try_request(const Request& request, const SizedGpu& gpu, bool is_there) {
    Decision decision = judged(request, false);
    const Names partitions = effective_partitions(decision.job, cluster_);
    const Names types = readers::named_gpu_types(decision.job);
    std::optional<std::string> obstacle;
    if (!decision.accepted) {
      obstacle = "the rules refuse it";
    } else if (types.empty() || !std::ranges::all_of(types, [&](auto& type) { return is_large_enough(type); })) {
      obstacle = "the rules would give the job another GPU";
    } else {
      obstacle = why_slurm_would_not_run(decision.job, quoting_.memo.forecaster, quoting_.owner);
    }
    if (!obstacle) {
      weigh(std::move(decision), *find_gpu(types.front()));
    } else if (is_there || !partitions_with(gpu.type, partitions).empty()) {
      obstacles_.push_back(
          fmt::format("{} in {}: {}", printable(gpu.type), printable(join(partitions, ",")), *obstacle));
      if (!decision.accepted && !first_refusal_) {
        first_refusal_ = std::move(decision);
        first_refused_ = request;
      }
    }
  }

  void weigh(Decision decision, const SizedGpu& gpu) {
    // For one and the same time, or a partition with a short default would look cheap.
    Request job = decision.job;
    job.time_limit =
        asked_.time_limit.value_or(kUnlimitedTime) < kUnlimitedTime ? *asked_.time_limit : std::chrono::hours(1);
    GpuOffer offer{std::move(decision), gpu, PricedJob(std::move(job)).costs(quoting_)};
    if (!best_ || is_cheaper(offer, *best_)) {
      best_ = std::move(offer);
    }
  }

  [[nodiscard]] Decision accept(GpuOffer offer) const {
    const std::string where = printable(join(effective_partitions(offer.decision.job, cluster_), " or "));
    const std::string text =
        named_types_.empty()
            ? fmt::format("Chose {} in {}, the {} GPU with {} that this job can use.", offer.gpu.described(), where,
                          offer.quote ? "cheapest" : "smallest", format_size(memory_))
            : fmt::format("Kept {}, which the job names, in {}.", offer.gpu.described(), where);
    std::vector<Finding>& findings = offer.decision.findings;
    findings.insert(findings.begin(), {Finding::Kind::notice, std::string(kGpuMemOption), one_line(text)});
    return std::move(offer.decision);
  }

  [[nodiscard]] Decision refusal(std::string_view text) const {
    return {.accepted = false,
            .job = asked_,
            .findings = {{Finding::Kind::refusal, std::string(kGpuMemOption), one_line(text)}}};
  }

  [[nodiscard]] Decision refuse() {
    if (obstacles_.empty()) {
      return refusal(why_none_is_there());
    }
    Decision decision =
        refusal(fmt::format("This job can use no GPU with {}: {}.", format_size(memory_), join(obstacles_, "; ")));
    if (first_refusal_) {
      if (submission_.seeks_fix) {
        try_advice([&] { first_refusal_ = judged(first_refused_, true); });
      }
      first_refusal_->findings.insert(first_refusal_->findings.begin(), decision.findings.front());
      return std::move(*first_refusal_);
    }
    return decision;
  }

  [[nodiscard]] std::string why_none_is_there() const {
    if (gpus_.empty()) {
      return "The policy gives the memory of none of this cluster's GPUs. Name a type instead, as in "
             "--gres=gpu:TYPE:1.";
    }
    if (gpus_.back().memory < memory_) {
      return fmt::format("No GPU has {} of memory. The largest is {}.", format_size(memory_), gpus_.back().described());
    }
    const SizedGpu* largest_here = nullptr;
    Names elsewhere;
    for (const SizedGpu& gpu : gpus_) {
      if (!partitions_with(gpu.type, partitions_).empty()) {
        largest_here = &gpu;
      }
      if (gpu.memory >= memory_ && (named_types_.empty() || named_types_.front() == gpu.type)) {
        elsewhere.push_back(
            fmt::format("{} in {}", gpu.described(), join(partitions_with(gpu.type, all_partitions()), " or ")));
      }
    }
    return fmt::format("There is no {} with {} in {}{}. Use --partition to ask for {}.",
                       named_types_.empty() ? "GPU" : printable(named_types_.front()), format_size(memory_),
                       printable(join(partitions_, " or ")),
                       largest_here != nullptr ? ", where the largest is " + largest_here->described() : "",
                       join(elsewhere, ", or "));
  }

  QuoteContext quoting_;
  const Cluster& cluster_;
  const Submission& submission_;
  const Request& asked_;
  Fraction memory_;
  Names named_types_;
  /// The user chose the partitions, by name or by a reservation.
  bool is_placed_;
  Names partitions_;
  /// Those of the cluster whose memory the policy gives, the smallest first.
  std::vector<SizedGpu> gpus_;
  std::optional<GpuOffer> best_;
  std::optional<Decision> first_refusal_;
  Request first_refused_;
  Names obstacles_;
};

}  // namespace

Decision judge_with_gpu_memory(const Policy& policy, Memo& memo, const Submission& submission, const Fraction& memory) {
  return GpuChoice(policy, memo, submission, memory).decide();
}

}  // namespace tollgate
