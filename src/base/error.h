// The thread's error message, behind wf_last_error.
#ifndef WF_BASE_ERROR_H
#define WF_BASE_ERROR_H

#include <warpfold.h>

#include "base/text.h"

// Sets the message and returns `status`. An argument may be the message that it replaces.
WF_PRINTF_LIKE(2, 3) wf_status wf_fail(wf_status status, const char *format, ...);

// For what this build leaves out. `option` is the build's option that would bring it back.
wf_status wf_refuse_left_out(const char *what, const char *option);

#define WF_TRY(call)                    \
  do {                                  \
    wf_status tried_ = (call);          \
    if (tried_ != WF_OK) return tried_; \
  } while (0)

#endif
