#include "job_submit/service.h"
#include "job_submit/users/saved_users.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// Loads an edited policy, and swaps it in whole. An edit from another machine sends no event. It is in force within
/// 2 s after one idle period, the quiet time, and up to a second for new prices.
class PolicyChore final : public Chore {
 public:
  explicit PolicyChore(Service& service)
      : Chore("tollgate-policy", service.wakeups.policy, {.busy = 25ms, .idle = 250ms}), service_(service) {}

 private:
  [[nodiscard]] int file_events() const override { return service_.policy.watcher().descriptor(); }

  void step() override {
    const auto before = service_.policy.state();
    const unsigned changes = service_.policy.watcher().changes();
    const bool in_charge = slurm::in_charge();
    if (in_charge && !service_.took_charge) {
      service_.policy.prefer_saved_copy_to_a_bad_file();
      service_.names.restore(read_saved_users(service_.folder.users()));
    }
    if (service_.took_charge.exchange(in_charge) != in_charge) {
      service_.wakeups.record.raise();
    }
    service_.policy.poll(service_.last_cluster.get());
    if (service_.policy.watcher().changes() != changes) {
      stay_busy();
    }
    if (service_.policy.state() != before) {
      service_.wakeups.record.raise();
      service_.wakeups.weights.raise();
      service_.wakeups.queue.raise();
    }
  }

  Service& service_;
};

}  // namespace

std::unique_ptr<Chore> policy_chore(Service& service) { return std::make_unique<PolicyChore>(service); }

}  // namespace tollgate
