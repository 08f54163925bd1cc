#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.h"
#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"
#include "core/yaml_document.h"
#include "expr/expression.h"
#include "expr/vocabulary.h"
#include "model/run.h"
#include "policy/load/keys.h"

namespace tollgate {

struct ClusterReference;

/// What a rate card's expressions can read.
enum class BillingSlot : std::uint8_t {
  partition,
  start,
  account,
  qos,
  user,
  state,
  cpus,
  memory,
  nodes,
  gpus,
  gpu_type,
  gpu_types,
  tres,
  elapsed,
  reservation,
};

struct BillingVariable {
  std::string_view name;
  Type type;
  std::string_view description;
  BillingSlot slot;
};

/// A stretch of the day on the site's clock. It runs past midnight if `until` is not after `from`.
struct DailyWindow {
  std::chrono::seconds from;
  std::chrono::seconds until;
};

/// Which runs a price or a factor is for. An empty list admits all.
struct RunCondition {
  Names partitions;
  /// Slurm keeps accounts and QOS in lower case, and so do these.
  Names accounts;
  Names qos;
  Names users;
  Names states;
  Names reservations;
  /// In lower case too.
  Names clusters;
  std::vector<DailyWindow> times_of_day;
  std::vector<cctz::weekday> weekdays;
  std::optional<Expression> when;
};

/// What one of a resource costs for an hour; for memory, one GiB.
struct Rate {
  /// As Slurm names it, in lower case: "cpu", "mem", "gres/gpu:h100".
  std::string tres;
  Fraction price;
  /// Added to the largest term under `combine: max`, instead of competing with it.
  bool added = false;
  Span span;
};

using Rates = std::vector<Rate>;

enum class Combine : std::uint8_t { sum, max };

struct Rounding {
  enum class Direction : std::uint8_t { down, up, nearest };

  Direction direction = Direction::nearest;
  /// The result is a multiple of this; seconds, for a time.
  Fraction step = 1;
  Span span;
};

/// What a price takes from its card, and a card from `billing`, unless it says otherwise.
struct Terms {
  std::string unit;
  Combine combine = Combine::sum;
  std::chrono::seconds minimum_time{0};
  Fraction minimum_charge;
  Span minimum_span;
  std::optional<Rounding> round_per_hour;
  std::optional<Rounding> round_time;
  std::optional<Rounding> round_charge;
};

struct Price {
  Span span;
  RunCondition condition;
  Terms terms;
  /// `per_hour` where that is a table, and `plus`.
  Rates rates;
  /// `per_hour` where that is an expression.
  std::optional<Expression> formula;
  /// What Slurm is to bill by, in place of `rates`.
  std::optional<Rates> weights;
};

struct Factor {
  Span span;
  /// May be empty.
  std::string name;
  RunCondition condition;
  Expression times;
};

struct Card {
  Span span;
  /// Absent for a card that has always been in force.
  std::optional<Instant> from;
  std::vector<Price> prices;
  std::vector<Factor> factors;
};

struct BudgetTerms {
  enum class WhenShort : std::uint8_t { wait, refuse, allow };

  WhenShort when_short = WhenShort::wait;
  bool is_short_without_grant = false;
  Span span = {};

  /// The way that is in effect on a cluster. Only the gate can make a job wait.
  [[nodiscard]] WhenShort when_short_on(bool has_gate) const {
    return when_short == WhenShort::wait && !has_gate ? WhenShort::refuse : when_short;
  }
};

/// A policy's `billing` section.
struct Billing {
  /// The unit of prices that name none.
  std::string unit;
  Fraction slurm_scale = 1;
  /// Whether the controller keeps Slurm's weights equal to the card.
  bool keeps_weights = true;
  bool quotes = false;
  bool receipts = false;
  std::optional<BudgetTerms> budgets;
  /// Empty for the usual file.
  std::string ledger;
  /// How many of a GRES such as "gres/shard" or "gres/shard:a100" make one GPU.
  TresCounts shares_per_gpu;
  /// Oldest first.
  std::vector<Card> cards;

  /// Null before the first card.
  [[nodiscard]] const Card* card_at(Instant instant) const;
  [[nodiscard]] bool names_clusters() const;
  /// The GPUs that the shards or MPS in `tres` amount to. It fills Run::gpu_shares.
  [[nodiscard]] TresCounts gpu_shares_in(const TresCounts& tres) const;
};

[[nodiscard]] bool reads_slot(const Expression& expression, BillingSlot slot);
/// Whether any condition, formula or factor of the card reads that variable.
[[nodiscard]] bool reads_slot(const Card& card, BillingSlot slot);

/// Checks and compiles the section. The result is meaningless if errors were added to `diagnostics`.
[[nodiscard]] std::shared_ptr<const Billing> load_billing(const YamlNode& node, const Vocabulary& constants,
                                                          std::vector<ClusterReference>& references,
                                                          Diagnostics& diagnostics);

/// The maps that make up the section. The first is "billing" itself.
[[nodiscard]] std::span<const Section> billing_sections();

[[nodiscard]] const std::vector<BillingVariable>& billing_variables();

}  // namespace tollgate
