#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "acct/ledger/account_tree.h"
#include "acct/ledger/entry.h"
#include "acct/ledger/schema.h"
#include "acct/ledger/selection.h"
#include "core/sum.h"
#include "state/policy_files.h"

namespace tollgate::acct {

/// The append-only record of charges. It is for one thread, and every function may throw Failure.
class Ledger {
 public:
  Ledger(const std::filesystem::path& path, Access access) : Ledger(open_ledger_database(path, access)) {}

  /// Where it was copied before this object migrated it; empty if it did not.
  [[nodiscard]] const std::filesystem::path& copy_before_migration() const { return copy_; }

  [[nodiscard]] Database& database() { return database_; }

  /// Within a transaction.
  void append(const FinishedRun& run, const Posting& posting);

  /// The first entries of the job's runs that start within `reach` of this one, or between its submission and its end,
  /// under any of its ids.
  [[nodiscard]] std::vector<Entry> runs_near(const FinishedRun& run, std::chrono::seconds reach);
  /// All entries of that entry's run, in order.
  [[nodiscard]] std::vector<Entry> entries_of_run(const Entry& entry);
  [[nodiscard]] Entry entry(std::int64_t number);
  [[nodiscard]] std::optional<Entry> entry_with_key(const std::string& key);

  /// At most `most` entries that come after the number `after`, in order.
  [[nodiscard]] std::vector<Entry> entries(const Selection& selection, std::int64_t after = 0,
                                           std::int64_t most = INT64_MAX);
  /// The entries that are there now. No lock is held while `visit` runs.
  void for_each(const Selection& selection, const std::function<void(const Entry&)>& visit);

  /// Quicker, for some columns of those after the number `after`. A read lock is held while `visit` runs, but given
  /// up between pages. Gives the last number that it looked at.
  std::int64_t scan(std::string_view columns, const Selection& selection,
                    const std::function<void(const SqlStatement&)>& visit, std::int64_t after = 0);

  /// Whether an entry has that name in a column such as "account", and all the names there.
  [[nodiscard]] bool has_name(std::string_view column, const std::string& name);
  [[nodiscard]] Names names_in(std::string_view column);
  /// The end of the last run that the journal or `reconcile` has brought from that cluster.
  [[nodiscard]] std::optional<Instant> last_live_end(const std::string& cluster);
  /// How far each segment of the journal has been entered.
  [[nodiscard]] std::map<std::string, std::int64_t> journal_positions();

  /// In order.
  [[nodiscard]] std::vector<Period> periods();
  /// As it is recorded now, or was when `period` was closed. Each call changes what earlier ones gave.
  const AccountTree& tree(const std::optional<Period>& period = std::nullopt);

  /// Also the number of entries.
  [[nodiscard]] std::int64_t last_number();
  [[nodiscard]] std::int64_t count_unpriced();

  /// Keeps a copy of a policy that has priced a run, and gives its number.
  std::int64_t keep_card(const std::string& fingerprint, const PolicyFiles& files);
  [[nodiscard]] Result<PolicyFiles> card(std::int64_t number);

  /// That of the policy which last wrote to it. Reports have their days and months in it.
  [[nodiscard]] TimeZone zone();
  void set_zone(const TimeZone& zone);

 private:
  explicit Ledger(OpenedLedger opened);
  [[nodiscard]] std::string condition(const Selection& selection);

  Database database_;
  std::filesystem::path copy_;
  AccountTree tree_;
  /// The last entry's number, as of that one of the database's transactions.
  std::int64_t appended_ = 0;
  std::int64_t appended_in_ = -1;
  /// Prepared when first needed, since an older ledger that is only read has no such columns.
  std::optional<SqlStatement> insert_;
  SqlStatement by_number_;
  SqlStatement of_run_;
  SqlStatement by_job_;
  SqlStatement by_raw_id_;
  SqlStatement by_key_;
};

/// The amount in the columns `first` and the one after it.
[[nodiscard]] Fraction read_amount(const SqlStatement& row, int first);
void add_amount(const SqlStatement& row, int first, Sum& sum);

/// Version 1 took amounts of any size. Throws Failure, with the job to refund, if one of those has spoilt the total.
void require_in_range(Ledger& ledger, const Sum& total);

}  // namespace tollgate::acct
