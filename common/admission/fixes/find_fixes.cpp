#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/rule_run.h"
#include "admission/rules/wording.h"
#include "core/work.h"
#include "pricing/quote/quote.h"

namespace tollgate {
namespace {

/// The violation of the same rule, field and partition; null if there is none.
const Violation* find_alike(const std::vector<Violation>& violations, const Violation& wanted) {
  const auto field_of = [](const Violation& violation) { return violation.breach ? violation.breach->field : nullptr; };
  const auto found = std::ranges::find_if(violations, [&](const Violation& other) {
    return other.rule == wanted.rule && other.partition == wanted.partition && field_of(other) == field_of(wanted);
  });
  return found == violations.end() ? nullptr : &*found;
}

std::string_view option_name(std::string_view option) { return option.substr(0, option.find('=')); }

class FixFinder {
 public:
  explicit FixFinder(RuleRun& run) : run_(run), request_(run.submission.request), open_(run.violations) {}

  void run() {
    // Equal violations share one fix. It is sought in their other partitions only once all have had a first try.
    const std::vector<std::vector<Violation*>> groups = group_violations(run_.violations);
    std::vector<const std::vector<Violation*>*> unmended;
    for (const auto& group : groups) {
      unmended.push_back(&group);
    }
    for (std::size_t turn = 0; !unmended.empty() && !passes_; ++turn) {
      std::erase_if(unmended, [&](const std::vector<Violation*>* group) {
        Violation& violation = *(*group)[turn];
        if (const Violation* open = find_alike(open_, violation); open != nullptr && open->breach && !passes_) {
          violation.fix = mend(Violation(*open));
        }
        return !violation.fix.empty() || turn + 1 == group->size();
      });
    }
    if (passes_) {
      run_.decision.options_to_add = add_;
      run_.decision.options_to_drop = drop_;
    }
  }

 private:
  std::string mend(const Violation& violation) {
    for (Fix& fix : fixes_for(*violation.breach, JobView(run_.context, request_, violation.partition))) {
      if (proves(fix, violation)) {
        keep(fix);
        const std::string dearer =
            violation.breach->field->quantity ? describe_rise(fix.result, violation.partition) : "";
        request_ = std::move(fix.result);
        return sentences({describe_fix(fix, *violation.breach), dearer});
      }
    }
    return {};
  }

  /// Empty unless the job costs more after the fix.
  [[nodiscard]] std::string describe_rise(const Request& fixed, const std::string& partition) const {
    const auto rates_of = [&](Request job) {
      job.partition = partition;
      return least_rates({run_.policy, run_.context.memo, run_.submission.owner, run_.submission.now}, job);
    };
    const Costs before = rates_of(request_);
    for (const auto& [unit, rate] : rates_of(fixed)) {
      if (before.contains(unit) && rate > before.at(unit)) {
        return fmt::format("It then costs at least {} an hour, not {}.", describe_cost(rate, unit),
                           before.at(unit).readable());
      }
    }
    return {};
  }

  /// Whether the fix clears the violation and raises no new one.
  bool proves(const Fix& fix, const Violation& violation) {
    const Submission again{fix.result, run_.submission.owner, run_.submission.now};
    Decision decision = opening_decision(again);
    RuleRun rerun(run_.policy, run_.context.memo, again, decision);
    rewrite_job(rerun);
    check_job(rerun);
    const auto is_new = [&](const Violation& raised) { return find_alike(open_, raised) == nullptr; };
    if (find_alike(rerun.violations, violation) != nullptr || std::ranges::any_of(rerun.violations, is_new)) {
      return false;
    }
    passes_ = rerun.passes();
    open_ = std::move(rerun.violations);
    return true;
  }

  void keep(const Fix& fix) {
    for (const Names* options : {&fix.drop, &fix.add}) {
      for (const std::string& option : *options) {
        std::erase_if(add_, [&](const std::string& earlier) { return option_name(earlier) == option_name(option); });
        add_once(options == &fix.add ? add_ : drop_, option);
      }
    }
  }

  RuleRun& run_;
  /// The request with the fixes so far, and its violations.
  Request request_;
  std::vector<Violation> open_;
  Names add_;
  Names drop_;
  bool passes_ = false;
};

}  // namespace

void find_fixes(RuleRun& run) {
  if (!run.is_update()) {
    try_advice([&] { FixFinder(run).run(); });
    return;
  }
  for (Violation& violation : run.violations) {
    if (const auto& breach = violation.breach;
        breach && breach->is_maximum && breach->field->content == Field::Content::time_limit) {
      violation.fix =
          "Use TimeLimit=" + format_slurm_duration(std::chrono::seconds(breach->bound.to_integer())) + " or less.";
    }
  }
}

}  // namespace tollgate
