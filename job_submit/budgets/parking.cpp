#include "job_submit/budgets/parking.h"

#include <fmt/format.h>

#include "state/parking_mark.h"

namespace tollgate {
namespace {

constexpr std::string_view kWaitsForFunds = "waits for funds: ";

std::string_view view_of(const char* text) { return text != nullptr ? text : ""; }

std::optional<ParkingMark> mark_of(const tg_queued_job& job) {
  if (job.mark != nullptr) {
    return parse_parking_mark(job.mark);
  }
  // Release 0.1.0 left only the reason with the jobs that it held.
  const std::string_view reason = view_of(job.reason);
  if (job.state == TG_HELD && reason.starts_with(kParkedReasonOpening)) {
    return ParkingMark{.text = reason.substr(kParkedReasonOpening.size())};
  }
  return std::nullopt;
}

}  // namespace

Parked parking_of(const tg_queued_job& job) {
  const auto mark = mark_of(job);
  if (!mark) {
    return Parked::no;
  }
  return mark->text.starts_with(kWaitsForFunds) ? Parked::for_funds : Parked::by_gate;
}

bool has_lost_reason(const tg_queued_job& job) {
  return job.mark == nullptr || !view_of(job.reason).starts_with(kParkedReasonOpening);
}

std::string_view cause_of_parking(const tg_queued_job& job) {
  const std::string_view text = mark_of(job).value_or(ParkingMark{}).text;
  return text.substr(text.starts_with(kWaitsForFunds) ? kWaitsForFunds.size() : 0);
}

void park(tg_record& job, Parked kind, std::string_view cause) {
  const tg_queued_job queued = slurm::plugin.describe_queued(&job);
  ParkingMark mark{queued.priority.value, queued.priority.is_set};
  if (queued.state == TG_HELD) {
    mark = mark_of(queued).value_or(ParkingMark{});
  }
  const std::string text = fmt::format("{}{}", kind == Parked::for_funds ? kWaitsForFunds : "", cause);
  mark.text = text;
  slurm::plugin.hold(&job, format_parking_mark(mark).c_str(), fmt::format("{}{}", kParkedReasonOpening, text).c_str());
}

void unpark(tg_record& job) {
  const ParkingMark mark = mark_of(slurm::plugin.describe_queued(&job)).value_or(ParkingMark{});
  slurm::plugin.release_hold(&job, {mark.priority, mark.is_set_priority});
}

}  // namespace tollgate
