// A job runs no longer, and pays no more, than it was judged for.
#include "model/time_limit.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "acct/journal/run_splitter.h"
#include "job_submit/scratch.h"
#include "pricing/charge.h"
#include "runs/price_book.h"
#include "support/rate_cards.h"
#include "support/testbed.h"

namespace tollgate::examples {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

constexpr const char* kTimedCluster = R"(version: 1
name: testbed
settings:
  def_mem_per_cpu: 1000M
  accounting_storage_tres: [gres/gpu, "gres/gpu:a100", "gres/gpu:a100_1g.10gb", license/seen]
nodes:
  - {names: n1, sockets: 1, cores_per_socket: 8, memory: 64G}
  - {names: g1, sockets: 1, cores_per_socket: 8, memory: 64G, gres: [gpu:a100:1]}
  - {names: m1, sockets: 1, cores_per_socket: 8, memory: 64G, gres: [gpu:a100_1g.10gb:1]}
partitions:
  - {name: hour, nodes: n1, max_time: 1h, default: true}
  - {name: tiny, nodes: n1, max_time: 30m}
  - {name: long, nodes: n1, max_time: 7d, default_time: 30m}
  - {name: open, nodes: n1}
  - {name: capped, nodes: n1, qos: brief}
  - {name: lax, nodes: n1, over_time_limit: 60m}
  - {name: unpriced, nodes: n1}
  - {name: gpu, nodes: g1}
  - {name: mixed, nodes: "g1,m1"}
qos: [normal, week, brief, day, over, group, lifts]
qos_max_wall: {week: 7d, brief: 20m, day: 1d, over: 2h}
qos_grp_wall: {group: 3h}
qos_flags: {week: [PartitionTimeLimit], lifts: [PartitionTimeLimit], over: [OverPartQOS]}
licenses: {seen: 5, unseen: 5}
users:
  - {name: alice, accounts: [physics, {name: teaching, max_wall: 45m}]}
)";

/// A core costs 1 a minute.
std::string timed_policy(const std::string& rules = "[]") {
  return fmt::format(R"(version: 1
timezone: UTC
rules: {}
billing:
  unit: SU
  budgets: {{}}
  cards:
    - prices:
        - match: {{partition: [hour, tiny, long, open, capped, lax, gpu, mixed]}}
          per_hour: {{cpu: 60, gpu:a100: 60, gpu:a100_1g.5gb: 6, license/seen: 60, license/unseen: 60}}
          round: {{time: {{up: 1m}}}}
)",
                     rules);
}

struct TimedSite {
  explicit TimedSite(const std::string& rules = "[]") : slurm(kTimedCluster, timed_policy(rules)) {
    bank.collect();
    slurm.settle();
  }

  fake::Reply submit(const std::string& options) { return slurm.submit("alice", options); }
  std::uint32_t limit_of(const std::string& options) { return slurm.job(submit(options).id).request.time_limit; }
  std::uint32_t start(const std::string& options) {
    const std::uint32_t id = submit(options).id;
    slurm.schedule();
    return id;
  }
  Fraction charged() {
    slurm.settle();
    bank.collect();
    return bank.charged("physics");
  }

  fake::FakeSlurm slurm;
  fake::Bank bank{slurm};
};

TEST_CASE("a job with no limit is given the one that it was judged for") {
  TimedSite site("[{id: walltime, limit: {time: 30d}}]");
  const std::vector<std::pair<std::string, std::uint32_t>> rows{{"", 60},
                                                                {"-q week", 7 * 24 * 60},
                                                                {"-q day", 60},
                                                                {"-p open -q day", 24 * 60},
                                                                {"-p open -q group", 180},
                                                                {"-p capped -q day", 20},
                                                                {"-p capped -q over", 120},
                                                                {"-p open -A teaching", 45},
                                                                {"-p open -A teaching -q day", 24 * 60},
                                                                {"-p open -q brief,day", 24 * 60},
                                                                {"-p hour,capped -q lifts", 20},
                                                                {"-p long,hour", 30},
                                                                {"-p tiny,long", TG_UNSET32}};
  for (const auto& [options, minutes] : rows) {
    CAPTURE(options);
    CHECK(site.limit_of(options) == minutes);
  }
  CHECK(site.slurm.job(site.submit("--deadline=now+10minutes").id).request.time_min == 1);
}

