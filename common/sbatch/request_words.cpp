#include "sbatch/request_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "core/work.h"
#include "model/mail.h"
#include "sbatch/steps.h"

namespace tollgate {
namespace client {
namespace {

/// Slurm's form for a time that needs no zone.
std::string written_instant(Instant instant) { return fmt::format("uts{}", instant.time_since_epoch().count()); }

std::string written_nodes(const Request& request) {
  const std::int64_t least = request.min_nodes.value_or(1);
  if (request.max_nodes == least && !request.lists_node_counts) {
    return fmt::to_string(least);
  }
  const bool is_list = request.lists_node_counts && request.max_nodes;
  return fmt::format("{}{}{}", least, is_list ? ',' : '-', request.max_nodes.value_or(0));
}

std::string written_mail_events(std::int64_t events) {
  return events == 0 ? "none" : join(mail_event_names(events), ",");
}

/// Calls `visit(name, value)` for each text and count that has a name under `spelt`.
template <typename Visit>
void for_each_plain_value(const Request& request, std::string_view MemberSpelling::* spelt, Visit visit) {
  for_each_member([&]<typename T>(T Request::* member, const MemberSpelling& spelling) {
    if constexpr (std::same_as<T, Request::Text> || std::same_as<T, Request::Count>) {
      if (request.*member && !(spelling.*spelt).empty()) {
        visit(spelling.*spelt, fmt::to_string(*(request.*member)));
      }
    }
  });
}

/// Every option that a request could have come from.
class OptionWriter {
 public:
  OptionWriter(const Request& request, const UserOptions& user_options) : job_(&request) {
    for_each_plain_value(request, &MemberSpelling::option, [&](std::string_view option, std::string value) {
      if (option != "--mincpus" || request.min_cpus_per_node > request.cpus_per_task.value_or(0)) {
        add(option.substr(2), std::move(value));
      }
    });
    add_layout();
    add_resources();
    add_times();
    add_flags();
    add_user_options(user_options);
    if (request.interactive) {
      std::erase_if(options, [](const GivenOption& given) {
        return contains({"array", "output", "error", "requeue", "no-requeue"}, given.name);
      });
    }
    std::ranges::stable_partition(options, [](const GivenOption& given) {
      return given.name != "job-name" && given.name != "chdir" && given.name != "output" && given.name != "error";
    });
  }

  GivenOptions options;

 private:
  void add(std::string_view name, std::optional<std::string> value = std::nullopt) {
    options.push_back({name, std::move(value)});
  }
  template <typename T, typename Write>
  void add_if(std::string_view name, const std::optional<T>& value, Write write) {
    if (value) {
      add(name, write(*value));
    }
  }
  void add_count(std::string_view name, const Request::Count& count) {
    add_if(name, count, [](std::int64_t it) { return fmt::to_string(it); });
  }

  void add_layout() {
    if (job_->min_nodes || job_->max_nodes) {
      add("nodes", written_nodes(*job_));
    }
    add_count("core-spec", job_->spec_cores);
    add_count("switches", job_->switches);
    if (job_->arbitrary_layout || job_->plane_size) {
      add("distribution", job_->plane_size ? fmt::format("plane={}", *job_->plane_size) : "arbitrary");
    }
    if (job_->sharing == Sharing::exclusive || job_->sharing == Sharing::oversubscribe) {
      add(job_->sharing == Sharing::exclusive ? "exclusive" : "oversubscribe");
    } else if (job_->sharing) {
      add("exclusive", job_->sharing == Sharing::user ? "user" : job_->sharing == Sharing::mcs ? "mcs" : "topo");
    }
  }

  void add_gpus(std::string_view name, const std::optional<TresList>& list) {
    if (!list) {
      return;
    }
    Names entries;
    for (const TresItem& item : *list) {
      if (item.is_gpu()) {
        entries.push_back(fmt::format("{}{}{}", item.type, item.type.empty() ? "" : ":", item.count));
      }
    }
    if (!entries.empty()) {
      add(name, join(entries, ","));
    }
  }

