// Judges what has happened on a cluster by the guarantees in docs/guarantees.md. It shares no code with the product,
// and knows one kind of site: a CPU costs 1 a second, and there are limits on time and CPUs. Times are in seconds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace audit {

using Number = std::int64_t;

struct Site {
  Number most_time = 0;
  /// It does not apply in a reservation.
  Number most_cpus = 0;
  Number over_time = 0;
  Number kill_wait = 30;
  std::string free_partition;
  /// Each account's grants are a ceiling for those below it.
  std::map<std::string, std::string> parents;
};

struct Grant {
  std::string account;
  Number amount = 0;
  /// No later than when the controller can have known of it.
  Number at = 0;
};

struct Run {
  Number job = 0;
  std::string account;
  std::string partition;
  /// Empty while it runs.
  std::string state;
  Number cpus = 0;
  /// It holds something that the card has no price for.
  bool is_unpriced = false;
  bool is_reserved = false;
  Number start = 0;
  Number end = 0;
  /// As it now stands.
  Number time_limit = 0;
  /// How long it had run when its limit was last lowered.
  Number used_when_lowered = 0;
  std::optional<Number> max_cost;
};

struct WaitingJob {
  enum class Held : std::uint8_t { no, by_person, for_funds, by_gate, by_nobody };

  Number job = 0;
  std::string account;
  Held held = Held::no;
  /// Of a task, or of all components together, wherever it runs; absent if it has no bound.
  std::optional<Number> most_cost;
  /// Other jobs have just been preempted for it.
  bool has_preempted = false;
  /// Its owner has updated it since, and may have made it dearer.
  bool has_changed_since = false;
  /// The time limit that its owner last gave it, and the one that it has. Absent for none.
  std::optional<Number> asked_time;
  std::optional<Number> time_limit;
};

struct Charge {
  Number job = 0;
  Number start = 0;
  Number amount = 0;
};

struct Snapshot {
  Number now = 0;
  std::vector<Grant> grants;
  /// All so far.
  std::vector<Run> runs;
  std::vector<WaitingJob> waiting;
  /// Nothing has changed for long enough that the collector and the controller have caught up.
  bool is_settled = false;
  /// These are read only then: the ledger, and what the controller says that each account's jobs hold.
  std::vector<Charge> charges;
  std::map<std::string, Number> held;
  /// The submissions, updates and tries to start so far, and what the decision log has for them.
  Number requests = 0;
  Number log_lines = 0;
  Number state_bytes = 0;
};

/// It remembers which starts it has judged.
class Auditor {
 public:
  explicit Auditor(Site site) : site_(std::move(site)) {}

  /// A line for each breach, which opens with the guarantee's number.
  [[nodiscard]] std::vector<std::string> audit(const Snapshot& seen);

 private:
  [[nodiscard]] std::vector<std::string> line_of(std::string account) const;
  [[nodiscard]] Number rate_of(const Run& run) const;
  [[nodiscard]] Number charge_of(const Run& run) const;
  [[nodiscard]] Number hold_of(const Run& run, Number at) const;
  /// Absent if the account has no grant.
  [[nodiscard]] std::optional<Number> available(const Snapshot& seen, const std::string& account, Number at) const;

  void audit_start(const Snapshot& seen, const Run& run);
  void audit_charges(const Snapshot& seen);
  void audit_holds(const Snapshot& seen);
  void audit_waiting(const Snapshot& seen, const WaitingJob& job);
  void audit_disk(const Snapshot& seen);
  void report(int guarantee, Number job, const std::string& what);

  Site site_;
  std::set<std::pair<Number, Number>> judged_;
  std::vector<std::string> breaches_;
};

}  // namespace audit