TEST_CASE("a later partition counts with its MaxTime, and a QOS with its MaxWall") {
  TimedSite site("[{id: walltime, limit: {time: 1h}}]");
  const tg_record& job = site.slurm.job(site.submit("-p tiny,long --max-cost=60").id);
  CHECK(job.request.partition == std::string("tiny"));
  CHECK(job.request.time_limit == 30);
  CHECK_THAT(site.submit("-q week").text, ContainsSubstring("would get a time limit of 7d"));
  site.slurm.install_policy(timed_policy());
  CHECK_THAT(site.submit("-p tiny,long --max-cost=60").text, ContainsSubstring("could cost 10080 SU"));
}

TEST_CASE("a limit is written only where it has mattered, and then also at an owner's update") {
  TimedSite site("[{id: walltime, mode: audit, limit: {time: 2h}}, {id: cores, limit: {cpus: 4}}]");
  const auto job = site.submit("");
  CHECK(site.slurm.job(job.id).request.time_limit == TG_UNSET32);
  CHECK(site.limit_of("--quote") == 60);
  site.slurm.install_policy(timed_policy("[{id: walltime, limit: {time: 2h}}]"));
  CHECK(site.slurm.update("root", job.id, "Comment=a").accepted);
  CHECK(site.slurm.job(job.id).request.time_limit == TG_UNSET32);
  CHECK(site.slurm.update("alice", job.id, "Partition=tiny").accepted);
  CHECK(site.slurm.job(job.id).request.time_limit == 30);
}

TEST_CASE("a limit of 0 is judged as one minute") {
  TimedSite site("[{id: cost, when: job.cost >= 1, warn: It costs.}]");
  tg_record& job = site.slurm.job(site.submit("-t5").id);
  site.bank.grant("physics", Fraction(1, 2));
  job.request.time_limit = 0;
  CHECK_THAT(site.slurm.update("alice", job.id, "Comment=a").text, ContainsSubstring("the job may cost 1 SU"));
  site.slurm.settle();
  site.slurm.schedule();
  CHECK(job.state == tg_record::State::pending);
}

TEST_CASE("OverTimeLimit counts towards a cost, and not towards a limit on time") {
  TimedSite site("[{id: walltime, limit: {time: 1h}}]");
  CHECK_THAT(site.submit("-p lax -t1 --max-cost=1").text, ContainsSubstring("could cost 61 SU"));
  CHECK_THAT(site.submit("-p lax -t30 --max-cost=70").text, ContainsSubstring("--time=00:10:00"));
  CHECK_THAT(site.submit("-p lax -t60 --quote").text,
             ContainsSubstring("at most 120 SU") && ContainsSubstring("OverTimeLimit of 1h"));
  site.bank.grant("physics", 10);
  CHECK_THAT(site.submit("-p lax -t1").text, ContainsSubstring("may cost 61 SU"));
}

TEST_CASE("a job that may run with no price passes neither a budget nor --max-cost") {
  const auto [options, cause] = GENERATE(table<std::string, std::string>({
      {"-p mixed --gres=gpu:a100_1g.10gb:1", "no price for `gres/gpu:a100_1g.10gb`"},
      {"-p mixed --gres=gpu:1", "no price for `gres/gpu:a100_1g.10gb`"},
      {"-p unpriced", "no price matches it"},
      {"-p hour,unpriced", "no price matches it"},
  }));
  CAPTURE(options);
  TimedSite site;
  CHECK(site.submit("--hold -t1 " + options).accepted);
  CHECK_THAT(site.submit("-t1 --max-cost=100 " + options).text,
             ContainsSubstring("refuses") && ContainsSubstring(cause));
  site.bank.grant("physics", 100);
  CHECK_THAT(site.submit("-t1 " + options).text,
             ContainsSubstring("refuses") && ContainsSubstring(cause) && !ContainsSubstring("--time"));
  CHECK(site.submit("-t1 --max-cost=100 -p hour,gpu --gres=gpu:1").accepted);
}

TEST_CASE("a budgeted job is refused while no card is in force") {
  TimedSite site;
  site.bank.grant("physics", 100);
  std::string policy = timed_policy();
  site.slurm.install_policy(policy.insert(policy.find("prices:"), "from: 2031-01-01\n      "));
  CHECK_THAT(site.submit("-t1").text, ContainsSubstring("refuses") && ContainsSubstring("no prices are in force"));
}

