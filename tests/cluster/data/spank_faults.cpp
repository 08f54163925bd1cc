// Preloaded into Slurm's programs, this makes the installed spank_tollgate.so fail from outside. The fault for job 12
// is the word in /tmp/spank-faults/12; a client's is in SPANK_FAULT.

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>

namespace {

bool is_fault(const std::string& name) {
  if (const char* fault = std::getenv("SPANK_FAULT")) {
    return name == fault;
  }
  std::string title;
  std::getline(std::ifstream("/proc/self/cmdline"), title, '\0');  // "slurmstepd: [12.batch]"
  const std::string path = "/tmp/spank-faults/" + std::to_string(std::atoi(title.c_str() + title.find('[') + 1));
  std::string fault;
  std::ifstream(path) >> fault;
  if (fault == name) {
    std::ofstream(path + ".struck-by-" + std::to_string(getuid())).put('\n');
  }
  return fault == name;
}

bool is_tollgate(void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 && std::strstr(place.dli_fname, "tollgate") != nullptr;
}

std::string current_hook;

}  // namespace

/// The plugin logs each hook's name as it enters it.
extern "C" void slurm_debug2(const char* format, ...) {
  if (!is_tollgate(__builtin_return_address(0))) {
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  current_hook = va_arg(arguments, const char*);
  va_end(arguments);
  if (is_fault("throw-" + current_hook)) {
    throw std::runtime_error("injected");
  }
}

extern "C" pid_t fork() noexcept {
  const auto real_fork = reinterpret_cast<pid_t (*)()>(dlsym(RTLD_NEXT, "fork"));
  if (!is_tollgate(__builtin_return_address(0))) {
    return real_fork();
  }
  if (is_fault("no-fork-" + current_hook)) {
    errno = EAGAIN;
    return -1;
  }
  const pid_t child = real_fork();
  if (child == 0 && is_fault("crash-" + current_hook)) {
    std::abort();
  }
  if (child == 0 && is_fault("hang-" + current_hook)) {
    sleep(600);
  }
  // The request to the controller is the second process of the last hook.
  static int depth = 0;
  if (child == 0 && ++depth == 2 && is_fault("silent-controller")) {
    sleep(600);
  }
  return child;
}
