#include "system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"

void prepare_standard_streams(void) {}
bool is_terminal(FILE *stream) { return isatty(fileno(stream)); }
void lock_stream(FILE *stream) { flockfile(stream); }
void unlock_stream(FILE *stream) { funlockfile(stream); }

int64_t memory_limit(void) {
  static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
  int64_t least = INT64_MAX;
  for (int i = 0; i < COUNT_OF(resources); i++) {
    struct rlimit limit;
    if (getrlimit(resources[i], &limit) == 0 && limit.rlim_cur < (uint64_t)least)
      least = (int64_t)limit.rlim_cur;
  }
  return least;
}

static void (*before_ending)(void);

static void end_by_signal(int number) {
  before_ending();
  signal(number, SIG_DFL);
  raise(number);
}

void on_fatal_signal(void (*clean_up)(void)) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS};
  before_ending = clean_up;
  for (int i = 0; i < COUNT_OF(fatal); i++)
    if (signal(fatal[i], end_by_signal) == SIG_IGN) signal(fatal[i], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); // the write fails instead, with a message
}

file_kind kind_of_file(const char *path) {
  struct stat status;
  return stat(path, &status) != 0 ? NO_FILE : S_ISREG(status.st_mode) ? REGULAR_FILE : OTHER_FILE;
}

bool resolve_path(const char *path, char resolved[static WF_PATH_BYTES]) {
  return realpath(path, resolved) != NULL;
}

bool are_equal_paths(const char *a, const char *b) { return strcmp(a, b) == 0; }

int open_to_read(const char *path) { return open(path, O_RDONLY); }

int create_nameless(const char *folder) {
  char path[WF_PATH_BYTES];
  snprintf(path, sizeof path, "%s/warpfold-XXXXXX", folder);
  int file = mkstemp(path);
  if (file >= 0) unlink(path);
  return file;
}

int create_draft(char *draft, const char *replaced) {
  struct stat status;
  if (replaced && (access(replaced, W_OK) != 0 || stat(replaced, &status) != 0)) return -1;
  int file = mkstemp(draft);
  if (file < 0) return -1;
  mode_t mask = umask(0);
  umask(mask);
  fchmod(file, replaced ? status.st_mode & 0777 : 0666 & ~mask);
  return file;
}

FILE *open_stream(const char *path) { return fopen(path, "wb"); }

int64_t write_at(int file, const void *bytes, int64_t size, int64_t offset) {
  return pwrite(file, bytes, (size_t)size, offset);
}

bool flush_to_disk(int file) { return fsync(file) == 0; }
bool replace_file(const char *from, const char *to) { return rename(from, to) == 0; }

int64_t mappable_size(int file) {
  struct stat status;
  void *window = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? map_file(file, 0, 1) : NULL;
  if (!window) return -1;
  unmap_file(window, 1);
  return status.st_size;
}

void *map_file(int file, int64_t offset, int64_t size) {
  void *window = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, offset);
  return window == MAP_FAILED ? NULL : window;
}

void unmap_file(void *window, int64_t size) { munmap(window, (size_t)size); }
int64_t mapping_alignment(void) { return sysconf(_SC_PAGESIZE); }
