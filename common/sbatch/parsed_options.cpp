#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "model/hostlist.h"
#include "sbatch/steps.h"

namespace tollgate::client {
namespace {

class OptionReader {
 public:
  OptionReader(const GivenOptions& options, const Client& client, const CommandContext& context)
      : options_(&options), client_(client), context_(&context) {}

  ParsedOptions read() {
    for (const GivenOption& given : *options_) {
      const std::string option = fmt::format("--{}", given.name);
      const std::string value = given.value.value_or("");
      read_plain(given.name, option, value);
      read_layout(given.name, option, value);
      read_other(given.name, option, value);
    }
    refuse_conflicts();
    read_hint();
    read_resources_per_job_and_node();
    read_resources_per_task();
    read_paths();
    if (given("resources")) {
      job().licenses = (job().licenses ? *job().licenses + "," : "") + value_of("resources");
    }
    job().overcommit = given("overcommit");
    job().use_min_nodes = given("use-min-nodes");
    job().contiguous = given("contiguous");
    job().reboot = given("reboot");
    job().hold = given("hold");
    job().binds_gres = contains(split(to_lower(value_of("gres-flags")), ','), "enforce-binding");
    job().spread = given("spread-job");
    job().interactive = client_.program != ClientProgram::sbatch;
    job().submit_host = context_->host;
    return std::move(parsed_);
  }

 private:
  Request& job() { return parsed_.request; }
  [[nodiscard]] bool given(std::string_view name) const { return last_option(*options_, name) != nullptr; }
  [[nodiscard]] std::string value_of(std::string_view name) const {
    return given(name) ? last_option(*options_, name)->value.value_or("") : "";
  }

  void read_plain(std::string_view name, const std::string& option, const std::string& value) {
    if (name == "ntasks-per-tres" || name == "tasks-per-node") {
      (name == "tasks-per-node" ? job().tasks_per_node : job().tasks_per_gpu) = read_number(option, value);
    } else {
      read_plain_member(job(), &MemberSpelling::option, option, value, 1);
    }
  }

  void read_layout(std::string_view name, const std::string& option, const std::string& value) {
    if (name == "nodes") {
      parsed_.nodes = read_node_count(option, value);
      job().lists_node_counts = value.find_first_of(",:") != std::string::npos;
      if (job().lists_node_counts && !client_.since(23, 2)) {
        refuse_value(option, value, "a count or a range; a list of counts needs Slurm 23.02");
      }
    } else if (name == "nodelist" || name == "nodefile") {
      job().required_nodes = name == "nodefile" ? hosts_in_file(option, value) : host_list(option, value);
      // A list may name nodes by feature, as in {gpu}, which only the controller can count.
      parsed_.hosts = value.find('{') == std::string::npos ? expanded(option, *job().required_nodes) : Names{};
    } else if (name == "exclude") {
      job().excluded_nodes = host_list(option, value);
    } else if (name == "distribution") {
      read_distribution(option, value);
    } else if (name == "extra-node-info") {
      read_extra_node_info(option, value);
    } else if (name == "core-spec") {
      job().spec_cores = read_number(option, value, 0);
    } else if (name == "switches") {
      job().switches = read_number(option, value.substr(0, value.find('@')));
    } else if (name == "exclusive") {
      job().sharing = sharing_named(option, value);
    } else if (name == "oversubscribe") {
      job().sharing = Sharing::oversubscribe;
    }
  }

  void read_other(std::string_view name, const std::string& option, const std::string& value) {
    if (name == "time" || name == "time-min") {
      const auto minutes = read_minutes(option, value);
      (name == "time" ? job().time_limit : job().time_min) = minutes.count() == 0 ? kUnlimitedTime : minutes;
    } else if (name == "begin" || name == "deadline") {
      (name == "begin" ? job().begin : job().deadline) = read_date(option, value, *context_);
    } else if (name == "mem" || name == "mem-per-cpu") {
      job().memory = MemoryRequest{read_memory(option, value), name == "mem-per-cpu"};
    } else if (name == "mem-per-gpu") {
      job().memory_per_gpu = read_memory(option, value);
    } else if (name == "mail-type") {
      job().mail_events = read_mail_type(option, value) | job().mail_events.value_or(0);
    } else if (name == "tmp") {
      job().tmp_disk = read_memory(option, value);
    } else if (name == "nice") {
      job().nice = read_nice(option, value);
    } else if (name == "requeue" || name == "no-requeue") {
      job().requeue = name == "requeue";
    } else if (contains({"help", "usage", "version"}, name)) {
      throw bad_input(fmt::format("with {} no job is submitted", option));
    }
  }

