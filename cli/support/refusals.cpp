#include "cli/support/refusals.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>

#include "cli/support/decisions.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "state/decision_files.h"
#include "state/decision_filter.h"

namespace tollgate::cli {
namespace {

constexpr std::size_t kMostRefusalsShown = 5;
/// Of segments; about 250,000 decisions.
constexpr std::uint64_t kMostBytesSearched = std::uint64_t{128} << 20U;

/// One user's last lines. They are kept as text, so that a flood of their own costs no parsing.
class LatestLines {
 public:
  explicit LatestLines(std::uint32_t uid) : uid_(fmt::format("\"uid\":{}", uid)) {}

  void take(std::string_view line) {
    if (!has_needle(line, uid_)) {
      return;
    }
    // A comparison ends the line, and has verdicts of its own.
    if (has_needle(line.substr(0, line.find(R"("now":)")), refusal_)) {
      refused.emplace_back(line);
      if (refused.size() > kMostRefusalsShown) {
        refused.pop_front();
      }
      submitted.clear();
    } else if (has_needle(line, submission_)) {
      submitted = line;
    } else if (has_needle(line, creation_)) {
      created = line;
    }
  }

  std::deque<std::string> refused;
  /// Empty unless it is later than those.
  std::string submitted;
  /// The gate's link from a submission to its job.
  std::string created;

 private:
  std::string uid_;
  std::string refusal_ = as_logged("verdict", "refuse");
  std::string submission_ = as_logged("hook", "submit");
  std::string creation_ = as_logged("hook", "create");
};

/// Gives the end of the newest segment that it leaves out, if there is one.
Result<std::optional<Instant>> read_recent_lines(const std::filesystem::path& log, const LogLines::Visit& visit) {
  // It is opened first and read last, so that it is read even if it becomes a segment meanwhile.
  LogLines newest(log);
  if (!newest.is_open() && (errno != ENOENT || ::access((log.parent_path() / ".").c_str(), F_OK) != 0)) {
    return file_error("read", log);
  }
  const auto segments = list_log_segments(log);
  if (!segments) {
    return segments.error();
  }
  auto first = segments->end();
  for (std::uint64_t bytes = 0; first != segments->begin() && bytes < kMostBytesSearched; bytes += first->size) {
    --first;
  }
  for (auto segment = first; segment != segments->end(); ++segment) {
    LogLines file(segment->path);
    if (!file.is_open() && errno != ENOENT) {
      return file_error("read", segment->path);
    }
    if (!file.is_open() || (newest.is_open() && file.is_same_file(newest))) {
      continue;
    }
    if (const Result<> read = file.read_all(visit); !read) {
      return read.error();
    }
  }
  if (const Result<> read = newest.is_open() ? newest.read_all(visit) : Result<>(); !read) {
    return read.error();
  }
  return first == segments->begin() ? std::nullopt : std::optional(std::prev(first)->closed);
}

/// A refusal for a fault of tollgate's has only an error, which its owner may not see.
void add_missing_cause(DecisionRecord& record) {
  if (std::ranges::count(record.findings, "refusal", &RecordedNote::kind) == 0) {
    record.findings.push_back({"refusal", "", "tollgate could not judge this job. Please tell the cluster's admins."});
  }
}

std::uint64_t count_lost(const std::vector<LostDecisions>& losses, const Refusals& refusals) {
  const std::optional<Instant> from =
      refusals.refused.size() < kMostRefusalsShown ? refusals.since : refusals.refused.front().at;
  std::uint64_t count = 0;
  for (const LostDecisions& lost : losses) {
    if (lost.uid == refusals.uid && lost.last >= from) {
      count += lost.count;
    }
  }
  return count;
}

Json refusals_json(const Refusals& refusals, const TimeZone& zone) {
  Json refused = Json::array();
  for (const DecisionRecord& record : refusals.refused) {
    refused.push_back(Json::parse(format_decision(record)));
  }
  return {{"refusals", refused},
          {"passed_on", refusals.passed_on ? Json::parse(format_decision(*refusals.passed_on)) : Json()},
          {"since", refusals.since ? Json(format_instant(*refusals.since, zone)) : Json()},
          {"lost", refusals.lost}};
}

}  // namespace

Result<Refusals> find_refusals(const std::filesystem::path& log, std::uint32_t uid, bool for_operator) {
  LatestLines lines(uid);
  const auto since = read_recent_lines(log, [&](std::string_view line) { lines.take(line); });
  if (!since) {
    return since.error();
  }
  // A damaged line may be two in one, so the parser has the last word on whose it is.
  const auto parse_own = [uid](const std::string& line) {
    std::optional<DecisionRecord> record = parse_decision(line);
    return record && record->uid == uid ? record : std::nullopt;
  };
  Refusals refusals{.uid = uid, .passed_on = parse_own(lines.submitted), .since = *since};
  for (const std::string& line : lines.refused) {
    if (auto record = parse_own(line)) {
      add_missing_cause(*record);
      refusals.refused.push_back(std::move(*record));
    }
  }
  if (const auto link = parse_own(lines.created); link && refusals.passed_on && link->id == refusals.passed_on->id) {
    refusals.passed_on->job_id = link->job_id;
  }
  if (!for_operator) {
    std::ranges::for_each(refusals.refused, hide_from_owner);
    if (refusals.passed_on) {
      hide_from_owner(*refusals.passed_on);
    }
  }
  if (const auto losses = read_losses(log)) {
    refusals.lost = count_lost(*losses, refusals);
  }
  return refusals;
}

void print_refusals(const Refusals& refusals, bool as_json) {
  const TimeZone zone = zone_of_site();
  if (as_json) {
    print_json(refusals_json(refusals, zone));
    return;
  }
  const std::string name = printable(name_of_uid(refusals.uid));
  if (refusals.refused.empty()) {
    fmt::print("The log has no refusal by tollgate for {}{}.\n", name,
               refusals.since ? " since " + wall_clock(*refusals.since, zone) : "");
  } else {
    fmt::print("The latest refusals for {}, the newest last:\n", name);
  }
  for (const DecisionRecord& record : refusals.refused) {
    fmt::print("\n");
    print_decision(record, zone);
  }
  if (refusals.passed_on) {
    fmt::print(
        "\ntollgate let the latest submission pass. If that failed, Slurm itself refused it, and gave the cause.\n\n");
    print_decision(*refusals.passed_on, zone);
  }
  if (refusals.lost > 0) {
    print_note(fmt::format("the log has lost {} of {}, so a refusal may be missing", counted(refusals.lost, "decision"),
                           name));
  }
}

}  // namespace tollgate::cli
