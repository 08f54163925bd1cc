#pragma once

#include <optional>
#include <string>

#include "cluster_file/cluster_file.h"
#include "policy/load/load.h"

namespace tollgate::cli {

struct TestSummary {
  std::size_t passed;
  std::size_t failed;
  /// The files could be read.
  bool ran;
  std::string text;
};

/// Runs the tests.yaml among a policy's files, on the nearest cluster.yaml or else on `facts`, which may be null.
/// Failures go to standard error. Nothing if there are no tests or no cluster.
[[nodiscard]] std::optional<TestSummary> run_tests_beside(const Source& policy, const ReadNamedFile& read_named_file,
                                                          const ClusterFile* facts);

}  // namespace tollgate::cli
