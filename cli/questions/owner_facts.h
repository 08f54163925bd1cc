#pragma once

#include <string>

#include "cluster_file/cluster_file.h"

namespace tollgate::cli {

/// Gives that user of the live cluster the queue and the funds that the controller has, if it tells them to us.
void add_controllers_facts(ClusterFile& facts, const std::string& user);

}  // namespace tollgate::cli
