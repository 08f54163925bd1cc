// The table of what rules know of the user, the partition, the cluster and the time.
#include <algorithm>
#include <vector>

#include "core/work.h"
#include "policy/fields/fields.h"
#include "policy/fields/job_view.h"

namespace tollgate {
namespace {

template <typename T>
T known(std::optional<T> answer) {
  if (!answer) {
    throw OwnerNotYetKnown();
  }
  return std::move(*answer);
}

template <std::int64_t (*measure)(const NodeShape&)>
Value largest_on_node(const Partition& partition) {
  std::int64_t largest = 0;
  for (const NodeGroup& group : partition.node_groups) {
    largest = std::max(largest, measure(group.shape));
  }
  return largest;
}

std::int64_t usable_cpus(const NodeShape& shape) {
  const std::int64_t cores = std::max<std::int64_t>(shape.sockets * shape.cores_per_socket, 1);
  return shape.cpus - (shape.core_spec_count * (shape.cpus / cores));
}

std::int64_t usable_memory(const NodeShape& shape) { return shape.memory - shape.mem_spec_limit; }

std::int64_t node_gpus(const NodeShape& shape) { return count_gpus(shape.gres); }

Value partition_nodes(const Partition& partition) {
  std::int64_t count = 0;
  for (const NodeGroup& group : partition.node_groups) {
    count += std::ssize(group.names);
  }
  return count;
}

Value features_of(std::span<const Partition> partitions) {
  Names features;
  for (const Partition& partition : partitions) {
    for (const NodeGroup& group : partition.node_groups) {
      for (const std::string& feature : group.shape.features) {
        add_once(features, feature);
      }
    }
  }
  return features;
}

/// A partition's facts are read as `partition.NAME` and as members of `cluster.partitions`.
template <typename Visit>
void for_each_partition_fact(Visit visit) {
  const Type texts = Type::list_of(Type::text);
  using std::chrono::seconds;
  using Of = const Partition&;
  visit("partition.name", Type::text, "The partition in which the rule is being tried",
        [](Of it) { return Value::borrowing(it.name); });
  visit("partition.max_time", Type::duration, "Its MaxTime", [](Of it) -> Value { return seconds(it.max_time); });
  visit("partition.default_time", Type::duration, "Its DefaultTime, else its MaxTime",
        [](Of it) -> Value { return seconds(it.default_time.value_or(it.max_time)); });
  visit("partition.nodes", Type::number, "How many nodes it has", [](Of it) { return partition_nodes(it); });
  visit("partition.cpus_per_node", Type::number, "The most CPUs that one of its nodes offers",
        [](Of it) { return largest_on_node<usable_cpus>(it); });
  visit("partition.memory_per_node", Type::size, "The most memory that one offers",
        [](Of it) { return largest_on_node<usable_memory>(it); });
  visit("partition.gpus_per_node", Type::number, "The most GPUs that one has",
        [](Of it) { return largest_on_node<node_gpus>(it); });
  visit("partition.gpu_types", texts, "Its GPU types", [](Of it) -> Value { return named_gpu_types({&it, 1}); });
  visit("partition.features", texts, "Its nodes' features", [](Of it) { return features_of({&it, 1}); });
  visit("partition.allow_accounts", texts, "AllowAccounts; empty for all",
        [](Of it) -> Value { return it.allow_accounts; });
  visit("partition.deny_accounts", texts, "DenyAccounts", [](Of it) -> Value { return it.deny_accounts; });
  visit("partition.allow_qos", texts, "AllowQos; empty for all", [](Of it) -> Value { return it.allow_qos; });
}

std::string member_name(std::string_view path) { return std::string(path.substr(path.find('.') + 1)); }

Value all_partitions(const JobView& view) {
  Value::List records;
  for (const Partition& partition : view.context().cluster.partitions) {
    Value::Map record;
    for_each_partition_fact([&](std::string_view path, const Type&, std::string_view, auto read) {
      record.emplace(member_name(path), read(partition));
    });
    records.emplace_back(std::move(record));
  }
  return records;
}

Value all_reservations(const JobView& view) {
  const Cluster& cluster = view.context().cluster;
  Value::List records;
  for (const Reservation& reservation : cluster.reservations) {
    records.emplace_back(Value::Map{{"name", reservation.name},
                                    {"start", reservation.start},
                                    {"end", reservation.end},
                                    {"partition", reservation.partition},
                                    {"partitions", reservation.partitions},
                                    {"nodes", reservation.node_count},
                                    {"maintenance", reservation.maintenance}});
  }
  return records;
}

Value allowed_qos(const JobView& view) {
  const auto association = association_of(view.context().owner, view.account(), view.partition().name);
  return association ? association->qos : Names{};
}

Value budget_of(const JobView& view) {
  spend(Work::lookup);
  const JobPrices& prices = view.context().memo.prices;
  const auto funds = view.context().owner.funds(view.account(), view.partition().name,
                                                prices.unit != nullptr ? prices.unit(view) : "");
  if (!funds || !funds->is_known) {
    return {};
  }
  return Value::Map{
      {"granted", funds->granted}, {"used", funds->used}, {"balance", funds->balance}, {"available", funds->available}};
}

template <JobCounts UserQueue::* which>
Value jobs_of_owner(const JobView& view) {
  const JobCounts counts = view.context().owner.queue().*which;
  return Value::Map{{"jobs", counts.jobs}, {"cpus", counts.cpus}, {"gpus", counts.gpus}};
}

void add_budget_fields(std::vector<Field>& fields) {
  const auto add = [&](Field::Origin origin, Field field) {
    field.origin = origin;
    field.is_fixed = origin == Field::Origin::queue;
    fields.push_back(std::move(field));
  };
  const Type counts = Type::record({{"jobs", Type::number}, {"cpus", Type::number}, {"gpus", Type::number}});
  add(Field::Origin::queue, {"user.running", counts, "The `jobs`, `cpus` and `gpus` of the owner's running jobs",
                             jobs_of_owner<&UserQueue::running>});
  add(Field::Origin::queue,
      {"user.pending", counts,
       "The same for their waiting jobs, with the least that each may get and every task of an array",
       jobs_of_owner<&UserQueue::pending>});
  add(Field::Origin::queue,
      {"user.submitted_last_minute", Type::number,
       "The owner's earlier submissions that were accepted in the last 60 s",
       [](const JobView& view) -> Value { return view.context().owner.queue().submitted_last_minute; }});
  add(Field::Origin::price,
      {"job.cost", Type::number,
       "The job's quote in this partition; 10^15 if it has no bound, and unset if it has no price",
       [](const JobView& view) {
         const JobPrices& prices = view.context().memo.prices;
         return prices.cost != nullptr ? prices.cost(view) : Value();
       }});
  add(Field::Origin::price,
      {"budget",
       Type::record(
           {{"granted", Type::number}, {"used", Type::number}, {"balance", Type::number}, {"available", Type::number}}),
       "`granted`, `used`, `balance` and `available` for the job's account, in the job's unit; unset where no budget "
       "applies",
       budget_of});
}

Field fixed(Field field) {
  field.is_fixed = true;
  return field;
}

Field naming(NameKind kind, Field field) {
  field.refers_to = kind;
  return field;
}

std::vector<Field> make_fact_fields() {
  const Type texts = Type::list_of(Type::text);
  using Of = const JobView&;
  std::vector<Field> fields = {
      {.name = "user.name",
       .type = Type::text,
       .description = "The job's owner",
       .read = [](Of view) -> Value { return known(view.context().owner.name()); },
       .index_rank = 4,
       .refers_to = NameKind::user},
      naming(NameKind::group, {"user.group", Type::text, "The owner's primary Unix group",
                               [](Of view) -> Value {
                                 const Names groups = known(view.context().owner.groups());
                                 return groups.empty() ? "" : groups.front();
                               }}),
      fixed(naming(NameKind::group, {"user.groups", texts, "All of the owner's Unix groups",
                                     [](Of view) -> Value { return known(view.context().owner.groups()); }})),
      naming(NameKind::account,
             {"user.default_account", Type::text, "The owner's default account; empty if Slurm's database has none",
              [](Of view) -> Value { return view.context().owner.default_account(); }}),
      naming(NameKind::qos, {"user.qos", texts, "The QOS that the job's association may use", allowed_qos}),
      fixed({"user.is_operator", Type::boolean, "The owner is root, SlurmUser, or an operator or admin",
             [](Of view) -> Value { return view.context().owner.is_operator(); }}),
  };
  add_budget_fields(fields);
  Type::Members partition;
  for_each_partition_fact([&]<typename Read>(std::string_view path, const Type& type, std::string_view description,
                                             Read) {
    fields.push_back({path, type, description, [](Of view) {
                        spend(Work::shapes, view.partition().node_groups.size());
                        Value fact = Read{}(view.partition());
                        spend_on(fact);
                        return fact;
                      }});
    fields.back().origin = Field::Origin::partition;
    fields.back().content = partition.empty() ? Field::Content::partition : Field::Content::other;  // its name is first
    partition.emplace_back(member_name(path), type);
  });
  const Type reservation = Type::record({{"name", Type::text},
                                         {"start", Type::timestamp},
                                         {"end", Type::timestamp},
                                         {"partition", Type::text},
                                         {"partitions", texts},
                                         {"nodes", Type::number},
                                         {"maintenance", Type::boolean}});
  const auto cluster_facts = fields.insert(
      fields.end(), {
                        {.name = "cluster.name",
                         .type = Type::text,
                         .description = "ClusterName",
                         .read = [](Of view) { return Value::borrowing(view.context().cluster.name); },
                         .content = Field::Content::lower_case,
                         .refers_to = NameKind::cluster},
                        {"cluster.nodes", Type::number, "How many nodes it has",
                         [](Of view) -> Value { return view.context().cluster.node_count; }},
                        fixed({"cluster.gpu_types", texts, "Every GPU type",
                               [](Of view) -> Value { return named_gpu_types(view.context().cluster.partitions); }}),
                        fixed({"cluster.features", texts, "Every node feature",
                               [](Of view) { return features_of(view.context().cluster.partitions); }}),
                        fixed({"cluster.partitions", Type::list_of(Type::record(partition)),
                               "Every partition, with the fields of `partition`", all_partitions}),
                        fixed({"cluster.reservations", Type::list_of(reservation),
                               "Every reservation: `name`, `start`, `end`, `partition` (the one that it names), "
                               "`partitions` (all that have any of its nodes), `nodes` (a count) and `maintenance`",
                               all_reservations}),
                    });
  std::for_each(cluster_facts, fields.end(), [](Field& field) { field.origin = Field::Origin::cluster; });
  fields.push_back(
      {"now", Type::timestamp, "When the job is judged", [](Of view) -> Value { return view.context().now; }});
  return fields;
}

}  // namespace

std::span<const Field> fact_fields() {
  // Never destroyed, since a plugin's threads outlive static destructors.
  static const auto* const kFields = new std::vector<Field>(make_fact_fields());
  return *kFields;
}

}  // namespace tollgate
