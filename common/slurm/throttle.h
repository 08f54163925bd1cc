#pragma once

#include "slurm/plugin.h"

// Slurm applies ArrayTaskThrottle before it calls the hook, forgets the old value, and undoes nothing on a refusal. So
// the throttle that was last admitted is kept with the array.
namespace tollgate::slurm {

/// Keeps a new array's throttle with the job. It is to be called after any rewrite.
void keep_throttle(tg_request& message);

/// While this lives, the array has its old throttle again and the message has the new one as `%N`, like any change that
/// is still to be made. Under the job write lock.
class ThrottleUpdate {
 public:
  ThrottleUpdate(tg_request& message, tg_record& job);
  ThrottleUpdate(const ThrottleUpdate&) = delete;
  ThrottleUpdate& operator=(const ThrottleUpdate&) = delete;
  ~ThrottleUpdate();

  /// Gives the array the throttle that the message now has, if it has one.
  void apply() const;

 private:
  tg_request* message_;
  /// Null for a job that is no array.
  tg_record* head_ = nullptr;
  char* sent_;
};

}  // namespace tollgate::slurm
