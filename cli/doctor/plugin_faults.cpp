#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "cli/doctor/faults.h"
#include "cli/doctor/plugin_file.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpankFile = "spank_tollgate.so";
constexpr std::string_view kRebuild = "tollgate-build-plugins --install";

/// The Slurm on this machine's disk, which after an upgrade is not yet the one that runs.
struct InstalledSlurm {
  std::uint32_t version;
  bool has_controller;
  fs::path prefix;
};

std::optional<fs::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const std::string folders = std::string(path == nullptr ? "" : path) + ":/usr/local/sbin:/usr/sbin";
  for (const fs::path folder : split(folders, ':')) {
    if (std::error_code absent; fs::is_regular_file(folder / name, absent)) {
      return fs::canonical(folder / name);
    }
  }
  return std::nullopt;
}

std::optional<InstalledSlurm> installed_slurm() {
  const auto controller = find_program("slurmctld");
  const auto program = controller ? controller : find_program("sinfo");
  const auto answer = program ? output_of({program->string(), "-V"}) : Error{};
  std::uint32_t year = 0;
  std::uint32_t month = 0;
  std::uint32_t micro = 0;
  if (!answer || !RE2::PartialMatch(*answer, R"((\d+)\.(\d+)\.(\d+))", &year, &month, &micro)) {
    return std::nullopt;
  }
  return InstalledSlurm{(year << 16U) + (month << 8U) + micro, controller.has_value(),
                        program->parent_path().parent_path()};
}

std::string version_text(std::uint32_t version) {
  return fmt::format("{}.{:02}.{}", version >> 16U, (version >> 8U) & 0xffU, version & 0xffU);
}

Names plugin_folders(const DoctorInput& input, const InstalledSlurm& slurm) {
  if (const std::string named = input.conf.text("PluginDir"); !named.empty()) {
    return split(named, ':');
  }
  // The default is compiled into Slurm: the folder of its own plugins.
  for (const char* pattern : {"lib*/slurm*/select_cons_tres.so", "lib/*/slurm*/select_cons_tres.so"}) {
    if (const Names found = paths_matching(slurm.prefix / pattern); !found.empty()) {
      return {fs::path(found.front()).parent_path()};
    }
  }
  return input.live ? split(input.live->config.text("PluginDir"), ':') : Names{};
}

/// A plugin that the configuration names.
struct NamedPlugin {
  fs::path file;
  std::string place;
  /// How to do without it.
  std::string way_out;
};

/// Why the plugin would not load one of its engine's files. As the plugin does, this asks that very file, since
/// tollgate-node has an engine of its own.
std::optional<Fault> engine_fault(const fs::path& plugin, std::string_view file, std::string_view table) {
  const auto rebuild = [](const std::string& cause) {
    return Fault{"plugin-engine", cause, "build the plugins again with this, then restart slurmctld",
                 std::string(kRebuild)};
  };
  const auto wanted = engine_of_plugin(plugin);
  if (!wanted) {
    return rebuild(wanted.error().message);
  }
  const fs::path engine = wanted->folder / file;
  const auto boundary = boundary_of_engine(engine, table);
  if (!boundary) {
    return Fault{"plugin-engine",
                 fmt::format("{} cannot load its engine: {}", plugin.string(), boundary.error().text()),
                 "install tollgate's packages again, restart slurmctld, and check with", "tollgate doctor"};
  }
  if (*boundary != wanted->boundary) {
    return rebuild(fmt::format("{} was built for another engine than {}", plugin.string(), engine.string()));
  }
  return std::nullopt;
}

void check_engine(const fs::path& plugin, DoctorReport& report) {
  auto fault = engine_fault(plugin, "tollgate-engine.so", "tollgate_controller");
  if (!fault && plugin.filename() == kSpankFile) {
    fault = engine_fault(plugin, "tollgate-spank.so", "tollgate_spank");
  }
  if (fault) {
    report.faults.push_back(std::move(*fault));
  }
}

void check_plugin_file(const NamedPlugin& plugin, const Names& folders, const InstalledSlurm& slurm,
                       DoctorReport& report) {
  const bool is_spank = plugin.file.filename() == kSpankFile;
  const std::string_view effect = is_spank ? "so Slurm does not load it" : "so slurmctld does not start";
  const auto add_fault = [&](std::string_view id, const std::string& cause) {
    report.faults.push_back({id, fmt::format("{}, {}", cause, effect),
                             fmt::format("build it for Slurm {} with `{}`; until then, at {} write",
                                         version_text(slurm.version), kRebuild, plugin.place),
                             plugin.way_out});
  };
  std::vector<fs::path> copies;
  for (const fs::path folder : folders) {
    // Slurm tries a SPANK plugin's first copy only, and any other plugin's until one loads.
    if (std::error_code absent; fs::is_regular_file(folder / plugin.file, absent) && (!is_spank || copies.empty())) {
      copies.push_back(folder / plugin.file);
    }
  }
  const auto loads = [&](const fs::path& copy) {
    const std::uint32_t compared = is_spank ? 0xffff00U : 0xffffffU;
    const auto built_for = slurm_version_of_plugin(copy);
    return built_for && (*built_for & compared) == (slurm.version & compared);
  };
  if (const auto loaded = std::ranges::find_if(copies, loads); loaded != copies.end()) {
    check_engine(*loaded, report);
    return;
  }
  if (copies.empty()) {
    add_fault("plugin-missing", fmt::format("there is no {}", (folders.front() / plugin.file).string()));
  } else if (const auto built_for = slurm_version_of_plugin(copies.front())) {
    add_fault("plugin-version", fmt::format("{} was built for Slurm {} and this is {}", copies.front().string(),
                                            version_text(*built_for), version_text(slurm.version)));
  } else {
    add_fault("plugin-missing", built_for.error().message);
  }
}

