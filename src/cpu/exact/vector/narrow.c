// The quick kernel for exact sums, means, norms and variances of floats up to f32, over rows or
// columns. It adds in f64 with plain vector additions, and beside each short sum
// notes the highest and the lowest bit of any term. If 53 bits span those and the carries, no
// addition has rounded.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_SUMS && WF_KEEPS_F32
#include "cpu/exact/vector/narrow.h"

#include "cpu/exact/vector/lanes.h"
#include "cpu/vector/bands.h"

enum { CHUNK = 1024 }; // values of a row that are added up at a time

typedef enum { VALUES, SIZES, VALUES_AND_SQUARES } terms;

// `sizes` and `fractions` have lanes as wide as the input.
typedef struct {
  vf64 sum[DOUBLE_VECTORS], squares[DOUBLE_VECTORS];
  extremes sizes;
  vec fractions[SINGLE_VECTORS]; // all of them, or-ed
} running_sums;

WF_FN void start(running_sums *t, int type) {
  start_extremes(&t->sizes, WF_T_BYTES(type));
  WF_UNROLL
  for (int i = 0; i < DOUBLE_VECTORS; i++) {
    t->sum[i] = t->squares[i] = (vf64){0};
    t->fractions[i / 2] = (vec){0};
  }
}

// Only what is in use.
WF_FN void copy_sums(running_sums *to, const running_sums *from, int type, terms what) {
  WF_UNROLL
  for (int i = 0; i < DOUBLE_VECTORS; i++) {
    to->sum[i] = from->sum[i];
    if (what == VALUES_AND_SQUARES) to->squares[i] = from->squares[i];
  }
  WF_UNROLL
  for (int i = 0; i < vectors_of(type); i++) {
    to->sizes.largest[i] = from->sizes.largest[i];
    to->sizes.least[i] = from->sizes.least[i];
    to->fractions[i] = from->fractions[i];
  }
}

WF_FN void take(running_sums *t, const char *x, int type, terms what) {
  WF_UNROLL
  for (ptrdiff_t i = 0; i < vectors_of(type); i++) {
    vec sizes = load(x + i * VECTOR_BYTES) & all_but_signs(WF_T_BYTES(type));
    note_sizes(&t->sizes, (int)i, sizes, WF_T_BYTES(type));
    t->fractions[i] |= sizes;
  }
  WF_UNROLL
  for (int i = 0; i < DOUBLE_VECTORS; i++) {
    vf64 value = load_doubles(x, i, type);
    if (what == SIZES) value = (vf64)((vec)value & all_but_signs(8));
    t->sum[i] = add_aside(value, t->sum[i]);
    if (what == VALUES_AND_SQUARES) t->squares[i] = add_square(value, t->squares[i]);
  }
}

WF_FN void take_masked(running_sums *t, const char *x, const void *mask, int type, terms what) {
  vec kept[SINGLE_VECTORS];
  copy_masked(kept, x, mask, type);
  take(t, (const char *)kept, type, what);
}

// Running sums lane by lane, with their sizes as the bits of f32.
typedef struct {
  _Alignas(64) wf_f64 sum[WF_CPU_LANES], squares[WF_CPU_LANES];
  wf_u32 largest[WF_CPU_LANES], least[WF_CPU_LANES], fractions[WF_CPU_LANES];
} lane_sums;

WF_FN void unpack_lanes(lane_sums *to, const running_sums *t, int type, terms what) {
  const int size = WF_T_BYTES(type);
  // With this exponent, a fraction keeps its place in an f32.
  const vec normal = splat(type == WF_T_F16 ? 0x400 : 0, size);
  const vec fraction = splat(type == WF_T_F16 ? 0x3ff : ~(wf_u64)0, size);
  vec largest[SINGLE_VECTORS], least[SINGLE_VECTORS], fractions[SINGLE_VECTORS];
  WF_UNROLL
  for (int i = 0; i < vectors_of(type); i++) {
    largest[i] = t->sizes.largest[i];
    least[i] = least_sizes(t->sizes.least[i], size);
    fractions[i] = (t->fractions[i] & fraction) | normal;
  }
  WF_UNROLL
  for (int i = 0; i < SINGLE_VECTORS; i++) {
    ((vf32 *)to->largest)[i] = load_singles((const char *)largest, i, type);
    ((vf32 *)to->least)[i] = load_singles((const char *)least, i, type);
    ((vf32 *)to->fractions)[i] = load_singles((const char *)fractions, i, type);
  }
  WF_UNROLL
  for (int i = 0; i < DOUBLE_VECTORS; i++) {
    ((vf64 *)to->sum)[i] = t->sum[i];
    if (what == VALUES_AND_SQUARES) ((vf64 *)to->squares)[i] = t->squares[i];
  }
}

// How many bits lie from the lowest of any term to the highest.
WF_FN wf_i32 span_of(wf_u32 largest, wf_u32 least, wf_u32 fractions) {
  fractions |= 0x800000u;
  wf_i32 zeros = (wf_i32)(wf_bits_f32((wf_f32)(wf_i32)(fractions & (0 - fractions))) >> 23) - 127;
  return (wf_i32)(largest >> 23) - (wf_i32)(least >> 23) + 24 - zeros;
}

