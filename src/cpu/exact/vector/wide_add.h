// Adds a strip of values to wide sums: reads it, and finds out which way suits it.
#ifndef WF_CPU_EXACT_VECTOR_WIDE_ADD_H
#define WF_CPU_EXACT_VECTOR_WIDE_ADD_H

#include "cpu/exact/vector/wide_terms.h"

enum { NOT_FINITE = 2000 }; // as the top of a span

static target sum_of(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  return (target){d->digit + (ptrdiff_t)strip->part * layout->sum_words, layout->unit, strip->lane};
}

static target squares_of(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  return (target){d->digit + (ptrdiff_t)layout->sums * layout->sum_words, 2 * layout->unit,
                  strip->lane};
}

WF_FN const char *step_of(const wide_strip *strip, int step, int size) {
  return strip->x + wf_cpu_offset(strip->at, step) * size;
}

// Widens the strip to f64. The span's bottom may lie below the type's least value.
WF_FN span widen_as(row *restrict values, const wide_strip *strip, int type) {
  const wide_strip own = *strip;
  // Of an f64, the upper half stands for its size, and the lower only says that it is not 0.
  const int size = type == WF_T_F64 ? 4 : WF_T_BYTES(type);
  extremes e;
  start_extremes(&e, size);
  for (int step = 0; step < own.steps; step++) {
    const char *x = step_of(&own, step, WF_T_BYTES(type));
    wf_cpu_prefetch(x, own.ahead);
    if (type == WF_T_F64) wf_cpu_prefetch(x + LINE, own.ahead);
    WF_UNROLL
    for (ptrdiff_t i = 0; i < vectors_of(type); i++) {
      vec sizes = load(x + i * VECTOR_BYTES) & all_but_signs(WF_T_BYTES(type));
      if (type == WF_T_F64)
        sizes = upper_halves(sizes, 8) | (~equal(sizes, (vec){0}, 4) & splat(1, 8));
      note_sizes(&e, 0, sizes, size);
    }
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++) values[step][i] = load_doubles(x, i, type);
  }
  const int bits = type == WF_T_F64 ? 20 : type == WF_T_F32 ? 23 : type == WF_T_F16 ? 10 : 7;
  const int bias = type == WF_T_F64 ? 1023 : type == WF_T_F16 ? 15 : 127;
  const int top = (int)(greatest_lane(e.largest[0], size) >> bits);
  const vec least = least_sizes(~splat((wf_u64)greatest_lane(~e.least[0], size), size), size);
  if (first_lane(least, size) == 0) return (span){0, 0};
  return (span){top > 2 * bias ? NOT_FINITE : top - bias + 1,
                (int)(first_lane(least, size) >> bits) - bias - (type == WF_T_F64 ? 52 : bits)};
}

static span widen(row *restrict values, const wide_strip *strip) {
  if (WF_KEEPS_T(WF_T_F16) && strip->type == WF_T_F16) return widen_as(values, strip, WF_T_F16);
  if (WF_KEEPS_T(WF_T_BF16) && strip->type == WF_T_BF16) return widen_as(values, strip, WF_T_BF16);
  if (strip->type == WF_T_F32) return widen_as(values, strip, WF_T_F32);
  return widen_as(values, strip, WF_T_F64);
}

// Notes the values that are not finite, and widens the others again with zeros in their place.
static span widen_finite(wide_scratch *scratch, const wide_strip *strip) {
  wide_digits *d = &scratch->digits;
  row *values = scratch->values, *finite = scratch->spare[0];
  vec flags[DOUBLE_VECTORS] = {{0}};
  const vf64 infinity = (vf64)splat(wf_carrier_infinity(WF_T_F64), 8);
  for (int step = 0; step < strip->steps; step++) {
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++) {
      vf64 x = values[step][i];
      vec above = (vec)(x == infinity), below = (vec)(x == -infinity), nan = ~(vec)(x <= infinity);
      flags[i] |= (above & WF_EXACT_SAW_PLUS_INFINITY) | (below & WF_EXACT_SAW_MINUS_INFINITY) |
                  (nan & WF_EXACT_SAW_NAN);
      finite[step][i] = (vf64)((vec)x & ~(above | below | nan));
    }
  }
  for (int own = 0; own < WF_CPU_LANES; own++)
    d->flags[lane_for(strip->lane, own)] |= (wf_u32)flags[own / DOUBLES][own % DOUBLES]
                                            << WF_EXACT_FLAG_BITS * strip->part;
  wide_strip again = {.x = (const char *)finite,
                      .at = {NULL, WF_CPU_LANES},
                      .steps = strip->steps,
                      .type = WF_T_F64};
  return widen(values, &again);
}

