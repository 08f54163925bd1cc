#include "cli/support/accounting.h"

#include <fmt/format.h>

#include <pwd.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>

#include "acct/budget/effects.h"
#include "acct/collect/ledger_guard.h"
#include "acct/report/totals.h"
#include "cli/live/live_cluster.h"
#include "cli/live/slurm_conf.h"
#include "cli/questions/passed.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "policy/billing/billing.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

/// A policy that does not load must not send entries to another ledger, so the last good one stands in for it.
std::string ledger_of_installed_policy() {
  const std::filesystem::path path = policy_path({});
  const auto text = read_file(path);
  if (text && text->find("ledger") == std::string::npos && text->find("include") == std::string::npos) {
    return "";
  }
  Diagnostics ignored;
  auto policy = text ? load_policy({path.string(), *text}, files_beside(path), ignored) : nullptr;
  if (const auto installation = policy ? std::nullopt : local_installation()) {
    const auto files = read_packed_policy(installation->state.last_good_policy());
    const auto last_good = files ? restore_snapshot(path.string(), *files) : files.error();
    policy = last_good ? (*last_good)->policy : nullptr;
  }
  if (!policy && text && text->find("ledger:") != std::string::npos) {
    throw Failure(
        fmt::format("{} names the ledger, and does not load; see `tollgate check`, or give --ledger", path.string()));
  }
  return policy && policy->billing ? policy->billing->ledger : "";
}

}  // namespace

std::optional<SlurmConf> local_slurm_conf() {
  std::error_code absent;
  return std::filesystem::exists(find_slurm_conf().value_or(""), absent) ? std::optional(read_slurm_conf())
                                                                         : std::nullopt;
}

std::filesystem::path ledger_path(const Arguments& arguments) {
  if (const auto installation = answering() != nullptr ? local_installation() : std::nullopt) {
    if (auto collected = acct::read_ledger_place(installation->state)) {
      return std::move(*collected);
    }
  }
  const auto named = arguments.get("--ledger");
  const std::string ledger = named ? *named : ledger_of_installed_policy();
  or_throw(check_ledger_name(ledger));
  return ledger.empty() && !named ? kDefaultLedger : ledger;
}

std::filesystem::path local_collector_stem(const std::filesystem::path& ledger) {
  const auto installation = is_on_server(ledger) ? local_installation() : std::nullopt;
  return collector_stem(ledger, installation ? std::optional(installation->state) : std::nullopt);
}

acct::Ledger ledger_to_write(const Arguments& arguments, acct::Access access) {
  const std::filesystem::path path = ledger_path(arguments);
  if (arguments.has("--dry-run")) {
    const bool is_absent = access == acct::Access::create && acct::is_ledger_absent(path);
    access = is_absent ? acct::Access::scratch : acct::Access::read;
  }
  acct::Ledger ledger(path, access);
  std::ranges::for_each(acct::report_migration(ledger), print_note);
  return ledger;
}

std::string table_text(const std::string& file) {
  return or_throw(read_file(file == "-" ? "/dev/stdin" : file, 16 * kMaxFileSize));
}

std::string author_of_entry() {
  const char* behind_sudo = std::getenv("SUDO_USER");
  const passwd* caller = ::getpwuid(::getuid());
  return behind_sudo != nullptr ? behind_sudo : caller != nullptr ? caller->pw_name : std::to_string(::getuid());
}

std::optional<LocalCluster> local_installation() {
  const auto conf = local_slurm_conf();
  if (!conf) {
    return std::nullopt;
  }
  const auto has = [&](const char* key, const char* word) {
    return to_lower(conf->text(key)).find(word) != std::string::npos;
  };
  return LocalCluster{to_lower(conf->text("ClusterName")), StateFolder(state_save_location(*conf)),
                      !has("GresTypes", "gpu") || has("AccountingStorageTRES", "gres/gpu")};
}