TEST_CASE("a quote counts only the licences that a charge will, and says that it is for each run") {
  TimedSite site;
  CHECK_THAT(site.submit("-t1 --quote -L seen:2,unseen:4").text, ContainsSubstring("at most 3 SU"));
  CHECK_THAT(site.submit("-t1 --quote --max-cost=1").text, ContainsSubstring("each run; add --no-requeue"));
  CHECK_THAT(site.submit("-t1 --quote --max-cost=1 --no-requeue").text, !ContainsSubstring("each run"));
}

TEST_CASE("only the time that Slurm takes to stop a job is forgiven") {
  const std::vector<std::pair<Ending, std::chrono::seconds>> rows{
      {{"TIMEOUT", 84s, 1min}, 24s},
      {{"TIMEOUT", 30s, 1min}, 0s},
      {{"TIMEOUT", 25s, 0min}, 0s},
      {{"TIMEOUT", 600s, 1min}, 90s},
      {{"TIMEOUT", 600s, 1min, 0min, 2s}, 62s},
      {{"TIMEOUT", 600s, std::nullopt}, 0s},
      {{"TIMEOUT", 1560s, 1min, 0min, 30s, 1540s}, 20s},
      {{"FAILED", 84s, 1min}, 24s},
      {{"COMPLETED", 84s, 1min, 5min}, 0s},
      {{"CANCELLED", 384s, 1min, 5min}, 24s},
      {{"COMPLETED", 600s, 1min}, 0s},
  };
  for (const auto& [ending, forgiven] : rows) {
    CAPTURE(ending.state, ending.run_time.count());
    CHECK(forgiven_time(ending) == forgiven);
  }
}

TEST_CASE("a job that Slurm ends late pays its quote") {
  TimedSite site;
  site.start("-t1 --max-cost=1");
  site.slurm.advance(84s);
  CHECK(site.charged() == 1);
}

TEST_CASE("lowering a limit forgives nothing that was used, and a later run starts afresh") {
  TimedSite site;
  const std::uint32_t id = site.start("-t30");
  site.slurm.advance(10min);
  CHECK(site.slurm.update("alice", id, "TimeLimit=1").accepted);
  site.slurm.advance(20s);
  CHECK(site.charged() == 10);
  site.slurm.job(id).state = tg_record::State::pending;
  site.slurm.job(id).submitted = site.slurm.state.jobs_changed = site.slurm.state.now();
  site.slurm.settle();
  site.slurm.schedule();
  site.slurm.advance(84s);
  CHECK(site.charged() == 11);
}

TEST_CASE("a job whose node never boots pays nothing") {
  TimedSite site;
  const std::uint32_t id = site.start("-t30");
  site.slurm.advance(10min);
  site.slurm.job(id).is_booting = true;
  site.slurm.end(id, "NODE_FAIL");
  CHECK(site.charged() == 0);
}

TEST_CASE_METHOD(Scratch, "a resized job pays minimums and rounding once, and its limit is for all its runs") {
  const auto [terms, total] = GENERATE(table<std::string, int>(
      {{"minimum: 1h", 60}, {"minimum: {charge: 7}", 7}, {"round: {time: {up: 1m}}", 2}, {"round: {charge: up}", 2}}));
  CAPTURE(terms);
  const auto policy = policy_from(card_policy("prices: [{per_hour: {cpu: 60}}], " + terms));
  const Instant start = utc("2025-01-15T12:00:00");
  acct::JobEnd job{.line = {.run = {.raw_id = 7, .tres = "cpu=1", .start = start, .time_limit = 2min}},
                   .resized = start + 10s};
  acct::RunSplitter splitter(folder / "resizes");
  Fraction paid;
  for (const std::string state : {"RESIZING", "TIMEOUT"}) {
    job.resizing = state == "RESIZING";
    job.line.run.state = state;
    job.line.run.end = start + 144s;
    const auto line = parse_journal_line(format_journal_line(splitter.run_of(job)));
    paid += price_run(*policy, run_to_price(line->run))->amount;
  }
  CHECK(paid == total);
}

}  // namespace
}  // namespace tollgate::examples
