// Whole reads and writes on open descriptors, for the other files of this folder.
#ifndef WF_BASE_POSIX_DESCRIPTOR_H
#define WF_BASE_POSIX_DESCRIPTOR_H

#include "base/text.h"

bool wf_file_read(int file, wf_text *contents);
bool wf_file_write(int file, const void *data, size_t size);
bool wf_file_create_in(int folder, const char *name, const void *bytes, size_t size);

#endif
