#include "sbatch/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "sbatch/values.h"

namespace tollgate::client {
namespace {

enum Argument : std::uint8_t { kFlag, kValue, kOptional };
/// Whether each component of a heterogeneous job has its own value.
enum Scope : std::uint8_t { kOwn, kInherited };
/// A bit for each ClientProgram.
constexpr unsigned kSbatch = 1;
constexpr unsigned kSrun = 2;
constexpr unsigned kSalloc = 4;
constexpr unsigned kAll = kSbatch | kSrun | kSalloc;

struct KnownOption {
  std::string_view name;
  char letter;
  Argument argument;
  unsigned programs;
  Scope scope;
  SlurmRelease first = {0, 0};
  SlurmRelease last = {99, 12};
};

/// Also those that no verdict depends on, since they decide what is an abbreviation and what is a value.
constexpr auto kKnownOptions = std::to_array<KnownOption>({
    {"accel-bind", 0, kValue, kSrun, kOwn},
    {"account", 'A', kValue, kAll, kInherited},
    {"acctg-freq", 0, kValue, kAll, kInherited},
    {"array", 'a', kValue, kSbatch, kInherited},
    {"async", 0, kFlag, kSrun, kInherited, {26, 5}},
    {"autocomplete", 0, kValue, kAll, kInherited, {23, 2}},
    {"batch", 0, kValue, kSbatch, kInherited},
    {"bb", 0, kValue, kAll, kOwn},
    {"bbf", 0, kValue, kAll, kInherited},
    {"bcast", 0, kOptional, kSrun, kOwn},
    {"bcast-exclude", 0, kValue, kSrun, kOwn},
    {"begin", 'b', kValue, kAll, kInherited},
    {"bell", 0, kFlag, kSalloc, kInherited},
    {"chdir", 'D', kValue, kAll, kInherited},
    {"cluster", 0, kValue, kAll, kInherited},
    {"cluster-constraint", 0, kValue, kAll, kInherited},
    {"clusters", 'M', kValue, kAll, kInherited},
    {"comment", 0, kValue, kAll, kInherited},
    {"compress", 0, kOptional, kSrun, kOwn},
    {"consolidate-segments", 0, kFlag, kAll, kOwn, {25, 11}},
    {"constraint", 'C', kValue, kAll, kOwn},
    {"container", 0, kValue, kAll, kInherited},
    {"container-id", 0, kValue, kAll, kInherited, {23, 2}},
    {"container-type", 0, kValue, kAll, kInherited, {26, 5}},
    {"context", 0, kValue, kAll, kInherited},
    {"contiguous", 0, kFlag, kAll, kOwn},
    {"core-spec", 'S', kValue, kAll, kOwn},
    {"cores-per-socket", 0, kValue, kAll, kOwn},
    {"cpu-bind", 0, kValue, kSrun, kOwn},
    {"cpu-freq", 0, kValue, kAll, kOwn},
    {"cpu_bind", 0, kValue, kSrun, kOwn},
    {"cpus-per-gpu", 0, kValue, kAll, kOwn},
    {"cpus-per-task", 'c', kValue, kAll, kOwn},
    {"deadline", 0, kValue, kAll, kInherited},
    {"debugger-test", 0, kFlag, kSrun, kInherited},
    {"delay-boot", 0, kValue, kAll, kInherited},
    {"dependency", 'd', kValue, kAll, kInherited},
    {"disable-status", 'X', kFlag, kSrun, kInherited},
    {"distribution", 'm', kValue, kAll, kOwn},
    {"epilog", 0, kValue, kSrun, kInherited},
    {"error", 'e', kValue, kSbatch | kSrun, kInherited},
    {"exact", 0, kFlag, kSrun, kInherited},
    {"exclude", 'x', kValue, kAll, kInherited},
    {"exclusive", 0, kOptional, kAll, kOwn},
    {"export", 0, kValue, kSbatch | kSrun, kInherited},
    {"export-file", 0, kValue, kSbatch, kInherited},
    {"external", 0, kFlag, kSbatch, kInherited, {25, 5}, {25, 11}},
    {"external", 0, kFlag, kSbatch, kOwn, {26, 5}},
    {"external-launcher", 0, kFlag, kSrun, kInherited, {23, 11}, {23, 11}},
    {"external-launcher", 0, kOptional, kSrun, kInherited, {24, 5}},
    {"extra", 0, kValue, kAll, kInherited, {23, 2}},
    {"extra-node-info", 'B', kValue, kAll, kOwn},
    {"get-user-env", 0, kOptional, kSbatch | kSalloc, kInherited, {0, 0}, {24, 5}},
    {"get-user-env", 0, kOptional, kSbatch, kInherited, {24, 11}, {24, 11}},
    {"get-user-env", 0, kFlag, kSbatch, kInherited, {25, 5}},
    {"gid", 0, kValue, kAll, kInherited, {0, 0}, {22, 5}},
    {"gid", 0, kValue, kSbatch, kInherited, {23, 2}},
    {"gpu-bind", 0, kValue, kAll, kOwn},
    {"gpu-freq", 0, kValue, kAll, kOwn},
    {"gpu-mem", 0, kValue, kAll, kOwn},
    {"gpus", 'G', kValue, kAll, kOwn},
    {"gpus-per-node", 0, kValue, kAll, kOwn},
    {"gpus-per-socket", 0, kValue, kAll, kOwn},
    {"gpus-per-task", 0, kValue, kAll, kOwn},
    {"gres", 0, kValue, kAll, kOwn},
    {"gres-flags", 0, kValue, kAll, kOwn},
    {"help", 'h', kFlag, kAll, kInherited},
    {"het-group", 0, kValue, kSrun, kInherited},
    {"hint", 0, kValue, kAll, kOwn},
    {"hold", 'H', kFlag, kAll, kInherited},
    {"ignore-pbs", 0, kFlag, kSbatch, kInherited},
    {"ignore-signals", 0, kValue, kSrun, kOwn, {26, 5}},
    {"immediate", 'I', kOptional, kSrun | kSalloc, kInherited},
    {"input", 'i', kValue, kSbatch | kSrun, kInherited},
    {"interactive", 0, kFlag, kSrun, kInherited},
    {"job-name", 'J', kValue, kAll, kInherited},
    {"jobid", 0, kValue, kSrun, kInherited},
    {"kill-command", 'K', kOptional, kSalloc, kInherited},
    {"kill-on-bad-exit", 'K', kOptional, kSrun, kInherited},
    {"kill-on-invalid-dep", 0, kValue, kSbatch, kInherited},
    {"label", 'l', kFlag, kSrun, kInherited},
    {"licenses", 'L', kValue, kAll, kOwn},
    {"mail-type", 0, kValue, kAll, kOwn},
    {"mail-user", 0, kValue, kAll, kOwn},
    {"max-cost", 0, kValue, kAll, kInherited},
    {"mcs-label", 0, kValue, kAll, kInherited},
    {"mem", 0, kValue, kAll, kInherited},
    {"mem-bind", 0, kValue, kAll, kOwn},
    {"mem-per-cpu", 0, kValue, kAll, kOwn},
    {"mem-per-gpu", 0, kValue, kAll, kOwn},
    {"mem-update", 0, kValue, kAll, kInherited, {26, 5}},
    {"mincpus", 0, kValue, kAll, kOwn},
    {"mpi", 0, kValue, kSrun, kInherited},
    {"msg-timeout", 0, kValue, kSrun, kInherited},
    {"multi-prog", 0, kFlag, kSrun, kInherited},
    {"network", 0, kValue, kAll, kOwn},
    {"nice", 0, kOptional, kAll, kInherited},
    {"no-allocate", 'Z', kFlag, kSrun, kInherited},
    {"no-bell", 0, kFlag, kSalloc, kInherited},
    {"no-kill", 'k', kOptional, kAll, kInherited},
    {"no-requeue", 0, kFlag, kSbatch, kInherited},
    {"no-shell", 0, kFlag, kSalloc, kInherited},
    {"nodefile", 'F', kValue, kAll, kOwn},
    {"nodelist", 'w', kValue, kAll, kOwn},
    {"nodes", 'N', kValue, kAll, kOwn},
    {"ntasks", 'n', kValue, kAll, kOwn},
    {"ntasks-per-core", 0, kValue, kAll, kOwn},
    {"ntasks-per-gpu", 0, kValue, kAll, kOwn},
    {"ntasks-per-node", 0, kValue, kAll, kOwn},
    {"ntasks-per-socket", 0, kValue, kAll, kOwn},
    {"ntasks-per-tres", 0, kValue, kAll, kOwn},
    {"oom-kill-step", 0, kOptional, kAll, kInherited, {24, 11}},
    {"open-mode", 0, kValue, kSbatch | kSrun, kInherited},
    {"output", 'o', kValue, kSbatch | kSrun, kInherited},
    {"overcommit", 'O', kFlag, kAll, kOwn},
    {"overlap", 0, kOptional, kSrun, kInherited},
    {"oversubscribe", 's', kFlag, kAll, kOwn},
    {"pack-group", 0, kValue, kSrun, kInherited},
    {"parsable", 0, kFlag, kSbatch, kInherited, {0, 0}, {25, 11}},
    {"parsable", 0, kFlag, kSbatch | kSrun, kInherited, {26, 5}},
    {"partition", 'p', kValue, kAll, kOwn},
    {"power", 0, kValue, kAll, kOwn, {0, 0}, {23, 11}},
    {"prefer", 0, kValue, kAll, kInherited},
    {"preserve-env", 'E', kFlag, kSrun, kInherited},
    {"priority", 0, kValue, kAll, kInherited},
    {"profile", 0, kValue, kAll, kInherited},
    {"prolog", 0, kValue, kSrun, kInherited},
    {"propagate", 0, kOptional, kSbatch | kSrun, kInherited},
    {"pty", 0, kFlag, kSrun, kInherited, {0, 0}, {22, 5}},
    {"pty", 0, kOptional, kSrun, kInherited, {23, 2}},
    {"qos", 'q', kValue, kAll, kInherited},
    {"quiet", 'Q', kFlag, kAll, kInherited},
    {"quote", 0, kFlag, kAll, kInherited},
    {"quit-on-interrupt", 0, kFlag, kSrun, kInherited},
    {"reboot", 0, kFlag, kAll, kInherited},
    {"relative", 'r', kValue, kSrun, kOwn},
    {"requeue", 0, kFlag, kSbatch, kInherited, {0, 0}, {25, 5}},
    {"requeue", 0, kOptional, kSbatch, kInherited, {25, 11}},
    {"reservation", 0, kValue, kAll, kInherited},
    {"resources", 0, kValue, kAll, kOwn, {25, 11}},
    {"resv-ports", 0, kOptional, kSrun, kOwn, {0, 0}, {23, 11}},
    {"resv-ports", 0, kOptional, kAll, kOwn, {24, 5}},
    {"segment", 0, kValue, kAll, kOwn, {24, 5}},
    {"send-libs", 0, kOptional, kSrun, kOwn},
    {"signal", 0, kValue, kAll, kInherited},
    {"slurmd-debug", 0, kValue, kSrun, kInherited},
    {"sockets-per-node", 0, kValue, kAll, kOwn},
    {"spread-job", 0, kFlag, kAll, kOwn},
    {"spread-segments", 0, kFlag, kAll, kOwn, {25, 11}},
    {"stepmgr", 0, kFlag, kAll, kInherited, {24, 5}},
    {"switches", 0, kValue, kAll, kOwn},
    {"task-epilog", 0, kValue, kSrun, kInherited},
    {"task-prolog", 0, kValue, kSrun, kInherited},
    {"tasks-per-node", 0, kValue, kAll, kOwn},
    {"test-only", 0, kFlag, kSbatch | kSrun, kInherited},
    {"thread-spec", 0, kValue, kAll, kOwn},
    {"threads", 'T', kValue, kSrun, kInherited},
    {"threads-per-core", 0, kValue, kAll, kOwn},
    {"time", 't', kValue, kAll, kInherited},
    {"time-min", 0, kValue, kAll, kInherited},
    {"tmp", 0, kValue, kAll, kOwn},
    {"treewidth", 0, kValue, kSrun, kInherited, {23, 11}},
    {"tres-bind", 0, kValue, kAll, kOwn, {23, 11}},
    {"tres-per-task", 0, kValue, kAll, kOwn, {23, 2}},
    {"uid", 0, kValue, kAll, kInherited, {0, 0}, {22, 5}},
    {"uid", 0, kValue, kSbatch, kInherited, {23, 2}},
    {"unbuffered", 'u', kFlag, kSrun, kInherited},
    {"usage", 0, kFlag, kAll, kInherited},
    {"use-min-nodes", 0, kFlag, kAll, kOwn},
    {"verbose", 'v', kFlag, kAll, kInherited},
    {"version", 'V', kFlag, kAll, kInherited},
    {"wait", 'W', kFlag, kSbatch, kInherited},
    {"wait", 'W', kValue, kSrun, kInherited},
    {"wait-all-nodes", 0, kValue, kSbatch | kSalloc, kInherited},
    {"wait-for-children", 0, kFlag, kSrun, kInherited, {25, 5}},
    {"wckey", 0, kValue, kAll, kInherited},
    {"whole", 0, kFlag, kSrun, kInherited},
    {"wrap", 0, kValue, kSbatch, kInherited},
    {"x11", 0, kOptional, kSrun | kSalloc, kInherited},
});

class OptionScanner {
 public:
  OptionScanner(std::span<const std::string>& words, const Client& client, GivenOptions& options)
      : words_(&words), options_(&options) {
    std::ranges::copy_if(kKnownOptions, std::back_inserter(known_), [&](const KnownOption& option) {
      return (option.programs & (1U << static_cast<unsigned>(client.program))) != 0 && option.first <= client.release &&
             client.release <= option.last;
    });
  }