static void add_floats(wide_scratch *scratch, const wide_layout *layout, const wide_strip *strip) {
  const bool is_f64 = strip->type == WF_T_F64;
  const int steps = strip->steps;
  wide_digits *d = &scratch->digits;
  row *values = scratch->values, *spare = scratch->spare[0];
  span s = widen(values, strip);
  for (int step = 0; layout->variant == WF_EXACT_NORM_1 && step < steps; step++)
    for (int i = 0; i < DOUBLE_VECTORS; i++)
      values[step][i] = (vf64)((vec)values[step][i] & all_but_signs(8));
  if (s.top == NOT_FINITE) {
    span finite = widen_finite(scratch, strip);
    s.top = finite.top == finite.bottom ? s.bottom : finite.top;
  }
  if (s.top == s.bottom) return; // all are 0
  if (s.bottom < layout->unit) s.bottom = layout->unit;

  if (layout->square_words) {
    target to = squares_of(d, layout, strip);
    if (!is_f64)
      add_narrow_squares(to, values, spare, steps, s);
    else if (s.top <= 480 && s.bottom >= -530 && 4 * (s.top - s.bottom) < WIDEST)
      add_f64_squares(to, values, spare, steps, s);
    else
      add_each_square(to, values, steps);
  }
  if (!layout->sums) return;
  if (s.top <= 960 && s.top - s.bottom < WIDEST)
    add_terms(sum_of(d, layout, strip), values, steps, s);
  else
    add_each_value(sum_of(d, layout, strip), values, (digit_row *)spare,
                   (digit_row *)scratch->spare[1], steps);
}

// Each 32 bits of the values and of their squares are added up apart.
WF_FN void add_integers(wide_digits *d, const wide_layout *layout, const wide_strip *strip,
                        bool squares) {
  const wf_u64 is_signed = strip->type == WF_T_I64;
  const wf_u64 keeps_sign = layout->variant == WF_EXACT_NORM_1 ? 0 : ~(wf_u64)0;
  digit_row sum[2] = {{0}}, square[4] = {{0}};
  for (int step = 0; step < strip->steps; step++) {
    const wf_u64 *x = (const wf_u64 *)step_of(strip, step, sizeof *x);
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_u64 sign = 0 - (x[lane] >> 63 & is_signed), size = (x[lane] ^ sign) - sign;
      wf_u64 low = size & 0xffffffffu, high = size >> 32;
      sign &= keeps_sign;
      sum[0][lane] += (wf_i64)((low ^ sign) - sign);
      sum[1][lane] += (wf_i64)((high ^ sign) - sign);
      if (!squares) continue;
      wf_u64 lows = low * low, mixed = low * high, highs = high * high;
      square[0][lane] += (wf_i64)(lows & 0xffffffffu);
      square[1][lane] += (wf_i64)((lows >> 32) + 2 * (mixed & 0xffffffffu));
      square[2][lane] += (wf_i64)((highs & 0xffffffffu) + 2 * (mixed >> 32));
      square[3][lane] += (wf_i64)(highs >> 32);
    }
  }
  for (int i = 0; layout->sums && i < 2; i++) add_totals(sum_of(d, layout, strip), sum[i], 32 * i);
  for (int i = 0; squares && i < 4; i++)
    add_totals(squares_of(d, layout, strip), square[i], 32 * i);
}

__attribute__((noinline)) static void
add_strip_to_digits(wide_scratch *scratch, const wide_layout *layout, const wide_strip *strip) {
  if (!WF_KEEPS_INTEGERS || WF_T_IS_FLOAT(strip->type))
    add_floats(scratch, layout, strip);
  else if (layout->square_words)
    add_integers(&scratch->digits, layout, strip, true);
  else
    add_integers(&scratch->digits, layout, strip, false);
}

#endif
