// Where a result goes: a .npy file that appears whole or not at all, or text on standard output.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

#include "formats/npy.h"
#include "storage.h"

#define MAX_OUTPUTS 16
#define MAX_STATISTICS 4
#define MAX_FILES (2 * MAX_OUTPUTS + MAX_STATISTICS) // an operation may have a second output

typedef struct output {
  npy_header header;
  dense_layout layout; // the header's, with the input's rank
  const char *path;    // NULL for text, and "-" for a .npy on standard output
  // The file under its temporary name, or the elements that wait to be printed or sent.
  storage elements;
  char *final_path, *temporary_path;
  // A pipe or a device, which takes the elements only in order.
  FILE *stream;
  int64_t sent_bytes;
} output;

// Whether both name one file, which need not exist yet.
bool is_same_path(const char *a, const char *b);
// Takes the header, the layout and the path from `o`.
void open_output(output *o);
// The packed elements of one part. Parts may come in any order.
void write_output(output *o, const box *part, const void *elements);
// Renames the files into place once every one of them is complete.
void commit_outputs(output *outputs, int count);
void release_output(output *o);

#endif
