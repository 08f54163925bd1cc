#include "runs/journal_reader.h"

#include <fmt/format.h>

#include "core/result.h"
#include "core/text.h"

namespace tollgate {

JournalBatch read_batch(const Segment& segment, std::int64_t position) {
  constexpr std::size_t kBytesInBatch = std::size_t{1} << 20U;
  const std::string lines = or_throw(read_segment(segment, position, kBytesInBatch));
  JournalBatch batch{.end = position};
  for (std::string_view text = lines; !text.empty();) {
    const std::string_view written = take_until(text, '\n');
    if (const auto version = journal_line_version(written); version > kJournalVersion) {
      if (batch.end != position) {
        break;
      }
      throw Failure(fmt::format("{} has lines of version {}, and this tollgate reads version {}; use a newer one",
                                printable(segment.path.string()), *version, kJournalVersion));
    }
    const std::int64_t begin = std::exchange(batch.end, position + std::ssize(lines) - std::ssize(text));
    if (auto line = parse_journal_line(written)) {
      batch.entries.push_back({std::move(*line), batch.end});
    } else {
      batch.damaged.push_back({begin, std::string(written.substr(0, kMaxJournalLine)), line.error().text()});
    }
  }
  return batch;
}

}  // namespace tollgate
