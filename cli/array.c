#include "array.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "npy.h"
#include "number.h"
#include "progress.h"
#include "support.h"

#define COPY_BYTES (1 << 22)

typedef struct source {
  const char *name;
  int file;
  unsigned char *bytes;
  size_t size, capacity;
  bool is_mapped;
} source;

// Memory grows as bytes arrive, so that a header cannot claim it.
static bool read_up_to(source *s, size_t wanted) {
  while (s->size < wanted && !s->is_mapped) {
    if (s->size == s->capacity) {
      s->capacity = wanted - s->size < s->size + COPY_BYTES ? wanted : 2 * s->size + COPY_BYTES;
      s->bytes = reallocate(s->bytes, s->capacity, 1);
    }
    size_t room = s->capacity - s->size;
    ssize_t got = read(s->file, s->bytes + s->size, room < COPY_BYTES ? room : COPY_BYTES);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) die("cannot read %s: %s", s->name, strerror(errno));
    if (got == 0) break;
    s->size += (size_t)got;
    progress_add(got);
  }
  return s->size >= wanted;
}

static source open_source(const char *path) {
  bool is_standard = strcmp(path, "-") == 0;
  source s = {.name = is_standard ? "standard input" : path,
              .file = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY)};
  struct stat status;
  if (s.file < 0 || fstat(s.file, &status) != 0) die("cannot open %s: %s", s.name, strerror(errno));
  if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(s.file, 0, SEEK_CUR) == 0) {
    void *mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, s.file, 0);
    s.is_mapped = mapped != MAP_FAILED;
    if (s.is_mapped) s.bytes = mapped;
    if (s.is_mapped) s.size = (size_t)status.st_size;
  }
  return s;
}

static void adopt_header(const npy_header *header, array *a) {
  *a =
      (array){.dtype = header->dtype,
              .view = (header->is_fortran ? fortran_view : dense_view)(header->rank, header->shape),
              .is_fortran = header->is_fortran,
              .is_swapped = header->is_swapped};
}

void load_array(const char *path, array *a) {
  source s = open_source(path);
  npy_header header;
  char why[200];
  npy_outcome outcome;
  size_t known;
  do {
    known = s.size;
    outcome = npy_read_header(s.bytes, s.size, &header, why, sizeof why);
    if (outcome == NPY_NEEDS_MORE) read_up_to(&s, header.header_bytes);
  } while (outcome == NPY_NEEDS_MORE && s.size > known);
  if (outcome != NPY_READ) die("cannot read %s: %s", s.name, why);

  if (!s.is_mapped) progress_start("reading", (int64_t)header.data_bytes);
  if (!read_up_to(&s, header.header_bytes + header.data_bytes))
    die("cannot read %s: it is cut off: its shape needs %zu bytes of data, and it has %zu", s.name,
        header.data_bytes, s.size - header.header_bytes);
  progress_stop();
  close(s.file);
  adopt_header(&header, a);
  a->memory = s.bytes;
  a->data = s.bytes + header.header_bytes;
  a->mapped_bytes = s.is_mapped ? s.size : 0;
}

static int64_t parse_length(char *text, int64_t step, int64_t *steps) {
  char *dots = strstr(text, "..");
  if (dots) *dots = 0;
  int64_t first = parse_integer("a length", text, 0, WF_MAX_ELEMENTS);
  if (!dots) return first;
  int64_t count = parse_integer("a range's end", dots + 2, first, WF_MAX_ELEMENTS) - first + 1;
  if (*steps && *steps != count) die_of_usage("ranges step together, and must be equally long");
  *steps = count;
  return first + step;
}

int64_t describe_array(const char *text, int64_t step, array *a) {
  char copy[2048];
  snprintf(copy, sizeof copy, "%s", text);
  char *rest = copy, *type = strsep(&rest, ":"), *lengths = strsep(&rest, ":");
  npy_header header = {.dtype = wf_dtype_from_name(type), .is_fortran = rest != NULL};
  if (!lengths || (!header.dtype && access(text, F_OK) == 0)) {
    load_array(text, a);
    return 0;
  }
  if (!header.dtype || (rest && (toupper((unsigned char)rest[0]) != 'F' || rest[1])))
    die_of_usage("'%s' is neither a file nor a type and shape, such as bf16:8,50257", text);
  int64_t steps = 0, volume = 1;
  for (char *length; (length = strsep(&lengths, ",")) && (*length || lengths); header.rank++) {
    if (header.rank == WF_MAX_RANK) die_of_usage("'%s' has more than %d axes", text, WF_MAX_RANK);
    int64_t n = header.shape[header.rank] = parse_length(length, step, &steps);
    if (n > WF_MAX_ELEMENTS / volume) die_of_usage("'%s' is past the limit of 2^44 elements", text);
    if (n) volume *= n;
  }
  adopt_header(&header, a);
  return steps;
}

void release_array(array *a) {
  if (a->mapped_bytes)
    munmap(a->memory, a->mapped_bytes);
  else
    free(a->memory);
  *a = (array){0};
}

static void swap_bytes(unsigned char *bytes, size_t size, size_t width) {
  for (unsigned char *scalar = bytes; scalar < bytes + size; scalar += width) {
    for (size_t low = 0, high = width - 1; low < high; low++, high--) {
      unsigned char moved = scalar[low];
      scalar[low] = scalar[high];
      scalar[high] = moved;
    }
  }
}

static void write_swapped(wf_device *device, void *to, const unsigned char *from, size_t bytes,
                          size_t width) {
  unsigned char *swapped = reallocate(NULL, COPY_BYTES, 1);
  for (size_t at = 0; at < bytes; at += COPY_BYTES) {
    size_t size = bytes - at < COPY_BYTES ? bytes - at : COPY_BYTES;
    swap_bytes(memcpy(swapped, from + at, size), size, width);
    require_ok(wf_device_write(device, to, at, swapped, size));
  }
  free(swapped);
}

const wf_tensor *stage(wf_device *device, const array *a, band b, staged *s) {
  s->view = a->view;
  if (!a->dtype) return NULL;
  size_t size = wf_dtype_size(a->dtype), width = wf_dtype_size(dtypes[a->dtype].part);
  const unsigned char *from = a->data;
  int axis = b.axis - (b.rank - a->view.rank);
  if (b.axis >= 0 && axis >= 0 && a->view.shape[axis] != 1) {
    s->view.shape[axis] = b.length;
    from += (size_t)(b.start * a->view.strides[axis]) * size;
  }
  s->tensor = view_tensor(&s->view, a->dtype, (void *)from, 0);
  wf_device_info info = {.size = sizeof info};
  require_ok(wf_device_describe(device, &info));
  if (!from || (info.uses_host_memory && !a->is_swapped && (uintptr_t)from % width == 0))
    return &s->tensor;

  size_t bytes = (size_t)view_span(&s->view) * size;
  if (!s->copy) require_ok(wf_device_allocate(device, bytes, &s->copy));
  if (a->is_swapped)
    write_swapped(device, s->copy, from, bytes, width);
  else if (bytes)
    require_ok(wf_device_write(device, s->copy, 0, from, bytes));
  s->tensor.data = s->copy;
  return &s->tensor;
}

void unstage(wf_device *device, staged *s) {
  if (s->copy) wf_device_free(device, s->copy);
  s->copy = NULL;
}
