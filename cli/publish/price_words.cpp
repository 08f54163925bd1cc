#include "cli/publish/price_words.h"

#include <fmt/format.h>

#include <array>

#include "cli/publish/markdown.h"

namespace tollgate::cli::publish {
namespace {

bool reads_person(const Expression& expression) {
  return reads_slot(expression, BillingSlot::user) || reads_slot(expression, BillingSlot::account);
}

std::string clock_words(std::chrono::seconds time) {
  const std::chrono::hh_mm_ss clock(time);
  return fmt::format("{:02}:{:02}", clock.hours().count(), clock.minutes().count());
}

std::string start_words(const RunCondition& condition) {
  constexpr std::array kDays{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
  Names days;
  for (const cctz::weekday day : condition.weekdays) {
    days.emplace_back(kDays.at(static_cast<std::size_t>(day)));
  }
  Names windows;
  for (const DailyWindow& window : condition.times_of_day) {
    windows.push_back(fmt::format("between {} and {}", clock_words(window.from), clock_words(window.until)));
  }
  return (days.empty() ? "" : " on a " + listed(days, "or")) + (windows.empty() ? "" : " " + listed(windows, "or"));
}

std::string rounding_words(std::string_view what, const Rounding& rounding, const std::string& step) {
  constexpr std::array kDirections{"down to a", "up to a", "to the nearest"};
  return fmt::format("{} is rounded {} multiple of {}.", what,
                     kDirections.at(static_cast<std::size_t>(rounding.direction)), step);
}

}  // namespace

bool is_personal(const RunCondition& condition) { return !condition.users.empty() || !condition.accounts.empty(); }

std::string condition_words(const RunCondition& condition) {
  Names clauses;
  if (const std::string start = start_words(condition); !start.empty()) {
    clauses.push_back("starts" + start);
  }
  if (!condition.reservations.empty()) {
    clauses.push_back("runs in the reservation " + listed(each_as_code(condition.reservations), "or"));
  }
  if (!condition.states.empty()) {
    clauses.push_back("ends as " + listed(each_as_code(condition.states), "or"));
  }
  if (condition.when) {
    clauses.push_back("meets " + (reads_person(*condition.when) ? "a condition on its user or account"
                                                                : code(condition.when->text())));
  }
  return (condition.qos.empty() ? "" : " with the QOS " + listed(each_as_code(condition.qos), "or")) +
         (clauses.empty() ? "" : " that " + listed(clauses));
}

std::string expression_words(const Expression& expression) {
  if (const Value* constant = expression.as_constant(); constant != nullptr && constant->is_number()) {
    return constant->number().readable();
  }
  return reads_person(expression) ? "an amount that depends on the user or account" : code(expression.text());
}

std::string cost_words(const Fraction& amount, const std::string& unit) {
  return amount.readable() + " " + escaped(unit);
}

std::string terms_words(const Terms& terms) {
  Names said;
  if (terms.round_per_hour) {
    said.push_back(
        rounding_words("The hourly rate", *terms.round_per_hour, cost_words(terms.round_per_hour->step, terms.unit)));
  }
  if (terms.round_time) {
    const std::chrono::seconds step(terms.round_time->step.to_integer());
    said.push_back(rounding_words("The time", *terms.round_time, spelt_time(step)));
  }
  if (terms.minimum_time.count() > 0) {
    said.push_back(fmt::format("A job pays for at least {}.", spelt_time(terms.minimum_time)));
  }
  if (terms.round_charge) {
    said.push_back(rounding_words("The charge", *terms.round_charge, cost_words(terms.round_charge->step, terms.unit)));
  }
  if (terms.minimum_charge > 0) {
    said.push_back(fmt::format("The least charge is {}.", cost_words(terms.minimum_charge, terms.unit)));
  }
  return join(said, " ");
}

}  // namespace tollgate::cli::publish
