#include "slurm/queue.h"

#include <algorithm>

#include "core/text.h"
#include "model/request.h"
#include "slurm/visit.h"
#include "state/collect_status.h"

namespace tollgate::slurm {

std::vector<tg_record*> components_of(tg_record& job) {
  if (plugin.describe_queued(&job).het_id == 0) {
    return {&job};
  }
  std::vector<tg_record*> places(kMaxComponents, &job);
  places.resize(std::max(plugin.list_components(&job, places.data(), kMaxComponents), 1));
  return places;
}

std::map<std::string, bool> accounts_of(std::uint32_t uid) {
  std::map<std::string, bool> accounts;
  visit(
      plugin.each_membership, [&](const tg_membership* it) { accounts[text_of(it->account)] |= it->coordinates; }, uid);
  return accounts;
}

std::string cluster_name() { return to_lower(text_of(plugin.read_locations().cluster)); }

std::filesystem::path journal_location() {
  const auto settings = plugin.read_locations();
  return journal_folder(text_of(settings.state_save_location), text_of(settings.job_comp_loc));
}

}  // namespace tollgate::slurm
