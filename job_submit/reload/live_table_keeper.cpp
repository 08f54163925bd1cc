#include "job_submit/reload/live_table_keeper.h"

#include <algorithm>
#include <utility>

namespace tollgate {
namespace {

constexpr std::chrono::seconds kPatienceWithTableWriter{5};

bool is_same_content(const Result<LiveFile>& left, const Result<LiveFile>& right) {
  if (left && right) {
    return left->text == right->text;
  }
  return !left && !right && left.error().message == right.error().message;
}

}  // namespace

LiveTableKeeper::LiveTableKeeper(std::filesystem::path policy_folder, std::filesystem::path saved, Log log,
                                 std::chrono::milliseconds quiet)
    : folder_(std::move(policy_folder)), saved_(std::move(saved)), log_(std::move(log)), quiet_(quiet) {}

void LiveTableKeeper::follow(std::shared_ptr<const Policy> bare, std::shared_ptr<const PolicyFiles> files) {
  bare_ = std::move(bare);
  policy_files_ = std::move(files);
  const LiveTexts fallbacks = last_good_ ? *last_good_ : read_saved();
  std::erase_if(files_, [&](const auto& entry) {
    return std::ranges::count(bare_->live_tables, entry.first, &LiveTable::file) == 0;
  });
  for (const LiveTable& table : bare_->live_tables) {
    File& file = files_.try_emplace(table.file, quiet_).first->second;
    file.watcher.watch_also(folder_ / table.file);
    refresh(table.file, file);
    // A file that has only just been written is better than none.
    if (!file.content && !fallbacks.contains(table.file)) {
      file.content = read_live_file(folder_ / table.file);
    }
  }
  fill(fallbacks);
}

void LiveTableKeeper::poll() {
  bool has_changed = false;
  for (auto& [name, file] : files_) {
    has_changed = refresh(name, file) || has_changed;
  }
  if (has_changed || (bare_ && read_faults() != read_faults_)) {
    fill(*last_good_);
  }
}

void LiveTableKeeper::prefer_saved_copies_to_bad_files() {
  if (!problems_.empty()) {
    LiveTexts fallbacks = read_saved();
    fallbacks.insert(last_good_->begin(), last_good_->end());
    fill(fallbacks);
  }
}

bool LiveTableKeeper::refresh(const std::string& name, File& file) {
  const unsigned changes = file.watcher.look();
  if (!file.watcher.settled()) {
    return false;
  }
  file.settled_at = FileWatcher::Clock::now();
  // What kept it from being read, such as a folder's mode, can be mended with no change to the file.
  if (changes == file.read_at && *file.content) {
    return false;
  }
  Result<LiveFile> content = read_live_file(folder_ / name);
  if (file.watcher.look() != changes && !file.watcher.settled()) {
    return false;  // a writer began while it was being read
  }
  file.read_at = changes;
  const bool is_same = file.content && is_same_content(*file.content, content);
  file.content = std::move(content);
  return !is_same;
}

Result<> LiveTableKeeper::check_usable(const LiveTable& table) const {
  const File& file = files_.at(table.file);
  if (!file.watcher.settled() && FileWatcher::Clock::now() - file.settled_at > kPatienceWithTableWriter) {
    return Error{table.file + " is still being written", "`touch` it if it is complete"};
  }
  if (!file.content) {
    return {};
  }
  const Result<LiveFile>& content = *file.content;
  return content ? check_age(table, content->written, current_instant()) : Result<>(content.error());
}

Names LiveTableKeeper::read_faults() const {
  Names faults;
  for (const LiveTable& table : bare_->live_tables) {
    const Result<> usable = check_usable(table);
    faults.push_back(usable ? "" : usable.error().message);
  }
  return faults;
}

LiveTexts LiveTableKeeper::read_saved() const {
  auto saved = read_packed_live_texts(saved_);
  if (!saved) {
    log_.error(saved.error().text());
    return {};
  }
  return std::move(*saved);
}

void LiveTableKeeper::fill(const LiveTexts& fallbacks) {
  read_faults_ = read_faults();
  const auto read = [&](const LiveTable& table) -> Result<std::string> {
    if (const Result<> usable = check_usable(table); !usable) {
      return usable.error();
    }
    if (const auto& content = files_.at(table.file).content) {
      return (*content)->text;
    }
    if (fallbacks.contains(table.file)) {
      return fallbacks.at(table.file);
    }
    return Error{table.file + " is still being written"};
  };
  FilledPolicy filled = fill_live_tables(bare_, policy_files_->reader(), read, fallbacks);
  policy_ = std::move(filled.policy);

  // One that does not fit these rules is kept for a rollback.
  for (const auto& [name, text] : fallbacks) {
    if (files_.contains(name)) {
      filled.texts.try_emplace(name, text);
    }
  }
  if (!last_good_ || *last_good_ != filled.texts) {
    last_good_ = std::make_shared<const LiveTexts>(std::move(filled.texts));
  }

  const Names before = std::exchange(problems_, {});
  for (const auto& [name, fault] : filled.faults) {
    problems_.push_back(fault);
    if (!contains(before, fault)) {
      log_.error(fault);
    }
  }
}

}  // namespace tollgate
