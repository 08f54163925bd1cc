#include "simulation/simulation.h"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

namespace tollgate::simulation {
namespace {

constexpr std::int64_t kStepsInRun = 500;

std::int64_t number_in(const char* variable, std::int64_t usual) {
  const char* text = std::getenv(variable);
  return text != nullptr ? parse_integer(text).value() : usual;
}

TEST_CASE("the guarantees hold after every step of random work") {
  const std::int64_t first_seed = number_in("TOLLGATE_SEED", 1);
  const std::int64_t runs = number_in("TOLLGATE_STEPS", 10'000) / kStepsInRun;
  std::map<std::string, std::int64_t> counts;
  for (std::int64_t seed = first_seed; seed < first_seed + runs; ++seed) {
    Simulation simulation(seed);
    for (std::int64_t step = 0; step < kStepsInRun; ++step) {
      if (const Names breaches = simulation.step(); !breaches.empty()) {
        FAIL(join(simulation.diary, "\n")
             << "\nTOLLGATE_SEED=" << seed << " breaks guarantee " << join(breaches, "; "));
      }
    }
    for (const auto& [what, count] : simulation.counts) {
      counts[what] += count;
    }
  }
  for (const char* what : {"accepted", "refused", "COMPLETED", "TIMEOUT", "PREEMPTED", "REQUEUED", "waits for funds",
                           "stopped", "restart", "damage", "disk"}) {
    INFO(what);
    CHECK(counts[what] > 0);
  }
}

}  // namespace
}  // namespace tollgate::simulation
