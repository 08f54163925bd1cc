#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "acct/collect/feed.h"
#include "acct/collect/http.h"

namespace tollgate::acct {

/// What became of one entry.
struct DeliveryOutcome {
  enum class Kind : std::uint8_t {
    delivered,
    /// The receiver is out of reach or asks for a pause, which is no fault of the entry's.
    postponed,
    /// It may be the entry's fault, or the receiver's.
    failed,
    /// The receiver says that it is the entry's fault.
    rejected,
  };

  Kind kind = Kind::delivered;
  std::string cause;
};

struct Outcomes {
  /// In the order of the entries.
  std::vector<DeliveryOutcome> each;
  std::chrono::seconds retry_after{0};
};

/// Tells the contacts of a notice's account, or else its coordinators.
[[nodiscard]] DeliveryOutcome send_mail(Link& link, const Message& notice);

/// Speaks a receiver's protocol: CloudEvents in structured or batched mode, OpenSearch's bulk API, or SMTP.
class Sender {
 public:
  Sender(const Receiver& receiver, const std::atomic<bool>& stopping) : link_(receiver, stopping) {}

  /// In one request.
  [[nodiscard]] Outcomes send(std::span<const Message> entries);

 private:
  Outcomes send_events(std::span<const Message> entries);
  Outcomes send_bulk(std::span<const Message> entries);

  Link link_;
  bool index_made_ = false;
};

}  // namespace tollgate::acct
