#include "state/job_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <tuple>

#include "state/decision_job_ids.h"
#include "state/decision_reader.h"

namespace tollgate {
namespace {

constexpr int kWhyVersion = 1;
constexpr std::array kMatchNames{"exact", "likely", "alike", "uncertain", "none"};
/// How long a busy controller may take from judging a job to making it.
constexpr std::chrono::seconds kLongestCreation{30};
constexpr std::size_t kComparedText = 100;
constexpr std::size_t kMostLaterDecisions = 50;
constexpr std::size_t kMostCandidates = 200;
constexpr std::size_t kMostShownCandidates = 5;

bool is_alike(const DecisionRecord& one, const DecisionRecord& other) {
  const auto said = [](const DecisionRecord& it) {
    return std::tie(it.command, it.policy, it.findings, it.rewrites, it.exceptions);
  };
  return said(one) == said(other);
}

void fit_for_owner(JobHistory& history) {
  for (DecisionRecord& record : history.decisions) {
    hide_from_owner(record);
  }
}

/// What an update of several records did to one of them.
DecisionRecord narrowed_to(DecisionRecord record, std::uint32_t part_id) {
  if (!record.accepted && has_job_id(record.accepted_job_ids, part_id) &&
      !has_job_id(record.refused_job_ids, part_id)) {
    record.accepted = true;
    std::erase_if(record.findings, [](const RecordedNote& it) { return it.kind == "refusal"; });
  }
  return record;
}

/// It reads the log several times, and what one pass finds decides the next.
class HistorySearch {
 public:
  HistorySearch(std::filesystem::path log, const JobQuestion& question, std::optional<std::uint32_t> owner)
      : log_(std::move(log)), question_(question), owner_(owner), submitted_(question.submitted) {
    if (submitted_ && owner_ && submitted_->uid != owner_) {
      submitted_.reset();
    }
  }

  JobHistory find() {
    read({.from = submitted_ ? std::optional(submitted_->at - kLongestCreation) : std::nullopt,
          .needles = {fmt::format("job_id\":{}", question_.job_id)}},
         [this](const DecisionRecord& record) { take_by_job_id(record); });
    find_submission();
    return finish();
  }

 private:
  void read(const DecisionQuery& query, const std::function<void(const DecisionRecord&)>& visit) {
    const std::optional<std::uint32_t> uid = submitted_ ? submitted_->uid : owner_;
    or_throw(read_decisions(log_, query, [&](const DecisionRecord& record) {
      if (!uid || record.uid == uid) {
        visit(record);
      }
    }));
  }

  void find_submission() {
    if (link_) {
      add_submission(*link_, std::chrono::hours(1));
    } else if (submitted_) {
      guess_submission();
    }
  }

  JobHistory finish() {
    if (link_ && !history_.decisions.empty()) {
      history_.candidates = 1;
      history_.match = JobHistory::Match::exact;
    }
    std::ranges::move(later_, std::back_inserter(history_.decisions));
    if (owner_) {
      fit_for_owner(history_);
    }
    return std::move(history_);
  }

  void take_by_job_id(const DecisionRecord& record) {
    const auto is_about = [&](std::uint32_t id) {
      return record.job_id == id || has_job_id(record.accepted_job_ids, id) || has_job_id(record.refused_job_ids, id);
    };
    // The record with the array's own id stands for the tasks that have none yet.
    const bool is_whole = is_about(question_.job_id);
    const bool is_part =
        record.whole_job_id == question_.job_id && (question_.part_id == 0 || is_about(question_.part_id));
    if (is_whole && record.id != 0) {  // what came before it was an earlier job with the same id
      link_ = record;
      later_.clear();
      history_.left_out = 0;
    }
    if ((!is_whole && !is_part) || (record.id != 0 && record.accepted)) {
      return;
    }
    if (!record.job.empty() && !std::exchange(was_updated_, true)) {
      recall_job_before(record);
    }
    later_.push_back(narrowed_to(record, question_.part_id));
    if (later_.size() > kMostLaterDecisions) {
      later_.pop_front();
      ++history_.left_out;
    }
  }

