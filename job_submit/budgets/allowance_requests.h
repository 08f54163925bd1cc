#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "job_submit/budgets/queue_mirror.h"

namespace tollgate {

/// Where clusters share funds: the jobs that fit those, but need more than this cluster is allowed. A job is *turned
/// away* if it finds that out when it has its nodes. It is for one thread at a time.
class AllowanceRequests {
 public:
  AllowanceRequests(AccountFunds& funds, QueueMirror& queue) : funds_(funds), queue_(queue) {}

  /// Whether the components of a job that has its nodes may start. If not, it counts as turned away.
  [[nodiscard]] bool admit(std::span<const std::uint32_t> ids, std::string_view partition, Instant now);
  /// Whether it would only be turned away, like another of its account that waits already.
  [[nodiscard]] bool is_hopeless(std::span<const std::uint32_t> ids, std::string_view partition, Instant now);

  // A review passes each waiting job whose funds are there to `note_waiting`, between the other two.

  void begin_review();
  /// Whether the job is to stay parked for its allowance.
  [[nodiscard]] bool note_waiting(std::span<const std::uint32_t> ids, bool is_parked, Instant now);
  void end_review();

  /// As of the last review.
  [[nodiscard]] const std::vector<Want>& wants() const { return wants_; }

 private:
  struct TurnedAway {
    std::string partition;
    const Budgets::Line* line = nullptr;
    /// A job that has not started by then has lost its nodes to another.
    Instant urgent_until = Instant::max();
    /// Absent until this review has met it.
    std::optional<PotAmounts> needs = std::nullopt;
    bool is_new = true;
  };

  [[nodiscard]] PotAmounts needs_of(std::span<const std::uint32_t> ids, std::string_view partition, Instant now);

  AccountFunds& funds_;
  QueueMirror& queue_;
  /// By the id of each one's first component.
  std::map<std::uint32_t, TurnedAway> turned_away_;
  /// The dearest job that waits for nodes, of those that draw on the same pots.
  std::map<std::vector<Pot>, PotAmounts> dearest_;
  std::set<std::tuple<const void*, const void*, const void*>> claims_seen_;
  std::vector<Want> wants_;
};

}  // namespace tollgate
