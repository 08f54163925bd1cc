#include "acct/ledger/clusters.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/support/accounting.h"
#include "cli/support/accounts.h"

namespace tollgate::cli {
namespace {

struct ClusterFunds {
  Sum allowed;
  Sum held;
};

/// By unit. A job holds as much of each parent with a grant, so only the accounts with none above them count.
std::map<std::string, ClusterFunds> funds_of_cluster(acct::Ledger& ledger, const std::string& cluster) {
  std::set<std::string, std::less<>> accounts;
  for (acct::SqlStatement rows =
           ledger.database().prepare(R"(SELECT DISTINCT account FROM allowances WHERE "user" = '')");
       rows.step();) {
    accounts.emplace(rows.text(0));
  }
  const acct::AccountTree& tree = ledger.tree();
  std::map<std::string, ClusterFunds> funds;
  acct::SqlStatement rows = ledger.database().prepare(
      R"(SELECT account, unit, allowed, held FROM allowances WHERE cluster = ? AND "user" = '')");
  for (rows.with(cluster); rows.step();) {
    const auto line = tree.line_at(rows.text(0), current_instant());
    if (std::none_of(line.begin() + 1, line.end(), [&](std::string_view it) { return accounts.contains(it); })) {
      ClusterFunds& its = funds[std::string(rows.text(1))];
      its.allowed.add(or_throw(parse_fraction(rows.text(2))));
      its.held.add(or_throw(parse_fraction(rows.text(3))));
    }
  }
  return funds;
}

void take_back_from(acct::Ledger& ledger, const std::string& name, bool is_forced) {
  Names known;
  std::ranges::transform(acct::read_clusters(ledger.database()), std::back_inserter(known), &acct::ClusterRecord::name);
  if (!contains(known, name)) {
    throw bad_input(unknown_name("cluster", name, known));
  }
  if (!is_forced) {
    throw bad_input(fmt::format(
        "a cluster that answers gives funds up by itself. A silent one may still be starting jobs on them, and what "
        "it then overspends is a debt; if {} is down, give --force",
        name));
  }
  acct::take_back(ledger.database(), name);
}

std::string_view state_of(const acct::ClusterRecord& cluster, bool is_shared) {
  if (cluster.is_retired || !is_shared) {
    return cluster.is_retired ? "taken back" : "alone";
  }
  return cluster.is_silent(current_instant()) ? "silent" : cluster.shares ? "sharing" : "joining";
}

Exit run_clusters(const Arguments& arguments) {
  const auto name = arguments.get("--take-back");
  acct::Ledger ledger = ledger_to_write(arguments, name ? acct::Access::write : acct::Access::read);
  if (name) {
    take_back_from(ledger, to_lower(*name), arguments.has("--force"));
  }
  const bool is_shared = !acct::sharing_clusters(ledger.database()).empty();
  const TimeZone zone = ledger.zone();
  std::vector<Names> table{{"cluster", "state", "host", "reported", "allowed", "held", "unit"}};
  Json list = Json::array();
  for (const acct::ClusterRecord& cluster : acct::read_clusters(ledger.database())) {
    const std::string reported = cluster.reported == Instant() ? "" : format_instant(cluster.reported, zone);
    const Names facts{cluster.name, std::string(state_of(cluster, is_shared)), cluster.host, reported, "", "", ""};
    list.push_back({{"cluster", facts[0]},
                    {"state", facts[1]},
                    {"host", facts[2]},
                    {"reported", reported.empty() ? Json() : Json(reported)},
                    {"funds", Json::array()}});
    const auto funds = funds_of_cluster(ledger, cluster.name);
    for (const auto& [unit, its] : funds) {
      list.back()["funds"].push_back(
          {{"unit", unit}, {"allowed", its.allowed.value().exact()}, {"held", its.held.value().exact()}});
      table.push_back(
          {facts[0], facts[1], facts[2], reported, its.allowed.value().decimal(2), its.held.value().decimal(2), unit});
    }
    if (funds.empty()) {
      table.push_back(facts);
    }
  }
  arguments.json() ? print_json({{"clusters", list}}) : print_figures(table, 4, 5);
  return Exit::yes;
}

const Registered kClusters({"clusters",
                            "List the clusters that share the ledger, or take funds back from one",
                            {kLedgerOption,
                             {"--take-back", "NAME", "Free what that cluster is allowed and holds, until it is back"},
                             {"--force", "", "With --take-back: although it may still be using them"}},
                            run_clusters});

}  // namespace
}  // namespace tollgate::cli
