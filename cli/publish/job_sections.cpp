// The tables of defaults and of limits, with a row for each partition and kind of job that differs.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/publish/markdown.h"
#include "cli/publish/page.h"

namespace tollgate::cli::publish {
namespace {

/// Rows that say the same, as one.
struct MergedRow {
  Names labels;
  Names cells;
};

void merge_row(std::vector<MergedRow>& rows, const std::string& label, const Names& cells) {
  const auto same = std::ranges::find(rows, cells, &MergedRow::cells);
  (same == rows.end() ? rows.emplace_back(MergedRow{{}, cells}) : *same).labels.push_back(label);
}

std::string gpu_label(const JobKind& kind) {
  if (!kind.gpu) {
    return "none";
  }
  return kind.gpu->empty() ? "one" : code(*kind.gpu);
}

std::string job_table(const Survey& found, Names headings, const std::function<Names(const JobKind&)>& cells_of) {
  std::vector<MergedRow> merged;
  bool gpu_matters = false;
  for (const PartitionSurvey& one : found.partitions) {
    std::vector<MergedRow> by_gpu;
    for (const JobKind& kind : one.kinds) {
      merge_row(by_gpu, gpu_label(kind), cells_of(kind));
    }
    gpu_matters = gpu_matters || by_gpu.size() > 1;
    for (MergedRow& row : by_gpu) {
      row.cells.insert(row.cells.begin(), by_gpu.size() > 1 ? join(row.labels, ", ") : "any");
      merge_row(merged, code(one.partition->name), row.cells);
    }
  }
  std::ranges::stable_partition(merged,
                                [](const MergedRow& row) { return contains({"any", "none"}, row.cells.front()); });
  const auto open = std::ranges::count_if(found.partitions, [](const auto& one) { return !one.kinds.empty(); });
  std::vector<Names> rows;
  for (MergedRow& row : merged) {
    row.cells.front() = gpu_matters ? row.cells.front() : "";
    row.cells.insert(row.cells.begin(), open > 1 && std::ssize(row.labels) == open ? "all" : join(row.labels, ", "));
    rows.push_back(std::move(row.cells));
  }
  headings.insert(headings.begin(), {"Partition", "GPU"});
  return table(headings, rows, "–");
}

std::string amount_cell(std::string_view field, const Fraction& amount) {
  const Type& type = find_field(job_fields(), field)->type;
  if (type.is(Type::duration)) {
    return spelt_time(std::chrono::minutes(amount.to_integer()));
  }
  return type.is(Type::size) ? spelt_size(amount) : amount.readable();
}

std::string range_cell(std::string_view field, const Range& range) {
  return amount_cell(field, range.least) + (range.least == range.most ? "" : " to " + amount_cell(field, range.most));
}

Names default_cells(const JobKind& kind) {
  Names cells;
  for (const std::string_view field : {"time", "cpus_per_node", "memory_per_node"}) {
    cells.push_back(kind.defaults.contains(field) ? range_cell(field, kind.defaults.at(field)) : "");
  }
  cells.push_back(join(each_as_code(kind.required), ", "));
  return cells;
}

std::string limit_cell(std::string_view field, const Limits& limits) {
  if (!limits.contains(field)) {
    return field == "time" ? "no limit" : "";
  }
  const auto& [least, most] = limits.at(field);
  if (!most) {
    return "at least " + amount_cell(field, *least);
  }
  return (least == most ? "exactly " : "") + range_cell(field, {least.value_or(*most), *most});
}

Names limit_cells(const JobKind& kind) {
  Names cells;
  for (const Measure& measure : measures()) {
    cells.push_back(limit_cell(measure.field, kind.limits));
  }
  return cells;
}

}  // namespace

std::string defaults_section(const Survey& found) {
  Names gpus;
  for (const PartitionSurvey& one : found.partitions) {
    if (!one.default_gpu.empty()) {
      gpus.push_back(fmt::format("{} in {}", code(one.default_gpu), code(one.partition->name)));
    }
  }
  return paragraphs({"## Defaults",
                     "What a job of one task, with at most one GPU, gets unless it asks for something else.",
                     job_table(found, {"Time", "CPUs", "Memory", "You must give"}, default_cells),
                     gpus.empty() ? "" : fmt::format("If you name no type of GPU, you get {}.", listed(gpus))});
}

std::string limits_section(const Survey& found) {
  Names headings;
  for (const Measure& measure : measures()) {
    headings.emplace_back(measure.heading);
  }
  const bool has_rules = std::ranges::any_of(found.rules, [](const Rule* rule) { return is_described(*rule); });
  return paragraphs(
      {"## Limits",
       fmt::format("The most that a job may ask for if it asks for nothing else, where the nodes have that much.{}",
                   has_rules ? " See also the [rules](#rules)." : ""),
       job_table(found, headings, limit_cells)});
}

}  // namespace tollgate::cli::publish
