#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "pricing/quote/quote.h"

// The longest time limit with which a job's cost stays within a bound, which is its --max-cost or its funds.
namespace tollgate {

/// Whether the job is within the bound if it has that time limit, or its own where none is given.
using FitsAt = std::function<bool(const PricedJob&, std::optional<std::chrono::minutes>)>;

/// What the rules make of a request; nothing if they refuse it.
using Rejudge = std::function<std::optional<Request>(const Request&)>;

/// --time, and --time-min if that must come down too; empty if no limit fits. The rules made `job` of `asked`. They may
/// treat a shorter job differently, so the limit is proved by judging it.
[[nodiscard]] Names time_options_that_fit(const FitsAt& fits, const Rejudge& rejudge, Request asked, PricedJob job);

/// "It fits with TimeLimit=02:00:00 or less.", for a job as an update would leave it. Empty if no limit fits.
[[nodiscard]] std::string time_advice_for_update(const FitsAt& fits, const PricedJob& job);

}  // namespace tollgate
