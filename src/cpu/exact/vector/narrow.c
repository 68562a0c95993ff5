// The quick kernel for f16, bf16 and f32. Beside each short sum in f64 it notes the highest and the
// lowest bit of any term. If 53 bits span those and the carries, no addition has rounded.
#include "cpu/exact/vector/narrow.h"

enum {
  CHUNK = 1024, // values of a row that are tallied at a time
  BAND = 8,     // rows that are read side by side
};

typedef struct {
  _Alignas(64) wf_f64 sum[WF_CPU_LANES];
  wf_u32 largest[WF_CPU_LANES];   // of the magnitudes' bits
  wf_u32 least[WF_CPU_LANES];     // of those less 1, so that zeros do not count
  wf_u32 fractions[WF_CPU_LANES]; // all of them, or-ed
  wf_f64 squares[WF_CPU_LANES];
} tally;

WF_FN void start(tally *t, bool squares) {
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    t->sum[lane] = 0;
    if (squares) t->squares[lane] = 0;
    t->largest[lane] = t->fractions[lane] = 0;
    t->least[lane] = ~0u;
  }
}

// `keep` clears signs for a norm. `mask` may be NULL.
WF_FN void take(tally *t, const char *x, int type, const wf_u32 *mask, wf_u32 keep, bool squares) {
  wf_u32 bits[WF_CPU_LANES];
  wf_cpu_load_lanes(bits, x, type);
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    wf_u32 own = mask ? bits[lane] & mask[lane] : bits[lane], size = own & 0x7fffffffu;
    wf_f64 value = wf_f32_from_bits(squares ? own : own & keep);
    t->sum[lane] += value;
    if (squares) t->squares[lane] = wf_host_mad_f64(value, value, t->squares[lane]);
    t->largest[lane] = size > t->largest[lane] ? size : t->largest[lane];
    t->least[lane] = size - 1 < t->least[lane] ? size - 1 : t->least[lane];
    t->fractions[lane] |= size;
  }
}

// How many bits lie from the lowest of any term to the highest.
WF_FN wf_i32 span_of(wf_u32 largest, wf_u32 least, wf_u32 fractions) {
  fractions |= 0x800000u;
  wf_i32 zeros = (wf_i32)(wf_bits_f32((wf_f32)(wf_i32)(fractions & (0 - fractions))) >> 23) - 127;
  return (wf_i32)(largest >> 23) - (wf_i32)((least + 1) >> 23) + 24 - zeros;
}

// What a tally's errors depend on: how many terms it has, and the longest chain of additions.
typedef struct {
  wf_i32 room; // the span that cannot round
  wf_f64 count, error;
} tally_size;

WF_FN tally_size size_of(int count, int chain) {
  return (tally_size){21 + (wf_i32)wf_leading_zeros_u32((wf_u32)count - 1), count, chain * 0x1p-53};
}

WF_FN wf_f64 sum_error(tally_size size, wf_i32 span, wf_u32 largest) {
  return size.error * size.count * wf_host_pick_f32(span > size.room, wf_f32_from_bits(largest), 0);
}

WF_FN wf_f64 squares_error(tally_size size, wf_i32 span, wf_f64 squares) {
  return size.error * squares * (2 * span > size.room);
}

WF_FN void settle_lanes(narrow_block *block, const tally *t, int steps, bool squares) {
  tally_size size = size_of(steps, steps);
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

// Adds all the lanes of a tally of `count` values to one lane of a block.
WF_FN void settle_row(narrow_block *block, int lane, const tally *t, int count, bool squares) {
  wf_u32 largest = 0, least = ~0u, fractions = 0;
  WF_LANE_LOOP
  for (int i = 0; i < WF_CPU_LANES; i++) {
    largest = t->largest[i] > largest ? t->largest[i] : largest;
    least = t->least[i] < least ? t->least[i] : least;
    fractions |= t->fractions[i];
  }
  wf_i32 span = span_of(largest, least, fractions);
  tally_size size = size_of(count, count / WF_CPU_LANES + 5);
  block->count[lane] += size.count;
  add_with_error(&block->sum[lane], &block->sum_error[lane], add_lanes(t->sum),
                 sum_error(size, span, largest));
  if (!squares) return;
  wf_f64 total = add_lanes(t->squares);
  add_with_error(&block->squares[lane], &block->squares_error[lane], total,
                 squares_error(size, span, total));
}

static wf_u32 bits_to_keep(const wf_cpu_exact_use *use) {
  return use->variant == WF_EXACT_NORM_1 ? 0x7fffffffu : ~0u;
}

static void clear(void *blocks, int count, const void *params) {
  const wf_cpu_exact_use *use = params;
  memset(blocks, 0, (size_t)count * narrow_block_bytes(WF_EXACT_HAS_SQUARES(use->variant)));
}

WF_FN void fold_rows(const wf_cpu_panel *panel, void *blocks, int type, bool squares) {
  const ptrdiff_t size = WF_T_BYTES(type), ahead = panel->ahead;
  const wf_u32 keep = bits_to_keep(panel->params);
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int row = 0; row < panel->height; row++) {
    const char *x = wf_cpu_panel_row(panel, row, (size_t)size);
    for (int first = 0; first < panel->width; first += CHUNK) {
      int end = first + CHUNK < panel->width ? first + CHUNK : panel->width, at = first;
      tally t;
      start(&t, squares);
      for (; at + WF_CPU_LANES <= end; at += WF_CPU_LANES) {
        wf_cpu_prefetch(x + at * size, ahead);
        take(&t, x + at * size, type, NULL, keep, squares);
      }
      if (at < end)
        take(&t, x + (end - WF_CPU_LANES) * size, type, wf_cpu_last_lanes(end - at), keep, squares);
      settle_row(narrow_block_at(blocks, row / WF_CPU_LANES, squares), row % WF_CPU_LANES, &t,
                 end - first, squares);
    }
  }
}

