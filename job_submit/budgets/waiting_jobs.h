#pragma once

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// For a chore. Parks the jobs that their funds do not cover, so that no nodes are planned for them, and releases those
/// whose cause has gone. It also mends the reasons and marks that Slurm has upset.
void park_or_release(BudgetKeeper& keeper, const KeeperTerms& terms);

}  // namespace tollgate
