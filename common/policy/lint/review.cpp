#include "policy/lint/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "core/yaml_reader.h"
#include "policy/lint/overlap.h"
#include "policy/lint/partition_limits.h"
#include "policy/lint/rivals.h"

namespace tollgate {
namespace {

bool acts_at_submission(const Rule& rule) { return rule.mode != Mode::audit && rule.on_submit; }

/// Reviews each rule by itself.
class RuleReview {
 public:
  RuleReview(const Policy& policy, const Cluster* cluster, Instant now, YamlReader& reader)
      : policy_(policy), cluster_(cluster), now_(now), reader_(reader) {}

  void review(const Rule& rule) {
    if (const auto cause = why_never(rule)) {
      reader_.warn({WarningKind::never_fires, rule.id}, rule.span,
                   fmt::format("rule `{}` can never fire: {}", rule.id, *cause), "correct it or remove it");
    }
    review_exemptions(rule);
    for (const Condition* condition : conditions_of(rule)) {
      review_variables(rule, *condition);
    }
    if (rule.mode == Mode::warn && !rule.rewrites.empty()) {
      reader_.warn({WarningKind::warning_rewrites, rule.id}, rule.span,
                   fmt::format("`mode: warn` does not stop `{}` from rewriting jobs", rule.id),
                   "`mode: audit` does; or move the rewrite to a rule with `mode: enforce`");
    }
    if (cluster_ != nullptr) {
      review_against_partitions(rule, *cluster_, now_, reader_);
    }
    for (const Limit& limit : rule.limits) {
      const Fraction* min = fixed_number(limit.min);
      const Fraction* max = fixed_number(limit.max);
      if (min != nullptr && max != nullptr && *min > *max) {
        reader_.warn({WarningKind::contradiction, rule.id}, limit.min->span(),
                     fmt::format("the minimum of `{}` is above its maximum", limit.field->name),
                     "no job can meet both");
      }
    }
  }

 private:
  [[nodiscard]] std::optional<std::string> why_never(const Rule& rule) const {
    if (!rule.on_submit && !rule.on_update) {
      return rule.place.group ? "no `during` is left that its groups allow" : "`during` is empty";
    }
    const auto only_fills = [](const Rewrite& rewrite) { return rewrite.kind == Rewrite::Kind::fill; };
    if (!rule.on_submit && !rule.checks_job() && !rule.place.is_branch() &&
        std::ranges::all_of(rule.rewrites, only_fills)) {
      return "`default` acts only at submission, which `during` leaves out";
    }
    std::vector<const Condition*> conditions = conditions_of(rule);
    for (const Condition* condition : conditions) {
      if (auto cause = why_never_holds(rule, *condition)) {
        return cause;
      }
    }
    if (may_follow_rewrite_in_group(rule)) {
      conditions = {&rule.condition};
    }
    if (const auto field = contradicted_field(conditions)) {
      return fmt::format("no value of `{}` meets its whole condition", *field);
    }
    return why_never_reached(rule);
  }

  /// Its groups' conditions may then no longer hold of the job that its own sees.
  [[nodiscard]] bool may_follow_rewrite_in_group(const Rule& rule) const {
    if (!rule.place.group) {
      return false;
    }
    const Group& outermost = *groups_of(rule).front();
    return std::ranges::any_of(std::span(policy_.rules).first(outermost.end).subspan(outermost.begin),
                               &Rule::rewrites_job);
  }

