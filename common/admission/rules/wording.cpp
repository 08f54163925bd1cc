#include "admission/rules/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "forecast/bounds.h"

namespace tollgate {
namespace {

std::string show_measure(const Field& field, const Fraction& amount) {
  return field.type.is(Type::number) ? amount.decimal(2) : format_value(amount, field.type);
}

std::string describe_time(const Breach& breach, const JobView& view) {
  const std::string limit = fmt::format("{} of {}", breach.is_maximum ? "over the limit" : "under the minimum",
                                        show_measure(*breach.field, breach.bound));
  const std::chrono::seconds time(breach.amount.to_integer());
  if (view.context().given.time_limit != time) {
    return time >= kUnlimitedTime
               ? fmt::format("The job would have no time limit, which is {}.", limit)
               : fmt::format("The job would get a time limit of {}, which is {}.", format_duration(time), limit);
  }
  return fmt::format("{}={} is {}.", view.old() != nullptr ? "TimeLimit" : "--time", format_slurm_duration(time),
                     limit);
}

}  // namespace

std::string one_line(std::string_view text) {
  constexpr std::size_t kLongest = 1000;
  if (text.size() <= kLongest) {
    return printable(text);
  }
  std::size_t end = kLongest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) {
    --end;
  }
  return printable(text.substr(0, end)) + "...";
}

std::string sentences(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) {
    if (!text.empty() && !part.empty()) {
      text += std::string_view(".!?:").find(text.back()) == std::string_view::npos ? ". " : " ";
    }
    text += part;
  }
  return text;
}

std::string describe_amount(const Field& field, const Fraction& amount) {
  std::string text = fmt::format(fmt::runtime(field.phrase), show_measure(field, amount));
  if (amount == 1 && field.type.is(Type::number)) {
    const auto plural = std::min(text.find("s "), text.size() - 1);
    text.erase(text.ends_with("ches") ? plural - 1 : plural, text.ends_with("ches") ? 2 : 1);
  }
  return text;
}

std::string describe_breach(const Breach& breach, const JobView& view) {
  const Field& field = *breach.field;
  if (field.content == Field::Content::time_limit) {
    return describe_time(breach, view);
  }
  const std::string amount = describe_amount(field, breach.amount);
  const std::string limit = fmt::format("{} of {}", breach.is_maximum ? "over the limit" : "under the minimum",
                                        show_measure(field, breach.bound));
  if (!breach.is_certain && breach.amount == kCountless && view.partition().node_groups.empty()) {
    return fmt::format("The job's size depends on its nodes, and {} has none now. It may get more than {}.",
                       printable(view.partition().name), describe_amount(field, breach.bound));
  }
  if (!breach.is_certain) {
    return fmt::format("Depending on where it lands, the job may get {}, {}.", amount, limit);
  }
  const bool is_whole = field.has_range() && view.forecast().whole_nodes;
  const bool is_exact = field.value(view) == field.most(view);
  const std::string_view bounded = breach.is_maximum ? "at least " : "at most ";
  return fmt::format("The job would {}get {}{}, {}.", is_whole ? "take whole nodes and " : "", is_exact ? "" : bounded,
                     amount, limit);
}

std::string describe_within(const Limit& limit, const JobView& view) {
  const Field& field = *limit.field;
  const Value most = field.most(view);
  if (most.is_null()) {
    return {};
  }
  const Value least = field.value(view);
  std::string text = fmt::format("it gets {}{}", least == most ? "" : show_measure(field, least.number()) + " to ",
                                 describe_amount(field, most.number()));
  try {
    for (const bool is_maximum : {false, true}) {
      if (const Value bound = bound_of(limit, is_maximum, view); !bound.is_null()) {
        text += fmt::format("; the {} is {}", is_maximum ? "limit" : "minimum", show_measure(field, bound.number()));
      }
    }
  } catch (const std::runtime_error&) {
    return text;  // the check did not need this bound, so its error does not count
  }
  return text;
}

std::string describe_fix(const Fix& fix, const Breach& breach) {
  if (!fix.drop.empty()) {
    return fmt::format("Leave out {}{}{}.", join(fix.drop, " and "), fix.add.empty() ? "" : " and use ",
                       join(fix.add, " "));
  }
  const std::string_view further = breach.is_maximum ? " or less" : " or more";
  return fmt::format("{} {}{}.", breach.is_certain ? "Use" : "Add", join(fix.add, " "),
                     breach.field->has_range() ? "" : further);
}

std::string hint_of(const Rule& rule, const JobView& view) {
  return rule.hint ? std::string(rule.hint->evaluate(view).text()) : std::string();
}

}  // namespace tollgate
