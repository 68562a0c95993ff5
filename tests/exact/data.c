#include "data.h"

#include <string.h>

// What is hard about a row of floats, by its number.
enum {
  ORDINARY,
  OFFSET,
  ANYWHERE,
  SUBNORMAL,
  OVERFLOWING,
  CANCELLING,
  TIE,
  COARSE,
  MASKED,
  WITH_NAN,
  WITH_INFINITY,
  ZEROS,
  LOGITS,
  FAR,
  KINDS
};

// SplitMix64
static uint64_t noise(int stream, int row, int column) {
  uint64_t z =
      ((uint64_t)(stream * ROWS + row) * COLUMNS + (uint64_t)column + 1) * 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return z ^ z >> 31;
}

static uint64_t float_bits(int exponent_bits, int fraction_bits, int kind, int stream, int row,
                           int column) {
  const int middle = COLUMNS / 2;
  bool mirrored = column > middle && (kind == OVERFLOWING || kind == CANCELLING || kind == TIE);
  uint64_t z = noise(stream, row, mirrored ? COLUMNS - 1 - column : column);
  uint64_t top = ((uint64_t)1 << exponent_bits) - 1, one = top / 2, pick = z >> 52 & 0x7ff;
  uint64_t sign = (z >> 63) ^ mirrored, exponent = one + 2 - pick % 9;
  uint64_t fraction = z & (((uint64_t)1 << fraction_bits) - 1);
  if (kind == OFFSET) sign = 0, exponent = one + 3, fraction >>= fraction_bits / 2;
  if (kind == ANYWHERE || kind == CANCELLING || kind == TIE) exponent = pick % top;
  if (kind == SUBNORMAL) exponent = pick % 2;
  if (kind == OVERFLOWING) exponent = top - 1;
  if (kind == COARSE) fraction = fraction >> (fraction_bits - 2) << (fraction_bits - 2);
  if (kind == LOGITS) exponent += 4;
  if (kind == FAR) sign = 1, exponent = one + (one > 15 ? 22 : 14), fraction &= 31;
  if (kind == MASKED && (column < 300 || pick % 3 == 0)) sign = 1, exponent = top, fraction = 0;
  if (kind == WITH_NAN && column % 400 == 7) exponent = top, fraction |= 1;
  if (kind == WITH_INFINITY && column == 700) sign = 0, exponent = top, fraction = 0;
  if (kind == ZEROS) sign = 1, exponent = 0, fraction = 0;
  // All else cancels but a number, half of its last place, and in later rows the least of crumbs.
  if (kind == TIE && column == middle) sign = 0, exponent = one + 8;
  if (kind == TIE && column == 0)
    sign = 0, exponent = one + 7 - (uint64_t)fraction_bits, fraction = 0;
  if (kind == TIE && column == COLUMNS - 1) exponent = 0, fraction = row >= KINDS;
  return (sign << exponent_bits | exponent) << fraction_bits | fraction;
}

void make_element(role which, wf_dtype dtype, int row, int column, void *to) {
  int parts = dtype == WF_C64 || dtype == WF_C128 ? 2 : 1;
  int size = (int)wf_dtype_size(dtype) / parts;
  int fraction_bits = dtype == WF_F16 ? 10 : dtype == WF_BF16 ? 7 : size == 4 ? 23 : 52;
  for (int part = 0; part < parts; part++) {
    int stream = 2 * (int)which + part;
    uint64_t bits = noise(stream, row, column);
    if (which == MASK)
      bits = row != KINDS && bits % 4 != 0;
    else if (dtype == WF_BOOL)
      bits = bits % (uint64_t)(row + 2) == 0;
    else if (dtype < WF_F16)
      bits = bits >> (64 - 8 * size) >> row % (8 * size);
    else
      bits = float_bits(8 * size - 1 - fraction_bits, fraction_bits,
                        which == BIAS ? ORDINARY : row % KINDS, stream, row, column);
    memcpy((char *)to + (ptrdiff_t)part * size, &bits, (size_t)size);
  }
}
