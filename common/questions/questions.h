// questions/ has what users may ask the controller, and who may see what. message.h has how a question travels.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/result.h"
#include "core/text.h"

namespace tollgate {

enum class Standing : std::uint8_t { user, coordinator, operator_of_slurm };

/// The user whom Slurm vouches for.
struct Asker {
  std::uint32_t uid = 0;
  std::string name;
  bool is_operator = false;
  /// Each with whether they coordinate it. Slurm lists the accounts below a coordinator's too.
  std::map<std::string, bool> accounts;

  [[nodiscard]] Standing standing() const;
  [[nodiscard]] Names coordinated_accounts() const;
  /// Its funds, as they bear on this user.
  [[nodiscard]] bool sees_balance_of(const std::string& account) const;
  /// Its grants, its statements, and the runs of all its members.
  [[nodiscard]] bool sees_all_of(const std::string& account) const;
  /// That user's decisions, funds and queue.
  [[nodiscard]] bool sees_user(std::uint32_t other) const { return is_operator || other == uid; }
};

struct Question {
  /// The controller answers from its memory. For the others it runs the command of that name on its own host.
  enum class Source : std::uint8_t { memory, policy, ledger, log };

  std::string_view name;
  Source source;
  Standing least = Standing::user;
  /// All that it takes besides --json. None names a file for the command to read or write on the controller's host.
  Names options = {};
  Names operators_options = {};
  /// Its --user is by default the asker.
  bool is_about_asker = false;
  /// Without this option, the command is no question.
  std::string_view needs = {};
  /// What makes its answer smaller.
  std::string_view narrowed_by = {};

  [[nodiscard]] bool takes(std::string_view option) const;
};

/// Null if there is none.
[[nodiscard]] const Question* find_question(std::string_view name);

/// The values of each option.
using GivenOptions = std::map<std::string, Names, std::less<>>;

/// An error that says why the asker may not ask this.
Result<> check_question(const Question& question, const Asker& asker, const GivenOptions& given = {});

}  // namespace tollgate