  void add_resources() {
    add_gpus("gpus", job_->tres_per_job);
    add_gpus("gpus-per-socket", job_->tres_per_socket);
    if (job_->tres_per_node && !job_->tres_per_node->empty()) {
      add("gres", format_tres_list(*job_->tres_per_node));
    }
    TresList per_task = job_->tres_per_task.value_or(TresList{});
    std::erase_if(per_task, [](const TresItem& item) { return item.kind == "cpu"; });
    if (std::ranges::all_of(per_task, &TresItem::is_gpu)) {
      add_gpus("gpus-per-task", per_task);
    } else {
      add("tres-per-task", format_tres_list(per_task, "gres/"));
    }
    if (job_->memory) {
      add(job_->memory->per_cpu ? "mem-per-cpu" : "mem", format_slurm_size(job_->memory->amount));
    }
    add_if("mem-per-gpu", job_->memory_per_gpu, format_slurm_size);
    add_if("tmp", job_->tmp_disk, format_slurm_size);
  }

  void add_times() {
    add_if("time", job_->time_limit, format_slurm_duration);
    add_if("time-min", job_->time_min, format_slurm_duration);
    add_if("begin", job_->begin, written_instant);
    add_if("deadline", job_->deadline, written_instant);
  }

  void add_flags() {
    using Flag = std::pair<std::string_view, bool>;
    for (const auto& [name, is_set] :
         {Flag{"overcommit", job_->overcommit}, Flag{"use-min-nodes", job_->use_min_nodes},
          Flag{"spread-job", job_->spread}, Flag{"contiguous", job_->contiguous}, Flag{"reboot", job_->reboot},
          Flag{"hold", job_->hold}, Flag{"requeue", job_->requeue == true},
          Flag{"no-requeue", job_->requeue == false}}) {
      if (is_set) {
        add(name);
      }
    }
    if (job_->binds_gres) {
      add("gres-flags", "enforce-binding");
    }
    add_count("nice", job_->nice);
    if (job_->mail_events > 0) {
      add("mail-type", written_mail_events(*job_->mail_events));
    }
  }

  void add_user_options(const UserOptions& given) {
    if (given.quote) {
      add(kQuoteOption);
    }
    add_if(kMaxCostOption, given.max_cost, [](const Fraction& amount) {
      const auto rounded = parse_fraction(amount.decimal());
      return rounded && *rounded == amount ? amount.decimal() : amount.exact();
    });
    add_if(kGpuMemOption, given.gpu_memory, format_size);
  }

  const Request* job_;
};

/// The likeliest first. Only salloc's default names tell it from srun.
std::vector<ClientProgram> programs_for(const Request& request) {
  using enum ClientProgram;
  if (!request.interactive) {
    return {sbatch};
  }
  return request.name == "interactive" || request.name == "no-shell" ? std::vector{salloc, srun}
                                                                     : std::vector{srun, salloc};
}

/// The counts that an option gives, and that the client may derive instead. `--nodes` is one too.
constexpr std::array<std::pair<std::string_view, Request::Count Request::*>, 5> kDerivableCounts{
    {{"ntasks", &Request::tasks},
     {"cpus-per-task", &Request::cpus_per_task},
     {"ntasks-per-node", &Request::tasks_per_node},
     {"mincpus", &Request::min_cpus_per_node},
     {"ntasks-per-socket", &Request::tasks_per_socket}}};

/// The other counts that bear on them.
constexpr std::array kHardwareCounts{&Request::sockets_per_node, &Request::cores_per_socket,
                                     &Request::threads_per_core};

/// Whether the options that bear on its counts read back as they are, and none excludes another.
bool has_plain_counts(const Request& job) {
  const auto is_positive = [&](Request::Count Request::* count) {
    return (job.*count).value_or(1) >= 1 && job.*count < std::numeric_limits<std::int32_t>::max();
  };
  const auto are_gpus = [](const std::optional<TresList>& list) {
    return !list || (list->size() == 1 && list->front().is_gpu() && list->front().count > 0);
  };
  const auto is_cpu = [](const TresItem& item) { return item.kind == "cpu"; };
  return std::ranges::all_of(kDerivableCounts, is_positive, [](const auto& it) { return it.second; }) &&
         std::ranges::all_of(kHardwareCounts, is_positive) && is_positive(&Request::min_nodes) &&
         (!job.max_nodes || job.max_nodes >= job.min_nodes.value_or(1)) && are_gpus(job.tres_per_job) &&
         are_gpus(job.tres_per_node) && (!job.tres_per_task || std::ranges::all_of(*job.tres_per_task, is_cpu)) &&
         !job.tres_per_socket && !job.cpus_per_gpu && !job.memory_per_gpu && !job.tasks_per_gpu &&
         !job.tasks_per_core && !job.required_nodes && !job.lists_node_counts && !job.arbitrary_layout &&
         !job.plane_size;
}

/// What parse_options gives, as far as it bears on the counts, for a job with plain counts and some of its options.
ParsedOptions plain_counts(const Request& job, const GivenOptions& options, const Client& client) {
  ParsedOptions parsed;
  Request& sent = parsed.request;
  for (const auto& [name, count] : kDerivableCounts) {
    if (last_option(options, name) != nullptr) {
      sent.*count = job.*count;
    }
  }
  for (const auto count : kHardwareCounts) {
    sent.*count = job.*count;
  }
  if (const GivenOption* nodes = last_option(options, "nodes")) {
    parsed.nodes = read_node_count("--nodes", *nodes->value);
  }
  sent.overcommit = job.overcommit;
  sent.tres_per_job = job.tres_per_job;
  sent.tres_per_node = job.tres_per_node;
  if (sent.cpus_per_task && client.since(23, 11)) {
    sent.tres_per_task = TresList{{.kind = "cpu", .count = *sent.cpus_per_task}};
  }
  return parsed;
}

/// Looks for the program, and the counts to leave to it, that give the request back.
class WordSearch {
 public:
  WordSearch(const Request& request, GivenOptions options, const Cluster& cluster)
      : request_(&request),
        cluster_(&cluster),
        all_(std::move(options)),
        programs_(programs_for(request)),
        program_(programs_.front()),
        best_(all_) {
    if (last_option(all_, "nodes") != nullptr) {
      derivable_.emplace_back("nodes");
    }
    for (const auto& [name, count] : kDerivableCounts) {
      if (last_option(all_, name) != nullptr) {
        derivable_.emplace_back(name);
      }
    }
  }

