// A result as text, in nested brackets. On a terminal a long one is abridged, unless `is_whole`.
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "output.h"

typedef enum print_style {
  IN_LINES, // one for each row
  ON_ONE_LINE,
  AS_JSON, // the same, with strings for what JSON has no numbers for, and never abridged
} print_style;

// To standard output, in lines.
void print_output(output *o, bool is_whole);
// For the caller to free.
char *format_output(output *o, print_style style, bool is_whole);

#endif
