// .npz: a zip archive of .npy files, stored or deflated. The records are those of PKWARE's APPNOTE:
// a directory at the file's end lists the members, and each has a local header before its bytes.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/archive.h"
#include "formats/libraries.h"
#include "formats/little_endian.h"
#include "support.h"

enum { LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, ZIP64_FIELD = 1 };
enum { MOST_INFLATION = 1032 }; // of deflate's best case
enum { CHUNK_BYTES = 1 << 20 };

// NULL unless the file has `size` bytes there, which start with the signature.
static const unsigned char *record_at(archive *a, uint64_t at, int64_t size,
                                      const char *signature) {
  if (size > a->file.size || at > (uint64_t)(a->file.size - size)) return NULL;
  const unsigned char *record = read_storage(&a->file, (int64_t)at, size);
  return memcmp(record, signature, 4) == 0 ? record : NULL;
}

typedef struct {
  uint64_t start, bytes, count;
} directory;

// The end record is followed only by its comment. A large archive has a wider one before it.
static bool find_directory(archive *a, directory *d) {
  for (int64_t comment = 0; comment <= lesser(UINT16_MAX, a->file.size - END_BYTES); comment++) {
    const uint64_t at = (uint64_t)(a->file.size - END_BYTES - comment);
    const unsigned char *end = record_at(a, at, END_BYTES, "PK\5\6");
    if (!end || little_endian(end + 20, 2) > (uint64_t)comment) continue;
    *d = (directory){little_endian(end + 16, 4), little_endian(end + 12, 4),
                     little_endian(end + 10, 2)};
    const unsigned char *locator = record_at(a, at - LOCATOR_BYTES, LOCATOR_BYTES, "PK\6\7");
    if (locator && (end = record_at(a, little_endian(locator + 8, 8), END64_BYTES, "PK\6\6")))
      *d = (directory){little_endian(end + 48, 8), little_endian(end + 40, 8),
                       little_endian(end + 32, 8)};
    return true;
  }
  return refuse_archive(a, NULL, "it is cut off: it has no zip directory at its end");
}

// A size or an offset that does not fit 32 bits is all ones, and stands in an extra field instead.
static bool widen(const unsigned char *extra, int64_t length, uint64_t values[3]) {
  for (int64_t at = 0, size; at + 4 <= length; at += 4 + size) {
    size = (int64_t)little_endian(extra + at + 2, 2);
    if (at + 4 + size > length) return false;
    for (int64_t i = 0, used = 0; i < 3 && little_endian(extra + at, 2) == ZIP64_FIELD; i++) {
      if (values[i] != UINT32_MAX) continue;
      if (used + 8 > size) return false;
      values[i] = little_endian(extra + at + 4 + used, 8);
      used += 8;
    }
  }
  return true;
}

// Moves `at` past the entry.
static bool add_entry(archive *a, uint64_t *at) {
  const unsigned char *entry = record_at(a, *at, ENTRY_BYTES, "PK\1\2");
  const int64_t named = entry ? (int64_t)little_endian(entry + 28, 2) : 0,
                extra = entry ? (int64_t)little_endian(entry + 30, 2) : 0;
  entry = record_at(a, *at, ENTRY_BYTES + named + extra, "PK\1\2");
  if (!entry) return refuse_archive(a, NULL, "its zip directory is damaged");
  *at += ENTRY_BYTES + (uint64_t)(named + extra) + little_endian(entry + 32, 2);

  const char *name = (const char *)entry + ENTRY_BYTES;
  const bool is_npy = named >= 4 && memcmp(name + named - 4, ".npy", 4) == 0;
  member *m = add_member(a, name, (size_t)named - (is_npy ? 4 : 0));
  uint64_t values[3] = {little_endian(entry + 24, 4), little_endian(entry + 20, 4),
                        little_endian(entry + 42, 4)};
  if (memchr(name, 0, (size_t)named) || !widen(entry + ENTRY_BYTES + named, extra, values))
    return refuse_archive(a, m, "has a damaged entry in the zip directory");
  const uint64_t bytes = values[0], stored_bytes = values[1], start = values[2];
  m->zipped.is_npy = is_npy;
  m->zipped.flags = (int)little_endian(entry + 8, 2);
  m->zipped.method = (int)little_endian(entry + 10, 2);
  m->zipped.checksum = (uint32_t)little_endian(entry + 16, 4);
  if (start > (uint64_t)a->file.size || stored_bytes > (uint64_t)a->file.size - start)
    return refuse_archive(a, m, "is cut off: it claims %" PRIu64 " bytes from byte %" PRIu64 " on",
                          stored_bytes, start);
  const bool is_plain = m->zipped.method == STORED && !(m->zipped.flags & ENCRYPTED);
  if ((is_plain && bytes != stored_bytes) || bytes > INT64_MAX ||
      (m->zipped.method == DEFLATED && bytes / MOST_INFLATION > stored_bytes))
    return refuse_archive(a, m,
                          "claims %" PRIu64 " bytes, which its %" PRIu64 " stored ones cannot hold",
                          bytes, stored_bytes);
  m->start = (int64_t)start;
  m->stored_bytes = (int64_t)stored_bytes;
  m->zipped.bytes = (int64_t)bytes;
  return true;
}

bool list_zip(archive *a) {
  directory d = {0};
  if (!find_directory(a, &d)) return false;
  uint64_t at = d.start;
  bool has_npy = false;
  for (uint64_t i = 0; i < d.count; i++) {
    if (!add_entry(a, &at)) return false;
    has_npy |= a->members[i].zipped.is_npy;
  }
  if (at - d.start != d.bytes) return refuse_archive(a, NULL, "its zip directory is damaged");
  return has_npy || d.count == 0 ||
         refuse_archive(a, NULL,
                        "it is a zip archive with no .npy file in it, as a PyTorch file or a "
                        "spreadsheet is. Save its arrays with numpy.savez or as safetensors");
}

