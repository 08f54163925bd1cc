#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "core/instant.h"

namespace tollgate {

/// What each user may use of something, such as the bytes of a log: a burst, which then grows back at a steady rate.
class UserQuota {
 public:
  UserQuota(std::int64_t burst, std::int64_t per_second) : burst_(burst), per_second_(per_second) {}

  /// A clock that is set back gives nothing, and one that is set forward no more than a burst.
  void refill(Instant now) {
    const std::int64_t seconds = std::clamp<std::int64_t>((now - refilled_).count(), 0, burst_);
    refilled_ = now;
    if (seconds == 0) {
      return;
    }
    for (auto& [uid, amount] : spent_) {
      amount -= seconds * per_second_;
    }
    std::erase_if(spent_, [](const auto& user) { return user.second <= 0; });
  }

  /// What uses it up may be of any size, so nothing has to be made to learn that it is left out.
  [[nodiscard]] bool has_some(std::uint32_t uid) const {
    const auto user = spent_.find(uid);
    return user == spent_.end() || user->second < burst_;
  }

  void spend(std::uint32_t uid, std::size_t amount) { spent_[uid] += static_cast<std::int64_t>(amount); }

 private:
  std::int64_t burst_;
  std::int64_t per_second_;
  Instant refilled_;
  /// Only users who have used some lately are here.
  std::map<std::uint32_t, std::int64_t> spent_;
};

}  // namespace tollgate
