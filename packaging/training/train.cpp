// train TESTS_FILE... submits the jobs of each site's tests.yaml to the fake Slurm, for the compiler's profile.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <span>

#include "core/file.h"
#include "fake_slurm/bank.h"
#include "fake_slurm/fake_slurm.h"

#ifdef TOLLGATE_COUNTS
extern "C" {
#include <gcov.h>
}
#endif

namespace tollgate {
namespace {

/// Most of a cluster's jobs are accepted, where most of a policy's cases are refused.
constexpr int kRoundsOfAccepted = 12;
constexpr std::string_view kClient = "sbatch";

/// The profile takes in the submit hook, and nothing of the fake, the loader or the threads.
bool counted_submit(tg_request* request, std::uint32_t caller, char** reply) {
#ifdef TOLLGATE_COUNTS
  __gcov_reset();
#endif
  const bool accepted = tollgate_controller.submit(request, caller, reply);
#ifdef TOLLGATE_COUNTS
  __gcov_dump();
#endif
  return accepted;
}

std::string text_of(const std::filesystem::path& file) { return or_throw(read_file(file)); }

/// False if it was refused, or never reached the hook.
bool submit(fake::FakeSlurm& slurm, const std::string& user, const std::string& command) {
  try {
    return slurm.submit(user, command.substr(kClient.size())).accepted;
  } catch (const Failure&) {
    return false;  // the case is one that the client refuses, or needs a script
  }
}

/// Gives the number of jobs that were accepted.
int train_on(const std::filesystem::path& tests_file, bool has_gate) {
  const std::filesystem::path site = tests_file.parent_path();
  fake::FakeSlurm slurm(text_of(site / "cluster.yaml"), text_of(site / "policy.yaml"), has_gate);
  const fake::Bank bank(slurm);
  bank.collect();
  if (has_gate) {
    bank.grant("root", 1'000'000'000);
  }
  slurm.settle();
  slurm.submit_hook = counted_submit;

  const YAML::Node tests = YAML::LoadFile(tests_file);
  const auto usual_user = tests["defaults"]["user"].as<std::string>();
  int accepted = 0;
  for (const YAML::Node& test : tests["cases"]) {
    const auto command = test["command"].as<std::string>("");
    const auto user = test["user"].as<std::string>(usual_user);
    if (!command.starts_with(kClient)) {
      continue;
    }
    for (int round = 0; round < kRoundsOfAccepted && submit(slurm, user, command); ++round) {
      ++accepted;
    }
  }
  return accepted;
}

}  // namespace
}  // namespace tollgate

int main(int argc, char** argv) {
  for (const char* file : std::span(argv + 1, argv + argc)) {
    for (const bool has_gate : {false, true}) {
      const int accepted = tollgate::train_on(file, has_gate);
      fmt::print("{}, {} the gate: {} jobs accepted\n", file, has_gate ? "with" : "without", accepted);
      if (accepted == 0) {
        return 1;
      }
    }
  }
#ifdef TOLLGATE_COUNTS
  __gcov_reset();
#endif
}
