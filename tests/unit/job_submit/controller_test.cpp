// The whole engine, behind the boundary, on the fake Slurm.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/testbed.h"

namespace tollgate::examples {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("a submission is rewritten or refused, and so is an update") {
  Testbed site(testbed_policy("{}", "[{id: walltime, default: {time: 1h}, limit: {time: 2h}}]"));
  const auto job = site.slurm.submit("alice", "--hold");
  CHECK(site.slurm.job(job.id).request.time_limit == 60);
  CHECK_THAT(site.slurm.submit("alice", "-t 121").text, ContainsSubstring("[walltime]"));
  CHECK_FALSE(site.slurm.update("alice", job.id, "TimeLimit=121").accepted);
  CHECK(site.slurm.job(job.id).request.time_limit == 60);
  CHECK(site.slurm.update("root", job.id, "TimeLimit=121").accepted);
  CHECK(site.slurm.job(job.id).request.time_limit == 121);
}

TEST_CASE("an edited policy comes into force, and the weights return after a restart") {
  Testbed site;
  CHECK(site.slurm.submit("alice", "-t 5").accepted);
  site.slurm.install_policy(testbed_policy("{}", "[{id: short, limit: {time: 4m}}]"));
  CHECK_FALSE(site.slurm.submit("alice", "-t 5").accepted);
  site.slurm.restart();
  CHECK_THAT(site.slurm.state.billing_weights["main"], ContainsSubstring("CPU=3600"));
}

TEST_CASE("the gate stops a job that gets more than its forecast, until it is updated") {
  Testbed site(testbed_policy("{}", "[{id: cores, limit: {cpus: 8}}]"));
  site.slurm.on_allocation = [](tg_record& job) { job.tres["cpu"] = 64; };
  const auto job = site.slurm.submit("alice", "-c8 -t1");
  site.run();
  CHECK_THAT(site.slurm.job(job.id).reason, ContainsSubstring("tollgate: [cores]"));
  site.slurm.on_allocation = nullptr;
  CHECK(site.slurm.update("alice", job.id, "Comment=again").accepted);
  site.run();
  CHECK(site.runs(job));
  CHECK(site.slurm.job(job.id).billing == 8 * 3600);
}

TEST_CASE("a job waits for funds through a restart, and starts when another's hold goes") {
  Testbed site;
  site.bank.grant("physics", 1000);
  const auto first = site.slurm.submit("alice", "-t10");
  site.run();
  const auto second = site.slurm.submit("alice", "-t10");
  CHECK_THAT(second.text, ContainsSubstring("Account physics is 200 SU short"));
  site.run();
  site.slurm.restart();
  site.run();
  CHECK_THAT(site.slurm.job(second.id).reason, ContainsSubstring("waits for funds"));
  site.slurm.end(first.id);
  site.run();
  CHECK(site.runs(second));
  site.bank.collect();
  CHECK(site.bank.charged("physics") == site.slurm.job(first.id).ended - site.slurm.job(first.id).started);
}

TEST_CASE("an array starts as far as its funds go, and stays there") {
  Testbed site;
  site.bank.grant("physics", 1000);
  site.slurm.submit("alice", "--array=1-10 -t3");
  for (int round = 0; round < 5; ++round) {
    site.run();
    CHECK(site.running() == 5);
  }
}

TEST_CASE("a grant that begins later starts a job then, with no collector") {
  Testbed site;
  site.bank.grant("physics", 1);
  site.bank.enter({.account = "physics", .unit = "SU", .amount = 60, .from = current_instant() + 24h});
  site.bank.collect();
  const auto job = site.slurm.submit("alice", "-t1");
  site.slurm.advance(23h);
  site.run();
  CHECK_FALSE(site.runs(job));
  site.slurm.advance(1h);
  site.run();
  CHECK(site.runs(job));
}

TEST_CASE("an account with no grant may be short, and `allow` says nothing of it") {
  Testbed site(testbed_policy("{when_short: refuse, without_grant: short}"), false);
  CHECK_THAT(site.slurm.submit("alice", "-t1").text, ContainsSubstring("[budget]"));
  site.slurm.install_policy(testbed_policy("{when_short: allow, without_grant: short}"));
  const auto job = site.slurm.submit("alice", "-t1");
  CHECK(job.accepted);
  CHECK(job.text.empty());
}

TEST_CASE("submissions are counted for a minute") {
  Testbed site(testbed_policy("{}", "[{id: flood, when: user.submitted_last_minute >= 2, refuse: Slow down.}]"));
  CHECK(site.slurm.submit("alice", "-t1").accepted);
  CHECK(site.slurm.submit("alice", "-t1").accepted);
  CHECK_FALSE(site.slurm.submit("alice", "-t1").accepted);
  CHECK(site.slurm.submit("bob", "-t1").accepted);
  site.slurm.advance(61s);
  CHECK(site.slurm.submit("alice", "-t1").accepted);
}

}  // namespace tollgate::examples
