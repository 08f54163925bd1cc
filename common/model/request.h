// model/ says what a request, a cluster, a user and a run are, in types that are the same for every Slurm release.
// Start with Request below. defaults.h has what Slurm fills in, and update.h what an update does to a job.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/instant.h"
#include "core/text.h"
#include "core/units.h"
#include "model/tres.h"

namespace tollgate {

/// Slurm's limit for a heterogeneous job.
inline constexpr int kMaxComponents = 128;

enum class Sharing : std::uint8_t { exclusive, oversubscribe, user, mcs, topology };

/// --mem or --mem-per-cpu. An amount of 0 asks for all of a node's memory.
struct MemoryRequest {
  Mebibytes amount = 0;
  bool per_cpu = false;
  bool operator==(const MemoryRequest&) const = default;
};

/// Text that is owned elsewhere. Comparing two views of the same memory does not read it.
struct BorrowedText : std::string_view {
  constexpr BorrowedText() = default;
  template <std::convertible_to<std::string_view> Text>
  constexpr BorrowedText(const Text& text) : std::string_view(text) {}

  bool operator==(const BorrowedText& other) const {
    return size() == other.size() && (data() == other.data() || substr(0) == other.substr(0));
  }
};

/// A job as it reaches the controller's hook, with what Slurm's clients fill in unasked but none of the controller's
/// defaults. For an update it holds only the fields that change.
struct Request {
  using Text = std::optional<std::string>;
  using Count = std::optional<std::int64_t>;

  /// A comma list, as typed.
  Text partition;
  Text account;
  Text qos;
  Text reservation;

  /// kUnlimitedTime for --time=0 and UNLIMITED.
  std::optional<std::chrono::minutes> time_limit;
  std::optional<std::chrono::minutes> time_min;
  std::optional<Instant> deadline;
  std::optional<Instant> begin;
  Text dependency;
  Count nice;
  std::optional<bool> requeue;
  bool reboot = false;
  /// At submission only: holding a job later is no change that a rule sees.
  bool hold = false;

  Count min_nodes;
  Count max_nodes;
  Count tasks;
  Count cpus_per_task;
  /// The client's estimate of all the job's CPUs, which is also a floor.
  Count min_cpus;
  /// --mincpus; clients also derive it from -c and --ntasks-per-node.
  Count min_cpus_per_node;
  Count tasks_per_node;
  Count tasks_per_socket;
  Count tasks_per_core;
  Count tasks_per_gpu;
  Count sockets_per_node;
  Count cores_per_socket;
  Count threads_per_core;
  /// --core-spec and --thread-spec.
  Count spec_cores;
  Count spec_threads;
  Count switches;
  std::optional<Sharing> sharing;
  bool overcommit = false;
  bool use_min_nodes = false;
  /// --nodes=2,4,8: Slurm takes the largest of the counts that it can, and none between them.
  bool lists_node_counts = false;
  bool spread = false;
  bool contiguous = false;
  /// --gres-flags=enforce-binding.
  bool binds_gres = false;
  /// --distribution=arbitrary: `required_nodes` names a node for each task.
  bool arbitrary_layout = false;
  /// --distribution=plane=SIZE.
  Count plane_size;

  std::optional<MemoryRequest> memory;
  std::optional<Mebibytes> tmp_disk;

  /// An absent list is unset; an empty one, in an update, clears the job's.
  std::optional<TresList> tres_per_job;
  std::optional<TresList> tres_per_node;
  std::optional<TresList> tres_per_socket;
  std::optional<TresList> tres_per_task;
  Count cpus_per_gpu;
  std::optional<Mebibytes> memory_per_gpu;

  /// Host lists.
  Text required_nodes;
  Text excluded_nodes;
  Text constraints;
  /// --prefer, which takes the place of `constraints` where it can be met.
  Text preferred_features;
  Text licenses;
  /// --array, as typed.
  Text array;

