#include "job_submit/output/recorder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/file.h"
#include "job_submit/users/saved_users.h"
#include "runs/card_record.h"
#include "state/disk_room.h"
#include "state/policy_history.h"

namespace tollgate {
namespace {

constexpr std::filesystem::perms kOnlySlurm{0600};
constexpr std::filesystem::perms kAnyoneReads{0644};
constexpr std::chrono::seconds kRetryAfter{1};

/// Empty content leaves no file.
Result<> save_or_remove(const std::filesystem::path& path, const std::string& content) {
  if (!content.empty()) {
    return replace_file(path, content, kOnlySlurm);
  }
  const bool gone = ::unlink(path.c_str()) == 0 || errno == ENOENT;
  return gone ? Result<>() : file_error("remove", path);
}

}  // namespace

Recorder::Recorder(StateFolder folder, Status identity, Metrics& metrics, Log log)
    : folder_(std::move(folder)), identity_(std::move(identity)), metrics_(&metrics), log_(std::move(log)) {}

template <typename Write>
bool Recorder::attempt(const std::string& subject, Write write) {
  const auto now = std::chrono::steady_clock::now();
  const auto earlier = faults_.find(subject);
  if (earlier != faults_.end() && now - earlier->second.at < kRetryAfter) {
    return false;
  }
  if (make_public_folder(folder_.path())) {
    forget_what_was_written();
  }
  const Result<> written = write();
  if (written) {
    faults_.erase(subject);
    return true;
  }
  if (earlier == faults_.end()) {
    log_.error(written.error().text());
  }
  faults_[subject] = {written.error().text(), now};
  return false;
}

bool Recorder::append_to_log(std::string lines) {
  const auto room = room_in(folder_.path());
  return (!room || room->takes_log(lines.size())) &&
         attempt("decisions", [&] { return append_decisions(decision_log_, std::move(lines)); });
}

DecisionQueue::Counts Recorder::write_decisions(const std::vector<LoggedDecision>& batch, NameCache& names,
                                                Instant now) {
  constexpr std::size_t kBytesOfWrite = std::size_t{256} << 10U;
  echo_.begin_batch(now);
  log_quota_.refill(now);
  DecisionQueue::Counts lost;
  std::string lines;
  std::vector<std::uint32_t> owners;
  const auto flush = [&] {
    if (!lines.empty() && !append_to_log(std::move(lines))) {
      std::ranges::for_each(owners, [&](std::uint32_t uid) { ++lost[uid]; });
    }
    lines = {};
    owners.clear();
  };
  for (const LoggedDecision& decision : batch) {
    echo_.add(decision);
    if (!log_quota_.has_some(decision.sender())) {
      ++lost[decision.uid];
      continue;
    }
    const auto user = names.find(decision.uid);
    const std::string line = format_decision(record_of(decision, user ? user->name : "")) + '\n';
    log_quota_.spend(decision.sender(), line.size());
    lines += line;
    owners.push_back(decision.uid);
    if (lines.size() >= kBytesOfWrite) {
      flush();
    }
  }
  flush();
  return lost;
}

void Recorder::save_last_counts(const PolicyState& state) {
  if (!written_status_) {
    return;
  }
  Status status = *written_status_;
  status.counters = metrics_->counters(state.failures);
  if (status.counters != written_status_->counters &&
      attempt("status", [&] { return write_status(folder_, status); })) {
    written_status_ = status;
  }
}

void Recorder::restore_counts() {
  if (const auto status = read_status(folder_); status && status->counters) {
    metrics_->restore(*status->counters);
  }
}

void Recorder::save_policy(const PolicyState& state) {
  const auto save_edits = [&]() -> Result<> {
    return save_or_remove(folder_.unfinished_edits(), state.unfinished_edits);
  };
  if (state.unfinished_edits != saved_edits_ && attempt("edits", save_edits)) {
    saved_edits_ = state.unfinished_edits;
  }
  const auto save_files = [&] {
    return replace_file(folder_.last_good_policy(), pack_policy_files(*state.files), kOnlySlurm);
  };
  if (state.files && state.files != saved_files_ && attempt("policy", save_files)) {
    saved_files_ = state.files;
  }
  const auto& tables = state.last_good_tables;
  const auto save_tables = [&] {
    return save_or_remove(folder_.last_good_tables(), tables->empty() ? "" : pack_live_texts(*tables));
  };
  if (tables && tables != saved_tables_ && attempt("tables", save_tables)) {
    saved_tables_ = tables;
  }
  const auto add_to_history = [&] {
    return record_in_history(folder_, *state.files, state.loaded ? state.loaded->at : current_instant());
  };
  if (state.files && state.files != files_in_history_ && attempt("history", add_to_history)) {
    files_in_history_ = state.files;
  }
}

void Recorder::save_users(const NameCache& names) {
  const auto now = std::chrono::steady_clock::now();
  const std::uint64_t changes = names.changes();
  const auto save = [&] { return replace_file(folder_.users(), format_saved_users(names.answers()), kOnlySlurm); };
  if (changes != saved_user_changes_ && now >= users_due_ && attempt("users", save)) {
    saved_user_changes_ = changes;
    users_due_ = now + std::chrono::seconds(3);
  }
}

void Recorder::record_prices(const PolicyState& state, Instant in_charge_since) {
  const auto& changes = state.price_changes;
  const Instant now = current_instant();
  if (prices_checked_ > now + kClockTolerance && !changes.empty()) {  // the clock has gone back
    if (!attempt("cards", [&] { return record_card(folder_, *changes.back().files, now, now); })) {
      return;
    }
    recorded_prices_ = changes.back();
  }
  prices_checked_ = now;
  const auto recorded = recorded_prices_ ? std::ranges::find(changes, *recorded_prices_) : changes.end();
  const auto first_unrecorded = recorded == changes.end() ? changes.begin() : recorded + 1;
  for (auto change = first_unrecorded; change != changes.end(); ++change) {
    if (change + 1 != changes.end() && change[1].at <= in_charge_since) {
      continue;
    }
    const Instant from = std::max(change->at, in_charge_since);
    if (!attempt("cards", [&] { return record_card(folder_, *change->files, from, now); })) {
      return;
    }
    recorded_prices_ = *change;
  }
}

void Recorder::check_room() {
  const auto room = room_in(folder_.path());
  std::string problem = room && !room->takes_log() ? log_has_no_room(folder_.path(), *room) : "";
  if (no_room_.empty() && !problem.empty()) {
    log_.error(problem);
  }
  no_room_ = std::move(problem);
}

void Recorder::write_status_and_metrics(const PolicyState& state, Names problems, Instant now) {
  Status status = identity_;
  status.loaded = state.loaded;
  status.last_failure = state.last_failure;
  status.problems = std::move(problems);
  status.waiting_for_funds = metrics_->waiting_for_funds;
  if (!state.waiting.empty()) {
    status.problems.push_back(state.waiting);
  }
  status.problems.insert(status.problems.end(), state.table_problems.begin(), state.table_problems.end());
  const bool is_new_second = std::exchange(metrics_checked_, now) != now;
  if (is_new_second) {
    check_room();
  }
  if (!no_room_.empty()) {
    status.problems.push_back(no_room_);
  }
  for (const auto& [subject, fault] : faults_) {
    if (subject != "status") {
      status.problems.push_back(fault.text);
    }
  }
  status.counters = is_new_second || !written_status_ ? metrics_->counters(state.failures) : written_status_->counters;
  status.heartbeat = written_status_ ? written_status_->heartbeat : now;
  if (status != written_status_ || status.counters != written_status_->counters ||
      abs(now - status.heartbeat) >= kHeartbeatInterval) {
    status.heartbeat = now;
    if (attempt("status", [&] { return write_status(folder_, status); })) {
      written_status_ = status;
    }
  }

  if (is_new_second) {
    std::string text = metrics_->render(status);
    if (text != written_metrics_ &&
        attempt("metrics", [&] { return replace_file(folder_.metrics(), text, kAnyoneReads); })) {
      written_metrics_ = std::move(text);
    }
  }
}

void Recorder::forget_what_was_written() {
  saved_files_.reset();
  saved_tables_.reset();
  files_in_history_.reset();
  recorded_prices_.reset();
  saved_edits_.reset();
  written_status_.reset();
  written_metrics_.clear();
}

}  // namespace tollgate
