#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool wf_file_read(int file, wf_text *contents) {
  char chunk[8192];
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

static bool write_all(int file, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t count = write(file, bytes, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes += count;
    size -= (size_t)count;
  }
  return true;
}

bool wf_file_create(int folder, const char *name, const void *bytes, size_t size) {
  // Writing past this limit would kill the process with SIGXFSZ.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return false;
  bool written = write_all(file, bytes, size);
  if (close(file) == 0 && written) return true;
  int cause = errno;
  unlinkat(folder, name, 0);
  errno = cause;
  return false;
}

void wf_folder_create(const char *path) {
  char above[PATH_MAX];
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
    mkdir(above, 0700);
  }
  mkdir(path, 0700);
}
