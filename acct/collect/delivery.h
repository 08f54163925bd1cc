#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "acct/collect/journal_intake.h"
#include "acct/collect/protocols.h"
#include "state/collect_status.h"

namespace tollgate::acct {

/// Gets every entry to one receiver at least once. What has been delivered is noted in the ledger only afterwards. Of
/// the collectors that share a ledger and name the receiver, one sends at a time.
///
/// An entry that fails steps out of the line, and is tried again by itself. It is set aside once the receiver has
/// rejected it three times, or has failed on it eight times while taking others, so an outage sets nothing aside.
class Delivery {
 public:
  Delivery(const Receiver& receiver, Feed::Kind kind, const std::atomic<bool>& stopping, Printer say);

  /// Sends the next new entries, and those whose next try is due. Gives how long to wait before the next call.
  std::chrono::seconds send_some(Ledger& ledger);
  /// Tries all that is waiting once, due or not, unless the receiver turns out to be down.
  void send_all(Ledger& ledger);

  [[nodiscard]] ReceiverStatus status(Ledger& ledger) const;

 private:
  struct Round {
    std::int64_t delivered = 0;
    /// Entries that the receiver postponed or failed on. One that rejects an entry is working.
    std::int64_t troubled = 0;
    std::int64_t tried = 0;
    std::chrono::seconds retry_after{0};
  };

  void send_new(Ledger& ledger, Round& round);
  void send_again(Ledger& ledger, Instant due_by, Round& round);
  void send_batch(Ledger& ledger, const std::vector<Message>& entries, Round& round);
  void note_failure(Database& database, const Message& entry, const DeliveryOutcome& outcome, bool sent_alone);
  [[nodiscard]] std::int64_t last_sent(Database& database) const;

  Feed feed_;
  std::string name_;
  std::int64_t batch_;
  const std::atomic<bool>* stopping_;
  Sender sender_;
  Printer say_;
  std::string error_;
  /// Rounds in a row in which the receiver was in trouble and took nothing.
  int bad_rounds_ = 0;
};

/// Puts every entry that was set aside back in line.
void resend_set_aside(Ledger& ledger);

/// What was set aside, a line each: the receiver, the entry and the cause.
[[nodiscard]] std::vector<Names> list_set_aside(Ledger& ledger);

}  // namespace tollgate::acct
