#pragma once

#include <optional>
#include <string>

#include "expr/value.h"
#include "model/request.h"
#include "policy/fields/job_view.h"

// How the field table reads a request, where that takes more than a line.
namespace tollgate::readers {

[[nodiscard]] Value text_of(const Request::Text& text);
[[nodiscard]] Value count_of(const Request::Count& count);
/// Throws RequestError.
[[nodiscard]] Value hosts_in(std::string_view hostlist);
/// 1 for a job that is no array.
[[nodiscard]] std::int64_t array_size(const Request& request, Memo& memo);

/// The feature names in a constraint, whatever joins them.
[[nodiscard]] Names features_in(std::string_view constraint);
[[nodiscard]] Value::Map licenses_in(std::string_view licenses);

/// The GPU types that a request names.
[[nodiscard]] Names named_gpu_types(const Request& request);
[[nodiscard]] bool asks_for_gpus(const Request& request);
[[nodiscard]] bool asks_for_gpu_shares(const Request& request);
[[nodiscard]] bool states_memory(const Request& request);
/// --mincpus. Slurm raises it to what a node's tasks need, so only a larger count is the user's own.
[[nodiscard]] Request::Count own_min_cpus(const Request& request);

[[nodiscard]] Value other_gres(const Request& request, const JobView& view);
/// A typed resource also counts under its plain name, so that naming a type gets no job past a rule.
[[nodiscard]] Value other_gres_with_totals(const JobView& view);
[[nodiscard]] Value stated_cpus(const Request& typed, const JobView& view);
[[nodiscard]] Value stated_memory(const Request& typed, const JobView& view);
[[nodiscard]] Value stated_gpus_per_node(const Request& typed, const JobView& view);
[[nodiscard]] Value fitting_partitions(const JobView& view);
/// Absolute and without `..`; empty for a file that is not set.
[[nodiscard]] Value resolved_path(const Request& request, const Request::Text& file);

}  // namespace tollgate::readers
