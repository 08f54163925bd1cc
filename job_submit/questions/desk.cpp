#include "job_submit/questions/desk.h"

#include <algorithm>

namespace tollgate {
namespace {

constexpr std::size_t kMostTickets = 128;
constexpr std::ptrdiff_t kMostTicketsOfUser = 4;
/// About what Slurm spends on a request outside the hook, and on those that an answering command makes.
constexpr std::chrono::microseconds kSlurmsPart{2'000};
constexpr std::chrono::microseconds kCommandsRequests{10'000};

}  // namespace

bool QuestionDesk::admits(std::uint32_t uid, Instant now) {
  const std::lock_guard guard(mutex_);
  hook_time_.refill(now);
  return hook_time_.has_some(uid);
}

void QuestionDesk::note_hook_time(std::uint32_t uid, std::chrono::microseconds time) {
  const std::lock_guard guard(mutex_);
  hook_time_.spend(uid, static_cast<std::size_t>((time + kSlurmsPart).count()));
}

std::optional<std::string> QuestionDesk::ask(std::uint32_t uid, const std::string& ticket, std::size_t piece,
                                             Instant now, const std::function<Work()>& make) {
  const std::lock_guard guard(mutex_);
  const auto same =
      std::ranges::find_if(tickets_, [&](const Ticket& it) { return it.uid == uid && it.name == ticket; });
  if (same == tickets_.end()) {
    if (piece > 0) {  // the rest of a new answer would not fit what the asker has
      throw Failure("the controller has dropped the rest of its answer; ask again");
    }
    if (tickets_.size() < kMostTickets && std::ranges::count(tickets_, uid, &Ticket::uid) < kMostTicketsOfUser) {
      tickets_.push_back({uid, ticket, std::make_shared<const Work>(make()), now});
      hook_time_.spend(uid, static_cast<std::size_t>(kCommandsRequests.count()));
    }
    return std::nullopt;
  }
  same->asked = now;
  if (piece >= same->pieces.size()) {
    return std::nullopt;
  }
  std::string text = same->pieces[piece];
  if (piece + 1 == same->pieces.size()) {
    tickets_.erase(same);
  }
  return text;
}

std::shared_ptr<const QuestionDesk::Work> QuestionDesk::take_next(Instant now) {
  const std::lock_guard guard(mutex_);
  command_time_.refill(now);
  tickets_.remove_if([&](const Ticket& it) {
    return it.stage != Stage::running && std::chrono::abs(now - it.asked) > kAbandonedAfter;
  });
  std::vector<std::uint32_t> served;
  for (const Ticket& ticket : tickets_) {
    if (ticket.stage == Stage::running) {
      served.push_back(ticket.uid);
    }
  }
  const auto next = std::ranges::find_if(tickets_, [&](const Ticket& it) {
    return it.stage == Stage::waiting && std::ranges::count(served, it.uid) == 0 && command_time_.has_some(it.uid);
  });
  if (next == tickets_.end() || served.size() >= kMostRunning) {
    return nullptr;
  }
  next->stage = Stage::running;
  return next->work;
}

void QuestionDesk::answer(const std::shared_ptr<const Work>& work, Names pieces, std::chrono::microseconds cpu_time) {
  const std::lock_guard guard(mutex_);
  Ticket& ticket = *std::ranges::find(tickets_, work, &Ticket::work);
  ticket.stage = Stage::answered;
  ticket.pieces = std::move(pieces);
  if (!work->question.asker.is_operator) {
    command_time_.spend(ticket.uid, static_cast<std::size_t>(cpu_time.count()));
  }
}

}  // namespace tollgate
