#include "cli/questions/route.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/questions/ask.h"
#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "core/process.h"
#include "questions/message.h"

namespace tollgate::cli {
namespace {

bool may_read_file(const std::filesystem::path& path) { return ::access(path.c_str(), R_OK) == 0; }

/// Root and SlurmUser on the controller's host.
bool may_read_state() {
  const auto installation = local_installation();
  return installation &&
         (may_read_file(installation->state.decision_log()) || may_read_file(installation->state.last_good_policy()));
}

/// Trying the server instead would make every other user wait for a firewall.
bool has_database_login() {
  const char* home = std::getenv("HOME");
  const std::filesystem::path folder = home != nullptr ? home : "";
  return ::geteuid() == 0 || may_read_file(folder / ".pgpass") || may_read_file(folder / ".postgresql") ||
         std::ranges::any_of(current_environment(), [](const std::string& it) { return it.starts_with("PG"); });
}

/// A login may be for another database, and this node's copy of the policy may be broken.
bool may_read_ledger(const Arguments& arguments) {
  try {
    const std::filesystem::path ledger = ledger_path(arguments);
    if (!is_on_server(ledger)) {
      return may_read_file(ledger);
    }
    if (!has_database_login()) {
      return false;
    }
    const acct::Ledger tried(ledger, acct::Access::read);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool has_own_source(const Question& question, const Arguments& arguments) {
  if (may_read_state()) {
    return true;
  }
  // Otherwise a copy of the policy may be stale, and lacks the live tables.
  if (question.source == Question::Source::policy) {
    return (::geteuid() == 0 || arguments.has("--user")) && may_read_file(policy_path(arguments));
  }
  return question.source == Question::Source::ledger && may_read_ledger(arguments);
}

bool is_for_controller(const Question* question, const Arguments& arguments) {
  return question != nullptr && question->source != Question::Source::memory &&
         (question->needs.empty() || arguments.has(question->needs)) &&
         std::ranges::all_of(arguments.given, [&](const auto& option) { return question->takes(option.first); }) &&
         !has_own_source(*question, arguments);
}

}  // namespace

std::optional<Exit> run_on_controller(const Command& command, const Arguments& arguments, Names words) {
  const Question* question = find_question(command.name);
  if (!is_for_controller(question, arguments)) {
    return std::nullopt;
  }
  Enclosures enclosures;
  if (command.enclose != nullptr) {
    command.enclose(arguments, enclosures);
  }
  words.insert(words.begin(), enclosures.options.begin(), enclosures.options.end());
  Json answer;
  try {
    answer = ask_controller(command.name, Json::object(),
                            message_text({{"words", words}, {"files", enclosures.files}, {"notes", enclosures.notes}}));
  } catch (const Unanswered& failure) {
    if (failure.has_slurm) {
      print_note(printable(failure.what()));
    }
    return std::nullopt;
  }
  const auto status = static_cast<Exit>(std::clamp(answer.value("status", 2), 0, 2));
  if (command.receive != nullptr && status == Exit::yes) {
    command.receive(arguments, text_in(answer, "out"));
  } else {
    fmt::print("{}", text_in(answer, "out"));
  }
  std::fflush(stdout);
  fmt::print(stderr, "{}", text_in(answer, "err"));
  return status;
}

}  // namespace tollgate::cli
