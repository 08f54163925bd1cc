#include "cli/compare/planner.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "model/hostlist.h"

namespace tollgate::cli::compare {
namespace {

using diff::Input;
using diff::Part;
using diff::Probe;

constexpr int kPairsForRule = 80;
constexpr int kDraftsForTrial = 4;
constexpr int kTriesToPass = 40;
constexpr int kTurnsWithNothingNew = 2000;
constexpr std::size_t kMostPassingJobs = 64;

/// A trial is typed here and now, is one job, and has none of the options that only tollgate knows.
bool can_be_sent(const Input& input) {
  return input.name.find('.') == std::string_view::npos &&
         !contains({"host", "at", "state", "elapsed", "components", "--gpu-mem"}, input.name);
}

/// Slurm keeps most counts in 16 bits, so a larger one is not the request that it seems to be.
bool is_too_large(const Input& input, std::int64_t number) {
  constexpr std::int64_t kLargestCount = 65'000;
  return input.form == Input::Form::count && input.usual < 500 && number > kLargestCount;
}

/// A text that was written for another field may have what the option takes for its own syntax.
bool is_no_name(const Input& input, const std::string& text) {
  if (input.name == "--nodelist" || input.name == "--exclude") {
    return !expand_hostlist(text);
  }
  return contains({"gpu-type", "--qos", "--account", "--reservation"}, input.name) &&
         text.find_first_of(",:=") != std::string::npos;
}

/// The names that an input can take on this cluster. Empty where any text will do.
std::set<std::string> names_for(const Input& input, const ClusterFile& facts) {
  std::set<std::string> names;
  const auto add_names = [&](const auto& things) {
    std::ranges::for_each(things, [&](const auto& it) { names.insert(it.name); });
  };
  if (input.name == "--partition") {
    add_names(facts.cluster.partitions);
  } else if (input.name == "--reservation") {
    add_names(facts.cluster.reservations);
  } else if (input.name == "user") {
    add_names(facts.users);
  } else if (input.name == "--qos") {
    names.insert(facts.qos.begin(), facts.qos.end());
  } else if (input.name == "--account") {
    for (const User& user : facts.users) {
      std::ranges::for_each(user.associations, [&](const Association& it) { names.insert(it.account); });
    }
  }
  return names;
}

/// A script's text does not say which of a condition's words is for which field. The cluster's names do.
void keep_likely_constants(Part& part, const ClusterFile& facts) {
  for (auto& entry : part.inputs) {
    const Input& input = *entry.first;
    diff::Constants& constants = entry.second.constants;
    const std::set<std::string> names = names_for(input, facts);
    const auto is_unlikely = [&](const diff::Constant& it) {
      if (it.kind != Type::text) {
        return it.kind == Type::number && is_too_large(input, it.value.number().to_integer());
      }
      const auto has_it = [&](const std::string& name) { return name.find(it.value.text()) != std::string::npos; };
      return !names.empty() && std::ranges::none_of(names, has_it);
    };
    std::erase_if(constants, is_unlikely);
  }
}

/// A number is told from others only if it is beside one that the part compares it with.
std::string class_of(const Input& input, const diff::InputValue& value, const Part& part) {
  if (!input.is_number()) {
    return value.text;
  }
  const auto own = part.inputs.find(&input);
  const std::int64_t unit = input.form == Input::Form::minutes ? 60 : 1;
  const auto is_near = [&](const diff::Constant& it) {
    return it.value.is_number() && it.value.number() >= (value.number - 1) * unit &&
           it.value.number() <= (value.number + 1) * unit;
  };
  const bool is_written = own != part.inputs.end() && std::ranges::any_of(own->second.constants, is_near);
  return is_written ? std::to_string(value.number) : "other";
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
  std::ranges::for_each(conditions_, [&](Part& part) { keep_likely_constants(part, facts); });
  conditions_.insert(conditions_.end(), rules_.begin(), rules_.end());
  conditions_.push_back({.name = "any job"});
  if (auto bare = draft_of({})) {
    edges_.push_back(std::move(bare->planned));
  }
}

std::optional<Planner::Draft> Planner::draft_of(Probe probe) {
  std::erase_if(probe.job, [](const auto& entry) {
    const auto& [input, value] = entry;
    return !can_be_sent(*input) || is_too_large(*input, value.number) || is_no_name(*input, value.text);
  });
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

/// A refusal by another rule hides what `part` does. The first tries leave alone what the request has for `part`.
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
    const Input* changed = only_difference(draft.probe, varied);
    if (tries < kTriesToPass * 3 / 4 && draft.probe.job.contains(changed) && part.inputs.contains(changed)) {
      continue;
    }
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

/// Each of the part's inputs with its value, together with the partition and the rule that refuses the request.
Names Planner::traits_of(const Draft& draft, const Part& part) {
  const diff::InputValue* partition = diff::find_input(draft.probe.job, "--partition");
  const std::string verdict = join(draft.planned.rehearsed.refusing_rules, ",") + ' ';
  const std::string place = part.inputs.contains(&diff::input_named("--partition")) && partition != nullptr
                                ? partition->text.substr(0, partition->text.find(','))
                                : "";
  Names traits;
  for (const auto& [input, dependence] : part.inputs) {
    const auto value = draft.probe.job.find(input);
    const std::string trait =
        std::string(input->name) + ' ' + (value == draft.probe.job.end() ? "" : class_of(*input, value->second, part));
    traits.push_back(verdict + trait);
    traits.push_back(verdict + trait + ' ' + place);
  }
  return traits;
}

/// Of a few drafts, the one whose traits have been tried least. One that the policy accepts counts for more, since
/// only those show all that the script does.
std::optional<Planner::Draft> Planner::newest_draft_for(const Part& part) {
  std::optional<Draft> best;
  int best_worth = -1;
  for (int count = 0; count < kDraftsForTrial; ++count) {
    std::optional<Draft> draft = draft_for(part);
    if (!draft || draft->planned.rehearsed.refusing_rules.size() > 1) {
      continue;
    }
    int worth = 0;
    for (const std::string& trait : traits_of(*draft, part)) {
      const auto tried = times_of_trait_.find(trait);
      worth += tried == times_of_trait_.end() ? 1000 : 250 / tried->second;
    }
    worth *= draft->planned.rehearsed.refusing_rules.empty() ? 2 : 1;
    if (worth > best_worth) {
      best_worth = worth;
      best = std::move(draft);
    }
  }
  return best;
}

std::optional<Planner::Planned> Planner::aimed_at(const Part& part) {
  std::optional<Draft> draft = newest_draft_for(part);
  if (!draft) {
    return std::nullopt;
  }
  for (const std::string& trait : traits_of(*draft, part)) {
    ++times_of_trait_[trait];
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
