#include "runs/segments.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <numeric>

#include "core/descriptor.h"
#include "core/file.h"
#include "core/text.h"

namespace tollgate {

Result<std::vector<Segment>> list_segments(const std::filesystem::path& folder) {
  std::vector<Segment> segments;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end; file != end; file.increment(error)) {
    struct stat facts{};
    const auto& path = file->path();
    if (path.filename().string().starts_with("runs-") && path.extension() == kSegmentExtension &&
        ::lstat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
      segments.push_back({path, facts.st_size, instant_of(facts.st_mtime)});
    }
  }
  if (error) {
    return Error{fmt::format("cannot read the journal {}: {}", printable(folder.string()), error.message())};
  }
  std::ranges::sort(segments, {}, &Segment::path);
  return segments;
}

Result<std::string> read_segment(const Segment& segment, std::int64_t position, std::size_t most) {
  const Descriptor file(::open(segment.path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(std::min(most, static_cast<std::size_t>(std::max<std::int64_t>(segment.size - position, 0))), '\0');
  const auto count = file ? ::pread(file.get(), text.data(), text.size(), position) : -1;
  if (count < 0) {
    return file_error("read", segment.path);
  }
  text.resize(static_cast<std::size_t>(count));
  const std::size_t whole_lines = text.rfind('\n') + 1;
  text.resize(whole_lines == 0 && text.size() == most ? most : whole_lines);
  return text;
}

std::int64_t total_size(const std::vector<Segment>& segments) {
  return std::transform_reduce(segments.begin(), segments.end(), std::int64_t{0}, std::plus(),
                               [](const Segment& segment) { return segment.size; });
}

}  // namespace tollgate
