#include "job_submit/reload/file_watcher.h"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/text.h"
#include "job_submit/reload/file_trust.h"

namespace tollgate {
namespace {

constexpr std::string_view kUnfinishedEditsHeader = "tollgate unfinished edits 1";

/// For a writer that went on while no controller was watching, and so may have closed the file unseen.
constexpr std::chrono::seconds kQuietAfterRestart{30};

}  // namespace

FileWatcher::FileWatcher(Clock::duration quiet) : quiet_(quiet), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

FileWatcher::File FileWatcher::inspect(const std::filesystem::path& path) {
  std::error_code ignored;
  File file{.target = std::filesystem::weakly_canonical(path, ignored), .age = std::chrono::hours(1)};
  if (struct stat facts{}; ::stat(path.c_str(), &facts) == 0) {
    file.identity = fmt::format("{}:{}", facts.st_dev, facts.st_ino);
    file.version = fmt::format("{}:{}.{}", facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
    const auto changed = std::chrono::seconds(facts.st_ctim.tv_sec) + std::chrono::nanoseconds(facts.st_ctim.tv_nsec);
    file.age = std::max<Clock::duration>(std::chrono::system_clock::now().time_since_epoch() - changed, {});
  }
  if (const Result<> trusted = check_trusted(path); !trusted) {
    file.version += fmt::format(":{}", std::hash<std::string>()(trusted.error().message));
  }
  return file;
}

void FileWatcher::watch(const Paths& paths) {
  std::erase_if(files_, [&](const auto& entry) { return !paths.contains(entry.first); });
  for (const auto& path : paths) {
    watch_also(path);
  }
}

void FileWatcher::watch_also(const std::filesystem::path& path) {
  if (!files_.contains(path)) {
    File& file = files_[path] = inspect(path);
    file.settles_at = Clock::now() + quiet_ - file.age;
    watch_folders();
  }
}

void FileWatcher::watch_folders() {
  constexpr std::uint32_t kEvents = IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE | IN_DELETE;
  std::map<int, std::filesystem::path> folders;
  for (const auto& [path, file] : files_) {
    const auto folder = file.target.parent_path();
    if (const int number = ::inotify_add_watch(inotify_.get(), folder.c_str(), kEvents); number >= 0) {
      folders[number] = folder;
    }
  }
  for (const auto& watched : folders_) {
    if (!folders.contains(watched.first)) {
      ::inotify_rm_watch(inotify_.get(), watched.first);
      std::erase_if(open_, [&](const auto& path) { return path.parent_path() == watched.second; });
    }
  }
  folders_ = std::move(folders);
}

std::map<std::filesystem::path, bool> FileWatcher::read_events() {
  std::map<std::filesystem::path, bool> touched;
  std::array<char, 16384> buffer{};
  for (ssize_t size = 0; (size = ::read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        open_.clear();  // a close may be among the events lost
      } else if (event.len > 0 && folders_.contains(event.wd)) {
        const auto path = folders_[event.wd] / (at + sizeof event);
        touched[path] = (event.mask & IN_MOVED_TO) != 0;
        if ((event.mask & IN_MODIFY) != 0) {
          open_.insert(path);
        } else {
          open_.erase(path);
        }
      }
    }
  }
  return touched;
}

unsigned FileWatcher::look() {
  const auto touched = read_events();
  for (auto& [path, file] : files_) {
    File current = inspect(path);
    const auto event = touched.find(current.target);
    if (event != touched.end() || current.identity != file.identity || current.version != file.version) {
      const bool renamed = event != touched.end() && event->second;
      current.settles_at = Clock::now() + (renamed ? Clock::duration() : quiet_);
      file = std::move(current);
      ++changes_;
    }
  }
  watch_folders();
  return changes_;
}

bool FileWatcher::settled() const {
  return std::ranges::all_of(files_, [&](const auto& entry) {
    return !open_.contains(entry.second.target) && entry.second.settles_at <= Clock::now();
  });
}

FileWatcher::Paths FileWatcher::open_for_writing() const {
  Paths paths;
  for (const auto& [path, file] : files_) {
    if (open_.contains(file.target)) {
      paths.insert(path);
    }
  }
  return paths;
}

std::string FileWatcher::unfinished_edits() const {
  std::string lines;
  for (const auto& path : open_for_writing()) {
    lines += fmt::format("{} {}\n", files_.at(path).identity, files_.at(path).version);
  }
  return lines.empty() ? lines : fmt::format("{}\n{}", kUnfinishedEditsHeader, lines);
}

void FileWatcher::resume(std::string_view unfinished_edits) {
  const Names lines = split(unfinished_edits, '\n');
  if (lines.empty() || lines.front() != kUnfinishedEditsHeader) {
    return;
  }
  for (const std::string& line : lines) {
    for (auto& [path, file] : files_) {
      if (line == file.identity + ' ' + file.version) {
        open_.insert(file.target);
      } else if (line.starts_with(file.identity + ' ')) {
        file.settles_at = Clock::now() + kQuietAfterRestart - file.age;
      }
    }
  }
}

}  // namespace tollgate
