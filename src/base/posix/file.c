#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/posix/descriptor.h"
#include "base/process.h"

const char *wf_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool wf_file_read(int file, wf_text *contents) {
  char chunk[4096];
  for (;;) {
    ssize_t count = read(file, chunk, sizeof chunk);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    wf_text_append(contents, chunk, (size_t)count);
    if (count == 0 || contents->failed) return !contents->failed;
  }
}

bool wf_file_read_path(const char *path, wf_text *contents) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  bool whole = wf_file_read(file, contents);
  close(file);
  return whole;
}

bool wf_file_write(int file, const void *data, size_t size) {
  // Writing past this limit would kill the process with SIGXFSZ.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  const char *bytes = data;
  while (size > 0) {
    ssize_t count = write(file, bytes, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes += count;
    size -= (size_t)count;
  }
  return true;
}

bool wf_file_create_in(int folder, const char *name, const void *bytes, size_t size) {
  int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return false;
  bool written = wf_file_write(file, bytes, size);
  if (close(file) == 0 && written) return true;
  int cause = errno;
  unlinkat(folder, name, 0);
  errno = cause;
  return false;
}

bool wf_file_create(const char *path, const void *bytes, size_t size) {
  return wf_file_create_in(AT_FDCWD, path, bytes, size);
}

int64_t wf_file_size(const char *path) {
  struct stat status;
  return access(path, R_OK) == 0 && stat(path, &status) == 0 ? status.st_size : -1;
}

void wf_file_remove(const char *path) { unlink(path); }

bool wf_file_any_match(const char *pattern, bool (*accepts)(const char *path, void *context),
                       void *context) {
  glob_t matches = {0};
  bool found = false;
  if (glob(pattern, 0, NULL, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc && !found; i++)
      found = accepts(matches.gl_pathv[i], context);
  globfree(&matches);
  return found;
}

void wf_folder_create(const char *path) {
  char above[WF_PATH_BYTES];
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
    mkdir(above, 0700);
  }
  mkdir(path, 0700);
}

void wf_temporary_root(char *path, size_t size) {
  const char *chosen = wf_setting(WF_TEMPORARY_SETTING);
  snprintf(path, size, "%s", chosen ? chosen : "/tmp");
}

bool wf_folder_create_unique(const char *root, char *path, size_t size) {
  snprintf(path, size, "%s/warpfold-XXXXXX", root);
  return mkdtemp(path) != NULL;
}

void wf_folder_remove(const char *path) { rmdir(path); }
