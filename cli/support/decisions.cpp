#include "cli/support/decisions.h"

#include <fmt/format.h>
#include <pwd.h>

#include <map>

#include "cli/install/installation.h"
#include "cli/live/slurm_conf.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "core/units.h"
#include "sbatch/request_words.h"
#include "state/decision_files.h"
#include "state/folder.h"

namespace tollgate::cli {
namespace {

/// Slurm has its own say on a submission or an update after tollgate, and the log never learns the outcome.
std::string_view verdict_in_words(const DecisionRecord& record) {
  if (!record.accepted) {
    return "refused";
  }
  return record.hook == "start" ? "accepted" : "passed on to Slurm";
}

std::string heading_of(const DecisionRecord& record, const TimeZone& zone) {
  std::string what = fmt::format("{} {}", record.hook, verdict_in_words(record));
  if (record.caller_uid != record.uid) {
    what += ", sent by " + name_of_uid(record.caller_uid);
  }
  Names parts{wall_clock(record.at, zone), owner_name(record), what};
  if (!record.accepted_job_ids.empty() || !record.refused_job_ids.empty()) {
    parts.push_back(fmt::format("job {}", record.whole_job_id));
  } else if (record.job_id != 0) {
    parts.push_back(fmt::format("job {}", record.job_id));
  }
  if (record.component) {
    parts.push_back(fmt::format("component {}", *record.component));
  }
  parts.push_back(record.policy.empty() ? "no policy" : "policy " + record.policy);
  return join(parts, "  ");
}

void print_notes(const std::vector<RecordedNote>& notes, const std::string& kind) {
  for (const RecordedNote& note : notes) {
    std::string word = kind.empty() ? note.kind : kind;
    std::ranges::replace(word, '_', ' ');
    const std::string rule = note.rule.empty() ? "" : fmt::format("[{}] ", note.rule);
    fmt::print("  {}\n", printable(fmt::format("{}{}: {}", rule, word, note.text)));
  }
}

}  // namespace

std::filesystem::path log_argument(const Arguments& arguments) {
  if (const auto named = arguments.get("--log")) {
    if (std::error_code absent; !std::filesystem::exists(*named, absent) && !exists(archive_of(*named), absent)) {
      throw Failure("there is no decision log " + printable(*named));
    }
    return *named;
  }
  try {
    return StateFolder(state_save_location(read_slurm_conf())).decision_log();
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}; away from Slurm, name a decision log with --log", failure.what()));
  }
}

std::optional<Instant> moment_argument(const Arguments& arguments, std::string_view option, const TimeZone& zone,
                                       Instant now) {
  const auto text = arguments.get(option);
  if (!text) {
    return std::nullopt;
  }
  for (const std::string& day : {std::string(), cctz::format("%E4Y-%m-%dT", now, zone)}) {
    if (const auto instant = parse_instant(day + *text, zone)) {
      return *instant;
    }
  }
  if (const auto ago = parse_duration(*text); ago && text->find(':') == std::string::npos) {
    return now - *ago;
  }
  throw Failure(
      fmt::format("{}: `{}` is not a time; write it like `2027-03-01T14:00`, `14:00` for today, or `2h` "
                  "for two hours ago",
                  option, printable(*text)));
}

TimeZone zone_of_site() {
  const auto policy = installed_policy(policy_path({}));
  return policy ? policy->zone : cctz::local_time_zone();
}

std::string wall_clock(Instant instant, const TimeZone& zone) {
  return cctz::format("%E4Y-%m-%d %H:%M:%S", instant, zone);
}

std::string name_of_uid(std::uint32_t uid) {
  static std::map<std::uint32_t, std::string> known;
  const auto [place, is_new] = known.try_emplace(uid);
  if (is_new) {
    const passwd* entry = ::getpwuid(uid);
    place->second = entry != nullptr ? entry->pw_name : std::to_string(uid);
  }
  return place->second;
}

std::optional<std::uint32_t> uid_named(const std::string& name) {
  if (const auto number = parse_integer(name); number >= 0 && number <= UINT32_MAX) {
    return static_cast<std::uint32_t>(*number);
  }
  const passwd* entry = ::getpwnam(name.c_str());
  return entry != nullptr ? std::optional(entry->pw_uid) : std::nullopt;
}

std::string owner_name(const DecisionRecord& record) {
  return record.user.empty() ? name_of_uid(record.uid) : record.user;
}

void print_decision(const DecisionRecord& record, const TimeZone& zone) {
  fmt::print("{}\n", printable(heading_of(record, zone)));
  if (!record.command.empty()) {
    fmt::print("  {}\n", printable(quote_words(record.command)));
  }
  if (!record.accepted_job_ids.empty()) {
    fmt::print("  accepted for job ids {}\n", printable(record.accepted_job_ids));
  }
  if (!record.refused_job_ids.empty()) {
    fmt::print("  refused for job ids {}\n", printable(record.refused_job_ids));
  }
  print_notes(record.rewrites, "rewrite");
  print_notes(record.exceptions, "exception");
  print_notes(record.findings, "");
  if (record.shortened) {
    fmt::print("  (some of this was too long to be logged whole)\n");
  }
}

}  // namespace tollgate::cli
