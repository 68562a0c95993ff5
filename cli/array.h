// An input of the command: a .npy file, an array of an archive, or only its type and shape.
#ifndef CLI_ARRAY_H
#define CLI_ARRAY_H

#include "formats/archive.h"

typedef struct array {
  wf_dtype dtype;
  int element_bytes; // in `data`: more than those of `dtype` where integers serve as bools
  bool is_swapped, is_raw;
  dense_layout layout;
  storage data; // has no name where the array has no data
  const char *name;
  int source;              // the open .npy file or pipe, just past the array; else -1
  archive *archive;        // that it lies in, if it has opened that itself
  const char *member_name; // there
} array;

// "-" is standard input, and FILE:NAME an array of an archive. `raw` is the type of raw bytes, or
// WF_NO_DTYPE. These die of a bad file.
void load_array(const char *path, wf_dtype raw, array *a);
// The same, but of an archive with no NAME it only sets `archive`, and leaves the array no data.
void open_array(const char *path, wf_dtype raw, array *a);
// Goes on from there to the array of this name, or for NULL to the only one.
void choose_member(const char *name, wf_dtype raw, array *a);
// False if the member is no array of numbers, with the reason in the archive's `why`.
bool load_member(archive *from, const member *m, wf_dtype raw, array *a);
// Dies if another array follows. Several may come down one pipe, so call it when all are loaded.
void require_end(const array *a);
// Also takes DTYPE:SHAPE[:F], such as bf16:1..8,50257, which gives no data. A range takes its
// `step`th length. Returns how many steps the ranges have, or 0 where there is none.
int64_t describe_array(const char *text, wf_dtype raw, int64_t step, array *a);
void release_array(array *a);

static inline bool has_data(const array *a) { return a->data.name != NULL; }
// Element `index` of an array of signed integers.
int64_t integer_at(array *a, int64_t index);
// Reverses the bytes of each real number of these elements.
void swap_bytes(wf_dtype dtype, unsigned char *elements, int64_t count);

#endif
