#include "core/process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>
#include <vector>

#include "core/descriptor.h"
#include "core/file.h"

namespace tollgate {
namespace {

constexpr std::chrono::milliseconds kTimeToLinger{500};

/// Standard input, output and error.
using Streams = std::array<Descriptor, 3>;

/// posix_spawn copies no memory, so it holds up no other thread of a large caller.
Result<pid_t> start_process(Names words, Names environment, const Streams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const Descriptor& stream : streams) {
    posix_spawn_file_actions_adddup2(&actions, stream.get(), number++);
  }
  sigset_t none;
  ::sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int failure = posix_spawnp(&pid, words.front().c_str(), &actions, &attributes, null_ended(words).data(),
                                   null_ended(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    errno = failure;
    return file_error("run", words.front());
  }
  return pid;
}

std::size_t size_written_to(const Descriptor& file) {
  struct stat facts{};
  ::fstat(file.get(), &facts);
  return static_cast<std::size_t>(facts.st_size);
}

std::string all_written_to(const Descriptor& file) {
  std::string text(size_written_to(file), '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, ::pread(file.get(), text.data(), text.size(), 0))));
  return text;
}

std::chrono::microseconds duration_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

std::vector<char*> null_ended(Names& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Result<EndedProcess> run_process(const ProcessCall& call) {
  const Streams streams{Descriptor(::memfd_create("stdin", MFD_CLOEXEC)),
                        Descriptor(::memfd_create("stdout", MFD_CLOEXEC)),
                        Descriptor(::memfd_create("stderr", MFD_CLOEXEC))};
  const auto& [in, out, err] = streams;
  if (!write_all(in.get(), call.input) || ::lseek(in.get(), 0, SEEK_SET) != 0) {
    return file_error("run", call.words.front());
  }
  const auto pid = start_process(call.words, call.environment ? *call.environment : current_environment(), streams);
  if (!pid) {
    return pid.error();
  }
  const auto began = std::chrono::steady_clock::now();
  EndedProcess ended;
  int status = 0;
  rusage usage{};
  for (bool is_running = true; is_running;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    is_running = ::wait4(*pid, &status, WNOHANG, &usage) == 0;
    ended.wrote_too_much = size_written_to(out) + size_written_to(err) > call.most_output;
    const auto age = std::chrono::steady_clock::now() - began;
    ended.was_too_slow = ended.was_too_slow || (is_running && age > call.limit);
    const bool lingers = call.has_said_enough && age > kTimeToLinger && call.has_said_enough(all_written_to(err));
    if (is_running && (ended.wrote_too_much || ended.was_too_slow || lingers)) {
      ::kill(*pid, SIGKILL);
    }
  }
  ended.cpu_time = duration_of(usage.ru_utime) + duration_of(usage.ru_stime);
  if (WIFEXITED(status)) {
    ended.status = WEXITSTATUS(status);
  }
  if (!ended.wrote_too_much) {
    ended.out = all_written_to(out);
    ended.err = all_written_to(err);
  }
  return ended;
}

Result<std::string> output_of(const Names& words, std::chrono::seconds limit) {
  Result<EndedProcess> ended = run_process({words, limit});
  if (!ended) {
    return ended.error();
  }
  const std::string command = printable(join(words, " "));
  if (ended->was_too_slow) {
    return Error{fmt::format("`{}` did not answer within {} s", command, limit.count())};
  }
  if (ended->status != 0) {
    const Names said = split(ended->err, '\n');
    return Error{fmt::format("`{}` failed{}", command, said.empty() ? "" : ": " + printable(said.back()))};
  }
  return std::move(ended->out);
}

Names current_environment() {
  Names entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return entries;
}

}  // namespace tollgate
