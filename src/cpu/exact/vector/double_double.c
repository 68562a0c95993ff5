// The quick kernel for f64 inputs or results, and for integers that an f64 holds, over rows or
// columns. A sum is a head, and a tail of what the head's additions left out; what the tail's left
// out bounds the error. That takes a fixed few vector additions an element, with no branch.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_SUMS && WF_KEEPS_F64
#include "cpu/exact/vector/proof.h"
#include "cpu/exact/vector/lanes.h"
#include "cpu/vector/bands.h"

typedef struct {
  wf_f64 head[WF_CPU_LANES], tail[WF_CPU_LANES], error[WF_CPU_LANES];
} totals;

// A block has `squares` only if the variant does.
typedef struct {
  wf_f64 count[WF_CPU_LANES];
  totals sum, squares;
} sums_block;

WF_FN bool has_squares(const void *params) {
  return WF_EXACT_HAS_SQUARES(((const wf_cpu_exact_use *)params)->variant);
}

WF_FN size_t block_bytes(bool squares) {
  return squares ? sizeof(sums_block) : offsetof(sums_block, squares);
}

WF_FN sums_block *block_at(const void *blocks, int index, bool squares) {
  return (sums_block *)((char *)blocks + (size_t)index * block_bytes(squares));
}

WF_FN void add_to_tail(totals *t, int lane, wf_f64 x) {
  wf_pair sum = wf_two_sum(t->tail[lane], x);
  t->tail[lane] = sum.head;
  t->error[lane] += wf_abs_f64(sum.tail);
}

WF_FN void add_to_head(totals *t, int lane, wf_f64 x) {
  wf_pair sum = wf_two_sum(t->head[lane], x);
  t->head[lane] = sum.head;
  add_to_tail(t, lane, sum.tail);
}

WF_FN void add_lane(totals *to, int lane, const totals *from, int from_lane) {
  add_to_head(to, lane, from->head[from_lane]);
  add_to_tail(to, lane, from->tail[from_lane]);
  to->error[lane] += from->error[from_lane];
}

// `mask` may be NULL, and then the lanes are not counted.
WF_FN void take(sums_block *restrict b, const char *restrict x, const wf_u32 *mask, int variant) {
  wf_u64 keep = ~(wf_u64)0 >> (variant == WF_EXACT_NORM_1);
  wf_f64 values[WF_CPU_LANES];
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    wf_u64 own = mask ? keep & (wf_u64)(wf_i32)mask[lane] : keep;
    values[lane] = wf_f64_from_bits(((const wf_u64 *)x)[lane] & own);
    if (mask) b->count[lane] -= (wf_i32)mask[lane];
  }
  if (WF_EXACT_SUMS(variant, WF_T_F64) > 0) {
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) add_to_head(&b->sum, lane, values[lane]);
  }
  if (!WF_EXACT_HAS_SQUARES(variant)) return;
  WF_LANE_LOOP
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    wf_f64 value = values[lane], square = value * value;
    add_to_head(&b->squares, lane, square);
    add_to_tail(&b->squares, lane, wf_fma_f64(value, value, -square));
    b->squares.error[lane] +=
        wf_host_pick_f64((square < WF_BOUND_TINY) & (value != 0), 0x1p-1022, 0);
  }
}

static void clear(void *blocks, int count, const void *params) {
  memset(blocks, 0, (size_t)count * block_bytes(has_squares(params)));
}

WF_FN void prefetch_lanes(const char *x, ptrdiff_t ahead) {
  wf_cpu_prefetch(x, ahead);
  wf_cpu_prefetch(x + 64, ahead);
}

static void accumulate(void *blocks, const wf_cpu_batch *batch) {
  int variant = ((const wf_cpu_exact_use *)batch->params)->variant;
  clear(blocks, batch->blocks, batch->params);
  for (int first = 0; first < batch->steps; first += BAND) {
    int end = first + BAND < batch->steps ? first + BAND : batch->steps;
    for (int i = 0; i < batch->blocks; i++) {
      sums_block *b = block_at(blocks, i, has_squares(batch->params));
      for (int step = first; step < end; step++) {
        const char *x = wf_cpu_view_at(&batch->x, i, step, sizeof(wf_f64));
        wf_u32 mask[WF_CPU_LANES];
        prefetch_lanes(x, batch->ahead);
        if (batch->valid.data) load_mask(mask, wf_cpu_view_at(&batch->valid, i, step, 1));
        batch->valid.data ? take(b, x, mask, variant) : take(b, x, NULL, variant);
      }
      for (int lane = 0; !batch->valid.data && lane < WF_CPU_LANES; lane++) b->count[lane] = end;
    }
  }
}

