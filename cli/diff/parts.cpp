#include "cli/diff/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/diff/part_reader.h"
#include "policy/billing/billing.h"
#include "policy/rule_parts.h"
#include "pricing/hourly_rate.h"

namespace tollgate::cli::diff {
namespace {

std::string_view rule_field(Slot slot) { return variable_at(slot).field->name; }

std::string_view billing_field(Slot slot) {
  const auto found = std::ranges::find(billing_variables(), static_cast<BillingSlot>(slot), &BillingVariable::slot);
  const std::string_view name = found != billing_variables().end() ? found->name : "";
  return name.starts_with("job.") ? name.substr(4) : name;
}

void read_optional(PartReader& reader, const std::optional<Expression>& expression) {
  reader.note(expression ? "with" : "without");
  if (expression) {
    reader.expression(*expression, kIfRead);
  }
}

void read_rule_part(PartReader& reader, const RulePart& part) {
  using Role = RulePart::Role;
  const bool is_own = part.exemption == nullptr;
  reader.note(fmt::format("{} {}", part.key, static_cast<int>(part.role)));
  switch (part.role) {
    case Role::setting:
      reader.note(format_value(part.value, Type()));
      break;
    case Role::match: {
      const int percent = is_own ? kIfMatched : kIfMentioned;
      const Type& type = part.field->type;
      reader.field(part.field->name, type.is(Type::boolean) ? std::min(percent, 50) : percent, part.value,
                   Type::list_of(type));
      break;
    }
    case Role::test:
      reader.expression(*part.expression, is_own ? kIfRead : kIfMentioned);
      break;
    case Role::rewrite:
    case Role::minimum:
    case Role::maximum:
      reader.field(part.field->name, part.is_bound() ? kIfRead : kIfMentioned);
      reader.expression(*part.expression, kIfRead, part.field->name);
      break;
    case Role::message:
    case Role::hint:
      // Fixed words do nothing, but a message that is worked out can fail.
      if (part.expression->as_constant() == nullptr) {
        reader.expression(*part.expression, kIfMentioned);
      }
      break;
    case Role::exception:
      break;
    case Role::end:
      reader.field("now", kIfMentioned, part.value, Type::timestamp);
      break;
  }
}

Part rule_part(const Rule& rule, const TimeZone& zone) {
  PartReader reader(rule.id, rule_field);
  for (const RulePart& piece : rule_parts(rule)) {
    read_rule_part(reader, piece);
  }
  Part part = std::move(reader).finish(zone);
  part.is_about_updates = rule.on_submit != rule.on_update || std::ranges::any_of(rule.slots, [](Slot slot) {
                            const Scope scope = variable_at(slot).scope;
                            return scope == Scope::old || scope == Scope::old_most;
                          });
  return part;
}

PartReader run_reader(std::string name, const Card& card, const RunCondition& condition) {
  PartReader reader(std::move(name), billing_field);
  reader.field("now", kIfMentioned, card.from ? Value(*card.from) : Value(), Type::timestamp);
  for (const auto& [field, names] : {std::pair{"partition", &condition.partitions},
                                     {"account", &condition.accounts},
                                     {"qos", &condition.qos},
                                     {"user.name", &condition.users},
                                     {"state", &condition.states},
                                     {"reservation", &condition.reservations},
                                     {"cluster", &condition.clusters}}) {
    if (!names->empty()) {
      reader.field(field, kIfMatched, *names);
    }
  }
  for (const DailyWindow& window : condition.times_of_day) {
    reader.field("now", kIfMatched, window.from, Type::duration);
    reader.field("now", kIfMatched, window.until, Type::duration);
  }
  for (const cctz::weekday day : condition.weekdays) {
    reader.field("now", kIfMatched);
    reader.note(std::to_string(static_cast<int>(day)));
  }
  read_optional(reader, condition.when);
  for (const char* field : {"job.cost", "gpus", "gpu_type", "cpus", "memory", "time", "elapsed"}) {
    reader.field(field, kIfMentioned);
  }
  return reader;
}

void read_rate(PartReader& reader, const Rate& rate) {
  reader.note(fmt::format("{} {} {}", rate.tres, rate.price.exact(), rate.added));
  const std::string name = rate.tres.substr(rate.tres.find('/') + 1);
  if (rate.tres.starts_with(kTypedGpuTres)) {
    reader.field("gpu_type", kIfRead, rate.tres.substr(kTypedGpuTres.size()));
  } else if (rate.tres.starts_with("license/")) {
    reader.field("licenses", kIfMentioned, name);
  } else if (rate.tres.starts_with("gres/") && !is_gpu_tres(rate.tres)) {
    reader.field("gres", kIfMentioned, name);
  }
}

Part price_part(std::string name, const Card& card, const Price& price, const TimeZone& zone) {
  PartReader reader = run_reader(std::move(name), card, price.condition);
  const Terms& terms = price.terms;
  reader.note(fmt::format("{} {} {}", terms.unit, static_cast<int>(terms.combine), terms.minimum_charge.exact()));
  reader.field("elapsed", kIfMentioned, terms.minimum_time, Type::duration);
  for (const auto* rounding : {&terms.round_per_hour, &terms.round_time, &terms.round_charge}) {
    reader.note(*rounding ? fmt::format("{} {}", static_cast<int>((*rounding)->direction), (*rounding)->step.exact())
                          : "");
  }
  for (const Rate& rate : price.rates) {
    read_rate(reader, rate);
  }
  read_optional(reader, price.formula);
  return std::move(reader).finish(zone);
}

Part billing_part(const Billing& billing, const TimeZone& zone) {
  PartReader reader("the billing", billing_field);
  if (billing.budgets) {
    reader.note(std::to_string(static_cast<int>(billing.budgets->when_short)));
    reader.field("budget", kIfRead);
    reader.field("job.cost", kIfRead);
  }
  for (const auto& [tres, count] : billing.shares_per_gpu) {
    read_rate(reader, {.tres = tres, .price = count});
  }
  return std::move(reader).finish(zone);
}

void add_billing_parts(const Billing& billing, const TimeZone& zone, std::vector<Part>& parts) {
  parts.push_back(billing_part(billing, zone));
  for (const Card& card : billing.cards) {
    const auto position = &card - billing.cards.data();
    for (const Price& price : card.prices) {
      parts.push_back(price_part(fmt::format("price {} {}", position, &price - card.prices.data()), card, price, zone));
    }
    for (const Factor& factor : card.factors) {
      PartReader reader =
          run_reader(fmt::format("factor {} {}", position, &factor - card.factors.data()), card, factor.condition);
      reader.expression(factor.times, kIfRead);
      parts.push_back(std::move(reader).finish(zone));
    }
  }
}

Part gpu_part(const Policy& policy) {
  PartReader reader("the GPU types", rule_field);
  reader.note(join(policy.gpu_mem_partitions, ","));
  for (const auto& [name, type] : policy.gpu_types) {
    reader.note(type.share.exact());
    reader.field("gpu_type", kIfMentioned / 3, name);
    reader.field("gpu-mem", kIfMatched, type.memory ? Value(*type.memory) : Value(), Type::size);
  }
  reader.field("gpus", kIfMentioned);
  return std::move(reader).finish(policy.zone);
}

/// A part is unchanged if the other policy has its shape too, after the same part of those that both have.
void mark_changes(std::vector<Part>& own, const std::vector<Part>& other) {
  const auto with_predecessors = [](const std::vector<Part>& parts, const std::vector<Part>& rest) {
    std::set<std::string_view> shared;
    std::ranges::for_each(rest, [&](const Part& part) { shared.insert(part.shape); });
    std::vector<std::pair<std::string_view, std::string_view>> pairs;
    std::string_view last;
    for (const Part& part : parts) {
      pairs.emplace_back(part.shape, last);
      if (shared.contains(part.shape)) {
        last = part.shape;
      }
    }
    return pairs;
  };
  const auto ours = with_predecessors(own, other);
  const auto theirs = with_predecessors(other, own);
  const std::set known(theirs.begin(), theirs.end());
  for (std::size_t index = 0; index < own.size(); ++index) {
    own[index].is_changed = !known.contains(ours[index]);
  }
}

void merge_constants(Constants& own, const Constants& other) {
  std::map<std::string, int> balance;
  std::ranges::for_each(own, [&](const Constant& it) { ++balance[it.identity]; });
  std::ranges::for_each(other, [&](const Constant& it) { --balance[it.identity]; });
  std::ranges::copy_if(other, std::back_inserter(own), [&](const Constant& it) { return balance[it.identity] < 0; });
  std::ranges::for_each(own, [&](Constant& it) { it.is_edited = balance[it.identity] != 0; });
}

void merge_part(Part& own, const Part& other) {
  own.is_changed = own.is_changed || other.is_changed;
  own.is_about_updates = own.is_about_updates || other.is_about_updates;
  merge_constants(own.constants, other.constants);
  for (const auto& [input, dependence] : other.inputs) {
    const auto [merged, is_new] = own.inputs.try_emplace(input);
    // Where only one policy looks at an input, the difference may lie in leaving it out.
    merged->second.percent = is_new ? std::min(dependence.percent, 50) : dependence.percent;
    merge_constants(merged->second.constants, dependence.constants);
  }
  for (auto& [input, dependence] : own.inputs) {
    if (!other.inputs.contains(input)) {
      dependence.percent = std::min(dependence.percent, 50);
    }
  }
}

}  // namespace

std::vector<Part> parts_of(const Policy& policy) {
  std::vector<Part> parts;
  if (!policy.gpu_types.empty()) {
    parts.push_back(gpu_part(policy));
  }
  for (const Rule& rule : policy.rules) {
    parts.push_back(rule_part(rule, policy.zone));
  }
  if (policy.billing) {
    add_billing_parts(*policy.billing, policy.zone, parts);
  }
  return parts;
}

std::vector<Part> merge_parts(std::vector<Part> old_parts, std::vector<Part> new_parts) {
  mark_changes(old_parts, new_parts);
  mark_changes(new_parts, old_parts);
  std::map<std::string, std::size_t> positions;
  for (std::size_t position = 0; position < new_parts.size(); ++position) {
    positions.emplace(new_parts[position].name, position);
  }
  for (Part& part : old_parts) {
    if (const auto same = positions.find(part.name); same != positions.end()) {
      merge_part(new_parts[same->second], part);
    } else {
      new_parts.push_back(std::move(part));
    }
  }
  return new_parts;
}

}  // namespace tollgate::cli::diff
