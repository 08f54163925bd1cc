#include "cli/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "acct/progress.h"
#include "cli/diff/examples.h"
#include "cli/diff/generator.h"
#include "cli/support/output.h"

namespace tollgate::cli {
namespace diff {
namespace {

// Effort is counted in requests and not in time, so that the result is the same on every machine.
constexpr std::size_t kRequestsForOneChange = 3000;
constexpr std::size_t kRequestsForAllChanges = 5000;
constexpr std::size_t kLeastRequestsForChange = 60;
/// Shared by all parts, since an edit can reach those that were not edited.
constexpr std::size_t kRequestsForWholePolicy = 1000;

std::set<std::string> changed_names(const std::vector<Part>& parts) {
  std::set<std::string> names;
  for (const Part& part : parts) {
    if (part.is_changed) {
      names.insert(part.name);
    }
  }
  return names;
}

std::size_t hash_of(const Probe& probe) {
  std::size_t hash = 0;
  for (const InputValues* side : {&probe.job, &probe.update}) {
    for (const auto& [input, value] : *side) {
      for (const std::size_t piece : {std::hash<std::string_view>()(input->name), std::hash<std::string>()(value.text),
                                      static_cast<std::size_t>(value.number)}) {
        hash = (hash ^ piece) * 0x100000001b3;
      }
    }
    ++hash;
  }
  return hash;
}

class Search {
 public:
  Search(const Policy& old_policy, const Policy& new_policy, const ClusterFile& facts, Instant now)
      : parts_(merge_parts(parts_of(old_policy), parts_of(new_policy))),
        generator_(facts, now, new_policy.zone, dice_),
        comparer_(old_policy, new_policy, facts, now, changed_names(parts_)),
        examples_(comparer_) {
    for (const Part& part : parts_) {
      by_name_.emplace(part.name, &part);
      if (part.is_changed) {
        changed_.push_back(&part);
      }
    }
  }

  PolicyDiff run(std::span<const RecordedRequest> recorded) {
    const std::size_t each = std::clamp(kRequestsForAllChanges / std::max<std::size_t>(changed_.size(), 1),
                                        kLeastRequestsForChange, kRequestsForOneChange);
    progress_.emplace("comparing", (each * changed_.size()) + kRequestsForWholePolicy + recorded.size(), "requests");
    for (const Part* part : changed_) {
      explore(*part, tried_ + each);
    }
    const std::size_t start = tried_;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      explore(parts_[index], start + (kRequestsForWholePolicy * (index + 1) / parts_.size()));
    }
    std::ranges::for_each(recorded, [this](const RecordedRequest& request) { replay(request); });
    return {examples_.differences(), tried_};
  }

 private:
  /// A request that was treated as none before it.
  struct Lead {
    Probe probe;
    std::string signature;
  };

  void replay(const RecordedRequest& request) {
    Probe probe{.typed = Names(request.command.begin() + 1, request.command.end())};
    for (const auto& [name, text] : {std::pair{"user", request.user},
                                     {"program", request.command.front()},
                                     {"host", request.host},
                                     {"--chdir", request.work_dir}}) {
      if (!text.empty()) {
        set_input(probe.job, input_named(name), {.text = text});
      }
    }
    if (const auto comparison = attempt(probe)) {
      examples_.count(request, *comparison);
    }
  }

  /// Until `tried_` is `goal`, or no new request comes up.
  void explore(const Part& part, std::size_t goal) {
    goal_ = goal;
    leads_.clear();
    signatures_.clear();
    for (std::size_t turns = 0, most = 20 * (goal - tried_); tried_ < goal && turns < most; ++turns) {
      if (!leads_.empty() && dice_.chance(5)) {
        find_edge(part, dice_.pick(leads_));
        continue;
      }
      Probe probe = next_probe(part);
      if (auto comparison = seen_.insert(hash_of(probe)).second ? attempt(probe) : std::nullopt) {
        follow(part, std::move(probe), std::move(*comparison));
      }
    }
  }

  Probe next_probe(const Part& part) {
    Probe probe;
    if (!leads_.empty() && dice_.chance(50)) {
      probe = dice_.pick(leads_).probe;
      do {
        generator_.vary(probe, part);
      } while (dice_.chance(45));
    } else {
      probe = dice_.chance(50) ? passing_ : Probe();
      if (dice_.chance(25)) {
        generator_.fill(probe, changed_.empty() || dice_.chance(50) ? dice_.pick(parts_) : *dice_.pick(changed_));
      }
      generator_.fill(probe, part);
    }
    if (dice_.chance(part.is_about_updates ? 40 : 3)) {
      generator_.add_update(probe, part);
    }
    return probe;
  }

