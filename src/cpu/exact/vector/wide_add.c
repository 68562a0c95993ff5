// Adds a strip of values to wide sums. Floats are cut into windows of bits, from the strip's
// highest down to its lowest, each narrow enough to be added up in f64 with no rounding. Most data
// needs one or two windows, and only their totals reach the digits.
#include "cpu/exact/vector/wide.h"

enum {
  NOT_FINITE = 2000, // as the top of a span
  WINDOW = 51 - STRIP_BITS,
  AT_ONCE = 3,          // windows that registers hold
  WIDEST = 14 * WINDOW, // the span of f64 from which taking them one by one is faster
};

typedef vf64 row[DOUBLE_VECTORS];
typedef wf_i64 digit_row[WF_CPU_LANES];

// Values are multiples of 2^bottom, and at most 2^top in size.
typedef struct {
  int top, bottom;
} span;

// One sum's digits, which count 2^unit.
typedef struct {
  digit_row *digit;
  int unit, lane;
} target;

static target sum_of(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  return (target){d->digit + (ptrdiff_t)strip->part * layout->sum_words, layout->unit, strip->lane};
}

static target squares_of(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  return (target){d->digit + (ptrdiff_t)layout->sums * layout->sum_words, 2 * layout->unit,
                  strip->lane};
}

WF_FN wf_f64 *lanes_in(vf64 *vectors) { return (wf_f64 *)vectors; }

WF_FN int lane_for(int wanted, int own) { return wanted == EACH_LANE ? own : wanted; }

WF_FN const char *step_of(const wide_strip *strip, int step, int size) {
  return strip->x + wf_cpu_offset(strip->at, step) * size;
}

WF_FN void add_shifted(digit_row *digit, int lane, wf_i64 x, int shift) {
  wf_u64 low = (wf_u64)x << shift;
  digit[0][lane] += (wf_u32)low;
  digit[1][lane] += (wf_i64)(low >> 32);
  digit[2][lane] += x >> 1 >> (63 - shift);
}

// Adds totals, of up to 59 bits, times 2^exponent.
WF_FN void add_totals(target to, const wf_i64 *restrict totals, int exponent) {
  digit_row *digit = to.digit + ((exponent - to.unit) >> 5);
  const int shift = (exponent - to.unit) & 31;
  if (to.lane == EACH_LANE) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) add_shifted(digit, lane, totals[lane], shift);
    return;
  }
  wf_i64 all = 0;
  for (int lane = 0; lane < WF_CPU_LANES; lane++) all += totals[lane];
  add_shifted(digit, to.lane, all, shift);
}

// Adds up the terms' bits in the first `count` windows of their span. The lower bits are left in
// `rest`, or if that is NULL the last window reaches the span's bottom. A window's sums start so
// high that their last place is its lowest bit.
WF_FN void add_windows(target to, row *rest, row *terms, int steps, span s, int count,
                       bool squared) {
  int exponent[AT_ONCE];
  vec start[AT_ONCE];
  row sum[AT_ONCE];
  WF_UNROLL
  for (int w = 0; w < count; w++) {
    exponent[w] = !rest && w + 1 == count ? s.bottom : s.top - WINDOW - w * (WINDOW + 1);
    start[w] = splat((wf_u64)(exponent[w] + 1075) << 52 | (wf_u64)1 << 51, 8);
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++) sum[w][i] = (vf64)start[w];
  }
  for (int step = 0; step < steps; step++) {
    row x;
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++)
      x[i] = squared ? terms[step][i] * terms[step][i] : terms[step][i];
    WF_UNROLL
    for (int w = 0; w < count; w++) {
      WF_UNROLL
      for (int i = 0; i < DOUBLE_VECTORS; i++) {
        vf64 after = sum[w][i] + x[i], taken = add_aside(-after, sum[w][i]);
        x[i] = i % 2 ? x[i] + taken : add_aside(taken, x[i]);
        sum[w][i] = after;
      }
    }
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++)
      if (rest) rest[step][i] = x[i];
  }
  WF_UNROLL
  for (int w = 0; w < count; w++) {
    vec totals[DOUBLE_VECTORS];
    WF_UNROLL
    for (int i = 0; i < DOUBLE_VECTORS; i++) totals[i] = subtract((vec)sum[w][i], start[w], 8);
    add_totals(to, (const wf_i64 *)totals, exponent[w]);
  }
}

