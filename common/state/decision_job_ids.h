#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The records of an array or a heterogeneous job that one line of the decision log stands for, as in "12,14-4011".
namespace tollgate {

struct JobIds {
  std::string text;
  /// There were too many ranges, so the last one also covers the gaps among the rest.
  bool has_gaps = false;
};

[[nodiscard]] JobIds format_job_ids(std::vector<std::uint32_t> ids);
[[nodiscard]] bool has_job_id(std::string_view text, std::uint32_t id);

}  // namespace tollgate
