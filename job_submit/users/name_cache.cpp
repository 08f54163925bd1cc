#include "job_submit/users/name_cache.h"

#include <algorithm>

namespace tollgate {

NameCache::NameCache(Resolve resolve, Clock::duration fresh) : resolve_(std::move(resolve)), fresh_(fresh) {}

std::shared_ptr<const UnixUser> NameCache::find(std::uint32_t uid) {
  const std::lock_guard guard(mutex_);
  CachedUser& entry = entries_[uid];
  const Clock::duration fresh = entry.user ? fresh_ : std::min<Clock::duration>(fresh_, std::chrono::seconds(1));
  if (entry.step <= CachedUser::Step::queued && entry.asked < Clock::now() - fresh) {
    entry.step = CachedUser::Step::urgent;
    queue_.push_front(uid);
    queued_.notify_one();
  }
  return entry.user;
}

void NameCache::fill_in_name(std::string& name, std::uint32_t uid) {
  if (!name.empty()) {
    return;
  }
  if (const auto user = find(uid)) {
    name = user->name;
  }
}

void NameCache::warm(std::span<const std::uint32_t> uids, Clock::duration age) {
  const auto due = Clock::now() - age;
  const std::lock_guard guard(mutex_);
  for (const std::uint32_t uid : uids) {
    entries_.try_emplace(uid);
  }
  for (auto& [uid, entry] : entries_) {
    if (entry.step == CachedUser::Step::idle && entry.asked < due) {
      entry.step = CachedUser::Step::queued;
      queue_.push_back(uid);
    }
  }
  queued_.notify_all();
}

UnixUsers NameCache::answers() const {
  std::vector<UnixUsers::value_type> known;
  {
    const std::lock_guard guard(mutex_);
    known.reserve(entries_.size());
    for (const auto& [uid, entry] : entries_) {
      if (entry.user) {
        known.emplace_back(uid, entry.user);
      }
    }
  }
  return {known.begin(), known.end()};
}

void NameCache::restore(const UnixUsers& users) {
  const std::lock_guard guard(mutex_);
  for (const auto& [uid, user] : users) {
    CachedUser& entry = entries_[uid];
    if (!entry.user) {
      entry.user = user;
    }
  }
}

void NameCache::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    queued_.wait(lock, [&] { return stopped_ || !queue_.empty(); });
    if (stopped_) {
      return;
    }
    const std::uint32_t uid = queue_.front();
    queue_.pop_front();
    CachedUser& entry = entries_[uid];
    if (entry.step == CachedUser::Step::idle || entry.step == CachedUser::Step::running) {
      continue;  // it was in the queue twice, having become urgent
    }
    entry.step = CachedUser::Step::running;
    lock.unlock();
    std::shared_ptr<const UnixUser> user;
    try {
      user = resolve_(uid);
    } catch (const std::exception&) {
      user = nullptr;
    }
    lock.lock();
    changes_ += user && (!entry.user || *entry.user != *user) ? 1 : 0;
    entry = {user ? std::move(user) : entry.user, Clock::now(), CachedUser::Step::idle};
  }
}

void NameCache::stop() {
  const std::lock_guard guard(mutex_);
  stopped_ = true;
  queued_.notify_all();
}

}  // namespace tollgate