  Names words() {
    if (derivable_.empty() && programs_.size() == 1) {
      return best_words();
    }
    WorkBudget budget{.limit = kMaxWork / 10};
    const WorkScope scope(budget);
    try {
      search();
      // The client lowers the most nodes to the count of GPUs, but derives other counts before that.
      if (least_difference_ > 0 && request_->max_nodes && request_->tres_per_job) {
        const Request wider{.min_nodes = request_->min_nodes,
                            .max_nodes = *request_->max_nodes + 1,
                            .lists_node_counts = request_->lists_node_counts};
        std::ranges::find(all_, "nodes", &GivenOption::name)->value = written_nodes(wider);
        search();
      }
    } catch (const OutOfWork&) {
      return best_words();
    }
    return best_words();
  }

 private:
  void search() {
    // No one types a node count with no maximum, so it is first tried without.
    const unsigned first = request_->min_nodes && !request_->max_nodes ? 1 : 0;
    for (unsigned step = 0; step < 1U << derivable_.size(); ++step) {
      for (const ClientProgram program : programs_) {
        if (least_difference_ > 0) {
          try_without(step ^ first, program);
        }
      }
    }
  }

  [[nodiscard]] Names best_words() const {
    Names words{std::array{"sbatch", "srun", "salloc"}.at(static_cast<std::size_t>(program_))};
    for (const GivenOption& given : best_) {
      words.push_back(fmt::format("--{}{}{}", given.name, given.value ? "=" : "", given.value.value_or("")));
    }
    return words;
  }

  /// The client's estimates count least.
  [[nodiscard]] int difference_from(const Request& other) const {
    int difference = request_->min_nodes.value_or(1) != other.min_nodes.value_or(1) ? 4 : 0;
    for (const auto count : {&Request::max_nodes, &Request::tasks, &Request::cpus_per_task, &Request::tasks_per_node,
                             &Request::tasks_per_socket}) {
      difference += request_->*count != other.*count ? 4 : 0;
    }
    for (const auto count : {&Request::min_cpus, &Request::min_cpus_per_node}) {
      difference += request_->*count != other.*count ? 1 : 0;
    }
    return difference;
  }

  [[nodiscard]] ParsedOptions parse(const GivenOptions& options, const Client& client) const {
    if (has_plain_counts(*request_)) {
      return plain_counts(*request_, options, client);
    }
    return parse_options(options, client, {.read_file = [](const std::string&) { return Error{"no file is read"}; }});
  }

