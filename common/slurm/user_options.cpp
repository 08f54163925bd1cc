#include "slurm/user_options.h"

#include <algorithm>
#include <span>

#include "slurm/hook.h"
#include "slurm/option_channel.h"
#include "slurm/queue.h"

namespace tollgate::slurm {
namespace {

Result<UserOptions> options_in(tg_entries entries) {
  UserOptions options;
  for (const auto& [option, variable] : kOptionChannels) {
    if (const auto value = spank_value(entries, variable)) {
      if (const Result<> taken = options.set(option, *value); !taken) {
        return taken.error();
      }
    }
  }
  return options;
}

}  // namespace

std::optional<std::string_view> spank_value(tg_entries entries, std::string_view name) {
  std::optional<std::string_view> value;
  for (const char* text : std::span(entries.items, entries.count)) {
    const std::string_view entry = text != nullptr ? text : "";
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      value = entry.substr(name.size() + 1);
    }
  }
  return value;
}

Result<UserOptions> read_user_options(const tg_request& message) { return options_in(message.spank_env); }

std::optional<std::string_view> kept_with(const tg_record& job, std::string_view name) {
  return spank_value(plugin.spank_env_of(&job), name);
}

std::optional<StoredMaxCost> read_max_cost(tg_record& job) {
  const std::vector<tg_record*> components = components_of(job);
  // The last component to be submitted was judged together with all the others.
  const Result<UserOptions> options = options_in(plugin.spank_env_of(components.back()));
  if (!options || !options->max_cost) {
    return std::nullopt;
  }
  return StoredMaxCost{*options->max_cost, read_other_components(job)};
}

std::vector<Request> read_other_components(tg_record& job) {
  std::vector<Request> others;
  for (tg_record* component : components_of(job)) {
    if (component == &job) {
      continue;
    }
    if (StoredJob other = read_stored_job(*component); other.request) {
      others.push_back(std::move(*other.request));
    }
  }
  return others;
}

}  // namespace tollgate::slurm
