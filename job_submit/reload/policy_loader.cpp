#include "job_submit/reload/policy_loader.h"

#include <fmt/format.h>

#include <thread>

#include "core/file.h"
#include "job_submit/reload/file_trust.h"
#include "policy/lint/cluster_check.h"
#include "policy/load/load.h"
#include "pricing/weights/weights.h"
#include "runs/card_record.h"

namespace tollgate {
namespace {

constexpr std::size_t kMaxSavedCopySize = 64 * kMaxFileSize;
/// By how much time(), which Slurm reads, may lag.
constexpr std::chrono::milliseconds kClockTick{10};
constexpr std::size_t kPriceChangesKept = 32;
constexpr std::chrono::seconds kPatienceWithWriter{2};

Result<std::string> read_trusted_file(const std::filesystem::path& path) {
  if (const Result<> trusted = check_trusted(path); !trusted) {
    return trusted.error();
  }
  return read_file(path);
}

}  // namespace

PolicyLoader::PolicyLoader(std::filesystem::path path, StateFolder folder, Log log, std::chrono::milliseconds quiet)
    : path_(std::move(path)),
      folder_(std::move(folder)),
      log_(std::move(log)),
      watcher_(quiet),
      tables_(path_.parent_path(), folder_.last_good_tables(), log_, quiet) {
  auto saved = read_saved_copy();
  prices_ = saved ? price_fingerprint(saved->files) : "";
  watcher_.watch(paths_of(saved ? saved->files : PolicyFiles{}));
  if (const auto edits = read_file(folder_.unfinished_edits())) {
    watcher_.resume(*edits);
  }
  // The second round is for files that only the first finds to be named.
  for (int round = 0; round < 2 && !tried_ && watcher_.open_for_writing().empty(); ++round) {
    const auto patience = FileWatcher::Clock::now() + quiet;
    while (!watcher_.settled() && FileWatcher::Clock::now() < patience) {
      std::this_thread::sleep_for(quiet / 20);
    }
    try_files();
  }
  if (!state_.bare_policy && saved) {
    adopt(std::move(*saved), true);
  }
  if (!state_.bare_policy) {
    log_.error("there is no good policy, so every job is refused");
  }
  note_writers();
  publish();
}

void PolicyLoader::poll(std::shared_ptr<const Cluster> cluster) {
  if (cluster != cluster_) {
    cluster_ = std::move(cluster);
    review();
  }
  try_files();
  tables_.poll();
  note_writers();
  publish();
}

void PolicyLoader::prefer_saved_copy_to_a_bad_file() {
  if (state_.last_failure && state_.last_failure->current) {
    if (auto saved = read_saved_copy(); saved && (!state_.files || saved->files != *state_.files)) {
      adopt(std::move(*saved), true);
    }
  }
  tables_.prefer_saved_copies_to_bad_files();
  publish();
}

FileWatcher::Paths PolicyLoader::paths_of(const PolicyFiles& files) const {
  FileWatcher::Paths paths{path_};
  for (const auto& [name, content] : files.named) {
    paths.insert(path_.parent_path() / name);
  }
  return paths;
}

PolicyLoader::Attempt PolicyLoader::read_files() {
  Attempt attempt;
  const auto text = read_trusted_file(path_);
  if (!text) {
    attempt.diagnostics = text.error().text() + '\n';
    return attempt;
  }
  attempt.files.policy = *text;

  const auto read_named = [&](const std::string& name) {
    const auto path = path_.parent_path() / name;
    watcher_.watch_also(path);  // before reading, so that no change in between is missed
    auto content = read_trusted_file(path);
    attempt.files.named[name] = content ? *content : "";
    return content;
  };
  try {
    Diagnostics diagnostics;
    attempt.policy = load_policy({path_.string(), *text}, read_named, diagnostics);
    attempt.diagnostics = render(diagnostics);
  } catch (const std::exception& error) {
    attempt.diagnostics = fmt::format("{}: error: {}\n", path_.string(), printable(error.what()));
  }
  attempt.hash = attempt.files.hash();
  return attempt;
}

std::optional<PolicyLoader::Attempt> PolicyLoader::read_saved_copy() const {
  const auto path = folder_.last_good_policy();
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    return std::nullopt;
  }
  const auto packed = read_file(path, kMaxSavedCopySize);
  const auto files = packed ? unpack_policy_files(*packed) : Result<PolicyFiles>(packed.error());
  if (!files) {
    log_.error(fmt::format("cannot use the last good policy, {}: {}", path.string(), files.error().text()));
    return std::nullopt;
  }
  Diagnostics diagnostics;
  auto policy = load_policy({path_.string(), files->policy}, files->reader(), diagnostics);
  if (!policy) {
    log_.error(fmt::format("cannot use the last good policy, {}:\n{}", path.string(), render(diagnostics)));
    return std::nullopt;
  }
  return Attempt{std::move(policy), *files, files->hash(), render(diagnostics)};
}

