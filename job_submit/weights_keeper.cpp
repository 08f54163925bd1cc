#include "job_submit/weights_keeper.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate {
namespace {

/// Each try takes Slurm's write locks and puts an error in its log.
constexpr std::chrono::minutes kRetryRejectedAfter{1};

}  // namespace

std::vector<PartitionWeights> WeightsKeeper::with_restored(std::vector<PartitionWeights> wanted,
                                                           const std::map<std::string, std::string>& live) {
  std::erase_if(replacements_, [&](const auto& entry) {
    return !live.contains(entry.first) || live.at(entry.first) != entry.second.after;
  });
  for (const auto& [partition, replacement] : replacements_) {
    if (std::ranges::find(wanted, partition, &PartitionWeights::partition) == wanted.end()) {
      wanted.push_back({partition, replacement.before});
    }
  }
  return wanted;
}

unsigned WeightsKeeper::repair(const std::vector<PartitionWeights>& wanted,
                               const std::map<std::string, std::string>& live, Instant now) {
  unsigned repairs = 0;
  std::map<std::string, Rejection> rejections;
  for (const auto& [partition, weights] : with_restored(wanted, live)) {
    const auto current = live.find(partition);
    if (current == live.end() || current->second == weights) {
      continue;
    }
    const auto earlier = rejections_.find(partition);
    if (earlier != rejections_.end() && earlier->second.weights == weights &&
        abs(now - earlier->second.at) < kRetryRejectedAfter) {
      rejections.insert(*earlier);
    } else if (const Result<> taken = set_weights_(partition, weights); !taken) {
      const std::string text = fmt::format(R"(Slurm rejects TRESBillingWeights="{}" for partition {}: {})", weights,
                                           partition, taken.error().text());
      log_.error(text);
      rejections[partition] = {weights, text, now};
    } else {
      log_.info(fmt::format(R"(billing weights of partition {} set to "{}" from "{}")", partition, weights,
                            printable(current->second)));
      replacements_.try_emplace(partition, Replacement{current->second, {}}).first->second.after = weights;
      ++repairs;
    }
  }
  rejections_ = std::move(rejections);
  return repairs;
}

Names WeightsKeeper::problems() const {
  Names lines;
  for (const auto& [partition, rejection] : rejections_) {
    lines.push_back(rejection.text);
  }
  return lines;
}

}  // namespace tollgate
