#include "spank/worker/running_job.h"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>

#include "core/instant.h"
#include "model/request.h"
#include "slurm/plugin.h"
#include "slurm/run_time.h"
#include "spank/worker/gate_rates.h"

namespace tollgate::spank {
namespace {

using slurm::text_of;

/// How many numbers "0-3,8" names.
std::int64_t count_listed(std::string_view ranges) {
  std::int64_t count = 0;
  for (const std::string& range : split(ranges, ',')) {
    const Names ends = split(range, '-');
    count += ends.empty() ? 0 : parse_integer(ends.back()).value_or(0) - parse_integer(ends.front()).value_or(0) + 1;
  }
  return count;
}

class NodeReader {
 public:
  NodeReader(const Host& host, const tg_step_record& step) : host_(host), step_(step) {}

  JobOnNode read() {
    job_.run = {.partition = variable("SLURM_JOB_PARTITION"),
                .account = variable("SLURM_JOB_ACCOUNT"),
                .qos = variable("SLURM_JOB_QOS"),
                .user = text_of(step_.user),
                .start = step_.job_start != 0 ? instant_of(step_.job_start) : current_instant(),
                .cluster = variable("SLURM_CLUSTER_NAME"),
                .reservation = variable("SLURM_JOB_RESERVATION")};
    job_.knows_licenses = step_.knows_licenses;
    job_.has_run_before = step_.has_run_before;
    job_.spool_folder = text_of(step_.spool_folder);
    read_gres();
    read_licenses();
    read_memory(read_cpus());
    return std::move(job_);
  }

 private:
  [[nodiscard]] std::string variable(const std::string& name) const {
    const std::string own =
        step_.component < 0 ? "" : host_.variable(fmt::format("{}_HET_GROUP_{}", name, step_.component));
    return own.empty() ? host_.variable(name) : own;
  }

  /// As in AllocTRES, which leaves out what Slurm does not track.
  void add(const std::string& name, std::int64_t count) {
    if (count > 0 && host_.calls.is_tracked(name.c_str())) {
      job_.run.tres[to_lower(name)] += count;
    }
  }

  void read_gres() {
    tg_gres gres{};
    for (int index = 0; host_.calls.read_gres(host_.handle, index, &gres); ++index) {
      const std::string name = "gres/" + text_of(gres.name);
      const auto count = static_cast<std::int64_t>(gres.in_job);
      add(name, count);
      if (gres.type != nullptr) {
        add(name + ":" + gres.type, count);
      }
      if (name == kGpuTres && gres.on_node > 0) {
        add_once(job_.gpu_types_here, text_of(gres.type));
        gpus_here_ += static_cast<std::int64_t>(gres.on_node);
      }
    }
  }

  void read_licenses() {
    for (const std::string& license : split(text_of(step_.licenses), ',')) {
      const std::size_t mark = license.find(':');
      add("license/" + license.substr(0, mark),
          mark == std::string::npos ? 1 : parse_integer(license.substr(mark + 1)).value_or(1));
    }
  }

  /// Gives those on this node.
  std::int64_t read_cpus() {
    std::int64_t nodes = 0;
    std::int64_t cpus = 0;
    std::vector<std::int64_t> sizes;
    for (const std::string& group : split(variable("SLURM_JOB_CPUS_PER_NODE"), ',')) {  // "14(x2),3"
      const std::size_t mark = group.find("(x");
      const auto repeats =
          mark == std::string::npos ? 1 : parse_integer(group.substr(mark + 2, group.size() - mark - 3));
      sizes.push_back(std::clamp<std::int64_t>(parse_integer(group.substr(0, mark)).value_or(0), 0, UINT16_MAX));
      const std::int64_t count = std::clamp<std::int64_t>(repeats.value_or(1), 1, INT32_MAX);
      nodes += count;
      cpus += count * sizes.back();
    }
    const std::int64_t cores = count_listed(text_of(host_.step().cores));
    const std::int64_t held = cores * step_.cpus_per_core;
    const std::int64_t here = held > 0 ? held : std::max(sizes.empty() ? cores : sizes.front(), std::int64_t{1});
    // The variable leaves out the threads that a job holds but has said that it will not use.
    if (held > 0 && std::ranges::count(sizes, held) == 0) {
      cpus *= step_.cpus_per_core;
    }
    job_.run.tres["node"] = std::max<std::int64_t>(nodes, 1);
    job_.run.tres["cpu"] = nodes > 1 ? cpus : here;
    return here;
  }