  [[nodiscard]] Sharing sharing_named(const std::string& option, const std::string& value) const {
    const std::string word = to_lower(value);
    if (word.empty() || word == "exclusive" || (word == "allocation" && client_.since(26, 5))) {
      return Sharing::exclusive;
    }
    if (word == "topo" && client_.since(24, 5)) {
      return Sharing::topology;
    }
    if (!contains({"oversubscribe", "user", "mcs"}, word)) {
      refuse_value(option, value, "no value, or user, mcs or (from Slurm 24.05) topo");
    }
    return word == "user" ? Sharing::user : (word == "mcs" ? Sharing::mcs : Sharing::oversubscribe);
  }

  static Names expanded(const std::string& option, const std::string& list) {
    auto hosts = expand_hostlist(list);
    if (!hosts) {
      throw bad_input(fmt::format("{}: {}", option, hosts.error().text()));
    }
    return *hosts;
  }

  [[nodiscard]] std::string hosts_in_file(const std::string& option, const std::string& name) const {
    const auto content = context_->read_file(name);
    if (!content) {
      throw bad_input(fmt::format("{}: {}", option, content.error().text()));
    }
    Names hosts;
    for (const std::string& line : split(*content, '\n')) {
      if (const auto listed = trim(std::string_view(line).substr(0, line.find('#'))); !listed.empty()) {
        hosts.emplace_back(listed);
      }
    }
    return join(hosts, ",");
  }

  [[nodiscard]] std::string host_list(const std::string& option, const std::string& value) const {
    return value.find('/') == std::string::npos ? value : hosts_in_file(option, value);
  }

  void read_distribution(const std::string& option, const std::string& value) {
    const std::string methods = to_lower(value.substr(0, value.find(',')));
    job().arbitrary_layout = methods == "arbitrary" || methods == "hostfile";
    job().plane_size.reset();
    if (methods.starts_with("plane=")) {
      job().plane_size = read_number(option + "=plane", value.substr(value.find('=') + 1));
      return;
    }
    const Names levels = split(methods, ':');
    const auto is_method = [](const auto& level) { return contains({"*", "block", "cyclic", "fcyclic"}, level); };
    const bool by_level =
        !levels.empty() && levels.size() <= 3 && levels.front() != "fcyclic" && std::ranges::all_of(levels, is_method);
    if (!by_level && !job().arbitrary_layout && methods != "pack" && methods != "nopack") {
      refuse_value(option, value, "block, cyclic, arbitrary or plane=SIZE");
    }
  }

  void read_extra_node_info(const std::string& option, std::string_view value) {
    parsed_.extra_node_info = true;
    for (Request::Count* count : {&job().sockets_per_node, &job().cores_per_socket, &job().threads_per_core}) {
      const std::string_view part = take_until(value, ':');
      *count = part.empty() || part.starts_with('*')
                   ? std::nullopt
                   : Request::Count(read_number(option, part.substr(0, part.find('-')), 0));
    }
  }

  void refuse_together(std::string_view one, const Names& others) const {
    for (const std::string& other : others) {
      if (given(one) && given(other)) {
        throw bad_input(fmt::format("--{} and --{} exclude each other", one, other));
      }
    }
  }

  void refuse_conflicts() {
    refuse_together("mem", {"mem-per-cpu", "mem-per-gpu"});
    refuse_together("mem-per-cpu", {"mem-per-gpu"});
    for (const char* per_gpu : {"ntasks-per-gpu", "ntasks-per-tres"}) {
      refuse_together(per_gpu,
                      {"tres-per-task", "gpus-per-task", "gpus-per-socket", "ntasks-per-node", "tasks-per-node"});
    }
    refuse_together("cpus-per-gpu", {"cpus-per-task"});
    refuse_together("core-spec", {"thread-spec"});
    refuse_together("quiet", {"verbose"});
    refuse_together("bb", {"bbf"});
    refuse_together("exact", {"whole"});
    refuse_together("exclusive", {"overlap"});
    refuse_together("pty", {"error", "input", "output"});
    if (client_.since(23, 2)) {
      refuse_together("exclusive", {"oversubscribe"});
    }
    if (given("ntasks-per-gpu") && given("ntasks-per-tres") &&
        value_of("ntasks-per-gpu") != value_of("ntasks-per-tres")) {
      throw bad_input("--ntasks-per-gpu and --ntasks-per-tres differ");
    }
    if (given("relative")) {
      throw bad_input("--relative is for steps inside an allocation");
    }
    if (job().arbitrary_layout && !job().required_nodes) {
      throw bad_input("--distribution=arbitrary needs --nodelist");
    }
    if (job().arbitrary_layout && parsed_.nodes && client_.since(23, 11)) {
      throw bad_input("--nodes and --distribution=arbitrary exclude each other");
    }
    if (job().begin && job().deadline && *job().deadline < *job().begin) {
      throw bad_input("--deadline is before --begin");
    }
    if (client_.since(23, 2) && job().threads_per_core && job().tasks_per_core > job().threads_per_core) {
      throw bad_input("--ntasks-per-core is more than --threads-per-core");
    }
  }

