#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

// Temporary files, to be removed however the command ends.
static char *volatile unfinished[MAX_OUTPUTS];
static volatile sig_atomic_t unfinished_count;

static void remove_unfinished(void) {
  for (int i = 0; i < unfinished_count; i++) unlink(unfinished[i]);
  unfinished_count = 0;
}

static void end_by_signal(int number) {
  remove_unfinished();
  signal(number, SIG_DFL);
  raise(number);
}

static void guard_unfinished(char *path) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS};
  unfinished[unfinished_count] = path;
  if (unfinished_count++ > 0) return;
  atexit(remove_unfinished);
  for (int i = 0; i < COUNT_OF(fatal); i++)
    if (signal(fatal[i], end_by_signal) == SIG_IGN) signal(fatal[i], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); // the write fails instead, with a message
}

_Noreturn static void die_writing(const output *o) {
  die("cannot write %s: %s", strcmp(o->path, "-") == 0 ? "standard output" : o->path,
      strerror(errno));
}

// Without links and dots. Empty where its folder does not exist.
static void resolve(const char *path, char resolved[static PATH_MAX]) {
  if (realpath(path, resolved)) return;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  if (realpath(folder, resolved))
    append(resolved, PATH_MAX, "/%s", name);
  else
    resolved[0] = 0;
}

bool is_same_path(const char *a, const char *b) {
  char first[PATH_MAX], second[PATH_MAX];
  resolve(a, first);
  resolve(b, second);
  return first[0] && strcmp(first, second) == 0 && strcmp(first, "/dev/null") != 0;
}

// Beside the file that it replaces, behind any link, and with that file's permissions.
static FILE *open_temporary(output *o, const struct stat *replaced) {
  if (replaced && access(o->path, W_OK) != 0) return NULL;
  o->final_path = replaced ? realpath(o->path, NULL) : strdup(o->path);
  if (!o->final_path) return NULL;
  const char *slash = strrchr(o->final_path, '/');
  size_t size = strlen(o->final_path) + 32;
  o->temporary_path = allocate_zeros(size, 1);
  snprintf(o->temporary_path, size, "%.*s.warpfold-XXXXXX",
           slash ? (int)(slash + 1 - o->final_path) : 0, o->final_path);
  int file = mkstemp(o->temporary_path);
  if (file < 0) return NULL;
  guard_unfinished(o->temporary_path);
  mode_t mask = umask(0);
  umask(mask);
  fchmod(file, replaced ? replaced->st_mode & 0777 : 0666 & ~mask);
  return fdopen(file, "wb");
}

void open_output(output *o) {
  if (!o->path) {
    o->elements = reallocate(NULL, o->header.data_bytes, 1);
    return;
  }
  struct stat status;
  bool exists = stat(o->path, &status) == 0;
  if (strcmp(o->path, "-") == 0)
    o->file = stdout;
  else if (exists && !S_ISREG(status.st_mode))
    o->file = fopen(o->path, "wb");
  else
    o->file = open_temporary(o, exists ? &status : NULL);
  if (!o->file) die_writing(o);
}

// The header waits for the first elements, so that a refused call sends nothing down a pipe.
void write_output(output *o, const void *bytes, size_t size) {
  if (!o->path) {
    memcpy(o->elements + o->written, bytes, size);
  } else {
    char header[NPY_WRITTEN_HEADER_BYTES];
    size_t length = o->written ? 0 : npy_write_header(&o->header, header);
    if (fwrite(header, 1, length, o->file) != length || fwrite(bytes, 1, size, o->file) != size)
      die_writing(o);
  }
  o->written += size;
}

void commit_outputs(output *outputs, int count) {
  for (output *o = outputs; o < outputs + count; o++) {
    if (!o->file) continue;
    if (fflush(o->file) != 0 || (o->temporary_path && fsync(fileno(o->file)) != 0) ||
        (o->file != stdout && fclose(o->file) != 0))
      die_writing(o);
  }
  for (output *o = outputs; o < outputs + count; o++)
    if (o->temporary_path && rename(o->temporary_path, o->final_path) != 0) die_writing(o);
  unfinished_count = 0;
  for (output *o = outputs; o < outputs + count; o++) {
    free(o->temporary_path);
    free(o->final_path);
  }
}
