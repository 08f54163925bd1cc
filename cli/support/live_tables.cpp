#include "cli/support/live_tables.h"

#include <sys/stat.h>

#include <optional>

#include "cli/live/slurm_conf.h"
#include "cli/questions/passed.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "policy/load/live_tables.h"
#include "state/status.h"

namespace tollgate::cli {
namespace {

LiveTexts saved_by_controller(const std::filesystem::path& policy) {
  std::optional<SlurmConf> conf;
  try {
    conf = read_slurm_conf();
  } catch (const Failure&) {
    return {};  // there is no Slurm here
  }
  const StateFolder folder(conf->text("StateSaveLocation"));
  const auto status = read_status(folder);
  const auto saved = read_packed_live_texts(folder.last_good_tables());
  std::error_code absent;
  return status && saved && std::filesystem::equivalent(status->policy_path, policy, absent) ? *saved : LiveTexts();
}

}  // namespace

std::shared_ptr<const Policy> with_live_tables(const std::shared_ptr<const Policy>& bare,
                                               const ReadNamedFile& read_named_file,
                                               const std::filesystem::path& place) {
  if (bare->live_tables.empty()) {
    return bare;
  }
  LiveTexts last_good = saved_by_controller(place);
  const auto read = [&](const LiveTable& table) -> Result<std::string> {
    const std::filesystem::path path = place.parent_path() / table.file;
    struct stat facts{};
    if (::stat(path.c_str(), &facts) != 0) {
      return file_error("read", path);
    }
    if (!S_ISREG(facts.st_mode)) {
      return Error{path.string() + " is not a regular file"};
    }
    auto text = read_file(path);
    const Result<> young = check_age(table, instant_of(facts.st_mtim.tv_sec), current_instant());
    if (!text || young) {
      return text;
    }
    last_good.try_emplace(table.file, *text);  // a controller that saw it in time still has it
    return young.error();
  };
  const FilledPolicy filled = fill_live_tables(bare, read_named_file, read, last_good);
  for (const auto& [file, fault] : filled.faults) {
    print_note(answering() == nullptr ? fault : "a live table is out of date or broken");  // a fault may quote it
  }
  return filled.policy;
}

std::shared_ptr<const Policy> with_live_tables(const std::shared_ptr<const Policy>& bare) {
  const std::filesystem::path home = home_of(*bare->source);
  return with_live_tables(bare, answering() == nullptr ? files_beside(home) : policy_in_force().files.reader(), home);
}

}  // namespace tollgate::cli
