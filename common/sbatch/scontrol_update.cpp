#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "sbatch/values.h"

namespace tollgate {
namespace client {
namespace {

struct UpdateKey {
  std::string_view name;
  /// Its shortest abbreviation.
  std::size_t letters;
};

/// The first that matches is the one meant.
constexpr auto kUpdateKeys = std::to_array<UpdateKey>({
    {"JobId", 3},
    {"AdminComment", 6},
    {"SiteFactor", 5},
    {"ArrayTaskThrottle", 10},
    {"Comment", 3},
    {"Clusters", 8},
    {"ClusterFeatures", 8},
    {"DelayBoot", 5},
    {"Extra", 3},
    {"TimeLimit", 5},
    {"TimeMin", 5},
    {"Priority", 2},
    {"Nice", 2},
    {"CPUsPerTask", 9},
    {"CpusPerTres", 9},
    {"NumCPUs", 6},
    {"NumTasks", 8},
    {"ReqProcs", 8},
    {"Requeue", 4},
    {"ReqNodes", 8},
    {"NumNodes", 8},
    {"ReqSockets", 4},
    {"ReqCores", 4},
    {"TasksPerNode", 2},
    {"ReqThreads", 4},
    {"MinCPUsNode", 4},
    {"MinMemoryNode", 10},
    {"MinMemoryCPU", 10},
    {"MinTmpDiskNode", 5},
    {"Partition", 2},
    {"QOS", 2},
    {"ReservationName", 3},
    {"Name", 2},
    {"JobName", 4},
    {"WCKey", 1},
    {"StdErr", 6},
    {"StdIn", 5},
    {"StdOut", 6},
    {"Switches", 5},
    {"wait-for-switch", 5},
    {"OverSubscribe", 2},
    {"Shared", 2},
    {"Contiguous", 3},
    {"CoreSpec", 4},
    {"MemPerTres", 5},
    {"ThreadSpec", 4},
    {"TresBind", 5},
    {"TresFreq", 5},
    {"TresPerJob", 8},
    {"TresPerNode", 8},
    {"TresPerSocket", 8},
    {"TresPerTask", 8},
    {"ExcNodeList", 3},
    {"NodeList", 8},
    {"ReqNodeList", 8},
    {"Features", 1},
    {"Prefer", 3},
    {"Gres", 2},
    {"Account", 1},
    {"BurstBuffer", 1},
    {"Dependency", 1},
    {"Licenses", 1},
    {"EligibleTime", 2},
    {"StartTime", 2},
    {"EndTime", 2},
    {"Reboot", 3},
    {"UserID", 3},
    {"Deadline", 3},
    {"WorkDir", 2},
    {"MailType", 5},
    {"MailUser", 5},
    {"ResetAccrueTime", 3},
});

std::string_view update_key_named(std::string_view typed) {
  Names names;
  for (const UpdateKey& key : kUpdateKeys) {
    if (typed.size() >= key.letters && to_lower(key.name).starts_with(to_lower(typed))) {
      return key.name;
    }
    names.emplace_back(key.name);
  }
  const auto near = nearest(typed, names);
  throw bad_input(
      fmt::format("a job has no `{}` to update{}", printable(typed), near ? "; did you mean " + *near + "?" : ""));
}

bool is_fallible_aside(std::string_view key, std::string_view value) {
  return contains({"AdminComment", "ClusterFeatures", "Clusters", "Contiguous", "Dependency", "Extra", "Nice", "Prefer",
                   "Priority", "Reboot", "TresBind", "TresFreq"},
                  key) ||
         (key == "NumCPUs" && value.find('-') != std::string_view::npos) ||
         (key.ends_with("Nodes") && value.find_first_of(",:") != std::string_view::npos);
}

class UpdateReader {
 public:
  UpdateReader(const Request& job, const CommandContext& context) : job_(&job), context_(&context) {}

  UpdateCommand read(std::span<const std::string> words) {
    bool changes_something = false;
    bool may_fail_anywhere = false;
    for (auto word = words.begin(); word != words.end(); ++word) {
      const auto equals = word->find('=');
      std::string name = word->substr(0, equals);
      std::string value = equals == std::string::npos ? "" : word->substr(equals + 1);
      const bool relative = name.ends_with('+') || name.ends_with('-');
      if (relative) {
        value.insert(0, 1, name.back());
        name.pop_back();
      }
      const std::string_view key = update_key_named(name);
      if (relative && key != "TimeLimit") {
        throw bad_input(fmt::format("{} takes no += or -=", key));
      }
      if (equals == std::string::npos && key != "Nice" && key != "ResetAccrueTime") {
        if (++word == words.end()) {
          throw bad_input(fmt::format("{} needs a value", key));
        }
        value = *word;
      }
      read_plain(key, value);
      read_times(key, value);
      read_resources_of(key, value);
      may_fail_anywhere = may_fail_anywhere || is_fallible_aside(key, value);
      changes_something = changes_something || (key != "JobId" && key != "UserID");
    }
    if (!changes_something) {
      throw bad_input("the update changes nothing");
    }
    return {std::move(change_), may_fail_anywhere};
  }

