#include "slurm/throttle.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/text.h"
#include "slurm/option_channel.h"
#include "slurm/user_options.h"

namespace tollgate::slurm {
namespace {

/// As Slurm reads it, into an int; 0 is none.
std::uint32_t throttle_after_mark(const char* array) {
  const char* mark = std::strchr(array, '%');
  return mark == nullptr ? 0 : std::max(static_cast<int>(std::strtol(mark + 1, nullptr, 10)), 0);
}

std::string throttle_entry(std::uint32_t throttle) { return fmt::format("{}={}", kThrottleVariable, throttle); }

}  // namespace

void keep_throttle(tg_request& message) {
  if (message.array != nullptr) {
    plugin.add_entry(&message.spank_env, throttle_entry(throttle_after_mark(message.array)).c_str());
  }
}

ThrottleUpdate::ThrottleUpdate(tg_request& message, tg_record& job) : message_(&message), sent_(message.array) {
  const tg_array array = plugin.array_of(&job);
  head_ = array.head;
  std::string asked;
  if (sent_ != nullptr && head_ != nullptr) {
    // An array that an older release admitted has none kept, so its first change stands.
    const auto kept = parse_integer(kept_with(*head_, kThrottleVariable).value_or(""));
    const auto old = static_cast<std::uint32_t>(kept.value_or(array.throttle));
    // Slurm passes the head first, unless that has ended. By the other tasks' turn the throttle is already set.
    if (head_ == &job || old != array.throttle) {
      asked = fmt::format("%{}", array.throttle);
      plugin.set_throttle(head_, old);
    }
  }
  message.array = nullptr;
  plugin.assign(&message.array, asked.empty() ? nullptr : asked.c_str());
}

ThrottleUpdate::~ThrottleUpdate() {
  plugin.assign(&message_->array, nullptr);
  message_->array = sent_;
}

void ThrottleUpdate::apply() const {
  if (head_ != nullptr && message_->array != nullptr) {
    const std::uint32_t throttle = throttle_after_mark(message_->array);
    plugin.put_spank_env(head_, throttle_entry(throttle).c_str());
    plugin.set_throttle(head_, throttle);
  }
}

}  // namespace tollgate::slurm
