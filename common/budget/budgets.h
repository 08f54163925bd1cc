#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "budget/balance.h"
#include "budget/claims.h"
#include "model/user.h"

namespace tollgate {

/// What a job pays or holds.
struct Amount {
  std::string_view user;
  std::string_view partition;
  std::string_view unit;
  /// Absent for a job that waits.
  std::optional<Instant> start;
  Fraction value;
  /// Empty for the local one.
  std::string_view cluster = {};
};

/// All accounts, with what jobs hold of them. Balances are kept until something changes. It is for one thread at a
/// time.
class Budgets {
 public:
  class Account {
   public:
    std::string name;
    std::string parent;
    /// Never null.
    std::shared_ptr<const Book> book = std::make_shared<const Book>();

   private:
    friend class Budgets;

    /// Amounts are kept by start, since a later grant may begin between two of them. The key's own `start` is not used.
    struct Amounts {
      Sum total;
      std::map<Instant, Fraction> by_start;
    };
    enum Kind : std::uint8_t { charged, running, queued, kinds };

    /// The local one.
    std::string cluster_;
    std::array<std::map<UseKey, Amounts>, kinds> amounts_;
    /// What is held besides the running jobs of all clusters.
    enum class Besides : std::uint8_t { nothing, queued_jobs, others_allowances };
    /// By unit.
    std::map<std::pair<std::string, Besides>, Balance> balances_;
    Instant balances_from_;
  };
  /// An account and all above it. A job keeps the line that it had at its start.
  using Line = std::vector<Account*>;

  /// An account that never had a grant has nothing, instead of no budget.
  bool is_short_without_grant = false;
  /// Where the jobs run. It is to be set before any account is made.
  std::string cluster;

  /// Makes it if need be. It lasts as long as this object.
  Account& account(std::string_view name);
  /// Null if it has not been made.
  [[nodiscard]] Account* find(std::string_view name);
  /// With no `parent`, it keeps the one that it has.
  void set_book(std::string_view name, std::shared_ptr<const Book> book, std::string parent);
  [[nodiscard]] Line line_of(std::string_view name);

  /// A charge that the books lack. A negative amount takes it back, as it does a hold.
  static void add_charge(const Line& line, const Amount& amount) { add(line, Account::charged, amount); }
  static void add_hold(const Line& line, const Amount& amount) {
    add(line, amount.start ? Account::running : Account::queued, amount);
  }

  /// Valid until the next call. Throws ArithmeticError.
  static const Balance& balance(Account& account, std::string_view unit, Instant now, bool counts_queued);
  /// The charges that the book lacks, under its keys.
  [[nodiscard]] static Use charges_besides(const Account& account, Instant now);
  /// The units of the account's book, and of the charges and holds that the book lacks.
  [[nodiscard]] static Names units_of(const Account& account);
  /// Absent where no budget applies. With no `partition`, all grants count.
  [[nodiscard]] std::optional<Funds> funds(std::string_view name, std::string_view user,
                                           std::optional<std::string_view> partition, std::string_view unit,
                                           Instant now, bool counts_queued);

  // Where clusters share the funds.

  /// Those that a job draws on.
  [[nodiscard]] std::vector<Pot> pots_of(std::string_view name, std::string_view user, std::string_view partition,
                                         std::string_view unit, Instant now);
  /// What this cluster may still set aside: within its allowance, and leaving the others theirs.
  [[nodiscard]] Fraction allowed_of(const Pot& pot, Instant now);
  /// What its jobs hold of each pot, with the charges that the books lack.
  [[nodiscard]] PotAmounts held_here() const;

 private:
  static const Balance& balance_with(Account& account, std::string_view unit, Instant now, Account::Besides besides);
  static void add_held(const Account& account, PotAmounts& held);
  static void add(const Line& line, Account::Kind kind, const Amount& amount);
  static void sum_up(const Account& account, Account::Kind kind, Instant now, Use& use);

  std::unordered_map<std::string, Account> accounts_;
};

}  // namespace tollgate