void PolicyLoader::try_files() {
  const unsigned changes = watcher_.look();
  if (changes == tried_ || !watcher_.settled()) {
    return;
  }
  Attempt attempt = read_files();
  watcher_.watch(paths_of(attempt.files));
  if (watcher_.look() != changes || !watcher_.settled()) {
    return;  // something changed while it was being read
  }
  tried_ = changes;
  if (!attempt.policy) {
    log_.error(fmt::format("policy not loaded{}\n{}", state_.bare_policy ? "; the last good one stays in force" : "",
                           attempt.diagnostics));
    state_.last_failure = {std::move(attempt.hash), current_instant(), std::move(attempt.diagnostics)};
    ++state_.failures;
    return;
  }
  if (state_.last_failure) {
    state_.last_failure->current = false;
  }
  adopt(std::move(attempt), false);
}

void PolicyLoader::adopt(Attempt attempt, bool from_saved_copy) {
  if (state_.bare_policy) {
    attempt.diagnostics +=
        render(check_replacement(*state_.bare_policy, *attempt.policy, Severity::warning, current_instant()));
  }
  state_.bare_policy = std::move(attempt.policy);
  state_.files = std::make_shared<const PolicyFiles>(std::move(attempt.files));
  tables_.follow(state_.bare_policy, state_.files);
  note_prices();
  state_.loaded = {std::move(attempt.hash), current_instant(), from_saved_copy, ""};
  load_warnings_ = std::move(attempt.diagnostics);
  review();
  publish();  // first, so that whoever reads the line below can rely on it
  log_.info(fmt::format("policy loaded from {} (hash {}, {} rules)",
                        (from_saved_copy ? folder_.last_good_policy() : path_).string(), state_.loaded->hash,
                        state_.bare_policy->rules.size()));
}

void PolicyLoader::note_prices() {
  const std::string before = std::exchange(prices_, price_fingerprint(*state_.files));
  if (before == prices_ && !state_.price_changes.empty()) {
    return;
  }
  // Slurm notes a start to the second, so prices change as a second begins: no run's card is then in doubt.
  if (before != prices_ && !before.empty()) {
    const auto now = std::chrono::system_clock::now();
    std::this_thread::sleep_for(std::chrono::ceil<std::chrono::seconds>(now) - now + kClockTick);
  }
  if (state_.price_changes.size() == kPriceChangesKept) {
    state_.price_changes.erase(state_.price_changes.begin());
  }
  state_.price_changes.push_back({current_instant(), state_.files});
}

void PolicyLoader::review() {
  if (!state_.bare_policy) {
    return;
  }
  std::string warnings = load_warnings_;
  try {
    if (cluster_) {
      warnings += render(check_against_cluster(*state_.bare_policy, *cluster_, Severity::warning));
      warnings += render(check_weights(*state_.bare_policy, cluster_.get(), current_instant()));
    }
  } catch (const std::exception& error) {
    warnings += fmt::format("warning: cannot hold the policy against the cluster: {}\n", printable(error.what()));
  }
  if (warnings != state_.loaded->warnings) {
    log_.info(warnings);
    state_.loaded->warnings = std::move(warnings);
  }
}

void PolicyLoader::note_writers() {
  state_.unfinished_edits = watcher_.unfinished_edits();
  const auto open = watcher_.open_for_writing();
  if (open.empty()) {
    no_writer_at_ = FileWatcher::Clock::now();
    state_.waiting.clear();
  } else if (state_.waiting.empty() && FileWatcher::Clock::now() - no_writer_at_ > kPatienceWithWriter) {
    state_.waiting =
        fmt::format("{} is still being written, and will be read once it is closed; `touch` it if it is complete",
                    printable(open.begin()->string()));
    log_.info(state_.waiting);
  }
}

void PolicyLoader::publish() {
  state_.policy = tables_.policy();
  state_.last_good_tables = tables_.last_good();
  state_.table_problems = tables_.problems();
  if (*published_.get() != state_) {
    published_.set(std::make_shared<const PolicyState>(state_));
  }
}

}  // namespace tollgate
