#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iterator>

#include "cli/questions/passed.h"
#include "cli/questions/route.h"
#include "cli/support/command.h"
#include "cli/support/readers.h"

namespace tollgate::cli {
namespace {

void describe_command(CLI::App& app, const Command& command, std::string_view heading) {
  CLI::App* parser = app.add_subcommand(std::string(command.name), std::string(command.summary));
  parser->group(std::string(heading));
  for (const Option& option : command.options) {
    const std::string name(option.name);
    const bool is_flag = name.starts_with("--") && option.value.empty();
    CLI::Option* added = is_flag ? parser->add_flag(name) : parser->add_option(name);
    added->description(std::string(option.help))->type_name(std::string(option.value))->required(option.required);
    if (option.values > 1) {
      added->expected(option.values);
    } else if (option.repeats) {
      added->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args(!name.starts_with("--"));
    }
  }
  parser->add_flag("--json")->description("Print the result as JSON");
  if (!command.command_line_example.empty()) {
    parser->footer(
        fmt::format("A Slurm command follows `--`, as in: tollgate {} {}", command.name, command.command_line_example));
  }
}

const Command* command_named_by(const Names& words) {
  if (words.empty() || words.front().starts_with('-')) {
    return nullptr;
  }
  const auto found = commands().find(words.front());
  if (found == commands().end()) {
    Names names;
    for (const auto& [name, command] : commands()) {
      names.emplace_back(name);
    }
    throw Failure(fmt::format("there is no command `{}`; {}", printable(words.front()), suggest(words.front(), names)));
  }
  return &found->second;
}

Exit dispatch(Names words) {
  CLI::App app("Check, try and install the policy by which a Slurm cluster admits and charges jobs.", "tollgate");
  app.set_version_flag("--version", "tollgate " TOLLGATE_VERSION);
  app.require_subcommand(1);
  for (const Readers& readers : all_readers()) {
    for (const std::string& name : readers.commands) {
      describe_command(app, commands().at(name), readers.heading);
    }
  }

  const Names typed = words;
  Arguments arguments;
  const Command* command = command_named_by(words);
  const bool takes_command_line = command != nullptr && !command->command_line_example.empty();
  if (const auto dashes = std::ranges::find(words, "--"); takes_command_line && dashes != words.end()) {
    arguments.command_line.assign(std::next(dashes), words.end());
    words.erase(dashes, words.end());
  }
  try {
    app.parse(Names(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::yes;
  } catch (const CLI::ParseError& error) {
    const bool lacks_dashes = takes_command_line && arguments.command_line.empty();
    throw in_lines(Failure(fmt::format("{}\n{}See `tollgate {}--help`.", printable(error.what()),
                                       lacks_dashes ? "Slurm's command goes after `--`. " : "",
                                       command == nullptr ? "" : std::string(command->name) + " ")));
  }
  const CLI::App* parser = app.get_subcommands().front();
  for (const CLI::Option* option : parser->get_options()) {
    if (option->count() > 0) {
      arguments.given[option->get_name()] = option->results();
    }
  }
  const Command& chosen = commands().at(parser->get_name());
  if (answering() != nullptr) {
    admit_options(arguments);
  } else if (const auto status = run_on_controller(chosen, arguments, {typed.begin() + 1, typed.end()})) {
    return *status;
  }
  return chosen.run(arguments);
}

Exit report_failure(std::string_view text, Exit status) {
  if (!text.empty()) {
    std::fputs(fmt::format("tollgate: {}\n", text).c_str(), stderr);
  }
  return status;
}

Exit run_program(const Names& words) {
  std::signal(SIGCHLD, SIG_DFL);  // if the caller ignores it, a program of Slurm's that fails would seem to succeed
  try {
    const Exit status = dispatch(words == Names{std::string(kAnswerWord)} ? begin_answering() : words);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Failure("cannot write to standard output");
    }
    return status;
  } catch (const Failure& failure) {
    return report_failure(failure.has_lines ? failure.what() : printable(failure.what()),
                          failure.is_bad_input ? Exit::no : Exit::could_not_run);
  } catch (const std::exception& error) {
    return report_failure(printable(error.what()), Exit::could_not_run);
  }
}

}  // namespace
}  // namespace tollgate::cli

int main(int argc, char** argv) { return static_cast<int>(tollgate::cli::run_program({argv + 1, argv + argc})); }
