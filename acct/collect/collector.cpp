#include "acct/collect/collector.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include "acct/budget/effects.h"
#include "acct/budget/publisher.h"
#include "acct/collect/collector_files.h"
#include "acct/collect/delivery.h"
#include "acct/collect/membership.h"
#include "acct/progress.h"
#include "core/file.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::chrono::minutes kTreeInterval{1};

/// Blocks the signals that end the service, so that it can wait for them between steps.
class EndSignals {
 public:
  EndSignals() {
    ::sigemptyset(&signals_);
    ::sigaddset(&signals_, SIGTERM);
    ::sigaddset(&signals_, SIGINT);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
  }

  [[nodiscard]] bool come_within(std::chrono::milliseconds time) const {
    const timespec limit{time.count() / 1000, time.count() % 1000 * 1'000'000};
    return ::sigtimedwait(&signals_, nullptr, &limit) > 0;
  }

 private:
  sigset_t signals_{};
};

std::optional<LedgerGuard> guard_for(const CollectOptions& options) {
  if (!options.installation) {
    return std::nullopt;
  }
  return LedgerGuard(options.installation->state, options.ledger);
}

/// Why the ledger is not to be opened, which is also left for `status`.
std::optional<std::string> check_ledger(const CollectOptions& options) {
  const auto guard = guard_for(options);
  auto fault = guard ? guard->why_other() : std::nullopt;
  if (fault) {
    guard->report(fault);
  }
  return fault;
}

/// It changes when the file is removed or replaced.
ino_t inode_of(const std::filesystem::path& path) {
  struct stat facts{};
  ::stat(path.c_str(), &facts);
  return facts.st_ino;
}

std::vector<NoticeTerms> notice_terms_of(const std::vector<Receiver>& receivers) {
  std::vector<NoticeTerms> terms;
  for (const Receiver& receiver : receivers) {
    if (receiver.kind == Receiver::Kind::mail) {
      terms.push_back(receiver.notices);
    }
  }
  return terms;
}

class Collector {
 public:
  Collector(const CollectOptions& options, StatusWriter& writer)
      : options_(&options),
        guard_(guard_for(options)),
        ledger_(options.ledger, Access::create),
        inode_(inode_of(options.ledger)),
        tree_ledger_(options.ledger, Access::write),
        lock_(lock_out_other_collectors(options)),
        reader_(options.journal.value_or(""), say_on_stderr),
        publisher_(options.installation, notice_terms_of(options.receivers)),
        writer_(writer),
        status_(writer.status) {
    if (guard_) {
      membership_.emplace(*guard_, options.installation->cluster).join(ledger_.database());
    }
    std::ranges::for_each(report_migration(ledger_), say_on_stderr);
    for (const Receiver& receiver : options.receivers) {
      const bool is_mail = receiver.kind == Receiver::Kind::mail;
      deliveries_.emplace_back(receiver, is_mail ? Feed::Kind::notices : Feed::Kind::entries, stopping_, say_on_stderr);
      if (receiver.takes_events) {
        deliveries_.emplace_back(receiver, Feed::Kind::events, stopping_, say_on_stderr);
      }
    }
    for (const Delivery& delivery : deliveries_) {
      receivers_.push_back(delivery.status(ledger_));
    }
  }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() { stop_threads(); }

  Collected run_once() {
    follow_tree_history();
    record_tree();
    for (Progress progress("collecting"); step();) {
      progress.show(0, reader_.added());
    }
    for (std::size_t index = 0; Delivery & delivery : deliveries_) {
      delivery.send_all(ledger_);
      receivers_[index++] = delivery.status(ledger_);
    }
    write_status();
    return {reader_.added(), status_};
  }

