// An update of Slurm that tollgate-controller keeps out. Only what apt or dnf has already fetched is read.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "cli/doctor/faults.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

constexpr std::chrono::seconds kQueryLimit{10};
constexpr const char* kTiedPackage = "tollgate-controller";

/// A dependency on Slurm's package, such as `slurm = 24.11.5`.
struct Tie {
  std::string package;
  std::string relation;
  std::string version;
};

struct HeldUpdate {
  std::string package;
  std::string version;
};

/// Absent if nothing is held back. An error if that cannot be told.
using HeldBack = Result<std::optional<HeldUpdate>>;

/// In the words that are parsed here, whatever the locale.
Result<std::string> ask_packages(Names words) {
  words.insert(words.begin(), {"env", "LC_ALL=C"});
  return output_of(words, kQueryLimit);
}

std::vector<Tie> ties_in(const Names& dependencies) {
  std::vector<Tie> ties;
  for (const std::string& dependency : dependencies) {
    Tie tie;
    if (RE2::FullMatch(dependency, R"((\S*slurm\S*) \(?([<=>]+) ([^\s)]+)\)?)", &tie.package, &tie.relation,
                       &tie.version)) {
      ties.push_back(tie);
    }
  }
  return ties;
}

std::string field_of(const std::string& text, const std::string& name) {
  std::string value;
  RE2::PartialMatch(text, "(?m)^ *" + name + ": (.*)$", &value);
  return value;
}

HeldBack held_back_by_apt() {
  // The candidate's, since a site's own repository may have the package for the update already.
  const auto package = ask_packages({"apt-cache", "show", "--no-all-versions", kTiedPackage});
  if (!package) {
    return package.error();
  }
  const std::vector<Tie> ties = ties_in(split(field_of(*package, "Depends"), ','));
  if (ties.empty()) {
    return std::optional<HeldUpdate>();
  }
  const auto policy = ask_packages({"apt-cache", "policy", ties.front().package});
  if (!policy) {
    return policy.error();
  }
  const std::string candidate = field_of(*policy, "Candidate");
  const auto allows = [&](const Tie& tie) {
    return static_cast<bool>(ask_packages({"dpkg", "--compare-versions", candidate, tie.relation, tie.version}));
  };
  if (candidate == field_of(*policy, "Installed") || candidate == "(none)" || std::ranges::all_of(ties, allows)) {
    return std::optional<HeldUpdate>();
  }
  return std::optional(HeldUpdate{ties.front().package, candidate});
}

HeldBack held_back_by_dnf(const std::vector<Tie>& ties) {
  const auto upgrades = [](const std::string& package, const std::string& shown) {
    return ask_packages(
        {"dnf", "--cacheonly", "--quiet", "repoquery", "--upgrades", "--latest-limit=1", shown, package});
  };
  const auto newest = upgrades(ties.front().package, "--queryformat=%{evr}\n");
  if (!newest) {
    return newest.error();
  }
  const Names versions = split(*newest, '\n');
  if (versions.empty()) {
    return std::optional<HeldUpdate>();
  }
  const std::string& candidate = versions.back();
  // A tie that names no release allows any.
  const auto allows = [&](const Tie& tie) { return (candidate + "-").starts_with(tie.version + "-"); };
  const auto offered = upgrades(kTiedPackage, "--requires");
  const std::vector<Tie> offered_ties = ties_in(split(offered ? *offered : "", '\n'));
  if (std::ranges::all_of(offered_ties.empty() ? ties : offered_ties, allows)) {
    return std::optional<HeldUpdate>();
  }
  return std::optional(HeldUpdate{ties.front().package, candidate});
}

HeldBack held_back_update() {
  const auto status = ask_packages({"dpkg-query", "--show", "--showformat=${db:Status-Status}", kTiedPackage});
  if (status && *status == "installed") {
    return held_back_by_apt();
  }
  const auto requirements = ask_packages({"rpm", "--query", "--requires", kTiedPackage});
  const std::vector<Tie> ties = ties_in(split(requirements ? *requirements : "", '\n'));
  if (ties.empty()) {
    return std::optional<HeldUpdate>();
  }
  return held_back_by_dnf(ties);
}

}  // namespace

void find_held_back_update(DoctorReport& report) {
  const HeldBack held = held_back_update();
  if (!held) {
    report.notes.push_back("updates of Slurm were not looked for: " + held.error().text());
  } else if (const std::optional<HeldUpdate>& update = *held) {
    // The command finds Debian's package by its files, and takes `slurm` for RPM's.
    const bool is_found = update->package == "slurm" || update->package.starts_with("slurm-wlm");
    report.faults.push_back({"slurm-held-back",
                             fmt::format("{} holds back the update of {} to {}, which may be a security update",
                                         kTiedPackage, update->package, update->version),
                             "build packages for that update with this, and install them as it says",
                             fmt::format("tollgate-build-plugins --package --for {}{}", update->version,
                                         is_found ? "" : " --slurm-package " + update->package)});
  }
}

}  // namespace tollgate::cli
