#include "policy/fields/fields.h"

#include <algorithm>

#include "model/hostlist.h"
#include "policy/fields/job_view.h"

namespace tollgate {
namespace {

constexpr Slot kFieldsInScope = 256;

Value hosts_in(const Call& call) {
  const auto hosts = expand_hostlist(call[0].text());
  if (!hosts) {
    throw EvaluationError(hosts.error().text());
  }
  return *hosts;
}

}  // namespace

Names Field::names_in(const std::string& text) const {
  const auto kind = name_kind();
  if (!kind) {
    return {};
  }
  if (kind == NameKind::node) {
    const auto hosts = expand_hostlist(text);
    return hosts ? *hosts : Names();
  }
  std::string list = content == Content::lower_case ? to_lower(text) : text;
  if (kind == NameKind::feature || kind == NameKind::license) {
    std::ranges::replace_if(
        list, [](char it) { return std::string_view("&|[]()").find(it) != std::string_view::npos; }, ',');
  }
  Names names;
  for (const std::string& entry : split(list, ',')) {
    names.push_back(entry.substr(0, entry.find_first_of(kind == NameKind::license ? ":=*" : "*")));
  }
  std::erase(names, "");
  return names;
}

Value Field::value(const JobView& view) const { return quantity ? view.forecast()[*quantity].least : read(view); }

Value Field::most(const JobView& view) const {
  if (quantity) {
    return view.forecast()[*quantity].most;
  }
  return read_most != nullptr ? read_most(view) : read(view);
}

const Field* find_field(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

const Field& field_of(Quantity quantity) {
  return *std::ranges::find(job_fields(), std::optional(quantity), &Field::quantity);
}

Slot slot_of(Variable variable) {
  const auto fields = variable.scope == Scope::fact ? fact_fields() : job_fields();
  return (static_cast<Slot>(variable.scope) * kFieldsInScope) + static_cast<Slot>(variable.field - fields.data());
}

Variable variable_at(Slot slot) {
  const auto scope = static_cast<Scope>(slot / kFieldsInScope);
  return {scope, &(scope == Scope::fact ? fact_fields() : job_fields())[slot % kFieldsInScope]};
}

Variable plain_variable(const Field& field) {
  return {find_field(job_fields(), field.name) == &field ? Scope::job : Scope::fact, &field};
}

Vocabulary rule_vocabulary(Vocabulary constants) {
  const auto add = [&](std::string_view prefix, Scope scope, const Field& field) {
    constants.add_variable(std::string(prefix).append(field.name), field.type, slot_of({scope, &field}),
                           field.is_fixed && (scope == Scope::job || scope == Scope::fact));
  };
  for (const Field& field : job_fields()) {
    add("job.", Scope::job, field);
    add("old.", Scope::old, field);
    if (field.type.is_measure()) {
      add("job.most.", Scope::most, field);
      add("old.most.", Scope::old_most, field);
    }
    if (field.stated != nullptr) {
      add("given.", Scope::given, field);
    }
  }
  for (const Field& field : fact_fields()) {
    add("", Scope::fact, field);
  }
  constants.add_function(
      {"hosts", {Type::text}, Type::list_of(Type::text), hosts_in, "`hosts(text)`: the names in a host list"});
  return constants;
}

}  // namespace tollgate
