#pragma once

// Only a trained engine has these: see packaging/training/. In any other both are null.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char tollgate_hot_code_begin[];
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char tollgate_hot_code_end[];

namespace tollgate {

/// The hook's code leaves the processor's caches between two jobs. Fetching it in order is several times quicker than
/// missing each line as the code reaches it.
inline void fetch_hot_code() {
  constexpr int kCacheLine = 64;
  for (const char* line = tollgate_hot_code_begin; line < &tollgate_hot_code_end[0]; line += kCacheLine) {
    __builtin_prefetch(line, 0, 2);
  }
}

}  // namespace tollgate
