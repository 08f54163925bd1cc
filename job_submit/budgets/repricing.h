#pragma once

#include <functional>
#include <vector>

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// The policy that prices a job; null to leave it for later.
using PolicyOfJob = std::function<std::shared_ptr<const Policy>(const JobCopy&)>;

/// Copies the jobs under Slurm's read lock, a few at a time, and prices them under none. Only a chore may call it.
void price_jobs(BudgetKeeper& keeper, const KeeperTerms& terms, const std::vector<std::uint32_t>& ids,
                const PolicyOfJob& policy_of);

}  // namespace tollgate
