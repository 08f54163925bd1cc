#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/request.h"

namespace tollgate {

/// What the gate has stopped. Under preemption each try costs a victim, so none is tried again in the same form. It is
/// for one thread at a time.
class StoppedJobs {
 public:
  void note(std::uint32_t id, Request job, std::string policy_hash, std::string cause);
  void forget(std::uint32_t id) { stops_.erase(id); }
  template <typename IsGone>
  void forget_if(IsGone is_gone) {
    std::erase_if(stops_, [&](const auto& stop) { return is_gone(stop.first); });
  }

  /// Why it was stopped, unless the policy or something that bears on its allocation has changed since.
  [[nodiscard]] std::optional<std::string> lasting_cause(std::uint32_t id, const Request& job,
                                                         const std::string& policy_hash) const;

 private:
  struct Stop {
    Request job;
    std::string policy_hash;
    std::string cause;
  };

  std::unordered_map<std::uint32_t, Stop> stops_;
};

}  // namespace tollgate
