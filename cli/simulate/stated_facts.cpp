#include "cli/simulate/stated_facts.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate::cli {

Result<> StatedFacts::set(std::string_view name, std::string_view value) {
  const Names known{"budget.granted",
                    "budget.used",
                    "budget.balance",
                    "budget.available",
                    "user.running.jobs",
                    "user.running.cpus",
                    "user.running.gpus",
                    "user.pending.jobs",
                    "user.pending.cpus",
                    "user.pending.gpus",
                    "user.submitted_last_minute"};
  if (!contains(known, name)) {
    return Error{fmt::format("`{}` is no fact that can be stated", printable(name)), suggest(name, known)};
  }
  const auto number = parse_fraction(value);
  if (!number) {
    return number.error();
  }
  if (name.starts_with("user.") && (!number->is_whole() || *number < 0 || *number > INT32_MAX)) {
    return Error{fmt::format("`{}` is a count", name)};
  }
  values_[std::string(name)] = *number;
  return {};
}

User StatedFacts::added_to(User user) const {
  const auto value = [this](const std::string& name, const Fraction& otherwise = 0) {
    return values_.contains(name) ? values_.at(name) : otherwise;
  };
  const auto counts = [&](const std::string& of, const JobCounts& known) {
    return JobCounts{value(of + ".jobs", known.jobs).to_integer(), value(of + ".cpus", known.cpus).to_integer(),
                     value(of + ".gpus", known.gpus).to_integer()};
  };
  user.queue = {counts("user.running", user.queue.running), counts("user.pending", user.queue.pending),
                value("user.submitted_last_minute", user.queue.submitted_last_minute).to_integer()};
  if (!values_.empty() && values_.begin()->first.starts_with("budget.")) {
    const Fraction balance =
        value("budget.balance", values_.contains("budget.granted") ? value("budget.granted") - value("budget.used")
                                                                   : value("budget.available"));
    const Fraction granted = value("budget.granted", std::max<Fraction>(balance + value("budget.used"), 0));
    user.live_funds = nullptr;
    user.funds = {granted, value("budget.used", granted - balance), balance, value("budget.available", balance)};
  }
  return user;
}

}  // namespace tollgate::cli