// What the error of a sum depends on: how many terms it has, and the longest chain of additions.
typedef struct {
  wf_i32 room; // the span that cannot round
  wf_f64 count, error;
} sum_size;

WF_FN sum_size size_of(int count, int chain) {
  return (sum_size){21 + (wf_i32)wf_leading_zeros_u32((wf_u32)count - 1), count, chain * 0x1p-53};
}

WF_FN wf_f64 sum_error(sum_size size, wf_i32 span, wf_u32 largest) {
  return size.error * size.count * wf_host_pick_f32(span > size.room, wf_f32_from_bits(largest), 0);
}

WF_FN wf_f64 squares_error(sum_size size, wf_i32 span, wf_f64 squares) {
  return size.error * squares * (2 * span > size.room);
}

WF_FN void write_lanes(narrow_block *block, const lane_sums *t, int steps, bool squares) {
  sum_size size = size_of(steps, steps);
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    wf_i32 span = span_of(t->largest[lane], t->least[lane], t->fractions[lane]);
    block->count[lane] = size.count;
    block->sum[lane] = t->sum[lane];
    block->sum_error[lane] = sum_error(size, span, t->largest[lane]);
    if (squares) block->squares[lane] = t->squares[lane];
    if (squares) block->squares_error[lane] = squares_error(size, span, t->squares[lane]);
  }
}

WF_FN wf_f64 add_lanes(const wf_f64 *x) {
  wf_f64 four[4];
  for (int i = 0; i < 4; i++) four[i] = (x[i] + x[i + 4]) + (x[i + 8] + x[i + 12]);
  return (four[0] + four[2]) + (four[1] + four[3]);
}

// Adds all the lanes of the sums of `count` values to one lane of a block.
WF_FN void write_row(narrow_block *block, int lane, const lane_sums *t, int count, bool squares) {
  wf_u32 largest = 0, least = ~0u, fractions = 0;
  WF_LANE_LOOP
  for (int i = 0; i < WF_CPU_LANES; i++) {
    largest = t->largest[i] > largest ? t->largest[i] : largest;
    least = t->least[i] - 1 < least ? t->least[i] - 1 : least;
    fractions |= t->fractions[i];
  }
  wf_i32 span = span_of(largest, least + 1, fractions);
  sum_size size = size_of(count, count / WF_CPU_LANES + 5);
  block->count[lane] += size.count;
  add_with_error(&block->sum[lane], &block->sum_error[lane], add_lanes(t->sum),
                 sum_error(size, span, largest));
  if (!squares) return;
  wf_f64 total = add_lanes(t->squares);
  add_with_error(&block->squares[lane], &block->squares_error[lane], total,
                 squares_error(size, span, total));
}

static terms terms_of(const wf_cpu_exact_use *use) {
  if (WF_EXACT_HAS_SQUARES(use->variant)) return VALUES_AND_SQUARES;
  return use->variant == WF_EXACT_NORM_1 ? SIZES : VALUES;
}

static void clear(void *blocks, int count, const void *params) {
  const wf_cpu_exact_use *use = params;
  memset(blocks, 0, (size_t)count * narrow_block_bytes(WF_EXACT_HAS_SQUARES(use->variant)));
}

WF_FN void fold_rows(const wf_cpu_panel *panel, void *blocks, int type, terms what) {
  const ptrdiff_t size = WF_T_BYTES(type), ahead = panel->ahead;
  const bool squares = what == VALUES_AND_SQUARES;
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int row = 0; row < panel->height; row++) {
    const char *x = row_of(panel, row, (int)size);
    for (int first = 0; first < panel->width; first += CHUNK) {
      int end = first + CHUNK < panel->width ? first + CHUNK : panel->width, at = first;
      running_sums t;
      start(&t, type);
      for (; at + WF_CPU_LANES <= end; at += WF_CPU_LANES) {
        wf_cpu_prefetch(x + at * size, ahead);
        take(&t, x + at * size, type, what);
      }
      // A ragged end is read as a block that overlaps the last.
      if (at < end)
        take_masked(&t, x + (end - WF_CPU_LANES) * size,
                    ones_after((at + WF_CPU_LANES - end) * (int)size), type, what);
      lane_sums lanes;
      unpack_lanes(&lanes, &t, type, what);
      write_row(narrow_block_at(blocks, row / WF_CPU_LANES, squares), row % WF_CPU_LANES, &lanes,
                end - first, squares);
    }
  }
}

