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

// The length of the UTF-8 sequence at `at`, or 0 if there is none.
static int decode(const unsigned char *at, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const int length = *at < 0x80   ? 1
                     : *at < 0xc0 ? 0
                     : *at < 0xe0 ? 2
                     : *at < 0xf0 ? 3
                     : *at < 0xf8 ? 4
                                  : 0;
  *code = length == 1 ? *at : *at & 0x7fu >> length;
  for (int i = 1; i < length; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    *code = *code << 6 | (at[i] & 0x3fu);
  }
  return *code >= least[length] && *code <= 0x10ffff && *code >> 11 != 0xd800 >> 11 ? length : 0;
}

static bool is_control(uint32_t code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
         (code >= 0x200b && code <= 0x200f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2060 && code <= 0x206f) || code == 0xfeff;
}

void print_safely(wf_text *to, const char *text, bool as_json) {
  wf_text_print(to, "%s", as_json ? "\"" : "");
  for (int length; *text; text += length ? length : 1) {
    uint32_t code;
    length = decode((const unsigned char *)text, &code);
    if (!length || is_control(code))
      wf_text_print(to, "\\u%04x", length ? (unsigned)code : 0xfffdu);
    else
      wf_text_print(to, "%s%.*s", code == '\\' || (code == '"' && as_json) ? "\\" : "", length,
                    text);
  }
  wf_text_print(to, "%s", as_json ? "\"" : "");
}

safe_text short_text(const char *text) {
  safe_text cut;
  wf_text whole = {0};
  print_safely(&whole, text, false);
  size_t length = whole.length < sizeof cut.chars ? whole.length : sizeof cut.chars - 4;
  while (length < whole.length && (whole.chars[length] & 0xc0) == 0x80) length--;
  snprintf(cut.chars, sizeof cut.chars, "%.*s%s", (int)length, whole.chars ? whole.chars : "",
           length < whole.length ? "..." : "");
  wf_text_free(&whole);
  return cut;
}
