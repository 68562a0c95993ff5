#include "base/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "base/windows/win32.h"

typedef struct kept_value {
  struct kept_value *next;
  char text[];
} kept_value;

// Values last as long as the process, as getenv's do, so each is kept once.
static const char *keep(const char *text) {
  static wf_mutex lock = WF_MUTEX_INIT;
  static kept_value *values;
  wf_lock(&lock);
  kept_value *value = values;
  while (value && strcmp(value->text, text) != 0) value = value->next;
  if (!value && (value = malloc(sizeof *value + strlen(text) + 1))) {
    memcpy(value->text, text, strlen(text) + 1);
    value->next = values;
    values = value;
  }
  wf_unlock(&lock);
  return value ? value->text : NULL;
}

const char *wf_setting(const char *name) {
  wchar_t key[64];
  if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, key, sizeof key / sizeof *key)) return NULL;
  size_t count = GetEnvironmentVariableW(key, NULL, 0);
  if (count <= 1) return NULL;
  // Not from the caller's allocator: if that failed, a setting would silently be ignored.
  wchar_t *wide = calloc(count, sizeof *wide + 3);
  if (!wide) return NULL;
  char *text = (char *)(wide + count);
  GetEnvironmentVariableW(key, wide, (DWORD)count);
  const char *value = wf_narrow(wide, text, 3 * count) && *text ? keep(text) : NULL;
  free(wide);
  return value;
}

int64_t wf_process_id(void) { return GetCurrentProcessId(); }

int64_t wf_nanoseconds(void) {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * 1000000000 +
         ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}
