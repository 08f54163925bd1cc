#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/allocation.h"
#include "model/run.h"
#include "slurm/plugin.h"

// What the gate reads of a job and does to it. All of it needs the job write lock.
namespace tollgate::slurm {

/// Nothing for a job that is running already.
[[nodiscard]] std::optional<Allocation> read_allocation(const tg_record& job);

/// It starts at the job's last resize.
[[nodiscard]] Run run_without_tres(const tg_run& facts);

/// It may be called only while Slurm counts the job's allocated TRES. The run's `user` is empty without accounting.
[[nodiscard]] Run read_starting_run(tg_record& job);

/// See forecast/admitted.h.
[[nodiscard]] std::string_view admitted_with(const tg_record& job);
void keep_admitted(tg_request& message, std::string_view admitted);
void keep_admitted(tg_record& job, std::string_view admitted);

/// Leaves the rate where the job's nodes will find it; see kRateVariable.
void tell_rate(tg_record& job, std::string_view rate);

}  // namespace tollgate::slurm
