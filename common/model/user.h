#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fraction.h"
#include "core/text.h"
#include "model/time_limit.h"

namespace tollgate {

/// A user's right to one account, in one partition or in all.
struct Association {
  std::string account;
  /// Empty for all partitions.
  std::string partition;
  /// The QOS that Slurm gives a job that names none.
  std::string default_qos;
  Names qos;
  /// Its own, or those that it inherits.
  WallLimits walls = {};
};

/// The top of Slurm's tree. An account with no known parent is below it.
inline constexpr std::string_view kRootAccount = "root";

/// "account physics". A job has an empty one where its owner has no association.
[[nodiscard]] std::string describe_account(std::string_view name);

/// An account's budget in one unit, as it bears on one user's job in one partition.
struct Funds {
  enum class HolderKind : std::uint8_t { own_account, account_above, share };

  Fraction granted;
  Fraction used;
  Fraction balance;
  /// The least that the account, each parent with a grant, and the user's share allow.
  Fraction available;
  /// Which of those that is, in words such as "account physics". A share's begin with its user's name.
  std::string holder;
  HolderKind holder_kind = HolderKind::own_account;
  /// False while the controller has no balances. Nothing is available then, and the other amounts mean nothing.
  bool is_known = true;
};

struct JobCounts {
  std::int64_t jobs = 0;
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
};

/// A user's other jobs.
struct UserQueue {
  JobCounts running;
  JobCounts pending;
  std::int64_t submitted_last_minute = 0;
};

/// A job's owner. Each fact is asked for only when a rule reads it, so a policy pays for no others. None may block.
class Owner {
 public:
  virtual ~Owner() = default;

  /// Absent, like `groups`, while the name service has not answered.
  [[nodiscard]] virtual std::optional<std::string> name() const = 0;
  /// Unix groups, the primary one first.
  [[nodiscard]] virtual std::optional<Names> groups() const = 0;
  /// Root, SlurmUser, or an operator or admin in Slurm's database.
  [[nodiscard]] virtual bool is_operator() const = 0;
  /// Empty for a user whom the accounting database does not know.
  [[nodiscard]] virtual std::string default_account() const = 0;
  /// The association for that partition, else the one for all partitions.
  [[nodiscard]] virtual std::optional<Association> association(std::string_view account,
                                                               std::string_view partition) const = 0;
  /// Absent where no budget applies.
  [[nodiscard]] virtual std::optional<Funds> funds(std::string_view account, std::string_view partition,
                                                   std::string_view unit) const = 0;
  [[nodiscard]] virtual UserQueue queue() const = 0;
};

/// Asks the owner for an association, and counts that work.
[[nodiscard]] std::optional<Association> association_of(const Owner& owner, std::string_view account,
                                                        std::string_view partition);

/// A user away from the controller.
struct User {
  std::string name;
  Names groups;
  bool is_operator = false;
  std::string default_account;
  std::vector<Association> associations;
  /// These two are stated for a simulation, and hold for all of the user's accounts.
  std::optional<Funds> funds = std::nullopt;
  UserQueue queue = {};
  /// Asks the controller, in place of `funds`.
  std::function<std::optional<Funds>(std::string_view account, std::string_view partition, std::string_view unit)>
      live_funds = nullptr;
};

/// An owner whose facts are all at hand.
class KnownOwner final : public Owner {
 public:
  explicit KnownOwner(User user) : user_(std::move(user)) {}

  [[nodiscard]] std::optional<std::string> name() const override { return user_.name; }
  [[nodiscard]] std::optional<Names> groups() const override { return user_.groups; }
  [[nodiscard]] bool is_operator() const override { return user_.is_operator; }
  [[nodiscard]] std::string default_account() const override { return user_.default_account; }
  [[nodiscard]] std::optional<Association> association(std::string_view account,
                                                       std::string_view partition) const override;
  [[nodiscard]] std::optional<Funds> funds(std::string_view account, std::string_view partition,
                                           std::string_view unit) const override;
  [[nodiscard]] UserQueue queue() const override { return user_.queue; }

 private:
  User user_;
};

}  // namespace tollgate
