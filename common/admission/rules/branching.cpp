#include "admission/rules/branching.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "admission/rules/conditions.h"
#include "core/work.h"

namespace tollgate {
namespace {

bool surely_holds(const Condition& condition, const JobView& view) {
  spend(Work::rule);
  try {
    return holds(condition, view, TraceStep::Phase::rewrite);
  } catch (const UnknownTable&) {
    spend(Work::exception);
    return false;  // so that a later branch applies
  }
}

/// A job that names no type of GPU is checked for each that it may get, so such a match keeps no later branch out.
bool holds_for_some_gpu(const Condition& condition, const JobView& view, TraceStep::Phase phase) {
  const auto is_on_type = [](const FieldMatch& match) { return match.field->content == Field::Content::gpu_type; };
  return phase == TraceStep::Phase::check && std::ranges::any_of(condition.matches, is_on_type) &&
         holds(condition, view, phase) && !surely_holds(condition, view);
}

}  // namespace

Branching::ViewName Branching::name_in(const Group& group, const JobView& view) {
  return {view.partition().name, group.lists.qos ? view.qos() : "",
          std::string(group.lists.reservation ? view.reservation() : "")};
}

bool Branching::considers(const Branch& branch) const {
  return (is_update_ ? branch.on_update : branch.on_submit) && (enforces_audit_ || !branch.is_audited);
}

Branching::Way Branching::find_way(const Group& group, const JobView& view) const {
  Way way;
  try {
    // A branch's condition is tested by the group around it.
    way.enters = group.place.is_branch() || surely_holds(group.condition, view);
    if (!way.enters && !holds_for_some_gpu(group.condition, view, TraceStep::Phase::check)) {
      return way;
    }
    const auto is_taken = [&](const Branch& it) { return considers(it) && surely_holds(it.condition, view); };
    while (way.branch < group.branches.size() && !is_taken(group.branches[way.branch])) {
      ++way.branch;
    }
  } catch (const std::runtime_error&) {
    way.error = std::current_exception();
  }
  return way;
}

const Branching::Way& Branching::way_of(const Group& group, const JobView& view) {
  spend(Work::rule);
  if (const auto settled = settled_.find(&group); settled != settled_.end()) {
    const auto& [ways, cause] = settled->second;
    const std::string& partition = view.partition().name;
    auto found = ways.find(name_in(group, view));
    if (found == ways.end() && partition != std::get<0>(cause)) {
      found = ways.lower_bound({partition, "", ""});
    }
    return found != ways.end() && std::get<0>(found->first) == partition ? found->second : ways.at(cause);
  }
  auto found = current_.find({&group, &view});
  if (found == current_.end()) {
    found = current_.emplace(std::pair(&group, &view), find_way(group, view)).first;
  }
  return found->second;
}

bool Branching::is_inside(const Group& group, const JobView& view, TraceStep::Phase phase) {
  if (!reaches(group.place, view, phase)) {
    return false;
  }
  const Way& way = way_of(group, view);
  if (way.error && !way.enters) {
    std::rethrow_exception(way.error);
  }
  return way.enters || holds_for_some_gpu(group.condition, view, phase);
}

bool Branching::reaches(const Place& place, const JobView& view, TraceStep::Phase phase) {
  if (!place.group) {
    return true;
  }
  if (!is_inside(*place.group, view, phase)) {
    return false;
  }
  if (!place.is_branch()) {
    return true;
  }
  const Way& way = way_of(*place.group, view);
  const Branch& branch = place.group->branches[place.entry];
  if (place.entry < way.branch) {
    return considers(branch) && holds_for_some_gpu(branch.condition, view, phase);
  }
  // Nothing says whether a branch that failed would have kept the later ones out, so they fail too.
  if (way.error) {
    std::rethrow_exception(way.error);
  }
  return place.entry == way.branch;
}

bool Branching::applies(const Rule& rule, const JobView& view, TraceStep::Phase phase) {
  return reaches(rule.place, view, phase) && (rule.place.is_branch() || holds(rule.condition, view, phase));
}

std::string Branching::why_not(const Rule& rule, const JobView& view, TraceStep::Phase phase) {
  std::string cause;
  try {
    for (const Place* place = &rule.place; place->group; place = &place->group->place) {
      const Group& group = *place->group;
      if (!is_inside(group, view, phase)) {
        cause = fmt::format("the job is outside `{}`", group.id);
      } else if (const Way& way = way_of(group, view); place->is_branch() && way.branch < place->entry) {
        cause = fmt::format("`{}` comes first in `{}`", group.branches[way.branch].id, group.id);
      }
    }
  } catch (const std::runtime_error&) {
    return {};  // the rules that meet the error report it
  }
  return cause;
}

void Branching::settle(const Rule& rule, const JobViews& views, const JobView& cause) {
  for (const Group* group : groups_of(rule)) {
    if (settled_.contains(group)) {
      continue;
    }
    Settled settled{{}, name_in(*group, cause)};
    settled.ways.emplace(settled.cause, way_of(*group, cause));
    for (const JobView& view : views.of(group->lists)) {
      settled.ways.emplace(name_in(*group, view), way_of(*group, view));
    }
    settled_.emplace(group, std::move(settled));
  }
}

void Branching::add_settled(RuleIndex::Positions& candidates) const {
  if (settled_.empty()) {
    return;
  }
  for (const auto& [group, settled] : settled_) {
    for (std::uint32_t position = group->begin; position < group->end; ++position) {
      candidates.push_back(position);
    }
  }
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
}

}  // namespace tollgate