  /// Slurm knows only what the updates have made of the job.
  void recall_job_before(const DecisionRecord& update) {
    using Option = std::pair<std::string_view, std::string SubmittedJob::*>;
    for (const auto& [option, member] :
         {Option{"--job-name=", &SubmittedJob::name}, Option{"--partition=", &SubmittedJob::partition},
          Option{"--account=", &SubmittedJob::account}}) {
      for (const std::string& word : update.job) {
        if (submitted_ && word.starts_with(option)) {
          (*submitted_).*member = word.substr(option.size());
        }
      }
    }
  }

  /// With all its components.
  void add_submission(const DecisionRecord& one, std::chrono::seconds within) {
    if (one.hook == "submit" && !one.component) {
      history_.decisions.push_back(one);
      return;
    }
    read({one.at - within, one.at + within, {fmt::format("\"id\":{}", one.id)}},
         [this, id = one.id](const DecisionRecord& record) {
           if (record.hook == "submit" && record.id == id) {
             history_.decisions.push_back(record);
           }
         });
  }

  [[nodiscard]] bool fits_the_job(const DecisionRecord& record) const {
    const Names partitions = split(submitted_->partition, ',');
    const auto is_listed = [&](const std::string& name) { return contains(partitions, name); };
    return record.job_name.substr(0, kComparedText) == submitted_->name.substr(0, kComparedText) &&
           (record.partition.empty() || std::ranges::any_of(split(record.partition, ','), is_listed)) &&
           (record.account.empty() || to_lower(record.account) == submitted_->account);
  }

  /// The accepted submissions of one second, which is the last that has any.
  struct Candidates {
    std::vector<DecisionRecord> different;
    std::uint64_t count = 0;

    void add(const DecisionRecord& record) {
      if (count > 0 && record.at != different.front().at) {
        if (record.at < different.front().at) {
          return;
        }
        *this = {};
      }
      ++count;
      const auto is_same = [&](const DecisionRecord& other) { return !record.component && is_alike(record, other); };
      if (different.size() < kMostCandidates && std::ranges::none_of(different, is_same)) {
        different.push_back(record);
      }
    }
  };

  void guess_submission() {
    const Instant at = submitted_->at;
    read({at - kLongestCreation, at + std::chrono::seconds(1), {fmt::format("\"uid\":{}", submitted_->uid)}},
         [this, at](const DecisionRecord& record) {
           if (record.hook != "submit" || !record.accepted || record.job_id != 0 || record.component > 0U) {
             return;
           }
           if (fits_the_job(record)) {
             fitting_.add(record);
           } else if (at - record.at <= std::chrono::seconds(1)) {
             others_.add(record);
           }
         });
    choose_candidates();
  }

  void choose_candidates() {
    const Candidates& found = fitting_.count > 0 ? fitting_ : others_;
    using enum JobHistory::Match;
    history_.candidates = found.count;
    if (fitting_.different.size() == 1) {
      history_.match = fitting_.count == 1 ? likely : alike;
    } else if (found.count > 0) {
      history_.match = uncertain;
    }
    const std::size_t shown = std::min(found.different.size(), kMostShownCandidates);
    history_.left_out += found.different.size() - shown;
    for (std::size_t index = 0; index < shown; ++index) {
      add_submission(found.different[index], kLongestCreation);
    }
  }

  std::filesystem::path log_;
  JobQuestion question_;
  std::optional<std::uint32_t> owner_;
  std::optional<SubmittedJob> submitted_;
  /// The line in which the gate gave a submission this job's id.
  std::optional<DecisionRecord> link_;
  std::deque<DecisionRecord> later_;
  bool was_updated_ = false;
  JobHistory history_;
  Candidates fitting_;
  Candidates others_;
};

}  // namespace

Result<JobHistory> find_job_history(const std::filesystem::path& log, const JobQuestion& question,
                                    std::optional<std::uint32_t> owner) {
  try {
    return HistorySearch(log, question, owner).find();
  } catch (const Failure& failure) {
    return Error{failure.what()};
  }
}

std::string format_job_history(const JobHistory& history) {
  Names lines;
  std::ranges::transform(history.decisions, std::back_inserter(lines), format_decision);
  return fmt::format(R"({{"version":{},"match":"{}","candidates":{},"left_out":{},"decisions":[{}]}})", kWhyVersion,
                     kMatchNames.at(static_cast<std::size_t>(history.match)), history.candidates, history.left_out,
                     join(lines, ","));
}

}  // namespace tollgate
