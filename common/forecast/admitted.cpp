#include "forecast/admitted.h"

#include <algorithm>
#include <map>

#include "core/work.h"
#include "model/defaults.h"

namespace tollgate {
namespace {

/// By partition: each quantity, and then these two in minutes. The time is 0 for a job that came with a limit, since
/// Slurm raises none.
constexpr std::size_t kTime = kQuantityCount;
constexpr std::size_t kOverTime = kQuantityCount + 1;
using Maxima = std::map<std::string, std::array<Fraction, kOverTime + 1>, std::less<>>;

/// The job's reservation, if it has one, follows this.
constexpr char kReservationMark = '\n';

std::string with_reservation(const std::string& maxima, std::string_view reservation) {
  return maxima.empty() || reservation.empty() ? maxima : maxima + kReservationMark + std::string(reservation);
}

Maxima maxima_of(const Request& job, const Owner& owner, Forecaster& forecaster, bool keeps_time) {
  Maxima maxima;
  Forecaster::Forecasts& forecasts = forecaster.of(job);
  for (const std::string& name : effective_partitions(job, forecaster.cluster())) {
    if (const Partition* partition = forecaster.cluster().find_partition(name)) {
      std::ranges::transform(forecasts.in(*partition).ranges, maxima[name].begin(), &Range::most);
      maxima[name][kTime] = keeps_time ? effective_time(job, forecaster.cluster(), owner, *partition).count() : 0;
      maxima[name][kOverTime] = partition->over_time.count();
    }
  }
  return maxima;
}

/// No partition's name has a comma or a space.
std::string format_maxima(const Maxima& maxima) {
  std::string text;
  for (const auto& [partition, quantities] : maxima) {
    text.append(text.empty() ? "" : " ").append(partition);
    std::ranges::for_each(quantities, [&](const Fraction& most) { text.append(",").append(most.exact()); });
  }
  return text;
}

Maxima parse_maxima(std::string_view text) {
  spend(Work::parsed_text, text.size());
  Maxima maxima;
  for (const std::string& entry : split(text.substr(0, text.find(kReservationMark)), ' ')) {
    const Names pieces = split(entry, ',');
    // Release 0.1.0 kept no times.
    if (pieces.size() != kQuantityCount + 1 && pieces.size() != kOverTime + 2) {
      return {};
    }
    for (std::size_t index = 0; index + 1 < pieces.size(); ++index) {
      const auto most = parse_fraction(pieces[index + 1]);
      if (!most) {
        return {};
      }
      maxima[pieces.front()].at(index) = *most;
    }
  }
  return maxima;
}

}  // namespace

std::string admitted_forecast(const Request& job, const Owner& owner, Forecaster& forecaster) {
  return with_reservation(format_maxima(maxima_of(job, owner, forecaster, !job.time_limit)),
                          job.reservation.value_or(""));
}

std::string admitted_after_update(std::string_view admitted, const Request& before, const Request& after,
                                  const Owner& owner, Forecaster& forecaster) {
  const Maxima kept = parse_maxima(admitted);
  if (kept.empty()) {
    return {};
  }
  const bool keeps_time = kept.begin()->second[kTime] != 0 || !after.time_limit;
  const Maxima was = maxima_of(before, owner, forecaster, keeps_time);
  Maxima maxima = maxima_of(after, owner, forecaster, keeps_time);
  for (auto& [partition, is] : maxima) {
    if (!kept.contains(partition) || !was.contains(partition)) {
      continue;
    }
    for (std::size_t index = 0; index < is.size(); ++index) {
      const Fraction& earlier = kept.at(partition).at(index);
      const bool is_raised = is.at(index) > was.at(partition).at(index);
      if (!is_raised || earlier > is.at(index)) {
        is.at(index) = earlier;
      }
    }
  }
  // Slurm takes a reservation that has ended off the job, and no later update is judged for that loss.
  const bool keeps_reservation = after.reservation == before.reservation;
  return with_reservation(format_maxima(maxima),
                          keeps_reservation ? admitted_reservation(admitted) : after.reservation.value_or(""));
}

std::string admitted_reservation(std::string_view admitted) {
  const std::size_t mark = admitted.find(kReservationMark);
  return mark == std::string_view::npos ? "" : std::string(admitted.substr(mark + 1));
}

AdmittedTimes admitted_times(std::string_view admitted, std::string_view partition) {
  const Maxima maxima = parse_maxima(admitted);
  AdmittedTimes times;
  if (const auto found = maxima.find(partition); found != maxima.end()) {
    times.over_time = std::chrono::minutes(found->second[kOverTime].to_integer());
    if (found->second[kTime] != 0) {
      times.limit = std::chrono::minutes(found->second[kTime].to_integer());
    }
  }
  return times;
}

void lower_to_admitted(Forecast& forecast, std::string_view admitted, std::string_view partition) {
  const Maxima maxima = parse_maxima(admitted);
  const auto found = maxima.find(partition);
  if (found == maxima.end()) {
    return;
  }
  for (std::size_t index = 0; index < kQuantityCount; ++index) {
    Range& range = forecast.ranges.at(index);
    range = {std::min(range.least, found->second.at(index)), std::min(range.most, found->second.at(index))};
  }
}

Forecast as_allocated(Forecast forecast, const Allocation& allocation) {
  const auto set = [&](Quantity quantity, const Fraction& value) { forecast[quantity] = {value, value}; };
  const auto ratio = [](std::int64_t above, std::int64_t below) {
    return below == 0 ? Fraction() : Fraction(above, below);
  };
  forecast.fits = true;
  set(Quantity::nodes, allocation.nodes);
  set(Quantity::cpus, allocation.cpus.total);
  set(Quantity::cpus_per_node, allocation.cpus.on_node);
  if (const auto& gpus = allocation.gpus) {
    set(Quantity::gpus, gpus->total);
    set(Quantity::gpus_per_node, gpus->on_node);
    set(Quantity::cpus_per_gpu, ratio(allocation.cpus.total, gpus->total));
  }
  if (const auto& memory = allocation.memory) {
    set(Quantity::memory, memory->total);
    set(Quantity::memory_per_node, memory->on_node);
    set(Quantity::memory_per_cpu, ratio(memory->total, allocation.cpus.total));
  }
  if (allocation.memory && allocation.gpus) {
    set(Quantity::memory_per_gpu, ratio(allocation.memory->total, allocation.gpus->total));
  }
  return forecast;
}

}  // namespace tollgate
