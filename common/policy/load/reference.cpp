#include <fmt/format.h>

#include <cctype>

#include "expr/functions.h"
#include "policy/billing/billing.h"
#include "policy/fields/fields.h"
#include "policy/load/keys.h"
#include "policy/load/schema.h"

namespace tollgate {
namespace {

std::string section_table(const Section& section) {
  std::string title(section.title);
  title[0] = static_cast<char>(std::toupper(title[0]));
  std::string text = fmt::format("\n### {}\n\n| Key | Meaning |\n|---|---|\n", title);
  for (const Key& key : section.keys) {
    text += fmt::format("| `{}`{} | {} |\n", key.name, key.required ? " (required)" : "", key.description);
  }
  return text;
}

std::string uses_of(const Field& field) {
  Names uses;
  for (const auto& [has, word] : {std::pair(field.has_range(), "range"),
                                  {field.stated != nullptr, "given"},
                                  {field.type.is_measure(), "limit"},
                                  {field.write != nullptr, "set"},
                                  {field.add != nullptr, "add"}}) {
    if (has) {
      uses.emplace_back(word);
    }
  }
  return join(uses, ", ");
}

template <typename Variables>
std::string variable_table(const Variables& variables) {
  std::string text = "\n| Name | Type | Meaning |\n|---|---|---|\n";
  for (const auto& variable : variables) {
    text += fmt::format("| `{}` | {} | {} |\n", variable.name, variable.type.describe(), variable.description);
  }
  return text;
}

}  // namespace

std::string reference_page() {
  std::string text =
      "# Policy reference\n\n`tollgate reference` prints this page from the tables that the loader uses. "
      "[Writing rules](rules.md) and\n[Prices](prices.md) explain how the parts fit together.\n\n## Keys\n";
  for (const Section& section : {kPolicySection, kGpuTypeSection, kTableFileSection, kDecisionLogSection, kRuleSection,
                                 kGroupSection, kExceptionSection}) {
    text += section_table(section);
  }
  for (const Section& section : billing_sections()) {
    text += section_table(section);
  }
  text +=
      "\n## A job's fields\n\nEach is read as `job.NAME`, and as `old.NAME` during an update. *range*: `job.NAME` is "
      "the "
      "least that Slurm may give and\n`job.most.NAME` the most. *given*: `given.NAME` is what the user typed. *set*: "
      "`default` and `set` can write it.\n\n| Field | Type | Uses | Meaning |\n|---|---|---|---|\n";
  for (const Field& field : job_fields()) {
    text +=
        fmt::format("| `{}` | {} | {} | {} |\n", field.name, field.type.describe(), uses_of(field), field.description);
  }
  text += "\n## What else a rule sees\n" + variable_table(fact_fields());
  text += "\n## What a price sees\n" + variable_table(billing_variables());
  text +=
      "\n## Functions\n\n- `has(x)`: it is set, and not false or empty\n- `string(x)`: as a message shows it\n"
      "- `list.all(x, test)`, `exists`, `exists_one`, `filter`, and `list.map(x, value)`; over a map, `x` is each "
      "key\n";
  const Vocabulary vocabulary = rule_vocabulary({});
  for (const auto* functions : {&builtin_functions(), &vocabulary.functions()}) {
    for (const Function& function : *functions) {
      text += function.help.empty() ? "" : fmt::format("- {}\n", function.help);
    }
  }
  return text;
}

}  // namespace tollgate
