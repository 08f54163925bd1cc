#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "admission/admit.h"
#include "admission/user_options/max_cost.h"
#include "pricing/receipt.h"
#include "support/example_clusters.h"
#include "support/policy_text.h"
#include "support/rate_cards.h"

namespace tollgate {
namespace {

const Instant kNow = utc("2025-01-15T12:00:00");

const KnownOwner& alice() {
  static const KnownOwner owner({.name = "alice", .default_account = "physics"});
  return owner;
}

Admission admitted(const Policy& policy, const std::string& options, const Cluster& cluster = examples::mixed()) {
  const auto command = read_job_command(*split_command_line("sbatch " + options), cluster, {.now = kNow});
  REQUIRE(command);
  WholeJob whole;
  return admit(policy, cluster, {command->components.front(), alice(), kNow}, command->user_options.front(), whole);
}

std::string said(const Policy& policy, const Admission& admission) {
  return join(user_messages(policy, admission.decision), "\n") + join(admission.quote_lines, "\n");
}

/// The exact amounts, or the error.
std::string quoted(const Policy& policy, const std::string& options) {
  const Result<Quote> quote = admitted(policy, "--quote " + options).quote.value();
  if (!quote) {
    return quote.error().message;
  }
  Names amounts;
  for (const auto& [unit, amount] : quote->most) {
    amounts.push_back(amount.exact() + " " + unit);
  }
  return join(amounts, ", ");
}

constexpr const char* kByType = "prices: [{per_hour: {gpu:a100: 4, gpu:h100: 10, gpu:l40: 1}}]";

TEST_CASE("in a partition with no nodes, a price or limit on what depends on the node has no bound") {
  Cluster cluster = examples::mixed();
  cluster.partitions.push_back({.name = "cloud"});
  const auto told = [&](const std::string& rules, const std::string& rates, const std::string& options) {
    const auto policy = examples::policy_from("version: 1\nrules: [" + rules +
                                              "]\nbilling: {unit: SU, cards: [{prices: [{per_hour: " + rates + "}]}]}");
    const Admission admission = admitted(*policy, "-p cloud -t 60 " + options, cluster);
    return (admission.decision.accepted ? "accepted: " : "refused: ") + said(*policy, admission);
  };
  using Catch::Matchers::ContainsSubstring;
  const std::string cause = "its size depends on its nodes";
  CHECK_THAT(told("", "{cpu: 1}", "--exclusive --quote"),
             ContainsSubstring("accepted: ") && ContainsSubstring(cause) && !ContainsSubstring("at most"));
  CHECK_THAT(told("", "{cpu: 1}", "--exclusive --max-cost=100"),
             ContainsSubstring("refused: ") && ContainsSubstring(cause));
  CHECK_THAT(told("", "job.memory / 1GiB", "--mem=0 --max-cost=100"),
             ContainsSubstring("refused: ") && ContainsSubstring(cause));
  CHECK_THAT(told("", "{cpu: 1}", "-c2 --mem=0 --quote"), ContainsSubstring("at most 2 SU"));
  CHECK_THAT(told("", "{node: 5}", "--exclusive --quote"), ContainsSubstring("at most 5 SU"));
  CHECK_THAT(told("{id: size, limit: {cpus: 8}}", "{cpu: 1}", "--exclusive"),
             ContainsSubstring("refused: ") && ContainsSubstring("cloud has none now. It may get more than 8 CPUs."));
  CHECK_THAT(told("{id: size, limit: {cpus: 8}, unsure: accept}", "{cpu: 1}", "--exclusive"),
             ContainsSubstring("accepted: "));
}

TEST_CASE("a quote is the most over all that is open") {
  struct Row {
    std::string card, options, expected;
  };
  const auto row = GENERATE(values<Row>({
      {"prices: [{per_hour: {cpu: 1}}]", "-t 90 -c 4", "6 SU"},
      {"prices: [{per_hour: {cpu: 1}}]", "-t 60 -p smt -c 3", "4 SU"},
      {"prices: [{per_hour: {cpu: 1}}]", "-t 60 -p plain,smt --exclusive", "24 SU"},
      {"prices: [{per_hour: {node: 1}}]", "-t 60 -n 3", "3 SU"},
      {"prices: [{per_hour: {cpu: 1}}]", "-t 60 --array=1-9:2%2", "5 SU"},
      {"prices: [{per_hour: {cpu: 1}}], minimum: 15m", "-t 1 --array=1-4", "1 SU"},
      {"prices: [{per_hour: {cpu: 1}}], minimum: {charge: 3}, round: {charge: up}", "-t 1", "3 SU"},
      {"prices: [{per_hour: {license/solver: 5, gres/shard: 1}}]", "-t 60 -p all -L solver:2 --gres=shard:3", "13 SU"},
      {kByType, "-t 60 -p all --gres=gpu:2", "20 SU"},
      {kByType, "-t 60 -p all --gres=gpu:l40:2", "2 SU"},
      {kByType, "-t 60 -p all --gres=gpu:l40:2,gpu:h100:1", "12 SU"},
      {kByType, "-t 60 -p whole --gres=gpu:l40:1", "24 SU"},
      {"prices: [{match: {partition: smt}, unit: GU, per_hour: {node: 7}}, {per_hour: {node: 1}}]",
       "-t 60 -p plain,smt", "7 GU, 1 SU"},
      {"prices: [{match: {qos: high}, per_hour: 9}, {per_hour: 1}]", "-t 60 -q normal,high", "9 SU"},
      {"prices: [{match: {state: NODE_FAIL}, per_hour: {}}, {per_hour: 2}]", "-t 60", "2 SU"},
      {"prices: [{per_hour: 2}], factors: [{match: {state: TIMEOUT}, times: 3}]", "-t 60", "6 SU"},
      {"prices: [{per_hour: 2}], factors: [{match: {time_of_day: '20:00-06:00'}, times: 1/2}]", "-t 60", "2 SU"},
      {"prices: [{per_hour: 2}], factors: [{match: {time_of_day: '20:00-06:00'}, times: 2}, "
       "{match: {time_of_day: '06:00-20:00'}, times: 3}, {match: {weekday: sunday}, times: 5}]",
       "-t 60", "30 SU"},
      {"prices: [{per_hour: {node: 1}}], factors: [{when: job.nodes >= 3, times: 1/2}]", "-t 60 -N 3", "3/2 SU"},
      {"prices: [{per_hour: {node: 1}}], factors: [{when: job.nodes >= 3, times: 1/2}]", "-t 60 -N 2-3", "3 SU"},
      {"prices: [{when: job.nodes == 2, per_hour: 50}, {per_hour: 1}]", "-t 60 -N 1-3", "50 SU"},
      {"prices: [{per_hour: 12 / job.nodes}]", "-t 60 -N 2-3", "6 SU"},
      {"prices: [{per_hour: 'job.elapsed < 10m ? 60 : 1'}]", "-t 60", "60 SU"},
      {"prices: [{per_hour: 'max(job.cpus, ceil(job.memory / 2GiB))'}]", "-t 60 -N 1-2 --mem=5G", "5 SU"},
      {"prices: [{per_hour: {}}]", "-t 0", "0 SU"},
      {"prices: [{per_hour: 1}]", "-t 60 -q a,b,c,d,e,f,g,h", "1 SU"},
      {"prices: [{per_hour: 1}]", "-t 60 -q a,b,c,d,e,f,g,h,i", "1 SU"},
      {"prices: [{per_hour: 1}]", "-t 0", "it has no time limit"},
      {"prices: [{match: {partition: smt}, per_hour: 1}]", "-t 60", "no price matches it"},
      {"prices: [{per_hour: 1h / job.elapsed}]", "-t 60", "its price has no upper bound before the job has run"},
  }));
  CAPTURE(row.card, row.options);
  CHECK(quoted(*policy_from(card_policy(row.card)), row.options) == row.expected);
}

TEST_CASE("no run costs more than its quote under a card of random expressions") {
  std::mt19937 random(5);
  const auto pick = [&](const Names& choices) { return choices.at(random() % choices.size()); };
  const std::function<std::string(int)> number = [&](int depth) -> std::string {
    if (depth == 0) {
      return pick(
          {"job.cpus", "job.nodes", "(job.memory / 1GiB)", "(job.elapsed / 1h)", "job.tres[\"cpu\"]", "2", "7"});
    }
    const std::string form = pick({"({} + {})", "({} * {})", "max({} - {}, 0)", "({} / (1 + {}))", "min({}, {})",
                                   "ceil({} / 3 + {})", "({} > {} ? 1 : 5)", "({} == {} || job.nodes < 2 ? 9 : 1)"});
    const std::string left = number(depth - 1);
    const std::string right = number(depth - 1);
    return fmt::vformat(form, fmt::make_format_args(left, right));
  };
  for (int round = 0; round < 200; ++round) {
    const std::string card = fmt::format(
        "prices: [{{when: '{} < {}', per_hour: '{}', minimum: 20m}}, {{per_hour: {{cpu: 1, memory: 1/3}}}}], "
        "factors: [{{when: '!({} >= 4)', times: '{}'}}]",
        number(1), number(1), number(2), number(1), number(1));
    CAPTURE(card);
    const auto policy = policy_from(card_policy(card));
    const Result<Quote> quote = admitted(*policy, "--quote -t 120 -N 1-3 -c 2 --mem=3G").quote.value();
    REQUIRE(quote);
    for (const int nodes : {1, 2, 3}) {
      for (const char* elapsed : {"1s", "31m", "1h", "2h"}) {
        const auto charge =
            price_run(*policy, run_of(fmt::format("node={},cpu={},mem={}G", nodes, 2 * nodes, 3 * nodes), elapsed));
        REQUIRE(charge);
        REQUIRE(charge->amount <= quote->most.at("SU"));
      }
    }
  }
}

TEST_CASE("a quote goes by the card of the earliest start, and tells of the next") {
  const auto policy = policy_from(billing_policy(
      "quotes: true, cards: [{prices: [{per_hour: 1/7}]}, {from: 2025-06-01, prices: [{per_hour: 2}]}]"));
  CHECK(admitted(*policy, "-t 60").quote_lines == Names{"quote: at most 0.1429 SU (exactly 1/7)"});
  CHECK(admitted(*policy, "-t 60 --quote").quote_lines.back() ==
        "  other prices apply if it starts at 2025-06-01T00:00:00+02:00 or later");
  CHECK(quoted(*policy, "-t 60 --begin=2025-07-01") == "2 SU");
  CHECK_FALSE(admitted(*policy_from(card_policy(kByType)), "-t 60").quote);
}

TEST_CASE("--max-cost names a time limit that fits") {
  struct Row {
    std::string rules, options;
    Names fix;
  };
  const auto row = GENERATE(values<Row>({
      {"", "-c 4 -t 3:00:00 --max-cost=10", {"--time=02:30:00"}},
      {"", "-c 4 --max-cost=10", {"--time=02:30:00"}},
      {"", "-c 4 -t 180 --time-min=170 --max-cost=10", {"--time=02:30:00", "--time-min=02:30:00"}},
      {"", "-t 60 --array=1-20 --max-cost=10", {"--time=00:30:00"}},
      {"", "-t 60 --max-cost=0", {}},
      {"rules: [{id: short, when: job.time < 3h, set: {qos: high}}]", "-c 4 -t 180 --max-cost=10", {"--time=01:15:00"}},
      {"rules: [{id: long, limit: {time: {min: 3h}}}]", "-c 4 -t 180 --max-cost=10", {}},
  }));
  CAPTURE(row.options);
  const auto policy =
      policy_from(card_policy("prices: [{per_hour: {cpu: 1}}], factors: [{match: {qos: high}, times: 2}]") + row.rules);
  const Decision decision = admitted(*policy, row.options).decision;
  CHECK(decision.rules_with(Finding::Kind::refusal) == Names{"max-cost"});
  CHECK(decision.options_to_add == row.fix);
  CHECK(admitted(*policy, row.options + " " + join(row.fix, " ")).decision.accepted == !row.fix.empty());
}

TEST_CASE("--max-cost refuses only an update that makes the job dearer") {
  const auto policy = policy_from(card_policy("prices: [{per_hour: {cpu: 1}}]"));
  Memo memo(examples::mixed());
  const QuoteContext context{*policy, memo, alice(), kNow};
  const Request job = examples::submitted("-c 4 -t 60", examples::mixed());
  const auto passes = [&](int cap, int minutes) {
    Decision decision;
    MaxCost(context, cap, {}).check_update(job, {.time_limit = std::chrono::minutes(minutes)}, false, decision);
    return decision.accepted;
  };
  CHECK(passes(8, 120));
  CHECK_FALSE(passes(8, 121));
  CHECK(passes(1, 59));  // as after a rise in price
  CHECK_FALSE(passes(1, 61));
}

TEST_CASE("--gpu-mem picks the cheapest GPU that the job can use") {
  struct Row {
    std::string policy, options, expected;
  };
  const std::string listed = "gpu_mem_partitions: [gpu, all]\n";
  const std::string priced = listed + fmt::format("billing: {{unit: SU, cards: [{{{}}}]}}\n", kByType);
  const auto row = GENERATE_COPY(values<Row>({
      {listed, "--gpu-mem=20G", "Chose a100 (40GiB) in gpu, the smallest GPU with 20GiB"},
      {priced, "--gpu-mem=20G", "Chose l40 (48GiB) in all, the cheapest GPU"},
      {priced, "--gpu-mem=48G -G 2", "Chose l40"},
      {priced, "--gpu-mem=49G", "Chose h100"},
      {priced, "--gpu-mem=20G -p gpu", "Chose a100 (40GiB) in gpu"},
      {priced, "--gpu-mem=20G -p plain,whole,all", "Chose a100 (40GiB) in whole or all"},
      {priced, "--gpu-mem=20G -C plain", "Chose a100"},
      {priced, "--gpu-mem=20G --gres=gpu:h100:1", "Kept h100 (80GiB), which the job names, in all."},
      {priced + "rules: [{id: staff, match: {gpu_type: l40}, refuse: No.}]", "--gpu-mem=20G", "Chose a100"},
      {priced + "rules: [{id: staff, match: {gpu_type: h100}, refuse: No.}]", "--gpu-mem=60G", "[staff] No."},
      {priced + "rules: [{id: all, set: {gpu_type: a100}}]", "--gpu-mem=60G",
       "the rules would give the job another GPU"},
      {priced, "--gpu-mem=60G --gres=gpu:3", "h100 in all: its nodes cannot hold the job"},
      {priced, "--gpu-mem=60G --gres=gpu:a100:1", "The job names a100 (40GiB), which has less than 60GiB."},
      {priced, "--gpu-mem=200G", "No GPU has 200GiB of memory. The largest is h100 (80GiB)."},
      {"gpu_mem_partitions: gpu", "--gpu-mem=60G", "in gpu, where the largest is a100 (40GiB). Use --partition"},
      {"", "--gpu-mem=20G", "There is no GPU with 20GiB in plain."},
      {"rules: [{id: route, when: job.gpus > 0, default: {partition: gpu}}]", "--gpu-mem=20G",
       "Chose a100 (40GiB) in gpu"},
  }));
  CAPTURE(row.policy, row.options);
  const auto policy = policy_from(
      "version: 1\ngpu_types: {a100: {memory: 40G}, l40: {memory: 48G}, h100: {memory: 80G}, gone: {memory: 1T}}\n" +
      row.policy);
  const Admission admission = admitted(*policy, row.options);
  CAPTURE(said(*policy, admission));
  CHECK(said(*policy, admission).find(row.expected) != std::string::npos);
  CHECK(admission.decision.accepted == (row.expected.starts_with("Chose") || row.expected.starts_with("Kept")));
}

TEST_CASE("--gpu-mem passes over a partition that Slurm would not let the job into") {
  const auto policy = policy_from("version: 1\ngpu_types: {a100: {memory: 40G}}\ngpu_mem_partitions: [gpu, all]");
  using Fence = void (*)(Partition&);
  const auto fence = GENERATE(
      as<Fence>(), [](Partition& it) { it.allow_accounts = {"staff"}; },
      [](Partition& it) { it.deny_accounts = {"physics"}; }, [](Partition& it) { it.allow_qos = {"high"}; },
      [](Partition& it) { it.max_time = std::chrono::minutes(15); });
  Cluster cluster = examples::mixed();
  fence(*std::ranges::find(cluster.partitions, "gpu", &Partition::name));
  CHECK(admitted(*policy, "--gpu-mem=1G -t 60", cluster).decision.job.partition == "all");
}

TEST_CASE("a node can tell whether it matters why a job was stopped") {
  const auto matters = [](const std::string& state) {
    const std::string card = "prices: [{match: {state: " + state + "}, per_hour: {}}, {per_hour: 2}]";
    return price_depends_on_stop(*policy_from(card_policy(card)), run_of("node=1,cpu=1", "1h"));
  };
  CHECK(matters("PREEMPTED"));
  CHECK(matters("TIMEOUT"));
  CHECK_FALSE(matters("COMPLETED"));
}

TEST_CASE("a job is told of its real allocation") {
  const auto policy = policy_from(examples::text_of("policies/capella/policy.yaml"));
  const Run run = run_of("node=1,cpu=2,mem=4G,gres/gpu=2,gres/gpu:h100_1g.12gb=2", "90m");
  CHECK(job_variables(rate_of(*policy, run), {"h100", "h100_1g.12gb"}) ==
        std::map<std::string, std::string>{{"TOLLGATE_RATE", "2/7"},
                                           {"TOLLGATE_RATE_IS_ESTIMATE", "1"},
                                           {"TOLLGATE_UNIT", "GPU-hour"},
                                           {"TOLLGATE_GPU_MEMORY", "11264"},
                                           {"TOLLGATE_GPU_SHARE", "1/7"}});
  CHECK(write_receipt(*policy, {"12_3", {run}, "why"}) ==
        "\ntollgate receipt for job 12_3 (an estimate: why)\n"
        "  held: 1 node, 2 CPUs, 4GiB, 2 x h100_1g.12gb in main\n"
        "  time: 1h30m at 2/7 GPU-hour an hour\n"
        "  cost: 0.4286 GPU-hour (exactly 3/7)\n");
}

}  // namespace
}  // namespace tollgate
