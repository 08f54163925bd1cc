#include "job_submit/budgets/repricing.h"

#include "job_submit/budgets/pacing.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

struct CopiedJob {
  std::uint32_t id;
  std::uint64_t revision;
  JobCopy copy;
};

std::vector<CopiedJob> copy_jobs(BudgetKeeper& keeper, std::span<const std::uint32_t> ids) {
  std::vector<CopiedJob> copies;
  const slurm::JobLock lock(slurm::JobLock::Kind::read);
  for (const std::uint32_t id : ids) {
    tg_record* job = lock ? slurm::plugin.find_job(id) : nullptr;
    const tg_queued_job queued = job != nullptr ? slurm::plugin.describe_queued(job) : tg_queued_job{};
    if (queued.state != TG_ENDED) {
      const std::uint64_t revision = keeper.books->queue.see(queued, current_instant()).revision;
      copies.push_back({id, revision, copy_job(*job)});
    }
  }
  return copies;
}

}  // namespace

void price_jobs(BudgetKeeper& keeper, const KeeperTerms& terms, const std::vector<std::uint32_t>& ids,
                const PolicyOfJob& policy_of) {
  in_stretches(ids, [&](std::span<const std::uint32_t> some) {
    for (CopiedJob& job : copy_jobs(keeper, some)) {
      const auto policy = policy_of(job.copy);
      if (!policy) {
        continue;
      }
      keeper.learn_line(job.copy.run.account);
      Claim claim = keeper.claim_for(std::move(job.copy), *policy, *terms.cluster);
      const auto books = keeper.books.lock();
      if (MirroredJob* known = books->queue.find(job.id); known != nullptr && known->revision == job.revision) {
        books->queue.set_claim(*known, std::move(claim), terms.number, current_instant());
      }
    }
  });
}

}  // namespace tollgate
