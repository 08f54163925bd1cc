#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "acct/ledger/intake.h"
#include "acct/sacct/import.h"
#include "cli/live/slurm_conf.h"
#include "cli/support/command.h"
#include "cli/support/output.h"
#include "core/result.h"
#include "core/sum.h"
#include "state/ledger_place.h"

// What the commands on the ledger share.
namespace tollgate::cli {

inline constexpr Option kLedgerOption{
    "--ledger", "LEDGER", "A file or postgresql://...; by default billing.ledger, or /var/lib/tollgate/ledger.db"};
inline constexpr Option kNoRecordOption{"--no-record", "", "Price by the policy alone, not by the controller's record"};
inline constexpr Option kReasonOption{"--reason", "TEXT", "Why; it is kept with the new entries", true};
inline constexpr Option kSpreadsheetOption{
    "--spreadsheet", "", "Print CSV in which a spreadsheet reads dates as dates, and no fraction as one"};
inline constexpr Option kDryRunOption{"--dry-run", "", "Say what would be added, and add nothing"};

/// --ledger, else the installed policy's, else the usual file.
[[nodiscard]] std::filesystem::path ledger_path(const Arguments& arguments);
/// See collector_stem.
[[nodiscard]] std::filesystem::path local_collector_stem(const std::filesystem::path& ledger);

/// With --dry-run it is only read, and one that is absent is taken for empty.
[[nodiscard]] acct::Ledger ledger_to_write(const Arguments& arguments, acct::Access access);

/// `-` is standard input.
[[nodiscard]] std::string table_text(const std::string& file);

/// Who runs this, behind any sudo.
[[nodiscard]] std::string author_of_entry();

/// Nothing on a machine with no slurm.conf.
[[nodiscard]] std::optional<SlurmConf> local_slurm_conf();
[[nodiscard]] std::optional<LocalCluster> local_installation();
/// Nothing unless slurm.conf has our accounting plugin.
[[nodiscard]] std::optional<std::filesystem::path> local_journal();

/// These stop unless the policy is valid and has prices.
[[nodiscard]] std::shared_ptr<const PolicySnapshot> policy_snapshot_argument(const Arguments& arguments);
[[nodiscard]] PriceBook price_book_argument(const Arguments& arguments);

/// --timezone, else `otherwise`.
[[nodiscard]] TimeZone zone_argument(const Arguments& arguments, const TimeZone& otherwise);

/// `exact` and `amount`.
[[nodiscard]] Json sum_json(const Sum& sum);
/// Each with its `reason` and `runs`.
[[nodiscard]] Json remarks_json(const acct::Remarks& remarks);
/// To standard error, as in "3 runs unpriced: REASON".
void print_remarks(const acct::Remarks& remarks, std::string_view what);

/// Aligned columns under a heading, of which those from `first_number` to `last_number` are set to the right.
void print_figures(const std::vector<Names>& rows, std::size_t first_number, std::size_t last_number);

void print_intake(const Arguments& arguments, const acct::IntakeSummary& summary, const acct::SkippedRows& skipped);

/// Slurm's defaults where this machine has no slurm.conf.
[[nodiscard]] acct::StopSettings local_stop_settings();

}  // namespace tollgate::cli
