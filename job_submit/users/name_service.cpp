#include "job_submit/users/name_service.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <cstdio>

namespace tollgate {
namespace {

/// Calls a function like getpwuid_r, with a larger buffer each time that it asks for one.
template <typename Record, typename Id>
bool look_up(int (*function)(Id, Record*, char*, std::size_t, Record**), Id id, Record& record,
             std::vector<char>& buffer) {
  constexpr std::size_t kLargestRecord = std::size_t{64} << 20U;
  Record* found = nullptr;
  while (function(id, &record, buffer.data(), buffer.size(), &found) == ERANGE && buffer.size() < kLargestRecord) {
    buffer.resize(buffer.size() * 4);
  }
  return found != nullptr;
}

}  // namespace

std::shared_ptr<const UnixUser> resolve_unix_user(std::uint32_t uid) {
  std::vector<char> buffer(4096);
  passwd account{};
  if (!look_up(::getpwuid_r, uid, account, buffer)) {
    return nullptr;
  }
  UnixUser user{account.pw_name, {}};
  std::vector<gid_t> gids;
  int count = 64;
  do {
    gids.resize(count);
  } while (::getgrouplist(user.name.c_str(), account.pw_gid, gids.data(), &count) < 0 && count > std::ssize(gids));
  gids.resize(count);
  for (const gid_t gid : gids) {
    group record{};
    add_once(user.groups, look_up(::getgrgid_r, gid, record, buffer) ? record.gr_name : std::to_string(gid));
  }
  return std::make_shared<const UnixUser>(std::move(user));
}

std::vector<std::uint32_t> local_user_ids() {
  std::vector<std::uint32_t> uids;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/etc/passwd", "re"), std::fclose);
  if (!file) {
    return uids;
  }
  std::vector<char> buffer(16384);
  passwd account{};
  passwd* found = nullptr;
  while (::fgetpwent_r(file.get(), &account, buffer.data(), buffer.size(), &found) == 0) {
    uids.push_back(account.pw_uid);
  }
  return uids;
}

}  // namespace tollgate
