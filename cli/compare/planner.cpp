#include "cli/compare/planner.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tollgate::cli::compare {
namespace {

using diff::Input;
using diff::Part;
using diff::Probe;

constexpr int kPairsForRule = 40;
constexpr int kTriesToPass = 25;
constexpr int kTurnsWithNothingNew = 2000;
constexpr std::size_t kMostPassingJobs = 64;

/// A trial is typed here and now, is one job, and has none of the options that only tollgate knows.
bool can_be_sent(const Input& input) {
  return input.name.find('.') == std::string_view::npos &&
         !contains({"host", "at", "state", "elapsed", "components", "--gpu-mem"}, input.name);
}

/// Null unless they differ in exactly one.
const Input* only_difference(const Probe& one, const Probe& other) {
  std::set<const Input*> differing;
  for (const auto& [ours, theirs] : {std::pair{&one.job, &other.job}, std::pair{&other.job, &one.job}}) {
    for (const auto& [input, value] : *ours) {
      const auto same = theirs->find(input);
      if (same == theirs->end() || same->second.number != value.number || same->second.text != value.text) {
        differing.insert(input);
      }
    }
  }
  return differing.size() == 1 ? *differing.begin() : nullptr;
}

}  // namespace

Planner::Planner(const Policy& policy, const ClusterFile& facts, const ScriptText& script,
                 std::map<std::string, Compared> plain)
    : policy_(policy),
      facts_(facts),
      plain_(std::move(plain)),
      generator_(facts, current_instant(), policy.zone, dice_),
      rules_(diff::parts_of(policy)),
      conditions_(script.parts) {
  std::erase_if(rules_, [](const Part& part) { return part.name.find(' ') != std::string::npos; });
  conditions_.insert(conditions_.end(), rules_.begin(), rules_.end());
  conditions_.push_back({.name = "any job"});
  if (auto bare = draft_of({})) {
    edges_.push_back(std::move(bare->planned));
  }
}

std::optional<Planner::Draft> Planner::draft_of(Probe probe) {
  std::erase_if(probe.job, [](const auto& entry) { return !can_be_sent(*entry.first); });
  const diff::InputValue* named = diff::find_input(probe.job, "user");
  if (named == nullptr || !plain_.contains(named->text)) {
    diff::set_input(probe.job, diff::input_named("user"), {.text = dice_.pick(plain_).first});
  }
  const DiffExample example = diff::example_of(probe, {});
  Compared request = plain_.at(example.user);
  request.command = example.command;
  if (request.command.front() != "sbatch") {
    request.command.front() = "srun";  // salloc has no --test-only, and sends the same
  }
  auto rehearsed = rehearse(policy_, facts_, request);
  if (!rehearsed) {
    return std::nullopt;
  }
  if (rehearsed->refusing_rules.empty() && !rehearsed->has_obstacle) {
    if (passing_.size() < kMostPassingJobs) {
      passing_.push_back(probe);
    } else if (Probe& kept = passing_[dice_.below(passing_.size())]; probe.job.size() <= kept.job.size()) {
      kept = probe;
    }
  }
  return Draft{std::move(probe), {std::move(request), std::move(*rehearsed)}};
}

std::optional<Planner::Draft> Planner::draft_for(const Part& part) {
  Probe probe = !passing_.empty() && dice_.chance(50) ? dice_.pick(passing_) : Probe();
  if (dice_.chance(15)) {
    generator_.fill(probe, dice_.pick(conditions_));
  }
  generator_.fill(probe, part);
  std::optional<Draft> draft = draft_of(std::move(probe));
  if (draft) {
    get_past_other_rules(part, *draft);
  }
  return draft;
}

/// A refusal by another rule hides what `part` does.
void Planner::get_past_other_rules(const Part& part, Draft& draft) {
  const auto blockers = [&](const Draft& it) {
    Names rules = it.planned.rehearsed.refusing_rules;
    std::erase(rules, part.name);
    return rules;
  };
  for (int tries = 0; tries < kTriesToPass && !blockers(draft).empty(); ++tries) {
    const Names rules = blockers(draft);
    const auto blocker = std::ranges::find(rules_, dice_.pick(rules), &Part::name);
    Probe varied = draft.probe;
    generator_.vary(varied, blocker != rules_.end() ? *blocker : part);
    if (auto other = draft_of(std::move(varied)); other && blockers(*other).size() < blockers(draft).size()) {
      draft = std::move(*other);
    }
  }
}

