#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "cli/support/command.h"
#include "cli/support/output.h"

namespace tollgate::cli {
namespace {

std::vector<Option> named_options(const Command& command) {
  std::vector<Option> options = {{"--json", "", "Print the result as JSON"}, {"--help", "", "Print the usage"}};
  std::ranges::copy_if(command.options, std::back_inserter(options),
                       [](const Option& option) { return option.name.starts_with("--"); });
  return options;
}

/// Where nothing matches, and after `--`, bash completes file names.
std::string bash_completion() {
  Names names;
  std::string cases;
  for (const auto& [name, command] : commands()) {
    names.emplace_back(name);
    Names options;
    for (const Option& option : named_options(command)) {
      options.emplace_back(option.name);
    }
    cases += fmt::format("      {}) words='{}' ;;\n", name, join(options, " "));
  }
  return fmt::format(R"sh(_tollgate() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  elif [[ $word == -* && " ${{COMP_WORDS[*]:1:COMP_CWORD-1}} " != *' -- '* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _tollgate tollgate
)sh",
                     join(names, " "), cases);
}

/// For use inside single quotes, in a description.
std::string zsh_text(std::string_view description) {
  std::string text(description);
  RE2::GlobalReplace(&text, R"([\[\]:\\])", R"(\\\0)");
  RE2::GlobalReplace(&text, "'", R"('\\'')");
  return text;
}

std::string zsh_completion() {
  std::string summaries;
  std::string cases;
  for (const auto& [name, command] : commands()) {
    summaries += fmt::format("  '{}:{}'\n", name, zsh_text(command.summary));
    cases += fmt::format("  {}) _arguments -S", name);
    for (const Option& option : named_options(command)) {
      cases += fmt::format(" \\\n    '{}{}[{}]{}'", option.repeats ? "*" : "", option.name, zsh_text(option.help),
                           option.value.empty() ? "" : fmt::format(":{}:_files", zsh_text(option.value)));
    }
    cases += " \\\n    '*:file:_files' ;;\n";
  }
  return fmt::format(R"(#compdef tollgate
local -a subcommands=(
{})
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     summaries, cases);
}

Exit run_completion(const Arguments& arguments) {
  const std::string shell = *arguments.get("SHELL");
  if (shell != "bash" && shell != "zsh") {
    throw Failure(fmt::format("there is no completion for `{}`; there are bash and zsh", printable(shell)));
  }
  print_document(arguments.json(), "script", shell == "bash" ? bash_completion() : zsh_completion());
  return Exit::yes;
}

const Registered kCompletion(
    {"completion", "Print a shell's completion script", {{"SHELL", "", "bash or zsh", true}}, run_completion});

}  // namespace
}  // namespace tollgate::cli
