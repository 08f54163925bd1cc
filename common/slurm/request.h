#pragma once

#include "core/result.h"
#include "model/request.h"
#include "slurm/plugin.h"

namespace tollgate::slurm {

/// What a submission asks for, or an update changes. It borrows the script. Neither `interactive` nor `heterogeneous`
/// is set, since the message alone does not tell.
Result<Request> read_request(const tg_request& message);

/// Reads a time limit from Slurm's count of minutes.
[[nodiscard]] inline std::optional<std::chrono::minutes> time_limit_in(std::uint32_t minutes) {
  return minutes != TG_UNSET32 ? std::optional(std::chrono::minutes(minutes)) : std::nullopt;
}

/// Writes the fields in which `after` differs from `before`; the others keep their very bytes. Throws
/// std::range_error for a value that Slurm's field cannot hold.
void write_changes(tg_request& message, const Request& before, const Request& after);

}  // namespace tollgate::slurm