  void read_memory(std::int64_t cpus_here) {
    const std::uint64_t here = host_.step().memory;
    TresCounts& tres = job_.run.tres;
    Fraction scale = tres["cpu"] / cpus_here;
    if (!variable("SLURM_MEM_PER_NODE").empty() || tres["node"] == 1) {
      scale = tres["node"];
    } else if (!variable("SLURM_MEM_PER_GPU").empty() && gpus_here_ > 0) {
      scale = count_of(tres, kGpuTres) / gpus_here_;
    }
    tres["mem"] = (scale * static_cast<std::int64_t>(here)).ceil();
  }

  const Host& host_;
  tg_step_record step_;
  JobOnNode job_;
  std::int64_t gpus_here_ = 0;
};

/// From public calls alone.
std::optional<JobOnNode> read_without_record(const Host& host, const TresCounts& known) {
  const tg_step step = host.step();
  JobOnNode job{.run = {.partition = host.variable("SLURM_JOB_PARTITION"),
                        .account = host.variable("SLURM_JOB_ACCOUNT"),
                        .qos = host.variable("SLURM_JOB_QOS"),
                        .start = current_instant()},
                .knows_licenses = true,
                .has_run_before = !host.variable("SLURM_RESTART_COUNT").empty()};
  const std::vector<RunRate> rates = rates_from_gate(host, step.job_id);
  if (!known.empty()) {
    job.run.tres = known;
  } else if (!rates.empty()) {
    job.run.tres = std::ranges::find(rates, step.job_id, &RunRate::job_id)->tres;
  } else if (step.is_batch || step.nodes == 1) {
    auto answer = ask_controller(host, step.job_id);
    if (!answer) {
      throw std::runtime_error(answer.error().text());
    }
    if (answer->is_requeued || (answer->is_resized && step.is_batch)) {
      return std::nullopt;
    }
    job.run = std::move(answer->runs.at(answer->own));
    job.run.state = Run().state;
  } else {
    return std::nullopt;
  }
  const passwd* owner = ::getpwuid(step.uid);
  job.run.user = owner != nullptr ? owner->pw_name : "";
  job.run.cluster = host.variable("SLURM_CLUSTER_NAME");
  job.run.reservation = host.variable("SLURM_JOB_RESERVATION");
  // It is not known which of several types are on which of several nodes.
  const TresCounts gpus = gpus_by_type(job.run.tres);
  if (gpus.size() == 1 || count_of(job.run.tres, "node") == 1) {
    for (const auto& [type, count] : gpus) {
      job.gpu_types_here.push_back(type);
    }
  }
  return job;
}

}  // namespace

std::optional<JobOnNode> read_job_on_node(const Host& host, const TresCounts& known) {
  if (tg_step_record record{}; host.calls.read_step_record(host.handle, &record)) {
    return NodeReader(host, record).read();
  }
  return read_without_record(host, known);
}

std::optional<Instant> first_end_of(const Host& host) {
  const auto seconds = parse_integer(host.variable("SLURM_JOB_END_TIME"));
  return seconds > 0 && seconds <= UINT32_MAX ? std::optional(instant_of(*seconds)) : std::nullopt;
}

Result<JobAtController> ask_controller(const Host& host, std::uint32_t job_id) {
  std::vector<tg_job_run> components(kMaxComponents);
  const int count = host.calls.ask_controller(job_id, components.data(), kMaxComponents);
  if (count <= 0) {
    return Error{"slurmctld gave no answer"};
  }
  components.resize(count);
  JobAtController job;
  for (const tg_job_run& component : components) {
    auto tres = parse_tres_counts(text_of(component.tres));
    if (!tres) {
      return tres.error();
    }
    job.is_requeued = job.is_requeued || component.is_requeued;
    job.is_resized = job.is_resized || component.is_resized;
    if (component.id == job_id) {
      job.own = job.runs.size();
    }
    const std::chrono::seconds run_time(std::max<std::time_t>(component.elapsed, 0));
    Ending ending{component.state, run_time, std::chrono::minutes(component.time_limit),
                  slurm::over_time_of(component.over_time), std::chrono::seconds(component.kill_wait)};
    // A node is not told when a limit was lowered, so it counts on nothing being forgiven then.
    if (first_end_of(host) > instant_of(component.start) + std::max(*ending.limit, kShortestLimit)) {
      ending.used_when_lowered = run_time;
    }
    job.runs.push_back({.partition = text_of(component.partition),
                        .account = text_of(component.account),
                        .qos = text_of(component.qos),
                        .state = component.is_running ? "" : text_of(component.state),
                        .tres = std::move(*tres),
                        .start = instant_of(component.start),
                        .elapsed = run_time - forgiven_time(ending)});
  }
  return job;
}

}  // namespace tollgate::spank
