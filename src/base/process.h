// This process's environment and clock.
#ifndef WF_BASE_PROCESS_H
#define WF_BASE_PROCESS_H

#include <stdint.h>

// An environment variable (on Windows, as UTF-8), or NULL if it is unset or empty.
const char *wf_setting(const char *name);

int64_t wf_process_id(void);
// Of a clock that never goes back.
int64_t wf_nanoseconds(void);

#endif
