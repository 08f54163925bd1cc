#include "cli/compare/traffic.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/compare/rehearsal.h"
#include "cli/support/decisions.h"
#include "cli/support/output.h"
#include "state/decision_reader.h"

namespace tollgate::cli::compare {
namespace {

constexpr std::size_t kMostHarmlessOptions = 200'000;

/// Nearly every job has its own, so being new says nothing.
bool is_personal(const std::string& option) {
  return contains({"--job-name", "--chdir", "--output", "--error", "--comment", "--dependency", "--mail-user", "JobId"},
                  option);
}

/// A heterogeneous job is refused whole. Its outcomes are those of the component that decides or that differs.
Compared whole_of(const std::vector<DecisionRecord>& components, const Names& ignored) {
  const DecisionRecord& head = components.front();
  Compared request{owner_name(head), head.command, head.job, head.host, head.work_dir};
  if (!head.job.empty() && head.caller_uid != head.uid) {
    request.by = name_of_uid(head.caller_uid);
  }
  const auto differs = [&](const DecisionRecord& it) { return cause_of(*it.comparison, ignored).has_value(); };
  const auto differing = std::ranges::find_if(components, differs);
  request.component = differing == components.end() ? 0 : differing - components.begin();
  request.outcomes = *components[request.component].comparison;
  for (const DecisionRecord& component : components) {
    const auto& [now, alone, reached] = *component.comparison;
    if (!now.accepted && request.outcomes.now.accepted) {
      request.outcomes.now = now;
    }
    if (!alone.accepted && request.outcomes.alone.accepted) {
      request.outcomes.alone = alone;
    }
    request.outcomes.reached.insert(request.outcomes.reached.end(), reached.begin(), reached.end());
    if (&component != &head && !component.command.empty()) {
      request.command.emplace_back(":");
      request.command.insert(request.command.end(), component.command.begin() + 1, component.command.end());
    }
  }
  return request;
}

/// Whether the script's own doing is a part of the difference, and not only the policy's.
bool involves_script(const Cause& cause) { return cause.kind != Cause::Kind::refused; }

}  // namespace

Traffic::Traffic(TrafficQuery query) : query_(std::move(query)) {
  const std::uint64_t damaged = or_throw(
      read_decisions(query_.log, {.from = query_.since}, [this](const DecisionRecord& record) { take(record); }));
  if (damaged > 0) {
    print_note(fmt::format("left out {} of the log", counted(damaged, "damaged line")));
  }
  for (auto& [id, components] : open_) {
    std::ranges::stable_sort(components, {}, &DecisionRecord::component);
    take_whole(components);
  }
  for (const Compared& request : unexplained_) {
    Names suspects;
    for (const std::string& word : request.command) {
      if (!harmless_.contains(word) && !is_personal(option_of(word)) && word != request.command.front()) {
        add_once(suspects, option_of(word));
      }
    }
    add_difference({.kind = Cause::Kind::accepted, .detail = join(suspects, " ")}, request);
  }
}

void Traffic::take(const DecisionRecord& record) {
  if (!record.comparison) {
    return;
  }
  if (!query_.policy_hash.empty() && record.policy != query_.policy_hash) {
    of_other_policies += record.component.value_or(0) == 0 ? 1 : 0;
    return;
  }
  if (record.component) {
    open_[record.id].push_back(record);
  } else {
    take_whole({record});
  }
}

void Traffic::take_whole(const std::vector<DecisionRecord>& components) {
  Compared request = whole_of(components, query_.ignored_fields);
  report.count(request, components.front().at);
  const std::optional<Cause> cause = cause_of(request.outcomes, query_.ignored_fields);
  if (!cause) {
    ++report.agreed;
  }
  if (request.outcomes.now.accepted && harmless_.size() < kMostHarmlessOptions) {
    harmless_.insert(request.command.begin(), request.command.end());
  }
  if (cause && cause->kind == Cause::Kind::accepted && cause->subjects.empty()) {
    unexplained_.push_back(std::move(request));
  } else if (cause) {
    add_difference(*cause, request);
  }
}

void Traffic::add_difference(const Cause& cause, const Compared& request) {
  std::set<std::string> options;
  std::ranges::transform(request.command, std::inserter(options, options.end()), option_of);
  const auto [shared, is_first] = shared_options_.try_emplace(cause, options);
  std::erase_if(shared->second, [&](const std::string& option) { return !options.contains(option); });
  report.differences[cause].add(request);
}

void Traffic::cut_down(const Policy& policy, const ClusterFile* facts, const ScriptText* script) {
  for (auto& entry : report.differences) {
    const Cause& cause = entry.first;
    const Compared& example = entry.second.example;
    const auto rehearsed = [&](const Names& command) -> std::optional<std::set<std::string>> {
      Compared shorter = example;
      shorter.command = command;
      const auto outcome = facts != nullptr ? rehearse(policy, *facts, shorter) : std::nullopt;
      if (!outcome) {
        return std::nullopt;
      }
      const Names& rules = outcome->refusing_rules;
      return involves_script(cause) ? outcome->signature : std::set<std::string>(rules.begin(), rules.end());
    };
    const auto original = rehearsed(example.command);
    // The refusal may rest on what is not in the log, such as the job's script or the queue.
    const bool knows_policy = original && original->empty() == example.outcomes.alone.accepted;
    const auto still_differs = [&](const Names& shorter, const std::string& word) {
      const std::string option = option_of(word);
      if (!shared_options_.at(cause).contains(option)) {
        return !original || rehearsed(shorter) == original;
      }
      if (!involves_script(cause)) {
        return knows_policy && rehearsed(shorter) == original;
      }
      return script != nullptr && !script->may_read(option) && (!original || rehearsed(shorter) == original);
    };
    entry.second.cut_down = without_needless_options(example.command, still_differs);
  }
}

}  // namespace tollgate::cli::compare
