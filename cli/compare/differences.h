// compare/ finds where the policy alone would treat a request otherwise than the chain of plugins does now. Start with
// Report below. traffic.h fills one from the log, and trials.h from requests that planner.h makes up.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "state/decision_record.h"

namespace tollgate::cli::compare {

/// A request with both of its outcomes.
struct Compared {
  std::string user;
  /// It has no script.
  Names command;
  /// For an update, the job before it.
  Names job = {};
  std::string host = {};
  std::string work_dir = {};
  /// The component of a heterogeneous job that the outcomes are of.
  std::size_t component = 0;
  RecordedComparison outcomes = {};
  /// Who ran an update, if that was not the owner.
  std::string by = {};
};

/// Why the outcomes of a request differ. Requests with one cause are one difference.
struct Cause {
  /// What the policy alone would do differently.
  enum class Kind : std::uint8_t { refused, accepted, rewritten };

  Kind kind;
  /// The rule that refuses the job, or the fields that differ.
  Names subjects = {};
  /// It tells apart the refusals of another plugin, which have no id.
  std::string detail = {};

  auto operator<=>(const Cause&) const = default;
};

[[nodiscard]] const char* name_of(Cause::Kind kind);

/// Nothing if the outcomes agree, apart from the `ignored` fields. The detail is left empty.
[[nodiscard]] std::optional<Cause> cause_of(const RecordedComparison& outcomes, const Names& ignored);

struct Difference {
  /// The shortest of its requests.
  Compared example;
  /// The example's command with only the options that matter.
  Names cut_down = {};
  std::map<std::string, std::size_t> users = {};
  std::size_t count = 0;

  void add(const Compared& request, std::size_t times = 1);
};

struct Report {
  std::size_t compared = 0;
  std::size_t agreed = 0;
  std::size_t updates = 0;
  std::set<std::string> users;
  std::optional<Instant> first;
  std::optional<Instant> last;
  std::set<std::string> reached;
  std::map<Cause, Difference> differences;
  /// The search was ended early, so it proves nothing.
  bool was_interrupted = false;

  /// Counts a request, whether or not it agrees.
  void count(const Compared& request, Instant at);
};

/// "--gpus" for "--gpus=2", and "TimeLimit" for "TimeLimit=5".
[[nodiscard]] std::string option_of(const std::string& word);

/// Leaves out each option of `command` in turn, and for good if `still_differs` holds of what is left.
template <typename Test>
Names without_needless_options(Names command, Test still_differs) {
  for (std::size_t index = command.size(); index-- > 1;) {
    const std::string word = command[index];
    if (word == ":" || word == "update" || word.starts_with("JobId=")) {
      continue;
    }
    Names shorter = command;
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(index));
    if (still_differs(shorter, word)) {
      command = std::move(shorter);
    }
  }
  return command;
}

}  // namespace tollgate::cli::compare
