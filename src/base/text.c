#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

// Makes room for `more` characters and the NUL after them.
static bool reserve(wf_text *text, size_t more) {
  if (text->failed) return false;
  size_t needed = text->length + more + 1;
  if (needed <= text->capacity) return true;
  size_t capacity = needed < 128 ? 256 : 2 * needed;
  char *chars = wf_malloc(capacity);
  text->failed = !chars;
  if (!chars) return false;
  if (text->chars) memcpy(chars, text->chars, text->length + 1);
  wf_free(text->chars);
  text->chars = chars;
  text->capacity = capacity;
  return true;
}

void wf_text_append(wf_text *text, const char *chars, size_t length) {
  if (!reserve(text, length)) return;
  if (length) memcpy(text->chars + text->length, chars, length);
  text->length += length;
  text->chars[text->length] = '\0';
}

int wf_text_print(wf_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (length < 0) text->failed = true;
  if (!reserve(text, (size_t)length)) return 0;
  va_start(arguments, format);
  text->length +=
      (size_t)vsnprintf(text->chars + text->length, (size_t)length + 1, format, arguments);
  va_end(arguments);
  return length;
}

void wf_text_free(wf_text *text) {
  wf_free(text->chars);
  *text = (wf_text){0};
}

char *wf_text_export(const wf_text *text) {
  char *copy = malloc(text->length + 1);
  return copy ? memcpy(copy, text->chars, text->length + 1) : NULL;
}

static int lower_case(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

bool wf_same_name_n(const char *text, size_t length, const char *name) {
  size_t i = 0;
  while (i < length && name[i] && lower_case(text[i]) == lower_case(name[i])) i++;
  return i == length && !name[i];
}

bool wf_same_name(const char *text, const char *name) {
  return wf_same_name_n(text, strlen(text), name);
}
