#include "core/work.h"

#include <algorithm>
#include <utility>

namespace tollgate {
namespace {

constinit thread_local WorkBudget* current_budget = nullptr;

bool finishes_within(WorkBudget& share, const std::function<void()>& work) {
  try {
    const WorkScope scope(share);
    work();
    return true;
  } catch (const OutOfWork&) {
    return false;
  }
}

}  // namespace

WorkScope::WorkScope(WorkBudget& budget) : outer_(std::exchange(current_budget, &budget)) {}

WorkScope::~WorkScope() { current_budget = outer_; }

void spend_steps(std::size_t steps) {
  if (WorkBudget* budget = current_budget) {
    if (steps > budget->limit - budget->spent) {
      budget->spent = budget->limit;
      throw OutOfWork();
    }
    budget->spent += steps;
  }
}

bool is_work_counted() { return current_budget != nullptr; }

bool try_advice(const std::function<void()>& advice, std::size_t most) {
  const WorkBudget whole = is_work_counted() ? *current_budget : WorkBudget();
  WorkBudget share{.limit = std::min((whole.limit - whole.spent) / 2, most)};
  const bool finished = finishes_within(share, advice);
  spend_steps(share.spent + share.spent_aside);
  return finished;
}

bool try_aside(const std::function<void()>& work) {
  WorkBudget uncounted;
  WorkBudget& whole = is_work_counted() ? *current_budget : uncounted;
  WorkBudget share{.limit = (whole.limit / 4) - whole.spent_aside};
  const bool finished = share.limit > 0 && finishes_within(share, work);
  whole.spent_aside += share.spent;
  return finished;
}

}  // namespace tollgate
