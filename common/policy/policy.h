// policy/ turns the policy file into a checked Policy. Start with Policy below and rule.h. load/ reads the YAML,
// fields/ is what rules can read and write, billing/ has the rate cards, and lint/ finds likely mistakes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/diagnostic.h"
#include "core/fraction.h"
#include "core/instant.h"
#include "expr/vocabulary.h"
#include "policy/rule.h"
#include "policy/rule_index.h"

namespace tollgate {

inline constexpr std::int64_t kPolicyVersion = 1;

struct Billing;
struct BudgetTerms;

struct GpuType {
  /// In MiB.
  std::optional<Fraction> memory;
  /// How much of a whole GPU it is.
  Fraction share = 1;
};

/// A name that the policy expects the cluster to have.
struct ClusterReference {
  enum class Use : std::uint8_t {
    tested,
    /// A rule puts it into jobs.
    written,
    /// It is a key of a table, which may well have rows to spare.
    table_key,
    /// A rule puts it into some jobs, from a table or one side of a `?:`.
    table_value,
  };
  NameKind kind;
  std::string name;
  Span span;
  Use use = Use::tested;
  /// The clusters that its rule or price is for; empty for all.
  Names clusters = {};
};

/// Notes that the references from position `first` on are only for those clusters, unless they say so already.
void keep_to_clusters(std::vector<ClusterReference>& references, std::size_t first, const Names& clusters);

/// The clusters that a condition's `match` is for; empty for all.
[[nodiscard]] Names clusters_of(const Condition& condition);
/// The same for the innermost of a rule's conditions that names any.
[[nodiscard]] Names clusters_of(const Rule& rule);

/// How much of the decision log is kept.
struct LogRetention {
  std::int64_t days = 30;
  std::int64_t mebibytes = 1024;
};

/// A table whose file a program rewrites. That file is no part of the policy; see load/live_tables.h.
struct LiveTable {
  std::string name;
  /// From the policy's folder.
  std::string file;
  std::optional<std::chrono::seconds> max_age;
};

/// A checked policy. It never changes once loaded.
struct Policy {
  std::string site;
  /// Ends every refusal; may be empty.
  std::string help;
  TimeZone zone;
  /// The top-level `on_error`, which also governs faults outside any rule.
  bool accept_on_error = false;
  std::map<std::string, GpuType, std::less<>> gpu_types;
  /// The partitions among which --gpu-mem may choose for a job that names none.
  Names gpu_mem_partitions;
  /// The constants that every expression sees (`tables`, `gpu_types`) and the zone.
  Vocabulary constants;
  std::vector<LiveTable> live_tables;
  /// The top-level `let`, in order.
  std::vector<std::pair<std::string, Expression>> definitions;
  /// Every rule in file order, also those in groups.
  std::vector<Rule> rules;
  RuleIndex index;
  /// A rule reads the owner's other jobs, anywhere.
  bool reads_queue = false;
  /// A rule reads a total over a heterogeneous job.
  bool reads_totals = false;
  /// Null without a `billing` section.
  std::shared_ptr<const Billing> billing;
  std::vector<ClusterReference> references;
  LogRetention log_retention;
  /// `accept_warnings`: ids, and kinds.
  Names accepted_warnings;
  /// The policy's own file.
  std::shared_ptr<const Source> source;

  /// Whether it stands in an included file, which other clusters may share.
  [[nodiscard]] bool is_included(const Span& span) const { return span.source != source; }

  [[nodiscard]] bool accepts(const Diagnostic& diagnostic) const;
  [[nodiscard]] Diagnostics without_accepted(Diagnostics diagnostics) const;

  /// Null unless `billing` has them.
  [[nodiscard]] const BudgetTerms* budgets() const;
  /// The controller must keep count of the queued jobs.
  [[nodiscard]] bool counts_jobs() const { return reads_queue || budgets() != nullptr; }

  /// The first enforced rule with a limit that rests on the forecast; null if there is none.
  [[nodiscard]] const Rule* first_limit_on_allocation() const {
    const auto found = std::ranges::find_if(rules, [](const Rule& rule) {
      return rule.mode == Mode::enforce &&
             std::ranges::any_of(rule.limits, [](const Limit& limit) { return limit.field->has_range(); });
    });
    return found == rules.end() ? nullptr : &*found;
  }
};

}  // namespace tollgate
