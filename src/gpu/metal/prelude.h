// Opens every Metal kernel. The buffer indices are those that driver.c binds.
#include "warpfold/dialect.h"

#define WF_KERNEL(threads, min_blocks) [[max_total_threads_per_threadgroup(threads)]] kernel
#define WF_KERNEL_ARGUMENTS(type, name) constant type &name [[buffer(20)]]
#define WF_KERNEL_BUFFER(name, slot) , device wf_u8 *name [[buffer(slot)]]
