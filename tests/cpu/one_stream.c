// Linked with layouts.c, this has its problems read in the order of memory, as only large ones on
// some processors are.
#include <stdint.h>

#include "../api/harness.h"

static bool was_asked;

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for a replacement
bool __wrap_wf_cpu_prefers_one_stream(int64_t bytes) { return was_asked = true; }

__attribute__((destructor)) static void check_replacement(void) { CHECK(was_asked); }
