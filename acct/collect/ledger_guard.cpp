#include "acct/collect/ledger_guard.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>
#include <random>

#include "acct/budget/grants.h"
#include "budget/balances_file.h"
#include "core/descriptor.h"
#include "core/file.h"
#include "core/result.h"
#include "core/text.h"
#include "state/ledger_place.h"

namespace tollgate::acct {
namespace {

constexpr int kGuardFilesVersion = 1;

std::string terms_of_grant(std::string_view account, std::string_view amount, Instant from) {
  return fmt::format("{} for {} from {}", amount, printable(account), format_instant(from));
}

/// 0 if there is no such entry.
std::int64_t when_recorded(Ledger& ledger, std::int64_t entry) {
  return ledger.database().prepare("SELECT max(recorded) FROM entries WHERE id = ?").with(entry).scalar();
}

/// Null if the file is missing or damaged.
nlohmann::json read_guard_file(const std::filesystem::path& path) {
  const auto text = read_file(path);
  auto json = nlohmann::json::parse(text ? *text : "", nullptr, false);
  return json.is_object() && json.contains("version") ? json : nlohmann::json();
}

Result<> write_guard_file(const std::filesystem::path& path, nlohmann::json json, std::filesystem::perms permissions) {
  json["version"] = kGuardFilesVersion;
  Result<> written =
      replace_file(path, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n', permissions);
  if (written) {
    hand_to_folder_owner(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW)).get(), path);
  }
  return written;
}

}  // namespace

LedgerGuard::LedgerGuard(StateFolder folder, const std::filesystem::path& ledger)
    : folder_(std::move(folder)),
      path_(is_on_server(ledger) ? ledger : std::filesystem::absolute(ledger).lexically_normal()) {}

