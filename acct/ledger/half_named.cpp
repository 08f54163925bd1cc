#include "acct/ledger/half_named.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::string_view kBothIds = "add both JobID and JobIDRaw to sacct's --format";

std::size_t hash_of_times(Instant start, Instant end) {
  return (static_cast<std::size_t>(start.time_since_epoch().count()) << 32U) ^
         static_cast<std::size_t>((end - start).count());
}

bool is_task(std::string_view job) { return job.find('_') != std::string_view::npos; }

}  // namespace

void HalfNamedRuns::add(const FinishedRun& run) {
  if (!run.started || !(run.job.empty() || (run.raw_id == 0 && is_task(run.job)))) {
    return;
  }
  (run.job.empty() ? by_raw_id_ : by_label_).push_back(hash_of_times(run.start, run.end));
  starts_.from = std::min(starts_.from.value_or(run.start), run.start);
  starts_.to = std::max(starts_.to.value_or(run.start), run.start + std::chrono::seconds(1));
  add_once(clusters_, run.cluster);
}

void HalfNamedRuns::refuse_twins(Ledger& ledger, const std::vector<bool>& matched) {
  if (!starts_.from) {
    return;
  }
  std::ranges::sort(by_label_);
  std::ranges::sort(by_raw_id_);
  if (std::ranges::any_of(by_label_, [&](std::size_t it) { return std::ranges::binary_search(by_raw_id_, it); })) {
    throw bad_input(fmt::format("an array's task with only a JobID may also be there by its JobIDRaw; {}", kBothIds));
  }
  const auto look = [&](const SqlStatement& row) {
    const auto number = static_cast<std::size_t>(row.integer(0));
    const std::string_view job = row.text(1);
    const std::string_view cluster = row.text(2);
    const bool has_one_id = row.is_null(3) && row.text(4) == "import" && job.find('+') == std::string_view::npos;
    const bool is_here = cluster.empty() || contains(clusters_, "") || contains(clusters_, cluster);
    if (has_one_id && is_here && !(number < matched.size() && matched[number]) &&
        std::ranges::binary_search(is_task(job) ? by_raw_id_ : by_label_,
                                   hash_of_times(row.instant(5), row.instant(6)))) {
      throw bad_input(
          fmt::format("the ledger's job {} has the times of a run here, and may be the same task of an array under its "
                      "other id; {}",
                      job, kBothIds));
    }
  };
  ledger.scan(R"(id, job, cluster, raw_id, source, start, "end")", starts_, look);
}

}  // namespace tollgate::acct
