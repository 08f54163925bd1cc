#include "acct/collect/collector_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cstdio>

#include "acct/ledger/schema.h"
#include "core/file.h"
#include "state/status.h"

namespace tollgate::acct {

void say_on_stderr(const std::string& line) { std::fputs(fmt::format("tollgate: {}\n", line).c_str(), stderr); }

std::filesystem::path stem_of(const CollectOptions& options) {
  return collector_stem(options.ledger,
                        options.installation ? std::optional(options.installation->state) : std::nullopt);
}

Descriptor lock_out_other_collectors(const CollectOptions& options) {
  const std::filesystem::path path = stem_of(options).string() + ".lock";
  if (is_on_server(options.ledger) && make_public_folder(path.parent_path())) {
    hand_to_folder_owner(Descriptor(::open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW)).get(),
                         path.parent_path());
  }
  if (const Descriptor made(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)); made) {
    hand_to_folder_owner(made.get(), path);
  }
  Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (!file) {
    throw Failure(file_error("open", path).text());
  }
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Failure(fmt::format("another `tollgate collect` is running on {}", printable(options.ledger.string())));
  }
  return file;
}

StatusWriter::StatusWriter(const CollectOptions& options)
    : status{.pid = ::getpid(), .journal = options.journal.value_or("").string()}, stem_(stem_of(options)) {
  if (const auto last = read_collect_status(stem_)) {
    status.away_since = last->away_since;
  }
}

void StatusWriter::set_fault(const std::optional<std::string>& fault, bool is_away) {
  status.away_since = is_away ? std::optional(status.away_since.value_or(current_instant())) : std::nullopt;
  Names problems;
  if (fault) {
    problems.push_back(
        is_away ? fmt::format("since {}, {}", format_instant(*status.away_since, cctz::local_time_zone()), *fault)
                : *fault);
  }
  if (problems != status.problems) {
    say_on_stderr(problems.empty() ? "runs are being collected again" : problems.front());
    status.problems = std::move(problems);
  }
}

void StatusWriter::write() {
  const Instant now = current_instant();
  if (status == written_ && abs(now - status.heartbeat) < kHeartbeatInterval) {
    return;
  }
  status.heartbeat = now;
  written_ = status;
  const Result<> saved = write_collect_status(stem_, status);
  if (!saved && !is_failing_) {
    say_on_stderr(saved.error().text());
  }
  is_failing_ = !saved;
}

}  // namespace tollgate::acct
