// The machine, as far as this process may use it.
#ifndef WF_BASE_MACHINE_H
#define WF_BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

// The processors in its affinity mask, or fewer if a control group limits its CPU time.
int wf_usable_processors(void);

// The tightest CPU quota, rounded up to processors, of the control groups that the file
// `membership` lists and that are mounted under `mount`; 0 if there is none. Not on Windows.
int wf_cpu_quota(const char *membership, const char *mount);

// "CPU" where the system does not tell.
void wf_processor_model(char *model, size_t size);
uint64_t wf_memory_bytes(void);
// The system and the architecture, which compiled code is tied to.
void wf_print_platform(wf_text *text);

// Asks for huge pages, which take fewer faults and translations. `data` is aligned to one.
#define WF_HUGE_PAGE_BYTES ((size_t)2 << 20)
void wf_prefer_huge_pages(void *data, size_t bytes);

#endif
