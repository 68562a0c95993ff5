// The CPU's loops for one use of a fold, written for the compiler to vectorise. Include it after
// a fold that was included under WF_KEEP_FOLD with 64-bit indices; it defines WF_NAME(kernel).
//   WF_CPU_INDEXED     define it if the fold reads the index
//   WF_CPU_STARTS      define it for the kernel to have `start`
//   WF_CPU_IS_CHEAP    define it for the kernel to have `scan_row`
//   WF_CPU_NO_TABLES   define it for the kernel to have no tables by key
//   WF_CPU_SAFE_STEP   define it if `step` may be given values that are left out
//   WF_PAIRED_INPUTS   if it is defined, `step` reads W too
//   WF_CPU_COMPLEX     define it if results may be complex though the accumulator is not
#include "cpu/folds/kernel.h"
#include "cpu/folds/block.h"

static void WF_NAME(cpu_clear)(void *blocks, int count, const void *params) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(params);
  for (WF_NAME(block) *block = blocks; count > 0; count--, block++) {
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++) WF_NAME(put)(block, lane, WF_NAME(identity)(p));
  }
}

#ifdef WF_HAS_FAST_FORMS

// Redoes the merges that failed. Data that is out of range in one lane usually is in all.
__attribute__((noinline)) static void WF_NAME(redo_merges)(WF_NAME(block) *restrict merged,
                                                           const WF_NAME(block) * block,
                                                           const WF_NAME(block) * other,
                                                           WF_NAME(params) p) {
  WF_NAME(block) redone;
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++) WF_NAME(put)
  (&redone, lane,
   WF_NAME(merge_in_unit)(WF_NAME(get)(block, lane), WF_NAME(get)(other, lane), p.given != 0));
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    if (WF_NAME(merge_failed)(WF_NAME(get)(merged, lane), WF_NAME(get)(block, lane),
                              WF_NAME(get)(other, lane)))
      WF_NAME(put)(merged, lane, WF_NAME(get)(&redone, lane));
}

WF_FN void WF_NAME(merge_block)(WF_NAME(block) * block, const WF_NAME(block) * other,
                                WF_NAME(params) p) {
  WF_NAME(block) merged;
  WF_WORD failed = 0;
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    WF_NAME(state) a = WF_NAME(get)(block, lane), b = WF_NAME(get)(other, lane);
    WF_NAME(state) result = WF_NAME(fast_merge)(a, b);
    WF_NAME(put)(&merged, lane, result);
    failed |= 0 - (WF_WORD)WF_NAME(merge_failed)(result, a, b);
  }
  if (failed) WF_NAME(redo_merges)(&merged, block, other, p);
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    WF_NAME(put)(block, lane, WF_NAME(get)(&merged, lane));
}

#else

WF_FN void WF_NAME(merge_block)(WF_NAME(block) * block, const WF_NAME(block) * other,
                                WF_NAME(params) p) {
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    WF_NAME(state) a = WF_NAME(get)(block, lane), b = WF_NAME(get)(other, lane);
    WF_NAME(put)(block, lane, WF_NAME(merge)(a, b, WF_NAME(lane_params)(block, lane, p)));
  }
}

#endif

__attribute__((noinline)) static void WF_NAME(cpu_merge)(void *blocks, const void *others,
                                                         int count, const void *params) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(params);
  const WF_NAME(block) *other = others;
  for (WF_NAME(block) *block = blocks; count > 0; count--, block++, other++)
    WF_NAME(merge_block)(block, other, p);
}

// The elements of one block at one step.
typedef struct {
  const WF_VALUE_TYPE(WF_X_T) * x;
  const WF_VALUE_TYPE(WF_Y_T) * y;
  const WF_VALUE_TYPE(WF_Z_T) * z;
  const WF_VALUE_TYPE(WF_W_T) * w;
  const wf_u64 *index;
  wf_u64 index_offset;
} WF_NAME(row);