 private:
  void read_plain(std::string_view key, const std::string& value) {
    static const std::map<std::string_view, std::string_view> kSynonyms = {
        {"Name", "JobName"}, {"NodeList", "ReqNodeList"}, {"ReqProcs", "NumTasks"}};
    const auto synonym = kSynonyms.find(key);
    if (read_plain_member(change_, &MemberSpelling::key, synonym != kSynonyms.end() ? synonym->second : key, value,
                          0)) {
      return;
    }
    if (key == "ArrayTaskThrottle") {
      if (!job_->array) {
        throw bad_input("ArrayTaskThrottle is for an array");
      }
      change_.array = fmt::format("%{}", read_number(key, value, 0));
    } else if (key == "Nice") {
      change_.nice = read_nice(key, value);
    } else if (key == "Requeue") {
      change_.requeue = read_number(key, value, 0) != 0;
    } else if (key == "Reboot") {
      change_.reboot = yes_no_or_number(key, value) != 0;
    } else if (key == "MailType") {
      change_.mail_events = read_mail_type(key, value);
    }
  }

  [[nodiscard]] std::chrono::minutes new_time_limit(std::string_view value) const {
    if (!value.starts_with('+') && !value.starts_with('-')) {
      return read_minutes("TimeLimit", value);
    }
    const auto limit = job_->time_limit.value_or(kUnlimitedTime);
    const auto step = read_minutes("TimeLimit", value.substr(1));
    if (limit == kUnlimitedTime || (value.starts_with('-') && step > limit)) {
      throw bad_input(fmt::format("a time limit of {} cannot be changed by {}", format_duration(limit), value));
    }
    return value.starts_with('+') ? std::min(limit + step, kUnlimitedTime) : limit - step;
  }

  void read_times(std::string_view key, const std::string& value) {
    if (key == "TimeLimit") {
      change_.time_limit = new_time_limit(value);
    } else if (key == "TimeMin") {
      change_.time_min = read_minutes(key, value);
    } else if (key == "Deadline") {
      change_.deadline = read_date(key, value, *context_);
    } else if (key == "StartTime" || key == "EligibleTime") {
      change_.begin = std::max(read_date(key, value, *context_), context_->now);
    } else if (key == "EndTime") {
      throw bad_input("EndTime is for a running job, whose start is not known here; give TimeLimit");
    }
  }

  static std::int64_t yes_no_or_number(std::string_view key, const std::string& value) {
    for (const auto& [word, number] : {std::pair<std::string_view, int>{"yes", 1}, {"no", 0}}) {
      if (!value.empty() && word.starts_with(to_lower(value))) {
        return number;
      }
    }
    return read_number(key, value, 0);
  }

  void read_nodes(std::string_view key, const std::string& value) {
    if (to_lower(value) == "all") {
      throw bad_input("NumNodes=ALL is for a running job, whose nodes are not known here");
    }
    const NodeCount count = read_node_count(key, value);
    change_.min_nodes = count.min;
    change_.max_nodes = value == "0" ? std::nullopt : Request::Count(count.max);
  }

  void read_resources_of(std::string_view key, const std::string& value) {
    if (key == "NumNodes" || key == "ReqNodes") {
      read_nodes(key, value);
    } else if (key == "NumCPUs") {
      change_.min_cpus = read_number(key, value.substr(0, value.find('-')));
    } else if (key == "MinMemoryNode" || key == "MinMemoryCPU") {
      change_.memory = MemoryRequest{read_number(key, value, 0), key == "MinMemoryCPU"};
    } else if (key == "Switches") {
      change_.switches = read_number(key, value.substr(0, value.find('@')), 0);
    } else if (key == "OverSubscribe" || key == "Shared") {
      const auto number = std::min<std::int64_t>(yes_no_or_number(key, value), static_cast<int>(Sharing::topology));
      change_.sharing = static_cast<Sharing>(number);
    } else if (key == "Contiguous") {
      change_.contiguous = yes_no_or_number(key, value) == 1;
    } else if (key == "CoreSpec" || key == "ThreadSpec") {
      (key == "CoreSpec" ? change_.spec_cores : change_.spec_threads) =
          value == "-1" || value == "*" ? 0 : read_number(key, value, 0);
    } else if (key == "CpusPerTres" || key == "MemPerTres") {
      (key == "CpusPerTres" ? change_.cpus_per_gpu : change_.memory_per_gpu) = count_gpus(read_resources(key, value));
    } else if (key == "Gres" || key == "TresPerNode") {
      change_.tres_per_node =
          read_resources(key, format_tres_list(change_.tres_per_node.value_or(TresList{})) + "," + value);
    } else if (key == "TresPerJob") {
      change_.tres_per_job = read_resources(key, value);
    } else if (key == "TresPerSocket") {
      change_.tres_per_socket = read_resources(key, value);
    } else if (key == "TresPerTask") {
      change_.tres_per_task = read_resources(key, value);
    }
  }

  const Request* job_;
  const CommandContext* context_;
  Request change_;
};

}  // namespace
}  // namespace client

Result<UpdateCommand> read_update_command(const Names& words, const Request& job, const CommandContext& context) {
  if (program_of(words) != "scontrol" || words.size() < 2 || words[1].empty() ||
      !std::string_view("update").starts_with(to_lower(words[1]))) {
    return Error{"of scontrol's commands, only `scontrol update` is judged"};
  }
  try {
    return client::UpdateReader(job, context).read(std::span(words).subspan(2));
  } catch (const Failure& refusal) {
    return Error{refusal.what()};
  }
}

}  // namespace tollgate
