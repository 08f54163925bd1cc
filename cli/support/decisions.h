#pragma once

#include <filesystem>
#include <string>

#include "cli/support/command.h"
#include "state/decision_record.h"

// What the commands that read the decision log share.
namespace tollgate::cli {

inline constexpr Option kLogOption{"--log", "FILE", "A decisions.jsonl; by default the controller's"};

[[nodiscard]] std::filesystem::path log_argument(const Arguments& arguments);

/// A date, a time of today, or a duration before now.
[[nodiscard]] std::optional<Instant> moment_argument(const Arguments& arguments, std::string_view option,
                                                     const TimeZone& zone, Instant now);

/// That of the installed policy, or else this machine's.
[[nodiscard]] TimeZone zone_of_site();

/// "2027-03-01 14:00:03".
[[nodiscard]] std::string wall_clock(Instant instant, const TimeZone& zone);

/// The name that the record or the name service has for the owner, or else the uid.
[[nodiscard]] std::string owner_name(const DecisionRecord& record);
[[nodiscard]] std::string name_of_uid(std::uint32_t uid);
/// `name` may be the number itself.
[[nodiscard]] std::optional<std::uint32_t> uid_named(const std::string& name);

/// A heading, the command, and a line for each rewrite, exception and finding.
void print_decision(const DecisionRecord& record, const TimeZone& zone);

}  // namespace tollgate::cli
