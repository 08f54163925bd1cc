#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "slurm/plugin.h"

// Holding and releasing Slurm's jobs, under its job write lock. A job that tollgate holds is *parked*. It is known by a
// mark in its SystemComment, which no user can write and Slurm saves and leaves alone. The mark has all that it takes
// to show the reason again and to release the job.
namespace tollgate {

enum class Parked : std::uint8_t { no, for_funds, by_gate };

/// A job that has the mark counts as parked even if it has been released behind our back.
[[nodiscard]] Parked parking_of(const tg_queued_job& job);
/// Whether `squeue` has lost the reason, as it does when Slurm gives the job one of its own.
[[nodiscard]] bool has_lost_reason(const tg_queued_job& job);
/// The cause that was given to `park`.
[[nodiscard]] std::string_view cause_of_parking(const tg_queued_job& job);

/// The job must be pending, or parked already. Anyone can read `cause`.
void park(tg_record& job, Parked kind, std::string_view cause);
/// Gives the job back its priority.
void unpark(tg_record& job);

}  // namespace tollgate
