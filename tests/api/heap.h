// Watches the allocations of all that is linked statically, through the linker's --wrap.
#ifndef WF_TESTS_API_HEAP_H
#define WF_TESTS_API_HEAP_H

#include <stdatomic.h>

extern atomic_long heap_requests;   // so far
extern atomic_long heap_failing;    // the request of this number fails; -1 for none
extern atomic_long heap_live_bytes; // allocated and not yet freed

#endif
