#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/text.h"

namespace tollgate {

/// A program from the PATH, which is run with no shell.
struct ProcessCall {
  Names words;
  std::chrono::seconds limit{60};
  std::string_view input = {};
  /// By default this process's.
  std::optional<Names> environment = std::nullopt;
  /// It is stopped once it has written more than this.
  std::size_t most_output = SIZE_MAX;
  /// It is stopped if it still runs after half a second, and this holds for its standard error.
  std::function<bool(const std::string&)> has_said_enough = nullptr;
};

struct EndedProcess {
  /// Absent if a signal ended it.
  std::optional<int> status;
  std::string out;
  std::string err;
  /// With that of its own children.
  std::chrono::microseconds cpu_time{};
  bool was_too_slow = false;
  /// Its output is left out then.
  bool wrote_too_much = false;
};

/// As execve takes them. They point into `texts`.
[[nodiscard]] std::vector<char*> null_ended(Names& texts);

/// An error only if it could not be started.
Result<EndedProcess> run_process(const ProcessCall& call);

/// Its standard output. If it fails or outlasts `limit`, the error holds what it said.
Result<std::string> output_of(const Names& words, std::chrono::seconds limit = std::chrono::seconds(60));

/// Each as NAME=VALUE.
[[nodiscard]] Names current_environment();

}  // namespace tollgate
