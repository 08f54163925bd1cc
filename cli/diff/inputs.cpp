#include "cli/diff/inputs.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/text.h"
#include "model/request.h"

namespace tollgate::cli::diff {
namespace {

constexpr std::int64_t kDay = 86400;

/// The inputs of which more is known than their fields say.
std::vector<Input> listed_inputs() {
  using enum Input::Form;
  return {
      {"program", word, "interactive", "name", 0, "srun salloc"},
      {"user", text, "user.name user.default_account user.is_operator", "account qos user.qos"},
      {"group", text, "user.group user.groups"},
      {"--partition", text, "partition partitions partition.name", "", 0, "", "Partition="},
      {"--account", text, "account", "user.qos", 0, "", "Account="},
      {"--qos", text, "qos", "user.qos", 0, "", "QOS="},
      {"--reservation", text, "reservation", "", 0, "", "ReservationName="},
      {"--time", minutes, "time", "job.cost time_min budget", 43200, "", "TimeLimit="},
      {"--time-min", minutes, "time_min", "", 1440, "", "TimeMin="},
      {"--nodes", count, "nodes max_nodes total_nodes", "cpus gpus memory tasks fits fitting_partitions cpus_per_node",
       64, "", "NumNodes="},
      {"more-nodes", count, "", "nodes max_nodes", 8},
      {"--ntasks", count, "tasks cpus total_cpus",
       "nodes cpus_per_node cpus_per_gpu memory fits fitting_partitions job.cost", 512, "", "NumTasks="},
      {"--ntasks-per-node", count, "tasks_per_node", "tasks cpus cpus_per_node", 128, "", "TasksPerNode="},
      {"--cpus-per-task", count, "cpus_per_task cpus_per_node", "cpus cpus_per_gpu fits fitting_partitions", 128, "",
       "CPUsPerTask=", "cpus"},
      {"--cpus-per-gpu", count, "cpus_per_gpu", "", 32, "", "CpusPerTres=gres/gpu:", "cpus"},
      {"--gpus", count, "gpus cpus_per_gpu memory_per_gpu tasks_per_gpu whole_gpus total_gpus total_whole_gpus",
       "gpu_type gpu_types gpus_per_node nodes fits fitting_partitions job.cost", 16, "",
       "TresPerJob=gres/gpu:", "gpus"},
      {"--gpus-per-node", count, "gpus_per_node", "gpus gpu_type", 8, "", "Gres=gpu:", "gpus"},
      {"gpu-type", text, "gpu_type gpu_types", "gpus whole_gpus total_whole_gpus fits fitting_partitions job.cost"},
      {"--gpu-mem", mebibytes, "gpu-mem", "", 1 << 17},
      {"--gres", text, "gres"},
      {"gres-count", count, "gres", "", 16},
      {"--mem", mebibytes, "memory memory_per_node total_memory",
       "memory_per_cpu memory_per_gpu fits fitting_partitions", 1 << 21, "", "MinMemoryNode=", "memory"},
      {"--mem-per-cpu", mebibytes, "memory_per_cpu", "memory memory_per_node", 1 << 14, "", "MinMemoryCPU=", "memory"},
      {"--mem-per-gpu", mebibytes, "memory_per_gpu", "", 1 << 18, "", "MemPerTres=gres/gpu:", "memory"},
      {"sharing", word, "exclusive sharing", "", 0,
       "--exclusive --exclusive --exclusive --oversubscribe --exclusive=user --exclusive=mcs --exclusive=topo"},
      {"--constraint", text, "constraints constraint_expression", "", 0, "", "Features="},
      {"--licenses", text, "licenses", "", 0, "", "Licenses="},
      {"license-count", count, "licenses", "", 16},
      {"--nodelist", text, "required_nodes", "", 0, "", "ReqNodeList="},
      {"--exclude", text, "excluded_nodes", "", 0, "", "ExcNodeList="},
      {"--switches", count, "switches", "", 8, "", "Switches="},
      {"--array", count, "array_size array_throttle", "", 2000},
      {"throttle", count, "", "array_throttle", 100, "", "ArrayTaskThrottle="},
      {"--begin", instant, "begin", "", 30 * kDay},
      {"--deadline", instant, "deadline", "", 30 * kDay},
      {"--dependency", text, "dependency", "", 0, "singleton afterok:1", "Dependency="},
      {"--nice", count, "nice", "", 10000, "", "Nice="},
      {"requeue", word, "requeue", "", 0, "--requeue --no-requeue"},
      {"hold", word, "hold", "", 0, "--hold"},
      {"--ntasks-per-core", count, "tasks_per_core", "", 2},
      {"--ntasks-per-socket", count, "tasks_per_socket", "", 32},
      {"--ntasks-per-gpu", count, "tasks_per_gpu", "", 8},
      {"--threads-per-core", count, "threads_per_core", "", 2},
      {"--core-spec", count, "core_spec", "", 8, "", "CoreSpec="},
      {"--tmp", mebibytes, "tmp_disk", "", 1 << 20, "", "MinTmpDiskNode="},
      {"overcommit", word, "overcommit", "", 0, "--overcommit"},
      {"contiguous", word, "contiguous", "", 0, "--contiguous"},
      {"spread", word, "spread", "", 0, "--spread-job"},
      {"reboot", word, "reboot", "", 0, "--reboot"},
      {"--job-name", text, "name", "", 0, "test a+b", "JobName="},
      {"--comment", text, "comment", "", 0, "test", "Comment="},
      {"--wckey", text, "wckey", "", 0, "test", "WCKey="},
      {"--mail-type", text, "mail_types wants_mail", "", 0, "END ALL BEGIN FAIL", "MailType="},
      {"--mail-user", text, "mail_user", "", 0, "someone@example.org", "MailUser="},
      {"--chdir", text, "work_dir", "output_file error_file", 0, "/tmp", "WorkDir="},
      {"--output", text, "output_file", "", 0, "job.out /tmp/job.out", "StdOut="},
      {"--error", text, "error_file", "", 0, "job.err /tmp/job.err", "StdErr="},
      {"--wrap", text, "script", "", 0, "true"},
      {"components", word, "heterogeneous", "total_nodes total_cpus total_gpus total_memory total_whole_gpus", 0, ":"},
      {"host", text, "submit_host", "", 0, "login"},
      {"at", instant, "now start cluster.reservations", "", 400 * kDay},
      {"state", text, "state", "", 0, "FAILED CANCELLED TIMEOUT NODE_FAIL PREEMPTED"},
      {"elapsed", seconds, "elapsed", "", kDay},
      {"budget.granted", count, "budget", "", 100000},
      {"budget.used", count, "budget", "", 100000},
      {"budget.balance", count, "", "budget", 100000},
      {"budget.available", count, "", "budget", 100000},
      {"user.running.jobs", count, "user.running", "", 100},
      {"user.running.cpus", count, "user.running", "", 1000},
      {"user.running.gpus", count, "user.running", "", 16},
      {"user.pending.jobs", count, "user.pending", "", 100},
      {"user.pending.cpus", count, "user.pending", "", 1000},
      {"user.pending.gpus", count, "user.pending", "", 16},
      {"user.submitted_last_minute", count, "user.submitted_last_minute", "", 200},
  };
}

/// The start of `scontrol update`'s word for the member that `option` sets; empty if there is none.
std::string update_key_for(std::string_view option) {
  std::string key;
  for_each_member([&](auto /*member*/, const MemberSpelling& spelling) {
    if (spelling.option == option && !spelling.key.empty()) {
      key = std::string(spelling.key) + '=';
    }
  });
  return key;
}

Input input_of(const Field& field) {
  const auto input = [&](Input::Form form, std::int64_t usual, std::string_view stock = {}) {
    return Input{field.option, form, field.name, "", usual, stock, update_key_for(field.option)};
  };
  switch (field.type.kind()) {
    case Type::boolean:
      return input(Input::Form::word, 0, field.option);
    case Type::number:
      return input(Input::Form::count, 64);
    case Type::duration:
      return input(Input::Form::minutes, 1440);
    case Type::size:
      return input(Input::Form::mebibytes, 1 << 20);
    case Type::timestamp:
      return input(Input::Form::instant, 30 * kDay);
    default:
      return input(Input::Form::text, 0, "test");
  }
}

}  // namespace

bool Input::bears_on(std::string_view field) const {
  return contains(split(sets, ' '), field) || contains(split(sways, ' '), field);
}

std::vector<Input> inputs_for(std::span<const Field> fields) {
  std::vector<Input> all = listed_inputs();
  for (const Field& field : fields) {
    if (!field.option.empty() && std::ranges::none_of(all, [&](const Input& it) { return it.bears_on(field.name); })) {
      all.push_back(input_of(field));
    }
  }
  return all;
}

std::span<const Input> inputs() {
  static const std::vector<Input> kInputs = inputs_for(job_fields());
  return kInputs;
}

const Input& input_named(std::string_view name) {
  const auto found = std::ranges::find(inputs(), name, &Input::name);
  if (found == inputs().end()) {
    throw std::logic_error("there is no input " + std::string(name));
  }
  return *found;
}

}  // namespace tollgate::cli::diff
