#pragma once

#include "spank/host.h"

// In sbatch, srun and salloc: the options are only checked and passed on, since SPANK cannot see the request.
namespace tollgate::spank {

/// The node registers the options too, since srun forwards them there.
void register_options(const Host& host);

/// False, and the user told, if the value is wrong.
[[nodiscard]] bool take_option(const Host& host, int index, const char* value);

/// Called once for each component of a job. False, and the user told, if an option that was given cannot be sent.
[[nodiscard]] bool send_options(const Host& host, bool is_srun);

}  // namespace tollgate::spank
