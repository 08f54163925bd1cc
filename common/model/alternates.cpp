#include "model/alternates.h"

namespace tollgate {

decltype(Cluster::alternates) follow_alternates(const std::map<std::string, std::string>& closed) {
  decltype(Cluster::alternates) alternates;
  for (auto [name, target] : closed) {
    for (std::size_t hops = 0; hops < closed.size() && closed.contains(target); ++hops) {
      target = closed.at(target);
    }
    if (!target.empty() && !closed.contains(target)) {
      alternates[name] = target;
    }
  }
  return alternates;
}

}  // namespace tollgate
