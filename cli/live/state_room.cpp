#include "cli/live/state_room.h"

#include "cli/doctor/faults.h"
#include "state/collect_status.h"
#include "state/disk_room.h"
#include "state/folder.h"

namespace tollgate::cli {

StateRoom read_state_room(const SlurmConf& conf) {
  StateRoom found;
  const std::filesystem::path location = state_save_location(conf);
  const StateFolder folder(location);
  if (const auto room = room_in(folder.path()); room && !room->takes_log()) {
    found = {{log_has_no_room(folder.path(), *room)}, room->is_full()};
  }
  if (lists_tollgate(conf.text("JobCompType"))) {
    const std::filesystem::path journal = journal_folder(location, conf.text("JobCompLoc"));
    if (const auto room = room_in(journal); room && !room->takes_journal()) {
      found.problems.push_back(journal_has_no_room(journal, *room) + "; finished runs wait in memory");
    }
  }
  return found;
}

}  // namespace tollgate::cli
