// A wf_folder is a DIR, and all access goes through its descriptor.
#include "base/private_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/posix/descriptor.h"
#include "base/process.h"

#ifdef __APPLE__
#define HOME_CACHES "Library/Caches"
#define st_mtim st_mtimespec
#else
#define HOME_CACHES ".cache"
#endif

static bool is_trusted(const struct stat *status) {
  return (status->st_uid == geteuid() || status->st_uid == 0) &&
         (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

wf_folder_state wf_folder_check(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return errno == ENOENT ? WF_FOLDER_MISSING : WF_FOLDER_UNREACHABLE;
  if (!S_ISDIR(status.st_mode)) return WF_FOLDER_IS_A_FILE;
  if (!is_trusted(&status)) return WF_FOLDER_SHARED;
  return access(path, W_OK) == 0 ? WF_FOLDER_USABLE : WF_FOLDER_READ_ONLY;
}

bool wf_caches_root(char path[WF_PATH_BYTES]) {
  const char *caches = wf_setting("XDG_CACHE_HOME"), *home = wf_setting("HOME");
  if (caches && *caches == '/') return snprintf(path, WF_PATH_BYTES, "%s", caches) < WF_PATH_BYTES;
  return home && snprintf(path, WF_PATH_BYTES, "%s/" HOME_CACHES, home) < WF_PATH_BYTES;
}

static int descriptor_of(wf_folder *folder) { return dirfd((DIR *)folder); }

wf_folder *wf_folder_open(const char *path) {
  DIR *folder = opendir(path);
  struct stat status;
  if (!folder || (fstat(dirfd(folder), &status) == 0 && is_trusted(&status)))
    return (wf_folder *)folder;
  closedir(folder);
  return NULL;
}

void wf_folder_close(wf_folder *folder) { closedir((DIR *)folder); }

const char *wf_folder_next(wf_folder *folder) {
  const struct dirent *item = readdir((DIR *)folder);
  return item ? item->d_name : NULL;
}

bool wf_folder_stat(wf_folder *folder, const char *name, wf_file_status *status) {
  struct stat found;
  if (fstatat(descriptor_of(folder), name, &found, AT_SYMLINK_NOFOLLOW) != 0) return false;
  *status = (wf_file_status){(int64_t)found.st_mtim.tv_sec * 1000000 + found.st_mtim.tv_nsec / 1000,
                             (uint64_t)found.st_size};
  return true;
}

bool wf_folder_read(wf_folder *folder, const char *name, uint64_t most, wf_text *contents) {
  int file = openat(descriptor_of(folder), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  struct stat status;
  bool whole = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && is_trusted(&status) &&
               (uint64_t)status.st_size <= most && wf_file_read(file, contents);
  if (whole) futimens(file, NULL);
  close(file);
  return whole;
}

void wf_folder_publish(wf_folder *folder, const char *draft, const char *name,
                       const wf_text *contents) {
  int in = descriptor_of(folder);
  if (wf_file_create_in(in, draft, contents->chars, contents->length) &&
      renameat(in, draft, in, name) != 0)
    unlinkat(in, draft, 0);
}

bool wf_folder_delete(wf_folder *folder, const char *name) {
  return unlinkat(descriptor_of(folder), name, 0) == 0 || errno == ENOENT;
}
