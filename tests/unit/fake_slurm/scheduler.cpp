// How the fake starts jobs, with the habits of Slurm's schedulers that the engine has to withstand.
#include <fmt/format.h>

#include "core/result.h"
#include "fake_slurm/fake_slurm.h"
#include "forecast/forecaster.h"
#include "slurm/request.h"

namespace tollgate::fake {
namespace {

bool has_qos(const tg_record& job, std::string_view qos) { return slurm::text_of(job.request.qos) == qos; }

std::uint32_t scratch_limit(const tg_record& job) {
  return has_qos(job, "noreserve") ? 1 : std::min(job.request.time_min, job.request.time_limit);
}

}  // namespace

void FakeSlurm::schedule(Scheduler scheduler) {
  std::vector<std::uint32_t> ids;
  for (const auto& [id, job] : state.jobs) {
    if (job->state == tg_record::State::pending) {
      ids.push_back(id);
    }
  }
  for (const std::uint32_t id : ids) {
    // The rest of an array keeps its id.
    while (try_to_start(job(id), scheduler)) {
    }
  }
}

/// True if it has started, and the rest of its array is to be tried.
bool FakeSlurm::try_to_start(tg_record& job, Scheduler scheduler) {
  const Cluster& cluster = state.site.cluster;
  const std::uint32_t asked = job.request.time_limit;
  for (const std::string& name : split(job.request.partition, ',')) {
    const Partition* partition = cluster.find_partition(name);
    if (job.state != tg_record::State::pending || job.priority == 0 || partition == nullptr) {
      continue;
    }
    job.partition = name;
    if (scheduler == Scheduler::main) {
      if (start_in(job, *partition)) {
        return true;
      }
      continue;
    }
    job.request.time_limit = scratch_limit(job);
    const bool has_started = start_in(job, *partition);
    job.request.time_limit = has_started && asked == TG_UNSET32 ? minutes_of(partition->max_time) : asked;
    if (has_started) {
      // The rest gets its limit back only if it may go next.
      tg_record* rest = job.array_id != 0 && job.array_id != job.id ? &this->job(job.array_id) : nullptr;
      const bool goes_next = rest != nullptr && (!cluster.has_gate || tollgate_controller.has_funds(rest));
      if (goes_next) {
        rest->request.time_limit = asked;
      }
      return goes_next;
    }
  }
  return false;
}

bool FakeSlurm::start_in(tg_record& job, const Partition& partition) {
  const bool has_gate = state.site.cluster.has_gate;
  if ((has_gate && !tollgate_controller.has_funds(&job)) || !allocate(job, partition)) {
    return false;
  }
  state.jobs_changed = job.started = state.now();
  job.used_when_lowered = 0;
  if (job.request.time_limit == TG_UNSET32) {
    job.request.time_limit = minutes_of(partition.default_time.value_or(partition.max_time));
  }
  split_off_task(job);
  if (has_gate && !tollgate_controller.may_start(&job)) {
    give_up_nodes(job);
    job.priority = 0;
    take_reply(false, 0);
    return false;
  }
  if (has_gate) {
    tollgate_controller.count_allocation(&job);
  }
  job.state = tg_record::State::running;
  return true;
}

std::int64_t FakeSlurm::free_cpus(const Partition& partition) const {
  std::int64_t cpus = 0;
  for (const auto& [shape, names] : partition.node_groups) {
    cpus += shape.cpus * std::ssize(names);
  }
  for (const auto& [id, other] : state.jobs) {
    if (other->state == tg_record::State::running && other->partition == partition.name) {
      cpus -= static_cast<std::int64_t>(other->tres.at("cpu"));
    }
  }
  return cpus;
}

/// The victims go at once, and the job starts in a later pass. Others that preempt meanwhile take further victims.
void FakeSlurm::preempt_for(tg_record& job, const Partition& partition, std::int64_t cpus) {
  for (const auto& [id, other] : state.jobs) {
    if (cpus > 0 && other->state == tg_record::State::running && other->partition == partition.name &&
        !has_qos(*other, "urgent")) {
      cpus -= static_cast<std::int64_t>(other->tres.at("cpu"));
      end(id, "PREEMPTED");
      job.preempted_at = state.now();
    }
  }
}

bool FakeSlurm::allocate(tg_record& job, const Partition& partition) {
  const Forecast outlook = forecast(or_throw(slurm::read_request(job.request)), state.site.cluster, partition);
  const auto least = [&](Quantity quantity) -> std::uint64_t { return outlook[quantity].least.to_integer(); };
  const auto cpus = static_cast<std::int64_t>(least(Quantity::cpus));
  const bool are_victims_leaving = std::ranges::any_of(state.jobs, [&](const auto& other) {
    return other.second->state == tg_record::State::pending && other.second->preempted_at == state.now();
  });
  if (!outlook.fits || job.preempted_at == state.now()) {
    return false;
  }
  if (cpus > free_cpus(partition) || are_victims_leaving) {
    if (state.site.cluster.preempts && has_qos(job, "urgent")) {
      preempt_for(job, partition, cpus);
    }
    return false;
  }
  job.tres = {{"node", least(Quantity::nodes)}, {"cpu", least(Quantity::cpus)}, {"mem", least(Quantity::memory)}};
  if (least(Quantity::gpus) > 0) {
    job.tres["gres/gpu"] = job.tres["gres/gpu:" + outlook.gpu_types.at(0)] = least(Quantity::gpus);
  }
  if (on_allocation) {
    on_allocation(job);
  }
  Names counts;
  for (const auto& [name, count] : job.tres) {
    counts.push_back(fmt::format("{}={}{}", name, count, name == "mem" ? "M" : ""));
  }
  job.tres_text = join(counts, ",");
  return true;
}

/// As in Slurm, the record that starts gets a new id, and a new record stands for the rest under the old one.
void FakeSlurm::split_off_task(tg_record& job) {
  if (job.waiting_tasks == 0) {
    return;
  }
  job.part = job.array_size - job.waiting_tasks;
  if (job.waiting_tasks > 1) {
    auto rest = std::make_unique<tg_record>(job);
    give_up_nodes(*rest);
    --rest->waiting_tasks;
    rest->preempted_at = 0;
    job.id = state.next_id++;
    state.jobs[job.id] = std::exchange(state.jobs[rest->id], nullptr);
    state.jobs[job.array_id] = std::move(rest);
  }
  job.waiting_tasks = 0;
}

}  // namespace tollgate::fake