  void scan() {
    while (!words_->empty() && words_->front().size() > 1 && words_->front().starts_with('-')) {
      const std::string_view word = next_word();
      if (word == "--") {
        return;
      }
      if (word.starts_with("--")) {
        long_option(word.substr(2));
      } else {
        short_options(word.substr(1));
      }
    }
  }

 private:
  const std::string& next_word() {
    const std::string& word = words_->front();
    *words_ = words_->subspan(1);
    return word;
  }

  void add(const KnownOption& option, std::optional<std::string_view> value) {
    if (option.argument == kValue && !value) {
      if (words_->empty()) {
        throw bad_input(fmt::format("the option --{} needs a value", option.name));
      }
      value = next_word();
    }
    GivenOption given{.name = option.name, .inherited = option.scope == kInherited};
    if (value && (option.argument == kValue || !value->empty())) {
      given.value = *value;
    }
    options_->push_back(std::move(given));
  }

  [[nodiscard]] const KnownOption& named(std::string_view start) const {
    Names all;
    Names matching;
    const KnownOption* found = nullptr;
    for (const KnownOption& option : known_) {
      if (option.name == start) {
        return option;
      }
      all.push_back(fmt::format("--{}", option.name));
      if (option.name.starts_with(start)) {
        matching.push_back(all.back());
        found = &option;
      }
    }
    const std::string typed = "--" + printable(start);
    if (matching.size() > 1) {
      throw bad_input(fmt::format("the option {} is ambiguous: it could be {}", typed, join(matching, ", ")));
    }
    if (found == nullptr) {
      const auto near = nearest(typed, all);
      throw bad_input(fmt::format("unknown option {}{}", typed, near ? "; did you mean " + *near + "?" : ""));
    }
    return *found;
  }

