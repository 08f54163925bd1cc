#include "questions/questions.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace tollgate {
namespace {

Names selecting_entries(Names others) {
  others.insert(others.end(), {"--from", "--to", "--date", "--timezone", "--period", "--job", "--account", "--under",
                               "--state", "--user", "--partition", "--cluster-name", "--csv", "--spreadsheet"});
  return others;
}

const std::vector<Question>& all_questions() {
  using enum Question::Source;
  static const std::vector<Question> kAll{
      {.name = "balance", .source = memory},
      {.name = "funds", .source = memory},
      {.name = "limits",
       .source = policy,
       .options = {"--account", "--qos", "--user", "--at", "--host", "--work-dir"},
       .is_about_asker = true},
      {.name = "explain",
       .source = policy,
       .options = {"--user", "--at", "--fact", "--host", "--work-dir", "--job"},
       .operators_options = {"--by"},
       .is_about_asker = true},
      {.name = "price",
       .source = policy,
       .options = {"--partition", "--tres", "--elapsed", "--qos", "--account", "--user", "--reservation", "--state",
                   "--at"},
       .is_about_asker = true},
      {.name = "publish", .source = policy, .options = {"--user", "--at", "--work-dir"}},
      {.name = "why", .source = log, .options = {"JOBID", "--user"}, .narrowed_by = "the id of one task"},
      {.name = "log",
       .source = log,
       .least = Standing::operator_of_slurm,
       .options = {"--user", "--rule", "--verdict", "--from", "--to", "--by", "--last"},
       .narrowed_by = "--from, --user or --last"},
      {.name = "report",
       .source = ledger,
       .options = selecting_entries({"--by", "--level"}),
       .operators_options = {"--html"},
       .narrowed_by = "--from and --to, or --account"},
      {.name = "export",
       .source = ledger,
       .options = selecting_entries({"--unpriced"}),
       .narrowed_by = "--from and --to, or --account"},
      // The asker's own command writes the files.
      {.name = "statements",
       .source = ledger,
       .least = Standing::coordinator,
       .options = {"--period", "--out", "--account", "--contact", "--spreadsheet"},
       .narrowed_by = "--account"},
      {.name = "grant",
       .source = ledger,
       .least = Standing::coordinator,
       .options = {"--list", "--account"},
       .needs = "--list",
       .narrowed_by = "--account"},
  };
  return kAll;
}

Result<> check_option(const Question& question, const Asker& asker, const std::string& option, const Names& values) {
  if (!question.takes(option)) {
    return Error{fmt::format("the controller answers no `{} {}`", question.name, printable(option))};
  }
  if (asker.is_operator) {
    return {};
  }
  if (contains(question.operators_options, option)) {
    return Error{fmt::format("`{} {}` is for Slurm's operators", question.name, option)};
  }
  // A coordinator's choice of entries is narrowed to their accounts, whomever it names.
  const bool picks_members = question.source == Question::Source::ledger && asker.standing() == Standing::coordinator;
  for (const std::string& value : split(join(values, ","), ',')) {
    if (option == "--user" && value != asker.name && !picks_members) {
      return Error{fmt::format("you may ask only about yourself, not about `{}`", printable(value))};
    }
    if (option == "--account" && question.least == Standing::coordinator && !asker.sees_all_of(to_lower(value))) {
      return Error{fmt::format("you are no coordinator of `{}`", printable(value))};
    }
  }
  return {};
}

}  // namespace

Standing Asker::standing() const {
  if (is_operator) {
    return Standing::operator_of_slurm;
  }
  return coordinated_accounts().empty() ? Standing::user : Standing::coordinator;
}

Names Asker::coordinated_accounts() const {
  Names names;
  for (const auto& [account, coordinates] : accounts) {
    if (coordinates) {
      names.push_back(account);
    }
  }
  return names;
}

bool Asker::sees_balance_of(const std::string& account) const { return is_operator || accounts.contains(account); }

bool Asker::sees_all_of(const std::string& account) const {
  return is_operator || (accounts.contains(account) && accounts.at(account));
}

bool Question::takes(std::string_view option) const {
  return option == "--json" || contains(options, option) || contains(operators_options, option);
}

const Question* find_question(std::string_view name) {
  const auto found = std::ranges::find(all_questions(), name, &Question::name);
  return found == all_questions().end() ? nullptr : &*found;
}

Result<> check_question(const Question& question, const Asker& asker, const GivenOptions& given) {
  if (asker.standing() < question.least) {
    return question.least == Standing::coordinator
               ? Error{fmt::format("`{}` is for an account's coordinators", question.name),
                       "`tollgate balance` and `tollgate report` show your own use"}
               : Error{fmt::format("`{}` is for Slurm's operators", question.name),
                       "`tollgate why` shows your own refusals and jobs"};
  }
  for (const auto& [option, values] : given) {
    if (Result<> allowed = check_option(question, asker, option, values); !allowed) {
      return allowed;
    }
  }
  return {};
}

}  // namespace tollgate
