#pragma once

#include <fmt/format.h>

#include <string>

#include "fake_slurm/bank.h"
#include "fake_slurm/fake_slurm.h"

namespace tollgate::examples {

inline constexpr const char* kTestbed = R"(version: 1
name: testbed
settings: {select_type_parameters: CR_Core_Memory, def_mem_per_cpu: 1000M}
nodes:
  - {names: "n[1-4]", sockets: 2, cores_per_socket: 32, threads_per_core: 1, memory: 768000M, gres: [gpu:h100:4]}
partitions:
  - {name: main, nodes: "n[1-4]", default: true}
  - {name: free, nodes: "n[1-4]"}
users:
  - {name: alice, accounts: [physics]}
  - {name: bob, accounts: [chemistry]}
)";

/// A core costs 1 a second, except in the partition `free`.
inline std::string testbed_policy(const std::string& budgets = "{when_short: wait}", const std::string& rules = "[]") {
  return fmt::format(R"(version: 1
site: Testbed
timezone: UTC
rules: {}
billing:
  unit: SU
  budgets: {}
  cards:
    - prices:
        - {{match: {{partition: free}}, per_hour: {{}}}}
        - per_hour: {{cpu: 3600, gpu: 0}}
)",
                     rules, budgets);
}

/// A fake Slurm with the gate and a ledger.
struct Testbed {
  explicit Testbed(const std::string& policy = testbed_policy(), bool has_gate = true)
      : slurm(kTestbed, policy, has_gate) {
    bank.collect();
    slurm.settle();
  }

  /// Lets the scheduler and the engine's threads do all that they would.
  void run() {
    for (int round = 0; round < 2; ++round) {
      slurm.schedule();
      slurm.settle();
    }
  }

  [[nodiscard]] bool runs(const fake::Reply& job) { return slurm.job(job.id).state == tg_record::State::running; }
  [[nodiscard]] std::size_t running() const { return slurm.count(tg_record::State::running); }

  fake::FakeSlurm slurm;
  fake::Bank bank{slurm};
};

}  // namespace tollgate::examples
