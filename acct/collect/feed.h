#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"

namespace tollgate::acct {

/// What a receiver is sent. Its numbers rise, and may have gaps.
struct Feed {
  enum class Kind : std::uint8_t { entries, events, notices };

  std::string receiver;
  Kind kind = Kind::entries;

  /// What has been sent is kept under this: "portal", "portal/events" or "office/notices".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] static Feed named(std::string_view name);
};

struct Message {
  std::int64_t number;
  std::string id;
  std::string kind;
  std::string cluster;
  std::string subject;
  Instant time;
  nlohmann::ordered_json document;
  /// For a notice, the account's.
  Names contacts = {};
};

/// At most `most` that come after the number `after`, in order.
[[nodiscard]] std::vector<Message> read_feed(Ledger& ledger, const Feed& feed, std::int64_t after, std::int64_t most);
[[nodiscard]] std::int64_t count_in_feed(Ledger& ledger, const Feed& feed, std::int64_t after);

}  // namespace tollgate::acct
