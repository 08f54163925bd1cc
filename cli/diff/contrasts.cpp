#include "cli/diff/contrasts.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/user_options.h"

namespace tollgate::cli::diff {
namespace {

using Kind = Difference::Kind;
/// Texts by the name of a rule or a field.
using NamedTexts = std::map<std::string, std::string>;

const Rule* rule_named(const Policy& policy, const std::string& id) {
  const auto found = std::ranges::find(policy.rules, id, &Rule::id);
  return found == policy.rules.end() ? nullptr : &*found;
}

/// The first message of each rule.
NamedTexts findings_of(const SimulationResult& result, Finding::Kind kind) {
  NamedTexts messages;
  for (const ComponentResult& component : result.components) {
    for (const Finding& finding : component.decision.findings) {
      if (finding.kind == kind) {
        messages.emplace(finding.rule, finding.message);
      }
    }
  }
  return messages;
}

std::string listed(const NamedTexts& messages) {
  Names lines;
  for (const auto& [rule, message] : messages) {
    lines.push_back(fmt::format("[{}] {}", rule, message));
  }
  return join(lines, " ");
}

/// The names that only one has, or with another text.
Names differing(const NamedTexts& one, const NamedTexts& other) {
  std::vector<std::pair<std::string, std::string>> entries;
  std::ranges::set_symmetric_difference(one, other, std::back_inserter(entries));
  Names names;
  std::ranges::for_each(entries, [&](const auto& entry) { add_once(names, entry.first); });
  return names;
}

Names those_in(Names names, const std::set<std::string>& wanted) {
  std::erase_if(names, [&](const std::string& name) { return !wanted.contains(name); });
  return names;
}

bool only_checks(const Policy& policy, const std::string& id) {
  const Rule* rule = rule_named(policy, id);
  return rule == nullptr || (!rule->rewrites_job() && rule->unsure != Unsure::fix);
}

bool is_outside(const Limit& limit, const JobView& view) {
  const auto exceeds = [](const Value& one, const Value& other) {
    return one.is_number() && other.is_number() && one.number() > other.number();
  };
  return (limit.max && exceeds(limit.field->most(view), limit.max->evaluate(view))) ||
         (limit.min && exceeds(limit.min->evaluate(view), limit.field->value(view)));
}

/// For a rule with several limits, the fields whose limits the job breaks. Else one empty name.
Names broken_limits(const SimulationResult& result, const std::string& id) {
  const Rule* rule = rule_named(*result.policy, id);
  if (rule == nullptr || rule->limits.size() < 2) {
    return {""};
  }
  const ComponentResult& component = result.components.back();
  Memo memo(*result.cluster);
  memo.policy = result.policy;
  const JobContext context{memo, result.owner, component.request, result.at};
  const JobViews views(context, component.decision.job);
  Names fields;
  for (const Limit& limit : rule->limits) {
    try {
      if (std::ranges::any_of(views.of(), [&](const JobView& view) { return is_outside(limit, view); })) {
        fields.emplace_back(limit.field->name);
      }
    } catch (const std::runtime_error&) {
      add_once(fields, "");
    }
  }
  return fields.empty() ? Names{""} : fields;
}

std::string shown_field(const FieldValue& field, const Value& value) {
  return value.is_present() ? printable(format_value(value, field.type)) : "unset";
}

NamedTexts changed_fields(const SimulationResult& result, const ComponentResult& component) {
  NamedTexts texts;
  for (const FieldValue& field : result.changes_in(component)) {
    texts.emplace(field.name, shown_field(field, field.stated));
  }
  return texts;
}

NamedTexts all_fields(const SimulationResult& result, const ComponentResult& component) {
  NamedTexts texts;
  for (const FieldValue& field : result.fields_of(component.decision.job)) {
    texts.emplace(field.name, shown_field(field, field.value));
  }
  return texts;
}

Treatment with_fields(const NamedTexts& texts, const Names& names) {
  Names phrases;
  for (const std::string& name : names) {
    phrases.push_back(texts.contains(name) ? name + " becomes " + texts.at(name) : name + " is left alone");
  }
  return {.text = join(phrases, "; ")};
}

NamedTexts rewriting_steps(const SimulationResult& result) {
  NamedTexts steps;
  for (const ComponentResult& component : result.components) {
    for (const JobChange& rewrite : component.decision.rewrites) {
      steps[rewrite.rule] += rewrite.in_words();
    }
  }
  for (const auto& [rule, message] : findings_of(result, Finding::Kind::dropped_partition)) {
    steps[rule] += message;
  }
  return steps;
}

Names rewriting_rules(const SimulationResult& before, const SimulationResult& after,
                      const std::set<std::string>& changed_rules) {
  const Names rules = differing(rewriting_steps(before), rewriting_steps(after));
  if (Names changed = those_in(rules, changed_rules); !changed.empty()) {
    return changed;
  }
  const auto chooses_gpu = [](const SimulationResult& result) {
    return findings_of(result, Finding::Kind::notice).contains(std::string(kGpuMemOption));
  };
  if (chooses_gpu(before) || chooses_gpu(after)) {
    return {std::string(kGpuMemOption)};
  }
  return rules.empty() ? Names{""} : rules;
}

/// Those whose rule and words `other` both lack.
NamedTexts warnings_only_in(NamedTexts own, const NamedTexts& other) {
  std::erase_if(own, [&](const auto& warning) {
    return std::ranges::any_of(
        other, [&](const auto& it) { return it.first == warning.first || it.second == warning.second; });
  });
  return own;
}

}  // namespace

Contrast contrast_verdicts(const SimulationResult& before, const SimulationResult& after,
                           const std::set<std::string>& changed_rules) {
  const SimulationResult& refusing = before.accepted() ? after : before;
  const NamedTexts refusals = findings_of(refusing, Finding::Kind::refusal);
  Contrast contrast{.before = {true, "accepted"}, .after = {false, "refused: " + listed(refusals)}};
  if (after.accepted()) {
    std::swap(contrast.before, contrast.after);
  }
  const Names rules = differing(refusals, {});
  const Names changed = those_in(rules, changed_rules);
  const Names& blamed = changed.empty() ? rules : changed;
  for (const std::string& rule : blamed) {
    for (const std::string& field : broken_limits(refusing, rule)) {
      contrast.causes.push_back({after.accepted() ? Kind::accepted : Kind::refused, rule, field});
    }
  }
  return contrast;
}

Contrast contrast_rewrites(const SimulationResult& before, const SimulationResult& after,
                           const std::set<std::string>& changed_rules) {
  // Some changes, such as a cap on the node count, show only in what follows from them.
  for (const auto describe : {changed_fields, all_fields}) {
    for (std::size_t index = 0; index < before.components.size(); ++index) {
      const NamedTexts old_fields = describe(before, before.components[index]);
      const NamedTexts new_fields = describe(after, after.components[index]);
      const Names names = differing(old_fields, new_fields);
      if (names.empty()) {
        continue;
      }
      Contrast contrast{{}, with_fields(old_fields, names), with_fields(new_fields, names)};
      for (const std::string& rule : rewriting_rules(before, after, changed_rules)) {
        const bool is_side_effect = only_checks(*before.policy, rule) && only_checks(*after.policy, rule);
        if (describe != changed_fields || is_side_effect) {
          contrast.causes.push_back({Kind::rewritten, rule, "", is_side_effect});
          continue;
        }
        for (const std::string& name : names) {
          contrast.causes.push_back({Kind::rewritten, rule, name, is_side_effect});
        }
      }
      return contrast;
    }
  }
  return {};
}

Contrast contrast_warnings(const SimulationResult& before, const SimulationResult& after) {
  const NamedTexts old_warnings = findings_of(before, Finding::Kind::warning);
  const NamedTexts new_warnings = findings_of(after, Finding::Kind::warning);
  const NamedTexts gone = warnings_only_in(old_warnings, new_warnings);
  const NamedTexts added = warnings_only_in(new_warnings, old_warnings);
  const auto lacks_all = [](const Policy& policy, const NamedTexts& warnings) {
    return std::ranges::none_of(warnings, [&](const auto& it) { return rule_named(policy, it.first) != nullptr; });
  };
  if (gone.size() == added.size() && lacks_all(*after.policy, gone) && lacks_all(*before.policy, added)) {
    return {};
  }
  const auto treatment = [](const NamedTexts& warnings) {
    return Treatment{.text = warnings.empty() ? "no such warning" : "warning: " + listed(warnings)};
  };
  Contrast contrast{{}, treatment(gone), treatment(added)};
  for (const std::string& rule : differing(gone, added)) {
    contrast.causes.push_back({Kind::warned, rule, added.contains(rule) ? "added" : "gone"});
  }
  return contrast;
}

}  // namespace tollgate::cli::diff
