#include "spank/worker/ended_job.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "model/time_limit.h"
#include "policy/billing/billing.h"
#include "spank/subprocess.h"
#include "spank/worker.h"
#include "spank/worker/running_job.h"

namespace tollgate::spank {
namespace {

constexpr std::string_view kRequeued = "REQUEUED";
/// Stands for every way in which Slurm stops a job.
constexpr std::string_view kStopped = "CANCELLED";
constexpr std::string_view kResized = "RESIZING";
constexpr std::size_t kPiecesInRun = 7;

/// The runs as text, or only one of the two states above if the controller no longer has the run that is ending.
Names controllers_answer(const Host& host, std::uint32_t job_id) {
  const auto job = ask_controller(host, job_id);
  if (!job) {
    throw std::runtime_error(job.error().text());
  }
  if (job->is_requeued || job->is_resized) {
    return {std::string(job->is_resized ? kResized : kRequeued)};
  }
  Names pieces;
  for (const Run& run : job->runs) {
    pieces.insert(pieces.end(),
                  {run.partition, run.account, run.qos, run.state, format_tres_counts(run.tres),
                   std::to_string(run.start.time_since_epoch().count()), std::to_string(run.elapsed.count())});
  }
  return pieces;
}

/// `local` gives what the controller does not know.
std::vector<Run> runs_in(std::span<const std::string> pieces, const Run& local) {
  std::vector<Run> runs;
  for (; pieces.size() >= kPiecesInRun; pieces = pieces.subspan(kPiecesInRun)) {
    runs.push_back({.partition = pieces[0],
                    .account = pieces[1],
                    .qos = pieces[2],
                    .user = local.user,
                    .state = pieces[3].empty() ? local.state : pieces[3],
                    .tres = *parse_tres_counts(pieces[4]),
                    .start = instant_of(parse_integer(pieces[5]).value()),
                    .elapsed = std::chrono::seconds(parse_integer(pieces[6]).value()),
                    .cluster = local.cluster,
                    .reservation = local.reservation});
  }
  return runs;
}

std::string state_after(int wait_status) {
  constexpr int kShellsSignalBase = 128;
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status) - kShellsSignalBase;
  if (signal == SIGTERM || signal == SIGKILL) {
    return std::string(kStopped);
  }
  return wait_status == 0 ? "COMPLETED" : "FAILED";
}

bool prices_licenses(const Card& card) {
  return std::ranges::any_of(card.prices, [](const Price& price) {
    return std::ranges::any_of(price.rates, [](const Rate& rate) { return rate.tres.starts_with("license/"); });
  });
}

std::string doubt_about(const JobOnNode& job, const Policy& policy) {
  if (count_of(job.run.tres, "node") > 1) {
    return "this node does not know all that the job held on the others";
  }
  if (job.run.state == kStopped && price_depends_on_stop(policy, job.run)) {
    return "the price depends on why the job was stopped, which this node does not know";
  }
  const Card* card = policy.billing->card_at(job.run.start);
  return !job.knows_licenses && card != nullptr && prices_licenses(*card) ? "this node does not know the job's licences"
                                                                          : "";
}

}  // namespace

Result<Receipt> describe_ended_job(const Host& host, const Policy* policy, const std::vector<RunRate>& rates,
                                   const TresCounts& held, Instant script_began, int wait_status) {
  auto job = read_job_on_node(host, held);
  if (!job) {
    return Error{"this node does not know what the job held"};
  }
  Run& local = job->run;
  local.start = std::min(local.start, script_began);
  local.elapsed = current_instant() - local.start;
  local.state = state_after(wait_status);
  if (const auto end = first_end_of(host); end && local.state == kStopped) {
    local.elapsed -=
        forgiven_time({"TIMEOUT", local.elapsed, std::chrono::round<std::chrono::minutes>(*end - local.start)});
  }

  const tg_step step = host.step();
  Receipt receipt{
      .job = step.is_array_task ? fmt::format("{}_{}", step.array_id, step.array_task) : std::to_string(step.job_id),
      .runs = {local}};
  const std::string lasting_doubt =
      std::ranges::all_of(rates, [](const RunRate& rate) { return rate.is_whole_price || !rate.per_hour; })
          ? ""
          : "a minimum, rounding or the way that the job ended may change the charge";
  if (policy == nullptr) {
    receipt.runs.front().tres = rates.front().tres;
  }
  if (!host.variable("SLURM_HET_SIZE").empty()) {
    receipt.doubt = "this node knows only the job's first component";
  } else {
    receipt.doubt = policy != nullptr ? doubt_about(*job, *policy) : lasting_doubt;
  }
  if (step.is_array_task || job->has_run_before) {
    return receipt;
  }
  const auto answer = run_in_subprocess([&] { return controllers_answer(host, step.job_id); }, kPatienceWithController);
  if (!answer) {
    host.log_info("tollgate: the receipt goes by what the node knows: " + answer.error().text());
  } else if (answer->front() == kResized) {
    receipt.doubt = "the job was resized, and this is what it held at first";
  } else if (answer->front() == kRequeued) {
    receipt.runs.front().state = kRequeued;
  } else {
    receipt.runs = runs_in(*answer, local);
    receipt.doubt = lasting_doubt;
  }
  return receipt;
}

}  // namespace tollgate::spank