  [[nodiscard]] static std::optional<std::string> why_never_reached(const Rule& rule) {
    for (const Place* place = &rule.place; place->group; place = &place->group->place) {
      if (!place->is_branch()) {
        continue;
      }
      const std::span<const Branch> branches = place->group->branches;
      for (const Branch& earlier : branches.first(place->entry)) {
        if (!earlier.is_audited && (earlier.on_submit || !rule.on_submit) && (earlier.on_update || !rule.on_update) &&
            covers(earlier.condition, branches[place->entry].condition)) {
          return fmt::format("`{}` comes first in `{}`, and takes all its jobs", earlier.id, place->group->id);
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> why_never_holds(const Rule& rule, const Condition& condition) const {
    const auto& when = condition.when;
    if (when && when->as_constant() != nullptr && !when->as_constant()->truth()) {
      return "`when` is always false";
    }
    for (const FieldMatch& match : condition.matches) {
      if (match.values.empty()) {
        return fmt::format("its match on `{}` lists no value", match.field->name);
      }
    }
    const FieldMatch* partitions = find_match(condition, "partition");
    const auto is_expected = [&](const Value& name) {
      return cluster_->find_partition(name.text()) != nullptr ||
             policy_.accepts({.id = WarningId{WarningKind::unknown_name, std::string(name.text())}});
    };
    const bool may_be_for_others = policy_.is_included(rule.span) || !clusters_of(rule).empty();
    if (cluster_ != nullptr && partitions != nullptr && !may_be_for_others &&
        std::ranges::none_of(partitions->values, is_expected)) {
      return "the cluster has none of its partitions";
    }
    return std::nullopt;
  }

  void review_exemptions(const Rule& rule) {
    for (const Exemption& exemption : rule.exemptions) {
      if (exemption.until && *exemption.until <= now_) {
        warn_once({WarningKind::expired_exception, rule.id}, exemption.span,
                  fmt::format("this exception to `{}` expired at {}", rule.id,
                              format_instant(*exemption.until, policy_.zone)),
                  "remove it, or move its `until`");
      } else if (!rule.checks_job()) {
        reader_.warn({WarningKind::idle_exception, rule.id}, exemption.span,
                     fmt::format("`except` lifts only checks, and `{}` has none", rule.id),
                     "to spare someone a rewrite, say so in `when`");
      }
      for (const Limit& wider : exemption.limits) {
        const Limit& own = *std::ranges::find(rule.limits, wider.field, &Limit::field);
        const auto is_below = [](const auto& one, const auto& other) {
          return fixed_number(one) != nullptr && fixed_number(other) != nullptr &&
                 *fixed_number(one) < *fixed_number(other);
        };
        if (is_below(wider.max, own.max) || is_below(own.min, wider.min)) {
          reader_.warn(
              {WarningKind::idle_exception, rule.id}, exemption.span,
              fmt::format("this bound on `{}` is narrower than the rule's, so it has no effect", wider.field->name),
              "for a stricter limit, write another rule");
        }
      }
    }
  }

  /// A group's condition and exceptions are met with each of its rules.
  void warn_once(const WarningId& id, const Span& span, const std::string& message, const std::string& hint) {
    if (warned_.emplace(span.source.get(), span.offset).second) {
      reader_.warn(id, span, message, hint);
    }
  }

  void review_variables(const Rule& rule, const Condition& condition) {
    if (!condition.when) {
      return;
    }
    const std::vector<VariableUse> uses = condition.when->variables();
    for (const VariableUse& use : uses) {
      const auto [scope, field] = variable_at(use.slot);
      const Slot most = slot_of({Scope::most, field});
      const auto place = [&] { return condition.when->locate(use.stretch); };
      if ((scope == Scope::old || scope == Scope::old_most) && rule.on_submit) {
        warn_once({WarningKind::no_old_job, rule.id}, place(),
                  "there is no `old` job at submission, so its fields are not set then", "add `during: update`");
        return;
      }
      if (rule.refuse && scope == Scope::job && field->has_range() && use.trend == Trend::rises &&
          !use.only_against_zero && std::ranges::find(uses, most, &VariableUse::slot) == uses.end()) {
        warn_once({WarningKind::evadable, rule.id}, place(),
                  fmt::format("`job.{}` is the least that Slurm may give, so a user can get around this", field->name),
                  fmt::format("use `limit`, or `job.most.{}`", field->name));
      }
    }
  }

  const Policy& policy_;
  const Cluster* cluster_;
  Instant now_;
  YamlReader& reader_;
  std::set<std::pair<const Source*, std::size_t>> warned_;
};

/// Reviews two rules against each other, or a rule against itself. It sees only the pairs that Rivals finds.
class PairReview {
 public:
  PairReview(const Rule& first, const Rule& second, YamlReader& reader)
      : first_(first), second_(second), reader_(reader) {}

  /// `first` need not come first in the file.
  void against_limits() {
    if (second_.mode != Mode::enforce || (&first_ != &second_ && !covers(second_, first_))) {
      return;
    }
    for (const Limit& limit : second_.limits) {
      for (const Rewrite& rewrite : first_.rewrites) {
        if (rewrite.field == limit.field && !second_.caps) {
          check_within(rewrite.value, limit, "this value");
        }
      }
      for (const Limit& other : first_.limits) {
        if (other.field == limit.field && &other != &limit && other.min) {
          check_within(*other.min, {limit.field, std::nullopt, limit.max}, "this minimum");
        }
        if (other.field == limit.field && &other != &limit && other.max) {
          check_within(*other.max, {limit.field, limit.min, std::nullopt}, "this maximum");
        }
      }
    }
  }

  /// `first` comes first in the file.
  void in_order() {
    for (const Rewrite& early : first_.rewrites) {
      for (const Rewrite& late : second_.rewrites) {
        const Value* value = early.value.as_constant();
        if (early.field != late.field || value == nullptr || early.kind == Rewrite::Kind::add) {
          continue;
        }
        if (late.kind == Rewrite::Kind::fill && value->is_present() && covers(first_, second_)) {
          reader_.warn(
              {WarningKind::never_fires, second_.id}, late.value.span(),
              fmt::format("this default can never fire: `{}` has already filled in `{}`", first_.id, late.field->name),
              "the first default wins, so put the narrower rule first");
        } else if (late.kind == Rewrite::Kind::set && late.value.as_constant() != nullptr &&
                   *late.value.as_constant() != *value && covers(second_, first_)) {
          reader_.warn(
              {WarningKind::contradiction, first_.id}, early.value.span(),
              fmt::format("`{}` contradicts this: it always sets `{}` to something else", second_.id, late.field->name),
              "the last `set` wins, so put the narrower rule last");
        }
      }
    }
  }

 private:
  void check_within(const Expression& written, const Limit& limit, std::string_view what) {
    const Fraction* value = fixed_number(written);
    for (const bool is_maximum : {false, true}) {
      const Fraction* bound = fixed_number(is_maximum ? limit.max : limit.min);
      if (value != nullptr && bound != nullptr && (is_maximum ? *value > *bound : *value < *bound)) {
        reader_.warn(
            {WarningKind::contradiction, first_.id}, written.span(),
            fmt::format("{} contradicts `{}`, whose {} of `{}` is {}", what, second_.id,
                        is_maximum ? "maximum" : "minimum", limit.field->name, format_value(*bound, limit.field->type)),
            "the jobs that it applies to will be refused");
      }
    }
  }

  const Rule& first_;
  const Rule& second_;
  YamlReader& reader_;
};

}  // namespace

Diagnostics review_policy(const Policy& policy, const Cluster* cluster, Instant now) {
  Diagnostics diagnostics;
  YamlReader reader(diagnostics);
  if (const Rule* rule = policy.first_limit_on_allocation();
      rule != nullptr && cluster != nullptr && !cluster->not_modelled.empty()) {
    reader.warn({WarningKind::not_modelled}, rule->span,
                fmt::format("the forecast does not model {}, so a job may get more than a limit or its quote",
                            printable(join(cluster->not_modelled, ", "))),
                cluster->has_gate ? "the gate holds such a job at its start"
                                  : "with the gate, such a job is held at its start");
  }
  std::vector<const Rule*> acting;
  for (const Rule& rule : policy.rules) {
    if (acts_at_submission(rule)) {
      acting.push_back(&rule);
    }
  }
  const Rivals rivals(acting);
  RuleReview alone(policy, cluster, now, reader);
  for (const Rule& rule : policy.rules) {
    diagnostics = policy.without_accepted(std::move(diagnostics));  // so that they crowd out no other
    if (diagnostics.size() >= kMaxDiagnostics) {
      break;
    }
    alone.review(rule);
    if (!acts_at_submission(rule)) {
      continue;
    }
    for (const Rule* other : rivals.of(rule)) {
      PairReview pair(rule, *other, reader);
      pair.against_limits();
      if (&rule < other) {
        pair.in_order();
      }
    }
  }
  return policy.without_accepted(std::move(diagnostics));
}

}  // namespace tollgate
