// libFuzzer on .npz and safetensors: each member is refused with a reason that is safe to print, or
// has as many bytes as its shape says, all of which can be read.
#include <stdlib.h>
#include <string.h>

#include "formats/archive.h"

static void check_reason(const char *why) {
  if (!why[0]) abort();
  for (; *why; why++)
    if ((unsigned char)*why < ' ' || *why == 0x7f) abort();
}

static void check_member(archive *a, const member *m) {
  npy_header header;
  storage elements;
  if (read_member(a, m, WF_NO_DTYPE, &header, &elements) != MEMBER_READ) {
    check_reason(a->why);
    return;
  }
  const box whole = whole_box(&header.layout);
  if (box_volume(&header.layout, &whole) * (int64_t)wf_dtype_size(header.dtype) != elements.size)
    abort();
  const volatile unsigned char *bytes = read_storage(&elements, 0, elements.size);
  for (int64_t i = 0; i < elements.size; i++) (void)bytes[i];
  release_storage(&elements);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  archive a = {.format = archive_format_of(bytes, size),
               .file = {.name = "input",
                        .file = -1,
                        .is_borrowed = true,
                        .size = (int64_t)size,
                        .window = (unsigned char *)bytes,
                        .window_end = (int64_t)size}};
  if (a.format == NOT_AN_ARCHIVE) return 0;
  if (list_members(&a))
    for (int64_t i = 0; i < a.count; i++) check_member(&a, &a.members[i]);
  else
    check_reason(a.why);
  release_archive(&a);
  return 0;
}
