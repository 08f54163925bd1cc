#include "cli/compare/sender.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>
#include <thread>

#include "cli/support/decisions.h"
#include "core/descriptor.h"
#include "core/file.h"
#include "core/process.h"

namespace tollgate::cli::compare {
namespace {

constexpr unsigned kSecondsForClient = 60;
constexpr int kCannotRun = 127;

/// The caller's SBATCH_ variables and the like would change the request.
Names environment_for(const std::string& user) {
  Names entries{"USER=" + user, "LOGNAME=" + user};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "TZ"}) {
    if (const char* value = std::getenv(name)) {
      entries.push_back(fmt::format("{}={}", name, value));
    }
  }
  return entries;
}

std::string all_read_from(const Descriptor& pipe) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (;;) {
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) {
      return text;
    }
    text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

/// Without the client's own name before it.
std::string first_line_of(std::string_view said, const std::string& program) {
  std::string_view line = take_line(said);
  for (const std::string& prefix : {program + ": ", std::string("error: ")}) {
    if (line.starts_with(prefix)) {
      line.remove_prefix(prefix.size());
    }
  }
  return std::string(line);
}

}  // namespace

Sender::Identity Sender::identity_of(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) {
    throw Failure(fmt::format("there is no user `{}` on this machine", name));
  }
  if (::geteuid() != 0 && ::geteuid() != entry->pw_uid) {
    throw Failure(fmt::format("only root can send requests as {}; use sudo", name));
  }
  std::error_code absent;
  const char* work_dir = std::filesystem::is_directory(entry->pw_dir, absent) ? entry->pw_dir : "/";
  Identity identity{entry->pw_uid, entry->pw_gid, {}, work_dir};
  int count = 0;
  ::getgrouplist(name.c_str(), identity.gid, nullptr, &count);
  identity.groups.resize(static_cast<std::size_t>(count));
  ::getgrouplist(name.c_str(), identity.gid, identity.groups.data(), &count);
  return identity;
}

Sender::Sender(const Names& users, std::int64_t rate)
    : own_name_(name_of_uid(::geteuid())), least_interval_(std::chrono::microseconds(1'000'000 / rate)) {
  std::random_device random;
  key_ = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
  for (const std::string& name : users) {
    users_.emplace(name, identity_of(name));
  }
  users_.emplace(own_name_, identity_of(own_name_));
}

void Sender::keep_key_good() {
  const auto now = std::chrono::steady_clock::now();
  if (now < key_due_) {
    return;
  }
  const std::string name = fmt::format("{}{}/{}/sbatch", kTrialMark, key_, kTrialToOpen);
  const std::string said = output_of_client(own_name_, "sbatch", {name, "--test-only", "--wrap=true"});
  if (said.find(std::string(kTrialMark) + '{') == std::string::npos && !said.empty()) {
    throw Failure("the controller takes trials only from root or an operator; sbatch said: " +
                  first_line_of(said, "sbatch"));
  }
  key_due_ = now + (kLifeOfTrialKey / 3);
}

std::string Sender::output_of_client(const std::string& user, const std::string& program, Names words) const {
  const Identity& identity = users_.at(user);
  Names environment = environment_for(user);
  const std::vector<char*> argv = null_ended(words);
  const std::vector<char*> envp = null_ended(environment);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Failure(file_error("run", program).text());
  }
  const Descriptor output(ends[0]);
  const pid_t pid = ::fork();
  if (pid == 0) {
    const bool is_user =
        ::geteuid() == identity.uid || (::setgroups(identity.groups.size(), identity.groups.data()) == 0 &&
                                        ::setgid(identity.gid) == 0 && ::setuid(identity.uid) == 0);
    if (is_user && (::chdir(identity.work_dir.c_str()) == 0 || ::chdir("/") == 0)) {
      ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      ::dup2(ends[1], STDOUT_FILENO);
      ::dup2(ends[1], STDERR_FILENO);
      ::alarm(kSecondsForClient);
      ::execvpe(program.c_str(), argv.data(), envp.data());
    }
    ::_exit(kCannotRun);
  }
  ::close(ends[1]);
  std::string said = all_read_from(output);
  int status = 0;
  if (pid < 0 || ::waitpid(pid, &status, 0) < 0 || (WIFEXITED(status) && WEXITSTATUS(status) == kCannotRun)) {
    throw Failure(fmt::format("cannot run {} as {}", program, user));
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw Failure(fmt::format("{} did not answer within {} s", program, kSecondsForClient));
  }
  return said;
}

/// A controller that takes longer than it can is left alone for twice the extra time.
void Sender::rest_after(std::chrono::steady_clock::duration took) {
  constexpr std::chrono::steady_clock::duration kLongestRest = std::chrono::seconds(2);
  quickest_ = std::min(quickest_, took);
  std::this_thread::sleep_for(std::min(std::max(least_interval_ - took, 2 * (took - (3 * quickest_))), kLongestRest));
}

Sender::Answer Sender::send(const Compared& request, bool only_alone) {
  const std::string& program = request.command.front();
  Names words = request.command;
  words.front() = fmt::format("{}{}/{}/{}", kTrialMark, key_, only_alone ? kTrialAlone : kTrialOfChain, program);
  words.insert(words.begin() + 1, "--test-only");
  if (program == "srun") {
    words.emplace_back("true");
  } else if (std::ranges::none_of(words, [](const std::string& word) { return word.starts_with("--wrap="); })) {
    words.emplace_back("--wrap=true");
  }
  keep_key_good();
  const auto began = std::chrono::steady_clock::now();
  const std::string said = output_of_client(request.user, program, std::move(words));
  rest_after(std::chrono::steady_clock::now() - began);

  Answer answer{.said = first_line_of(said, program)};
  if (const std::size_t mark = said.rfind(std::string(kTrialMark) + '{'); mark != std::string::npos) {
    std::string_view rest = std::string_view(said).substr(mark + kTrialMark.size());
    answer.record = parse_decision(take_line(rest));
  } else if (said.find("Unable to contact slurm controller") != std::string::npos ||
             said.find("Socket timed out") != std::string::npos) {
    throw Failure("the controller does not answer: " + answer.said);
  }
  return answer;
}

}  // namespace tollgate::cli::compare
