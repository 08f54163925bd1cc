#include "job_submit/output/decision_queue.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tollgate {
namespace {

/// This many users fit into the second half of the queue.
constexpr std::size_t kSharesOfSecondHalf = 64;
/// No more memory than for this many is kept after a burst.
constexpr std::size_t kUsualBatch = 512;
constexpr std::size_t kBytesOfSlot = 2048;
constexpr int kIdleCallsOfUpdate = 3;

/// Calls `visit` with each list of notes, and the member that has a note's text.
template <typename Visit>
void for_each_list(LoggedDecision& decision, Visit visit) {
  visit(decision.findings, &Finding::message);
  visit(decision.rewrites, &JobChange::text);
  visit(decision.exceptions, &RuleNote::text);
}

template <typename Visit>
void for_each_request(LoggedDecision& decision, Visit visit) {
  const auto visit_any = [&](const std::unique_ptr<Request>& request) {
    if (request) {
      visit(*request);
    }
  };
  visit_any(decision.request);
  visit_any(decision.change);
  if (decision.comparison) {
    visit_any(decision.comparison->typed);
    visit_any(decision.comparison->now.job);
    visit_any(decision.comparison->alone.job);
  }
}

std::size_t bytes_of(const Request& request) {
  std::size_t bytes = 0;
  for_each_text(request, [&](const std::string& text, const MemberSpelling& /*spelling*/) { bytes += text.size(); });
  for_each_tres_item(request, [&](const TresItem& item) {
    bytes += sizeof item + item.kind.size() + item.name.size() + item.type.size();
  });
  return bytes;
}

/// About what its texts and lists have on the heap.
std::size_t bytes_of(LoggedDecision& decision) {
  constexpr std::size_t kBytesOfNote = 64;
  std::size_t bytes = decision.job_name.size() + decision.partition.size() + decision.account.size() +
                      (sizeof(std::uint32_t) * (decision.accepted_job_ids.size() + decision.refused_job_ids.size()));
  for_each_request(decision, [&](const Request& request) { bytes += bytes_of(request); });
  for_each_list(decision, [&](const auto& notes, auto text) {
    for (const auto& note : notes) {
      bytes += kBytesOfNote + (note.*text).size();
    }
  });
  return bytes;
}

/// For a text or a list. True if it was longer.
template <typename Items>
bool cut_to(std::size_t most, Items& items) {
  if (items.size() <= most) {
    return false;
  }
  items.resize(most);
  items.shrink_to_fit();
  return true;
}

bool shorten(Request& request) {
  bool was_cut = false;
  for_each_member([&]<typename T>(T Request::* member, const MemberSpelling& /*spelling*/) {
    if constexpr (std::same_as<T, Request::Text>) {
      was_cut |= request.*member && cut_to(kLongestLoggedText, *(request.*member));
    }
  });
  for (std::optional<TresList>* list : tres_lists(request)) {
    if (!*list) {
      continue;
    }
    was_cut |= cut_to(kMostLoggedItems, **list);
    for (TresItem& item : **list) {
      for (std::string* text : {&item.kind, &item.name, &item.type}) {
        was_cut |= cut_to(kLongestLoggedText, *text);
      }
    }
  }
  return was_cut;
}

[[gnu::cold, gnu::noinline]] void shorten(LoggedDecision& decision) {
  const auto cut = [&](std::string& text) {
    if (text.size() > kLongestLoggedText) {
      text = text.substr(0, kLongestLoggedText) + "...";
      text.shrink_to_fit();
      decision.shortened = true;
    }
  };
  for (std::string* text : {&decision.job_name, &decision.partition, &decision.account}) {
    cut(*text);
  }
  for_each_request(decision, [&](Request& request) { decision.shortened |= shorten(request); });
  for_each_list(decision, [&](auto& notes, auto text) {
    decision.shortened |= cut_to(kMostLoggedItems, notes);
    for (auto& note : notes) {
      cut(note.*text);
    }
  });
}

std::size_t slots_of(LoggedDecision& decision) {
  std::size_t bytes = bytes_of(decision);
  if (bytes > kLongestLoggedText) {
    shorten(decision);
    bytes = bytes_of(decision);
  }
  for_each_request(decision, [&](const Request& request) { bytes += sizeof request; });
  return 1 + (bytes / kBytesOfSlot);
}

bool is_same_note(const Finding& one, const Finding& other) { return one.kind == other.kind && one.rule == other.rule; }
bool is_same_note(const JobChange& one, const JobChange& other) { return one.rule == other.rule; }
bool is_same_note(const RuleNote& one, const RuleNote& other) { return one.rule == other.rule; }

template <typename Note>
void add_new_notes(std::vector<Note>& notes, std::vector<Note>& more) {
  for (Note& note : more) {
    const auto is_same = [&](const Note& other) { return is_same_note(note, other); };
    if (notes.size() <= kMostLoggedItems && std::ranges::none_of(notes, is_same)) {
      notes.push_back(std::move(note));
    }
  }
}

void add_job_id(LoggedDecision& update, const LoggedDecision& record) {
  if (record.accepted) {
    update.accepted_job_ids.push_back(record.job_id);
  } else {
    update.refused_job_ids.push_back(record.job_id);
  }
}

void join_record(LoggedDecision& update, LoggedDecision& record) {
  if (update.accepted_job_ids.empty() && update.refused_job_ids.empty()) {
    add_job_id(update, update);
  }
  add_job_id(update, record);
  if (update.accepted && !record.accepted) {
    update.accepted = false;
    update.job_id = record.job_id;
    std::swap(update.findings, record.findings);
    if (record.request) {
      std::swap(update.request, record.request);
    }
  }
  add_new_notes(update.findings, record.findings);
  add_new_notes(update.rewrites, record.rewrites);
  add_new_notes(update.exceptions, record.exceptions);
}

std::uint64_t microseconds_since_1970() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

DecisionQueue::DecisionQueue(std::size_t capacity) : capacity_(capacity), last_id_(microseconds_since_1970()) {}

bool DecisionQueue::push(LoggedDecision&& decision) {
  if (decision.request) {
    decision.request->script = {};
  }
  const std::lock_guard guard(mutex_);
  idle_calls_ = 0;
  if (decision.continues && open_update_) {
    join_record(*open_update_, decision);
    return true;
  }
  end_update();
  if (decision.hook == Hook::update && decision.whole_job_id != 0) {
    open_update_ = std::make_unique<LoggedDecision>(std::move(decision));
    return true;
  }
  return enqueue(std::move(decision));
}

bool DecisionQueue::enqueue(LoggedDecision&& decision) {
  const std::size_t slots = slots_of(decision);
  if (used_slots_ >= capacity_ / 2) {
    std::uint64_t& own = in_second_half_[decision.sender()];
    if (used_slots_ >= capacity_ || own >= capacity_ / 2 / kSharesOfSecondHalf) {
      ++lost_[decision.uid];
      return false;
    }
    own += slots;
  }
  used_slots_ += slots;
  decisions_.push_back(std::move(decision));
  return true;
}

void DecisionQueue::end_update() {
  if (open_update_) {
    enqueue(std::move(*open_update_));
    open_update_.reset();
  }
}

void DecisionQueue::end_idle_update(bool at_once) {
  const std::lock_guard guard(mutex_);
  idle_calls_ = std::min(idle_calls_ + 1, kIdleCallsOfUpdate);
  if (at_once || idle_calls_ == kIdleCallsOfUpdate) {
    end_update();
  }
}

bool DecisionQueue::link(std::uint64_t id, std::uint32_t component, std::uint32_t job_id) {
  const std::lock_guard guard(mutex_);
  const auto end = decisions_.rbegin() + std::ptrdiff_t(std::min(decisions_.size(), kUsualBatch));
  const auto found = std::find_if(decisions_.rbegin(), end, [&](const LoggedDecision& decision) {
    return decision.id == id && decision.component.value_or(0) == component;
  });
  if (found != end) {
    found->job_id = job_id;
  }
  return found != end;
}

void DecisionQueue::take(std::vector<LoggedDecision>& batch, std::chrono::steady_clock::time_point recent) {
  batch.clear();
  if (batch.capacity() > kUsualBatch) {
    batch.shrink_to_fit();
  }
  batch.reserve(kUsualBatch / 8);
  const std::lock_guard guard(mutex_);
  batch.swap(decisions_);
  in_second_half_.clear();
  const auto waiting = std::ranges::find_if(batch, [&](const LoggedDecision& it) {
    return it.began > recent && it.job_id == 0 && it.accepted && it.cluster && it.cluster->has_gate;
  });
  std::move(waiting, batch.end(), std::back_inserter(decisions_));
  batch.erase(waiting, batch.end());
  used_slots_ = 0;
  for (LoggedDecision& decision : decisions_) {
    used_slots_ += slots_of(decision);
  }
}

void DecisionQueue::count_as_lost(const Counts& counts) {
  const std::lock_guard guard(mutex_);
  for (const auto& [uid, count] : counts) {
    lost_[uid] += count;
  }
}

DecisionQueue::Counts DecisionQueue::take_lost() {
  const std::lock_guard guard(mutex_);
  return std::exchange(lost_, {});
}

}  // namespace tollgate
