#include "job_submit/budgets/account_funds.h"

#include <algorithm>

namespace tollgate {
namespace {

constexpr std::chrono::seconds kSettledWithin{30};
constexpr std::size_t kRecentCosts = 4096;

/// All, if none is in that partition.
std::span<const TaskCost> costs_in(std::span<const TaskCost> costs, std::string_view partition) {
  const auto first = std::ranges::find(costs, partition, &TaskCost::partition);
  if (first == costs.end()) {
    return costs;
  }
  return {first, std::find_if(first, costs.end(), [&](const TaskCost& it) { return it.partition != partition; })};
}

}  // namespace

void AccountFunds::ExtraCharge::add(int sign) const {
  Budgets::add_charge(line, {user, partition, charge.unit, start, charge.amount * sign});
}

bool AccountFunds::is_published(const std::string& segment, std::int64_t position) const {
  const auto place = published_->place.find(segment);
  return place != published_->place.end() && position <= place->second;
}

void AccountFunds::take_in(NewBalances& balances, const NewRuns& runs) {
  for (AccountLine& line : balances.accounts) {
    const bool slurm_knows = asked_lines_.contains(line.account);
    budgets.set_book(line.account, std::make_shared<const Book>(std::move(line.book)), slurm_knows ? "" : line.parent);
  }
  const bool has_new_books = balances.published != nullptr;
  if (has_new_books) {
    std::swap(published_, balances.published);
  }
  if (has_new_books || runs.drops_unwritten) {
    extra_.remove_if([&](const ExtraCharge& it) {
      // The file names a segment only while the journal has it.
      const bool is_counted_elsewhere = it.segment.empty() ? runs.drops_unwritten
                                                           : is_published(it.segment, it.position) ||
                                                                 (has_new_books && !runs.segments.contains(it.segment));
      if (is_counted_elsewhere) {
        it.add(-1);
      }
      return is_counted_elsewhere;
    });
  }
  for (const auto& [segment, position, uid, run, amount, unit] : runs.runs) {
    if (amount != 0 && !is_published(segment, position)) {
      extra_.push_back({segment,
                        position,
                        budgets.line_of(run.account),
                        run.user,
                        run.partition,
                        run.start,
                        {run.label(), run.account, run.end, amount, unit}});
      extra_.back().add(1);
    }
  }
}

std::vector<LatestCharge> AccountFunds::unpublished_charges(const std::string& user) const {
  std::vector<LatestCharge> charges;
  for (auto it = extra_.rbegin(); it != extra_.rend() && charges.size() < kLatestCharges; ++it) {
    if (it->user == user) {
      charges.push_back(it->charge);
    }
  }
  return charges;
}

bool AccountFunds::wants_line(std::string_view account, Instant now) const {
  const auto asked = asked_lines_.find(account);
  return !account.empty() && (asked == asked_lines_.end() || asked->second != now);
}

void AccountFunds::set_line(const std::string& account, const Names& line, Instant now) {
  if (line.empty()) {
    asked_lines_.erase(account);
    return;
  }
  for (std::size_t index = 0; index < line.size(); ++index) {
    asked_lines_[line[index]] = now;
    if (index > 0) {
      budgets.account(line[index - 1]).parent = line[index];
    }
  }
}

KeptClaim AccountFunds::keep(Claim claim) {
  if (recent_costs_.size() >= kRecentCosts) {
    recent_costs_.clear();
  }
  auto& costs = recent_costs_[claim.costs];
  if (!costs) {
    costs = std::make_shared<const std::vector<TaskCost>>(std::move(claim.costs));
  }
  return {&*users_.insert(std::move(claim.user)).first, &*lines_.insert(budgets.line_of(claim.account)).first, costs};
}

void AccountFunds::add(const Hold& hold, int sign) {
  if (const TaskCost* cost = hold.tasks > 0 ? dearest_of(*hold.claim.costs) : nullptr) {
    Budgets::add_hold(*hold.claim.line,
                      {*hold.claim.user, cost->partition, cost->unit, hold.start, *cost->most * hold.tasks * sign});
  }
}

void AccountFunds::await_charge(std::uint32_t id, Hold hold, Instant now) {
  add(hold, 1);
  unsettled_.emplace(id, Unsettled{std::move(hold), now + kSettledWithin});
}

void AccountFunds::settle(const FinishedRun& run) {
  auto [entry, last] = unsettled_.equal_range(static_cast<std::uint32_t>(run.raw_id));
  while (entry != last) {
    if (const Hold& hold = entry->second.hold; hold.is_for(run)) {
      add(hold, -1);
      entry = unsettled_.erase(entry);
    } else {
      ++entry;
    }
  }
}

void AccountFunds::expire(Instant now) {
  std::erase_if(unsettled_, [&](const auto& entry) {
    const auto& [hold, given_up] = entry.second;
    if (given_up <= now) {
      add(hold, -1);
    }
    return given_up <= now;
  });
}

std::optional<Funds> AccountFunds::funds(std::string_view account, std::string_view user, std::string_view partition,
                                         std::string_view unit, Instant now, bool counts_queued) {
  if (!published_) {
    return Funds{.holder = "account " + std::string(account), .is_known = false};
  }
  return budgets.funds(account, user, partition, unit, now, counts_queued);
}

std::optional<Shortfall> AccountFunds::shortfall(const KeptClaim& claim, std::int64_t tasks, std::string_view partition,
                                                 Instant now, bool counts_queued) {
  return find_shortfall(costs_in(*claim.costs, partition), tasks, [&](const TaskCost& cost) {
    return funds(claim.line->front()->name, *claim.user, cost.partition, cost.unit, now, counts_queued);
  });
}

void AccountFunds::add_needs(const KeptClaim& claim, std::string_view partition, Instant now, PotAmounts& needs) {
  PotAmounts most;
  for (const TaskCost& cost : costs_in(*claim.costs, partition)) {
    if (!(cost.most > Fraction(0))) {
      continue;
    }
    for (const Pot& pot : budgets.pots_of(claim.line->front()->name, *claim.user, cost.partition, cost.unit, now)) {
      most[pot] = std::max(most[pot], *cost.most);
    }
  }
  for (const auto& [pot, amount] : most) {
    needs[pot] += amount;
  }
}

bool AccountFunds::allows(const PotAmounts& needs, Instant now) {
  return std::ranges::all_of(needs, [&](const auto& need) {
    return !published_->is_copy && need.second <= budgets.allowed_of(need.first, now);
  });
}

}  // namespace tollgate
