// Bytes that may be more than memory holds: a part of a file, mapped a window at a time, or memory.
#ifndef CLI_STORAGE_H
#define CLI_STORAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct storage {
  const char *name; // for messages; NULL for none at all
  int file;         // -1 for memory
  bool is_borrowed; // the file or the memory is another storage's
  int64_t start, size;
  unsigned char *window; // all of the memory, or what is mapped of the file
  int64_t window_start, window_end;
} storage;

// `size` bytes of an open file, from `start` on. The storage takes the file over.
storage file_storage(const char *name, int file, int64_t start, int64_t size);
// In a temporary file with no name.
storage temporary_storage(const char *name, int64_t size);
// In memory if that has room to spare, and else the same.
storage scratch_storage(const char *name, int64_t size);
// Borrows some of `whole`, which must outlive it.
storage part_of_storage(const storage *whole, int64_t start, int64_t size);
void release_storage(storage *s);

// Valid until the next read. These die where they fail.
const unsigned char *read_storage(storage *s, int64_t at, int64_t size);
void write_storage(storage *s, int64_t at, const void *bytes, int64_t size);

#endif
