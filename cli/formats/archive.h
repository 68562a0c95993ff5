// A file of named arrays: safetensors, or NumPy's .npz. Nothing in one is trusted. A function that
// returns false leaves the reason in `why`, as text that is safe to print.
#ifndef CLI_FORMATS_ARCHIVE_H
#define CLI_FORMATS_ARCHIVE_H

#include "formats/npy.h"
#include "storage.h"
#include "text.h"

typedef enum archive_format { NOT_AN_ARCHIVE, SAFETENSORS, NPZ } archive_format;

typedef struct member {
  char *name;
  int64_t start, stored_bytes; // in the file. Of a zip, `start` is that of the local header
  union {
    struct {
      char type[16];
      int rank;
      int64_t *shape;
    } tensor;
    struct {
      int64_t bytes; // of the .npy
      uint32_t checksum;
      int method, flags;
      bool is_npy;
    } zipped;
  };
} member;

typedef struct archive {
  archive_format format;
  storage file;
  member *members; // in the order of the file
  int64_t count;
  char why[600];
} archive;

typedef enum member_outcome {
  MEMBER_READ,
  MEMBER_FOREIGN, // it holds something that cannot be reduced, and the others may still be read
  MEMBER_DAMAGED,
} member_outcome;

// By a file's first bytes.
archive_format archive_format_of(const unsigned char *bytes, size_t size);
// Fills in the members from `format` and `file`.
bool list_members(archive *a);
// `raw` is as for npy_read_header. The caller releases `elements` if the member is read, and before
// the archive.
member_outcome read_member(archive *a, const member *m, wf_dtype raw, npy_header *header,
                           storage *elements);
void release_archive(archive *a);

// ---- For the two formats ----

bool list_safetensors(archive *a);
bool list_zip(archive *a);
member_outcome read_tensor(archive *a, const member *m, npy_header *header, storage *elements);
member_outcome read_zipped(archive *a, const member *m, wf_dtype raw, npy_header *header,
                           storage *elements);

member *add_member(archive *a, const char *name, size_t length);
// Sets `why`, with the member's name in front unless that is NULL, and returns false.
bool refuse_archive(archive *a, const member *m, const char *format, ...) PRINTF_LIKE(3);

#endif