WF_FN WF_NAME(row) WF_NAME(row_at)(const wf_cpu_batch *batch, int block, int step) {
  WF_NAME(row)
  row = {batch->x.data, batch->y.data, batch->z.data, batch->w.data, batch->index.data, 0};
  row.x += wf_cpu_view_offset(&batch->x, block, step);
  row.y += wf_cpu_view_offset(&batch->y, block, step);
  row.z += wf_cpu_view_offset(&batch->z, block, step);
#ifdef WF_PAIRED_INPUTS
  row.w += wf_cpu_view_offset(&batch->w, block, step);
#endif
#ifdef WF_CPU_INDEXED
  row.index += block * batch->index.block_stride;
  row.index_offset = (wf_u64)wf_cpu_offset(batch->index.steps, step);
#endif
  for (size_t line = 0; batch->ahead && line < WF_CPU_LANES * sizeof *row.x; line += 64)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the tensor
    __builtin_prefetch((const void *)((uintptr_t)row.x + (uintptr_t)batch->ahead + line));
  return row;
}

WF_FN WF_ITEM WF_NAME(item_at)(WF_NAME(row) row, int lane) {
  WF_ITEM item = {.x = row.x[lane], .y = row.y[lane], .z = row.z[lane]};
#ifdef WF_PAIRED_INPUTS
  item.w = row.w[lane];
#endif
#ifdef WF_CPU_INDEXED
  item.index = row.index[lane] + row.index_offset;
#endif
  return item;
}

WF_FN const wf_u8 *WF_NAME(valid_at)(const wf_cpu_batch *batch, int block, int step) {
  return (const wf_u8 *)batch->valid.data + wf_cpu_view_offset(&batch->valid, block, step);
}

#ifdef WF_HAS_LARGE_STATE

// Adds one lane of `steps` rows, the first of which is step `first` of the block.
WF_FN WF_NAME(state)
    WF_NAME(add_lane)(WF_NAME(state) state, const wf_cpu_batch *batch, const WF_NAME(row) * rows,
                      int block, int lane, int first, int steps, WF_NAME(params) p) {
#if WF_RUN_LENGTH == WF_CPU_CHAIN
  if (!batch->index.steps.table) { // so the indices are evenly spaced, as in a run
    WF_RUN run = {.index = WF_NAME(item_at)(rows[0], lane).index,
                  .index_step = (wf_u64)batch->index.steps.stride,
                  .descending = batch->index.steps.stride < 0};
    for (int i = 0; i < steps; i++) {
      WF_ITEM item = WF_NAME(item_at)(rows[i], lane);
      run.x[i] = item.x, run.y[i] = item.y, run.z[i] = item.z, run.w[i] = item.w;
      if (!batch->valid.data || WF_NAME(valid_at)(batch, block, first + i)[lane])
        run.valid |= 1u << i;
    }
    return run.valid ? WF_NAME(run)(state, run, p) : state;
  }
#endif
  for (int i = 0; i < steps; i++)
    if (!batch->valid.data || WF_NAME(valid_at)(batch, block, first + i)[lane])
      state = WF_NAME(step)(state, WF_NAME(item_at)(rows[i], lane), p);
  return state;
}

// A block of large states would fill a small thread's stack, so these go a lane at a time. The
// built-in ones, which alone have runs, never round, and so need no short chains.
static void WF_NAME(cpu_accumulate)(void *blocks, const wf_cpu_batch *batch) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(batch->params);
  for (int b = 0; b < batch->blocks; b++) {
    WF_NAME(block) *block = (WF_NAME(block) *)blocks + b;
    for (int first = 0; first < batch->steps; first += WF_CPU_CHAIN) {
      const int steps = batch->steps - first < WF_CPU_CHAIN ? batch->steps - first : WF_CPU_CHAIN;
      const bool goes_on = first && WF_RUN_LENGTH > 1;
      WF_NAME(row) rows[WF_CPU_CHAIN];
      for (int i = 0; i < steps; i++) rows[i] = WF_NAME(row_at)(batch, b, first + i);
      for (int lane = 0; lane < WF_CPU_LANES; lane++) {
        const WF_NAME(params) own = WF_NAME(lane_params)(block, lane, p);
        WF_NAME(state) state = goes_on ? block->whole[lane] : WF_NAME(identity)(p);
        state = WF_NAME(add_lane)(state, batch, rows, b, lane, first, steps, own);
        if (first && !goes_on) state = WF_NAME(merge)(block->whole[lane], state, own);
        block->whole[lane] = state;
      }
    }
  }
}

#else

