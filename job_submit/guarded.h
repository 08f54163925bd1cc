#pragma once

#include <mutex>
#include <utility>

namespace tollgate {

/// A value that can be reached only under its mutex. `guarded->call()` holds that for the one statement.
template <typename T>
class Guarded {
 public:
  class Access {
   public:
    explicit Access(Guarded& guarded) : lock_(guarded.mutex_), value_(&guarded.value_) {}
    T* operator->() const { return value_; }
    T& operator*() const { return *value_; }

   private:
    std::unique_lock<std::mutex> lock_;
    T* value_;
  };

  [[nodiscard]] Access lock() { return Access(*this); }
  Access operator->() { return lock(); }

 private:
  std::mutex mutex_;
  T value_;
};

}  // namespace tollgate
