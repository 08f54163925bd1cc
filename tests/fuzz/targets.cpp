#include "fuzz/targets.h"

#include <array>
#include <stdexcept>

#include "acct/sacct/reader.h"
#include "admission/describe.h"
#include "cluster_file/cluster_file.h"
#include "core/file.h"
#include "model/hostlist.h"
#include "policy/lint/review.h"
#include "policy/load/load.h"
#include "runs/line.h"
#include "sbatch/command_line.h"

namespace tollgate::fuzz {
namespace {

void expect(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

Result<std::string> no_file(const std::string& /*name*/) { return Error{"there are no files"}; }

Source source_at(const std::string& path) { return {path, *read_file(TOLLGATE_SOURCE_DIR "/" + path)}; }

struct Site {
  explicit Site(const std::string& name)
      : cluster(load_cluster_file(source_at("policies/" + name + "/cluster.yaml"), diagnostics).value().cluster),
        policy(load_policy(source_at("policies/" + name + "/policy.yaml"), no_file, diagnostics)) {}

  Diagnostics diagnostics;
  Cluster cluster;
  std::shared_ptr<const Policy> policy;
  KnownOwner owner{{.name = "alice", .groups = {"physics"}, .default_account = "physics"}};
  Instant now{std::chrono::seconds(1'780'000'000)};
  Request job{.time_limit = std::chrono::minutes(90), .tasks = 8, .tres_per_node = *parse_tres_list("gpu:2")};
};

const Site& capella() {
  static const Site site("capella");
  return site;
}

const Site& prometheus() {
  static const Site site("prometheus");
  return site;
}

void expect_plain_messages(const Policy& policy, const Decision& decision) {
  for (const std::string& line : user_messages(policy, decision)) {
    expect(line.find_first_of("\n\r\x1b") == std::string::npos, "a message is one line of plain text");
  }
}

void expressions(std::string_view input) {
  const Site& site = capella();
  const auto result = evaluate_for_job({"expression", std::string(input)}, *site.policy, site.cluster,
                                       {site.job, site.owner, site.now});
  expect(result || !result.error().message.empty(), "an error has a cause");
}

void units(std::string_view input) {
  if (const auto duration = parse_duration(input)) {
    expect(*parse_duration(format_duration(*duration)) == *duration, "a duration reads back");
  }
  if (const auto size = parse_size(input)) {
    expect(*size >= 0 && !format_size(*size).empty(), "a size is not negative");
  }
  if (const auto number = parse_fraction(input)) {
    expect(*parse_fraction(number->exact()) == *number, "a number reads back");
  }
  if (const auto instant = parse_instant(input, {})) {
    expect(*parse_instant(format_instant(*instant), {}) == *instant, "a time reads back");
  }
}

void resources(std::string_view input) {
  if (const auto list = parse_tres_list(input)) {
    const auto again = parse_tres_list(format_tres_list(*list, "gres/"));
    expect(again && count_gpus(*again) == count_gpus(*list), "a list that is written back has the same GPUs");
  }
  if (const auto hosts = expand_hostlist(input)) {
    expect(hosts->size() <= kMaxHosts, "a host list is bounded");
  }
  static_cast<void>(parse_node_gres(input));
}

void judge_command(const Names& words, const CommandContext& context, const Site& site) {
  if (const auto update = read_update_command(words, site.job, context)) {
    expect_plain_messages(*site.policy,
                          judge(*site.policy, site.cluster, {update->change, site.owner, site.now, &site.job}));
  }
  const auto command = read_job_command(words, site.cluster, context);
  if (!command) {
    return;
  }
  for (const Request& job : command->components) {
    expect_plain_messages(*site.policy, judge(*site.policy, site.cluster, {job, site.owner, site.now}));
    for (const Partition& partition : site.cluster.partitions) {
      const Forecast ahead = forecast(job, site.cluster, partition);
      for (const Range& range : ahead.ranges) {
        expect(range.least <= range.most, "the least is at most the most");
      }
      const auto any = plainly_has_gpus(job, site.cluster, partition);
      const Range& gpus = ahead[Quantity::gpus];
      expect(!any || (*any ? gpus.least > 0 : gpus.most == 0), "the short way to GPUs agrees with the forecast");
    }
  }
}

/// The first line is the command, and the rest its script.
void commands(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  if (const auto words = split_command_line(line); words && !words->empty()) {
    const CommandContext context{.now = capella().now,
                                 .read_file = no_file,
                                 .standard_input = "#!/bin/sh" + std::string(input.substr(line.size()))};
    judge_command(*words, context, capella());
    judge_command(*words, context, prometheus());
  }
}

void policies(std::string_view input) {
  const Site& site = capella();
  Diagnostics diagnostics;
  const auto policy = load_policy({"policy.yaml", std::string(input)}, no_file, diagnostics);
  expect(policy != nullptr || has_errors(diagnostics), "a policy that does not load has an error");
  expect(render(diagnostics).find('\x1b') == std::string::npos, "a diagnostic is plain text");
  if (policy) {
    static_cast<void>(render(review_policy(*policy, &site.cluster, site.now)));
    expect_plain_messages(*policy, judge(*policy, site.cluster, {site.job, site.owner, site.now}));
  }
}

void expect_chargeable(const FinishedRun& run) {
  expect(run.elapsed.count() >= 0 && run.elapsed.count() <= kMaxSeconds, "a run's length is bounded");
}

void sacct(std::string_view input) {
  const auto runs = acct::parse_sacct(input, capella().policy->zone);
  expect(runs || runs.error().text().find_first_of("\r\x1b") == std::string::npos, "an error is plain text");
  if (!runs) {
    return;
  }
  for (const FinishedRun& run : *runs) {
    expect_chargeable(run);
  }
}

void journal(std::string_view input) {
  if (const auto line = parse_journal_line(input)) {
    expect_chargeable(line->run);
    const auto again = parse_journal_line(trim(format_journal_line(*line)));
    expect(again && again->run.tres == line->run.tres && again->run.elapsed == line->run.elapsed, "a line reads back");
  }
}

constexpr auto kTargets = std::to_array<Target>({
    {"expressions", expressions},
    {"units", units},
    {"resources", resources},
    {"commands", commands},
    {"policies", policies},
    {"sacct", sacct},
    {"journal", journal},
});

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace tollgate::fuzz