std::optional<LedgerGuard::Origin> LedgerGuard::noted_origin() const {
  const nlohmann::json json = read_guard_file(folder_.balances_origin());
  if (json.is_null()) {
    return std::nullopt;
  }
  if (json.at("version") != kGuardFilesVersion) {
    throw Failure(fmt::format("{} is not of version {}; use a newer tollgate",
                              printable(folder_.balances_origin().string()), kGuardFilesVersion));
  }
  try {
    return Origin{json.at("ledger"), json.at("entries"),     json.at("entry_recorded"),
                  json.at("grant"),  json.at("grant_terms"), json.at("grant_recorded")};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

/// Earlier releases noted no origin. Their balances show the grants that stand, and whether anything was charged.
std::optional<LedgerGuard::Origin> LedgerGuard::origin_in_balances() const {
  const auto text = read_file(folder_.balances(), 64 * kMaxFileSize);
  if (!text) {
    return std::nullopt;
  }
  Origin origin;
  std::string_view lines = *text;
  take_until(lines, '\n');  // the header
  while (!lines.empty() && !lines.starts_with(kUserLineOpening)) {
    AccountLine read;
    try {
      read = parse_account_line(take_until(lines, '\n'), false);
    } catch (const std::exception&) {
      continue;  // the other lines may still tell
    }
    if (!read.book.use.empty()) {
      origin.entries = 1;
    }
    for (const Grant& grant : read.book.grants()) {
      if (grant.number > origin.grant) {
        origin.grant = grant.number;
        origin.grant_terms =
            terms_of_grant(read.account, grant.amount.exact() + (grant.is_percentage ? "%" : ""), grant.from);
      }
    }
  }
  return origin;
}

std::optional<LedgerGuard::Origin> LedgerGuard::origin() const {
  const auto noted = noted_origin();
  return noted ? noted : origin_in_balances();
}

LedgerGuard::Origin LedgerGuard::origin_at(Ledger& ledger, std::int64_t grant) const {
  Origin origin{.path = path_.string(), .entries = ledger.last_number(), .grant = grant};
  origin.entry_recorded = when_recorded(ledger, origin.entries);
  SqlStatement row = ledger.database().prepare(R"(SELECT account, amount, "from", recorded FROM grants WHERE id = ?)");
  if (row.with(grant).step()) {
    origin.grant_terms = terms_of_grant(row.text(0), row.text(1), row.instant(2));
    origin.grant_recorded = row.integer(3);
  }
  return origin;
}

std::string LedgerGuard::fault(const Origin& origin, std::string_view cause) const {
  const bool was_elsewhere = !origin.path.empty() && origin.path != path_.string();
  return fmt::format(
      "the ledger {} {}, so the last balances stand. {}, or go on without what is lost: `tollgate collect "
      "--start-anew`",
      printable(path_.string()), cause,
      was_elsewhere ? fmt::format("They came from {}. Name that with --ledger", printable(origin.path))
                    : "Restore it from a backup");
}

std::optional<std::string> LedgerGuard::why_other() const {
  const auto known = origin();
  if (!known) {
    return std::nullopt;
  }
  std::error_code error;
  if (is_on_server(path_)
          ? is_ledger_absent(path_)
          : std::filesystem::file_size(path_, error) == 0 || error == std::errc::no_such_file_or_directory) {
    return fault(*known, error ? "is missing" : "is empty");
  }
  try {
    Ledger ledger(path_, Access::read);
    return why_other(ledger);
  } catch (const OutOfReach&) {
    throw;
  } catch (const Failure& failure) {
    return fault(*known, fmt::format("cannot be read ({})", failure.what()));
  }
}

std::optional<std::string> LedgerGuard::why_other(Ledger& ledger) const {
  const auto known = origin();
  if (!known || known->grant == 0) {
    return std::nullopt;
  }
  const auto is_the_grant = [&](std::int64_t number) {
    const Origin its = origin_at(ledger, number);
    return its.grant_terms == known->grant_terms &&
           (known->grant_recorded == 0 || its.grant_recorded == known->grant_recorded);
  };
  if (is_the_grant(known->grant)) {
    return std::nullopt;
  }
  // It has another number where the ledger was copied into a centre's.
  SqlStatement alike = ledger.database().prepare("SELECT id FROM grants WHERE recorded = ?");
  for (alike.with(known->grant_recorded); alike.step();) {
    if (is_the_grant(alike.integer(0))) {
      return std::nullopt;
    }
  }
  return fault(*known, fmt::format("is a new, older or other one: it lacks grant {} of the balances", known->grant));
}

std::optional<std::string> LedgerGuard::why_emptier(Ledger& ledger) const {
  const auto known = origin();
  if (!known) {
    return std::nullopt;
  }
  std::int64_t entries = ledger.last_number();
  if (known->entry_recorded != 0 && when_recorded(ledger, known->entries) != known->entry_recorded) {
    // Later runs do not make up for those that were lost.
    entries = ledger.database()
                  .prepare(R"(SELECT count(*) FROM entries WHERE "end" <= ?)")
                  .with(known->entry_recorded)
                  .scalar();
  }
  if (entries >= known->entries) {
    return std::nullopt;
  }
  return fault(*known,
               fmt::format("lacks {} of the entries that were counted, which `tollgate reconcile` may bring back",
                           known->entries - entries));
}

void LedgerGuard::adopt(Ledger& ledger) const {
  const Origin now = origin_at(ledger, last_grant_number(ledger));
  // The folder is there once the controller has run.
  if (std::error_code absent; !std::filesystem::exists(folder_.path(), absent) || now == noted_origin()) {
    return;
  }
  or_throw(write_guard_file(folder_.balances_origin(),
                            {{"ledger", now.path},
                             {"entries", now.entries},
                             {"entry_recorded", now.entry_recorded},
                             {"grant", now.grant},
                             {"grant_terms", now.grant_terms},
                             {"grant_recorded", now.grant_recorded}},
                            std::filesystem::perms{0600}));
}

std::optional<ClusterRecord> LedgerGuard::identity(const std::string& cluster) const {
  if (std::error_code absent; !std::filesystem::exists(folder_.path(), absent)) {
    return std::nullopt;
  }
  nlohmann::json json = read_guard_file(folder_.installation());
  if (!json.contains("id")) {
    std::random_device random;
    json = {{"id", fmt::format("{:08x}{:08x}", random(), random())}};
    or_throw(write_guard_file(folder_.installation(), json, std::filesystem::perms{0600}));
  }
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return ClusterRecord{cluster, json.at("id").get<std::string>(), host.data()};
}

void LedgerGuard::report(const std::optional<std::string>& fault) const {
  if (std::error_code absent; !fault) {
    std::filesystem::remove(folder_.ledger_fault(), absent);
  } else if (fault != read_ledger_fault(folder_)) {
    // If this fails, `status` still finds the collector silent, and its log has the cause.
    std::ignore = write_guard_file(folder_.ledger_fault(), {{"fault", *fault}}, std::filesystem::perms{0644});
  }
}

void LedgerGuard::note_place() const {
  if (read_ledger_place(folder_) != path_) {
    // It fails only while there is no such folder, and is tried again.
    std::ignore = write_guard_file(folder_.ledger_place(), {{"ledger", path_.string()}}, std::filesystem::perms{0600});
  }
}

std::optional<std::filesystem::path> read_ledger_place(const StateFolder& folder) {
  const nlohmann::json json = read_guard_file(folder.ledger_place());
  return json.contains("ledger") ? std::optional(json.value("ledger", "")) : std::nullopt;
}

std::optional<std::string> read_ledger_fault(const StateFolder& folder) {
  const nlohmann::json json = read_guard_file(folder.ledger_fault());
  if (!json.contains("fault") || !json["fault"].is_string()) {
    return std::nullopt;
  }
  return printable(json["fault"].get<std::string>());
}

}  // namespace tollgate::acct
