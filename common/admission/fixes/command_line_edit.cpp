#include "admission/fixes/command_line_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "forecast/bounds.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

struct FlagFacts {
  std::string_view name;
  Request::Count Request::* count = nullptr;
  std::optional<TresList> Request::* list = nullptr;
};

const FlagFacts& facts_of(Flag flag) {
  static constexpr std::array<FlagFacts, static_cast<std::size_t>(Flag::mem_per_gpu) + 1> kFacts{{
      {"--nodes"},
      {"--ntasks", &Request::tasks},
      {"--ntasks-per-node", &Request::tasks_per_node},
      {"--cpus-per-task", &Request::cpus_per_task},
      {"--cpus-per-gpu", &Request::cpus_per_gpu},
      {"--mincpus", &Request::min_cpus_per_node},
      {"--gpus", nullptr, &Request::tres_per_job},
      {"--gres", nullptr, &Request::tres_per_node},
      {"--gpus-per-task", nullptr, &Request::tres_per_task},
      {"--gpus-per-socket", nullptr, &Request::tres_per_socket},
      {"--mem"},
      {"--mem-per-cpu"},
      {"--mem-per-gpu", &Request::memory_per_gpu},
  }};
  return kFacts.at(static_cast<std::size_t>(flag));
}

bool is_memory(Flag flag) { return flag >= Flag::mem; }

/// Of several types of GPU, a fix changes the one that the job has most of.
template <typename List>
auto* largest_gpu_item(List& list) {
  const auto largest =
      std::ranges::max_element(list, {}, [](const TresItem& item) { return item.is_gpu() ? item.count : 0; });
  return largest != list.end() && largest->is_gpu() ? &*largest : nullptr;
}

client::ParsedOptions as_typed(const Request& request) {
  client::ParsedOptions parsed{.request = request};
  Request& typed = parsed.request;
  if (request.min_nodes || request.max_nodes) {
    parsed.nodes = {request.min_nodes.value_or(1), request.max_nodes.value_or(0)};
  }
  if (auto hosts = expand_hostlist(request.required_nodes.value_or(""))) {
    parsed.hosts = std::move(*hosts);
  }
  typed.min_nodes = typed.max_nodes = typed.min_cpus = std::nullopt;
  // No client takes --cpus-per-task with --cpus-per-gpu, so it was derived.
  if (typed.cpus_per_gpu) {
    typed.cpus_per_task.reset();
  }
  if (typed.min_cpus_per_node <= typed.cpus_per_task) {
    typed.min_cpus_per_node.reset();
  }
  return parsed;
}

/// `parsed` with and without each count that a client may have derived or lowered, the likeliest first.
std::vector<client::ParsedOptions> variants_of(const client::ParsedOptions& parsed, Request::Count min_cpus) {
  std::vector<client::ParsedOptions> variants{parsed};
  const auto also = [&](bool applies, bool likelier, const auto& change) {
    if (applies) {
      std::vector<client::ParsedOptions> changed = variants;
      std::ranges::for_each(changed, change);
      variants.insert(likelier ? variants.begin() : variants.end(), changed.begin(), changed.end());
    }
  };
  const Request& typed = parsed.request;
  const bool has_gres = typed.tres_per_job || typed.tres_per_node || typed.tres_per_task || typed.tasks_per_gpu;
  const std::int64_t max_nodes = parsed.nodes ? parsed.nodes->max : 0;
  also(max_nodes > 0 && (has_gres || max_nodes == typed.tasks), false,
       [](client::ParsedOptions& one) { ++one.nodes->max; });
  also(parsed.nodes && (max_nodes == 0 || has_gres), max_nodes == 0,
       [](client::ParsedOptions& one) { one.nodes.reset(); });
  also(typed.tasks.has_value(), typed.tasks_per_node || typed.tasks_per_gpu,
       [](client::ParsedOptions& one) { one.request.tasks.reset(); });
  also(typed.tasks_per_node && typed.tres_per_node && typed.tres_per_task, false,
       [](client::ParsedOptions& one) { one.request.tasks_per_node.reset(); });
  // Beside a count of GPUs, --ntasks-per-gpu overrules --ntasks, which then shows only in the job's CPUs.
  const std::int64_t tasks_by_cpus = min_cpus.value_or(0) / std::max<std::int64_t>(typed.cpus_per_task.value_or(1), 1);
  also(typed.tasks_per_gpu && !typed.cpus_per_gpu && tasks_by_cpus > 1 && tasks_by_cpus != typed.tasks, false,
       [&](client::ParsedOptions& one) { one.request.tasks = tasks_by_cpus; });
  return variants;
}

