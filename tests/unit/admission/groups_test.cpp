#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "policy/lint/review.h"
#include "support/example_site.h"

namespace tollgate::examples {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The rules that rewrote the job, then those that objected to it.
std::string acting_in(const Decision& decision) {
  Names rules;
  for (const JobChange& change : decision.rewrites) {
    add_once(rules, change.rule);
  }
  for (const auto kind : {Finding::Kind::refusal, Finding::Kind::dropped_partition, Finding::Kind::warning}) {
    for (const std::string& rule : decision.rules_with(kind)) {
      rules.push_back("!" + rule);
    }
  }
  return join(rules, " ");
}

std::string group_of(const std::string& keys, const Names& rules) {
  return "id: g, " + keys + ": [{" + join(rules, "}, {") + "}]";
}

std::string nested_groups(std::size_t depth) {
  std::string rule = "id: a, refuse: x";
  for (; depth > 0; --depth) {
    rule = fmt::format("id: g{}, first: [{{{}}}]", depth, rule);
  }
  return rule;
}

}  // namespace

TEST_CASE("a job takes the way through groups that a script would") {
  struct Row {
    std::string group, options, acting;
  };
  const std::string both = "-p capella,capella-interactive";
  const std::string by_size = group_of("first", {"id: a, when: job.tasks > 4, warn: x", "id: b, warn: y"});
  const std::string in_low = group_of("match: {qos: low}, rules", {"id: a, set: {qos: high}", "id: b, set: {nice: 1}",
                                                                   "id: c, match: {qos: high}, warn: x"});
  const Row row = GENERATE_COPY(values<Row>({
      {by_size, "-n5", "!a"},
      {by_size, "-n4", "!b"},
      {in_low, "-q low", "a b !c"},
      {in_low, "-q high", ""},
      {in_low, "-q normal,low", "a b !c"},
      // A rewrite lets in neither a later branch nor an earlier one.
      {group_of("first", {"id: a, match: {qos: low}, set: {qos: high}, warn: x", "id: b, set: {nice: 1}, refuse: y"}),
       "-q low", "a !a"},
      {group_of("first", {"id: a, match: {qos: low}, refuse: x", "id: b, set: {qos: low}"}), "", "b"},
      {group_of("first",
                {"id: a, match: {partition: capella}, set: {partition: capella-interactive}", "id: b, refuse: x"}),
       "", "a"},
      {group_of("first", {"id: h, when: '!has(job.comment)', first: [{id: a, set: {comment: x}}]", "id: b, refuse: x"}),
       "", "a"},
      // A branch is taken by its own condition, whatever is inside it.
      {group_of("first", {"id: h, rules: [{id: a, match: {qos: low}, warn: x}]", "id: b, refuse: x"}), "", ""},
      {group_of("first", {"id: a, match: {user: alice}", "id: b, refuse: x"}), "", ""},
      {group_of("first", {"id: a, except: {user: alice}, refuse: x", "id: b, refuse: x"}), "", ""},
      {group_of("first", {"id: a, during: update, refuse: x", "id: b, warn: x"}), "", "!b"},
      // Each partition and QOS has its own branch, and the first branch wins a field.
      {group_of("first", {"id: a, match: {partition: capella}, default: {time: 2h}", "id: b, limit: {time: 1h}"}), both,
       "a !b"},
      {group_of("first", {"id: a, match: {partition: capella}, set: {nice: 1}", "id: b, set: {nice: 2}"}), both, "a"},
      {group_of("first", {"id: a, match: {qos: low}, set: {nice: 1}", "id: b, refuse: x"}), "-q low,high", "a !b"},
      {group_of("match: {partition: capella}, rules", {"id: a, limit: {time: 1h}, over: cap", "id: b, warn: x"}),
       "-t 90", "a !b"},
      {group_of("mode: warn, rules", {"id: a, mode: enforce, refuse: x", "id: b, mode: audit, warn: y"}), "", "!a"},
      {group_of("during: update, rules", {"id: a, during: [submit, update], refuse: x"}), "", ""},
      {group_of("except: {user: alice}, rules", {"id: a, set: {nice: 1}", "id: b, refuse: x"}), "", "a"},
      {group_of("except: {user: alice, limit: {time: 2h}}, rules",
                {"id: a, limit: {time: 1h}", "id: b, limit: {tasks: 1}"}),
       "-t 90 -n2", "!b"},
      {group_of("let: {big: job.tasks > 1}, rules", {"id: a, let: {small: '!big'}, when: small, warn: x"}), "", "!a"},
  }));
  CAPTURE(row.group, row.options);
  CHECK(acting_in(Site({row.group}).submit(row.options)) == row.acting);
}

