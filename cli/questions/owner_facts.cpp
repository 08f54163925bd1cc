#include "cli/questions/owner_facts.h"

#include <pwd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "budget/balance_json.h"
#include "cli/questions/ask.h"

namespace tollgate::cli {

void add_controllers_facts(ClusterFile& facts, const std::string& user) {
  const passwd* entry = ::getpwnam(user.c_str());
  const auto owner = std::ranges::find(facts.users, user, &User::name);
  if (entry == nullptr || owner == facts.users.end()) {
    return;
  }
  const std::uint32_t uid = entry->pw_uid;
  try {
    owner->queue = read_owner_facts(ask_controller("funds", {{"uid", uid}})).queue;
  } catch (const Failure&) {
    return;  // explain then says that it applied no budget
  }
  owner->live_funds = [uid, known = std::make_shared<std::map<std::string, std::optional<Funds>>>()](
                          std::string_view account, std::string_view partition, std::string_view unit) {
    const Json asked = {{"uid", uid}, {"account", account}, {"partition", partition}, {"unit", unit}};
    const auto [place, is_new] =
        known->try_emplace(join({std::string(account), std::string(partition), std::string(unit)}, "\n"));
    if (is_new) {
      place->second = read_owner_facts(ask_controller("funds", asked)).funds;
    }
    return place->second;
  };
}

}  // namespace tollgate::cli
