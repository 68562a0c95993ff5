#include "storage.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "support.h"

#define LEAST_WINDOW_BYTES (1 << 20)
#define MOST_WRITTEN_BYTES (1 << 24) // at once, since a write to a file holds up an interrupt

storage file_storage(const char *name, int file, int64_t start, int64_t size) {
  return (storage){.name = name, .file = file, .start = start, .size = size};
}

storage temporary_storage(const char *name, int64_t size) {
  char folder[WF_PATH_BYTES];
  wf_temporary_root(folder, sizeof folder);
  int file = create_nameless(folder);
  if (file < 0)
    die("%s may be too large for memory, and no file can be made for it in %s: %s; "
        "set " WF_TEMPORARY_SETTING " to another folder",
        name, folder, strerror(errno));
  return file_storage("a temporary file in " WF_TEMPORARY_SETTING, file, 0, size);
}

storage scratch_storage(const char *name, int64_t size) {
  // Under a limit, the bands and a few more of these must fit beside it.
  int64_t spare = lesser(memory_limit() / 16, (int64_t)wf_memory_bytes() / 2);
  storage s = {.name = name, .file = -1, .size = size, .window_end = size};
  if (size <= spare) s.window = malloc((size_t)size + 1);
  return s.window ? s : temporary_storage(name, size);
}

storage part_of_storage(const storage *whole, int64_t start, int64_t size) {
  storage part = whole->file < 0 ? *whole : file_storage(whole->name, whole->file, 0, 0);
  part.is_borrowed = true;
  part.start = whole->start + start;
  part.size = size;
  return part;
}

static void unmap_window(storage *s) {
  if (s->window) unmap_file(s->window, s->window_end - s->window_start);
  s->window = NULL;
}

void release_storage(storage *s) {
  if (s->name && s->file < 0) {
    if (!s->is_borrowed) free(s->window);
  } else if (s->name) {
    unmap_window(s);
    if (!s->is_borrowed) close(s->file);
  }
  *s = (storage){0};
}

const unsigned char *read_storage(storage *s, int64_t at, int64_t size) {
  static const _Alignas(16) unsigned char nothing[1];
  if (size == 0) return nothing;
  at += s->start;
  if (!s->window || at < s->window_start || at + size > s->window_end) {
    unmap_window(s);
    s->window_start = at - at % mapping_alignment();
    s->window_end = lesser(at + greater(size, LEAST_WINDOW_BYTES), s->start + s->size);
    s->window = map_file(s->file, s->window_start, s->window_end - s->window_start);
    if (!s->window)
      die("cannot map a band of %lld bytes of %s: %s", (long long)size, s->name, strerror(errno));
  }
  return s->window + (at - s->window_start);
}

void write_storage(storage *s, int64_t at, const void *bytes, int64_t size) {
  if (s->file < 0) {
    memcpy(s->window + at, bytes, (size_t)size);
    return;
  }
  for (int64_t done = 0; done < size;) {
    int64_t written = write_at(s->file, (const char *)bytes + done,
                               lesser(size - done, MOST_WRITTEN_BYTES), s->start + at + done);
    if (written < 0 && errno != EINTR) die("cannot write %s: %s", s->name, strerror(errno));
    if (written > 0) done += written;
  }
}
