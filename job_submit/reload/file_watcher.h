#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/descriptor.h"

namespace tollgate {

/// Says when some files have changed and their writers are done.
///
/// Changes are found by `stat`, which works on any file system. inotify adds what `stat` cannot tell: that a writer on
/// this machine still has a file open, or that a finished file was renamed into place.
class FileWatcher {
 public:
  using Clock = std::chrono::steady_clock;
  using Paths = std::set<std::filesystem::path>;

  /// A file changed in place is done once it is closed and has then stayed the same for `quiet`.
  explicit FileWatcher(Clock::duration quiet);

  /// Watches these files and no others. One that is new here counts as last changed when the file system says.
  void watch(const Paths& paths);
  void watch_also(const std::filesystem::path& path);

  /// It can be read from a change in a watched folder until the next look.
  [[nodiscard]] int descriptor() const { return inotify_.get(); }

  /// Takes in what has happened. The number that it gives goes up with every change to a watched file.
  unsigned look();

  /// How many changes there had been at the last look.
  [[nodiscard]] unsigned changes() const { return changes_; }
  [[nodiscard]] bool settled() const;
  [[nodiscard]] Paths open_for_writing() const;

  /// What is open for writing, in a form that `resume` takes in another process. Empty if nothing is.
  [[nodiscard]] std::string unfinished_edits() const;
  void resume(std::string_view unfinished_edits);

 private:
  struct File {
    /// With links followed.
    std::filesystem::path target;
    /// Device and inode.
    std::string identity;
    /// Differs after any change to the content, or to whether it may be trusted.
    std::string version;
    Clock::duration age{};
    Clock::time_point settles_at;
  };

  static File inspect(const std::filesystem::path& path);
  /// Gives the paths that were written or replaced, and for each whether the last event was a rename.
  std::map<std::filesystem::path, bool> read_events();
  void watch_folders();

  Clock::duration quiet_;
  Descriptor inotify_;
  std::map<int, std::filesystem::path> folders_;
  std::map<std::filesystem::path, File> files_;
  /// The files that were written to and not yet closed, in any watched folder.
  Paths open_;
  unsigned changes_ = 0;
};

}  // namespace tollgate
