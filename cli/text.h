// Building and matching strings.
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_at) WF_PRINTF_LIKE(format_at, (format_at) + 1)

// Adds to a string, as far as it fits.
void append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
void append_list(char *text, size_t size, const int64_t *values, int count, const char *separator);

// Adds text from a file so that it cannot steer a terminal: controls, marks of direction and what
// is not UTF-8 become escapes such as \u001b. `as_json` makes it a string of JSON, in quotes.
void print_safely(wf_text *to, const char *text, bool as_json);
// The same for a message, cut short if it is long.
typedef struct safe_text {
  char chars[164];
} safe_text;
safe_text short_text(const char *text);

// Ends the first field of `*rest` at `separator`, and moves on. NULL after the last.
char *next_field(char **rest, char separator);

// Whether one of the comma-separated patterns is in `name`. * matches any text, and ^ and $ the
// name's ends.
bool matches_any(const char *patterns, const char *name);

#endif
