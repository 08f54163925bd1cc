#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/text.h"

// A subcommand is one file in this folder that defines a Registered.
namespace tollgate::cli {

enum class Exit : std::uint8_t {
  /// Fine, or accepted.
  yes,
  /// Refused, invalid, or a failed test.
  no,
  could_not_run,
};

struct Option {
  /// "--policy", or "POLICY" for a positional argument.
  std::string_view name;
  /// Such as "FILE"; empty for a flag or a positional argument.
  std::string_view value;
  std::string_view help;
  bool required = false;
  /// It may be given more than once.
  bool repeats = false;
  /// How many values it takes at once.
  int values = 1;
};

/// What was typed, by each option's name.
struct Arguments {
  std::map<std::string, Names, std::less<>> given;
  /// The words after `--`, for a command that takes a command line.
  Names command_line;

  [[nodiscard]] bool has(std::string_view name) const { return given.contains(name); }
  [[nodiscard]] Names all(std::string_view name) const { return has(name) ? given.find(name)->second : Names{}; }
  [[nodiscard]] std::optional<std::string> get(std::string_view name) const {
    return has(name) ? std::optional(all(name).back()) : std::nullopt;
  }
  [[nodiscard]] bool json() const { return has("--json"); }
};

/// What a command needs of the machine where it was typed.
struct Enclosures {
  /// To be added to those that were typed.
  Names options;
  /// By their names as typed.
  std::map<std::string, std::string> files;
  Names notes;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  /// Every command also has --json.
  std::vector<Option> options;
  Exit (*run)(const Arguments&);
  /// Not empty for a command that takes a command line after `--`.
  std::string_view command_line_example = {};
  /// Where the controller runs the command, these two run on the asker's machine: before, and on what it printed.
  void (*enclose)(const Arguments&, Enclosures&) = nullptr;
  void (*receive)(const Arguments&, const std::string& out) = nullptr;
};

/// In order of their names.
inline std::map<std::string_view, Command>& commands() {
  static std::map<std::string_view, Command> all;
  return all;
}

struct Registered {
  explicit Registered(const Command& command) { commands().emplace(command.name, command); }
};

}  // namespace tollgate::cli