/// Halves the distance between two values of a number until they are neighbours.
void Planner::narrow(Draft& inside, Draft& outside, const Input& input) {
  while (std::abs(outside.probe.job.at(&input).number - inside.probe.job.at(&input).number) > 1) {
    Probe probe = inside.probe;
    std::int64_t& number = probe.job.at(&input).number;
    number += (outside.probe.job.at(&input).number - number) / 2;
    std::optional<Draft> middle = draft_of(std::move(probe));
    if (!middle) {
      return;
    }
    if (middle->planned.rehearsed.signature == inside.planned.rehearsed.signature) {
      inside = std::move(*middle);
    } else {
      outside = std::move(*middle);
    }
  }
}

/// One more pair of each sort is kept for every few rounds over the rules.
void Planner::keep_edge(Draft inside, Draft outside, const Input* input) {
  const Rehearsed& one = inside.planned.rehearsed;
  const Rehearsed& other = outside.planned.rehearsed;
  if (!one.refusing_rules.empty() && !other.refusing_rules.empty()) {
    return;
  }
  Names changes;
  std::ranges::set_symmetric_difference(one.signature, other.signature, std::back_inserter(changes));
  std::string sort = join(changes, ",");
  for (const Draft* draft : {&inside, &outside}) {
    if (const auto value = draft->probe.job.find(input); value != draft->probe.job.end() && input->is_number()) {
      sort += input->name;
    } else if (value != draft->probe.job.end() && draft == &outside) {
      sort += std::string(input->name) + value->second.text.substr(0, value->second.text.find(','));
    }
  }
  if (int& times = times_of_edge_[sort]; std::cmp_less_equal(times, searches_ / rules_.size() / 4)) {
    ++times;
    edges_.push_back(std::move(inside.planned));
    edges_.push_back(std::move(outside.planned));
  }
}

void Planner::look_for_edges(const Part& part) {
  std::optional<Draft> inside;
  for (int pair = 0; pair < kPairsForRule; ++pair) {
    if (!inside || dice_.chance(25)) {
      inside = draft_for(part);
      continue;
    }
    Probe varied = inside->probe;
    generator_.vary(varied, part);
    std::optional<Draft> outside = draft_of(std::move(varied));
    if (!outside || outside->planned.rehearsed.signature == inside->planned.rehearsed.signature) {
      continue;
    }
    Draft near = *inside;
    const Input* input = only_difference(near.probe, outside->probe);
    if (input != nullptr && input->is_number() && near.probe.job.contains(input) &&
        outside->probe.job.contains(input)) {
      narrow(near, *outside, *input);
    }
    keep_edge(std::move(near), std::move(*outside), input);
  }
}

/// Most are accepted by the policy, since only those show all that the script does.
std::optional<Planner::Planned> Planner::aimed_at(const Part& part) {
  std::optional<Draft> draft = draft_for(part);
  if (!draft || draft->planned.rehearsed.refusing_rules.size() > 1 ||
      (draft->planned.rehearsed.has_obstacle && dice_.chance(50)) ||
      (!draft->planned.rehearsed.refusing_rules.empty() && dice_.chance(40))) {
    return std::nullopt;
  }
  // A script must find GPUs in each of Slurm's four lists, and `diff` fills two.
  Compared respelt = draft->planned.request;
  const auto gpus = std::ranges::find(respelt.command, "--gpus", option_of);
  if (gpus != respelt.command.end() && dice_.chance(15)) {
    gpus->insert(gpus->find('='), "-per-task");
    if (auto rehearsed = rehearse(policy_, facts_, respelt)) {
      return Planned{std::move(respelt), std::move(*rehearsed)};
    }
  }
  return std::move(draft->planned);
}

std::optional<Planner::Planned> Planner::next() {
  for (int turns = 0; turns < kTurnsWithNothingNew; ++turns) {
    const std::size_t turn = turn_++;
    const std::size_t own_turn = turn / 2;
    std::optional<Planned> planned;
    if (turn % 2 == 1) {
      planned = aimed_at(conditions_[own_turn % conditions_.size()]);
    } else if (!edges_.empty()) {
      planned = std::move(edges_.front());
      edges_.pop_front();
    } else if (!rules_.empty()) {
      look_for_edges(rules_[searches_++ % rules_.size()]);
    }
    if (planned && given_.emplace(planned->request.user, planned->request.command).second) {
      return planned;
    }
  }
  return std::nullopt;
}

}  // namespace tollgate::cli::compare
