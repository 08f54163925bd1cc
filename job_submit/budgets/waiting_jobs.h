#pragma once

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// Parks the jobs that their funds do not cover, so that no nodes are planned for them, and releases those whose cause
/// has gone. It also mends the reasons and marks that Slurm has upset. Only a chore may call it.
void park_or_release(BudgetKeeper& keeper, const KeeperTerms& terms);

}  // namespace tollgate
