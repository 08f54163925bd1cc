#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "budget/budgets.h"

// What `tollgate balance` shows, from the controller and from the ledger alike.
namespace tollgate {

/// A time, with the zone that it is shown in.
struct ZonedTime {
  /// Instant::max() stands for never, as it does in a Grant.
  Instant instant = Instant::max();
  TimeZone zone = {};

  [[nodiscard]] bool is_never() const { return instant == Instant::max(); }
};

/// One account in one unit.
struct BalanceRow {
  /// The present period of a grant.
  struct ValidGrant {
    std::int64_t number = 0;
    ZonedTime from;
    ZonedTime to;
    Fraction granted;
    Fraction left;
    Fraction held;
    Fraction overdraft;
    /// With commas between several.
    std::string partition;
    std::int64_t rank = 0;
    std::string cluster = {};
  };
  struct UpcomingGrant {
    std::int64_t number = 0;
    ZonedTime from;
    ZonedTime to;
    Fraction granted;
  };
  struct Member {
    std::string user;
    /// Of the account's valid grants.
    Fraction used;
    std::optional<Fraction> share;
    /// A share may count from another time than those grants. Release 0.1.0 sends neither of these.
    std::optional<Fraction> share_used = std::nullopt;
    ZonedTime share_from = {};
  };
  /// The least that the account, its parents and the user's share allow, as in Funds.
  struct Limit {
    Fraction spendable;
    std::string holder;
    Funds::HolderKind holder_kind = Funds::HolderKind::account_above;
  };

  std::string account;
  std::string unit;
  Fraction granted;
  Fraction used;
  Fraction held;
  Fraction available;
  bool has_grants = false;
  /// Absent where no budget applies.
  std::optional<Limit> limit = std::nullopt;
  ZonedTime runs_out = {};
  /// In the order in which they pay.
  std::vector<ValidGrant> grants = {};
  std::vector<UpcomingGrant> upcoming = {};
  /// By cluster, where several share the funds.
  std::map<std::string, Fraction> held_on = {};
  /// Absent for those who may not see them.
  std::optional<std::vector<Member>> members = std::nullopt;

  [[nodiscard]] Fraction balance() const { return granted - used; }
};

struct Balances {
  /// One of the asker's latest.
  struct Charge {
    std::string job;
    std::string account;
    ZonedTime end;
    Fraction amount;
    std::string unit;
  };

  std::vector<BalanceRow> rows = {};
  std::vector<Charge> charges = {};
};

struct BalanceView {
  /// Whose share is shown.
  std::string user;
  Instant now;
  TimeZone zone;
  bool counts_queued = false;
  /// The account's book with each member's use, for those who may see that.
  const Book* members = nullptr;
};

/// Adds a row for each of the account's units.
void add_balance_rows(Budgets& budgets, const std::string& account, const BalanceView& view,
                      std::vector<BalanceRow>& rows);

}  // namespace tollgate
