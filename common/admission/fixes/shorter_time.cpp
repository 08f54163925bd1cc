#include "admission/fixes/shorter_time.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"

namespace tollgate {
namespace {

/// No charge falls as the time limit grows, so halving finds the last that fits.
std::optional<std::chrono::minutes> longest_that_fits(const FitsAt& fits, const PricedJob& job,
                                                      std::chrono::minutes below) {
  using std::chrono::minutes;
  minutes good{0};
  while (below - good > minutes(1)) {
    // Most answers are far below the first bound, which may be no limit at all.
    const minutes middle = std::min(good + (below - good) / 2, 8 * (good + minutes(8)));
    if (fits(job, middle)) {
      good = middle;
    } else {
      below = middle;
    }
  }
  return good > minutes(0) ? std::optional(good) : std::nullopt;
}

}  // namespace

Names time_options_that_fit(const FitsAt& fits, const Rejudge& rejudge, Request asked, PricedJob job) {
  const std::optional<std::chrono::minutes> time_min = asked.time_min;
  for (auto limit = longest_that_fits(fits, job, kUnlimitedTime); limit; limit = longest_that_fits(fits, job, *limit)) {
    asked.time_limit = limit;
    asked.time_min = std::min(time_min, limit);
    std::optional<Request> judged = rejudge(asked);
    if (!judged || *judged == job.job()) {
      break;
    }
    job = PricedJob(std::move(*judged));
    if (fits(job, job.job().time_limit)) {
      const std::string time = format_slurm_duration(*limit);
      return time_min > limit ? Names{"--time=" + time, "--time-min=" + time} : Names{"--time=" + time};
    }
  }
  return {};
}

std::string time_advice_for_update(const FitsAt& fits, const PricedJob& job) {
  const auto limit = longest_that_fits(fits, job, job.job().time_limit.value_or(kUnlimitedTime));
  return limit ? fmt::format("It fits with TimeLimit={} or less.", format_slurm_duration(*limit)) : "";
}

}  // namespace tollgate
