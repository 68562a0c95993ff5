// Memory between pages that may not be accessed.
#ifndef WF_TESTS_CPU_GUARDED_H
#define WF_TESTS_CPU_GUARDED_H

#include <sys/mman.h>

#include "../api/harness.h"

enum { ROOM = 8 << 20, GUARD = 1 << 16 };

// Memory for `bytes` that ends, or else begins, at a guard.
static inline char *guarded(char *room, size_t bytes) {
  return random_bits() % 4 ? room + ROOM - bytes : room;
}

static inline char *make_room(void) {
  char *pages = mmap(NULL, ROOM + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + GUARD, ROOM, PROT_READ | PROT_WRITE) == 0);
  return pages + GUARD;
}

#endif
