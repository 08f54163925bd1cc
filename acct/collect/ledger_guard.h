#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "acct/ledger/clusters.h"
#include "acct/ledger/ledger.h"
#include "state/folder.h"

namespace tollgate::acct {

/// Keeps the published balances from being replaced by those of a new, older or other ledger. A ledger is known by
/// what it holds, so a backup or a moved file passes if it lacks nothing.
class LedgerGuard {
 public:
  LedgerGuard(StateFolder folder, const std::filesystem::path& ledger);

  /// Why the file is not to be opened for collecting: it is missing, or lacks the grants that were published. Throws
  /// OutOfReach.
  [[nodiscard]] std::optional<std::string> why_other() const;
  [[nodiscard]] std::optional<std::string> why_other(Ledger& ledger) const;
  /// Why a ledger that has read the whole journal is still not to be published.
  [[nodiscard]] std::optional<std::string> why_emptier(Ledger& ledger) const;

  /// Notes that the balances come from this ledger as it is now. Throws Failure.
  void adopt(Ledger& ledger) const;

  /// This cluster as the ledger is to know it. Nothing until the controller has made its folder. Throws Failure.
  [[nodiscard]] std::optional<ClusterRecord> identity(const std::string& cluster) const;

  /// Leaves the ledger's name for the commands that answer users' questions.
  void note_place() const;

  /// Leaves the cause for `status` and `doctor`, or takes it away.
  void report(const std::optional<std::string>& fault) const;

 private:
  /// What the ledger held when its balances were last published.
  struct Origin {
    std::string path;
    std::int64_t entries = 0;
    /// When the last of them was recorded; 0 if that is not known.
    std::int64_t entry_recorded = 0;
    /// The newest grant's number, which is 0 if there was none, and its terms.
    std::int64_t grant = 0;
    std::string grant_terms;
    /// It is 0 where only the balances tell of the grant.
    std::int64_t grant_recorded = 0;

    bool operator==(const Origin&) const = default;
  };

  /// Nothing if no balances were ever published.
  [[nodiscard]] std::optional<Origin> origin() const;
  [[nodiscard]] std::optional<Origin> noted_origin() const;
  [[nodiscard]] std::optional<Origin> origin_in_balances() const;
  [[nodiscard]] Origin origin_at(Ledger& ledger, std::int64_t grant) const;
  [[nodiscard]] std::string fault(const Origin& origin, std::string_view cause) const;

  StateFolder folder_;
  std::filesystem::path path_;
};

/// The ledger that a collector last wrote to.
[[nodiscard]] std::optional<std::filesystem::path> read_ledger_place(const StateFolder& folder);

/// What a collector last reported.
[[nodiscard]] std::optional<std::string> read_ledger_fault(const StateFolder& folder);

}  // namespace tollgate::acct
