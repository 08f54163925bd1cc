#include "cluster_file/restrictions.h"

#include <fmt/format.h>

#include "model/alternates.h"

namespace tollgate {
namespace {

template <typename Map>
const Map::mapped_type& found_or_none(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type kNone{};
  const auto found = map.find(key);
  return found != map.end() ? found->second : kNone;
}

}  // namespace

Result<TresCounts> parse_limit(const LimitKind& kind, std::string_view text) {
  if (!kind.counts_jobs() || text.empty()) {
    return parse_tres_counts(text);
  }
  const auto count = parse_integer(text);
  if (!count || *count < 0) {
    return Error{fmt::format("`{}` is not a count of jobs", printable(text))};
  }
  return TresCounts{{"", *count}};
}

std::string format_limit(const LimitKind& kind, const TresCounts& limit) {
  if (kind.counts_jobs()) {
    return count_of(limit, "").exact();
  }
  Names items;
  for (const auto& [tres, count] : limit) {
    items.push_back(tres + "=" + (tres == "mem" ? format_slurm_size(count.to_integer()) : count.exact()));
  }
  return join(items, ",");
}

const PartitionRestrictions& Restrictions::of_partition(const std::string& name) const {
  return found_or_none(partitions, name);
}

const QosRestrictions& Restrictions::of_qos(const std::string& name) const { return found_or_none(qos, name); }

const AssociationRestrictions& Restrictions::of_association(const AssociationKey& key) const {
  return found_or_none(associations, key);
}

decltype(Cluster::alternates) Restrictions::alternates() const {
  std::map<std::string, std::string> closed;
  for (const auto& [name, partition] : partitions) {
    if (partition.state == PartitionState::drain || partition.state == PartitionState::inactive) {
      closed[name] = partition.alternate;
    }
  }
  return follow_alternates(closed);
}

}  // namespace tollgate
