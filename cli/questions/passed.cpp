#include "cli/questions/passed.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/live/slurm_conf.h"
#include "cli/support/decisions.h"
#include "cli/support/inputs.h"
#include "core/file.h"

namespace tollgate::cli {
namespace {

constexpr int kNiceness = 10;

std::optional<Answering>& question_of_process() {
  static std::optional<Answering> question;
  return question;
}

/// A socket of slurmctld's that stayed open here would keep it from starting again.
void close_inherited_files() {
  Names numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    numbers.push_back(entry.path().filename());
  }
  for (const std::string& number : numbers) {
    if (const int descriptor = std::stoi(number); descriptor > STDERR_FILENO) {
      ::close(descriptor);
    }
  }
}

std::shared_ptr<const PolicySnapshot> find_policy_in_force() {
  const std::filesystem::path path = policy_path({});
  const std::string& hash = answering()->policy_hash;
  if (hash.empty()) {
    throw Failure("the controller has no policy just now");
  }
  auto saved = read_packed_policy(StateFolder(state_save_location(read_slurm_conf())).last_good_policy());
  if (saved && saved->hash() == hash) {
    return or_throw(restore_snapshot(path.string(), std::move(*saved)));
  }
  Diagnostics for_admins;
  auto snapshot = read_snapshot(path, for_admins);
  if (!snapshot || snapshot->files.hash() != hash) {
    throw Failure("the policy is being changed; ask again");
  }
  return snapshot;
}

bool is_public_file(const std::filesystem::path& file) {
  using std::filesystem::perms;
  std::error_code absent;
  const auto allows = [&](const std::filesystem::path& path, perms wanted) {
    return (std::filesystem::status(path, absent).permissions() & wanted) == wanted && !absent;
  };
  std::filesystem::path path = std::filesystem::canonical(file, absent);
  bool is_public = allows(path, perms::others_read);
  while (is_public && path.has_relative_path()) {
    path = path.parent_path();
    is_public = allows(path, perms::others_exec);
  }
  return is_public;
}

}  // namespace

Names begin_answering() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // only the controller keeps this process to its limits of time and size
  close_inherited_files();
  ::setpriority(PRIO_PROCESS, 0, kNiceness);
  const std::string input = or_throw(read_file("/dev/stdin", 16 * kMaxFileSize));
  std::string_view rest = input;
  Answering question{parse_passed_question(take_until(rest, '\n'))};
  question.asker.name = name_of_uid(question.asker.uid);
  const auto sent = nlohmann::json::parse(rest.substr(std::min(rest.size(), kQuestionScriptOpening.size())));
  question.enclosures = {.files = sent.at("files"), .notes = sent.at("notes")};
  Names words = sent.at("words");
  words.insert(words.begin(), question.name);
  question_of_process() = std::move(question);
  return words;
}

const Answering* answering() {
  const auto& question = question_of_process();
  return question ? &*question : nullptr;
}

const Asker* limited_asker() {
  return answering() != nullptr && !answering()->asker.is_operator ? &answering()->asker : nullptr;
}

void admit_options(Arguments& arguments) {
  const Question& question = *find_question(answering()->name);
  const Asker& asker = answering()->asker;
  or_throw(check_question(question, asker, arguments.given));
  if (!question.needs.empty() && !arguments.has(question.needs)) {
    throw Failure("the controller answers questions, and changes nothing");
  }
  if (question.is_about_asker && !(asker.is_operator && arguments.has("--user"))) {
    arguments.given["--user"] = {asker.name};
  }
}

const PolicySnapshot& policy_in_force() {
  static const auto kSnapshot = find_policy_in_force();
  return *kSnapshot;
}

bool is_policy_public() {
  const std::filesystem::path path = policy_path({});
  return is_public_file(path) && std::ranges::all_of(policy_in_force().files.named, [&](const auto& file) {
           return is_public_file(path.parent_path() / file.first);
         });
}

}  // namespace tollgate::cli
