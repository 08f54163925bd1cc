#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "admission/admit.h"
#include "forecast/admitted.h"
#include "support/example_site.h"

namespace tollgate::examples {
namespace {

const Allocation& whole_node() {
  static const Allocation allocation{
      .partition = "capella", .nodes = 1, .cpus = {64, 64}, .gpus = {{4, 4}}, .memory = {{64000, 64000}}};
  return allocation;
}

Decision start_of(const Site& site, const std::string& options, const std::string& admitted_as = "") {
  Forecaster forecaster(site.cluster);
  const std::string admitted =
      admitted_as.empty() ? ""
                          : admitted_forecast(submitted(admitted_as, site.cluster), KnownOwner(site.user), forecaster);
  return admit_start(*site.policy, site.cluster,
                     {.job = submitted(options, site.cluster),
                      .allocation = whole_node(),
                      .owner = KnownOwner(site.user),
                      .now = site.now,
                      .admitted = admitted});
}

TEST_CASE("only an enforced limit that the forecast passes stops a job") {
  const auto [rule, stops] = GENERATE(table<std::string, bool>({
      {"limit: {cpus: 56}", true},
      {"limit: {cpus: 56}, over: cap", true},
      {"limit: {cpus: 56}, unsure: fix", true},
      {"when: job.gpus > 0, limit: {gpus: 2}", true},
      {"limit: {cpus: 64}", false},
      {"limit: {cpus: 4}", false},
      {"limit: {cpus: 56}, mode: warn", false},
      {"limit: {cpus: 56}, mode: audit", false},
      {"limit: {cpus: 56}, unsure: accept", false},
      {"limit: {cpus: 56}, during: update", false},
      {"limit: {cpus: 56}, except: [{user: alice, reason: r}]", false},
      {"when: job.cpus > 56, refuse: 'no'", false},
  }));
  CAPTURE(rule);
  const Decision decision = start_of(Site({"id: a, " + rule}), "-c8");
  CHECK(decision.accepted == !stops);
  CHECK(decision.findings.at(0).kind == Finding::Kind::forecast_miss);
}

TEST_CASE("the forecast that counts is the one that was admitted") {
  const Site site({"id: a, limit: {cpus: 56}"});
  CHECK(start_of(site, "--exclusive").findings.empty());
  CHECK(start_of(site, "--exclusive", "--exclusive").findings.empty());
  CHECK_FALSE(start_of(site, "--exclusive", "-c8").accepted);
}

TEST_CASE("an update raises the admitted forecast only by what it changes") {
  Forecaster forecaster(capella());
  const KnownOwner owner(User{.name = "alice"});
  const auto job = [](const std::string& options) { return submitted(options, capella()); };
  const std::string admitted = admitted_forecast(job("-c8"), owner, forecaster);
  CHECK(admitted_after_update(admitted, job("-c8"), job("-c16"), owner, forecaster) ==
        admitted_forecast(job("-c16"), owner, forecaster));
  CHECK(admitted_after_update(admitted, job("--exclusive"), job("--exclusive -t 5"), owner, forecaster) == admitted);
  CHECK(admitted_after_update("1,2,x", job("-c8"), job("-c16"), owner, forecaster).empty());
}

}  // namespace
}  // namespace tollgate::examples
