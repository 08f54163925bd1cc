#include "cli/live/slurm_conf.h"

#include <fmt/format.h>
#include <glob.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "cli/live/live_cluster.h"
#include "cli/support/command.h"
#include "core/file.h"

namespace tollgate::cli {
namespace {

constexpr int kMaxIncludeDepth = 16;
/// A slurm.conf with a line for each of 100,000 nodes fits.
constexpr std::size_t kMaxConfSize = std::size_t{64} << 20U;

/// Without comments, and with continued lines joined.
std::vector<ConfValue> logical_lines(const std::filesystem::path& path, int depth) {
  if (depth > kMaxIncludeDepth) {
    throw Failure(fmt::format("{}: includes nest more than {} deep", printable(path.string()), kMaxIncludeDepth));
  }
  static const RE2 kComment(R"((^|[^\\])#.*)", RE2::Latin1);
  std::vector<ConfValue> lines;
  std::istringstream file(or_throw(read_file(path, kMaxConfSize)));
  bool continued = false;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    RE2::Replace(&line, kComment, R"(\1)");
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!continued) {
      lines.push_back({"", fmt::format("{}:{}", path.string(), number)});
    }
    continued = line.ends_with('\\');
    lines.back().text.append(line, 0, line.size() - (continued ? 1 : 0));
  }
  return lines;
}

/// Keys are in lower case.
std::vector<std::pair<std::string, std::string>> assignments_in(const std::string& line) {
  static const RE2 kAssignment(R"re(\s*([\w.]+)\s*=\s*(?:"([^"]*)"|(\S*)))re", RE2::Latin1);
  std::vector<std::pair<std::string, std::string>> found;
  re2::StringPiece rest(line);
  for (std::string key, quoted, bare; RE2::Consume(&rest, kAssignment, &key, &quoted, &bare);) {
    found.emplace_back(to_lower(key), quoted + bare);
  }
  return found;
}

class SlurmConfReader {
 public:
  explicit SlurmConfReader(const std::filesystem::path& path) : conf{path} { read(path, 0); }

  SlurmConf conf;

 private:
  void read(const std::filesystem::path& path, int depth) {
    static const RE2 kInclude(R"((?i)\s*include\s+(\S+))", RE2::Latin1);
    for (const ConfValue& line : logical_lines(path, depth)) {
      if (std::string name; RE2::FullMatch(line.text, kInclude, &name)) {
        RE2::GlobalReplace(&name, "%c", to_lower(conf.text("ClusterName")));
        read(conf.path.parent_path() / name, depth + 1);
      } else {
        take(line);
      }
    }
  }

  void take(const ConfValue& line) {
    const auto assignments = assignments_in(line.text);
    if (assignments.empty() || contains({"nodename", "nodeset", "downnodes"}, assignments.front().first)) {
      return;
    }
    if (assignments.front().first != "partitionname") {
      for (const auto& [key, value] : assignments) {
        conf.settings[key] = {value, line.place};
      }
      return;
    }
    std::string weights = default_weights_;
    std::string over_time = default_over_time_;
    for (const auto& [key, value] : assignments) {
      if (key == "tresbillingweights") {
        weights = value;
      } else if (key == "overtimelimit") {
        over_time = value;
      }
    }
    if (const std::string& name = assignments.front().second; to_lower(name) == "default") {
      default_weights_ = weights;
      default_over_time_ = over_time;
    } else {
      conf.weights[name] = {weights, line.place};
      conf.over_time_limits[name] = over_time;
    }
  }

  /// Those of PartitionName=DEFAULT, which hold for the lines after it.
  std::string default_weights_;
  std::string default_over_time_;
};

void add_spank_plugins(const std::filesystem::path& pattern, int depth, std::vector<SpankEntry>& plugins) {
  static const RE2 kEntry(R"((?i)^\s*(include|required|optional)\s+(\S+)(.*))", RE2::Latin1);
  for (const std::filesystem::path path : paths_matching(pattern)) {
    for (const ConfValue& line : logical_lines(path, depth)) {
      std::string kind;
      std::string name;
      std::string arguments;
      if (!RE2::PartialMatch(line.text, kEntry, &kind, &name, &arguments)) {
        continue;
      }
      if (to_lower(kind) == "include") {
        add_spank_plugins(path.parent_path() / name, depth + 1, plugins);
      } else {
        plugins.push_back({name, arguments, line.place});
      }
    }
  }
}

}  // namespace

Names paths_matching(const std::filesystem::path& pattern) {
  glob_t matches{};
  Names paths;
  if (::glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  ::globfree(&matches);
  return paths;
}

std::string SlurmConf::text(std::string_view key) const {
  const auto found = settings.find(to_lower(key));
  return found == settings.end() ? "" : found->second.text;
}

std::string SlurmConf::place(std::string_view key) const {
  const auto found = settings.find(to_lower(key));
  return found == settings.end() ? path.string() : found->second.place;
}

SlurmConf read_slurm_conf() {
  const auto path = find_slurm_conf();
  if (!path) {
    throw Failure("there is no slurm.conf here; run this on the controller, or name the file in SLURM_CONF");
  }
  return SlurmConfReader(*path).conf;
}

std::filesystem::path state_save_location(const SlurmConf& conf) {
  const std::string named = conf.text("StateSaveLocation");
  return named.empty() ? "/var/spool" : named;
}

bool state_is_in_reach(const SlurmConf& conf) {
  return std::ranges::any_of(Names{"clustername", "node_state", "tollgate"}, [&](const std::string& name) {
    std::error_code unreadable;
    return std::filesystem::exists(state_save_location(conf) / name, unreadable);
  });
}

std::vector<SpankEntry> spank_plugins(const SlurmConf& conf) {
  const std::string named = conf.text("PlugStackConfig");
  std::vector<SpankEntry> plugins;
  add_spank_plugins(conf.path.parent_path() / (named.empty() ? "plugstack.conf" : named), 0, plugins);
  return plugins;
}

}  // namespace tollgate::cli
