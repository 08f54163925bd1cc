#include <utility>

#include "job_submit/service.h"
#include "slurm/accounts.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// A controller that is not in charge by then is taken for a standby.
constexpr auto kLongestStart = 1min;

/// Slurm sends no event when its tables change. This chore looks at their dates and sizes, so that the others may
/// sleep.
class WatchChore final : public Chore {
 public:
  explicit WatchChore(Service& service)
      : Chore("tollgate-watch", service.wakeups.watch, {.busy = 25ms, .idle = 200ms}), service_(service) {}

 private:
  void step() override {
    Wakeups& wakeups = service_.wakeups;
    const bool in_charge = slurm::in_charge();
    if (in_charge != was_in_charge_) {
      was_in_charge_ = in_charge;
      starting_until_ = {};
      wakeups.raise_all();
    }
    if (slurm::SteadyClock::now() < starting_until_) {
      stay_busy();
    }
    if (!in_charge) {
      return;
    }
    // Slurm dates a change to the second, so one in the second of the last look may be new.
    const std::time_t last_look = std::exchange(looked_at_, slurm::plugin.now());
    if (slurm::last_partition_change() >= last_look || service_.cluster.awaits_nodes()) {
      wakeups.weights.raise();
    }
    if (slurm::plugin.last_job_change() >= last_look) {
      wakeups.queue.raise();
      wakeups.funds.raise();
      wakeups.tree.raise();
    }
    if (const std::size_t users = slurm::user_count(); users != users_) {
      users_ = users;
      wakeups.users.raise();
    }
  }

  Service& service_;
  bool was_in_charge_ = false;
  slurm::SteadyClock::time_point starting_until_ = slurm::SteadyClock::now() + kLongestStart;
  std::time_t looked_at_ = 0;
  std::size_t users_ = 0;
};

}  // namespace

std::unique_ptr<Chore> watch_chore(Service& service) { return std::make_unique<WatchChore>(service); }

}  // namespace tollgate
