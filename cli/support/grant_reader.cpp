#include "cli/support/grant_reader.h"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <map>

#include "acct/budget/grant_fields.h"
#include "acct/ledger/clusters.h"
#include "acct/ledger/corrections.h"
#include "cli/support/accounting.h"
#include "cli/support/inputs.h"

namespace tollgate::cli {
namespace {

/// By number, the ends that grants had before a row's status ended them, which the amendment's reason tells.
std::map<std::int64_t, Instant> ends_before_status(const std::vector<acct::GrantEntry>& entries) {
  std::map<std::int64_t, Instant> latest;
  std::map<std::int64_t, Instant> before;
  for (const acct::GrantEntry& entry : entries) {
    const bool amends = entry.grant.kind == Grant::Kind::amendment;
    const std::int64_t number = amends ? entry.grant.refers : entry.grant.number;
    before.erase(number);
    if (amends && entry.reason.starts_with(entries.at(number - 1).key + " is ")) {
      before[number] = latest[number];
    }
    latest[number] = entry.grant.to;
  }
  return before;
}

}  // namespace

GrantReader::GrantReader(const Arguments& arguments, acct::Ledger& ledger)
    : arguments_(&arguments),
      ledger_(&ledger),
      names_(arguments, ledger),
      zone_(names_.policy() != nullptr ? names_.policy()->zone : ledger.zone()),
      author_(author_of_entry()) {}

/// Another cluster's partitions are known by their runs.
void GrantReader::check_place(const Grant& grant) {
  if (grant.partitions.empty() && grant.cluster.empty()) {
    return;
  }
  if (!local_) {
    const ClusterFile facts = optional_cluster_argument(*arguments_).value_or(ClusterFile());
    local_.emplace(to_lower(facts.cluster.name), Names());
    std::ranges::transform(facts.cluster.partitions, std::back_inserter(local_->second), &Partition::name);
  }
  auto& [cluster, partitions] = *local_;
  const bool is_elsewhere = !grant.cluster.empty() && grant.cluster != cluster;
  if (is_elsewhere && !clusters_) {
    clusters_ = ledger_->names_in("cluster");
    std::ranges::for_each(acct::read_clusters(ledger_->database()),
                          [&](const auto& it) { add_once(*clusters_, it.name); });
    if (!cluster.empty()) {
      add_once(*clusters_, cluster);
    }
  }
  if (is_elsewhere && !clusters_->empty() && !contains(*clusters_, grant.cluster)) {
    throw bad_input(unknown_name("cluster", grant.cluster, *clusters_));
  }
  for (const std::string& name : grant.partitions) {
    if (is_elsewhere || partitions.empty() || contains(partitions, name)) {
      continue;
    }
    if (!ledger_->has_name("partition", name)) {
      throw bad_input(fmt::format("the cluster has no partition `{}`; {}", name, suggest(name, partitions)));
    }
    partitions.push_back(name);
  }
}

Grant GrantReader::terms_in(const acct::TableRow& row, const Grant* known) {
  const bool is_new = known == nullptr;
  Grant grant = acct::parse_grant(row, is_new ? zone_ : known->zone, now_, !is_new);
  grant.account = names_.account(row["account"]);
  grant.unit = !is_new && row["unit"] == known->unit ? known->unit : names_.unit(row["unit"]);
  if (is_new || grant.partitions != known->partitions || grant.cluster != known->cluster) {
    check_place(grant);
  }
  if (is_new && !grant.user.empty() && ::getpwnam(grant.user.c_str()) == nullptr) {
    print_note(fmt::format("this machine knows no user `{}`; a misspelt share limits nobody", printable(grant.user)));
  }
  return grant;
}

std::string GrantReader::reason_for(const acct::TableRow& row) const {
  std::string reason = row["reason"];
  if (reason.empty()) {
    reason = arguments_->get("--reason")
                 .value_or(row["id"].empty() ? "" : fmt::format("{} in {}", row["id"], *arguments_->get("--file")));
  }
  acct::require_reason(reason);
  return reason;
}

acct::GrantEntry GrantReader::new_grant(const acct::TableRow& row) {
  Grant grant = terms_in(row, nullptr);
  return {std::move(grant), row["id"], reason_for(row), author_};
}

std::optional<acct::GrantEntry> GrantReader::amendment(const acct::TableRow& row, const acct::GrantTerms& known) {
  Grant terms = terms_in(acct::completed_by(row, known.grant), &known.grant);
  if (acct::is_same_grant(terms, known.grant)) {
    return std::nullopt;
  }
  return acct::GrantEntry{acct::amending(known, std::move(terms)), "", reason_for(row), author_};
}

/// An award that is withdrawn ends now, and so still pays for what has run.
std::optional<acct::GrantEntry> GrantReader::entry_for(const acct::TableRow& row, const acct::GrantTerms* known,
                                                       OtherRows& others) {
  if (!acct::is_awarded(row, zone_, now_)) {
    ++others.withheld;
    if (known == nullptr || known->is_undone || known->grant.to <= now_) {
      return std::nullopt;
    }
    return amendment(
        {{{"to", "now"},
          {"reason", fmt::format("{} is {} in {}", row["id"], row["status"], *arguments_->get("--file"))}}},
        *known);
  }
  if (known == nullptr && acct::is_over_without_start(row, zone_, now_)) {
    others.over.push_back(row["id"]);
    return std::nullopt;
  }
  if (known == nullptr) {
    return new_grant(row);
  }
  acct::TableRow resumed = row;
  if (const auto end = ends_before_status_.find(known->grant.number);
      end != ends_before_status_.end() && !row.cells.contains("end")) {
    resumed.cells.emplace("to", end->second == Instant::max() ? "" : format_instant(end->second));
  }
  auto entry = amendment(resumed, *known);
  if (!entry) {
    ++others.known;
  }
  if (!entry && known->is_undone) {
    others.undone.push_back(row["id"]);
  }
  return entry;
}

std::vector<acct::GrantEntry> GrantReader::read_file(const std::string& text,
                                                     const std::vector<acct::GrantEntry>& so_far, OtherRows& others) {
  const std::string file = *arguments_->get("--file");
  const auto terms = acct::latest_terms(so_far);
  std::map<std::string, const acct::GrantTerms*> by_key;
  acct::RowIds ids;
  ends_before_status_ = ends_before_status(so_far);
  for (const acct::GrantEntry& entry : so_far) {
    if (!entry.key.empty()) {
      by_key[entry.key] = &terms.at(entry.grant.number);
      ids.add_known(entry.key);
    }
  }
  std::vector<acct::GrantEntry> added;
  std::map<std::string, acct::TableRow> rows;
  acct::TableShape shape = acct::read_table(text, file, acct::grant_columns(), [&](const acct::TableRow& row) {
    const auto [first, is_first] = rows.try_emplace(ids.of(row), row);
    if (first->second.cells != row.cells) {
      throw bad_input(
          fmt::format("the id `{}` is that of another grant, on line {}", first->first, first->second.line));
    }
    const auto known = by_key.find(first->first);
    if (auto entry =
            is_first ? entry_for(row, known != by_key.end() ? known->second : nullptr, others) : std::nullopt) {
      added.push_back(std::move(*entry));
    }
  });
  if (contains(shape.present, "to")) {
    shape.present.emplace_back("end");
  }
  acct::refuse_misspelt_columns(shape, file, acct::grant_columns());
  if (!shape.others.empty()) {
    print_note(printable("these columns are not read: " + join(shape.others, ", ")));
  }
  for (const auto& [key, known] : by_key) {
    if (!rows.contains(key) && !known->is_undone) {
      others.missing.push_back(key);
    }
  }
  return added;
}

}  // namespace tollgate::cli
