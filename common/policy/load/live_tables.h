// A policy loads without its live tables, and that is all that prices, hashes and nodes see. Whoever judges jobs
// compiles it again with their content, which so is type-checked against the rules that read it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/instant.h"
#include "core/result.h"
#include "policy/policy.h"
#include "state/policy_files.h"

namespace tollgate {

struct FilledPolicy {
  std::shared_ptr<const Policy> policy;
  /// What it has of each file.
  LiveTexts texts;
  /// By file, a line for each that could not be used: the table, the cause and what stands in its place.
  std::map<std::string, std::string> faults;
};

using ReadLiveTable = std::function<Result<std::string>(const LiveTable& table)>;

/// Gives each live table of `bare` its file's content, or else its text in `last_good`, or else leaves it unknown.
/// `read_named_file` gives the files that `bare` was loaded from.
[[nodiscard]] FilledPolicy fill_live_tables(const std::shared_ptr<const Policy>& bare,
                                            const ReadNamedFile& read_named_file, const ReadLiveTable& read_live_table,
                                            const LiveTexts& last_good);

/// An error if a file that was last written then is past the table's `max_age`.
Result<> check_age(const LiveTable& table, Instant written, Instant now);

}  // namespace tollgate
