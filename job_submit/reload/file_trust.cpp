#include "job_submit/reload/file_trust.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/file.h"
#include "core/text.h"

namespace tollgate {
namespace {

namespace fs = std::filesystem;

Result<> check_writers(const fs::path& path) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0) {
    return file_error("read", path);
  }
  const auto refuse = [&](std::string_view who, std::string_view command) {
    const std::string name = printable(path.string());
    return Error{fmt::format("{} can be changed by {}", name, who), fmt::format("run `{} {}`", command, name)};
  };
  if (facts.st_uid != 0 && facts.st_uid != ::geteuid()) {
    return refuse(fmt::format("its owner, uid {}, who is neither root nor SlurmUser", facts.st_uid), "chown root");
  }
  if (S_ISDIR(facts.st_mode) && (facts.st_mode & S_ISVTX) != 0) {
    return {};  // nobody can replace another's file there
  }
  if ((facts.st_mode & S_IWOTH) != 0) {
    return refuse("any user", "chmod go-w");
  }
  // With an access list, the group's bits are the most that any of its entries grants.
  const bool trusted_group = facts.st_gid == 0 || facts.st_gid == ::getegid();
  if ((facts.st_mode & S_IWGRP) != 0 &&
      (!trusted_group || ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0)) {
    return refuse(trusted_group ? "the users on its access list" : fmt::format("group {}", facts.st_gid), "chmod g-w");
  }
  return {};
}

Result<> check_with_folders(const fs::path& path) {
  fs::path reached;
  for (const fs::path& part : path) {
    reached /= part;
    if (Result<> safe = check_writers(reached); !safe) {
      return safe;
    }
  }
  return {};
}

}  // namespace

Result<> check_trusted(const fs::path& path) {
  std::error_code code;
  const fs::path target = fs::canonical(path, code);
  if (code) {
    return Error{fmt::format("cannot read {}: {}", printable(path.string()), code.message())};
  }
  if (!fs::is_regular_file(target, code)) {
    return Error{fmt::format("{} is not a regular file", printable(path.string()))};
  }
  if (Result<> safe = check_with_folders(target); !safe || target == path) {
    return safe;
  }
  return check_with_folders(path);
}

}  // namespace tollgate
