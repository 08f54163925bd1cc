#pragma once

#include <map>
#include <set>
#include <string>

#include "core/fraction.h"
#include "core/result.h"
#include "model/cluster.h"

// Slurm's TRESBillingWeights, read back into a rate card's terms.
namespace tollgate::cli {

/// Prices by a rate card's keys.
using PriceTable = std::map<std::string, Fraction>;

/// An untyped GPU is "".
[[nodiscard]] std::set<std::string> gpu_types_of(const Partition& partition);

/// "gpu" for "gpu:a100". Empty for a key that is not of a typed GRES.
[[nodiscard]] std::string plain_gres_of(const std::string& key);

/// Each weight as it stands. `weights` may be empty.
Result<PriceTable> parse_weights(const std::string& weights);

/// The prices that charge what Slurm bills under `weights`; under MAX_TRES, only for a run with one type of each GRES.
Result<PriceTable> prices_like(const std::string& weights, const Partition& partition, BillingMode mode);

/// Whether both bill every job in the partition the same, however they are spelt. Unreadable weights never do.
[[nodiscard]] bool bill_alike(const std::string& first, const std::string& second, const Partition& partition,
                              BillingMode mode);

}  // namespace tollgate::cli