// Returns the span of what is left in `rest`, which is empty if nothing is.
WF_FN span add_leading(target to, row *rest, row *terms, int steps, span s, bool squared) {
  switch ((s.top - s.bottom) / (WINDOW + 1)) {
  case 0: add_windows(to, NULL, terms, steps, s, 1, squared); return (span){0, 0};
  case 1: add_windows(to, NULL, terms, steps, s, 2, squared); return (span){0, 0};
  case 2: add_windows(to, NULL, terms, steps, s, 3, squared); return (span){0, 0};
  default: add_windows(to, rest, terms, steps, s, 2, squared);
  }
  return (span){s.top - 2 * (WINDOW + 1), s.bottom};
}

// Uses the terms up.
static void add_terms(target to, row *terms, int steps, span s) {
  while (s.top > s.bottom) s = add_leading(to, terms, terms, steps, s, false);
}

// An f64 holds the square of any narrower float.
static void add_narrow_squares(target to, row *values, int steps, span s) {
  row rest[STRIP_STEPS];
  s = add_leading(to, rest, values, steps, (span){2 * s.top, 2 * s.bottom}, true);
  add_terms(to, rest, steps, s);
}

// Each square is its nearest f64 and what that leaves out.
static void add_f64_squares(target to, row *values, int steps, span s) {
  _Alignas(64) row terms[STRIP_STEPS];
  for (int step = 0; step < steps; step++)
    for (int i = 0; i < DOUBLE_VECTORS; i++) terms[step][i] = values[step][i] * values[step][i];
  add_terms(to, terms, steps, (span){2 * s.top, 2 * s.bottom + 52});
  for (int step = 0; step < steps; step++) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_f64 x = lanes_in(values[step])[lane];
      lanes_in(terms[step])[lane] = wf_fma_f64(x, x, -(x * x));
    }
  }
  add_terms(to, terms, steps, (span){2 * s.top - 53, 2 * s.bottom});
}

// The next two take finite f64 that are too far apart for windows, or too near an end of the range.
WF_FN wf_u64 position_of(wf_u64 bits) {
  wf_u64 field = bits << 1 >> 53;
  return field - (field != 0);
}

WF_FN wf_u64 significand_of(wf_u64 bits) { return (bits << 1 >> 1) - (position_of(bits) << 52); }

// A value goes to two digits, and adds up to 52 bits to the upper.
static void add_each_value(target to, row *values, int steps) {
  wf_i64 place[STRIP_STEPS][WF_CPU_LANES], low[STRIP_STEPS][WF_CPU_LANES];
  wf_i64(*high)[WF_CPU_LANES] = (digit_row *)values, *digits = (wf_i64 *)to.digit;
  digit_row lanes;
  for (int own = 0; own < WF_CPU_LANES; own++) lanes[own] = lane_for(to.lane, own);
  for (int step = 0; step < steps; step++) {
    WF_LANE_LOOP
    for (int own = 0; own < WF_CPU_LANES; own++) {
      wf_u64 bits = (wf_u64)high[step][own], sign = 0 - (bits >> 63),
             shift = position_of(bits) & 31;
      place[step][own] = (wf_i64)(position_of(bits) >> 5) * WF_CPU_LANES + lanes[own];
      low[step][own] = (wf_i64)(((significand_of(bits) << shift & 0xffffffffu) ^ sign) - sign);
      high[step][own] = (wf_i64)((significand_of(bits) >> (32 - shift) ^ sign) - sign);
    }
  }
  for (int step = 0; step < steps; step++) {
    WF_UNROLL
    for (int own = 0; own < WF_CPU_LANES; own++) {
      wf_i64 *digit = digits + place[step][own];
      digit[0] += low[step][own];
      digit[WF_CPU_LANES] += high[step][own];
    }
  }
  // One lane that takes all of a strip has room for only one.
  for (int i = WF_EXACT_SUM_WORDS(WF_T_F64) - 1; to.lane != EACH_LANE && i > 0; i--) {
    to.digit[i][to.lane] += to.digit[i - 1][to.lane] >> 32;
    to.digit[i - 1][to.lane] &= 0xffffffffu;
  }
}