acct::StopSettings local_stop_settings() {
  acct::StopSettings settings;
  const auto conf = local_slurm_conf();
  if (!conf) {
    return settings;
  }
  settings.cluster = to_lower(conf->text("ClusterName"));
  settings.kill_wait = std::chrono::seconds(parse_integer(conf->text("KillWait")).value_or(kDefaultKillWait.count()));
  for (const auto& [partition, own] : conf->over_time_limits) {
    const std::string text = own.empty() ? conf->text("OverTimeLimit") : own;
    settings.over_time[partition] = std::chrono::minutes(parse_integer(text).value_or(0));
  }
  return settings;
}

std::optional<std::filesystem::path> local_journal() {
  const auto conf = local_slurm_conf();
  if (!conf || !conf->text("JobCompType").ends_with("tollgate")) {
    return std::nullopt;
  }
  return journal_folder(state_save_location(*conf), conf->text("JobCompLoc"));
}

std::shared_ptr<const PolicySnapshot> policy_snapshot_argument(const Arguments& arguments) {
  if (!policy_argument(arguments)->billing) {
    throw bad_input("the policy has no prices; add a `billing` section");
  }
  Diagnostics shown_already;
  return read_snapshot(policy_path(arguments), shown_already);
}

PriceBook price_book_argument(const Arguments& arguments) {
  return {policy_snapshot_argument(arguments), arguments.has("--no-record") ? std::nullopt : local_installation()};
}

TimeZone zone_argument(const Arguments& arguments, const TimeZone& otherwise) {
  const auto name = arguments.get("--timezone");
  return name ? or_throw(load_time_zone(*name), "--timezone") : otherwise;
}

Json sum_json(const Sum& sum) {
  return {{"exact", sum.is_exact() ? Json(sum.value().exact()) : Json()}, {"amount", number_json(sum.value())}};
}

Json remarks_json(const acct::Remarks& remarks) {
  Json list = Json::array();
  for (const auto& [reason, runs] : remarks) {
    list.push_back({{"reason", reason}, {"runs", runs}});
  }
  return list;
}

void print_remarks(const acct::Remarks& remarks, std::string_view what) {
  for (const auto& [reason, runs] : remarks) {
    print_note(fmt::format("{} {}: {}", counted(runs, "run"), what, printable(reason)));
  }
}

void print_figures(const std::vector<Names>& rows, std::size_t first_number, std::size_t last_number) {
  std::vector<Names> padded = rows;
  for (std::size_t column = first_number; column <= last_number; ++column) {
    const auto length = [column](const Names& row) { return row[column].size(); };
    const std::size_t width = length(*std::ranges::max_element(rows, {}, length));
    for (Names& row : padded) {
      row[column].insert(0, width - length(row), ' ');
    }
  }
  print_table(padded, "");
}

void print_intake(const Arguments& arguments, const acct::IntakeSummary& summary, const acct::SkippedRows& skipped) {
  const bool dry_run = arguments.has("--dry-run");
  if (arguments.json()) {
    print_json({{"added", summary.added},
                {"known", summary.known},
                {"differing", summary.differing},
                {"differing_ids", summary.differing_ids},
                {"unfinished", skipped.unfinished},
                {"steps", skipped.steps},
                {"unpriced", acct::count_runs(summary.unpriced)},
                {"unpriced_reasons", remarks_json(summary.unpriced)},
                {"caveats", remarks_json(summary.caveats)},
                {"notes", remarks_json(summary.notes)}});
  } else {
    fmt::print("{} {}, {} already in the ledger, {} unfinished and left for later\n", counted(summary.added, "run"),
               dry_run ? "would be added" : "added", summary.known, skipped.unfinished);
  }
  print_remarks(summary.unpriced, "kept as unpriced");
  print_remarks(summary.caveats, "charged with a warning");
  for (const auto& [remark, runs] : summary.notes) {
    print_note(fmt::format("{} of the runs {}", runs, printable(remark)));
  }
  if (summary.by_record > 0) {
    print_note(fmt::format("{} paid the prices that the controller had in force then, which are not this policy's",
                           counted(summary.by_record, "run")));
  }
  if (summary.differing > 0) {
    print_note(fmt::format("the ledger has {} with another length or allocation, and keeps its own: {}",
                           counted(summary.differing, "run"), printable(join(summary.differing_ids, " "))));
  }
}

}  // namespace tollgate::cli
