#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/instant.h"
#include "core/result.h"
#include "core/text.h"
#include "job_submit/output/log.h"
#include "pricing/weights/weights.h"

namespace tollgate {

/// Sets the billing weights of the partitions whose weights differ from the card's, and puts back those of a partition
/// for which there are none any more.
class WeightsKeeper {
 public:
  using SetWeights = std::function<Result<>(const std::string& partition, const std::string& weights)>;

  WeightsKeeper(SetWeights set_weights, Log log) : set_weights_(std::move(set_weights)), log_(std::move(log)) {}

  /// `live` has each partition's weights in Slurm. Gives the number of partitions that were set.
  unsigned repair(const std::vector<PartitionWeights>& wanted, const std::map<std::string, std::string>& live,
                  Instant now);

  /// A line for each partition whose weights Slurm would not take.
  [[nodiscard]] Names problems() const;

 private:
  struct Rejection {
    std::string weights;
    std::string text;
    Instant at;
  };

  struct Replacement {
    std::string before;
    std::string after;
  };

  /// `wanted`, and the earlier weights of each other partition that still has those of a card.
  std::vector<PartitionWeights> with_restored(std::vector<PartitionWeights> wanted,
                                              const std::map<std::string, std::string>& live);

  SetWeights set_weights_;
  Log log_;
  std::map<std::string, Rejection> rejections_;
  std::map<std::string, Replacement> replacements_;
};

}  // namespace tollgate
