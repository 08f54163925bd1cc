#include "job_submit/output/decision_archive.h"
#include "job_submit/service.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// Prunes the decision log.
class LogChore final : public Chore {
 public:
  explicit LogChore(Service& service)
      : Chore("tollgate-log", service.wakeups.log, {.busy = 250ms}),
        service_(service),
        archive_(service.folder.decision_log(), service.metrics) {}

 private:
  void step() override {
    const auto state = service_.policy.state();
    const Instant now = current_instant();
    if (!slurm::in_charge() || tidied_at_ == now) {
      return;
    }
    tidied_at_ = now;
    const DecisionQueue::Counts lost = service_.decisions.take_lost();
    for (const auto& [uid, count] : lost) {
      service_.metrics.dropped_log_lines += count;
      service_.wakeups.record.raise();
    }
    archive_.add_losses(lost, now);
    const auto room = room_in(service_.folder.path());
    Result<> done = room ? archive_.give_way(*room, now) : Result<>();
    // With no policy it is not known how much is to be kept.
    if (done && state->policy) {
      const auto& retention = state->policy->log_retention;
      done = archive_.tidy({std::chrono::days(retention.days), static_cast<std::uint64_t>(retention.mebibytes) << 20U},
                           now);
    }
    const Names problems = done ? Names{} : Names{done.error().text()};
    if (!done && problems != *service_.log_problems.get()) {
      slurm::log_error(done.error().text());
    }
    service_.report(service_.log_problems, problems);
  }

  Service& service_;
  DecisionArchive archive_;
  Instant tidied_at_;
};

}  // namespace

std::unique_ptr<Chore> log_chore(Service& service) { return std::make_unique<LogChore>(service); }

}  // namespace tollgate
