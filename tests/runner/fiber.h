// Stacks and the switch between them. ucontext would make a system call at every switch.
#ifndef WF_TESTS_FIBER_H
#define WF_TESTS_FIBER_H

#include <stdint.h>

enum { WF_MAX_FIBERS = 16 * 1024 };

// Readies stack `index` to call `entry`, which must not return. NULL when memory has run out.
void *wf_fiber_start(uint32_t index, void (*entry)(void));
// Leaves the running stack's position in `from`, and continues at `to`.
void wf_fiber_switch(void **from, void *to);
// Clears what AddressSanitizer knows of a stack that was abandoned at `position`.
void wf_fiber_abandon(uint32_t index, void *position);

#endif
