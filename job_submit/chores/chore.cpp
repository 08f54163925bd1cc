#include "job_submit/chores/chore.h"

#include <utility>

#include "core/text.h"
#include "slurm/controller.h"

namespace tollgate {

void Chore::try_step() {
  try {
    step();
    last_failure_.clear();
  } catch (const std::exception& error) {
    if (std::exchange(last_failure_, error.what()) != error.what()) {
      slurm::log_error(printable(error.what()));
    }
  }
}

}  // namespace tollgate
