#include "job_submit/reload/file_trust.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/descriptor.h"
#include "core/file.h"
#include "core/text.h"

namespace tollgate {
namespace {

namespace fs = std::filesystem;

/// Owners besides root and SlurmUser.
using OtherOwners = std::set<uid_t>;

/// Whether anyone can put a file of this name there.
bool is_in_shared_folder(const fs::path& path) {
  struct stat folder{};
  return ::stat(path.parent_path().c_str(), &folder) != 0 || (folder.st_mode & S_ISVTX) != 0;
}

bool is_shared_link(const fs::path& path) {
  struct stat link{};
  return ::lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode) && link.st_uid != 0 && link.st_uid != ::geteuid() &&
         is_in_shared_folder(path);
}

/// With `others`, another owner is added to them and is no fault.
Result<> check_writers(const fs::path& path, OtherOwners* others) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0) {
    return file_error("read", path);
  }
  const auto refuse = [&](std::string_view who, std::string_view command) {
    const std::string name = printable(path.string());
    return Error{fmt::format("{} can be changed by {}", name, who), fmt::format("run `{} {}`", command, name)};
  };
  if (facts.st_uid != 0 && facts.st_uid != ::geteuid()) {
    if (others == nullptr) {
      return refuse(fmt::format("its owner, uid {}, who is neither root nor SlurmUser", facts.st_uid), "chown root");
    }
    if (is_in_shared_folder(path)) {
      return Error{fmt::format("any user could have made {}", printable(path.string())),
                   "keep the table under a folder that only its writer can change"};
    }
    others->insert(facts.st_uid);
  }
  if (others != nullptr && is_shared_link(path)) {
    return Error{fmt::format("any user could have made the link {}", printable(path.string())), "name its target"};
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

Result<> check_with_folders(const fs::path& path, OtherOwners* others) {
  fs::path reached;
  for (const fs::path& part : path) {
    reached /= part;
    if (Result<> safe = check_writers(reached, others); !safe) {
      return safe;
    }
  }
  return {};
}

Result<> check_file(const fs::path& path, OtherOwners* others) {
  std::error_code code;
  const fs::path target = fs::canonical(path, code);
  if (code) {
    return Error{fmt::format("cannot read {}: {}", printable(path.string()), code.message())};
  }
  if (!fs::is_regular_file(target, code)) {
    return Error{fmt::format("{} is not a regular file", printable(path.string()))};
  }
  if (Result<> safe = check_with_folders(target, others); !safe || target == path) {
    return safe;
  }
  return check_with_folders(path, others);
}

}  // namespace

Result<> check_trusted(const fs::path& path) { return check_file(path, nullptr); }

Result<LiveFile> read_live_file(const fs::path& path) {
  OtherOwners others;
  if (const Result<> safe = check_file(path, &others); !safe) {
    return safe.error();
  }
  // The path may have changed since, so the rest is asked of the open file.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat facts{};
  if (!file || ::fstat(file.get(), &facts) != 0) {
    return file_error("read", path);
  }
  const std::string name = printable(path.string());
  if (!S_ISREG(facts.st_mode)) {
    return Error{name + " is not a regular file"};
  }
  if ((facts.st_mode & S_IROTH) == 0 && std::ranges::any_of(others, [&](uid_t it) { return it != facts.st_uid; })) {
    return Error{name + " is private to another user than its folder's owner", "give both one owner"};
  }
  const auto size = static_cast<std::size_t>(facts.st_size);
  if (size > kMaxFileSize) {
    return Error{fmt::format("{} is larger than the limit of {} KiB", name, kMaxFileSize >> 10U)};
  }
  LiveFile live{std::string(size, ' '), instant_of(facts.st_mtim.tv_sec)};
  for (std::size_t filled = 0; filled < size;) {
    const auto count = ::read(file.get(), &live.text[filled], size - filled);
    if (count <= 0) {
      return count < 0 ? file_error("read", path) : Error{name + " was cut short while it was read"};
    }
    filled += static_cast<std::size_t>(count);
  }
  return live;
}

}  // namespace tollgate