  void long_option(std::string_view text) {
    const auto equals = text.find('=');
    const KnownOption& option = named(text.substr(0, equals));
    const bool has_value = equals != std::string_view::npos;
    if (has_value && option.argument == kFlag) {
      throw bad_input(fmt::format("the option --{} takes no value", option.name));
    }
    add(option, has_value ? std::optional(text.substr(equals + 1)) : std::nullopt);
  }

  void short_options(std::string_view letters) {
    while (!letters.empty()) {
      const auto option = std::ranges::find(known_, letters.front(), &KnownOption::letter);
      if (option == known_.end() || option->letter == 0) {
        throw bad_input(fmt::format("unknown option -{}", printable(letters.substr(0, 1))));
      }
      letters.remove_prefix(1);
      if (option->argument != kFlag && !letters.empty()) {
        add(*option, letters);
        return;
      }
      add(*option, std::nullopt);
    }
  }

  std::span<const std::string>* words_;
  GivenOptions* options_;
  std::vector<KnownOption> known_;
};

}  // namespace

void scan_options(std::span<const std::string>& words, const Client& client, GivenOptions& options) {
  OptionScanner(words, client, options).scan();
}

const GivenOption* last_option(const GivenOptions& options, std::string_view name) {
  const auto found = std::find_if(options.rbegin(), options.rend(), [&](const auto& one) { return one.name == name; });
  return found == options.rend() ? nullptr : &*found;
}

}  // namespace tollgate::client
