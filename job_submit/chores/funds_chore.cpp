#include "core/file.h"
#include "core/result.h"
#include "job_submit/budgets/budget_metrics.h"
#include "job_submit/budgets/pacing.h"
#include "job_submit/budgets/repricing.h"
#include "job_submit/chores/folder_events.h"
#include "job_submit/service.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// A resized job keeps its old hold this long, by when the run that the resize ended has been charged.
constexpr std::chrono::seconds kResizeSettledWithin{2};

/// Keeps the funds in step with the collector and the journal, and prices running jobs by the cards of their starts.
class FundsChore final : public Chore {
 public:
  explicit FundsChore(Service& service)
      : Chore("tollgate-budget", service.wakeups.funds, {.busy = 50ms}),
        service_(service),
        keeper_(service.budgets),
        balances_(service.folder),
        journal_(slurm::journal_location()),
        runs_(journal_) {
    keeper_.books->funds.budgets.cluster = slurm::cluster_name();
    // At once, so that no submission is refused for want of them.
    if (const auto policy = service.policy.state()->policy; policy && policy->budgets() != nullptr) {
      NewBalances first = balances_.read();
      keeper_.books->funds.take_in(first, {});
    }
  }

 private:
  [[nodiscard]] int file_events() const override { return files_.descriptor(); }

  void step() override {
    files_.clear();
    const auto terms = keeper_.last_terms();
    if (!slurm::in_charge() || !terms->policy) {
      return;
    }
    if (terms->policy != policy_) {
      policy_ = terms->policy;
      written_metrics_ = 0;
      if (std::error_code ignored; !terms->has_budgets) {
        std::filesystem::remove(service_.folder.budget_metrics(), ignored);
      }
    }
    Names problems;
    if (terms->has_budgets) {
      read_funds();
      problems = {balances_.problem(), runs_.problem()};
      if (terms->refuses && !terms->makes_wait && keeper_.books->funds.is_shared()) {
        problems.emplace_back(
            "other clusters share the funds, which needs the gate, so jobs that cost anything are refused; set "
            "BurstBufferType=burst_buffer/tollgate");
      }
      problems.push_back(claims_problem_);
      std::erase(problems, "");
    }
    service_.report(keeper_.problems, std::move(problems));
    if (!terms->has_budgets || (!runs_.has_unwritten() && runs_.problem().empty())) {
      keeper_.books->funds.expire(current_instant());
    }
    if (terms->prices_jobs && keeper_.has_jobs) {
      price_running_jobs(*terms);
    }
    if (terms->has_budgets && keeper_.has_holds && keeper_.books->funds.is_shared()) {
      write_claims();
    }
    if (terms->has_budgets && keeper_.books->funds.published() && metrics_.is_due()) {
      metrics_.run([&] { write_metrics(*terms); });
    }
  }

  void read_funds() {
    files_.watch(service_.folder.path(), IN_MOVED_TO);
    files_.watch(journal_, IN_MODIFY);
    // In this order, so that no run is in the collector's file and yet unread in the journal.
    NewBalances balances = balances_.read();
    balances_.keep_copy(current_instant());
    const auto published = balances.published ? balances.published : keeper_.books->funds.published();
    if (!published) {
      return;
    }
    NewRuns runs = runs_.read(published->place, [this]() -> PriceBook& { return prices(); });
    for (EndedRun& ended : runs.runs) {
      service_.names.fill_in_name(ended.run.user, ended.uid);
    }
    const bool has_new_funds = balances.published || !runs.runs.empty();
    // A run's hold, its charge here and its place in the books are swapped under one hold of the mutex.
    const auto books = keeper_.books.lock();
    books->funds.take_in(balances, runs);
    for (const EndedRun& ended : runs.runs) {
      books->queue.settle(ended.run);
    }
    if (has_new_funds) {
      announce_funds();
    }
    if (has_new_funds && !books->allowances.wants().empty()) {
      slurm::plugin.wake_scheduler();
    }
  }

  void write_claims() {
    const std::int64_t token = keeper_.books->funds.published()->token;
    // A job that the gate has let pass by earlier allowances has its hold once the job lock is free.
    if (token != claims_.token && !slurm::JobLock(slurm::JobLock::Kind::read)) {
      return;
    }
    Claims claims{.token = token};
    {
      const auto books = keeper_.books.lock();
      claims.held = books->funds.budgets.held_here();
      claims.wants = books->allowances.wants();
    }
    if (std::error_code absent; claims == claims_ && std::filesystem::exists(service_.folder.claims(), absent)) {
      return;
    }
    const Result<> written =
        replace_file(service_.folder.claims(), format_claims(claims), std::filesystem::perms{0600});
    claims_problem_ = written ? "" : "this cluster can ask for no more of the shared funds: " + written.error().text();
    if (written) {
      claims_ = std::move(claims);
    }
  }

  void announce_funds() {
    keeper_.has_new_funds = true;
    service_.wakeups.queue.raise();
  }

  void price_running_jobs(const KeeperTerms& terms) {
    const Instant now = current_instant();
    const bool had_holds = keeper_.has_holds;
    const std::vector<std::uint32_t> ids = keeper_.books->queue.runs_to_price(terms.number, now);
    price_jobs(keeper_, terms, ids, [&](const JobCopy& job) -> std::shared_ptr<const Policy> {
      if (had_holds && job.before_resize > 0s && now - job.run.start < kResizeSettledWithin) {
        return nullptr;
      }
      return job.is_running && terms.has_budgets ? policy_at(job.run.start) : terms.policy;
    });
    if (!had_holds && terms.has_budgets && keeper_.last_terms()->has_budgets && keeper_.has_jobs) {
      keeper_.has_holds = true;
      announce_funds();
      slurm::plugin.wake_scheduler();
    }
  }

  PriceBook& prices() {
    std::error_code absent;
    const auto written = std::filesystem::last_write_time(service_.folder.cards(), absent);
    if (!prices_ || cards_written_ != written || prices_->newest().policy != policy_) {
      cards_written_ = written;
      prices_.emplace(std::make_shared<const PolicySnapshot>(PolicySnapshot{policy_}),
                      LocalCluster{slurm::cluster_name(), service_.folder});
    }
    return *prices_;
  }

  /// A card that cannot be read must not stop the chore, so the hold is then by today's. `doctor` names that card.
  std::shared_ptr<const Policy> policy_at(Instant start) {
    try {
      return prices().snapshot_for({.start = start}).policy;
    } catch (const Failure&) {
      return policy_;
    }
  }

  void write_metrics(const KeeperTerms& terms) {
    const std::string text = format_budget_metrics(keeper_, terms);
    const std::size_t hash = std::hash<std::string>()(text);
    if (hash == written_metrics_) {
      return;
    }
    if (replace_file(service_.folder.budget_metrics(), text, std::filesystem::perms{0640})) {
      written_metrics_ = hash;
    }
  }

  Service& service_;
  BudgetKeeper& keeper_;
  BalancesReader balances_;
  std::filesystem::path journal_;
  RunFollower runs_;
  FolderEvents files_;
  std::shared_ptr<const Policy> policy_;
  std::optional<PriceBook> prices_;
  std::filesystem::file_time_type cards_written_;
  Claims claims_;
  std::string claims_problem_;
  Pace metrics_{2s, 10min, 100};
  /// A hash of their text.
  std::size_t written_metrics_ = 0;
};

}  // namespace

std::unique_ptr<Chore> funds_chore(Service& service) { return std::make_unique<FundsChore>(service); }

}  // namespace tollgate