/// Clients repeat --cpus-per-task in the resources of a task.
void restate_cpus_per_task(const client::Client& client, Request& request) {
  if (!client.since(23, 11)) {
    return;
  }
  TresList& list = request.tres_per_task ? *request.tres_per_task : request.tres_per_task.emplace();
  std::erase_if(list, [](const TresItem& item) { return item.kind == "cpu"; });
  list.insert(list.begin(), {.kind = "cpu", .count = *request.cpus_per_task});
}

}  // namespace

CommandLineEdit::CommandLineEdit(const Request& request, const Cluster& cluster)
    : CommandLineEdit(
          {{request.interactive ? client::ClientProgram::salloc : client::ClientProgram::sbatch, cluster.release},
           as_typed(request)},
          cluster) {
  std::vector<Reading> readings;
  for (const client::ParsedOptions& parsed : variants_of(reading_.parsed, request.min_cpus)) {
    for (const auto program :
         {client::ClientProgram::sbatch, client::ClientProgram::srun, client::ClientProgram::salloc}) {
      if ((program != client::ClientProgram::sbatch) == request.interactive) {
        CommandLineEdit guess({{program, cluster.release}, parsed}, cluster);
        if (guess.received() == request) {
          readings.push_back(std::move(guess.reading_));
        }
      }
    }
  }
  if (!readings.empty()) {
    reading_ = std::move(readings.front());
    readings.erase(readings.begin());
  }
  other_readings_ = std::make_shared<const std::vector<Reading>>(std::move(readings));
}

std::optional<std::int64_t> CommandLineEdit::value_of(Flag flag) const {
  const Request& typed = reading_.parsed.request;
  const FlagFacts& facts = facts_of(flag);
  if (facts.count != nullptr) {
    return typed.*facts.count;
  }
  if (facts.list != nullptr) {
    const TresItem* item = typed.*facts.list ? largest_gpu_item(*(typed.*facts.list)) : nullptr;
    return item != nullptr ? std::optional(item->count) : std::nullopt;
  }
  if (flag == Flag::nodes) {
    return reading_.parsed.nodes ? std::optional(std::max(reading_.parsed.nodes->min, reading_.parsed.nodes->max))
                                 : std::nullopt;
  }
  return typed.memory && typed.memory->per_cpu == (flag == Flag::mem_per_cpu) ? std::optional(typed.memory->amount)
                                                                              : std::nullopt;
}

bool CommandLineEdit::takes(Flag flag) const {
  const Request& typed = reading_.parsed.request;
  switch (flag) {
    case Flag::nodes:
    case Flag::ntasks:
      return !typed.arbitrary_layout;
    case Flag::ntasks_per_node:
      return !typed.arbitrary_layout && !typed.tasks_per_gpu;
    case Flag::cpus_per_task:
      return !typed.cpus_per_gpu;
    case Flag::cpus_per_gpu:
      return !typed.cpus_per_task;
    case Flag::gres:  // beside --ntasks-per-gpu it changes the task count, which Slurm may then reject
      return !typed.tasks_per_gpu || value_of(flag).has_value();
    case Flag::gpus_per_task:
    case Flag::gpus_per_socket:
      return value_of(flag).has_value();
    default:
      return true;
  }
}

void CommandLineEdit::set(Flag flag, std::int64_t value) {
  Request& typed = reading_.parsed.request;
  const FlagFacts& facts = facts_of(flag);
  if (is_memory(flag)) {
    for (const Flag other : {Flag::mem, Flag::mem_per_cpu, Flag::mem_per_gpu}) {
      if (other != flag && value_of(other)) {
        dropped_.emplace_back(facts_of(other).name);
      }
    }
    typed.memory =
        flag == Flag::mem_per_gpu ? std::nullopt : std::optional(MemoryRequest{value, flag == Flag::mem_per_cpu});
    typed.memory_per_gpu = flag == Flag::mem_per_gpu ? std::optional(value) : std::nullopt;
  } else if (facts.count != nullptr) {
    typed.*facts.count = value;
  } else if (facts.list != nullptr) {
    TresList& list = typed.*facts.list ? *(typed.*facts.list) : (typed.*facts.list).emplace();
    TresItem* item = largest_gpu_item(list);
    (item != nullptr ? *item : list.emplace_back(TresItem{.name = "gpu"})).count = value;
  } else {
    reading_.parsed.nodes = {value, value};
    typed.lists_node_counts = false;
  }
  if (flag == Flag::cpus_per_task) {
    restate_cpus_per_task(reading_.client, typed);
  }
  changes_.emplace_back(flag, value);
}

