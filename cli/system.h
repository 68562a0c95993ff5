// What the command needs of the operating system beyond C's descriptors, and beyond what the
// library's base/ has. On Windows paths are UTF-8, and files are binary. A function that fails sets
// errno.
#ifndef CLI_SYSTEM_H
#define CLI_SYSTEM_H

#include <stdio.h>

#include "base/file.h"

void prepare_standard_streams(void);
bool is_terminal(FILE *stream);
// Keeps other threads from printing in between.
void lock_stream(FILE *stream);
void unlock_stream(FILE *stream);

// What `ulimit` lets this process have, in bytes, or INT64_MAX.
int64_t memory_limit(void);
// Has `clean_up` called if a signal ends the command.
void on_fatal_signal(void (*clean_up)(void));

typedef enum file_kind { NO_FILE, REGULAR_FILE, OTHER_FILE } file_kind;
file_kind kind_of_file(const char *path);
// Without links and dots; false if it does not exist.
bool resolve_path(const char *path, char resolved[static WF_PATH_BYTES]);
// Whether two resolved paths are the same.
bool are_equal_paths(const char *a, const char *b);

// These give a descriptor, or -1.
int open_to_read(const char *path);
// A file that is gone once it is closed.
int create_nameless(const char *folder);
// `draft` ends in XXXXXX, which becomes a new name. It is to take the place of `replaced`, unless
// that is NULL: so that must be writable, and gives its permissions.
int create_draft(char *draft, const char *replaced);
// For a pipe or a device.
FILE *open_stream(const char *path);

// May write fewer bytes; -1 on failure.
int64_t write_at(int file, const void *bytes, int64_t size, int64_t offset);
bool flush_to_disk(int file);
bool replace_file(const char *from, const char *to);

// The size of a regular file that can be mapped, and else -1.
int64_t mappable_size(int file);
// `offset` is a multiple of mapping_alignment(). NULL on failure.
void *map_file(int file, int64_t offset, int64_t size);
void unmap_file(void *window, int64_t size);
int64_t mapping_alignment(void);

#endif