#ifdef WF_HAS_FAST_FORMS
// Looks through the steps that gave `to`, and redoes each lane where a fast one failed.
__attribute__((noinline)) static void WF_NAME(redo_failed_lanes)(WF_NAME(block) * to,
                                                                 const wf_cpu_batch *given,
                                                                 int block, int first, int end) {
  const wf_cpu_batch batch = *given;
  const WF_NAME(params) p = WF_NAME(cpu_params)(batch.params);
  WF_WORD failed[WF_CPU_LANES] = {0};
  for (int step = first; step < end; step++) {
    WF_NAME(row) row = WF_NAME(row_at)(&batch, block, step);
    wf_u32 valid[WF_CPU_LANES];
    if (batch.valid.data)
      wf_cpu_widen_flags(valid, WF_NAME(valid_at)(&batch, block, step));
    else
      memset(valid, 1, sizeof valid);
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      failed[lane] |=
          valid[lane] &
          (0 - (WF_WORD)WF_NAME(step_failed)(WF_NAME(get)(to, lane), WF_NAME(item_at)(row, lane)));
  }
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    if (!failed[lane] || WF_NAME(is_ordinary)(WF_NAME(get)(to, lane))) continue;
    WF_NAME(state) state = WF_NAME(identity)(p);
    for (int step = first; step < end; step++)
      if (!batch.valid.data || WF_NAME(valid_at)(&batch, block, step)[lane])
        state =
            WF_NAME(step)(state, WF_NAME(item_at)(WF_NAME(row_at)(&batch, block, step), lane), p);
    WF_NAME(put)(to, lane, state);
  }
}
#endif

// Sets `to`, which holds the arguments, to the fold of the steps from `first` to before `end`.
WF_FN void WF_NAME(chain)(WF_NAME(block) * to, const wf_cpu_batch *batch, int block, int first,
                          int end, bool masked) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(batch->params);
  WF_NAME(block) lanes;
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++) WF_NAME(put)(&lanes, lane, WF_NAME(identity)(p));
  for (int step = first; step < end; step++) {
    WF_NAME(row) row = WF_NAME(row_at)(batch, block, step);
    wf_u32 valid[WF_CPU_LANES];
    if (masked) wf_cpu_widen_flags(valid, WF_NAME(valid_at)(batch, block, step));
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      WF_ITEM item = WF_NAME(item_at)(row, lane);
      WF_NAME(params) own = WF_NAME(lane_params)(to, lane, p);
      WF_NAME(state) state = WF_NAME(get)(&lanes, lane);
      WF_NAME(put)(&lanes, lane, WF_NAME(step_if)(!masked || valid[lane], state, item, own));
    }
  }
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    WF_NAME(put)(to, lane, WF_NAME(get)(&lanes, lane));
#ifdef WF_HAS_FAST_FORMS
  if (end - first == 1) return;
  WF_WORD unusual = 0;
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    unusual |= (WF_WORD)WF_NAME(is_ordinary)(WF_NAME(get)(&lanes, lane)) - 1;
  if (unusual) WF_NAME(redo_failed_lanes)(to, batch, block, first, end);
#endif
}

static void WF_NAME(cpu_accumulate)(void *blocks, const wf_cpu_batch *given) {
  wf_cpu_batch batch = *given;
#ifdef WF_HAS_LONG_STEP
  static const wf_u8 all[WF_CPU_LANES] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  if (!batch.valid.data) batch.valid = (wf_cpu_view){all, {NULL, 0}, 0};
#endif
  WF_NAME(block) later;
  for (int b = 0; b < batch.blocks; b++) {
    WF_NAME(block) *block = (WF_NAME(block) *)blocks + b;
    WF_NAME(copy_arguments)(&later, block);
    for (int first = 0; first < batch.steps; first += WF_CPU_CHAIN) {
      int end = first + WF_CPU_CHAIN < batch.steps ? first + WF_CPU_CHAIN : batch.steps;
#ifdef WF_HAS_LONG_STEP
      WF_NAME(chain)(first ? &later : block, &batch, b, first, end, true);
#else
      if (batch.valid.data)
        WF_NAME(chain)(first ? &later : block, &batch, b, first, end, true);
      else
        WF_NAME(chain)(first ? &later : block, &batch, b, first, end, false);
#endif
      if (first) WF_NAME(cpu_merge)(block, &later, 1, batch.params);
    }
  }
}

#endif

