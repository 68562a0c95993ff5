// safetensors: the length of a header as 8 bytes, that header, and then all arrays' elements with
// no gap, little-endian and in C order. The header is JSON, with an entry for each array:
//   {"weight": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {...}}
#include <inttypes.h>
#include <string.h>

#include "formats/archive.h"
#include "formats/libraries.h"
#include "formats/little_endian.h"
#include "support.h"

#define MAX_HEADER_BYTES 100000000 // as in the format's own library

// WF_NO_DTYPE for one that warpfold lacks. The others differ from its names only in their case.
static wf_dtype type_of(const member *m) {
  if (strcmp(m->tensor.type, "F8_E4M3") == 0) return WF_E4M3FN;
  if (strcmp(m->tensor.type, "F8_E5M2") == 0) return WF_E5M2;
  return wf_dtype_from_name(m->tensor.type);
}

static bool read_shape(archive *a, member *m, json_t *shape) {
  const jansson_functions *json = jansson();
  int64_t lengths[WF_MAX_RANK], volume = 1;
  bool is_empty = false;
  if (json->json_unpack(shape, "[]") != 0) return refuse_archive(a, m, "has no list for a shape");
  for (json_t *item; (item = json->json_array_get(shape, (size_t)m->tensor.rank));) {
    json_int_t length;
    if (json->json_unpack(item, "I", &length) != 0 || length < 0)
      return refuse_archive(a, m, "has a length that is not a whole number, 0 or more");
    if (m->tensor.rank == WF_MAX_RANK)
      return refuse_archive(a, m, "has more than %d axes", WF_MAX_RANK);
    if (length > WF_MAX_ELEMENTS / volume)
      return refuse_archive(a, m, "has a shape past the limit of 2^44 elements");
    lengths[m->tensor.rank++] = length;
    volume *= greater(length, 1);
    is_empty |= length == 0;
  }
  m->tensor.shape = allocate_zeros((size_t)m->tensor.rank, sizeof *lengths);
  memcpy(m->tensor.shape, lengths, (size_t)m->tensor.rank * sizeof *lengths);
  const int64_t bytes = is_empty ? 0 : volume * (int64_t)wf_dtype_size(type_of(m));
  return !type_of(m) || bytes == m->stored_bytes ||
         refuse_archive(a, m, "has %" PRId64 " bytes, but its shape and type need %" PRId64,
                        m->stored_bytes, bytes);
}

static bool add_tensor(archive *a, const char *name, json_t *entry, int64_t data_start) {
  member *m = add_member(a, name, strlen(name));
  const char *type;
  json_t *shape;
  json_int_t begin, end;
  if (jansson()->json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape,
                             "data_offsets", &begin, &end) != 0)
    return refuse_archive(a, m, "lacks a dtype, a shape or two data_offsets");
  if (begin < 0 || end < begin) return refuse_archive(a, m, "has offsets that are out of order");
  if (end > a->file.size - data_start)
    return refuse_archive(a, m, "is cut off: it ends at byte %lld of the data, which has %" PRId64,
                          end, a->file.size - data_start);
  m->start = data_start + begin;
  m->stored_bytes = end - begin;
  snprintf(m->tensor.type, sizeof m->tensor.type, "%s", type);
  return read_shape(a, m, shape);
}

static bool add_tensors(archive *a, json_t *header, int64_t data_start) {
  const jansson_functions *json = jansson();
  int64_t unclaimed = a->file.size - data_start;
  for (void *at = json->json_object_iter(header); at;
       at = json->json_object_iter_next(header, at)) {
    const char *name = json->json_object_iter_key(at);
    if (strcmp(name, "__metadata__") == 0) continue;
    if (!add_tensor(a, name, json->json_object_iter_value(at), data_start)) return false;
    unclaimed = greater(unclaimed - a->members[a->count - 1].stored_bytes, 0);
  }
  return unclaimed == 0 ||
         refuse_archive(a, NULL, "%" PRId64 " bytes of its data belong to no array", unclaimed);
}

bool list_safetensors(archive *a) {
  const uint64_t length = little_endian(read_storage(&a->file, 0, 8), 8);
  if (length > MAX_HEADER_BYTES)
    return refuse_archive(a, NULL, "its header claims %" PRIu64 " bytes, past the limit of %d",
                          length, MAX_HEADER_BYTES);
  if ((int64_t)length > a->file.size - 8)
    return refuse_archive(a, NULL, "it is cut off, inside its header of %" PRIu64 " bytes", length);
  json_error_t error;
  json_t *header = jansson()->json_loadb((const char *)read_storage(&a->file, 8, (int64_t)length),
                                         length, JSON_REJECT_DUPLICATES, &error);
  if (!header)
    return refuse_archive(a, NULL, "its header is damaged: %s", short_text(error.text).chars);
  const bool listed = add_tensors(a, header, 8 + (int64_t)length);
  jansson()->json_delete(header);
  return listed;
}

member_outcome read_tensor(archive *a, const member *m, npy_header *header, storage *elements) {
  *header = (npy_header){
      .dtype = type_of(m), .layout.rank = m->tensor.rank, .data_bytes = (size_t)m->stored_bytes};
  memcpy(header->layout.shape, m->tensor.shape, (size_t)m->tensor.rank * sizeof(int64_t));
  if (!header->dtype) {
    refuse_archive(a, NULL, "its type, %s, cannot be read", short_text(m->tensor.type).chars);
    return MEMBER_FOREIGN;
  }
  *elements = part_of_storage(&a->file, m->start, m->stored_bytes);
  return MEMBER_READ;
}
