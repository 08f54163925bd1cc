// A job that is short of funds is told the time limit that fits, and that limit does fit.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/testbed.h"

namespace tollgate::examples {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("the advised time limit is the longest that the funds cover") {
  struct Row {
    std::string when_short, rules, options, time;
    int minutes;
    std::string more = {};
  };
  const auto row = GENERATE(values<Row>({
      {"wait", "[]", "-c2", "-t60", 5},
      {"refuse", "[]", "-c2", "-t60", 5},
      {"refuse", "[]", "", "", 10},
      {"refuse", "[]", "--array=1-3", "-t60", 3},
      {"wait", "[]", "--array=1-3", "-t60", 10},
      {"wait", "[]", "", "-t60 --time-min=30", 10, " --time-min=00:10:00"},
      {"refuse", "[{id: wide, when: job.time <= 20m, default: {cpus_per_task: 4}}]", "", "-t60", 2},
  }));
  CAPTURE(row.when_short, row.rules, row.options, row.time);
  Testbed site(testbed_policy("{when_short: " + row.when_short + "}", row.rules));
  site.bank.grant("physics", 630);
  const auto submit = [&](const std::string& time) { return site.slurm.submit("alice", row.options + " " + time); };
  const std::string advised = fmt::format("--time=00:{:02}:00{}", row.minutes, row.more);
  CHECK_THAT(submit(row.time).text, ContainsSubstring("It fits now with " + advised + " or less."));
  CHECK_THAT(submit(fmt::format("-t{}", row.minutes + 1)).text, ContainsSubstring("SU short"));
  const fake::Reply fitting = submit(advised);
  CHECK(fitting.text.empty());
  site.run();
  CHECK(site.running() > 0);
}

TEST_CASE("no time limit is advised where none would pass") {
  const auto [rules, options] = GENERATE(table<std::string, std::string>({
      {"[]", "-t60 -c11"},
      {"[{id: long, when: job.time < 30m, refuse: Too short.}]", "-t60"},
      {"[{id: fixed, set: {time: 1h}}]", "-t60"},
  }));
  CAPTURE(rules, options);
  Testbed site(testbed_policy("{when_short: wait}", rules));
  site.bank.grant("physics", 630);
  const fake::Reply reply = site.slurm.submit("alice", options);
  CHECK(reply.accepted);
  CHECK_THAT(reply.text, ContainsSubstring("It waits until there is enough.") && !ContainsSubstring("fits"));
}

TEST_CASE("the advice counts earlier components, and what a job holds before an update") {
  Testbed site(testbed_policy("{when_short: refuse}"));
  site.bank.grant("physics", 630);
  CHECK_THAT(site.slurm.submit("alice", "-t8 : -t8 -c2").text,
             ContainsSubstring("The components so far fit now with --time=00:03:00 or less for each."));
  const fake::Reply job = site.slurm.submit("alice", "-t10 --hold");
  REQUIRE(job.accepted);
  CHECK_THAT(site.slurm.update("alice", job.id, "NumCPUs=2").text,
             ContainsSubstring("It fits with TimeLimit=00:05:00 or less."));
  CHECK(site.slurm.update("alice", job.id, "NumCPUs=2 TimeLimit=5").accepted);
}

}  // namespace tollgate::examples
