#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "core/text.h"

namespace tollgate {

struct UnixUser {
  std::string name;
  /// The primary one first.
  Names groups;

  bool operator==(const UnixUser&) const = default;
};

using UnixUsers = std::map<std::uint32_t, std::shared_ptr<const UnixUser>>;

/// What the name service last said of each user. Only `serve` ever waits for it.
class NameCache {
 public:
  /// Null where the name service knows no such user, or fails.
  using Resolve = std::function<std::shared_ptr<const UnixUser>(std::uint32_t uid)>;
  using Clock = std::chrono::steady_clock;

  /// A user whom a rule asks about is looked up again in the background if the answer is older than `fresh`.
  explicit NameCache(Resolve resolve, Clock::duration fresh = std::chrono::seconds(30));

  /// Null until there has been an answer. An old answer stands for as long as no newer one comes.
  [[nodiscard]] std::shared_ptr<const UnixUser> find(std::uint32_t uid);
  /// Slurm often has no name for a job's owner. An empty `name` becomes the user's, if that is known.
  void fill_in_name(std::string& name, std::uint32_t uid);

  /// Queues, behind those whom a rule asked about, these users and all known ones, unless looked up within `age`.
  void warm(std::span<const std::uint32_t> uids, Clock::duration age);

  [[nodiscard]] UnixUsers answers() const;
  /// Grows whenever an answer differs from the last.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  /// Takes an earlier process's answers for users who have none. They count as old.
  void restore(const UnixUsers& users);

  /// Answers queued look-ups until `stop`. Run by several threads, one stalled look-up holds up no other.
  void serve();
  void stop();

 private:
  struct CachedUser {
    std::shared_ptr<const UnixUser> user;
    Clock::time_point asked = Clock::time_point::min();
    enum class Step : std::uint8_t { idle, queued, urgent, running } step = Step::idle;
  };

  Resolve resolve_;
  Clock::duration fresh_;
  std::atomic<std::uint64_t> changes_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable queued_;
  std::unordered_map<std::uint32_t, CachedUser> entries_;
  std::deque<std::uint32_t> queue_;
  bool stopped_ = false;
};

}  // namespace tollgate
