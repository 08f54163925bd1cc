#include "slurm/accounts.h"

#include <type_traits>

#include "slurm/run_time.h"
#include "slurm/visit.h"

namespace tollgate::slurm {

bool is_operator(std::uint32_t uid) { return plugin.is_operator(uid); }

std::optional<DatabaseUser> find_user(std::uint32_t uid) {
  std::optional<DatabaseUser> found;
  visit(
      plugin.find_user, [&](const tg_user* user) { found = {text_of(user->name), text_of(user->default_account)}; },
      uid);
  return found;
}

std::optional<Association> find_association(std::uint32_t uid, std::string_view account, std::string_view partition) {
  std::optional<Association> found;
  auto collect = [&]<typename Item>(const Item* item) {
    if constexpr (std::is_same_v<Item, tg_association>) {
      found = {text_of(item->account),
               text_of(item->partition),
               text_of(item->default_qos),
               {},
               walls_of(item->max_wall, item->grp_wall)};
    } else if (found) {
      found->qos.push_back(text_of(item));
    }
  };
  Visitor<decltype(collect)> visitor{collect};
  plugin.find_association(decltype(visitor)::call, decltype(visitor)::call, &visitor, uid, std::string(account).c_str(),
                          partition.empty() ? nullptr : std::string(partition).c_str());
  visitor.rethrow();
  return found;
}

Names account_line(std::string_view account) {
  Names names;
  visit(
      plugin.each_account_in_line, [&](const char* name) { names.push_back(text_of(name)); },
      std::string(account).c_str());
  return names;
}

Names sent_identity(const tg_request& message) {
  Names names;
  visit(plugin.each_sent_name, [&](const char* name) { names.push_back(text_of(name)); }, &message);
  return names;
}

std::size_t user_count() { return static_cast<std::size_t>(plugin.user_count()); }

std::vector<std::uint32_t> user_ids() {
  std::vector<std::uint32_t> uids;
  visit(plugin.each_user, [&](const tg_user* user) { uids.push_back(user->uid); });
  return uids;
}

}  // namespace tollgate::slurm