  Text name;
  Text comment;
  Text admin_comment;
  Text wckey;
  Text mail_user;
  /// --mail-type, as the bits of model/mail.h.
  Count mail_events;
  Text work_dir;
  Text output_file;
  Text error_file;
  Text submit_host;

  /// From srun or salloc.
  bool interactive = false;
  /// One component of a heterogeneous job.
  bool heterogeneous = false;
  /// The batch script, borrowed from whoever made the request: it can be megabytes.
  BorrowedText script;

  bool operator==(const Request&) const = default;
};

/// The steps of an update, in the order that Slurm takes them.
enum class UpdateStep : std::uint8_t {
  node_lists,
  comment,
  partition,
  cpus,
  cpus_per_task,
  nodes,
  tasks,
  time,
  time_min,
  deadline,
  memory,
  sharing,
  constraints,
  preferences,
  gres,
  wckey,
  task_layout,
  licenses,
  mail,
};

/// How users set a member of Request.
struct MemberSpelling {
  /// sbatch's option and scontrol's key, where they take the text or count as it stands.
  std::string_view option = {};
  std::string_view key = {};
  /// Absent where an update does not simply replace it.
  std::optional<UpdateStep> step = std::nullopt;
  /// It bears on what Slurm may allocate, so forecasts see it.
  bool is_resource = false;
};

/// Calls `visit(member, spelling)` for every member of Request. One that is missing here is a compile error.
template <typename Visit>
constexpr void for_each_member(Visit visit) {
  using enum UpdateStep;
  using R = Request;
  const auto row = [&](auto member, MemberSpelling spelling = {}) { visit(member, spelling); };
  const auto resource = [&](auto member, MemberSpelling spelling = {}) {
    spelling.is_resource = true;
    visit(member, spelling);
  };
  row(&R::partition, {.option = "--partition", .key = "Partition", .step = partition});
  row(&R::account, {.option = "--account", .key = "Account", .step = partition});
  row(&R::qos, {.option = "--qos", .key = "QOS", .step = partition});
  row(&R::reservation, {.option = "--reservation", .key = "ReservationName", .step = partition});
  row(&R::time_limit, {.step = time});
  row(&R::time_min, {.step = time_min});
  row(&R::deadline, {.step = deadline});
  row(&R::begin, {.step = licenses});
  row(&R::dependency, {.option = "--dependency", .key = "Dependency", .step = licenses});
  row(&R::nice, {.step = memory});
  row(&R::requeue, {.step = memory});
  resource(&R::reboot);
  row(&R::hold);
  resource(&R::min_nodes, {.step = nodes});
  resource(&R::max_nodes, {.step = nodes});
  resource(&R::tasks, {.option = "--ntasks", .key = "NumTasks", .step = tasks});
  resource(&R::cpus_per_task, {.option = "--cpus-per-task", .key = "CPUsPerTask", .step = cpus_per_task});
  resource(&R::min_cpus, {.step = cpus});
  resource(&R::min_cpus_per_node, {.option = "--mincpus", .key = "MinCPUsNode", .step = cpus});
  resource(&R::tasks_per_node, {.option = "--ntasks-per-node", .key = "TasksPerNode", .step = task_layout});
  resource(&R::tasks_per_socket, {.option = "--ntasks-per-socket", .step = task_layout});
  resource(&R::tasks_per_core, {.option = "--ntasks-per-core"});
  resource(&R::tasks_per_gpu, {.option = "--ntasks-per-gpu", .step = gres});
  resource(&R::sockets_per_node, {.option = "--sockets-per-node", .key = "ReqSockets", .step = memory});
  resource(&R::cores_per_socket, {.option = "--cores-per-socket", .key = "ReqCores", .step = memory});
  resource(&R::threads_per_core, {.option = "--threads-per-core", .key = "ReqThreads", .step = memory});
  resource(&R::spec_cores, {.step = sharing});
  resource(&R::spec_threads, {.option = "--thread-spec", .step = sharing});
  row(&R::switches, {.step = comment});
  resource(&R::sharing, {.step = sharing});
  resource(&R::overcommit);
  resource(&R::use_min_nodes);
  resource(&R::lists_node_counts);
  resource(&R::spread);
  resource(&R::contiguous);
  resource(&R::binds_gres);
  resource(&R::arbitrary_layout);
  resource(&R::plane_size);
  resource(&R::memory, {.step = memory});
  row(&R::tmp_disk, {.key = "MinTmpDiskNode", .step = memory});
  resource(&R::tres_per_job, {.step = gres});
  resource(&R::tres_per_node, {.step = gres});
  resource(&R::tres_per_socket, {.step = gres});
  resource(&R::tres_per_task, {.step = gres});
  resource(&R::cpus_per_gpu, {.option = "--cpus-per-gpu", .step = gres});
  resource(&R::memory_per_gpu, {.step = gres});
  resource(&R::required_nodes, {.option = "--nodelist", .key = "ReqNodeList", .step = node_lists});
  resource(&R::excluded_nodes, {.option = "--exclude", .key = "ExcNodeList", .step = node_lists});
  resource(&R::constraints, {.option = "--constraint", .key = "Features", .step = constraints});
  resource(&R::preferred_features, {.option = "--prefer", .key = "Prefer", .step = preferences});
  row(&R::licenses, {.option = "--licenses", .key = "Licenses", .step = licenses});
  row(&R::array, {.option = "--array"});
  row(&R::name, {.option = "--job-name", .key = "JobName", .step = gres});
  row(&R::comment, {.option = "--comment", .key = "Comment", .step = comment});
  row(&R::admin_comment);
  row(&R::wckey, {.option = "--wckey", .key = "WCKey", .step = wckey});
  row(&R::mail_user, {.option = "--mail-user", .key = "MailUser", .step = mail});
  row(&R::mail_events, {.step = mail});
  row(&R::work_dir, {.option = "--chdir", .key = "WorkDir", .step = gres});
  row(&R::output_file, {.option = "--output", .key = "StdOut", .step = gres});
  row(&R::error_file, {.option = "--error", .key = "StdErr", .step = gres});
  row(&R::submit_host);
  row(&R::interactive);
  row(&R::heterogeneous);
  row(&R::script);
}

/// Calls `visit(text, spelling)` for each text that the request has. Any of them may be long.
template <typename Visit>
void for_each_text(const Request& request, Visit visit) {
  for_each_member([&]<typename T>(T Request::* member, const MemberSpelling& spelling) {
    if constexpr (std::same_as<T, Request::Text>) {
      if (request.*member) {
        visit(*(request.*member), spelling);
      }
    }
  });
}

/// The four lists of resources of a Request, const or not.
template <typename Job>
[[nodiscard]] auto tres_lists(Job& job) {
  return std::array{&job.tres_per_job, &job.tres_per_node, &job.tres_per_socket, &job.tres_per_task};
}

template <typename Visit>
void for_each_tres_item(const Request& job, Visit visit) {
  for (const auto* list : tres_lists(job)) {
    if (*list) {
      std::ranges::for_each(**list, visit);
    }
  }
}

template <typename Job>
[[nodiscard]] std::size_t count_tres_items(const Job& job) {
  std::size_t count = 0;
  for_each_tres_item(job, [&](const TresItem&) { ++count; });
  return count;
}

/// The bytes of --constraint and --prefer.
template <typename Job>
[[nodiscard]] std::size_t size_of_constraints(const Job& job) {
  return (job.constraints ? job.constraints->size() : 0) +
         (job.preferred_features ? job.preferred_features->size() : 0);
}

/// Counts the work of copying or comparing a request, and of going once over its resources and constraints. See
/// core/work.h.
void spend_on(const Request& request);

/// Splits a comma list that a user may have typed, and counts that work.
[[nodiscard]] Names entries_of(std::string_view list);

}  // namespace tollgate
