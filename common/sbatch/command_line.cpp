#include "sbatch/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "sbatch/steps.h"

namespace tollgate {
namespace client {
namespace {

using Words = std::span<const std::string>;

class JobCommandReader {
 public:
  JobCommandReader(ClientProgram program, const Cluster& cluster, const CommandContext& context)
      : client_{program, cluster.release}, cluster_(&cluster), context_(&context) {}

  JobCommand read(Words words) {
    std::vector<GivenOptions> typed;
    Names commands;
    for (bool more = true; more;) {
      scan_options(words, client_, typed.emplace_back());
      commands.push_back(words.empty() || words.front() == ":" ? "" : words.front());
      // Only under srun has each component a command of its own; the others pass later words on.
      const auto separator = client_.program == ClientProgram::srun ? std::ranges::find(words, ":") : words.begin();
      more = separator != words.end() && *separator == ":";
      if (more) {
        words = Words(separator + 1, words.end());
      }
      check_component_count(typed.size());
    }
    const std::vector<GivenOptions> scripted =
        client_.program == ClientProgram::sbatch ? read_script(typed, commands.back()) : std::vector<GivenOptions>{};
    check_component_count(scripted.size());

    GivenOptions options;
    for (std::size_t index = 0; index < std::max(typed.size(), scripted.size()); ++index) {
      // sbatch and salloc leave a hint in their own environment, where the next component finds it.
      std::erase_if(options, [&](const GivenOption& given) {
        return !given.inherited && (given.name != "hint" || client_.program == ClientProgram::srun);
      });
      if (index < scripted.size()) {
        std::ranges::copy(scripted[index], std::back_inserter(options));
      }
      // The command line's last component also applies to the script's further ones.
      std::ranges::copy(typed[std::min(index, typed.size() - 1)], std::back_inserter(options));
      add_component(options, commands);
    }
    for (Request& component : result_.components) {
      component.heterogeneous = result_.components.size() > 1;
    }
    if (result_.script) {
      result_.components.front().script = *result_.script;
    }
    return std::move(result_);
  }

 private:
  static void check_component_count(std::size_t count) {
    if (count > kMaxComponents) {
      throw bad_input(fmt::format("a heterogeneous job has at most {} components", kMaxComponents));
    }
  }

  std::vector<GivenOptions> read_script(const std::vector<GivenOptions>& typed, const std::string& file) {
    for (const GivenOptions& options : typed) {
      if (const GivenOption* wrap = last_option(options, "wrap")) {
        wrapped_ = true;
        result_.script = std::make_shared<std::string>(
            fmt::format("#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{}\n", *wrap->value));
      }
    }
    if (wrapped_ && !file.empty()) {
      throw bad_input(fmt::format("--wrap takes no script, but `{}` follows the options", printable(file)));
    }
    if (wrapped_ || (file.empty() && !context_->standard_input)) {
      return {};
    }
    auto text = file.empty() ? *context_->standard_input : context_->read_file(file);
    if (!text) {
      throw bad_input(text.error().text());
    }
    result_.script = std::make_shared<std::string>(std::move(*text));
    return read_directives(*result_.script, client_, result_.notes);
  }

  [[nodiscard]] Request::Text default_name(const GivenOptions& options, const Names& commands) const {
    if (client_.program == ClientProgram::salloc) {
      return last_option(options, "no-shell") != nullptr ? "no-shell" : "interactive";
    }
    const auto command = std::ranges::find_if_not(commands, &std::string::empty);
    if (command != commands.end()) {
      return program_of({*command});
    }
    return client_.program == ClientProgram::sbatch ? Request::Text(wrapped_ ? "wrap" : "sbatch") : std::nullopt;
  }

  void add_component(const GivenOptions& options, const Names& commands) {
    Request request = derive_counts(parse_options(options, client_, *context_), client_, result_.notes);
    // A client cannot know another cluster's resources.
    const GivenOption* clusters =
        last_option(options, last_option(options, "cluster") != nullptr ? "cluster" : "clusters");
    if (clusters == nullptr) {
      reconcile_gres(request, *cluster_);
    } else if (to_lower(clusters->value.value_or("")) != cluster_->name) {
      add_once(result_.notes,
               fmt::format("With --clusters={} the job may go to another cluster, whose own policy judges it.",
                           printable(clusters->value.value_or(""))));
    }
    if (!request.name) {
      request.name = default_name(options, commands);
    }
    result_.components.push_back(std::move(request));
    add_user_options(options);
  }

  void add_user_options(const GivenOptions& given_options) {
    UserOptions& options = result_.user_options.emplace_back();
    for (const GivenOption& given : given_options) {
      if (const Result<> taken = options.set(given.name, given.value.value_or("")); !taken) {
        throw bad_input(taken.error().text());
      }
    }
  }

  Client client_;
  const Cluster* cluster_;
  const CommandContext* context_;
  bool wrapped_ = false;
  JobCommand result_;
};

}  // namespace
}  // namespace client

Result<JobCommand> read_job_command(const Names& words, const Cluster& cluster, const CommandContext& context) {
  const Names programs = {"sbatch", "srun", "salloc"};
  const auto found = std::ranges::find(programs, program_of(words));
  if (found == programs.end()) {
    return Error{fmt::format("`{}` is not sbatch, srun or salloc", printable(program_of(words)))};
  }
  try {
    const auto program = static_cast<client::ClientProgram>(found - programs.begin());
    return client::JobCommandReader(program, cluster, context).read(std::span(words).subspan(1));
  } catch (const Failure& refusal) {
    if (!refusal.is_bad_input) {
      throw;  // it comes from `context.read_file`
    }
    return Error{refusal.what()};
  }
}

std::string program_of(const Names& words) {
  return words.empty() ? "" : std::filesystem::path(words.front()).filename().string();
}

Result<Names> split_command_line(std::string_view line) {
  Names words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t index = 0; index < line.size(); ++index) {
    char character = line[index];
    const char next = index + 1 < line.size() ? line[index + 1] : '\0';
    if (character == '\\' && next == '\n' && quote != '\'') {
      ++index;
      continue;
    }
    if (quote == 0 && trim(line.substr(index, 1)).empty()) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    if (quote != 0 ? character == quote : character == '"' || character == '\'') {
      quote = quote != 0 ? '\0' : character;
      continue;
    }
    const bool escapable = quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(next) != std::string::npos);
    if (character == '\\' && next != '\0' && escapable) {
      character = line[++index];
    }
    words.back() += character;
  }
  if (quote != 0) {
    return Error{fmt::format("a {} is never closed", quote)};
  }
  return words;
}

}  // namespace tollgate
