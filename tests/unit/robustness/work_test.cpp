// The one budget of work, on 5,000 nodes of 60 shapes in 40 partitions, under 200 rules.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "admission/admit.h"
#include "fuzz/work/requests.h"
#include "pricing/quote/run_bounds.h"
#include "support/example_site.h"

namespace tollgate::examples {
namespace {

using Catch::Matchers::ContainsSubstring;

fuzz::Outcome outcome_of(const Names& options, bool trace = false) {
  return fuzz::prepare(options, trace).value().run();
}

std::string told(const fuzz::Outcome& outcome) { return join(outcome.messages, "\n"); }

TEST_CASE("real requests get a verdict and a whole quote, with a third of the budget left") {
  Names options = GENERATE(values<Names>({
      {"-p {40:p%,}"},
      {"-x {4920:n$,}"},
      {"COMPONENTS=128", "--max-cost=1000000", "-x n[0001-0492]"},
      {"-a 1-100000"},
      {"SCRIPT={80000:srun ./simulate --steps 1000 --output result.dat\n}"},
      {"--gpu-mem=10G", "-x n[0001-4000]"},
      {"-p {40:p%,}", "-x n[0001-2000]", "SCRIPT={80000:srun ./simulate --steps 1000 --output result.dat\n}"},
  }));
  CAPTURE(options);
  options.emplace_back("-t 60 --quote");
  const fuzz::Outcome outcome = outcome_of(options);
  CHECK(outcome.accepted);
  CHECK_THAT(told(outcome), ContainsSubstring("quote: at most") && ContainsSubstring(" an hour x 1h = "));
  CHECK(outcome.work.spent < outcome.work.limit * 2 / 3);
}

TEST_CASE("an unfinished verdict is a refusal that says what to simplify, whatever on_error says") {
  const auto [options, words] = GENERATE(values<std::pair<Names, std::string>>({
      {{"POLICY=lists", "-p {39:p%,}p40", "-q {199:q#,}q", "--reservation={199:r#,}r"},
       "list fewer than 40 partitions; list fewer than 200 QOS; list fewer than 200 reservations"},
      {{"POLICY=lists", "UPDATE=Partition={39:p%,}p40", "UPDATE=QOS={199:q#,}q", "UPDATE=ReservationName={199:r#,}r"},
       "list fewer than 200 QOS"},
      {{"-x x[1-65000]", "-w y[1-65000]"}, "name fewer nodes in --nodelist and --exclude"},
      {{"-C '{500000:ib|}amd'"}, "shorten --constraint"},
      {{"POLICY=endless"}, "a rule may be too costly"},
  }));
  CAPTURE(options);
  const fuzz::Outcome outcome = outcome_of(options);
  CHECK_FALSE(outcome.accepted);
  CHECK_THAT(told(outcome),
             ContainsSubstring("[work-limit] Judging this job takes too much work") && ContainsSubstring(words));
  CHECK(outcome.work.spent == kMaxWork);
}

TEST_CASE("the fix is given up before the verdict") {
  CHECK_THAT(told(outcome_of({"-c 190"})), ContainsSubstring("[cores-per-node]") && ContainsSubstring("Use --"));
  const std::string text = told(outcome_of({"-c 190", "-w x[1-10000]"}));
  CHECK_THAT(text,
             ContainsSubstring("[cores-per-node]") && !ContainsSubstring("Use --") && !ContainsSubstring("work-limit"));
}

TEST_CASE("the quote is given up before the verdict") {
  const fuzz::Outcome outcome = outcome_of({"-t 60 --quote", "-p {40:p%,}", "-q {60:q#,}"});
  CHECK(outcome.accepted);
  CHECK_THAT(told(outcome), ContainsSubstring("quote: none for this job, since it takes too much work"));
}

TEST_CASE("a long account is counted for each QOS that it is copied to") {
  const Site site(Names{"id: a, refuse: 'no'"});
  const Request request{.account = std::string(100'000, 'a'), .qos = join(Names(500, "low"), ",")};
  Forecaster forecaster(site.cluster);
  WorkBudget budget;
  const WorkScope scope(budget);
  CHECK_THROWS_AS(run_bounds_of(request, forecaster, KnownOwner(site.user)), OutOfWork);
}

TEST_CASE("all components share one budget") {
  const fuzz::Outcome outcome = outcome_of({"COMPONENTS=128", "-x x[1-25000]"});
  CHECK(outcome_of({"-x x[1-25000]"}).accepted);
  CHECK_THAT(told(outcome), ContainsSubstring("use fewer components"));
  CHECK(outcome.work.limit < 2 * kMaxWork);
}

TEST_CASE("an update of many components under one --max-cost has all their shares") {
  CHECK(outcome_of({"COMPONENTS=128", "--max-cost=1000000", "-t 60 -x n[0001-0492]", "UPDATE=TimeLimit=120"}).accepted);
}

TEST_CASE("a rule in audit mode is given up before the verdict") {
  const auto decide = [](const std::string& mode) {
    Names rules;
    for (int count = 0; count < 40; ++count) {
      rules.push_back("id: r" + std::to_string(count) + ", mode: " + mode +
                      R"(, when: 'job.excluded_nodes.exists(it, it == "y")', refuse: 'no')");
    }
    const Site site(rules);
    const Request request{.excluded_nodes = "x[1-10000]"};
    WholeJob whole;
    return admit(*site.policy, site.cluster, {request, KnownOwner(site.user), site.now}, {}, whole).decision;
  };
  CHECK(decide("enforce").rules_with(Finding::Kind::refusal) == Names{"work-limit"});
  const Decision audited = decide("audit");
  CHECK(audited.accepted);
  CHECK(contains(audited.rules_with(Finding::Kind::error), "r39"));
}

TEST_CASE("tracing changes neither the work nor the verdict") {
  const Names options = GENERATE(values<Names>({{"-t 60"}, {"-t 3-0", "-p {40:p%,}"}, {"UPDATE=TimeLimit=9000"}}));
  const fuzz::Outcome plain = outcome_of(options);
  const fuzz::Outcome traced = outcome_of(options, true);
  CHECK(plain.work.spent > 0);
  CHECK(plain.work.spent == traced.work.spent);
  CHECK(plain.messages == traced.messages);
}

TEST_CASE("no user can make a rule fail in order to skip it") {
  const auto [rule, change] = GENERATE(values<std::pair<std::string, Request>>({
      {"when: has(job.excluded_nodes), refuse: 'no'", {.excluded_nodes = "c[1-70000]"}},
      {"when: has(job.required_nodes), refuse: 'no'", {.required_nodes = "c[1-2"}},
      {"add: {licenses: power}", {.licenses = "a|b"}},
      {R"(when: 'job.licenses["a"] > 1', refuse: 'no')", {.licenses = "a:1e38,a:1e38"}},
      {"set: {cpus_per_task: 4}", {.tasks = 2'000'000'000}},
      {"match: {qos: high}, refuse: 'no'", {.qos = join(Names(17, "low"), ",") + ",high"}},
  }));
  CAPTURE(rule);
  const Site site({"id: a, on_error: accept, " + rule});
  CHECK_FALSE(judge(*site.policy, site.cluster, {change, KnownOwner(site.user), site.now}).accepted);
}

}  // namespace
}  // namespace tollgate::examples
