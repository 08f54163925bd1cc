#include "cli/compare/differences.h"

#include <algorithm>
#include <array>

#include "forecast/node_pool.h"
#include "policy/fields/readers.h"

namespace tollgate::cli::compare {
namespace {

/// Two constraints are the same if any set of their features satisfies both or neither.
bool is_same_constraint(const std::string& one, const std::string& other) {
  constexpr std::size_t kMostFeatures = 10;
  const std::string both = one + '&' + other;
  const Names features = distinct(readers::features_in(both));
  if (features.size() > kMostFeatures || both.find_first_of("*![ ") != std::string::npos) {
    return false;
  }
  for (std::size_t choice = 0; choice < (std::size_t{1} << features.size()); ++choice) {
    Names present;
    for (std::size_t index = 0; index < features.size(); ++index) {
      if (((choice >> index) & 1U) != 0) {
        present.push_back(features[index]);
      }
    }
    if (may_satisfy(one, present) != may_satisfy(other, present)) {
      return false;
    }
  }
  return true;
}

std::set<std::string> names_listed_in(const std::string& list) {
  const Names names = split(list, ',');
  return {names.begin(), names.end()};
}

bool means_the_same(const std::string& field, const std::string& one, const std::string& other) {
  if (one == other) {
    return true;
  }
  if (field == "constraint_expression") {
    return is_same_constraint(one, other);
  }
  const bool is_set = field == "partition" || field == "partitions" || field == "constraints";
  return is_set && names_listed_in(one) == names_listed_in(other);
}

}  // namespace

const char* name_of(Cause::Kind kind) {
  constexpr std::array kNames = {"refused", "accepted", "rewritten"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::optional<Cause> cause_of(const RecordedComparison& outcomes, const Names& ignored) {
  const auto& [now, alone, reached] = outcomes;
  if (now.accepted && !alone.accepted) {
    Cause cause{Cause::Kind::refused, alone.rules};
    cause.subjects.resize(std::min<std::size_t>(cause.subjects.size(), 1));
    return cause;
  }
  if (!now.accepted && alone.accepted) {
    return Cause{Cause::Kind::accepted, now.rules};
  }
  Cause cause{Cause::Kind::rewritten};
  for (const auto& [field, value] : now.job) {
    const auto other = alone.job.find(field);
    if (!contains(ignored, field) && (other == alone.job.end() || !means_the_same(field, value, other->second))) {
      cause.subjects.push_back(field);
    }
  }
  return cause.subjects.empty() ? std::nullopt : std::optional(cause);
}

void Difference::add(const Compared& request, std::size_t times) {
  if (count == 0 || request.command.size() < example.command.size()) {
    example = request;
  }
  count += times;
  users[request.user] += times;
}

void Report::count(const Compared& request, Instant at) {
  ++compared;
  updates += request.job.empty() ? 0 : 1;
  users.insert(request.user);
  first = std::min(first.value_or(at), at);
  last = std::max(last.value_or(at), at);
  reached.insert(request.outcomes.reached.begin(), request.outcomes.reached.end());
}

std::string option_of(const std::string& word) { return word.substr(0, word.find('=')); }

}  // namespace tollgate::cli::compare
