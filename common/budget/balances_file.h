#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "budget/book.h"

// What the collector leaves for the controller: lines of JSON. After a header come the accounts' books, from which the
// controller works out a balance at any time, and then each user's latest charges. The readers throw std::exception.
namespace tollgate {

inline constexpr int kBalancesVersion = 2;
inline constexpr std::string_view kUserLineOpening = R"({"user":)";

/// For each segment of the journal, the bytes whose runs the books have.
using JournalPlace = std::map<std::string, std::int64_t>;

struct BalancesHeader {
  JournalPlace place;
  /// 0 unless clusters share the funds. Else it differs with each change to this cluster's allowances.
  std::int64_t token = 0;

  bool operator==(const BalancesHeader&) const = default;
};

[[nodiscard]] std::string format_balances_header(const BalancesHeader& header, std::size_t further_lines);
/// Checks that `further_lines` follow.
[[nodiscard]] BalancesHeader parse_balances_header(std::string_view line, std::size_t further_lines);

struct AccountLine {
  std::string account;
  std::string parent;
  Book book;
};

/// Members' use is left out for the time before `members_from`.
[[nodiscard]] std::string format_account_line(const std::string& account, std::string_view parent, const Book& book,
                                              Instant members_from);
/// Without `all_members`, the book has a user's own use only if that user has a share.
[[nodiscard]] AccountLine parse_account_line(std::string_view line, bool all_members);

struct LatestCharge {
  std::string job;
  std::string account;
  Instant end;
  Fraction amount;
  std::string unit;
};

/// How many of each user's latest charges are kept.
inline constexpr std::size_t kLatestCharges = 5;

[[nodiscard]] std::string format_user_line(const std::string& user, const std::vector<LatestCharge>& charges);
[[nodiscard]] std::string user_of_line(std::string_view line);
[[nodiscard]] std::vector<LatestCharge> parse_user_line(std::string_view line);

}  // namespace tollgate