// Writes the results as words of `bytes`, one or two a lane.
WF_FN void WF_NAME(finish_as)(void *values, const WF_NAME(block) * block, int count,
                              WF_NAME(params) p, int output, size_t bytes, int parts) {
  for (int b = 0; b < count; b++, block++) {
    char *to = (char *)values + (size_t)b * WF_CPU_LANES * (size_t)parts * bytes;
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_number result =
          WF_NAME(finish)(WF_NAME(get)(block, lane), WF_NAME(lane_params)(block, lane, p), output);
      wf_cpu_put_word(to, lane * parts, bytes, result.real);
      if (parts == 2) wf_cpu_put_word(to, lane * parts + 1, bytes, result.imaginary);
    }
  }
}

static int WF_NAME(cpu_finish)(void *values, const void *blocks, int count, const void *params,
                               int output, bool complex) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(params);
  int kind = (int)WF_NAME(finish)(WF_NAME(get)(blocks, 0), p, output).kind;
#if defined(WF_CPU_COMPLEX) || WF_PARTS == 2
  if (complex && WF_T_IS_FLOAT(kind)) {
    WF_NAME(finish_as)(values, blocks, count, p, output, kind == WF_T_F32 ? 4 : 8, 2);
    return kind == WF_T_F32 ? WF_T_C64 : WF_T_C128;
  }
#endif
  (void)complex;
#ifdef WF_IS_RARE
  if (WF_IS_RARE(p)) {
    WF_NO_UNROLL
    for (int at = 0; at < count * WF_CPU_LANES; at++) {
      const WF_NAME(block) *block = (const WF_NAME(block) *)blocks + at / WF_CPU_LANES;
      const int lane = at % WF_CPU_LANES;
      wf_number result =
          WF_NAME(finish)(WF_NAME(get)(block, lane), WF_NAME(lane_params)(block, lane, p), output);
      wf_cpu_put_word(values, at, wf_cpu_word_bytes(result), result.real);
    }
    return kind;
  }
#endif
  if (kind == WF_T_F32)
    WF_NAME(finish_as)(values, blocks, count, p, output, 4, 1);
  else
    WF_NAME(finish_as)(values, blocks, count, p, output, 8, 1);
  return kind;
}

#if defined(WF_CPU_STARTS) && WF_PARTS == 1
static void WF_NAME(cpu_start)(void *blocks, int count, const void *x, const uint64_t *index,
                               const void *params) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(params);
  WF_NAME(row) row = {x, x, x, x, index, 0};
  for (WF_NAME(block) *block = blocks; count > 0; count--, block++) {
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      WF_ITEM item = WF_NAME(item_at)(row, lane);
      WF_NAME(put)(block, lane, WF_NAME(step)(WF_NAME(identity)(p), item, p));
    }
    row.x += WF_CPU_LANES, row.index += WF_CPU_LANES;
  }
}
#endif

#ifdef WF_MAP_OUTPUTS
static int WF_NAME(cpu_map_type)(int output) {
  const WF_NAME(params) any = {0};
  return (int)WF_NAME(left_out)(any, output).kind;
}

// Maps one step of a block into `to`, which has a row of words for each output.
WF_FN void WF_NAME(map_step)(char *const *to, const WF_NAME(statistics) * slices,
                             const WF_NAME(block) * block, WF_NAME(row) row,
                             const WF_VALUE_TYPE(WF_W_T) * w, WF_NAME(params) p) {
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    WF_ITEM item = WF_NAME(item_at)(row, lane);
    item.w = w[lane];
    WF_UNROLL
    for (int k = 0; k < WF_MAP_OUTPUTS; k++) {
      wf_number result = WF_NAME(map)(slices[lane], item, WF_NAME(lane_params)(block, lane, p), k);
      wf_cpu_put_word(to[k], lane, wf_cpu_word_bytes(result), result.real);
    }
  }
}

// Replaces that step's results where its positions do not count.
WF_FN void WF_NAME(leave_out)(char *const *to, const WF_NAME(block) * block, const wf_u8 *flags,
                              WF_NAME(params) p) {
  wf_u32 valid[WF_CPU_LANES];
  wf_cpu_widen_flags(valid, flags);
  WF_UNROLL
  for (int k = 0; k < WF_MAP_OUTPUTS; k++) {
    WF_CPU_EACH_LANE
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_number other = WF_NAME(left_out)(WF_NAME(lane_params)(block, lane, p), k);
      const size_t bytes = wf_cpu_word_bytes(other);
      wf_cpu_keep(to[k] + (size_t)lane * bytes, &other.real, bytes, valid[lane] != 0);
    }
  }
}

