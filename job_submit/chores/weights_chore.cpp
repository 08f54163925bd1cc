#include "job_submit/service.h"
#include "job_submit/weights_keeper.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// Reads the cluster's facts again, and sets the billing weights. It takes Slurm's locks once a second, and at once
/// after an edit, a start or a change to the cluster.
class WeightsChore final : public Chore {
 public:
  explicit WeightsChore(Service& service)
      : Chore("tollgate-weight", service.wakeups.weights, {.busy = 25ms}), service_(service) {}

 private:
  void step() override {
    const auto state = service_.policy.state();
    const Instant now = current_instant();
    const std::time_t partitions = slurm::last_partition_change();
    if (!slurm::in_charge() || (now == kept_at_ && state->bare_policy == kept_policy_ &&
                                partitions == kept_partitions_ && !service_.cluster.awaits_nodes())) {
      return;
    }
    kept_at_ = now;
    kept_policy_ = state->bare_policy;
    kept_partitions_ = partitions;

    std::shared_ptr<const Cluster> live;
    std::map<std::string, std::string> live_weights;
    if (const slurm::ClusterLock lock; lock) {
      live = service_.cluster.get_thoroughly(lock, slurm::plugin.now());
      live_weights = slurm::billing_weights(lock);
    } else {
      return;
    }
    if (live != service_.last_cluster.get()) {
      service_.last_cluster.set(live);
      service_.wakeups.policy.raise();
      service_.wakeups.queue.raise();
    }
    if (kept_policy_) {
      if (const unsigned repairs = keeper_.repair(slurm_weights(*kept_policy_, *live, now), live_weights, now)) {
        service_.metrics.weight_repairs += repairs;
        service_.wakeups.record.raise();
      }
      service_.report(service_.weight_problems, keeper_.problems());
    }
  }

  Service& service_;
  WeightsKeeper keeper_{slurm::set_billing_weights, slurm_log()};
  std::shared_ptr<const Policy> kept_policy_;
  Instant kept_at_;
  std::time_t kept_partitions_ = 0;
};

}  // namespace

std::unique_ptr<Chore> weights_chore(Service& service) { return std::make_unique<WeightsChore>(service); }

}  // namespace tollgate
