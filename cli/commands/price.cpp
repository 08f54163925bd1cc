#include "cli/commands/price.h"

#include <fmt/format.h>

#include "cli/support/inputs.h"
#include "model/defaults.h"
#include "policy/billing/billing.h"

namespace tollgate::cli {

void assign_run(Run& run, const User& owner) {
  const KnownOwner known(owner);
  const Request named{.account = run.account, .qos = run.qos};
  run.user = owner.name;
  run.account = effective_account(named, Cluster(), known);
  run.qos = effective_qos(named, Cluster(), known, {.name = run.partition});
}

Json charge_json(const Result<Charge>& charge) {
  if (!charge) {
    return {{"exact", nullptr}, {"amount", nullptr}, {"unit", nullptr}, {"reason", charge.error().text()}};
  }
  return {{"exact", charge->amount.exact()},
          {"amount", number_json(charge->amount)},
          {"unit", charge->unit},
          {"per_hour", charge->per_hour.exact()},
          {"working", charge->working},
          {"caveat", charge->caveat}};
}

namespace {

Exit run_price(const Arguments& arguments) {
  const auto policy = policy_argument(arguments);
  Run run{.partition = *arguments.get("--partition"),
          .account = arguments.get("--account").value_or(""),
          .qos = arguments.get("--qos").value_or(""),
          .state = arguments.get("--state").value_or("COMPLETED"),
          .tres = or_throw(parse_tres_counts(*arguments.get("--tres")), "--tres"),
          .start = time_argument(arguments, policy->zone),
          .elapsed = or_throw(parse_duration(*arguments.get("--elapsed")), "--elapsed"),
          .reservation = arguments.get("--reservation").value_or("")};
  if (run.elapsed >= kUnlimitedTime) {
    throw Failure("--elapsed: a run has a length; give one such as `24h`");
  }
  const auto user = arguments.get("--user");
  const bool needs_cluster =
      user || arguments.has("--cluster") || (policy->billing && policy->billing->names_clusters());
  const auto facts = needs_cluster ? optional_cluster_argument(arguments, arguments.all("--user")) : std::nullopt;
  run.cluster = facts ? facts->cluster.name : "";
  if (facts && facts->cluster.find_partition(run.partition) == nullptr) {
    print_note(fmt::format("the cluster has no partition `{}`", printable(run.partition)));
  }
  assign_run(run, user_named(facts.value_or(ClusterFile{}), user.value_or("")));

  const auto charge = price_run(*policy, run);
  if (arguments.json()) {
    print_json(charge_json(charge));
  }
  if (!charge) {
    throw bad_input("the run is unpriced: " + charge.error().text());
  }
  if (!arguments.json()) {
    const Fraction& amount = charge->amount;
    fmt::print("{} {}{}\n", amount.readable(), printable(charge->unit),
               amount.readable() == amount.decimal() ? "" : fmt::format(" (about {})", amount.decimal()));
    for (const std::string& step : charge->working) {
      fmt::print("  {}\n", printable(step));
    }
  }
  return Exit::yes;
}

const Registered kPrice({"price",
                         "Work out what one run costs",
                         {kPolicyOption,
                          {"--partition", "NAME", "Where it ran", true},
                          {"--tres", "TRES", "What it held, as sacct's AllocTRES: cpu=4,mem=16G,gres/gpu:a100=1", true},
                          {"--elapsed", "DURATION", "For how long: 90m, 1-12:00:00", true},
                          {"--qos", "NAME", "Its QOS; by default the user's, or normal"},
                          {"--account", "NAME", "Its account; by default the user's"},
                          {"--user", "NAME", "Its owner"},
                          {"--reservation", "NAME", "The reservation that it ran in"},
                          {"--state", "STATE", "How it ended; by default COMPLETED"},
                          {"--at", "TIME", "When it started, in ISO 8601; by default now"},
                          {"--cluster", "FILE", "A cluster file with the user's defaults"}},
                         run_price});

}  // namespace
}  // namespace tollgate::cli
