#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "acct/budget/grants.h"
#include "budget/balance.h"

// What receivers that opt in are told of budgets.
namespace tollgate::acct {

struct Event {
  /// The same whenever it is found, so that it is entered once.
  std::string key;
  /// "grant", "lapse" or "threshold"; or one of notices.h.
  std::string kind;
  std::string account;
  Instant at;
  nlohmann::ordered_json data;
};

/// As `grant --json` prints it too.
[[nodiscard]] nlohmann::ordered_json grant_json(const GrantEntry& entry);
[[nodiscard]] Event grant_event(const GrantEntry& entry);
/// Each period that has ended with funds left, and each threshold of use that is passed.
void add_balance_events(const std::string& account, const std::string& unit, const Balance& balance, Instant now,
                        std::vector<Event>& events);

/// Those that the ledger lacks.
void enter_events(Ledger& ledger, std::vector<Event> events);

}  // namespace tollgate::acct
