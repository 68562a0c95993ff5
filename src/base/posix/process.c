#include "base/process.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

const char *wf_setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

int64_t wf_process_id(void) { return getpid(); }

int64_t wf_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
