#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/compare/differences.h"
#include "cli/compare/script_text.h"
#include "cluster_file/cluster_file.h"
#include "policy/policy.h"

namespace tollgate::cli::compare {

struct TrafficQuery {
  std::filesystem::path log;
  std::optional<Instant> since;
  /// Only requests that were judged under the policy with this hash count; empty for all.
  std::string policy_hash;
  Names ignored_fields;
};

/// The differences in the log. They are not yet cut down.
class Traffic {
 public:
  explicit Traffic(TrafficQuery query);

  /// Cuts each example down without asking the controller. An option goes if the policy does not need it, and the
  /// script does not either, by its text or by the other requests. `facts` and `script` may be null.
  void cut_down(const Policy& policy, const ClusterFile* facts, const ScriptText* script);

  Report report;
  std::size_t of_other_policies = 0;

 private:
  void take(const DecisionRecord& record);
  void take_whole(const std::vector<DecisionRecord>& components);
  void add_difference(const Cause& cause, const Compared& request);

  TrafficQuery query_;
  /// The components of each heterogeneous job, by its id.
  std::map<std::uint64_t, std::vector<DecisionRecord>> open_;
  /// The options of requests that were accepted both ways.
  std::set<std::string> harmless_;
  /// Those that another plugin refused. What they have in common is known only at the end.
  std::vector<Compared> unexplained_;
  /// The options that every request of a cause has.
  std::map<Cause, std::set<std::string>> shared_options_;
};

}  // namespace tollgate::cli::compare
