/* Preloaded, it stops the wall clock at the second in FIXED_TIME. */
#include <stdlib.h>
#include <time.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's own name is reserved
time_t time(time_t* also) {
  const char* text = getenv("FIXED_TIME");
  const time_t now = text != NULL ? strtoll(text, NULL, 10) : 0;
  if (also != NULL) {
    *also = now;
  }
  return now;
}
