#include "acct/copy/copy.h"

#include <fmt/format.h>

#include "cli/support/accounting.h"

namespace tollgate::cli {
namespace {

Exit run_copy(const Arguments& arguments) {
  const std::filesystem::path from = *arguments.get("FROM");
  const std::filesystem::path to = *arguments.get("TO");
  if (std::error_code absent; from == to || std::filesystem::equivalent(from, to, absent)) {
    throw bad_input("FROM and TO are the same ledger");
  }
  acct::Ledger source(from, acct::Access::read);
  Arguments of_target = arguments;
  of_target.given["--ledger"] = {to.string()};
  acct::Ledger target = ledger_to_write(of_target, acct::Access::create);
  const bool dry_run = arguments.has("--dry-run");
  const acct::Copied copied = acct::copy_ledger(source, target, {dry_run, arguments.has("--keep-both")});
  if (arguments.json()) {
    print_json({{"whole", copied.is_whole},
                {"entries", copied.entries},
                {"grants", copied.grants},
                {"known", copied.known},
                {"clashes", copied.clashes}});
  } else if (copied.clashes.empty()) {
    fmt::print("{} {} and {} {}, {} there already\n", copied.entries, copied.entries == 1 ? "entry" : "entries",
               counted(copied.grants, "grant"), dry_run ? "would be copied" : "copied and read back", copied.known);
  } else {
    std::ranges::for_each(copied.clashes, [](const std::string& clash) { fmt::print("{}\n", printable(clash)); });
  }
  if (!copied.clashes.empty()) {
    throw bad_input("nothing was copied; settle these clashes first");
  }
  return Exit::yes;
}

const Registered kCopy({"copy",
                        "Copy a ledger whole, or add it to one that other clusters use",
                        {{"FROM", "", "A file or postgresql://...; it is only read", true},
                         {"TO", "", "The same; it is made if need be", true},
                         {"--keep-both", "", "Grants that only look alike are separate awards"},
                         kDryRunOption},
                        run_copy});

}  // namespace
}  // namespace tollgate::cli
