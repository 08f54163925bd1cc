#pragma once

#include <string>
#include <string_view>

#include "forecast/forecaster.h"
#include "model/allocation.h"

// The most that a job was forecast to get when it was admitted, as a text that Slurm keeps with the job. Slurm changes
// a waiting job's record and the cluster may change too, so a later forecast can differ from the one that was judged.
namespace tollgate {

/// Over all of the job's partitions. Empty if the cluster has none of them.
[[nodiscard]] std::string admitted_forecast(const Request& job, Forecaster& forecaster);

/// `admitted`, raised wherever an update from `before` to `after` raises the forecast. Empty if it was.
[[nodiscard]] std::string admitted_after_update(std::string_view admitted, const Request& before, const Request& after,
                                                Forecaster& forecaster);

/// Empty if the job had none.
[[nodiscard]] std::string admitted_reservation(std::string_view admitted);
/// The partition's, if the job had no time limit.
[[nodiscard]] std::optional<std::chrono::minutes> admitted_max_time(std::string_view admitted,
                                                                    std::string_view partition);

/// Lowers the forecast to `admitted`. Text that cannot be read changes nothing.
void lower_to_admitted(Forecast& forecast, std::string_view admitted, std::string_view partition);

/// `forecast` with each range that the allocation settles narrowed to its value.
[[nodiscard]] Forecast as_allocated(Forecast forecast, const Allocation& allocation);

}  // namespace tollgate
