#include "job_submit/budgets/allowance_requests.h"

#include <algorithm>

namespace tollgate {
namespace {

constexpr std::chrono::seconds kUrgentAfterRelease{10};
constexpr std::size_t kMostWants = 1000;

}  // namespace

PotAmounts AllowanceRequests::needs_of(std::span<const std::uint32_t> ids, std::string_view partition, Instant now) {
  const std::vector<const MirroredJob*> components = queue_.claimants(ids);
  PotAmounts needs;
  for (const MirroredJob* job : components) {
    funds_.add_needs(job->claim, components.size() == 1 ? partition : "", now, needs);
  }
  return needs;
}

bool AllowanceRequests::admit(std::span<const std::uint32_t> ids, std::string_view partition, Instant now) {
  if (!funds_.is_shared() || queue_.allows(ids, needs_of(ids, partition, now), now)) {
    return true;
  }
  turned_away_[std::ranges::min(ids)] = {std::string(partition), queue_.claimants(ids).front()->claim.line};
  return false;
}

bool AllowanceRequests::is_hopeless(std::span<const std::uint32_t> ids, std::string_view partition, Instant now) {
  if (turned_away_.empty() || !funds_.is_shared()) {
    return false;
  }
  const std::vector<const MirroredJob*> components = queue_.claimants(ids);
  const auto is_alike = [&](const auto& it) { return it.second.line == components.front()->claim.line; };
  return !components.empty() && std::ranges::any_of(turned_away_, is_alike) &&
         !queue_.allows(ids, needs_of(ids, partition, now), now);
}

void AllowanceRequests::begin_review() {
  dearest_.clear();
  claims_seen_.clear();
  for (auto& [id, job] : turned_away_) {
    job.needs.reset();
    job.is_new = false;
  }
}

bool AllowanceRequests::note_waiting(std::span<const std::uint32_t> ids, bool is_parked, Instant now) {
  const MirroredJob* first = queue_.find(ids.front());
  if (!funds_.is_shared() || first == nullptr) {
    return false;
  }
  if (const auto found = turned_away_.find(ids.front());
      found != turned_away_.end() && found->second.urgent_until > now) {
    TurnedAway& job = found->second;
    job.needs = needs_of(ids, job.partition, now);
    const bool stays = is_parked && !queue_.allows(ids, *job.needs, now);
    if (!stays) {
      job.urgent_until = std::min(job.urgent_until, now + kUrgentAfterRelease);
    }
    return stays;
  }
  const KeptClaim& claim = first->claim;
  if (!claims_seen_.emplace(claim.user, claim.line, claim.costs.get()).second) {
    return false;
  }
  PotAmounts needs = needs_of(ids, "", now);
  std::vector<Pot> pots;
  std::ranges::for_each(needs, [&](const auto& it) { pots.push_back(it.first); });
  if (!pots.empty()) {
    PotAmounts& dearest = dearest_[pots];
    dearest = std::max(dearest, needs);
  }
  return false;
}

void AllowanceRequests::end_review() {
  std::erase_if(turned_away_, [](const auto& it) { return !it.second.needs && !it.second.is_new; });
  wants_.clear();
  for (const auto& [id, job] : turned_away_) {
    if (job.needs) {
      wants_.push_back({true, *job.needs});
    }
  }
  for (const auto& [pots, needs] : dearest_) {
    wants_.push_back({false, needs});
  }
  wants_.resize(std::min(wants_.size(), kMostWants));
}

}  // namespace tollgate
