#pragma once

#include <map>
#include <string>

#include "model/cluster.h"

namespace tollgate {

/// `closed` maps each partition that takes no jobs to its Alternate, which may be empty or closed too, even in a
/// circle.
[[nodiscard]] decltype(Cluster::alternates) follow_alternates(const std::map<std::string, std::string>& closed);

}  // namespace tollgate
