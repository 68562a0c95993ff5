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

// One pattern, up to a comma. On a mismatch, the latest * takes one more character.
static bool matches(const char *pattern, const char *name) {
  const char *after_star = *pattern == '^' ? NULL : pattern, *retry = name;
  pattern += *pattern == '^';
  while (*pattern && *pattern != ',' && !(*pattern == '$' && !*name)) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = name;
    } else if (*pattern == *name) {
      pattern++;
      name++;
    } else if (after_star && *retry) {
      pattern = after_star;
      name = ++retry;
    } else {
      return false;
    }
  }
  return true;
}

bool matches_any(const char *patterns, const char *name) {
  for (const char *pattern = patterns; !matches(pattern, name); pattern++) {
    pattern = strchr(pattern, ',');
    if (!pattern) return false;
  }
  return true;
}

char *next_field(char **rest, char separator) {
  char *field = *rest;
  if (field && (*rest = strchr(field, separator))) *(*rest)++ = '\0';
  return field;
}
