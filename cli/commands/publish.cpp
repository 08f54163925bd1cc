#include <fmt/format.h>

#include <algorithm>

#include "cli/publish/page.h"
#include "cli/questions/passed.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"

namespace tollgate::cli::publish {
namespace {

Submitter submitter_argument(const Arguments& arguments, const Policy& policy) {
  const auto name = arguments.get("--user");
  // The live cluster's QOS are read with any user.
  ClusterFile facts = cluster_argument(arguments, {name.value_or("root")});
  if (!name) {
    keep_ordinary_user(facts);
  } else if (const User user = user_named(facts, *name); !user.default_account.empty()) {
    facts.users = {user};
  } else {
    throw Failure(fmt::format("--user: `{}` has no account on this cluster", printable(user.name)));
  }
  return {std::move(facts), time_argument(arguments, policy.zone), arguments.get("--work-dir").value_or("/")};
}

/// What the page leaves out is for the admins: hidden partitions, and the ids of rules.
void report_gaps(const Survey& found) {
  for (const PartitionSurvey& one : found.withheld) {
    print_note(fmt::format("`{}` is left out. {}", printable(one.partition->name), one.refusal));
  }
  for (const PartitionSurvey& one : found.partitions) {
    if (one.kinds.empty()) {
      print_note(fmt::format("`{}` took none of the jobs tried: {}", printable(one.partition->name), one.refusal));
    }
  }
  Names silent;
  for (const Rule* rule : found.rules) {
    if (!is_described(*rule)) {
      silent.push_back(rule->id);
    }
  }
  if (!silent.empty()) {
    print_note("the page does not list rules that have no `description`: " + join(silent, ", "));
  }
}

Exit run_publish(const Arguments& arguments) {
  const auto policy = policy_argument(arguments);
  const Submitter submitter = submitter_argument(arguments, *policy);
  const Survey found = survey(*policy, submitter);
  if (limited_asker() == nullptr) {
    report_gaps(found);
  }
  if (std::ranges::all_of(found.partitions, [](const PartitionSurvey& one) { return one.kinds.empty(); })) {
    throw bad_input(
        "no partition takes a plain job; if that depends on who submits or where, give --user or --work-dir");
  }
  if (!policy->live_tables.empty()) {
    print_note("the page shows nothing that rests on a live table");
  }
  if (arguments.json()) {
    print_json(page_json(found));
  } else {
    fmt::print("{}", page(found));
  }
  return Exit::yes;
}

const Registered kPublish({"publish",
                           "Print the users' page of hardware, defaults, limits, prices and rules",
                           {kPolicyOption,
                            kClusterOption,
                            kAtOption,
                            {"--user", "NAME", "Whose jobs are tried; by default those of a user with no exceptions"},
                            {"--work-dir", "DIR", "Where they are submitted; by default /"}},
                           run_publish});

}  // namespace
}  // namespace tollgate::cli::publish
