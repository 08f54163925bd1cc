#pragma once

#include <string>

#include "admission/decision.h"
#include "model/cluster.h"
#include "model/user.h"
#include "policy/policy.h"

// Where Slurm does not enforce associations, it lets a job name any account. Budgets cannot allow that.
namespace tollgate {

/// Whether the policy has budgets, and Slurm knows who is in an account but does not enforce it.
[[nodiscard]] bool checks_membership(const Policy& policy, const Cluster& cluster);

/// Refuses a job that would be charged to `account`, unless its owner is a member. A job with no account passes.
void check_membership(const std::string& account, const Cluster& cluster, const Owner& owner, Decision& decision);

}  // namespace tollgate
