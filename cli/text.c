#include "text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void append(char *text, size_t size, const char *format, ...) {
  size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, size - used, format, arguments);
  va_end(arguments);
}

void append_list(char *text, size_t size, const int64_t *values, int count, const char *separator) {
  for (int i = 0; i < count; i++) append(text, size, "%s%" PRId64, i ? separator : "", values[i]);
}

static bool matches_here(const char *pattern, const char *name) {
  for (; *pattern && *pattern != ','; pattern++, name++) {
    if (*pattern == '$') return *name == 0;
    if (*pattern == '*')
      return matches_here(pattern + 1, name) || (*name && matches_here(pattern, name + 1));
    if (*pattern != *name) return false;
  }
  return true;
}

bool matches_any(const char *patterns, const char *name) {
  for (const char *pattern = patterns;; pattern++) {
    if (*pattern == '^' && matches_here(pattern + 1, name)) return true;
    for (const char *at = name; *at; at++)
      if (matches_here(pattern, at)) return true;
    pattern = strchr(pattern, ',');
    if (!pattern) return false;
  }
}
