#include "cli/compare/output.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/support/decisions.h"
#include "core/file.h"
#include "sbatch/request_words.h"

namespace tollgate::cli::compare {
namespace {

constexpr std::string_view kCasesHeading = "# Written by `tollgate compare`. Each case expects what the script does.\n";

using Entry = std::pair<const Cause, Difference>;

std::vector<const Entry*> commonest_first(const Report& report) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : report.differences) {
    entries.push_back(&entry);
  }
  std::ranges::stable_sort(entries, std::greater(), [](const Entry* entry) { return entry->second.count; });
  return entries;
}

Names unreached_rules(const Report& report, const Policy& policy) {
  Names ids;
  for (const Rule& rule : policy.rules) {
    const bool has_submissions = report.compared > report.updates;
    if (!report.reached.contains(rule.id) && !(rule.is_for_every_job() && has_submissions)) {
      ids.push_back(rule.id);
    }
  }
  return ids;
}

std::string title_of(const Cause& cause) {
  return name_of(cause.kind) + (cause.subjects.empty() ? "" : ": " + join(cause.subjects, ", "));
}

std::string outcome_in_words(const RecordedOutcome& outcome, const Cause& cause) {
  const std::string rules = outcome.rules.empty() ? "" : fmt::format(" [{}]", join(outcome.rules, ", "));
  if (!outcome.accepted) {
    return fmt::format("refused{}{}{}", rules.empty() ? " by the script" : rules, outcome.message.empty() ? "" : ": ",
                       outcome.message);
  }
  if (cause.kind != Cause::Kind::rewritten) {
    return "accepted";
  }
  Names values;
  for (const std::string& field : cause.subjects) {
    const auto value = outcome.job.find(field);
    if (value == outcome.job.end()) {
      values.push_back(field + " is left alone");
    } else {
      values.push_back(fmt::format("{} is {}", field, value->second.empty() ? "not set" : value->second));
    }
  }
  return join(values, "; ") + rules;
}

void print_difference(const Cause& cause, const Difference& difference) {
  const Compared& example = difference.example;
  fmt::print("{}\n", printable(title_of(cause)));
  std::string circumstances = "as " + example.user;
  if (!example.job.empty()) {
    circumstances += ", after " + quote_words(example.job);
  }
  if (!example.by.empty()) {
    circumstances += ", by " + example.by;
  }
  fmt::print("  {}  # {}\n", printable(quote_words(difference.cut_down)), printable(circumstances));
  fmt::print("  now:   {}\n", printable(outcome_in_words(example.outcomes.now, cause)));
  fmt::print("  alone: {}\n", printable(outcome_in_words(example.outcomes.alone, cause)));
  fmt::print("  {}\n\n", requests_by_user(difference.users));
}

Json case_of(const Cause& cause, const Compared& example) {
  const RecordedOutcome& now = example.outcomes.now;
  Json test = {{"name", title_of(cause)}, {"command", quote_words(example.command)}, {"user", example.user}};
  for (const auto& [key, text] : {std::pair{"submitted", quote_words(example.job)},
                                  {"by", example.by},
                                  {"host", example.host},
                                  {"work_dir", example.work_dir}}) {
    if (!text.empty()) {
      test[key] = text;
    }
  }
  test["verdict"] = now.accepted ? "accept" : "refuse";
  for (const auto& [field, value] : now.job) {
    const bool is_expected = cause.kind != Cause::Kind::rewritten || contains(cause.subjects, field);
    if (is_expected && find_field(job_fields(), field) != nullptr) {
      test["job"][field] = value.empty() ? Json() : Json(value);
    }
  }
  if (example.component != 0 && test.contains("job")) {
    test["component"] = example.component;
  }
  return test;
}

}  // namespace

void print_report(const Report& report, const Policy& policy) {
  for (const Entry* entry : commonest_first(report)) {
    print_difference(entry->first, entry->second);
  }
  if (report.compared == 0) {
    return;
  }
  fmt::print("Compared {} and {} of {}, from {} to {}.\n", counted(report.compared - report.updates, "submission"),
             counted(report.updates, "update"), counted(report.users.size(), "user"),
             wall_clock(*report.first, policy.zone), wall_clock(*report.last, policy.zone));
  if (report.differences.empty()) {
    fmt::print("All agree.\n");
  } else {
    fmt::print("They differ on {}, for {}.\n", counted(report.compared - report.agreed, "request"),
               counted(report.differences.size(), "cause"));
  }
  const Names unreached = unreached_rules(report, policy);
  fmt::print("{}.\n", unreached.empty() ? "Every rule was reached" : "No request reached " + join(unreached, ", "));
}

Json report_json(const Report& report, const Policy& policy) {
  Json differences = Json::array();
  for (const Entry* entry : commonest_first(report)) {
    const auto& [cause, difference] = *entry;
    const Compared& example = difference.example;
    differences.push_back({{"kind", name_of(cause.kind)},
                           {"count", difference.count},
                           {"user", example.user},
                           {"command", difference.cut_down},
                           {"now", Json::parse(format_outcome(example.outcomes.now))},
                           {"alone", Json::parse(format_outcome(example.outcomes.alone))},
                           {"cause", cause.subjects},
                           {"users", difference.users},
                           {"whole_command", example.command},
                           {"job", example.job.empty() ? Json() : Json(example.job)}});
  }
  const auto time = [&](const std::optional<Instant>& at) {
    return at ? Json(format_instant(*at, policy.zone)) : Json();
  };
  return {{"compared", report.compared},
          {"agreed", report.agreed},
          {"differences", differences},
          {"updates", report.updates},
          {"users", report.users.size()},
          {"from", time(report.first)},
          {"to", time(report.last)},
          {"unreached", unreached_rules(report, policy)},
          {"interrupted", report.was_interrupted}};
}

void check_room_for_cases(const std::filesystem::path& file) {
  if (const auto text = read_file(file); text && !text->empty() && !text->starts_with(kCasesHeading)) {
    throw Failure(fmt::format("{} has other content, which would be lost; name a new file", file.string()));
  }
}

void write_cases(const Report& report, const std::filesystem::path& file) {
  std::string text = std::string(kCasesHeading) + "version: 1\ncases:\n";
  for (const Entry* entry : commonest_first(report)) {
    // JSON is YAML, and quotes any text.
    std::string_view lead = "  - ";
    const Json test = case_of(entry->first, entry->second.example);
    for (const auto& [key, value] : test.items()) {
      text += fmt::format("{}{}: {}\n", lead, key, value.dump(-1, ' ', false, Json::error_handler_t::replace));
      lead = "    ";
    }
  }
  or_throw(replace_file(file, text, std::filesystem::perms{0644}));
}

}  // namespace tollgate::cli::compare
