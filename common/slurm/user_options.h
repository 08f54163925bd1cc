#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "model/request.h"
#include "model/user_options.h"
#include "slurm/plugin.h"

namespace tollgate::slurm {

/// What the client sent, which is checked like anything else that a user types.
Result<UserOptions> read_user_options(const tg_request& message);

/// The value of the last entry with that name, so that what the controller appends outweighs what the client sent.
[[nodiscard]] std::optional<std::string_view> spank_value(tg_entries entries, std::string_view name);

/// The last entry of the job's `spank_job_env` with that name.
[[nodiscard]] std::optional<std::string_view> kept_with(const tg_record& job, std::string_view name);

/// The --max-cost of a job that Slurm holds, and what shares it.
struct StoredMaxCost {
  Fraction amount;
  std::vector<Request> other_components;
};

/// Under the job lock.
[[nodiscard]] std::optional<StoredMaxCost> read_max_cost(tg_record& job);

/// Empty unless the job is heterogeneous. Under the job lock.
[[nodiscard]] std::vector<Request> read_other_components(tg_record& job);

}  // namespace tollgate::slurm
