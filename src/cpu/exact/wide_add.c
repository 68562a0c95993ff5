// Adds values to a wide state. Carrying through its words costs some twenty cycles, so all but f64
// are first added up in a form that cannot round, and only those sums are carried.
#include "cpu/exact/wide.h"
#include "fold/exact_words.h"

#define WF_RUN_LENGTH 1
#define WF_INDEX_T WF_T_U64
#define WF_Y_T WF_X_T
#define WF_Z_T WF_X_T
#define WF_ITEM WF_PASTE(item_, WF_VALUE_NAME(WF_X_T))
#define WF_RUN WF_PASTE(run_, WF_VALUE_NAME(WF_X_T))

// For their magnitude_bits.
#define WF_X_T WF_T_C64
#include "fold/inputs.h"
#define WF_NAME(name) c64_##name
#define WF_ACC_T WF_T_C64
#include "fold/exact_largest.h"
#undef WF_X_T
#define WF_X_T WF_T_C128
#include "fold/inputs.h"
#define WF_NAME(name) c128_##name
#define WF_ACC_T WF_T_C128
#include "fold/exact_largest.h"

enum {
  PIECE = 2048, // values that are added up at a time
  BINS = 32,    // of eight exponents each
  COPIES = 4,   // of the bins, so that one addition need not wait for the last
  FEW = 8,      // values that are not worth the bins
};

WF_FN bool counts(const wf_cpu_strand *strand, int i) {
  return !strand->valid || strand->valid[wf_cpu_offset(strand->valid_at, i)];
}

static wf_u32 *squares_of(wf_cpu_wide *s, const wf_cpu_wide_layout *layout) {
  return s->word + (ptrdiff_t)layout->sums * layout->sum_words;
}

// Drops the zeros that a wider type's significand has below `unit`.
static wf_term trimmed(wf_term t, int unit) {
  if (t.exponent >= unit) return t;
  t.significand = unit - t.exponent < 64 ? t.significand >> (unit - t.exponent) : 0;
  t.exponent = unit;
  return t;
}

WF_FN void add_term(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, int part, wf_term t) {
  s->flags |= t.flags << WF_EXACT_FLAG_BITS * part;
  if (layout->sums)
    wf_words_add_term(s->word + (ptrdiff_t)part * layout->sum_words, layout->sum_words,
                      layout->unit, t);
  if (layout->square_words)
    wf_words_add_square(squares_of(s, layout), layout->square_words, layout->unit, t);
}

static void add_f64_sum(wf_u32 *word, int count, int unit, wf_f64 sum) {
  if (sum != 0)
    wf_words_add_term(word, count, unit, trimmed(wf_term_of_f64(wf_bits_f64(sum)), unit));
}

void wf_cpu_wide_add_totals(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, bool squares,
                            const wf_f64 *totals, int count) {
  for (ptrdiff_t i = 0; i < count; i++) {
    if (squares)
      add_f64_sum(squares_of(s, layout), layout->square_words, 2 * layout->unit,
                  totals[i * WF_CPU_LANES]);
    else
      add_f64_sum(s->word, layout->sum_words, layout->unit, totals[i * WF_CPU_LANES]);
  }
}

// A bin's values span 31 bits. Their squares are cut in the middle, at a place fixed for the bin,
// into two halves of about as many. That leaves an f64 room for a piece.
typedef struct {
  wf_f64 sum[COPIES][BINS], square[COPIES][BINS][2];
} f32_bins;

WF_FN void fill_bins(f32_bins *bins, const wf_u32 *bits, int64_t stride, int count, wf_u32 keep,
                     bool sums, bool squares) {
  if (sums) memset(bins->sum, 0, sizeof bins->sum);
  if (squares) memset(bins->square, 0, sizeof bins->square);
  for (int first = 0; first < count; first += COPIES) {
    WF_UNROLL
    for (int copy = 0; copy < COPIES; copy++) {
      if (first + copy == count) break;
      wf_u32 own = bits[(first + copy) * stride] & keep, bin = own >> 26 & (BINS - 1);
      wf_f64 x = wf_f32_from_bits(own), square = x * x;
      wf_f64 rounder = wf_f64_from_bits((wf_u64)(1023 - 216 + 16 * bin) << 52);
      wf_f64 leading = (square + rounder) - rounder;
      if (sums) bins->sum[copy][bin] += x;
      if (squares) bins->square[copy][bin][0] += leading;
      if (squares) bins->square[copy][bin][1] += square - leading;
    }
  }
}

// False, with nothing added, if a value is not finite.
WF_FN bool add_binned(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, int part,
                      const wf_u32 *bits, int64_t stride, int count, bool sums, bool squares) {
  f32_bins bins;
  fill_bins(&bins, bits, stride, count, layout->variant == WF_EXACT_NORM_1 ? 0x7fffffffu : ~0u,
            sums, squares);
  for (int copy = 1; copy < COPIES; copy++) {
    for (int bin = 0; bin < BINS; bin++) {
      if (sums) bins.sum[0][bin] += bins.sum[copy][bin];
      for (int i = 0; squares && i < 2; i++) bins.square[0][bin][i] += bins.square[copy][bin][i];
    }
  }
  if (!__builtin_isfinite(sums ? bins.sum[0][BINS - 1] : bins.square[0][BINS - 1][0])) return false;
  wf_u32 *sum = s->word + (ptrdiff_t)part * layout->sum_words;
  for (int bin = 0; bin < BINS; bin++) {
    if (sums) add_f64_sum(sum, layout->sum_words, layout->unit, bins.sum[0][bin]);
    for (int i = 0; squares && i < 2; i++)
      add_f64_sum(squares_of(s, layout), layout->square_words, 2 * layout->unit,
                  bins.square[0][bin][i]);
  }
  return true;
}

