#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "cli/support/command.h"
#include "cli/support/output.h"
#include "policy/load/schema.h"

namespace tollgate::cli {
namespace {

/// One line of Markdown's running text.
std::string roff_text(std::string_view markdown) {
  std::string text(markdown);
  for (const auto& [pattern, rewrite] : {std::pair(R"(\\)", R"(\\e)"),
                                         {"-", R"(\\-)"},
                                         {"`([^`]*)`", R"(\\fB\1\\fR)"},
                                         {R"((^|\s)\*(\w+)\*)", R"(\1\\fI\2\\fR)"},
                                         {R"(\[([^\]]*)\]\(([\w#.\\-]+)\))", R"(\1 (\2))"},
                                         {"^[.']", R"(\\&\0)"}}) {
    RE2::GlobalReplace(&text, pattern, rewrite);
  }
  return text;
}

std::string roff_item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n{}\n{}\n", roff_text(term), roff_text(meaning));
}

std::string roff_page(std::string_view name, int section, std::string_view summary, const std::string& body,
                      std::string_view see_also) {
  return fmt::format(".TH {0} {1} \"\" \"tollgate " TOLLGATE_VERSION
                     "\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n{3}"
                     ".SH SEE ALSO\n{4}, and the manual in /usr/share/doc/tollgate\n",
                     name, section, summary, body, roff_text(see_also));
}

std::string usage_of(const Option& option) {
  return fmt::format("`{}`{}{}", option.name, option.value.empty() ? "" : " ", option.value);
}

std::string command_manual() {
  std::string body =
      ".SH SYNOPSIS\n.B tollgate\n.I COMMAND\n[OPTION...]\n.SH DESCRIPTION\n"
      "One policy file says what a Slurm cluster allows and what it costs. This command checks, tries and installs\n"
      "that file, and reports on the plugins that enforce it and on the ledger.\n" +
      roff_item("`--json`", "With any command, print the result as JSON") +
      roff_item("`--help`, `--version`", "Print the usage, or the version") + ".SH COMMANDS\n";
  for (const auto& [name, command] : commands()) {
    body += fmt::format(".SS {}\n{}.\n", name, roff_text(command.summary));
    if (!command.command_line_example.empty()) {
      body += roff_text(fmt::format("For example: `tollgate {} {}`\n", name, command.command_line_example));
    }
    for (const Option& option : command.options) {
      body += roff_item(usage_of(option) + (option.required ? " (required)" : ""), option.help);
    }
  }
  body += ".SH EXIT STATUS\n" + roff_item("0", "Fine, or accepted") +
          roff_item("1", "Refused, invalid, a failed test or a fault found") + roff_item("2", "Could not run") +
          ".SH ENVIRONMENT\n" + roff_item("`SLURM_CONF`", "The path of slurm.conf, beside which tollgate.yaml lies");
  return roff_page("tollgate", 1, "admission rules and prices for a Slurm cluster", body,
                   "`tollgate.yaml`(5), `slurm.conf`(5), `sbatch`(1)");
}

/// The reference page, with each row of its tables as an item.
std::string policy_manual() {
  static const RE2 kHeading("(#+) (.*)");
  static const RE2 kRow(R"(\| (`.*?) \| (?:(.*) \| )?(.*) \|)");
  std::string body = ".SH DESCRIPTION\n";
  for (const std::string& line : split(reference_page(), '\n')) {
    std::string first;
    std::string details;
    std::string meaning;
    if (RE2::FullMatch(line, kHeading, &first, &meaning)) {
      body += first == "#" ? "" : fmt::format(".{} {}\n", first == "##" ? "SH" : "SS", roff_text(meaning));
    } else if (RE2::FullMatch(line, kRow, &first, &details, &meaning)) {
      body +=
          roff_item(details.empty() ? first : fmt::format("{} ({})", first, join(split(details, '|'), "; ")), meaning);
    } else if (line.starts_with("- ")) {
      body += ".IP \\(bu 2\n" + roff_text(line.substr(2)) + "\n";
    } else if (!line.starts_with('|')) {
      body += roff_text(line) + "\n";
    }
  }
  return roff_page("tollgate.yaml", 5, "what a Slurm cluster allows and what it costs", body, "`tollgate`(1)");
}

Exit run_manual(const Arguments& arguments) {
  const std::string page = arguments.get("PAGE").value_or("tollgate");
  if (page != "tollgate" && page != "tollgate.yaml") {
    throw Failure(fmt::format("there is no page `{}`; there are tollgate and tollgate.yaml", printable(page)));
  }
  print_document(arguments.json(), "roff", page == "tollgate" ? command_manual() : policy_manual());
  return Exit::yes;
}

const Registered kManual(
    {"manual", "Print a man page", {{"PAGE", "", "tollgate, which is the default, or tollgate.yaml"}}, run_manual});

}  // namespace
}  // namespace tollgate::cli
