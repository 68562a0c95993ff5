// Other programs, such as the C compiler.
#ifndef WF_BASE_PROGRAM_H
#define WF_BASE_PROGRAM_H

#include <warpfold.h>

#include "base/file.h"

typedef struct wf_program_file {
  char path[WF_PATH_BYTES];
  char version[64]; // the file's size and date, which tell versions apart without starting it
} wf_program_file;

#ifdef _WIN32
#define WF_C_COMPILER "gcc"
#else
#define WF_C_COMPILER "cc"
#endif

// `name` is a path, or is looked for on PATH.
bool wf_program_find(const char *name, wf_program_file *found);

// Runs `command` (a path and its arguments, up to a NULL) to its end, with what it prints in the
// file `log`. `succeeded` is also true if the process ignores its children, and so cannot tell.
wf_status wf_program_run(const char *const *command, const char *log, bool *succeeded);

#endif
