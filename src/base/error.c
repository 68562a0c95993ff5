#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Long enough for a compiler's first screen of errors. Failing must not need memory.
#define MESSAGE_BYTES 4096

static _Thread_local char message[MESSAGE_BYTES];

wf_status wf_fail(wf_status status, const char *format, ...) {
  char formatted[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  if (vsnprintf(formatted, sizeof formatted, format, arguments) < 0) formatted[0] = '\0';
  va_end(arguments);
  memcpy(message, formatted, strlen(formatted) + 1);
  return status;
}

const char *wf_last_error(void) { return message; }

wf_status wf_set_last_error(wf_status status, const char *text) {
  return wf_fail(status, "%s", text ? text : "");
}

const char *wf_status_name(wf_status status) {
  switch (status) {
  case WF_OK: return "ok";
  case WF_INVALID: return "invalid argument";
  case WF_UNSUPPORTED: return "unsupported";
  case WF_UNAVAILABLE: return "unavailable";
  case WF_OUT_OF_MEMORY: return "out of memory";
  case WF_DEVICE_FAULT: return "device fault";
  case WF_COMPILE_ERROR: return "compile error";
  case WF_INTERRUPTED: return "interrupted";
  }
  return "unknown status";
}

wf_status wf_refuse_left_out(const char *what, const char *option) {
  return wf_fail(WF_UNSUPPORTED, "this build of warpfold leaves out %s: see its option %s", what,
                 option);
}
