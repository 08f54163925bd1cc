#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "sbatch/steps.h"

namespace tollgate::client {
namespace {

constexpr std::string_view kScriptSpace = " \t\r\v\f";

void check_script(std::string_view script) {
  if (trim(script).empty()) {
    throw bad_input("the script is empty");
  }
  if (without_byte_order_mark(script) != script) {
    throw bad_input("the script starts with a byte-order mark, which hides its #! line; save it without one");
  }
  if (!script.starts_with("#!")) {
    throw bad_input("the script's first line must start with #! and an interpreter, such as #!/bin/sh");
  }
  if (script.find('\0') != std::string_view::npos) {
    throw bad_input("the script holds a NUL character");
  }
  if (script.find("\r\n") != std::string_view::npos) {
    throw bad_input("the script has DOS line breaks (CRLF); convert them, for example with dos2unix");
  }
}

/// The next word of a directive, with quotes and backslashes removed. None at a comment or the line's end.
std::optional<std::string> take_directive_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(kScriptSpace), line.size()));
  if (line.starts_with(':')) {
    throw bad_input("a `:` cannot part components in a script; write `#SBATCH hetjob`");
  }
  std::string word;
  char quote = 0;
  for (; !line.empty(); line.remove_prefix(1)) {
    const char character = line.front();
    if (character == '\\') {
      if (line.size() > 1) {
        line.remove_prefix(1);
        word += line.front();
      }
    } else if (quote != 0 && character == quote) {
      quote = 0;
    } else if (quote == 0 && (character == '"' || character == '\'')) {
      quote = character;
    } else if (quote == 0 && (character == '#' || kScriptSpace.find(character) != std::string_view::npos)) {
      break;
    } else {
      word += character;
    }
  }
  if (quote != 0) {
    throw bad_input(fmt::format("a {} is never closed", quote));
  }
  return word.empty() ? std::nullopt : std::optional(word);
}

/// The words of a component's directives, and the line of each.
struct Directives {
  Names words;
  std::vector<std::size_t> lines;
};

[[noreturn]] void refuse_script_line(std::size_t line, std::string_view cause) {
  throw bad_input(fmt::format("line {} of the script: {}", line, cause));
}

void add_directive(std::string_view text, std::size_t line, std::vector<Directives>& components) {
  try {
    for (bool first = true; const auto word = take_directive_word(text); first = false) {
      if (!contains({"hetjob", "packjob"}, to_lower(*word))) {
        components.back().words.push_back(*word);
        components.back().lines.push_back(line);
      } else if (first) {
        components.emplace_back();
      }
    }
  } catch (const Failure& refusal) {
    refuse_script_line(line, refusal.what());
  }
}

GivenOptions scan_directives(const Directives& directives, const Client& client) {
  GivenOptions options;
  std::span<const std::string> rest(directives.words);
  try {
    scan_options(rest, client, options);
  } catch (const Failure& refusal) {
    refuse_script_line(directives.lines.at(directives.words.size() - rest.size() - 1), refusal.what());
  }
  if (!rest.empty()) {
    refuse_script_line(directives.lines.at(directives.words.size() - rest.size()),
                       fmt::format("`{}` is not an option", printable(rest.front())));
  }
  return options;
}

}  // namespace

std::vector<GivenOptions> read_directives(std::string_view script, const Client& client, Names& notes) {
  check_script(script);
  if (script.find("\r#SBATCH") != std::string_view::npos) {
    add_once(notes,
             "sbatch does not see the #SBATCH lines that follow a bare CR. Save the script with Unix line breaks.");
  }
  std::vector<Directives> components(1);
  bool past_first_command = false;
  for (std::size_t number = 1; !script.empty(); ++number) {
    const std::string_view line = take_until(script, '\n');
    const std::string_view text = trim(line);
    const std::string_view marker = text.starts_with("#SLURM") ? "#SLURM" : "#SBATCH";
    if (line.starts_with(marker) && !past_first_command) {
      add_directive(line.substr(marker.size()), number, components);
    } else if (text.starts_with("#SBATCH")) {
      add_once(notes, past_first_command ? "sbatch ignores the #SBATCH lines after the script's first command."
                                         : "sbatch ignores #SBATCH lines that are indented.");
    } else if (line.starts_with("#PBS") || line.starts_with("#BSUB")) {
      add_once(notes, "The script's #PBS and #BSUB lines are not read here, though sbatch translates them.");
    } else if (!text.empty() && !text.starts_with('#')) {
      past_first_command = true;
    }
  }
  std::vector<GivenOptions> options;
  for (const Directives& component : components) {
    options.push_back(scan_directives(component, client));
  }
  return options;
}

}  // namespace tollgate::client
