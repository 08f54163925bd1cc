#pragma once

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>

#include "core/descriptor.h"

namespace tollgate {

/// A descriptor that can be read once a file in some folders has changed. It misses what other machines write.
class FolderEvents {
 public:
  [[nodiscard]] int descriptor() const { return inotify_.get(); }

  /// `events` are inotify's. A call is to be repeated, since the folder may be made or replaced later.
  void watch(const std::filesystem::path& folder, std::uint32_t events) const {
    ::inotify_add_watch(inotify_.get(), folder.c_str(), events);
  }

  /// Forgets what has happened so far.
  void clear() const {
    std::array<char, 4096> buffer{};
    while (::read(inotify_.get(), buffer.data(), buffer.size()) > 0) {
    }
  }

 private:
  Descriptor inotify_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
};

}  // namespace tollgate