bool CommandLineEdit::share_nodes() {
  Request& typed = reading_.parsed.request;
  shares_nodes_ = true;
  const std::size_t before = dropped_.size();
  if (typed.sharing == Sharing::exclusive) {
    typed.sharing.reset();
    dropped_.emplace_back("--exclusive");
  }
  if (cluster_->allow_spec_resources_usage && (typed.spec_cores || typed.spec_threads)) {
    dropped_.emplace_back(typed.spec_cores ? "--core-spec" : "--thread-spec");
    typed.spec_cores = typed.spec_threads = std::nullopt;
  }
  return dropped_.size() > before;
}

std::optional<Request> CommandLineEdit::received() const {
  // A search makes some six copies of the request for each that it tries, and sorts its hosts.
  for (int copy = 0; copy < 6; ++copy) {
    spend_on(reading_.parsed.request);
  }
  spend_on_hosts(reading_.parsed.hosts);
  try {
    Names notes;
    // A search must be able to pass through node counts that a plane rules out, so `fix` checks the plane.
    client::ParsedOptions parsed = reading_.parsed;
    const Request::Count plane_size = std::exchange(parsed.request.plane_size, std::nullopt);
    Request request = client::derive_counts(std::move(parsed), reading_.client, notes);
    request.plane_size = plane_size;
    client::reconcile_gres(request, *cluster_);
    return request;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

bool CommandLineEdit::all_readings_give(const std::optional<Request>& result) const {
  return std::ranges::all_of(*other_readings_, [&](const Reading& reading) {
    CommandLineEdit other(reading, *cluster_);
    if (shares_nodes_) {
      other.share_nodes();
    }
    for (const auto& [flag, value] : changes_) {
      other.set(flag, value);
    }
    return other.received() == result;
  });
}

std::string CommandLineEdit::spell(Flag flag) const {
  const FlagFacts& facts = facts_of(flag);
  std::string value = is_memory(flag) ? format_slurm_size(*value_of(flag)) : std::to_string(*value_of(flag));
  if (flag == Flag::gres) {
    value = format_tres_list(*reading_.parsed.request.tres_per_node);
  } else if (facts.list != nullptr) {
    Names gpus;
    for (const TresItem& item : *(reading_.parsed.request.*facts.list)) {
      if (item.is_gpu()) {
        gpus.push_back(fmt::format("{}{}{}", item.type, item.type.empty() ? "" : ":", item.count));
      }
    }
    value = join(gpus, ",");
  }
  return fmt::format("{}={}", facts.name, value);
}

std::optional<Fix> CommandLineEdit::fix() const {
  const auto meant = received();
  if (!meant || capped_product(meant->min_nodes.value_or(1) - 1, meant->plane_size.value_or(0)) >=
                    std::max<std::int64_t>(meant->tasks.value_or(1), 1)) {
    return std::nullopt;
  }
  // The job would keep the CPUs of an --ntasks that is overruled, and Slurm finds no place for those.
  const bool has_stale_tasks = meant->tasks_per_gpu && value_of(Flag::ntasks) > meant->tasks;
  // Where it matters how the request was typed, the fix also states the counts in doubt.
  for (const auto& [tasks, nodes] : {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
    CommandLineEdit stated = *this;
    if ((tasks || has_stale_tasks) && meant->tasks && takes(Flag::ntasks)) {
      stated.set(Flag::ntasks, *meant->tasks);
    }
    if (nodes && meant->min_nodes && takes(Flag::nodes)) {
      stated.set(Flag::nodes, *meant->min_nodes);
    }
    if (auto result = stated.received(); result && stated.all_readings_give(result)) {
      return stated.spell_out(std::move(*result));
    }
  }
  return spell_out(*meant);
}

Fix CommandLineEdit::spell_out(Request result) const {
  std::set<Flag> flags;
  for (const auto& [flag, value] : changes_) {
    flags.insert(flag);
  }
  Fix fix{.drop = dropped_, .result = std::move(result)};
  for (const Flag flag : flags) {
    fix.add.push_back(spell(flag));
  }
  return fix;
}

}  // namespace tollgate
