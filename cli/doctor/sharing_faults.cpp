
#include "acct/ledger/clusters.h"
#include "acct/ledger/ledger.h"
#include "cli/doctor/faults.h"
#include "core/process.h"
#include "state/ledger_place.h"

namespace tollgate::cli {
namespace {

struct OtherClusters {
  /// In the same federation, so that a job may run there in place of here.
  Names siblings;
  Names others;
};

OtherClusters other_clusters_in_slurm(const std::string& own) {
  const auto listed =
      output_of({"sacctmgr", "--parsable2", "--noheader", "show", "clusters", "format=Cluster,Federation"},
                std::chrono::seconds(20));
  std::map<std::string, std::string> federations;
  for (const std::string& line : split(listed ? *listed : "", '\n')) {
    std::string_view rest = line;
    const std::string name(take_until(rest, '|'));
    federations[name] = rest;
  }
  const std::string federation = federations[own];
  federations.erase(own);
  OtherClusters found;
  for (const auto& [name, its] : federations) {
    (its == federation && !its.empty() ? found.siblings : found.others).push_back(name);
  }
  return found;
}

}  // namespace

void find_sharing_faults(const DoctorInput& input, DoctorReport& report) {
  if (input.policy->budgets() == nullptr || !input.conf.text("AccountingStorageType").ends_with("slurmdbd")) {
    return;
  }
  OtherClusters apart = other_clusters_in_slurm(to_lower(input.conf.text("ClusterName")));
  try {
    if (is_on_server(input.ledger)) {
      acct::Ledger ledger(input.ledger, acct::Access::read);
      for (const acct::ClusterRecord& cluster : acct::sharing_clusters(ledger.database())) {
        std::erase(apart.siblings, cluster.name);
        std::erase(apart.others, cluster.name);
      }
    }
  } catch (const Failure& failure) {
    report.notes.push_back("the ledger's clusters were not checked: " + printable(failure.what()));
    return;
  }
  if (!apart.siblings.empty()) {
    report.faults.push_back({"shared-ledger",
                             "these clusters of the federation do not share this ledger, so a job that waits for funds "
                             "here may run there: " +
                                 printable(join(apart.siblings, ", ")),
                             "name one ledger under `billing` in each cluster's policy",
                             "ledger: postgresql://HOST/DATABASE"});
  }
  if (!apart.others.empty()) {
    report.notes.push_back(
        "these clusters do not share this ledger, so an award that they have too can be spent on each: " +
        printable(join(apart.others, ", ")));
  }
}

}  // namespace tollgate::cli