  void read_hint() {
    const std::string binding = to_lower(value_of("cpu-bind") + value_of("cpu_bind"));
    if (given("ntasks-per-core") || given("threads-per-core") || given("extra-node-info") ||
        !contains({"", "v", "verbose", "q", "quiet"}, binding) || !given("hint")) {
      return;
    }
    if (client_.since(25, 11) && (given("sockets-per-node") || given("cores-per-socket"))) {
      return;
    }
    job().sockets_per_node.reset();
    job().cores_per_socket.reset();
    for (const std::string& hint : split(to_lower(value_of("hint")), ',')) {
      if (!contains({"compute_bound", "memory_bound", "multithread", "nomultithread"}, hint)) {
        refuse_value("--hint", hint, "compute_bound, memory_bound, multithread or nomultithread");
      }
      job().threads_per_core = hint == "multithread" ? std::nullopt : Request::Count(1);
      if (hint.ends_with("_bound")) {
        job().cores_per_socket = hint == "memory_bound" ? Request::Count(1) : std::nullopt;
      }
    }
  }

  [[nodiscard]] std::optional<TresList> gpus_of(std::string_view name) const {
    const std::string value = value_of(name);
    return value.empty() ? std::nullopt : std::optional(read_resources(fmt::format("--{}", name), value, "gpu:"));
  }

  void read_resources_per_job_and_node() {
    job().tres_per_job = gpus_of("gpus");
    job().tres_per_socket = gpus_of("gpus-per-socket");
    job().tres_per_node = gpus_of("gpus-per-node");
    if (given("gres") && to_lower(value_of("gres")) != "none") {
      const TresList gres = read_resources("--gres", value_of("gres"));
      if (client_.program == ClientProgram::sbatch && !client_.since(23, 2) && value_of("gres").starts_with("gres/")) {
        refuse_value("--gres", value_of("gres"), "a resource with no `gres/` before it, in this release of Slurm");
      }
      if (client_.since(26, 5) && std::ranges::any_of(gres, &TresItem::is_gpu)) {
        refuse_together("gres", {"gpus-per-node"});
      }
      const std::string before = format_tres_list(job().tres_per_node.value_or(TresList{}));
      job().tres_per_node = read_resources("--gres", before + "," + value_of("gres"));
    }
  }

  void read_resources_per_task() {
    TresList list = read_resources("--tres-per-task", value_of("tres-per-task"));
    if (const auto cpus = std::ranges::find(list, "cpu", &TresItem::kind); cpus != list.end()) {
      refuse_together("tres-per-task", {"cpus-per-task", "cpus-per-gpu"});
      job().cpus_per_task = cpus->count;
    }
    if (count_gpus(list) > 0) {
      refuse_together("tres-per-task", {"gpus-per-task"});
    }
    TresList gpus = gpus_of("gpus-per-task").value_or(TresList{});
    if (client_.since(24, 5) && !client_.since(25, 5) && !gpus.empty()) {
      gpus.resize(1);  // these releases read no further
    }
    list.insert(list.begin(), gpus.begin(), gpus.end());
    if (given("cpus-per-task") && client_.since(23, 11)) {
      list.insert(list.begin(), {.kind = "cpu", .count = *job().cpus_per_task});
    }
    if (!list.empty()) {
      job().tres_per_task = list;
    }
  }

  void read_paths() {
    const auto under = [](const std::string& folder, const std::string& path) {
      return path.starts_with('/') ? path : folder + "/" + path;
    };
    // salloc changes to that folder, but reports the one that it was started in.
    const bool moved = given("chdir") && client_.program != ClientProgram::salloc;
    job().work_dir = moved ? under(context_->work_dir, value_of("chdir")) : context_->work_dir;
    for (const auto& [name, file] : {std::pair{"output", &job().output_file}, std::pair{"error", &job().error_file}}) {
      file->reset();  // srun writes them itself
      if (given(name) && client_.program == ClientProgram::sbatch) {
        *file = to_lower(value_of(name)) == "none" ? "/dev/null" : under(*job().work_dir, value_of(name));
      }
    }
  }

  const GivenOptions* options_;
  Client client_;
  const CommandContext* context_;
  ParsedOptions parsed_;
};

}  // namespace

ParsedOptions parse_options(const GivenOptions& options, const Client& client, const CommandContext& context) {
  return OptionReader(options, client, context).read();
}

}  // namespace tollgate::client
