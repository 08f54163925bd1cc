#pragma once

#include <string>

#include "slurm/boundary/spank.h"

namespace tollgate::spank {

/// The client or slurmstepd that is calling a hook.
class Host {
 public:
  Host(const tg_spank_host& table, tg_handle* hook_handle) : calls(table), handle(hook_handle) {}

  void log_info(const std::string& line) const { calls.say(TG_INFO, line.c_str()); }
  void log_error(const std::string& line) const { calls.say(TG_ERROR, line.c_str()); }

  /// In slurmstepd. Throws if Slurm has none.
  [[nodiscard]] tg_step step() const;
  /// Of the job's environment; empty if it has none.
  [[nodiscard]] std::string variable(const std::string& name) const;

  const tg_spank_host& calls;
  tg_handle* const handle;
};

}  // namespace tollgate::spank
