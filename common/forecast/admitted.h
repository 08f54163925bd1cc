#pragma once

#include <string>
#include <string_view>

#include "forecast/forecaster.h"
#include "model/allocation.h"
#include "model/user.h"

// The most that a job was forecast to get when it was admitted, as a text that Slurm keeps with the job. Slurm changes
// a waiting job's record and the cluster may change too, so a later forecast can differ from the one that was judged.
namespace tollgate {

/// The most that the job may get in each of its partitions, as text. Empty if the cluster has none of them.
[[nodiscard]] std::string admitted_forecast(const Request& job, const Owner& owner, Forecaster& forecaster);

/// `admitted`, raised wherever an update from `before` to `after` raises the forecast. Empty if it was.
[[nodiscard]] std::string admitted_after_update(std::string_view admitted, const Request& before, const Request& after,
                                                const Owner& owner, Forecaster& forecaster);

/// The reservation that the job was admitted with; empty if it had none.
[[nodiscard]] std::string admitted_reservation(std::string_view admitted);

/// The times that a job was admitted with. Each is absent if it is not known.
struct AdmittedTimes {
  /// The most that Slurm could give a job that came with no limit.
  std::optional<std::chrono::minutes> limit;
  std::optional<std::chrono::minutes> over_time;
};
[[nodiscard]] AdmittedTimes admitted_times(std::string_view admitted, std::string_view partition);

/// Lowers the forecast to `admitted`. Text that cannot be read changes nothing.
void lower_to_admitted(Forecast& forecast, std::string_view admitted, std::string_view partition);

/// `forecast` with each range that the allocation settles narrowed to its value.
[[nodiscard]] Forecast as_allocated(Forecast forecast, const Allocation& allocation);

}  // namespace tollgate
