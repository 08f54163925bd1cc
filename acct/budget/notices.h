#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "acct/budget/events.h"

// The events that become mail to an account's contact.
namespace tollgate::acct {

/// What one receiver tells of.
struct NoticeTerms {
  std::string receiver;
  /// Percentages of what is granted.
  std::vector<Fraction> at{80, 100};
  std::chrono::seconds before_end = std::chrono::days(30);
};

/// The `kind` of the events that the receiver is to send.
[[nodiscard]] inline std::string notice_kind(const std::string& receiver) { return "notice:" + receiver; }

/// Finds the notices that are due, in one pass over some accounts.
class NoticeFinder {
 public:
  NoticeFinder(Ledger& ledger, const std::vector<NoticeTerms>& terms, Instant now);

  /// Gives the next instant at which one falls due with no further use.
  Instant add(const std::string& account, const Book& book, const std::string& unit, const Balance& balance,
              std::vector<Event>& events);
  /// To be called once the events of all accounts have been entered.
  void finish();

 private:
  /// Whether use has passed that percentage before, of as much or more, and with no new period since.
  [[nodiscard]] bool was_told(const std::string& prefix, const Fraction& percent, const Balance& balance);

  Ledger* ledger_;
  const std::vector<NoticeTerms>* terms_;
  Instant now_;
  /// Receivers that have never had a pass.
  Names new_ones_;
  SqlStatement earlier_;
};

}  // namespace tollgate::acct