  /// Nothing if the ledger was removed or replaced.
  std::optional<Collected> serve(const EndSignals& signals) {
    for (std::size_t index = 0; Delivery & delivery : deliveries_) {
      threads_.emplace_back([this, &delivery, at = index++] { deliver(delivery, at); });
    }
    follow_tree_history();
    threads_.emplace_back([this] { watch_tree(); });
    say_on_stderr(fmt::format("collecting into {}", printable(options_->ledger.string())));
    std::chrono::milliseconds pause{0};
    while (!signals.come_within(pause)) {
      const bool has_more = step();
      // Funds pass from one cluster to another in several steps.
      const bool is_quick = ledger_.database().is_server() && !status_.away_since;
      pause = std::chrono::milliseconds(has_more ? 0 : is_quick ? 200 : 500);
      if (has_lost_ledger_) {
        return std::nullopt;
      }
    }
    stop_threads();
    write_status();
    return Collected{reader_.added(), status_};
  }

 private:
  /// A policy that is broken just now gives way to the last good one.
  void read_policy() {
    Diagnostics diagnostics;
    std::string fault;
    try {
      auto snapshot = read_snapshot(options_->policy, diagnostics);
      fault = snapshot ? "" : render(diagnostics);
      if (snapshot) {
        snapshot_ = std::move(snapshot);
      }
    } catch (const Failure& failure) {
      fault = failure.what();
    }
    if (std::exchange(policy_fault_, fault) != fault && !fault.empty()) {
      say_on_stderr(fmt::format("the policy is not loaded: {}", trim(fault)));
    }
  }

  PriceBook open_prices() {
    read_policy();
    return {snapshot_, options_->installation};
  }

  bool policy_has_budgets() {
    std::error_code absent;
    if (const auto written = std::filesystem::last_write_time(options_->policy, absent);
        !absent && std::exchange(policy_written_, written) != written) {
      read_policy();
    }
    return snapshot_ && snapshot_->policy->budgets() != nullptr;
  }

  void require_same_ledger() {
    if (inode_of(options_->ledger) != inode_) {
      has_lost_ledger_ = true;
      throw Failure(fmt::format("the ledger {} was removed or replaced", options_->ledger.string()));
    }
    if (const auto fault = guard_ ? guard_->why_other(ledger_) : std::nullopt) {
      has_lost_ledger_ = true;
      throw Failure(*fault);
    }
  }

  void publish() {
    if (guard_) {
      const auto fault = guard_->why_emptier(ledger_);
      guard_->report(fault);
      if (fault) {
        throw Failure(*fault);
      }
      guard_->note_place();
    }
    if (!policy_has_budgets() && last_grant_number(ledger_) == 0) {
      return;
    }
    if (guard_) {
      guard_->adopt(ledger_);
    }
    publisher_.publish(ledger_, reader_.positions(), current_instant());
  }

  /// A fault here holds up no run, since Slurm's database is asked for the tree too.
  void follow_tree_history() {
    if (!options_->installation) {
      return;
    }
    const std::filesystem::path path = options_->installation->state.tree_history();
    try {
      std::error_code absent;
      if (const auto written = std::filesystem::last_write_time(path, absent);
          !absent && std::exchange(tree_history_written_, written) != written) {
        tree_history_ = or_throw(read_tree_history(path));
      }
      record_tree_history(ledger_.database(), options_->installation->cluster, tree_history_, current_instant());
    } catch (const Failure& failure) {
      if (std::exchange(tree_history_fault_, failure.what()) != failure.what()) {
        say_on_stderr("the controller's account tree was not recorded: " + printable(failure.what()));
      }
    }
  }

  /// Whether there is more to do at once.
  bool step() {
    bool more = false;
    try {
      require_same_ledger();
      const Instant began = current_instant();
      if (membership_) {
        membership_->join(ledger_.database());
      }
      more = options_->journal && reader_.read_some(ledger_, [this] { return open_prices(); });
      if (!more) {
        follow_tree_history();
        publish();
      }
      if (!more && membership_) {
        // A policy that has never loaded may have budgets.
        status_.silent_clusters = membership_->report(ledger_.database(), began, publisher_.is_answered(),
                                                      policy_has_budgets() || !snapshot_);
      }
      if (const auto entries = ledger_.last_number(); entries != status_.entries) {
        status_.unpriced = ledger_.count_unpriced();
        status_.entries = entries;
      }
      status_.damaged_lines = ledger_.database().prepare("SELECT count(*) FROM damaged_lines").scalar();
      writer_.set_fault(std::nullopt, false);
    } catch (const std::exception& error) {
      const bool is_away = dynamic_cast<const OutOfReach*>(&error) != nullptr;
      writer_.set_fault(printable(error.what()), is_away);
      if (is_away) {
        publisher_.forget();  // what comes back may be a backup, or a standby that lacks the last changes
      }
    }
    status_.journal_backlog_bytes = options_->journal ? reader_.backlog_bytes() : 0;
    write_status();
    return more;
  }