// Leaves the total of all lanes in the first.
WF_FN void gather_lanes(totals *t) {
  WF_UNROLL
  for (int half = WF_CPU_LANES / 2; half > 0; half /= 2) {
    WF_LANE_LOOP
    for (int lane = 0; lane < half; lane++) add_lane(t, lane, t, lane + half);
  }
}

static void fold_row(const wf_cpu_panel *panel, int row, sums_block *to, int lane) {
  int variant = ((const wf_cpu_exact_use *)panel->params)->variant, at = 0;
  const ptrdiff_t size = sizeof(wf_f64);
  const char *x = row_of(panel, row, sizeof(wf_f64));
  sums_block own = {0};
  for (; at + WF_CPU_LANES <= panel->width; at += WF_CPU_LANES) {
    prefetch_lanes(x + at * size, panel->ahead);
    take(&own, x + at * size, NULL, variant);
  }
  if (at < panel->width)
    take(&own, x + (panel->width - WF_CPU_LANES) * size,
         (const wf_u32 *)ones_after(4 * (at + WF_CPU_LANES - panel->width)), variant);
  to->count[lane] = panel->width;
  gather_lanes(&own.sum);
  add_lane(&to->sum, lane, &own.sum, 0);
  if (!WF_EXACT_HAS_SQUARES(variant)) return;
  gather_lanes(&own.squares);
  add_lane(&to->squares, lane, &own.squares, 0);
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  if (!panel->along_rows) {
    accumulate(blocks, &(wf_cpu_batch){.blocks = (panel->width + WF_CPU_LANES - 1) / WF_CPU_LANES,
                                       .steps = panel->height,
                                       .x = {panel->x, panel->rows, WF_CPU_LANES},
                                       .ahead = panel->ahead,
                                       .params = panel->params});
    return true;
  }
  if (panel->width < WF_CPU_LANES) return false;
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int row = 0; row < panel->height; row++)
    fold_row(panel, row, block_at(blocks, row / WF_CPU_LANES, has_squares(panel->params)),
             row % WF_CPU_LANES);
  return true;
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  bool squares = has_squares(params);
  for (int i = 0; i < count; i++) {
    sums_block *a = block_at(blocks, i, squares), *b = block_at(others, i, squares);
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      a->count[lane] += b->count[lane];
      add_lane(&a->sum, lane, &b->sum, lane);
    }
    if (!squares) continue;
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) add_lane(&a->squares, lane, &b->squares, lane);
  }
}

WF_FN wf_bracket bracket_of(const totals *t, int lane) {
  return bracket_around(t->head[lane], t->tail[lane], t->error[lane]);
}

__attribute__((noinline)) static wf_u64 carrier_of(const sums_block *b, int lane,
                                                   const wf_cpu_exact_use *use) {
  wf_params p = use->p;
  if (use->accumulator == WF_T_F32) p.real = wf_bits_f64(wf_f32_from_bits((wf_u32)p.real));
  wf_quick_view view = {.variant = use->variant,
                        .input = use->input,
                        .accumulator = WF_T_F64,
                        .count = (wf_u64)b->count[lane]};
  view.sum[0] = bracket_of(&b->sum, lane);
  if (has_squares(use)) view.squares = bracket_of(&b->squares, lane);
  return proven_carrier(view, p);
}

static int finish(void *values, const void *blocks, int count, const void *params, int output,
                  bool complex) {
  const wf_cpu_exact_use *use = params;
  bool plain_sum = use->variant == WF_EXACT_SUM && use->p.result == WF_T_F64 && !use->p.given;
  for (int i = 0; i < count * WF_CPU_LANES; i++) {
    const sums_block *b = block_at(blocks, i / WF_CPU_LANES, has_squares(use));
    int lane = i % WF_CPU_LANES;
    wf_f64 sum = b->sum.head[lane] + b->sum.tail[lane];
    bool settled = plain_sum && b->sum.error[lane] == 0 && wf_is_finite(sum);
    wf_cpu_put_carrier(values, (size_t)i, settled ? wf_bits_f64(sum) : carrier_of(b, lane, use),
                       use->p.result);
  }
  return wf_cpu_carrier_type(use->p.result, false);
}

void WF_ISA_NAME(exact_double_double)(wf_cpu_exact_use use, wf_cpu_kernel *kernel,
                                      wf_cpu_field *field, wf_cpu_microkernel *microkernel) {
  wf_cpu_exact_describe(kernel, field, WF_T_F64, sizeof(wf_f64), has_squares(&use) ? 7 : 4);
  kernel->clear = clear;
  kernel->accumulate = accumulate;
  kernel->merge = merge;
  kernel->finish = finish;
  microkernel->input = WF_F64;
  microkernel->fold = fold_panel;
}

#endif