static wf_term term_of(const wf_cpu_wide_layout *layout, wf_u64 bits, bool is_f64) {
  if (layout->variant == WF_EXACT_NORM_1) bits &= ~(wf_u64)0 >> (is_f64 ? 1 : 33);
  return trimmed(wf_term_of_float(bits, is_f64), layout->unit);
}

static void add_f32_piece(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, int part,
                          const wf_u32 *bits, int64_t stride, int count) {
  if (count > FEW &&
      (!layout->square_words ? add_binned(s, layout, part, bits, stride, count, true, false)
       : layout->sums        ? add_binned(s, layout, part, bits, stride, count, true, true)
                             : add_binned(s, layout, part, bits, stride, count, false, true)))
    return;
  for (int i = 0; i < count; i++)
    add_term(s, layout, part, term_of(layout, bits[i * stride], false));
}

static void add_f32(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, const wf_cpu_strand *strand,
                    int part, int parts) {
  const wf_u32 *x = (const wf_u32 *)strand->x + part;
  int64_t stride = strand->at.stride * parts;
  for (int first = 0; first < strand->length; first += PIECE) {
    int count = strand->length - first < PIECE ? strand->length - first : PIECE, kept = 0;
    if (!strand->valid && !strand->at.table && !wf_is_16_bits((wf_u32)strand->type)) {
      add_f32_piece(s, layout, part, x + first * stride, stride, count);
      continue;
    }
    wf_u32 piece[PIECE];
    for (int i = first; i < first + count; i++) {
      int64_t at = wf_cpu_offset(strand->at, i);
      const wf_u16 *halves = (const wf_u16 *)strand->x;
      piece[kept] = strand->type == WF_T_BF16  ? (wf_u32)halves[at] << 16
                    : strand->type == WF_T_F16 ? wf_bits_f32(wf_f32_from_f16(halves[at]))
                                               : x[at * parts];
      kept += counts(strand, i);
    }
    add_f32_piece(s, layout, part, piece, 1, kept);
  }
}

static void add_f64(wf_cpu_wide *s, const wf_cpu_wide_layout *layout, const wf_cpu_strand *strand,
                    int part, int parts) {
  const wf_u64 *x = (const wf_u64 *)strand->x + part;
  for (int i = 0; i < strand->length; i++)
    if (counts(strand, i))
      add_term(s, layout, part, term_of(layout, x[wf_cpu_offset(strand->at, i) * parts], true));
}

static void add_magnitudes(wf_cpu_wide *s, const wf_cpu_wide_layout *layout,
                           const wf_cpu_strand *strand) {
  for (int i = 0; i < strand->length; i++) {
    if (!counts(strand, i)) continue;
    int64_t at = wf_cpu_offset(strand->at, i);
    add_term(s, layout, 0,
             layout->value == WF_T_C64 ? c64_magnitude(((const wf_c64 *)strand->x)[at])
                                       : c128_magnitude(((const wf_c128 *)strand->x)[at]));
  }
}

// Each 32 bits of the values and of their squares are added up apart.
WF_FN void add_integers(wf_cpu_wide *s, const wf_cpu_wide_layout *layout,
                        const wf_cpu_strand *strand, bool squares) {
  wf_u64 sum[2] = {0}, square[4] = {0}, negatives = 0;
  for (int i = 0; i < strand->length; i++) {
    wf_u64 x = counts(strand, i) ? ((const wf_u64 *)strand->x)[wf_cpu_offset(strand->at, i)] : 0;
    wf_u64 sign = layout->value == WF_T_I64 ? 0 - (x >> 63) : 0, size = (x ^ sign) - sign;
    if (layout->variant == WF_EXACT_NORM_1) x = size, sign = 0;
    sum[0] += (wf_u32)x, sum[1] += x >> 32, negatives -= sign;
    if (!squares) continue;
    wf_u64 low = size * size, high = wf_mul_high_u64(size, size);
    square[0] += (wf_u32)low, square[1] += low >> 32, square[2] += (wf_u32)high,
        square[3] += high >> 32;
  }
  for (int i = 0; layout->sums && i < 3; i++)
    wf_words_add(s->word, layout->sum_words, i < 2 ? sum[i] : negatives, 0, 32 * i, i == 2);
  for (int i = 0; squares && i < 4; i++)
    wf_words_add(squares_of(s, layout), layout->square_words, square[i], 0, 32 * i, false);
}

void wf_cpu_wide_add(wf_cpu_wide *s, const wf_cpu_wide_layout *layout,
                     const wf_cpu_strand *strand) {
  wf_u64 count = (wf_u64)strand->length;
  for (int i = 0; strand->valid && i < strand->length; i++) count -= !counts(strand, i);
  if (count == 0) return;
  s->count += count;
  int parts = WF_T_IS_COMPLEX(layout->value) ? 2 : 1;
  if (WF_T_IS_INTEGER(layout->value) && layout->square_words)
    add_integers(s, layout, strand, true);
  else if (WF_T_IS_INTEGER(layout->value))
    add_integers(s, layout, strand, false);
  else if (parts == 2 && layout->variant == WF_EXACT_NORM_1)
    add_magnitudes(s, layout, strand);
  else
    for (int part = 0; part < parts; part++)
      (WF_T_HAS_F64(layout->value) ? add_f64 : add_f32)(s, layout, strand, part, parts);
}