// Reads a member's bytes in order, and keeps their checksum.
typedef struct {
  archive *archive;
  const member *member;
  int64_t at, end; // in the file
  unsigned long checksum;
  z_stream stream;
  int status;
} reader;

// Returns whether the stream had so many bytes.
static bool inflate_into(reader *r, unsigned char *to, int64_t size) {
  r->stream.next_out = to;
  r->stream.avail_out = (unsigned)size;
  while (r->stream.avail_out && r->status == Z_OK) {
    const int64_t offered = lesser(r->end - r->at, CHUNK_BYTES);
    r->stream.next_in = read_storage(&r->archive->file, r->at, offered);
    r->stream.avail_in = (unsigned)offered;
    r->status = zlib()->inflate(&r->stream, Z_NO_FLUSH);
    r->at += offered - r->stream.avail_in;
  }
  return r->stream.avail_out == 0;
}

// The next `size` bytes: in `buffer`, or in the file if they are stored. NULL if there are fewer.
static const unsigned char *next_bytes(reader *r, unsigned char *buffer, int64_t size) {
  const unsigned char *bytes = buffer;
  if (r->member->zipped.method == DEFLATED) {
    if (!inflate_into(r, buffer, size)) return NULL;
  } else {
    if (size > r->end - r->at) return NULL;
    bytes = read_storage(&r->archive->file, r->at, size);
    r->at += size;
  }
  r->checksum = zlib()->crc32(r->checksum, bytes, (unsigned)size);
  return bytes;
}

static member_outcome damaged(const reader *r, const char *how) {
  refuse_archive(r->archive, r->member, "is damaged: %s", how);
  return MEMBER_DAMAGED;
}

// `buffer` has room for the longest header.
static member_outcome read_header(reader *r, wf_dtype raw, unsigned char *buffer,
                                  npy_header *header) {
  char *why = r->archive->why;
  for (size_t size = 0;; size = header->header_bytes) {
    const npy_outcome outcome =
        npy_read_header(buffer, size, raw, header, why, sizeof r->archive->why);
    if (outcome == NPY_REFUSED) return MEMBER_FOREIGN;
    if (outcome == NPY_READ) break;
    const unsigned char *more =
        next_bytes(r, buffer + size, (int64_t)(header->header_bytes - size));
    if (!more) return damaged(r, "it ends inside its header");
    memmove(buffer + size, more, header->header_bytes - size);
  }
  if ((int64_t)(header->header_bytes + header->data_bytes) == r->member->zipped.bytes)
    return MEMBER_READ;
  refuse_archive(r->archive, r->member, "has %" PRId64 " bytes, but its header and shape need %zu",
                 r->member->zipped.bytes, header->header_bytes + header->data_bytes);
  return MEMBER_DAMAGED;
}

static member_outcome read_elements(reader *r, int64_t size, unsigned char *buffer,
                                    storage *elements) {
  const bool is_deflated = r->member->zipped.method == DEFLATED;
  *elements = is_deflated ? scratch_storage("an inflated array", size)
                          : part_of_storage(&r->archive->file, r->at, size);
  for (int64_t done = 0; done < size; done += CHUNK_BYTES) {
    const int64_t some = lesser(size - done, CHUNK_BYTES);
    if (!next_bytes(r, buffer, some)) return damaged(r, "it does not inflate to its size");
    if (is_deflated) write_storage(elements, done, buffer, some);
  }
  if (is_deflated && (inflate_into(r, buffer, 1) || r->status != Z_STREAM_END))
    return damaged(r, "it does not inflate to its size");
  return r->checksum == r->member->zipped.checksum ? MEMBER_READ
                                                   : damaged(r, "its checksum is wrong");
}

member_outcome read_zipped(archive *a, const member *m, wf_dtype raw, npy_header *header,
                           storage *elements) {
  const char *foreign = !m->zipped.is_npy             ? "it is not a .npy file"
                        : m->zipped.flags & ENCRYPTED ? "it is encrypted"
                        : m->zipped.method != STORED && m->zipped.method != DEFLATED
                            ? "it is compressed by another method than deflate"
                            : NULL;
  if (foreign) {
    refuse_archive(a, NULL, "%s", foreign);
    return MEMBER_FOREIGN;
  }
  reader r = {.archive = a, .member = m};
  const unsigned char *local = record_at(a, (uint64_t)m->start, LOCAL_BYTES, "PK\3\4");
  if (!local) return damaged(&r, "it has no local header");
  r.at = m->start + LOCAL_BYTES +
         (int64_t)(little_endian(local + 26, 2) + little_endian(local + 28, 2));
  r.end = r.at + m->stored_bytes;
  if (r.end > a->file.size) return damaged(&r, "it is cut off");
  // A negative window means raw deflate, with no header of zlib's.
  if (zlib()->inflateInit2_(&r.stream, -MAX_WBITS, "1", sizeof r.stream) != Z_OK)
    die("zlib cannot start");
  unsigned char *buffer = reallocate(NULL, NPY_MAX_HEADER_BYTES + CHUNK_BYTES, 1);
  *elements = (storage){0};
  member_outcome outcome = read_header(&r, raw, buffer, header);
  if (outcome == MEMBER_READ)
    outcome = read_elements(&r, (int64_t)header->data_bytes, buffer, elements);
  if (outcome != MEMBER_READ) release_storage(elements);
  free(buffer);
  zlib()->inflateEnd(&r.stream);
  return outcome;
}
