#pragma once

#include "expr/value.h"
#include "model/request.h"
#include "policy/fields/job_view.h"

// How the field table edits a request. Each is a Field::Writer, and keeps what Slurm's clients derive from the field
// in step with it.
namespace tollgate::writers {

/// The floor; nothing for null. Throws RequestError for what Slurm's fields cannot hold.
[[nodiscard]] Request::Count count_from(const Value& value, std::int64_t largest = 0x7fffffff);
/// Text as it is, a list with `separator` between its items, and nothing for what is not present.
[[nodiscard]] Request::Text text_from(const Value& value, std::string_view separator = ",");

// size_writers.cpp
void time(Request& request, const Value& value, const JobView& view);
void fill_time(Request& request, const Value& value, const JobView& view);
void nodes(Request& request, const Value& value, const JobView& view);
void tasks(Request& request, const Value& value, const JobView& view);
void cpus_per_task(Request& request, const Value& value, const JobView& view);
void fill_cpus_per_task(Request& request, const Value& value, const JobView& view);
void min_cpus_per_node(Request& request, const Value& value, const JobView& view);
void cpus_per_gpu(Request& request, const Value& value, const JobView& view);
void fill_cpus_per_gpu(Request& request, const Value& value, const JobView& view);
void memory(Request& request, const Value& value, const JobView& view);
void memory_per_node(Request& request, const Value& value, const JobView& view);
void memory_per_cpu(Request& request, const Value& value, const JobView& view);
void memory_per_gpu(Request& request, const Value& value, const JobView& view);
void exclusive(Request& request, const Value& value, const JobView& view);

// list_writers.cpp
void gpus(Request& request, const Value& value, const JobView& view);
void fill_gpu_count(Request& request, const Value& value, const JobView& view);
void gpus_per_node(Request& request, const Value& value, const JobView& view);
void gpu_type(Request& request, const Value& value, const JobView& view);
void fill_gpu_type(Request& request, const Value& value, const JobView& view);
void gres(Request& request, const Value& value, const JobView& view);
void add_gres(Request& request, const Value& value, const JobView& view);
void constraints(Request& request, const Value& value, const JobView& view);
void add_constraints(Request& request, const Value& value, const JobView& view);
void add_licenses(Request& request, const Value& value, const JobView& view);
void add_excluded_nodes(Request& request, const Value& value, const JobView& view);
void add_partitions(Request& request, const Value& value, const JobView& view);

}  // namespace tollgate::writers
