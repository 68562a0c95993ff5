#ifndef CLI_FORMATS_LITTLE_ENDIAN_H
#define CLI_FORMATS_LITTLE_ENDIAN_H

#include <stdint.h>

// An unsigned number of `size` bytes.
static inline uint64_t little_endian(const unsigned char *bytes, int size) {
  uint64_t value = 0;
  while (size-- > 0) value = value << 8 | bytes[size];
  return value;
}

#endif
