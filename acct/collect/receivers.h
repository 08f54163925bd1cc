#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "acct/budget/notices.h"
#include "core/diagnostic.h"

namespace tollgate::acct {

/// Somewhere that gets a copy of every entry, or a relay for notices.
struct Receiver {
  enum class Kind : std::uint8_t { webhook, opensearch, mail };

  /// What it has been sent is kept under this name.
  std::string name;
  Kind kind = Kind::webhook;
  std::string url;
  /// Then no proxy is used, and a secret may go without TLS.
  bool is_loopback = false;
  /// OpenSearch's.
  std::string index;
  /// With a user, the secret is a password; without, a bearer token.
  std::string user;
  std::filesystem::path secret_file;
  /// Trusted instead of the system's authorities.
  std::filesystem::path ca_file;
  /// Entries in one request.
  std::int64_t batch = 1;
  std::chrono::seconds timeout{30};
  /// Those of budgets, besides the entries.
  bool takes_events = false;

  // For mail.
  NoticeTerms notices = {};
  std::string sender = {};
  /// Of the coordinators' addresses; empty if they are not to be told.
  std::string domain = {};
  /// Gives an account's, and may throw Failure.
  std::function<Names(const std::string& account)> find_coordinators = {};
};

/// Reads tollgate-receivers.yaml. The result is meaningless if errors were added to `diagnostics`.
[[nodiscard]] std::vector<Receiver> load_receivers(Source source, Diagnostics& diagnostics);

}  // namespace tollgate::acct