  void write_status() {
    {
      const std::lock_guard guard(mutex_);
      status_.receivers = receivers_;
    }
    writer_.write();
  }

  void record_tree() {
    std::string fault;
    try {
      const Instant asked = current_instant();
      record_answer_of_slurm(tree_ledger_.database(), options_->read_parents ? options_->read_parents() : Parents(),
                             asked);
    } catch (const std::exception& error) {
      fault = printable(error.what());
    }
    if (std::exchange(tree_fault_, fault) != fault && !fault.empty()) {
      say_on_stderr("the account tree was not recorded: " + fault);
    }
  }

  /// A thread of its own, since Slurm's database may be slow to answer.
  void watch_tree() {
    for (std::unique_lock lock(mutex_); !stopping_;
         stop_.wait_for(lock, kTreeInterval, [this] { return stopping_.load(); })) {
      lock.unlock();
      record_tree();
      lock.lock();
    }
  }

  void deliver(Delivery& delivery, std::size_t index) {
    std::optional<Ledger> ledger;
    while (!stopping_) {
      std::chrono::seconds pause{1};
      std::optional<ReceiverStatus> status;
      std::string fault;
      try {
        pause = delivery.send_some(ledger ? *ledger : ledger.emplace(options_->ledger, Access::write));
        status = delivery.status(*ledger);
      } catch (const std::exception& error) {
        fault = printable(error.what());
      }
      std::unique_lock lock(mutex_);
      if (status) {
        receivers_[index] = std::move(*status);
      } else {
        receivers_[index].error = std::move(fault);
      }
      stop_.wait_for(lock, pause, [this] { return stopping_.load(); });
    }
  }

  void stop_threads() {
    {
      const std::lock_guard guard(mutex_);
      stopping_ = true;
    }
    stop_.notify_all();
    threads_.clear();
  }

  const CollectOptions* options_;
  std::optional<LedgerGuard> guard_;
  Ledger ledger_;
  ino_t inode_;
  /// The open ledger is no longer the one to collect into.
  bool has_lost_ledger_ = false;
  TreeHistory tree_history_;
  std::filesystem::file_time_type tree_history_written_;
  std::string tree_history_fault_;
  Ledger tree_ledger_;
  std::string tree_fault_;
  Descriptor lock_;
  JournalIntake reader_;
  Publisher publisher_;
  std::filesystem::file_time_type policy_written_;
  std::shared_ptr<const PolicySnapshot> snapshot_;
  std::string policy_fault_;
  StatusWriter& writer_;
  CollectStatus& status_;
  std::optional<Membership> membership_;

  std::atomic<bool> stopping_ = false;
  std::list<Delivery> deliveries_;
  std::mutex mutex_;
  std::condition_variable stop_;
  std::vector<ReceiverStatus> receivers_;
  std::vector<std::jthread> threads_;
};

}  // namespace

Collected collect(const CollectOptions& options) {
  StatusWriter writer(options);
  if (options.once) {
    if (const auto fault = check_ledger(options)) {
      throw Failure(*fault);
    }
    return Collector(options, writer).run_once();
  }
  const EndSignals signals;
  std::string said;
  do {
    try {
      if (const auto fault = check_ledger(options)) {
        if (std::exchange(said, *fault) != *fault) {
          say_on_stderr(*fault);
        }
      } else if (auto collected = Collector(options, writer).serve(signals)) {
        return std::move(*collected);
      } else {
        said.clear();
      }
    } catch (const OutOfReach& failure) {
      writer.set_fault(printable(failure.what()), true);
      writer.write();
    }
  } while (!signals.come_within(std::chrono::seconds(1)));
  return {};
}

}  // namespace tollgate::acct
