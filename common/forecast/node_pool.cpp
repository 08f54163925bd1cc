#include "forecast/node_pool.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/work.h"
#include "forecast/list_defaults.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

constexpr SlurmRelease kChoosesFromListSince{23, 2};

/// With repeats. Nothing for a list that only the controller can expand.
std::optional<Names> named_hosts(const Request::Text& list) {
  auto names = expand_hostlist(list.value_or(""));
  if (!names || (list && list->find_first_of("{*/") != std::string::npos)) {
    return std::nullopt;
  }
  spend_on_hosts(*names);
  return std::move(*names);
}

/// One level of a constraint, which Slurm reads from left to right: `a|b&c` is `(a|b)&c`.
struct FeatureTerm {
  bool holds = true;
  bool next_is_or = false;

  void join(bool operand) { holds = next_is_or ? holds || operand : holds && operand; }
};

}  // namespace

bool may_satisfy(std::string_view constraint, const Names& features) {
  if (constraint.find_first_of("*! ") != std::string_view::npos) {
    return true;
  }
  FeatureTerm term;
  std::vector<FeatureTerm> enclosing;
  while (!constraint.empty()) {
    const std::string_view name = constraint.substr(0, constraint.find_first_of("&,|()[]"));
    const char symbol = constraint.front();
    constraint.remove_prefix(std::max<std::size_t>(name.size(), 1));
    if (!name.empty()) {
      term.join(contains(features, name));
    } else if (symbol == '(' || symbol == '[') {
      enclosing.push_back(std::exchange(term, {}));
    } else if (symbol != ')' && symbol != ']') {
      term.next_is_or = symbol == '|';
    } else if (enclosing.empty()) {
      return true;
    } else {
      enclosing.back().join(term.holds);
      term = enclosing.back();
      enclosing.pop_back();
    }
  }
  return term.holds || !enclosing.empty();
}

NamedNodes::NamedNodes(const Resources& request)
    : listed_text_(request.required_nodes), excluded_text_(request.excluded_nodes) {
  const Names excluded = named_hosts(excluded_text_).value_or(Names());
  excluded_ = {excluded.begin(), excluded.end(), excluded.size()};
  const auto listed = named_hosts(listed_text_);
  take_in(excluded);
  is_list_unknown_ = !listed;
  if (!listed) {
    return;
  }
  take_in(*listed);
  for (const std::string& name : *listed) {
    most_repeats_ = std::max(most_repeats_, ++listed_[name]);
    ++listed_with_repeats_;
  }
}

void NamedNodes::take_in(const Names& names) {
  if (names.empty()) {
    return;
  }
  const auto [first, last] = std::ranges::minmax_element(names);
  first_name_ = first_name_.empty() ? *first : std::min(first_name_, *first);
  last_name_ = std::max(last_name_, *last);
}

bool NamedNodes::is_of(const Resources& request) const {
  return listed_text_ == request.required_nodes && excluded_text_ == request.excluded_nodes;
}

NamedNodes::InGroup NamedNodes::count_in(const NodeGroup& group) const {
  if (const auto known = counts_.find(&group); known != counts_.end()) {
    return known->second;
  }
  InGroup count;
  const std::span nodes(std::ranges::lower_bound(group.names, first_name_),
                        std::ranges::upper_bound(group.names, last_name_));
  // By whichever is quicker: looking the names up in those nodes, or those nodes up in the names.
  constexpr std::size_t kComparisonsInHash = 4;
  const std::size_t by_names = (listed_.size() + excluded_.size()) * std::bit_width(nodes.size());
  const std::size_t by_nodes = kComparisonsInHash * nodes.size();
  spend(Work::named_nodes, std::min(by_names, by_nodes));
  if (by_names < by_nodes) {
    const auto in_group = [&](const std::string& name) { return std::ranges::binary_search(nodes, name); };
    count.excluded = std::ranges::count_if(excluded_, in_group);
    count.listed = std::ranges::count_if(
        listed_, [&](const auto& entry) { return in_group(entry.first) && !excluded_.contains(entry.first); });
  } else {
    for (const std::string& name : nodes) {
      if (excluded_.contains(name)) {
        ++count.excluded;
      } else if (listed_.contains(name)) {
        ++count.listed;
      }
    }
  }
  return counts_[&group] = count;
}

NodePool::NodePool(const Resources& request, const NamedNodes* named, const Cluster& cluster)
    : request_(request), named_(named), defaults_of_list_(listed_defaults(request, cluster)) {
  // Slurm fills the gaps between the listed nodes of a contiguous job.
  open_ended_ =
      named != nullptr && (named->is_list_unknown_ || (request.contiguous && named->listed_with_repeats_ > 1));
  if (named == nullptr || open_ended_) {
    return;
  }
  listed_ = std::ssize(named->listed_);
  if (request.arbitrary_layout && request.tasks == named->listed_with_repeats_) {
    most_placed_tasks_ = named->most_repeats_;
  }
  choose_from_list_ = cluster.release >= kChoosesFromListSince && request.min_nodes && listed_ > *request.min_nodes;
}

NodePool::Share NodePool::share_of(const NodeGroup& group) const {
  const Names& features = group.shape.features;
  if (request_.constraints && !may_satisfy(*request_.constraints, features) &&
      !(request_.preferred_features && may_satisfy(*request_.preferred_features, features))) {
    return {};
  }
  const NamedNodes::InGroup named = named_ != nullptr ? named_->count_in(group) : NamedNodes::InGroup();
  if (choose_from_list_) {
    return {named.listed, 0};
  }
  return {std::ssize(group.names) - named.excluded, open_ended_ ? 0 : named.listed};
}

}  // namespace tollgate
