#include <fmt/format.h>

#include <algorithm>

#include "cli/publish/page.h"
#include "cli/publish/reach.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "cli/support/output.h"

namespace tollgate::cli::publish {
namespace {

struct PartitionReach {
  const PartitionSurvey* survey;
  /// For each of its kinds of job.
  std::vector<Reaches> kinds;
  Reaches widest;
};

Submitter asking_user(const Arguments& arguments, const Policy& policy) {
  ClusterFile facts = cluster_argument(arguments, users_of_simulation(arguments));
  const Simulation simulation = simulation_argument(arguments, policy, facts);
  if (arguments.has("--user") && !facts.users.empty() && facts.cluster.enforces_associations &&
      user_named(facts, simulation.user).default_account.empty()) {
    throw Failure(fmt::format("`{}` has no account on this cluster", printable(simulation.user)));
  }
  facts.users = {user_named(facts, simulation.user)};
  return {.facts = std::move(facts),
          .at = simulation.at,
          .work_dir = simulation.work_dir,
          .host = simulation.host,
          .account = arguments.get("--account"),
          .qos = arguments.get("--qos")};
}

std::vector<PartitionReach> reaches_in(const Survey& found) {
  std::vector<PartitionReach> partitions;
  for (const PartitionSurvey& one : found.partitions) {
    if (one.kinds.empty()) {
      continue;
    }
    PartitionReach& reach = partitions.emplace_back(PartitionReach{&one});
    for (const JobKind& kind : one.kinds) {
      reach.kinds.push_back(reaches_of(kind, *one.partition, found));
    }
    reach.widest = widest_of(reach.kinds, one, found);
  }
  return partitions;
}

/// Those of the smallest job that starts, besides its partition.
Names options_of(const JobKind& kind) {
  Names options(kind.plain.command.begin() + 1, kind.plain.command.end());
  std::erase_if(options, [](const std::string& word) { return option_name(word) == "--partition"; });
  return options;
}

Json reaches_json(const Reaches& reaches) {
  Json json = Json::object();
  for (const Measure& measure : measures()) {
    if (!reaches.contains(measure.field)) {
      continue;
    }
    const auto& [least, most] = reaches.at(measure.field);
    Json& limit = json[std::string(measure.field)];
    limit = {{"most", most ? Json(most->amount) : Json()}, {"by", most ? Json(most->by) : Json()}};
    if (least) {
      limit.update({{"least", least->amount}, {"least_by", least->by}});
    }
  }
  return json;
}

Json partition_json(const PartitionReach& reach) {
  const PartitionSurvey& one = *reach.survey;
  Json jobs = Json::array();
  for (std::size_t index = 0; index < one.kinds.size(); ++index) {
    const JobKind& kind = one.kinds[index];
    jobs.push_back({{"gpu", kind.gpu ? Json(*kind.gpu) : Json()},
                    {"options", options_of(kind)},
                    {"limits", reaches_json(reach.kinds[index])},
                    {"defaults", defaults_json(kind)}});
  }
  return {{"name", one.partition->name},
          {"default", one.is_default},
          {"limits", reaches_json(reach.widest)},
          {"defaults", defaults_json(one.kinds.front())},
          {"jobs", jobs}};
}

std::string figure_of(std::string_view field, const Fraction& amount) {
  const Type& type = find_field(job_fields(), field)->type;
  if (type.is(Type::duration)) {
    return format_duration(std::chrono::minutes(amount.to_integer()));
  }
  return type.is(Type::size) ? format_size(amount) : amount.readable();
}

/// The figure, and what sets it.
Names reach_cells(std::string_view field, const Reach& reach) {
  const auto& [least, most] = reach;
  if (least && most) {
    return {figure_of(field, least->amount) + " to " + figure_of(field, most->amount),
            join(distinct({least->by, most->by}), ", ")};
  }
  if (least) {
    return {figure_of(field, least->amount) + " or more", least->by};
  }
  return most ? Names{figure_of(field, most->amount), most->by} : Names{"no limit", ""};
}

std::string kind_words(const JobKind& kind) {
  if (!kind.gpu) {
    return "no GPU";
  }
  return kind.gpu->empty() ? "a GPU" : *kind.gpu;
}

/// One row, or one for each figure where the kinds of job differ.
std::vector<Names> measure_rows(const Measure& measure, const PartitionReach& reach) {
  std::vector<std::pair<Names, Names>> kinds_by_cells;
  for (std::size_t index = 0; index < reach.kinds.size(); ++index) {
    const Reaches& own = reach.kinds[index];
    if (!own.contains(measure.field) && measure.field != "time") {
      continue;
    }
    const Names cells = reach_cells(measure.field, own.contains(measure.field) ? own.at(measure.field) : Reach{});
    const auto same = std::ranges::find(kinds_by_cells, cells, &std::pair<Names, Names>::first);
    (same != kinds_by_cells.end() ? *same : kinds_by_cells.emplace_back(cells, Names()))
        .second.push_back(kind_words(reach.survey->kinds[index]));
  }
  const auto applicable =
      std::ranges::count_if(reach.survey->kinds, [&](const JobKind& kind) { return kind.gpu || !measure.needs_gpu; });
  std::vector<Names> rows;
  for (const auto& [cells, kinds] : kinds_by_cells) {
    const std::string scope = std::ssize(kinds) == applicable ? "" : ", with " + join(kinds, " or ");
    rows.push_back({std::string(measure.heading) + scope, cells[0], cells[1]});
  }
  return rows;
}

void print_partition(const PartitionReach& reach) {
  const PartitionSurvey& one = *reach.survey;
  Names needed;
  for (const std::string& option : options_of(one.kinds.front())) {
    needed.push_back(contains({"--account", "--qos"}, option_name(option)) ? option : option_name(option));
  }
  fmt::print("\n{}{}{}\n", printable(one.partition->name), one.is_default ? " (default)" : "",
             needed.empty() ? "" : ", with " + printable(join(needed, " ")));
  std::vector<Names> rows;
  for (const Measure& measure : measures()) {
    std::ranges::move(measure_rows(measure, reach), std::back_inserter(rows));
  }
  print_table(rows);
}

Exit run_limits(const Arguments& arguments) {
  const auto policy = with_live_tables(policy_argument(arguments));
  const Submitter submitter = asking_user(arguments, *policy);
  const Survey found = survey(*policy, submitter);
  const std::vector<PartitionReach> partitions = reaches_in(found);
  const std::string& user = submitter.user().name;
  if (arguments.json()) {
    Json list = Json::array();
    std::ranges::transform(partitions, std::back_inserter(list), partition_json);
    print_json({{"user", user}, {"partitions", list}});
  } else if (!partitions.empty()) {
    fmt::print("The most that a job of {} can have on {}, and what sets each limit\n", printable(user),
               printable(submitter.facts.cluster.name));
    std::ranges::for_each(partitions, print_partition);
  }
  if (!partitions.empty()) {
    return Exit::yes;
  }
  Names reasons;
  for (const auto* list : {&found.partitions, &found.withheld}) {
    for (const PartitionSurvey& one : *list) {
      if (!submitter.facts.restrictions.of_partition(one.partition->name).hidden) {
        reasons.push_back("\n  " + printable(one.refusal));
      }
    }
  }
  throw in_lines(
      bad_input(fmt::format("no partition takes a job of {}{}", printable(user), join(distinct(reasons), ""))));
}

const Registered kLimits({"limits",
                          "Show the most that your jobs can have in each partition, and what sets it",
                          {{"--account", "NAME", "The jobs' account; by default yours, or the first that may be used"},
                           {"--qos", "NAME", "Their QOS; by default the account's, or the first that may be used"},
                           {"--user", "NAME", "Their owner; by default you"},
                           {"--host", "NAME", "The host that they are submitted on; by default this one"},
                           {"--work-dir", "DIR", "Where they are submitted; by default here"},
                           kPolicyOption,
                           kClusterOption,
                           kAtOption},
                          run_limits,
                          {},
                          enclose_place});

}  // namespace
}  // namespace tollgate::cli::publish
