// Whole files, in one call.
#ifndef WF_BASE_FILE_H
#define WF_BASE_FILE_H

#include "base/text.h"

// Appends all that is left to read.
bool wf_file_read(int file, wf_text *contents);
bool wf_file_read_path(const char *path, wf_text *contents);

// Makes a new file that only this user can read. On failure there is none, and errno says why.
// `folder` is an open directory or AT_FDCWD.
bool wf_file_create(int folder, const char *name, const void *bytes, size_t size);

// Makes a private directory, and those above it that are missing.
void wf_folder_create(const char *path);

#endif
