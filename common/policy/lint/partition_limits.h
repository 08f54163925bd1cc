#pragma once

#include "core/instant.h"
#include "core/yaml_reader.h"
#include "model/cluster.h"
#include "policy/rule.h"

namespace tollgate {

/// Warns where an exception allows, or a rule writes or demands, more than a partition's MaxTime, MaxNodes or
/// MaxCPUsPerNode. By default Slurm accepts such a job and never starts it.
void review_against_partitions(const Rule& rule, const Cluster& cluster, Instant now, YamlReader& reader);

}  // namespace tollgate
