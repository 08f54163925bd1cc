#include "policy/lint/partition_limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "policy/lint/overlap.h"
#include "policy/lint/rivals.h"
#include "policy/policy.h"

namespace tollgate {
namespace {

/// What a partition allows of one field.
struct Ceiling {
  const Partition* partition;
  std::string_view setting;
  Fraction most;
};

std::optional<Ceiling> ceiling_of(const Partition& partition, const Field& field) {
  if (field.name == "time" && partition.max_time < kUnlimitedTime) {
    return Ceiling{&partition, "MaxTime", std::chrono::seconds(partition.max_time).count()};
  }
  if (field.name == "nodes" && partition.max_nodes) {
    return Ceiling{&partition, "MaxNodes", *partition.max_nodes};
  }
  if (field.name == "cpus_per_node" && partition.max_cpus_per_node) {
    return Ceiling{&partition, "MaxCPUsPerNode", *partition.max_cpus_per_node};
  }
  return std::nullopt;
}

/// The jobs that a rule, or one of its exceptions, is for.
class Reach {
 public:
  Reach(const Rule& rule, const Condition& further, const Cluster& cluster)
      : rule_(rule), further_(further), cluster_(cluster) {}

  /// The first partition whose ceiling `is_low`, if the jobs can go to no partition where it is not.
  [[nodiscard]] std::optional<Ceiling> low_everywhere(const Field& field, const auto& is_low) const {
    std::optional<Ceiling> first;
    for (const Partition* partition : partitions()) {
      const auto ceiling = binding_ceiling(*partition, field);
      if (!ceiling || !is_low(ceiling->most)) {
        return std::nullopt;
      }
      if (!first) {
        first = ceiling;
      }
    }
    return first;
  }

  /// The first partition whose ceiling `is_low`. None where a `when` may keep the jobs out of it.
  [[nodiscard]] std::optional<Ceiling> low_somewhere(const Field& field, const auto& is_low) const {
    const auto has_when = [](const Condition* it) { return it->when.has_value(); };
    if (std::ranges::any_of(conditions_of(rule_), has_when) || further_.when || !conditions_before(rule_).empty()) {
      return std::nullopt;
    }
    for (const Partition* partition : partitions()) {
      if (const auto ceiling = binding_ceiling(*partition, field); ceiling && is_low(ceiling->most)) {
        return ceiling;
      }
    }
    return std::nullopt;
  }

 private:
  static bool names(const Condition& condition, std::string_view field, const std::string& name) {
    const FieldMatch* match = find_match(condition, field);
    return match != nullptr && std::ranges::any_of(match->values, [&](const Value& it) { return it.text() == name; });
  }

  [[nodiscard]] bool admits(const Condition& condition, const Partition& partition) const {
    const Names clusters = clusters_of(condition);
    return (clusters.empty() || contains(clusters, to_lower(cluster_.name))) &&
           (find_match(condition, "partition") == nullptr || names(condition, "partition", partition.name));
  }

  [[nodiscard]] std::vector<const Partition*> partitions() const {
    const std::vector<const Condition*> conditions = conditions_of(rule_);
    std::vector<const Partition*> reached;
    for (const Partition& partition : cluster_.partitions) {
      const auto admits_it = [&](const Condition* it) { return admits(*it, partition); };
      if (std::ranges::all_of(conditions, admits_it) && admits(further_, partition)) {
        reached.push_back(&partition);
      }
    }
    return reached;
  }

  /// A QOS with the flag PartitionTimeLimit lifts MaxTime.
  [[nodiscard]] std::optional<Ceiling> binding_ceiling(const Partition& partition, const Field& field) const {
    const bool is_lifted = field.name == "time" && std::ranges::any_of(cluster_.qos_limits, [&](const auto& qos) {
                             const auto names_it = [&](const Condition* it) { return names(*it, "qos", qos.first); };
                             return qos.second.lifts_max_time && (qos.first == partition.qos ||
                                                                  std::ranges::any_of(conditions_of(rule_), names_it) ||
                                                                  names(further_, "qos", qos.first));
                           });
    return is_lifted ? std::nullopt : ceiling_of(partition, field);
  }

  const Rule& rule_;
  const Condition& further_;
  const Cluster& cluster_;
};

void warn_of_ceiling(const Rule& rule, const Span& span, const Field& field, const std::optional<Ceiling>& ceiling,
                     YamlReader& reader) {
  if (ceiling) {
    reader.warn({WarningKind::over_partition_limit, rule.id}, span,
                fmt::format("this goes past the {} of partition `{}`, which is {}, so such a job never starts",
                            ceiling->setting, ceiling->partition->name, format_value(ceiling->most, field.type)),
                fmt::format("raise {} in slurm.conf, and let a rule's `limit` hold the other jobs", ceiling->setting));
  }
}

void review_exception(const Rule& rule, const Exemption& exemption, const Cluster& cluster, YamlReader& reader) {
  const Reach reach(rule, exemption.condition, cluster);
  for (const Limit& wider : exemption.limits) {
    const Fraction* most = fixed_number(wider.max);
    if (most == nullptr) {
      continue;
    }
    const Fraction* own = fixed_number(std::ranges::find(rule.limits, wider.field, &Limit::field)->max);
    auto ceiling = reach.low_everywhere(*wider.field, [&](const Fraction& it) { return it < *most; });
    if (!ceiling && own != nullptr) {
      ceiling = reach.low_somewhere(*wider.field, [&](const Fraction& it) { return *own <= it && it < *most; });
    }
    warn_of_ceiling(rule, wider.max->span(), *wider.field, ceiling, reader);
  }
  // An exception that lifts the rule's only check gives nothing where Slurm's own limit is as low.
  if (exemption.limits.empty() && rule.limits.size() == 1 && !rule.refuse && !rule.warn) {
    const Limit& limit = rule.limits.front();
    if (const Fraction* own = fixed_number(limit.max); own != nullptr && !limit.min) {
      warn_of_ceiling(rule, exemption.span, *limit.field,
                      reach.low_everywhere(*limit.field, [&](const Fraction& it) { return it <= *own; }), reader);
    }
  }
}

}  // namespace

void review_against_partitions(const Rule& rule, const Cluster& cluster, Instant now, YamlReader& reader) {
  for (const Exemption& exemption : rule.exemptions) {
    if (!exemption.until || *exemption.until > now) {
      review_exception(rule, exemption, cluster, reader);
    }
  }
  // A rule that moves a job gives it other ceilings than those of the partitions that it matches.
  if (std::ranges::any_of(rule.rewrites,
                          [](const Rewrite& it) { return it.field->name == "partition" || it.field->name == "qos"; })) {
    return;
  }
  const Reach reach(rule, rule.condition, cluster);
  const auto review = [&](const Field& field, const Expression& amount) {
    if (const Fraction* least = fixed_number(amount)) {
      warn_of_ceiling(rule, amount.span(), field,
                      reach.low_everywhere(field, [&](const Fraction& it) { return it < *least; }), reader);
    }
  };
  for (const Rewrite& rewrite : rule.rewrites) {
    review(*rewrite.field, rewrite.value);
  }
  for (const Limit& limit : rule.limits) {
    if (limit.min) {
      review(*limit.field, *limit.min);
    }
  }
}

}  // namespace tollgate
