// An input of the command: a .npy file, or only its type and shape.
#ifndef CLI_ARRAY_H
#define CLI_ARRAY_H

#include "view.h"

typedef struct array {
  wf_dtype dtype; // WF_NO_DTYPE for one that is absent
  bool is_fortran, is_swapped;
  view view;
  const unsigned char *data;
  unsigned char *memory; // mapped or allocated
  size_t mapped_bytes;   // 0 if allocated
} array;

// Maps a file, or reads a pipe to the array's end. "-" is standard input. Dies of a bad file.
void load_array(const char *path, array *a);
// Also takes DTYPE:SHAPE[:F], such as bf16:1..8,50257, which gives no data. A range takes its
// `step`th length. Returns how many steps the ranges have, or 0 where there is none.
int64_t describe_array(const char *text, int64_t step, array *a);
void release_array(array *a);

// Axis `axis` of the input, from `start` on. An array that is broadcast along it stays whole.
typedef struct band {
  int rank, axis; // of the input; a negative axis takes everything
  int64_t start, length;
} band;

// Where a device can read a band of an array: in place, or in a copy.
typedef struct staged {
  view view;
  wf_tensor tensor;
  void *copy;
} staged;

// NULL for an absent array. `s` starts as zeros, and its copy serves again for a band that is no
// longer than the first.
const wf_tensor *stage(wf_device *device, const array *a, band b, staged *s);
void unstage(wf_device *device, staged *s);

#endif
