// libFuzzer on the .npy header: it is refused with a reason, or it survives being written and read.
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  npy_header header, again;
  char why[200] = "", written[NPY_WRITTEN_HEADER_BYTES];
  npy_outcome outcome = npy_read_header(bytes, size, WF_NO_DTYPE, &header, why, sizeof why);
  if (outcome != NPY_READ) {
    if (!why[0] || (outcome == NPY_NEEDS_MORE && header.header_bytes <= size)) abort();
    return 0;
  }
  size_t length = npy_write_header(&header, written);
  if (header.header_bytes > size || length % 64 != 0 ||
      npy_read_header((const uint8_t *)written, length, WF_NO_DTYPE, &again, why, sizeof why) !=
          NPY_READ ||
      again.dtype != header.dtype || again.layout.is_fortran != header.layout.is_fortran ||
      again.layout.rank != header.layout.rank || again.data_bytes != header.data_bytes ||
      memcmp(again.layout.shape, header.layout.shape,
             (size_t)header.layout.rank * sizeof *header.layout.shape) != 0)
    abort();
  return 0;
}