  /// `left_out` has a bit for each derivable option.
  void try_without(unsigned left_out, ClientProgram program) {
    spend_on(*request_);
    GivenOptions options = all_;
    std::erase_if(options, [&](const GivenOption& given) {
      const auto place = std::ranges::find(derivable_, given.name);
      return place != derivable_.end() && (left_out & (1U << (place - derivable_.begin()))) != 0;
    });
    const Client client{program, cluster_->release};
    try {
      Names notes;
      Request sent = derive_counts(parse(options, client), client, notes);
      reconcile_gres(sent, *cluster_);
      if (const int difference = difference_from(sent); difference < least_difference_) {
        least_difference_ = difference;
        program_ = program;
        best_ = std::move(options);
      }
    } catch (const Failure&) {
      return;
    }
  }

  const Request* request_;
  const Cluster* cluster_;
  GivenOptions all_;
  std::vector<std::string_view> derivable_;
  std::vector<ClientProgram> programs_;
  ClientProgram program_;
  GivenOptions best_;
  int least_difference_ = std::numeric_limits<int>::max();
};

}  // namespace
}  // namespace client

Names submission_words(const Request& request, const UserOptions& options, const Cluster& cluster) {
  return client::WordSearch(request, client::OptionWriter(request, options).options, cluster).words();
}

Names update_words(std::uint32_t job_id, const Request& change) {
  Names words{"scontrol", "update", fmt::format("JobId={}", job_id)};
  const auto add = [&](std::string_view key, const auto& value) { words.push_back(fmt::format("{}={}", key, value)); };
  const auto add_if = [&](std::string_view key, const auto& value, const auto& write) {
    if (value) {
      add(key, write(*value));
    }
  };
  const auto list = [](const TresList& items) { return format_tres_list(items, "gres/"); };
  const auto for_each_gpu = [](std::int64_t count) { return fmt::format("gres/gpu:{}", count); };
  const auto number = [](auto value) { return static_cast<std::int64_t>(value); };

  client::for_each_plain_value(change, &MemberSpelling::key, add);
  add_if("TimeLimit", change.time_limit, format_slurm_duration);
  add_if("TimeMin", change.time_min, format_slurm_duration);
  add_if("StartTime", change.begin, client::written_instant);
  add_if("Deadline", change.deadline, client::written_instant);
  if (change.min_nodes) {
    add("NumNodes", change.min_nodes == 0 && !change.max_nodes ? "0" : client::written_nodes(change));
  }
  add_if("NumCPUs", change.min_cpus, number);
  if (change.memory) {
    add(change.memory->per_cpu ? "MinMemoryCPU" : "MinMemoryNode", change.memory->amount);
  }
  add_if("TresPerJob", change.tres_per_job, list);
  add_if("TresPerNode", change.tres_per_node, list);
  add_if("TresPerSocket", change.tres_per_socket, list);
  add_if("TresPerTask", change.tres_per_task, list);
  add_if("CpusPerTres", change.cpus_per_gpu, for_each_gpu);
  add_if("MemPerTres", change.memory_per_gpu, for_each_gpu);
  add_if("OverSubscribe", change.sharing, number);
  add_if("CoreSpec", change.spec_cores, number);
  add_if("ThreadSpec", change.spec_threads, number);
  add_if("Switches", change.switches, number);
  add_if("Nice", change.nice, number);
  add_if("Requeue", change.requeue, number);
  add_if("MailType", change.mail_events, client::written_mail_events);
  add_if("ArrayTaskThrottle", change.array, [](const std::string& text) { return text.substr(text.find('%') + 1); });
  for (const auto& [key, is_set] : {std::pair{"Contiguous", change.contiguous}, std::pair{"Reboot", change.reboot}}) {
    if (is_set) {
      add(key, "yes");
    }
  }
  return words;
}

std::string quote_words(const Names& words) {
  const auto is_plain = [](unsigned char it) {
    return std::isalnum(it) != 0 || std::string_view("%+,-./:=@_").find(static_cast<char>(it)) != std::string::npos;
  };
  Names quoted;
  for (const std::string& word : words) {
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      quoted.push_back(word);
      continue;
    }
    std::string& text = quoted.emplace_back("'");
    for (const char letter : word) {
      text += letter == '\'' ? R"('\'')" : std::string(1, letter);
    }
    text += '\'';
  }
  return join(quoted, " ");
}

}  // namespace tollgate
