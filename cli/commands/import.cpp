#include <fstream>
#include <iostream>

#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "core/file.h"

namespace tollgate::cli {
namespace {

Exit run_import(const Arguments& arguments) {
  PriceBook prices = price_book_argument(arguments);
  const acct::ImportOptions options{.zone = zone_argument(arguments, prices.newest().policy->zone),
                                    .zone_assumed = !arguments.has("--timezone"),
                                    .cluster = to_lower(arguments.get("--cluster-name").value_or("")),
                                    .trusts_text = arguments.has("--trust-text"),
                                    .stop_settings = local_stop_settings()};

  const Names files = arguments.all("FILE");
  std::vector<std::ifstream> inputs;
  for (const std::string& file : files) {
    std::ifstream& input = inputs.emplace_back();
    if (file == "-") {
      std::ios::sync_with_stdio(false);
    } else if (input.open(file); input.peek(), input.fail()) {
      throw Failure(file_error("read", file).text());
    }
  }
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::create);
  acct::Intake intake(ledger, prices, "import");
  acct::SkippedRows skipped;
  try {
    for (std::size_t index = 0; index < files.size(); ++index) {
      const bool piped = files[index] == "-";
      std::error_code unknown;
      const auto size = static_cast<std::int64_t>(std::filesystem::file_size(files[index], unknown));
      acct::import_sacct(piped ? std::cin : inputs[index], piped ? "standard input" : files[index], unknown ? 0 : size,
                         options, intake, skipped);
    }
    arguments.has("--dry-run") ? intake.rehearse() : intake.commit();
  } catch (const Failure& error) {
    if (!error.is_bad_input) {
      throw;
    }
    throw in_lines(bad_input(printable(error.what()) + "\nNothing was imported."));
  }
  print_intake(arguments, intake.summary(), skipped);
  return Exit::yes;
}

const Registered kImport(
    {"import",
     "Price the finished runs in sacct's output into the ledger",
     {{"FILE", "", "The output of sacct --parsable2, with its header; - for standard input", true, true},
      kPolicyOption,
      kLedgerOption,
      {"--timezone", "ZONE", "The zone of times with no offset; by default the policy's"},
      {"--cluster-name", "NAME", "The cluster of rows that name none"},
      {"--trust-text", "", "Also take columns of users' text, such as JobName, which can imitate rows"},
      kNoRecordOption,
      kDryRunOption},
     run_import});

}  // namespace
}  // namespace tollgate::cli
