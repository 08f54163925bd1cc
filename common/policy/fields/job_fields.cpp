// The one table of a job's fields.
#include <vector>

#include "model/defaults.h"
#include "policy/fields/fields.h"
#include "policy/fields/option_fields.h"
#include "policy/fields/readers.h"
#include "policy/fields/totals.h"
#include "policy/fields/writers.h"

namespace tollgate {
namespace {

using readers::count_of;
using readers::text_of;
using FieldList = std::vector<Field>;
using Content = Field::Content;

template <Request::Text Request::* member>
Value read_text(const JobView& view) {
  return text_of(view.request().*member);
}

template <Request::Text Request::* member>
Value stated_text(const Request& typed, const JobView& /*view*/) {
  return text_of(typed.*member);
}

template <Request::Text Request::* member>
void write_text(Request& request, const Value& value, const JobView& /*view*/) {
  request.*member = writers::text_from(value);
}

template <Request::Count Request::* member>
Value stated_count(const Request& typed, const JobView& /*view*/) {
  return count_of(typed.*member);
}

/// For a field that Slurm gives no default.
template <Value (*stated)(const Request&, const JobView&)>
Value as_stated(const JobView& view) {
  return stated(view.request(), view);
}

template <Request::Text Request::* member>
Field text_field(std::string_view name, std::string_view description,
                 Value (*read)(const JobView&) = read_text<member>) {
  return {name, Type::text, description, read, {}, stated_text<member>, write_text<member>};
}

template <Request::Text Request::* member>
Value stated_hosts(const Request& typed, const JobView& view) {
  return typed.*member ? view.context().memo.parsed(readers::hosts_in, *(typed.*member)) : Value();
}

template <Request::Text Request::* member>
Field path_field(std::string_view name, std::string_view description) {
  return text_field<member>(name, description, [](const JobView& view) {
    return readers::resolved_path(view.request(), view.request().*member);
  });
}

template <bool per_cpu>
Value stated_memory_option(const Request& typed, const JobView& /*view*/) {
  return typed.memory && typed.memory->per_cpu == per_cpu ? Value(typed.memory->amount) : Value();
}

template <Field::Writer write>
void fill_memory(Request& request, const Value& value, const JobView& view) {
  if (!readers::states_memory(request)) {
    write(request, value, view);
  }
}

template <Field::Writer write>
void fill_gpus(Request& request, const Value& value, const JobView& view) {
  // Slurm gives no job both whole GPUs and shares of one.
  if (!readers::asks_for_gpus(request) && !readers::asks_for_gpu_shares(request)) {
    write(request, value, view);
  }
}

Value stated_gpu_type(const Request& typed, const JobView& /*view*/) {
  return join(readers::named_gpu_types(typed), ",");
}

Value stated_constraints(const Request& typed, const JobView& /*view*/) {
  if (!typed.constraints && !typed.preferred_features) {
    return Value::List();
  }
  return readers::features_in(typed.constraints.value_or("") + "&" + typed.preferred_features.value_or(""));
}

Value stated_licenses(const Request& typed, const JobView& /*view*/) {
  return readers::licenses_in(typed.licenses.value_or(""));
}

Value stated_array_size(const Request& typed, const JobView& view) {
  // An update has only the throttle.
  return typed.array && !typed.array->starts_with('%') ? Value(readers::array_size(typed, view.context().memo))
                                                       : Value();
}

Value stated_min_cpus(const Request& typed, const JobView& /*view*/) { return count_of(readers::own_min_cpus(typed)); }

void add_routing_fields(FieldList& fields) {
  fields.push_back(
      text_field<&Request::partition>("partition", "The partition in which the rule is being tried",
                                      [](const JobView& view) { return Value::borrowing(view.partition().name); }));
  fields.back().add = writers::add_partitions;
  fields.back().content = Content::partition;
  fields.back().origin = Field::Origin::partition;
  fields.back().has_default = true;
  fields.back().index_rank = 2;
  fields.push_back(
      {.name = "partitions",
       .type = Type::list_of(Type::text),
       .description = "All of the job's partitions",
       .read = [](const JobView& view) -> Value {
         return effective_partitions(view.request(), view.context().cluster);
       },
       .stated = [](const Request& typed, const JobView&) -> Value { return entries_of(typed.partition.value_or("")); },
       .content = Content::partition,
       .is_derived = true});
  fields.push_back(text_field<&Request::account>("account", "Its account, in lower case",
                                                 [](const JobView& view) { return Value::borrowing(view.account()); }));
  fields.back().refers_to = NameKind::account;
  fields.back().content = Content::lower_case;
  fields.back().has_default = true;
  fields.back().index_rank = 3;
  fields.push_back(text_field<&Request::qos>("qos", "Its QOS, in lower case; of a list, each in turn",
                                             [](const JobView& view) { return Value::borrowing(view.qos()); }));
  fields.back().lists.qos = true;
  fields.back().refers_to = NameKind::qos;
  fields.back().content = Content::lower_case;
  fields.back().has_default = true;
  fields.back().index_rank = 1;
  fields.push_back(
      text_field<&Request::reservation>("reservation", "`--reservation`; of a list, each in turn",
                                        [](const JobView& view) { return Value::borrowing(view.reservation()); }));
  fields.back().lists.reservation = true;
  fields.back().refers_to = NameKind::reservation;
  fields.push_back({.name = "time",
                    .type = Type::duration,
                    .description = "Its time limit; `unlimited` for `--time=0`",
                    .read = [](const JobView& view) -> Value { return std::chrono::seconds(view.time()); },
                    .stated =
                        [](const Request& typed, const JobView&) {
                          return typed.time_limit ? Value(std::chrono::seconds(*typed.time_limit)) : Value();
                        },
                    .write = writers::time,
                    .fill = writers::fill_time,
                    .phrase = "a time limit of {}",
                    .option = "--time",
                    .content = Content::time_limit,
                    .has_default = true});
}

void add_cpu_fields(FieldList& fields) {
  fields.push_back({.name = "nodes",
                    .type = Type::number,
                    .description = "Nodes",
                    .quantity = Quantity::nodes,
                    .stated = stated_count<&Request::min_nodes>,
                    .write = writers::nodes,
                    .phrase = "{} nodes"});
  fields.push_back({.name = "tasks",
                    .type = Type::number,
                    .description = "Tasks",
                    .quantity = Quantity::tasks,
                    .stated = stated_count<&Request::tasks>,
                    .write = writers::tasks,
                    .phrase = "{} tasks"});
  fields.push_back({.name = "tasks_per_node",
                    .type = Type::number,
                    .description = "`--ntasks-per-node`, if given",
                    .read = as_stated<stated_count<&Request::tasks_per_node>>,
                    .stated = stated_count<&Request::tasks_per_node>,
                    .phrase = "{} tasks on a node"});
  fields.push_back({.name = "cpus",
                    .type = Type::number,
                    .description = "CPUs on all nodes together; threads, where cores have several",
                    .quantity = Quantity::cpus,
                    .stated = readers::stated_cpus,
                    .phrase = "{} CPUs",
                    .is_derived = true});
  fields.push_back({.name = "cpus_per_task",
                    .type = Type::number,
                    .description = "`--cpus-per-task`, else 1",
                    .read = [](const JobView& view) -> Value { return view.request().cpus_per_task.value_or(1); },
                    .stated = stated_count<&Request::cpus_per_task>,
                    .write = writers::cpus_per_task,
                    .fill = writers::fill_cpus_per_task,
                    .phrase = "{} CPUs a task",
                    .option = "--cpus-per-task"});
  fields.push_back({.name = "cpus_per_node",
                    .type = Type::number,
                    .description = "CPUs on the node where it has most",
                    .quantity = Quantity::cpus_per_node,
                    .phrase = "{} CPUs on a node"});
  fields.push_back({.name = "cpus_per_gpu",
                    .type = Type::number,
                    .description = "Its CPUs over its GPUs; 0 with no GPU",
                    .quantity = Quantity::cpus_per_gpu,
                    .stated = stated_count<&Request::cpus_per_gpu>,
                    .write = writers::cpus_per_gpu,
                    .fill = writers::fill_cpus_per_gpu,
                    .phrase = "{} CPUs a GPU",
                    .takes_fractions = true});
  fields.push_back({.name = "min_cpus_per_node",
                    .type = Type::number,
                    .description = "`--mincpus`, if it is more than a node's tasks need",
                    .read = as_stated<stated_min_cpus>,
                    .stated = stated_min_cpus,
                    .write = writers::min_cpus_per_node,
                    .phrase = "{} CPUs by --mincpus",
                    .option = "--mincpus"});
}

void add_gpu_fields(FieldList& fields) {
  fields.push_back({.name = "gpus",
                    .type = Type::number,
                    .description = "GPUs on all nodes together, however they were asked for",
                    .quantity = Quantity::gpus,
                    .stated =
                        [](const Request& typed, const JobView& view) {
                          return readers::asks_for_gpus(typed) ? Value(view.forecast()[Quantity::gpus].least) : Value();
                        },
                    .write = writers::gpus,
                    .fill = fill_gpus<writers::fill_gpu_count>,
                    .phrase = "{} GPUs",
                    .reported_by = "gpus_per_node"});
  fields.push_back({.name = "gpus_per_node",
                    .type = Type::number,
                    .description = "GPUs on the node where it has most",
                    .quantity = Quantity::gpus_per_node,
                    .stated = readers::stated_gpus_per_node,
                    .write = writers::gpus_per_node,
                    .fill = fill_gpus<writers::gpus_per_node>,
                    .phrase = "{} GPUs on a node"});
  fields.push_back({.name = "gpu_type",
                    .type = Type::text,
                    .description = "The GPU type that it names; several have commas between them",
                    .read = as_stated<stated_gpu_type>,
                    .stated = stated_gpu_type,
                    .write = writers::gpu_type,
                    .fill = writers::fill_gpu_type,
                    .content = Content::gpu_type});
  fields.push_back({.name = "gpu_types",
                    .type = Type::list_of(Type::text),
                    .description = "The GPU types that it may get, named or not",
                    .read = [](const JobView& view) -> Value { return view.forecast().gpu_types; },
                    .content = Content::gpu_type});
  fields.push_back(
      {.name = "gres",
       .type = Type::counts(),
       .description =
           "Counts of its other generic resources, by name and by `name:type`, else 0; written like `shard:a100:2`",
       .read = readers::other_gres_with_totals,
       .stated = readers::other_gres,
       .write = writers::gres,
       .add = writers::add_gres,
       .content = Content::resources});
}

void add_memory_fields(FieldList& fields) {
  fields.push_back({.name = "memory",
                    .type = Type::size,
                    .description = "Memory on all nodes together. `given.memory` is 0 for `--mem=0` and its kin",
                    .quantity = Quantity::memory,
                    .stated = readers::stated_memory,
                    .write = writers::memory,
                    .phrase = "{} of memory",
                    .is_derived = true});
  fields.push_back({.name = "memory_per_node",
                    .type = Type::size,
                    .description = "Memory on the node where it has most",
                    .quantity = Quantity::memory_per_node,
                    .stated = stated_memory_option<false>,
                    .write = writers::memory_per_node,
                    .fill = fill_memory<writers::memory_per_node>,
                    .phrase = "{} of memory on a node"});
  fields.push_back({.name = "memory_per_cpu",
                    .type = Type::size,
                    .description = "Its memory over its CPUs",
                    .quantity = Quantity::memory_per_cpu,
                    .stated = stated_memory_option<true>,
                    .write = writers::memory_per_cpu,
                    .fill = fill_memory<writers::memory_per_cpu>,
                    .phrase = "{} of memory a CPU"});
  fields.push_back({.name = "memory_per_gpu",
                    .type = Type::size,
                    .description = "Its memory over its GPUs; 0 with no GPU",
                    .quantity = Quantity::memory_per_gpu,
                    .stated = stated_count<&Request::memory_per_gpu>,
                    .write = writers::memory_per_gpu,
                    .fill = fill_memory<writers::memory_per_gpu>,
                    .phrase = "{} of memory a GPU"});
}

void add_placement_fields(FieldList& fields) {
  const Type texts = Type::list_of(Type::text);
  fields.push_back(
      {.name = "exclusive",
       .type = Type::boolean,
       .description = "It takes whole nodes, by `--exclusive` or the partition's setting",
       .read = [](const JobView& view) -> Value {
         return view.request().sharing == Sharing::exclusive || view.partition().exclusive;
       },
       .stated = [](const Request& typed, const JobView&) -> Value { return typed.sharing == Sharing::exclusive; },
       .write = writers::exclusive});
  fields.push_back({.name = "constraints",
                    .type = texts,
                    .description = "The features named in `--constraint` or `--prefer`; written as `--constraint` is",
                    .read = as_stated<stated_constraints>,
                    .stated = stated_constraints,
                    .write = writers::constraints,
                    .add = writers::add_constraints,
                    .typed_as = &Request::constraints,
                    .reported_by = "constraint_expression"});
  fields.back().refers_to = NameKind::feature;
  fields.push_back({.name = "constraint_expression",
                    .type = Type::text,
                    .description = "`--constraint`, whole",
                    .read = read_text<&Request::constraints>,
                    .stated = stated_text<&Request::constraints>});
  fields.back().refers_to = NameKind::feature;
  fields.push_back({.name = "licenses",
                    .type = Type::counts(),
                    .description = "Counts by licence, else 0; written like `solver:2`. Adding one replaces its count",
                    .read = as_stated<stated_licenses>,
                    .stated = stated_licenses,
                    .write = write_text<&Request::licenses>,
                    .add = writers::add_licenses,
                    .typed_as = &Request::licenses});
  fields.back().refers_to = NameKind::license;
  fields.push_back({.name = "required_nodes",
                    .type = texts,
                    .description = "The nodes of `--nodelist`",
                    .read = as_stated<stated_hosts<&Request::required_nodes>>,
                    .stated = stated_hosts<&Request::required_nodes>,
                    .write = write_text<&Request::required_nodes>,
                    .content = Content::hosts});
  fields.push_back({.name = "excluded_nodes",
                    .type = texts,
                    .description = "The nodes of `--exclude`",
                    .read = as_stated<stated_hosts<&Request::excluded_nodes>>,
                    .stated = stated_hosts<&Request::excluded_nodes>,
                    .write = write_text<&Request::excluded_nodes>,
                    .add = writers::add_excluded_nodes,
                    .content = Content::hosts,
                    .typed_as = &Request::excluded_nodes});
  fields.push_back({.name = "switches",
                    .type = Type::number,
                    .description = "`--switches`, if given",
                    .read = as_stated<stated_count<&Request::switches>>,
                    .stated = stated_count<&Request::switches>,
                    .write = [](Request& request, const Value& value,
                                const JobView&) { request.switches = writers::count_from(value); },
                    .phrase = "{} switches",
                    .option = "--switches"});
  fields.push_back({"fits", Type::boolean, "The partition's nodes can hold it",
                    [](const JobView& view) -> Value { return view.forecast().fits; }});
  fields.push_back(
      {"fitting_partitions", texts, "Every partition whose nodes can hold it", readers::fitting_partitions});
}

void add_descriptive_fields(FieldList& fields) {
  fields.push_back({"interactive", Type::boolean, "It comes from srun or salloc",
                    [](const JobView& view) -> Value { return view.request().interactive; }});
  fields.push_back({"heterogeneous", Type::boolean, "It is one component of a heterogeneous job",
                    [](const JobView& view) -> Value { return view.request().heterogeneous; }});
  fields.push_back(
      {.name = "array_size",
       .type = Type::number,
       .description = "Its distinct array tasks; 1 if it is not an array",
       .read = [](const JobView& view) -> Value { return readers::array_size(view.request(), view.context().memo); },
       .stated = stated_array_size,
       .phrase = "{} array tasks"});
  fields.push_back(
      text_field<&Request::name>("name", "`--job-name`; the clients fill in the script's or command's name"));
  fields.back().content = Content::free_text;
  fields.push_back(text_field<&Request::comment>("comment", "`--comment`"));
  fields.back().content = Content::free_text;
  fields.push_back(text_field<&Request::wckey>("wckey", "`--wckey`"));
  fields.push_back(text_field<&Request::mail_user>("mail_user", "`--mail-user`"));
  fields.push_back({"wants_mail", Type::boolean, "It has a `--mail-type`",
                    [](const JobView& view) -> Value { return view.request().mail_events > 0; }});
  fields.push_back(
      path_field<&Request::work_dir>("work_dir", "Its working directory, with `..` resolved but not symbolic links"));
  fields.push_back(path_field<&Request::output_file>("output_file", "`--output`, if given, as an absolute path"));
  fields.push_back(path_field<&Request::error_file>("error_file", "`--error`, if given, as an absolute path"));
  fields.push_back({"submit_host", Type::text, "The host that it was submitted from, as the client reports it",
                    read_text<&Request::submit_host>});
  fields.push_back({"script", Type::text, "Its batch script; empty in an update",
                    [](const JobView& view) { return Value::borrowing(view.request().script); }});
  fields.back().is_fixed = true;
  fields.back().content = Content::script;
}

}  // namespace

std::span<const Field> job_fields() {
  // Never destroyed, since a plugin's threads outlive static destructors.
  static const FieldList* const kFields = [] {
    auto* fields = new FieldList;
    add_routing_fields(*fields);
    add_cpu_fields(*fields);
    add_gpu_fields(*fields);
    add_memory_fields(*fields);
    add_total_fields(*fields);
    add_placement_fields(*fields);
    add_option_fields(*fields);
    add_descriptive_fields(*fields);
    return fields;
  }();
  return *kFields;
}

}  // namespace tollgate
