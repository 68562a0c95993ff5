// A folder of files that only this user, or an administrator, can have written: so code from it is
// safe to run.
#ifndef WF_BASE_PRIVATE_FOLDER_H
#define WF_BASE_PRIVATE_FOLDER_H

#include "base/file.h"

typedef enum wf_folder_state {
  WF_FOLDER_USABLE,
  WF_FOLDER_MISSING,
  WF_FOLDER_UNREACHABLE,
  WF_FOLDER_IS_A_FILE,
  WF_FOLDER_SHARED, // other users can write it
  WF_FOLDER_READ_ONLY,
} wf_folder_state;

wf_folder_state wf_folder_check(const char *path);
// Where the system keeps this user's caches, or false if it does not say.
bool wf_caches_root(char path[WF_PATH_BYTES]);

// NULL unless it is there and private. While it is open, it cannot be swapped for another.
typedef struct wf_folder wf_folder;
wf_folder *wf_folder_open(const char *path);
void wf_folder_close(wf_folder *folder);
// The name of its next file, valid until the next call; NULL after the last.
const char *wf_folder_next(wf_folder *folder);

typedef struct wf_file_status {
  int64_t used; // when it was last written or read; only the order means anything
  uint64_t bytes;
} wf_file_status;

bool wf_folder_stat(wf_folder *folder, const char *name, wf_file_status *status);
// Appends a plain, private file of at most `most` bytes.
bool wf_folder_read(wf_folder *folder, const char *name, uint64_t most, wf_text *contents);
// Writes a file under the name `draft`, and renames it, so that readers never see part of one.
void wf_folder_publish(wf_folder *folder, const char *draft, const char *name,
                       const wf_text *contents);
// Whether the file is gone.
bool wf_folder_delete(wf_folder *folder, const char *name);

#endif