  std::optional<Comparison> attempt(const Probe& probe) {
    auto comparison = comparer_.compare(probe);
    if (comparison) {
      examples_.offer(probe, *comparison);
      ++tried_;
      progress_->show(tried_, tried_);
    }
    return comparison;
  }

  /// Null unless another rule refuses the request under both policies, which hides what `part` does.
  const Part* blocker(const Part& part, const Comparison& comparison) const {
    const auto rule = std::ranges::find_if(comparison.blockers, [&](const std::string& id) { return id != part.name; });
    const auto found = rule == comparison.blockers.end() ? by_name_.end() : by_name_.find(*rule);
    return found == by_name_.end() ? nullptr : found->second;
  }

  /// Gets the request past other rules if it can, and keeps it as a lead if it is of a new sort.
  void follow(const Part& part, Probe probe, Comparison comparison) {
    const bool is_first = passing_.job.empty();
    const int most_tries = is_first ? 12 : 3;
    for (int tries = 0; tries < most_tries && tried_ < goal_ && blocker(part, comparison) != nullptr; ++tries) {
      Probe other = probe;
      generator_.vary(other, *blocker(part, comparison));
      if (auto result = attempt(other); result && result->blockers.size() <= comparison.blockers.size()) {
        probe = std::move(other);
        comparison = std::move(*result);
      }
    }
    if (comparison.blockers.empty() && !probe.job.empty() && (is_first || probe.job.size() <= passing_.job.size())) {
      passing_.job = probe.job;
    }
    if (blocker(part, comparison) == nullptr && signatures_.insert(comparison.signature).second) {
      leads_.push_back({std::move(probe), std::move(comparison.signature)});
    }
  }

  /// Halves its way to where one number changes the outcome. That finds thresholds that no policy writes out.
  void find_edge(const Part& part, Lead lead) {
    InputValues& side = lead.probe.update.empty() || dice_.chance(40) ? lead.probe.job : lead.probe.update;
    const Input* input = side.empty() ? nullptr : dice_.pick(side).first;
    if (input == nullptr || !input->is_number()) {
      return;
    }
    std::int64_t same = side.at(input).number;
    std::int64_t other = generator_.number(*input, part, lead.probe);
    const auto is_same = [&](std::int64_t number) {
      side.at(input).number = number;
      const auto comparison = attempt(lead.probe);
      return comparison && comparison->signature == lead.signature;
    };
    if (other == same || is_same(other)) {
      return;
    }
    while (std::abs(other - same) > 1 && tried_ < goal_) {
      const std::int64_t middle = same + ((other - same) / 2);
      (is_same(middle) ? same : other) = middle;
    }
  }

  std::vector<Part> parts_;
  std::map<std::string_view, const Part*> by_name_;
  std::vector<const Part*> changed_;
  Dice dice_;
  Generator generator_;
  Comparer comparer_;
  Examples examples_;
  std::optional<acct::Progress> progress_;
  std::size_t tried_ = 0;
  std::size_t goal_ = 0;
  std::unordered_set<std::size_t> seen_;
  /// A small job that the policies accept, as a start where they refuse a plain one.
  Probe passing_;
  /// Of the part that is being explored.
  std::vector<Lead> leads_;
  std::unordered_set<std::string> signatures_;
};

}  // namespace
}  // namespace diff

const char* kind_name(Difference::Kind kind) {
  constexpr std::array kNames = {"refused", "accepted", "rewritten", "warned", "repriced"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string PolicyDiff::summary() const {
  constexpr std::size_t kMostRulesNamed = 5;
  std::map<Difference::Kind, Names> rules;
  for (const Difference& difference : differences) {
    Names& named = rules[difference.kind];
    std::ranges::for_each(difference.rules, [&](const std::string& rule) { add_once(named, rule); });
  }
  Names kinds;
  for (auto& [kind, named] : rules) {
    if (named.size() > kMostRulesNamed) {
      named.resize(kMostRulesNamed);
      named.emplace_back("...");
    }
    kinds.push_back(kind_name(kind) + (named.empty() ? "" : " (" + printable(join(named, ", ")) + ")"));
  }
  return fmt::format("{} found in {}{}{}",
                     differences.empty() ? "no difference" : counted(differences.size(), "difference"),
                     counted(tried, "request"), kinds.empty() ? "" : ": ", join(kinds, ", "));
}

PolicyDiff diff_policies(const Policy& old_policy, const Policy& new_policy, const ClusterFile& facts, Instant now,
                         std::span<const RecordedRequest> recorded) {
  return diff::Search(old_policy, new_policy, facts, now).run(recorded);
}

}  // namespace tollgate::cli