bool is_tollgate(const std::string& plugin) { return plugin == "tollgate" || plugin.ends_with("/tollgate"); }

bool is_tollgate_before(const std::string& plugin) { return plugin.ends_with("tollgate_before"); }

Names other_submit_plugins(const SlurmConf& conf) {
  Names plugins = split(conf.text("JobSubmitPlugins"), ',');
  std::erase_if(plugins, is_tollgate);
  return plugins;
}

void check_plugin_files(const DoctorInput& input, DoctorReport& report) {
  const SlurmConf& conf = input.conf;
  const auto slurm = installed_slurm();
  const Names folders = slurm ? plugin_folders(input, *slurm) : Names{};
  if (folders.empty()) {
    report.notes.emplace_back("the plugins' files were not checked: Slurm's programs or PluginDir were not found");
    return;
  }
  std::vector<NamedPlugin> plugins;
  if (!slurm->has_controller) {
    report.notes.emplace_back("the controller's plugins were not checked, since this machine has no slurmctld");
  } else {
    if (lists_tollgate(conf.text("JobSubmitPlugins"))) {
      const Names others = other_submit_plugins(conf);
      plugins.push_back({"job_submit_tollgate.so", conf.place("JobSubmitPlugins"),
                         others.empty() ? "#JobSubmitPlugins=tollgate" : "JobSubmitPlugins=" + join(others, ",")});
    }
    if (Names rest = split(conf.text("JobSubmitPlugins"), ','); std::ranges::any_of(rest, is_tollgate_before)) {
      std::erase_if(rest, is_tollgate_before);
      plugins.push_back(
          {"job_submit_tollgate_before.so", conf.place("JobSubmitPlugins"), "JobSubmitPlugins=" + join(rest, ",")});
    }
    if (lists_tollgate(conf.text("JobCompType"))) {
      plugins.push_back({"jobcomp_tollgate.so", conf.place("JobCompType"), "#JobCompType=jobcomp/tollgate"});
    }
    if (lists_tollgate(conf.text("BurstBufferType"))) {
      plugins.push_back(
          {"burst_buffer_tollgate.so", conf.place("BurstBufferType"), "#BurstBufferType=burst_buffer/tollgate"});
    }
  }
  for (const SpankEntry& entry : spank_plugins(conf)) {
    if (fs::path(entry.file).filename() == kSpankFile) {
      plugins.push_back({entry.file, entry.place, "#optional " + entry.file});
    }
  }
  for (const NamedPlugin& plugin : plugins) {
    check_plugin_file(plugin, folders, *slurm, report);
  }
}

void check_plugin_list(const DoctorInput& input, DoctorReport& report) {
  const SlurmConf& conf = input.conf;
  const Names listed = split(conf.text("JobSubmitPlugins"), ',');
  Names wanted = other_submit_plugins(conf);
  std::erase_if(wanted, is_tollgate_before);
  const bool has_others = !wanted.empty();
  if (has_others) {
    wanted.insert(wanted.begin(), "tollgate_before");
  }
  wanted.emplace_back("tollgate");
  const std::string action = slurm_conf_action(conf, "JobSubmitPlugins");
  const std::string line = "JobSubmitPlugins=" + join(wanted, ",");
  if (!lists_tollgate(conf.text("JobSubmitPlugins"))) {
    report.faults.push_back(
        {"plugin-not-listed", "JobSubmitPlugins does not list tollgate, so no rule is enforced", action, line});
  } else if (!is_tollgate(listed.back())) {
    report.faults.push_back(
        {"plugin-order",
         fmt::format("`{}` runs after tollgate, and can change a job that has been judged", listed.back()), action,
         line});
  } else if (has_others && !is_tollgate_before(listed.front())) {
    report.faults.push_back(
        {"plugin-order",
         fmt::format("`{}` runs first, and can refuse users' questions, such as `tollgate balance`", listed.front()),
         action, line});
  }
  for (const char* key : {"JobSubmitPlugins", "JobCompType", "BurstBufferType"}) {
    if (input.live && lists_tollgate(conf.text(key)) && !lists_tollgate(input.live->config.text(key))) {
      report.faults.push_back({"plugin-not-loaded",
                               fmt::format("slurm.conf has tollgate in {}, but the running slurmctld has not", key),
                               "run", "systemctl restart slurmctld"});
    }
  }
}

}  // namespace

bool lists_tollgate(const std::string& plugins) { return std::ranges::any_of(split(plugins, ','), is_tollgate); }

void find_plugin_faults(const DoctorInput& input, DoctorReport& report) {
  check_plugin_files(input, report);
  check_plugin_list(input, report);
}

}  // namespace tollgate::cli