static void add_each_square(target to, row *values, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int own = 0; own < WF_CPU_LANES; own++) {
      const wf_u64 bits = wf_bits_f64(lanes_in(values[step])[own]), x = significand_of(bits);
      const int lane = lane_for(to.lane, own), shift = 2 * (int)(position_of(bits) & 15);
      digit_row *digit = to.digit + (position_of(bits) >> 4);
      add_shifted(digit + 2, lane, (wf_i64)wf_mul_high_u64(x, x), shift);
      digit[0][lane] += (wf_u32)(x * x << shift);
      digit[1][lane] += (wf_u32)(x * x << shift >> 32);
      digit[2][lane] += (wf_i64)(x * x >> 1 >> (63 - shift));
    }
  }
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
  const int bias = (1 << (8 * size - 2 - bits)) - 1;
  const int top = (int)(greatest_lane(e.largest[0], size) >> bits);
  const vec least = least_sizes(~splat((wf_u64)greatest_lane(~e.least[0], size), size), size);
  if (first_lane(least, size) == 0) return (span){0, 0};
  return (span){top > 2 * bias ? NOT_FINITE : top - bias + 1,
                (int)(first_lane(least, size) >> bits) - bias - (type == WF_T_F64 ? 52 : bits)};
}

static span widen(row *restrict values, const wide_strip *strip) {
  switch (strip->type) {
  case WF_T_F16: return widen_as(values, strip, WF_T_F16);
  case WF_T_BF16: return widen_as(values, strip, WF_T_BF16);
  case WF_T_F32: return widen_as(values, strip, WF_T_F32);
  default: return widen_as(values, strip, WF_T_F64);
  }
}

// Notes the values that are not finite, and widens the others again with zeros in their place.
static span widen_finite(row *values, wide_digits *d, const wide_strip *strip) {
  _Alignas(64) row finite[STRIP_STEPS];
  wf_u64 flags[WF_CPU_LANES] = {0};
  for (int step = 0; step < strip->steps; step++) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_f64 x = lanes_in(values[step])[lane], infinity = __builtin_inf();
      flags[lane] |= (-(wf_u64)(x == infinity) & WF_EXACT_SAW_PLUS_INFINITY) |
                     (-(wf_u64)(x == -infinity) & WF_EXACT_SAW_MINUS_INFINITY) |
                     (-(wf_u64)(x != x) & WF_EXACT_SAW_NAN);
      lanes_in(finite[step])[lane] = wf_host_pick_f64(wf_abs_f64(x) < infinity, x, 0);
    }
  }
  for (int own = 0; own < WF_CPU_LANES; own++)
    d->flags[lane_for(strip->lane, own)] |= (wf_u32)flags[own] << WF_EXACT_FLAG_BITS * strip->part;
  wide_strip again = {.x = (const char *)finite,
                      .at = {NULL, WF_CPU_LANES},
                      .steps = strip->steps,
                      .type = WF_T_F64};
  return widen(values, &again);
}

static void add_floats(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  const bool is_f64 = strip->type == WF_T_F64;
  const int steps = strip->steps;
  _Alignas(64) row values[STRIP_STEPS];
  span s = widen(values, strip);
  for (int step = 0; layout->variant == WF_EXACT_NORM_1 && step < steps; step++)
    for (int i = 0; i < DOUBLE_VECTORS; i++)
      values[step][i] = (vf64)((vec)values[step][i] & all_but_signs(8));
  if (s.top == NOT_FINITE) {
    span finite = widen_finite(values, d, strip);
    s.top = finite.top == finite.bottom ? s.bottom : finite.top;
  }
  if (s.top == s.bottom) return; // all are 0
  if (s.bottom < layout->unit) s.bottom = layout->unit;

  if (layout->square_words) {
    target to = squares_of(d, layout, strip);
    if (!is_f64)
      add_narrow_squares(to, values, steps, s);
    else if (s.top <= 480 && s.bottom >= -530 && 4 * (s.top - s.bottom) < WIDEST)
      add_f64_squares(to, values, steps, s);
    else
      add_each_square(to, values, steps);
  }
  if (!layout->sums) return;
  if (s.top <= 960 && s.top - s.bottom < WIDEST)
    add_terms(sum_of(d, layout, strip), values, steps, s);
  else
    add_each_value(sum_of(d, layout, strip), values, steps);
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

void WF_ISA_NAME(wide_add)(wide_digits *d, const wide_layout *layout, const wide_strip *strip) {
  if (WF_T_IS_FLOAT(strip->type))
    add_floats(d, layout, strip);
  else if (layout->square_words)
    add_integers(d, layout, strip, true);
  else
    add_integers(d, layout, strip, false);
}
