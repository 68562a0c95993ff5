// Where a result goes: a .npy file that appears whole or not at all, or text on standard output.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

#include "npy.h"

#define MAX_OUTPUTS 16

typedef struct output {
  npy_header header;
  const char *path; // NULL for text, and "-" for a .npy on standard output
  FILE *file;
  char *final_path, *temporary_path; // NULL where the path is a pipe or a device
  unsigned char *elements;           // for text
  size_t written;
} output;

// Whether both name one file, which need not exist yet.
bool is_same_path(const char *a, const char *b);
// Takes the header and the path from `o`.
void open_output(output *o);
// The next elements, in the header's order.
void write_output(output *o, const void *bytes, size_t size);
// Renames the files into place once every one of them is complete.
void commit_outputs(output *outputs, int count);

// In nested brackets. `abridged` leaves out the middle of long axes.
void print_elements(const npy_header *header, const unsigned char *elements, bool abridged);

#endif