WF_FN void fold_columns(const wf_cpu_panel *panel, void *blocks, running_sums *held, int type,
                        terms what) {
  const ptrdiff_t size = WF_T_BYTES(type);
  const bool squares = what == VALUES_AND_SQUARES;
  const int count = (panel->width + WF_CPU_LANES - 1) / WF_CPU_LANES, bands = bands_of(panel);
  for (int band = 0; band < bands; band++) {
    const char *rows[BAND];
    const int height = find_band(panel, band, (int)size, rows);
    band_prefetch later = start_band_prefetch(panel, band, (int)size);
    running_sums fresh;
    start(&fresh, type);
    for (int block = 0; block < count; block++) {
      prefetch_strip(&later, panel, height * (WF_CPU_LANES * size), (int)size);
      running_sums t;
      copy_sums(&t, band ? &held[block] : &fresh, type, what);
      for (int i = 0; i < height; i++) {
        const char *x = rows[i] + block * (WF_CPU_LANES * size);
        wf_cpu_prefetch(x, later.ahead ? later.ahead : 4 * LINE);
        take(&t, x, type, what);
      }
      copy_sums(&held[block], &t, type, what);
    }
  }
  for (int block = 0; block < count; block++) {
    lane_sums lanes;
    unpack_lanes(&lanes, &held[block], type, what);
    write_lanes(narrow_block_at(blocks, block, squares), &lanes, panel->height, squares);
  }
}

WF_FN void fold_terms(const wf_cpu_panel *panel, void *blocks, running_sums *held, int type,
                      terms what) {
  panel->along_rows ? fold_rows(panel, blocks, type, what)
                    : fold_columns(panel, blocks, held, type, what);
}

WF_FN void fold_as(const wf_cpu_panel *panel, void *blocks, running_sums *held, int type) {
  const terms what = terms_of(panel->params);
  if (what == VALUES) fold_terms(panel, blocks, held, type, VALUES);
  if (what == SIZES && WF_KEEPS(norm)) fold_terms(panel, blocks, held, type, SIZES);
  if (what == VALUES_AND_SQUARES && WF_CPU_KEEPS_SQUARES)
    fold_terms(panel, blocks, held, type, VALUES_AND_SQUARES);
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  WF_CPU_FITS_SCRATCH(running_sums[WF_CPU_MAX_COLUMNS / WF_CPU_LANES]);
  running_sums *held = panel->scratch;
  if (WF_KEEPS_T(WF_F16) && fold->microkernel.input == WF_F16)
    fold_as(panel, blocks, held, WF_T_F16);
  else if (WF_KEEPS_T(WF_BF16) && fold->microkernel.input == WF_BF16)
    fold_as(panel, blocks, held, WF_T_BF16);
  else
    fold_as(panel, blocks, held, WF_T_F32);
  return true;
}

WF_FN void accumulate_terms(void *blocks, const wf_cpu_batch *batch, terms what) {
  const bool squares = what == VALUES_AND_SQUARES;
  for (int b = 0; b < batch->blocks; b++) {
    wf_u32 mask[WF_CPU_LANES], counted[WF_CPU_LANES] = {0};
    running_sums t;
    start(&t, WF_T_F32);
    for (int step = 0; step < batch->steps; step++) {
      const char *x = wf_cpu_view_at(&batch->x, b, step, sizeof(wf_f32));
      wf_cpu_prefetch(x, batch->ahead);
      load_mask(mask, flags_of(batch, b, step));
      take_masked(&t, x, mask, WF_T_F32, what);
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++) counted[lane] -= mask[lane];
    }
    narrow_block *block = narrow_block_at(blocks, b, squares);
    lane_sums lanes;
    unpack_lanes(&lanes, &t, WF_T_F32, what);
    write_lanes(block, &lanes, batch->steps, squares);
    for (int lane = 0; lane < WF_CPU_LANES; lane++) block->count[lane] = (wf_i32)counted[lane];
  }
}

static void accumulate(void *blocks, const wf_cpu_batch *batch) {
  const terms what = terms_of(batch->params);
  if (what == VALUES) accumulate_terms(blocks, batch, VALUES);
  if (what == SIZES && WF_KEEPS(norm)) accumulate_terms(blocks, batch, SIZES);
  if (what == VALUES_AND_SQUARES && WF_CPU_KEEPS_SQUARES)
    accumulate_terms(blocks, batch, VALUES_AND_SQUARES);
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  bool squares = WF_EXACT_HAS_SQUARES(((const wf_cpu_exact_use *)params)->variant);
  for (int i = 0; i < count; i++) {
    narrow_block *a = narrow_block_at(blocks, i, squares), *b = narrow_block_at(others, i, squares);
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      a->count[lane] += b->count[lane];
      add_with_error(&a->sum[lane], &a->sum_error[lane], b->sum[lane], b->sum_error[lane]);
    }
    if (!squares) continue;
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      add_with_error(&a->squares[lane], &a->squares_error[lane], b->squares[lane],
                     b->squares_error[lane]);
  }
}

void WF_ISA_NAME(exact_narrow)(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                               wf_cpu_microkernel *microkernel) {
  wf_cpu_exact_describe(kernel, field, WF_T_F32, sizeof(wf_f64),
                        WF_EXACT_HAS_SQUARES(use.variant) ? 5 : 3);
  kernel->clear = clear;
  kernel->accumulate = accumulate;
  kernel->merge = merge;
  kernel->finish = WF_ISA_NAME(exact_narrow_finish);
  microkernel->input = (wf_dtype)use.input;
  microkernel->fold = fold_panel;
}

#endif
