#include "spank/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>
#include <string>

#include "slurm/option_channel.h"

namespace tollgate::spank {
namespace {

using slurm::kOptionChannels;

struct OptionHelp {
  /// Null for a flag.
  const char* value;
  const char* usage;
};

/// In the order of kOptionChannels.
constexpr std::array<OptionHelp, kOptionChannels.size()> kOptionHelp{{
    {nullptr, "Show the most that the job can cost, with the working. Add --test-only to submit nothing."},
    {"N", "Refuse the job if it could cost more than N within its time limit."},
    {"SIZE", "Use the cheapest GPU with at least this much memory, such as 10G."},
}};

/// As typed. Never destroyed, since Slurm's clients call plugins while they exit.
auto& given_values() {
  static auto* const values = new std::array<std::optional<std::string>, kOptionChannels.size()>;
  return *values;
}

/// Slurm puts each option in the environment and reads it back as if typed. A job submitted from inside another, or the
/// next component of this one, would then get a GPU that it never asked for.
bool is_inherited(std::string_view option, const char* value) {
  std::string name = "SLURM_SPANK__SLURM_SPANK_OPTION_tollgate_" + std::string(option);
  std::ranges::replace(name, '-', '_');
  return value != nullptr && value == std::getenv(name.c_str());
}

}  // namespace

void register_options(const Host& host) {
  given_values();
  for (std::size_t index = 0; index < kOptionChannels.size(); ++index) {
    const auto& [value, usage] = kOptionHelp.at(index);
    const std::string name(kOptionChannels.at(index).option);
    host.calls.add_option(host.handle, static_cast<int>(index), name.c_str(), value, usage);
  }
}

bool take_option(const Host& host, int index, const char* value) {
  const std::string_view option = kOptionChannels.at(index).option;
  if (is_inherited(option, value)) {
    return true;
  }
  // It takes plugins' options, but never calls the hook that sends them.
  if (std::string_view(program_invocation_short_name) == "scrontab") {
    host.log_error(fmt::format("scrontab cannot pass on --{}; have the entry run sbatch with it", option));
    return false;
  }
  const std::string text = value != nullptr ? value : "1";
  if (const Result<> valid = UserOptions().set(option, text); !valid) {
    host.log_error(valid.error().text());
    return false;
  }
  given_values().at(index) = text;
  return true;
}

bool send_options(const Host& host, bool is_srun) {
  const bool is_step = is_srun && std::getenv("SLURM_JOB_ID") != nullptr;
  for (std::size_t index = 0; index < kOptionChannels.size(); ++index) {
    const auto& [option, variable] = kOptionChannels[index];
    std::optional<std::string>& value = given_values()[index];
    if (value && is_step) {
      host.log_info(fmt::format("--{} does nothing for a step inside a job; give it to sbatch or salloc", option));
    }
    const bool is_sent = host.calls.send_entry(host.handle, variable, value ? value->c_str() : nullptr);
    if (value && !is_sent) {
      host.log_error(fmt::format("--{} cannot be sent to the controller", option));
      return false;
    }
    // As with --gres, each component has its own. The other two are for the whole job.
    if (option == kGpuMemOption) {
      value.reset();
    }
  }
  return true;
}

}  // namespace tollgate::spank
