// Whole files, in one call. On Windows, paths are UTF-8 and may have either kind of slash.
#ifndef WF_BASE_FILE_H
#define WF_BASE_FILE_H

#include <stdint.h>

#include "base/text.h"

// Room for the longest path that the system opens.
#define WF_PATH_BYTES 4096

// The last part of a path.
const char *wf_file_name(const char *path);

// Appends the file's contents.
bool wf_file_read_path(const char *path, wf_text *contents);
// Makes a new file that only this user can read. On failure there is none, and errno says why.
bool wf_file_create(const char *path, const void *bytes, size_t size);
// -1 if the file cannot be read.
int64_t wf_file_size(const char *path);
void wf_file_remove(const char *path);
// Whether `accepts` is true of any path that the shell's `pattern` matches. On Windows only its
// last part may have a `*`.
bool wf_file_any_match(const char *pattern, bool (*accepts)(const char *path, void *context),
                       void *context);

// Makes a private directory, and those above it that are missing.
void wf_folder_create(const char *path);
// Where this user's temporary files go, and the variable that chooses that.
void wf_temporary_root(char *path, size_t size);
#ifdef _WIN32
#define WF_TEMPORARY_SETTING "TMP"
#else
#define WF_TEMPORARY_SETTING "TMPDIR"
#endif
// Makes a private directory of a new name in `root`. On failure errno says why.
bool wf_folder_create_unique(const char *root, char *path, size_t size);
void wf_folder_remove(const char *path); // if it is empty

#endif
