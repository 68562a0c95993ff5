// The header of NumPy's .npy format, versions 1 to 3. These functions touch no file.
#ifndef CLI_FORMATS_NPY_H
#define CLI_FORMATS_NPY_H

#include "box.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAX_HEADER_BYTES (1 << 20)
#define NPY_WRITTEN_HEADER_BYTES 2048 // enough for any header that npy_write_header makes

typedef struct npy_header {
  wf_dtype dtype;
  bool is_swapped; // the bytes are not in this machine's order
  bool is_raw;     // the file gives only a size, and `dtype` is what the caller said
  bool is_guessed; // or else the most common type that is saved so
  dense_layout layout;
  size_t header_bytes, data_bytes;
} npy_header;

typedef enum npy_outcome {
  NPY_READ,
  NPY_NEEDS_MORE, // than `size` bytes: at least `header_bytes`
  NPY_REFUSED,
} npy_outcome;

// Unless the header is read, `why` says what is wrong with a file that ends after `size` bytes.
// `raw` is the type of elements that are saved as raw bytes, or WF_NO_DTYPE.
npy_outcome npy_read_header(const unsigned char *bytes, size_t size, wf_dtype raw,
                            npy_header *header, char *why, size_t why_size);
// In this machine's byte order. Returns the length.
size_t npy_write_header(const npy_header *header, char bytes[static NPY_WRITTEN_HEADER_BYTES]);

#endif
