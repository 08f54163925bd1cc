#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "sbatch/command_line.h"

// Values as Slurm's clients read them, which is not always as a policy spells them. `option` names the place.
// Where the client would stop, these throw bad_input. That never leaves the functions of command_line.h.
namespace tollgate::client {

[[noreturn]] void refuse_value(std::string_view option, std::string_view value, std::string_view expected);

struct NodeCount {
  std::int64_t min = 1;
  /// 0 for no maximum.
  std::int64_t max = 0;
};

[[nodiscard]] std::int64_t read_number(std::string_view option, std::string_view text, std::int64_t least = 1);
/// "4", "2k", "2-4", "2-8:2" or "2,4,8".
[[nodiscard]] NodeCount read_node_count(std::string_view option, std::string_view text);
[[nodiscard]] Mebibytes read_memory(std::string_view option, std::string_view text);
/// Rounded up to minutes. 0 stays 0.
[[nodiscard]] std::chrono::minutes read_minutes(std::string_view option, std::string_view text);
/// "now+2hours", "tomorrow", "16:00", "2027-03-01T08:00" and their kin.
[[nodiscard]] Instant read_date(std::string_view option, std::string_view text, const CommandContext& context);
/// It may be negative, and is 100 if left out.
[[nodiscard]] std::int64_t read_nice(std::string_view option, std::string_view text);
[[nodiscard]] std::int64_t read_mail_type(std::string_view option, std::string_view text);
/// With `prefix` put before each entry.
[[nodiscard]] TresList read_resources(std::string_view option, std::string_view text, std::string_view prefix = {});

/// Sets the text or count whose `spelt`, its option or its key, is `name`. False if there is none.
bool read_plain_member(Request& request, std::string_view MemberSpelling::* spelt, std::string_view name,
                       const std::string& value, std::int64_t least);

}  // namespace tollgate::client
