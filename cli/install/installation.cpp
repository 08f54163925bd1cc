#include "cli/install/installation.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "state/content_hash.h"
#include "state/status.h"

namespace tollgate::cli {
namespace {

/// The controller takes 2 s.
constexpr std::chrono::seconds kConfirmationLimit{10};

/// It has the hash of each named file as that was last installed.
std::filesystem::path applied_record(const std::filesystem::path& installed) { return installed.string() + ".applied"; }

Json installed_hashes(const std::filesystem::path& installed) {
  const auto text = read_file(applied_record(installed));
  const Json record = Json::parse(text ? *text : "", nullptr, false);
  return record.is_object() && record.contains("files") && record["files"].is_object() ? record["files"]
                                                                                       : Json::object();
}

/// Keeps a symbolic link, and who may read the file. The controller refuses one that others can write.
void install_file(const std::filesystem::path& name, const std::string& content) {
  const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(name));
  struct stat old{};
  const bool existed = ::stat(path.c_str(), &old) == 0;
  std::error_code reported_by_the_write;
  const mode_t mask = ::umask(022);  // SlurmUser and users must be able to enter a new folder
  std::filesystem::create_directories(path.parent_path(), reported_by_the_write);
  ::umask(mask);
  or_throw(replace_file(path, content, std::filesystem::perms(existed ? old.st_mode & 0644U : 0644U)));
  if (existed && (old.st_mode & S_IROTH) == 0 && ::chown(path.c_str(), old.st_uid, old.st_gid) != 0) {
    throw Failure(file_error("restore the owner of", path).text());
  }
}

/// Whether install_file would leave it as it is.
bool is_in_place(const std::filesystem::path& path, const std::string& content) {
  const auto present = read_file(path);
  struct stat status{};
  return present && *present == content && ::stat(path.c_str(), &status) == 0 &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Confirmation await_controller(const SlurmRecord& config, const std::filesystem::path& installed,
                              const PolicyFiles& files, Instant since) {
  if (!contains(split(config.text("JobSubmitPlugins"), ','), "tollgate")) {
    return {.doubt = "nothing enforces it yet: add tollgate to JobSubmitPlugins in slurm.conf, and restart slurmctld"};
  }
  const StateFolder folder(config.text("StateSaveLocation"));
  const std::string hash = files.hash();
  const auto deadline = std::chrono::steady_clock::now() + kConfirmationLimit;
  Confirmation otherwise{
      Exit::could_not_run,
      fmt::format("the controller has not loaded it after {} s; see slurmctld's log", kConfirmationLimit.count())};
  while (std::chrono::steady_clock::now() < deadline) {
    const auto status = read_status(folder);
    if (!status) {
      return {.doubt = "the controller's status is out of reach: " + status.error().text()};
    }
    if (std::error_code absent; !std::filesystem::equivalent(status->policy_path, installed, absent)) {
      return {.doubt = "the controller reads another file, " + printable(status->policy_path)};
    }
    const auto& failure = status->last_failure;
    if (failure && failure->current && failure->at >= since) {
      // Another hash means that the controller was between two of the files, or could not read one.
      otherwise = {Exit::no,
                   "the controller refused it, and keeps its rules:\n" + std::string(trim(failure->diagnostics))};
      if (failure->hash == hash || failure->hash.empty()) {
        break;
      }
    }
    if (status->loaded && status->loaded->hash == hash && !(failure && failure->current)) {
      return {};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return otherwise;
}

}  // namespace

Installation::Installation(std::filesystem::path installed, std::string text, NewContent new_content)
    : installed_(std::move(installed)), new_content_(std::move(new_content)), files_{std::move(text), {}} {}

ReadNamedFile Installation::reader() {
  return [this](const std::string& name) -> Result<std::string> {
    const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
    if (std::error_code absent; path == installed_.filename() ||
                                std::filesystem::equivalent(installed_.parent_path() / path, installed_, absent)) {
      return Error{fmt::format("`{}` is the file that this policy will replace", name), "give it another name"};
    }
    const auto brought = lies_outside(name) ? std::nullopt : new_content_(name);
    const auto present = read_file(installed_.parent_path() / path);
    Result<std::string> content = brought.value_or(present);
    if (content) {
      files_.named[name] = *content;
    }
    if (content && brought) {
      brought_[name] = !present || *present != *content;
    }
    return content;
  };
}

Names Installation::edited_in_place() const {
  const Json hashes = installed_hashes(installed_);
  Names edited;
  for (const auto& [name, differs] : brought_) {
    const std::filesystem::path path = installed_.parent_path() / name;
    const auto present = read_file(path);
    std::error_code absent;
    // With no record: the policy is always written last.
    if (differs && present &&
        (hashes.contains(name) ? hashes[name] != content_hash(*present)
                               : last_write_time(path, absent) > last_write_time(installed_, absent) && !absent)) {
      edited.push_back(path.string());
    }
  }
  return edited;
}

Names Installation::files_to_write() const {
  Names paths;
  for (const auto& [name, differs] : brought_) {
    if (differs) {
      paths.push_back((installed_.parent_path() / std::filesystem::path(name).lexically_normal()).string());
    }
  }
  if (!is_in_place(installed_, files_.policy)) {
    paths.push_back(installed_.string());
  }
  return paths;
}

Confirmation Installation::install(const std::optional<LiveCluster>& live) const {
  // With nothing to write, what the controller made of these files earlier still counts.
  const Instant start = files_to_write().empty() ? Instant() : current_instant();
  Json hashes = installed_hashes(installed_);
  for (const auto& [name, differs] : brought_) {
    if (differs) {
      install_file(installed_.parent_path() / name, files_.named.at(name));
    }
    hashes[name] = content_hash(files_.named.at(name));
  }
  if (!is_in_place(installed_, files_.policy)) {
    install_file(installed_, files_.policy);
  }
  if (hashes != installed_hashes(installed_)) {
    const Json record = {{"version", 1}, {"files", hashes}};
    install_file(applied_record(installed_), record.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  }
  return live ? await_controller(live->config, installed_, files_, start)
              : Confirmation{.doubt = "the controller will read it when it is back"};
}

bool lies_outside(const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  return path.empty() || path.is_absolute() || *path.begin() == "..";
}

std::shared_ptr<const Policy> installed_policy(const std::filesystem::path& path) {
  const auto text = read_file(path);
  Diagnostics ignored;
  auto policy = text ? load_policy({path.string(), *text}, files_beside(path), ignored) : nullptr;
  if (const auto conf = text && !policy ? local_slurm_conf() : std::nullopt) {
    if (const auto kept = read_packed_policy(StateFolder(conf->text("StateSaveLocation")).last_good_policy())) {
      policy = load_policy({path.string(), kept->policy}, kept->reader(), ignored);
    }
  }
  return policy;
}

std::optional<LiveCluster> cluster_if_it_answers() {
  try {
    return read_live_cluster();
  } catch (const Failure& stop) {
    print_note(std::string("going on without the controller: ") + stop.what());
    return std::nullopt;
  }
}

void report_doubt(const Confirmation& confirmation) {
  if (confirmation.status == Exit::no) {
    throw in_lines(bad_input(confirmation.doubt));
  }
  if (confirmation.status == Exit::could_not_run) {
    throw Failure(confirmation.doubt);
  }
  if (!confirmation.doubt.empty()) {
    print_note("not confirmed: " + confirmation.doubt);
  }
}

}  // namespace tollgate::cli
