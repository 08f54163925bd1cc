#include <fmt/format.h>
#include <unistd.h>

#include "acct/progress.h"
#include "acct/report/csv.h"
#include "acct/report/entry_json.h"
#include "cli/support/accounting.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

Exit run_export(const Arguments& arguments) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const TimeZone zone = zone_argument(arguments, ledger.zone());
  const acct::Selection selection = selection_argument(arguments, ledger, zone);
  acct::EntryUses uses(ledger);
  const acct::Csv csv(zone, arguments.has("--spreadsheet"));
  const bool as_json = arguments.json();
  const bool shows_progress = ::isatty(STDOUT_FILENO) == 0;
  acct::Progress progress("exporting", ledger.last_number());
  std::int64_t rows = 0;
  std::string line;
  fmt::print("{}", as_json ? "{\"entries\": [" : csv.entry_header());
  ledger.for_each(selection, [&](const acct::Entry& entry) {
    const acct::EntryUse use = uses.of(entry);
    if (as_json) {
      Json json = acct::entry_json(entry, zone);
      json["cpu_hours"] = number_json(use.cpu_hours);
      json["gpu_hours"] = use.gpu_hours ? number_json(*use.gpu_hours) : Json();
      json["period"] = use.period;
      fmt::print("{}\n{}", rows == 0 ? "" : ",", json.dump(-1, ' ', false, Json::error_handler_t::replace));
    } else {
      line.clear();
      csv.add_entry(entry, use, line);
      fmt::print("{}", line);
    }
    if (++rows; shows_progress) {
      progress.show(entry.number, rows);
    }
  });
  fmt::print("{}", as_json ? "\n]}\n" : "");
  return Exit::yes;
}

const Registered kExport({"export", "Print the ledger's entries as CSV",
                          with_selection_options({{"--csv", "", "Print CSV, which is the default"},
                                                  kSpreadsheetOption,
                                                  {"--unpriced", "", "Only runs that have no price"}}),
                          run_export});

}  // namespace
}  // namespace tollgate::cli