WF_FN void WF_NAME(prepare_block)(WF_NAME(statistics) * slices, const WF_NAME(block) * block,
                                  WF_NAME(params) p) {
#ifdef WF_IS_RARE
  if (WF_IS_RARE(p)) {
    WF_NO_UNROLL
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      slices[lane] =
          WF_NAME(prepare)(WF_NAME(get)(block, lane), WF_NAME(lane_params)(block, lane, p));
    return;
  }
#endif
  WF_CPU_EACH_LANE
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    slices[lane] =
        WF_NAME(prepare)(WF_NAME(get)(block, lane), WF_NAME(lane_params)(block, lane, p));
}

static void WF_NAME(cpu_map)(const wf_cpu_view *values, const void *blocks,
                             const wf_cpu_batch *given) {
  const wf_cpu_batch batch = *given;
  const WF_NAME(params) p = WF_NAME(cpu_params)(batch.params);
  for (int b = 0; b < batch.blocks; b++) {
    const WF_NAME(block) *block = (const WF_NAME(block) *)blocks + b;
    WF_NAME(statistics) slices[WF_CPU_LANES];
    WF_NAME(prepare_block)(slices, block, p);
    for (int step = 0; step < batch.steps; step++) {
      char *to[WF_MAP_OUTPUTS];
      WF_UNROLL
      for (int k = 0; k < WF_MAP_OUTPUTS; k++) {
        int64_t bytes = (int64_t)wf_cpu_word_bytes(WF_NAME(left_out)(p, k));
        to[k] = (char *)values[k].data + wf_cpu_view_offset(&values[k], b, step) * bytes;
      }
      const WF_VALUE_TYPE(WF_W_T) *w = batch.w.data;
      w += wf_cpu_view_offset(&batch.w, b, step);
      WF_NAME(map_step)(to, slices, block, WF_NAME(row_at)(&batch, b, step), w, p);
      if (batch.valid.data) WF_NAME(leave_out)(to, block, WF_NAME(valid_at)(&batch, b, step), p);
    }
  }
}
#endif

#if !defined(WF_HAS_LARGE_STATE) && !defined(WF_HAS_LONG_STEP) && !defined(WF_CPU_NO_TABLES)
#include "cpu/folds/tables.h"
#endif

#if defined(WF_CPU_IS_CHEAP) && WF_PARTS == 1
#include "cpu/folds/scan.h"
#endif

// With one entry to spare, since C has no empty arrays.
static const wf_cpu_argument WF_NAME(arguments)[] = {
    WF_SLICE_ARGUMENTS(WF_CPU_DESCRIBE_ARGUMENT){0}};

static const wf_cpu_kernel WF_NAME(kernel) = {
    .variant = WF_VARIANT,
    .accumulator = WF_ACC_T,
    .input = {WF_T_VALUE(WF_X_T), WF_T_VALUE(WF_Y_T), WF_T_VALUE(WF_Z_T)},
    .state_bytes = sizeof(WF_NAME(state)),
    .block_bytes = sizeof(WF_NAME(block)),
    .field_count = sizeof WF_NAME(fields) / sizeof(wf_cpu_field),
    .fields = WF_NAME(fields),
    .clear = WF_NAME(cpu_clear),
    .accumulate = WF_NAME(cpu_accumulate),
    .merge = WF_NAME(cpu_merge),
    .finish = WF_NAME(cpu_finish),
#if defined(WF_CPU_STARTS) && WF_PARTS == 1
    .start = WF_NAME(cpu_start),
#endif
#ifdef WF_MAP_OUTPUTS
    .map = WF_NAME(cpu_map),
    .map_type = WF_NAME(cpu_map_type),
    .map_outputs = WF_MAP_OUTPUTS,
#endif
    .w_input = WF_T_VALUE(WF_W_T),
    .argument_count = sizeof WF_NAME(arguments) / sizeof(wf_cpu_argument) - 1,
    .arguments = WF_NAME(arguments),
#if !defined(WF_HAS_LARGE_STATE) && !defined(WF_HAS_LONG_STEP) && !defined(WF_CPU_NO_TABLES)
    .entry_bytes = sizeof(WF_NAME(entry)),
    .clear_table = WF_NAME(cpu_clear_table),
    .step_by_keys = WF_NAME(cpu_step_by_keys),
    .read_table = WF_NAME(cpu_read_table),
#endif
#if defined(WF_CPU_IS_CHEAP) && WF_PARTS == 1
    .scan_row = WF_NAME(cpu_scan_row),
#endif
};