// In whole vectors: memcpy moves halves of them, which stalls the loads that follow.
WF_FN void copy_tally(tally *to, const tally *from, bool squares) {
  typedef wf_u32 vector __attribute__((vector_size(32), may_alias));
  WF_UNROLL
  for (size_t i = 0; i < sizeof(tally) / sizeof(vector); i++)
    if (squares || i < offsetof(tally, squares) / sizeof(vector))
      ((vector *)to)[i] = ((const vector *)from)[i];
}

WF_FN void fold_columns(const wf_cpu_panel *panel, void *blocks, tally *held, int type,
                        bool squares) {
  const ptrdiff_t size = WF_T_BYTES(type), ahead = panel->ahead;
  const wf_u32 keep = bits_to_keep(panel->params);
  const int width = panel->width, height = panel->height;
  for (int first = 0; first < height; first += BAND) {
    int count = height - first < BAND ? height - first : BAND;
    const char *rows[BAND];
    for (int i = 0; i < count; i++) rows[i] = wf_cpu_panel_row(panel, first + i, (size_t)size);
    for (int block = 0; block * WF_CPU_LANES < width; block++) {
      tally t;
      if (first == 0)
        start(&t, squares);
      else
        copy_tally(&t, &held[block], squares);
      for (int i = 0; i < count; i++) {
        const char *x = rows[i] + block * (WF_CPU_LANES * size);
        wf_cpu_prefetch(x, ahead);
        take(&t, x, type, NULL, keep, squares);
      }
      if (first + count == height)
        settle_lanes(narrow_block_at(blocks, block, squares), &t, height, squares);
      else
        copy_tally(&held[block], &t, squares);
    }
  }
}

WF_FN void fold_as(const wf_cpu_panel *panel, void *blocks, tally *held, int type) {
  bool squares = WF_EXACT_HAS_SQUARES(((const wf_cpu_exact_use *)panel->params)->variant);
  if (panel->along_rows)
    squares ? fold_rows(panel, blocks, type, true) : fold_rows(panel, blocks, type, false);
  else
    squares ? fold_columns(panel, blocks, held, type, true)
            : fold_columns(panel, blocks, held, type, false);
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  tally held[WF_CPU_MAX_COLUMNS / WF_CPU_LANES];
  switch (fold->shortcut.input) {
  case WF_F16: fold_as(panel, blocks, held, WF_T_F16); break;
  case WF_BF16: fold_as(panel, blocks, held, WF_T_BF16); break;
  default: fold_as(panel, blocks, held, WF_T_F32);
  }
  return true;
}

WF_FN void absorb_as(void *blocks, const wf_cpu_batch *batch, bool squares) {
  const wf_u32 keep = bits_to_keep(batch->params);
  for (int b = 0; b < batch->blocks; b++) {
    wf_u32 mask[WF_CPU_LANES], counted[WF_CPU_LANES] = {0};
    tally t;
    start(&t, squares);
    for (int step = 0; step < batch->steps; step++) {
      const char *x = wf_cpu_fed(&batch->x, b, step, sizeof(wf_f32));
      wf_cpu_prefetch(x, batch->ahead);
      wf_cpu_load_mask(mask, batch->valid.data ? wf_cpu_fed(&batch->valid, b, step, 1)
                                               : (const char *)wf_cpu_last_lanes(WF_CPU_LANES));
      take(&t, x, WF_T_F32, mask, keep, squares);
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++) counted[lane] -= mask[lane];
    }
    narrow_block *block = narrow_block_at(blocks, b, squares);
    settle_lanes(block, &t, batch->steps, squares);
    for (int lane = 0; lane < WF_CPU_LANES; lane++) block->count[lane] = (wf_i32)counted[lane];
  }
}

static void absorb(void *blocks, const wf_cpu_batch *batch) {
  if (WF_EXACT_HAS_SQUARES(((const wf_cpu_exact_use *)batch->params)->variant))
    absorb_as(blocks, batch, true);
  else
    absorb_as(blocks, batch, false);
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
                               wf_cpu_shortcut *shortcut) {
  wf_cpu_exact_describe(kernel, field, WF_T_F32, sizeof(wf_f64),
                        WF_EXACT_HAS_SQUARES(use.variant) ? 5 : 3);
  kernel->clear = clear;
  kernel->absorb = absorb;
  kernel->merge = merge;
  kernel->finish = WF_ISA_NAME(exact_narrow_finish);
  shortcut->input = (wf_dtype)use.input;
  shortcut->fold = fold_panel;
}