TEST_CASE("a group that has rewritten nothing checks the final job") {
  const Site site({group_of("match: {qos: low}, rules", {"id: a, refuse: x"}), "id: b, set: {qos: low}"});
  CHECK(acting_in(site.submit("")) == "b !a");
}

TEST_CASE("an audited branch changes nothing for users") {
  const Site site({group_of("first", {"id: a, mode: audit, set: {nice: 1}", "id: b, refuse: x"})});
  const Decision decision = site.submit("");
  CHECK(acting_in(decision) == "!b");
  CHECK(decision.rules_with(Finding::Kind::audit) == Names{"a", "b"});
}

TEST_CASE("a failed condition is told once, and no later branch is guessed at") {
  const Names branches = {"id: a, when: 1 / job.nice > 1, warn: x", "id: b, set: {nice: 1}", "id: c, warn: y"};
  CHECK(Site({group_of("first", branches)}).submit("").rules_with(Finding::Kind::refusal).size() == 1);
  const Decision accepted = Site({group_of("on_error: accept, first", branches)}).submit("");
  CHECK(acting_in(accepted).empty());
  CHECK(contains(accepted.rules_with(Finding::Kind::error), "a"));
}

TEST_CASE("an update is judged by its groups' conditions too") {
  const Site site({group_of("first", {"id: a, when: job.time <= 1h", "id: b, refuse: x"})});
  CHECK_FALSE(site.update("-t 30", "TimeLimit=90").accepted);
  CHECK_FALSE(site.update("-t 120", "TimeLimit=180").accepted);
  CHECK(site.update("-t 120", "TimeLimit=90").accepted);
  const Site limit({group_of("match: {qos: low}, rules", {"id: a, limit: {time: 1h}"})});
  CHECK_FALSE(limit.update("-t 120", "QOS=low").accepted);
  CHECK(limit.update("-t 120 -q low", "JobName=x").accepted);
  const Site route({group_of("first", {"id: a, when: job.time > 1h, set: {qos: low}", "id: b, set: {qos: high}"})});
  CHECK(route.update("-t 120 -q low", "TimeLimit=30").job.qos == "high");
  CHECK(acting_in(route.update("-t 120", "JobName=x")).empty());
}

TEST_CASE("a policy replaces an included rule inside its group, and an included name") {
  const Files files{{"shared.yaml", "mode: warn\nlet: {most: 1}\nrules: [{" +
                                        group_of("first", {"id: a, match: {qos: low}, refuse: x",
                                                           "id: b, when: job.tasks > most, refuse: y"}) +
                                        "}]"}};
  const Site site(policy_from(
      "version: 1\ninclude: shared.yaml\nlet: {most: 4}\nrules: [{id: a, match: {qos: high}, refuse: z}]", files));
  CHECK(acting_in(site.submit("-q low -n4")).empty());
  CHECK(site.submit("-n5").rules_with(Finding::Kind::warning) == Names{"b"});
  CHECK(acting_in(site.submit("-q high -n5")) == "!a");
  CHECK_FALSE(site.submit("-q high").accepted);
}

TEST_CASE("a mistaken group is explained") {
  const auto [rule, words] = GENERATE(values<std::pair<std::string, std::string>>({
      {"id: g, rules: []", "this group has no list of rules"},
      {"id: g, rules: [{id: a, warn: x}], first: [{id: b, warn: x}]", "not both"},
      {group_of("refuse: x, rules", {"id: a, warn: x"}), "`refuse`"},
      {group_of("rules", {"id: g, warn: x"}), "used twice"},
      {group_of("first", {"id: a, warn: x", "id: b"}), "this rule does nothing"},
      {group_of("let: {n: 1}, rules", {"id: a, let: {n: 2}, warn: x"}), "`n` is taken"},
      {group_of("except: {user: bob, limit: {time: 1h}}, rules", {"id: a, warn: x"}), "no such bound"},
      {nested_groups(kMaxGroupDepth + 1), "at most 8 deep"},
      {"id: a, limit: {total_gpus: {min: 1}}", "cannot have a minimum"},
  }));
  Diagnostics diagnostics;
  CHECK_FALSE(try_policy(with_rules({rule}), diagnostics));
  CHECK_THAT(render(diagnostics), ContainsSubstring(words));
}

TEST_CASE("groups nest as deep as is stated") {
  CHECK_FALSE(Site({nested_groups(kMaxGroupDepth)}).submit("").accepted);
}

