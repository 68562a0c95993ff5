// The maximum of a row of at least 64 bytes, with no regard for NaNs, which show in sums instead.
#ifndef WF_CPU_VECTOR_ROW_PEAK_H
#define WF_CPU_VECTOR_ROW_PEAK_H

#include "cpu/vector/real.h"

#if REAL_BYTES == 4
// As signed integers, the greatest bits are the peak; or if all are negative, the least.
WF_FN real peak_of_halves(const char *row, int width, wf_dtype type) {
  const int last = 2 * width - LINE;
  vec greatest[LINE_VECTORS], least[LINE_VECTORS];
  WF_UNROLL
  for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
    greatest[v] = least[v] = load(row + last + v * VECTOR_BYTES);
  for (int at = 0; at < last; at += LINE) {
    WF_UNROLL
    for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) {
      greatest[v] = maximum(greatest[v], load(row + at + v * VECTOR_BYTES), 2);
      least[v] = minimum(least[v], load(row + at + v * VECTOR_BYTES), 2);
    }
  }
  WF_UNROLL
  for (int v = 1; v < LINE_VECTORS; v++) {
    greatest[0] = maximum(greatest[0], greatest[v], 2);
    least[0] = minimum(least[0], least[v], 2);
  }
  // Widening the lanes through memory would make GCC keep them there all through the loop.
  wf_i64 bits = greatest_lane(greatest[0], 2);
  if (bits < 0) bits = ~greatest_lane(~least[0], 2);
  const vec peak = splat((wf_u64)bits, 2);
  return load_reals(&peak, 0, type)[0];
}
#endif

WF_FN real peak_of_row(const char *row, int width, wf_dtype type) {
#if REAL_BYTES == 4
  if (type != WF_F32) return peak_of_halves(row, width, type);
#endif
  enum { WAYS = 4 };
  vreal peaks[WAYS];
  WF_UNROLL
  for (int v = 0; v < WAYS; v++) peaks[v] = load_reals(row, width - REALS, type);
  ptrdiff_t at = 0;
  for (; at + WAYS * REALS <= width; at += WAYS * REALS) {
    WF_UNROLL
    for (ptrdiff_t v = 0; v < WAYS; v++)
      peaks[v] = larger(peaks[v], load_reals(row, at + v * REALS, type));
  }
  for (; at + REALS < width; at += REALS) peaks[0] = larger(peaks[0], load_reals(row, at, type));
  return combine_lanes(peaks, WAYS, BY_LARGER);
}

#endif
