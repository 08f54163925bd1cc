#include "cli/diff/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "sbatch/request_words.h"

namespace tollgate::cli {
namespace {

std::string circumstances_of(const DiffExample& example, Instant now, const TimeZone& zone) {
  Names parts{example.user.starts_with('@') ? "as a member of " + example.user.substr(1) : "as " + example.user};
  if (!example.submitted.empty()) {
    parts.push_back("after " + quote_words(example.submitted));
  }
  if (example.at != now) {
    parts.push_back("at " + format_instant(example.at, zone));
  }
  if (!example.host.empty()) {
    parts.push_back("from " + example.host);
  }
  for (const auto& [name, number] : example.facts) {
    parts.push_back(fmt::format("with {}={}", name, number));
  }
  if (!example.state.empty()) {
    parts.push_back("ending as " + example.state);
  }
  return join(parts, ", ");
}

Json treatment_json(const Treatment& treatment) {
  return {{"verdict", treatment.accepted ? "accept" : "refuse"}, {"text", treatment.text}};
}

Json difference_json(const Difference& difference, const TimeZone& zone) {
  const DiffExample& example = difference.example;
  const auto unless_empty = [](const auto& value) { return value.empty() ? Json() : Json(value); };
  return {{"kind", kind_name(difference.kind)},
          {"rules", difference.rules},
          {"user", example.user},
          {"command", example.command},
          {"old", treatment_json(difference.before)},
          {"new", treatment_json(difference.after)},
          {"at", format_instant(example.at, zone)},
          {"job", unless_empty(example.submitted)},
          {"host", unless_empty(example.host)},
          {"facts", example.facts},
          {"state", unless_empty(example.state)},
          {"elapsed_seconds", example.elapsed ? Json(example.elapsed->count()) : Json()},
          {"obstacle", unless_empty(difference.obstacle)},
          {"recorded", difference.recorded}};
}

}  // namespace

void print_differences(const PolicyDiff& found, Instant now, const TimeZone& zone) {
  for (const Difference& difference : found.differences) {
    fmt::print("{}{}{}\n", kind_name(difference.kind), difference.rules.empty() ? "" : ": ",
               printable(join(difference.rules, ", ")));
    fmt::print("  {}  # {}\n", printable(quote_words(difference.example.command)),
               printable(circumstances_of(difference.example, now, zone)));
    fmt::print("  old: {}\n  new: {}\n", printable(difference.before.text), printable(difference.after.text));
    if (!difference.obstacle.empty()) {
      fmt::print("  Slurm would not run this job anyway: {}\n", printable(difference.obstacle));
    }
    if (!difference.recorded.empty()) {
      fmt::print("  recorded: {}\n", requests_by_user(difference.recorded));
    }
    fmt::print("\n");
  }
}

Json differences_json(const PolicyDiff& found, const TimeZone& zone) {
  Json differences = Json::array();
  for (const Difference& difference : found.differences) {
    differences.push_back(difference_json(difference, zone));
  }
  return {{"differences", differences}, {"tried", found.tried}};
}

}  // namespace tollgate::cli
