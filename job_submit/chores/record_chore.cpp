#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "job_submit/output/recorder.h"
#include "job_submit/service.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// The thread may sleep through the first of these seconds.
constexpr auto kSavesAfterCharge = 2s;
/// How long a watched request is left for its own thread to let go, which costs no lock.
constexpr auto kPatienceWithScript = 1s;

Status identity_of_this_controller(const std::filesystem::path& policy_path) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), host.size() - 1);
  return {.plugin_version = TOLLGATE_VERSION,
          .slurm_version = slurm::version(),
          .host = host.data(),
          .pid = ::getpid(),
          .started = current_instant(),
          .policy_path = policy_path.string()};
}

/// Writes the decision log, the status, the metrics and the last good policy. A reconfigure ends this process with no
/// warning but that it is no longer in charge, so that is watched closely for as long as there may be something to
/// save.
class RecordChore final : public Chore {
 public:
  explicit RecordChore(Service& service)
      : Chore("tollgate-record", service.wakeups.record, {.busy = 10ms, .offset = 30ms}),
        service_(service),
        recorder_(service.folder, identity_of_this_controller(service.policy.path()), service.metrics, slurm_log()) {}

 private:
  void step() override {
    const bool in_charge = service_.took_charge && slurm::in_charge();
    const auto now = slurm::SteadyClock::now();
    if (in_charge) {
      may_save_until_ = now + kSavesAfterCharge;
    }
    const bool is_stopping = !in_charge && now < may_save_until_;
    if (now < due_ && !is_stopping) {
      return;
    }
    due_ = now + 45ms;
    if (in_charge && follows_reconfigure_) {
      follows_reconfigure_ = false;
      recorder_.restore_counts();
    }
    const auto state = service_.policy.state();
    write_decisions(in_charge);
    if (is_stopping) {
      recorder_.save_last_counts(*state);
    }
    if (now < may_save_until_) {
      recorder_.record_prices(*state, on_standby_at_);
      recorder_.save_policy(*state);
      recorder_.save_users(service_.names);
    } else {
      if (!slurm::in_charge()) {
        on_standby_at_ = current_instant();
      }
      recorder_.forget_what_was_written();
    }
    if (in_charge) {
      write_status(*state);
    }
  }

  /// All plugins run under the lock on jobs. So once that has been had for writing, no earlier request is still in one.
  void log_others_refusals(bool in_charge) {
    const auto now = std::chrono::steady_clock::now();
    if (!in_charge) {
      service_.watched.log_refused(service_.decisions, now);
      return;
    }
    service_.watched.log_refused(service_.decisions);
    if (service_.watched.has_any_before(now - kPatienceWithScript)) {
      const slurm::JobLock lock(slurm::JobLock::Kind::write);
      service_.watched.log_refused(service_.decisions, now);
    }
  }

  /// A controller that is no longer in charge waits for no link of the gate's, and for no further record.
  void write_decisions(bool in_charge) {
    log_others_refusals(in_charge);
    service_.decisions.end_idle_update(!in_charge);
    service_.decisions.take(batch_, std::chrono::steady_clock::now() - (in_charge ? 20ms : -1h));
    service_.decisions.count_as_lost(recorder_.write_decisions(batch_, service_.names, current_instant()));
    batch_.clear();
  }

  void write_status(const PolicyState& state) {
    Names problems = *service_.budgets.problems.get();
    std::ranges::copy(*service_.weight_problems.get(), std::back_inserter(problems));
    std::ranges::copy(*service_.log_problems.get(), std::back_inserter(problems));
    service_.metrics.has_balances =
        !service_.budgets.last_terms()->has_budgets || service_.budgets.books->funds.published() != nullptr;
    service_.metrics.waiting_for_funds = service_.budgets.waiting_for_funds.load();
    recorder_.write_status_and_metrics(state, std::move(problems), current_instant());
  }

  Service& service_;
  Recorder recorder_;
  /// From Slurm 23.11 a reconfigure starts a new process.
  bool follows_reconfigure_ = std::getenv("SLURMCTLD_RECONF") != nullptr;
  /// A controller that is stopping still saves what the next one needs.
  slurm::SteadyClock::time_point may_save_until_ = slurm::SteadyClock::time_point::min();
  Instant on_standby_at_ = current_instant();
  slurm::SteadyClock::time_point due_;
  std::vector<LoggedDecision> batch_;
};

}  // namespace

std::unique_ptr<Chore> record_chore(Service& service) { return std::make_unique<RecordChore>(service); }

}  // namespace tollgate
