#include "formats/archive.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "formats/foreign.h"
#include "support.h"

archive_format archive_format_of(const unsigned char *bytes, size_t size) {
  if (size >= 4 && (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "PK\5\6", 4) == 0) &&
      (size <= 8 || bytes[8] != '{'))
    return NPZ;
  // safetensors has no magic number: only a header's length, and then its JSON.
  return size > 8 && bytes[8] == '{' && !is_text(bytes, 8) &&
                 memcmp(bytes, NPY_MAGIC, strlen(NPY_MAGIC)) != 0
             ? SAFETENSORS
             : NOT_AN_ARCHIVE;
}

bool refuse_archive(archive *a, const member *m, const char *format, ...) {
  char reason[400];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  a->why[0] = 0;
  if (m) append(a->why, sizeof a->why, "its array '%s' ", short_text(m->name).chars);
  append(a->why, sizeof a->why, "%s", reason);
  return false;
}

member *add_member(archive *a, const char *name, size_t length) {
  if ((a->count & (a->count - 1)) == 0)
    a->members = reallocate(a->members, 2 * (size_t)a->count + 1, sizeof *a->members);
  member *m = memset(&a->members[a->count++], 0, sizeof *m);
  m->name = memcpy(allocate_zeros(length + 1, 1), name, length);
  return m;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const member *)a)->name, ((const member *)b)->name);
}

// An empty array shares its start with the next, and goes first.
static int by_position(const void *first, const void *second) {
  const member *a = first, *b = second;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  if (a->stored_bytes != b->stored_bytes) return a->stored_bytes < b->stored_bytes ? -1 : 1;
  return by_name(a, b);
}

bool list_members(archive *a) {
  if (!(a->format == NPZ ? list_zip(a) : list_safetensors(a))) return false;
  if (a->count == 0) return true;
  qsort(a->members, (size_t)a->count, sizeof *a->members, by_name);
  for (member *m = a->members + 1; m < a->members + a->count; m++)
    if (by_name(m - 1, m) == 0) return refuse_archive(a, m, "is there twice");
  qsort(a->members, (size_t)a->count, sizeof *a->members, by_position);
  for (member *m = a->members + 1; m < a->members + a->count; m++)
    if (m->start < m[-1].start + m[-1].stored_bytes)
      return refuse_archive(a, m, "overlaps '%s'", short_text(m[-1].name).chars);
  return true;
}

member_outcome read_member(archive *a, const member *m, wf_dtype raw, npy_header *header,
                           storage *elements) {
  return a->format == NPZ ? read_zipped(a, m, raw, header, elements)
                          : read_tensor(a, m, header, elements);
}

void release_archive(archive *a) {
  for (int64_t i = 0; i < a->count; i++) {
    free(a->members[i].name);
    if (a->format == SAFETENSORS) free(a->members[i].tensor.shape);
  }
  free(a->members);
  release_storage(&a->file);
  *a = (archive){0};
}
