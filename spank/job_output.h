#pragma once

#include <sys/types.h>

#include <string_view>

#include "core/descriptor.h"

namespace tollgate::spank {

/// A batch job's standard error. The script's process hands its open file to slurmstepd, so no path is ever opened
/// and nothing that the job does to its folders can redirect a receipt.
class JobOutput {
 public:
  /// slurmstepd makes it before it starts the script. Throws std::system_error.
  JobOutput();

  /// The script's process calls this.
  void hand_over() const;

  /// Gives up root's rights for good, so it is only for a process that is about to exit. A job of root's own is written
  /// to as nobody. Does nothing if the script never started. Throws std::system_error.
  void append_as(uid_t user, gid_t group, std::string_view text) const;

 private:
  Descriptor sending_;
  Descriptor receiving_;
};

}  // namespace tollgate::spank