TEST_CASE("a review knows which rules can meet") {
  const auto review = [](const Names& rules) {
    const Site site(rules);
    return render(review_policy(*site.policy, &site.cluster, site.now));
  };
  CHECK(review({group_of("first",
                         {"id: a, match: {qos: low}, set: {time: 2h}", "id: b, set: {time: 1h}, limit: {time: 1h}"})})
            .empty());
  CHECK(review({"id: a, set: {nice: 1}", group_of("match: {qos: low}, rules", {"id: b, set: {nice: 2}"})}).empty());
  CHECK_THAT(review({group_of("rules", {"id: a, set: {nice: 1}", "id: b, set: {nice: 2}"})}),
             ContainsSubstring("contradicts"));
  CHECK_THAT(review({group_of("first", {"id: a, warn: x", "id: b, warn: y"})}),
             ContainsSubstring("`a` comes first in `g`"));
  CHECK_THAT(review({group_of("match: {qos: low}, rules", {"id: a, match: {qos: high}, warn: x"})}),
             ContainsSubstring("can never fire"));
  CHECK_THAT(review({group_of("mode: warn, rules", {"id: a, set: {nice: 1}"})}),
             ContainsSubstring("`mode: warn` does not stop `a` from rewriting"));
}

TEST_CASE("--mincpus is read, limited and written, and outlives a change of CPUs a task") {
  CHECK(Site({"id: a, set: {cpus_per_task: null}"}).submit("-c2 --mincpus=20").job.min_cpus_per_node == 20);
  CHECK(Site({"id: a, set: {cpus_per_task: 2}"}).submit("-c20").job.min_cpus_per_node == 2);
  const Site limit({"id: a, limit: {min_cpus_per_node: 8}"});
  CHECK(limit.submit("--mincpus=20").options_to_add == Names{"--mincpus=8"});
  CHECK(limit.submit("-c20").accepted);
  const Site clear({"id: a, set: {min_cpus_per_node: null}"});
  CHECK(clear.submit("-c2 --mincpus=20").job == submitted("-c2", clear.cluster));
  CHECK(clear.told(clear.submit("--mincpus=20")) == "note: [a] The job's min_cpus_per_node is removed.");
}

TEST_CASE("an option that a rewrite changes on the side is told") {
  const auto told = [](const std::string& set, const std::string& options) {
    const Site site({"id: a, set: {" + set + "}"});
    return site.told(site.submit(options));
  };
  CHECK_THAT(told("tasks: 1", "-N2"), ContainsSubstring("nodes is changed from 2 to 1"));
  CHECK_THAT(told("time: 1h", "--time-min=120"), ContainsSubstring("time_min is changed from 2h to 1h"));
  CHECK_THAT(told("exclusive: true", "--oversubscribe"), ContainsSubstring("sharing is changed from oversubscribe"));
}

TEST_CASE("a cap refuses what an interactive job's steps would ask for again") {
  const auto [limit, options] = GENERATE(values<std::pair<std::string, std::string>>(
      {{"cpus: 8", "-c32"}, {"cpus_per_task: 8", "-c32"}, {"gpus: 1", "--gpus=2"}, {"tasks: 2", "-n4"}}));
  const Site site({"id: a, over: cap, limit: {time: 1h, " + limit + "}"});
  const auto salloc = [&](const std::string& words) {
    const auto command = read_job_command(*split_command_line("salloc -t 90 " + words), site.cluster, {});
    return judge(*site.policy, site.cluster, {command->components.at(0), KnownOwner(site.user), site.now});
  };
  CHECK(site.submit(options).accepted);
  const Decision refused = salloc(options);
  CHECK_FALSE(refused.accepted);
  CHECK(salloc(options + " " + join(refused.options_to_add, " ")).accepted);
}

TEST_CASE("advice lowers --ntasks with the GPUs that overrule it") {
  const Site site({"id: a, limit: {gpus: 2}"});
  CHECK(site.submit("-n5 --ntasks-per-gpu=1 --gpus=4").options_to_add == Names{"--ntasks=2", "--gpus=2"});
  CHECK(site.submit("-n4 --ntasks-per-gpu=1 --gpus=4").options_to_add == Names{"--ntasks=2", "--gpus=2"});
  CHECK(site.submit("--ntasks-per-gpu=1 --gpus=4").options_to_add == Names{"--gpus=2"});
}

TEST_CASE("a default time makes room for --time-min") {
  const Site site({"id: a, default: {time: 1h}"});
  CHECK(site.submit("--time-min=30").job.time_limit == std::chrono::hours(1));
  CHECK(site.submit("--time-min=120").job.time_limit == std::chrono::hours(2));
}

}  // namespace tollgate::examples
