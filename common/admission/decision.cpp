#include "admission/decision.h"

#include <fmt/format.h>

#include "policy/fields/fields.h"

namespace tollgate {

std::string JobChange::value() const { return amount ? format_value(*amount, field->type) : text; }

std::string JobChange::in_words() const { return field == nullptr ? text : fmt::format("{}={}", field->name, value()); }

Names Decision::rules_with(Finding::Kind kind) const {
  Names ids;
  for (const Finding& finding : findings) {
    if (finding.kind == kind) {
      add_once(ids, finding.rule);
    }
  }
  return ids;
}

}  // namespace tollgate
