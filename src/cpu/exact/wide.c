// The kernel of wide sums. A block holds whole states.
#include "cpu/exact/wide.h"

#include "fold/exact_finish.h"

static int value_type(const wf_cpu_exact_use *use) {
  if (WF_T_IS_INTEGER(use->input)) return use->input == WF_T_U64 ? WF_T_U64 : WF_T_I64;
  if (WF_T_IS_COMPLEX(use->input))
    return WF_EXACT_TERM_T(use->variant, use->input, use->accumulator);
  return use->input == WF_T_F64 ? WF_T_F64 : WF_T_F32;
}

static wf_cpu_wide_layout layout_of(const wf_cpu_exact_use *use) {
  int variant = use->variant, term = WF_EXACT_TERM_T(variant, use->input, use->accumulator);
  return (wf_cpu_wide_layout){.variant = variant,
                              .term = term,
                              .value = value_type(use),
                              .sums = WF_EXACT_SUMS(variant, term),
                              .sum_words = WF_EXACT_SUM_WORDS(term),
                              .square_words =
                                  WF_EXACT_HAS_SQUARES(variant) ? WF_EXACT_SQUARE_WORDS(term) : 0,
                              .unit = WF_EXACT_UNIT(term),
                              .bytes = (size_t)WF_EXACT_WIDE_BYTES(variant, term)};
}

static wf_cpu_wide *state_at(const void *blocks, const wf_cpu_wide_layout *layout, int lane) {
  return (wf_cpu_wide *)((char *)blocks + (size_t)lane * layout->bytes);
}

static void clear(void *blocks, int count, const void *params) {
  memset(blocks, 0, (size_t)count * WF_CPU_LANES * layout_of(params).bytes);
}

static void absorb(void *blocks, const wf_cpu_batch *batch) {
  wf_cpu_wide_layout layout = layout_of(batch->params);
  int64_t size = WF_T_BYTES(layout.value);
  clear(blocks, batch->blocks, batch->params);
  for (int block = 0; block < batch->blocks; block++) {
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_cpu_strand strand = {(const char *)batch->x.data +
                                  (block * batch->x.block_stride + lane) * size,
                              batch->x.steps, batch->valid.data, batch->valid.steps, batch->steps};
      if (strand.valid) strand.valid += block * batch->valid.block_stride + lane;
      wf_cpu_wide_add(state_at(blocks, &layout, block * WF_CPU_LANES + lane), &layout, &strand);
    }
  }
}

// Copies a block's worth of columns, whose rows may lie in one set of the cache, into a tile.
static void fold_columns(const wf_cpu_panel *panel, const wf_cpu_wide_layout *layout,
                         void *blocks) {
  _Alignas(64) char tile[WF_CPU_MAX_ROWS * WF_CPU_LANES * sizeof(wf_f64)];
  const int row_bytes = WF_CPU_LANES * sizeof(wf_f64), size = WF_T_BYTES(layout->value);
  const int across = row_bytes / size;
  for (int first = 0; first < panel->width; first += across) {
    for (int row = 0; row < panel->height; row++)
      memcpy(tile + (ptrdiff_t)row * row_bytes,
             wf_cpu_panel_row(panel, row, (size_t)size) + (ptrdiff_t)first * size, row_bytes);
    for (int i = 0; i < across && first + i < panel->width; i++)
      wf_cpu_wide_add(state_at(blocks, layout, first + i), layout,
                      &(wf_cpu_strand){.x = tile + (ptrdiff_t)i * size,
                                       .at = {NULL, across},
                                       .length = panel->height});
  }
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  wf_cpu_wide_layout layout = layout_of(panel->params);
  int lanes = panel->along_rows ? panel->height : panel->width;
  clear(blocks, (lanes + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  if (!panel->along_rows) fold_columns(panel, &layout, blocks);
  for (int row = 0; panel->along_rows && row < panel->height; row++)
    wf_cpu_wide_add(state_at(blocks, &layout, row), &layout,
                    &(wf_cpu_strand){.x = wf_cpu_panel_row(panel, row, WF_T_BYTES(layout.value)),
                                     .at = {NULL, 1},
                                     .length = panel->width});
  return true;
}

static void add_words(wf_u32 *to, const wf_u32 *from, int first, int count) {
  wf_u64 carry = 0;
  for (int i = first; i < first + count; i++) {
    carry = (carry >> 32) + to[i] + from[i];
    to[i] = (wf_u32)carry;
  }
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  wf_cpu_wide_layout layout = layout_of(params);
  for (int lane = 0; lane < count * WF_CPU_LANES; lane++) {
    wf_cpu_wide *a = state_at(blocks, &layout, lane), *b = state_at(others, &layout, lane);
    if (b->count == 0) continue;
    a->count += b->count;
    a->flags |= b->flags;
    for (int part = 0; part < layout.sums; part++)
      add_words(a->word, b->word, part * layout.sum_words, layout.sum_words);
    add_words(a->word, b->word, layout.sums * layout.sum_words, layout.square_words);
  }
}

static int finish(void *values, const void *blocks, int count, const void *params, int output,
                  bool complex) {
  const wf_cpu_exact_use *use = params;
  wf_cpu_wide_layout layout = layout_of(use);
  wf_u32 word[WF_EXACT_WORDS(WF_EXACT_VAR, WF_T_C128)];
  wf_u32 scratch[WF_EXACT_SCRATCH_WORDS(WF_T_C128, WF_T_C128)];
  size_t at = 0;
  for (int lane = 0; lane < count * WF_CPU_LANES; lane++) {
    const wf_cpu_wide *s = state_at(blocks, &layout, lane);
    wf_wide_view view = {
        use->variant, (wf_u32)layout.term, use->accumulator, s->count, s->flags, word, scratch};
    memcpy(word, s->word, layout.bytes - offsetof(wf_cpu_wide, word));
    for (int part = 0; part <= complex; part++)
      wf_cpu_put_carrier(values, at++, wf_wide_finish(view, part, use->p), use->p.result);
  }
  return wf_cpu_carrier_type(use->p.result, complex);
}

void wf_cpu_exact_wide(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                       wf_cpu_shortcut *shortcut) {
  wf_cpu_wide_layout layout = layout_of(&use);
  wf_cpu_exact_describe(kernel, field, layout.value, (uint32_t)layout.bytes, 1);
  kernel->clear = clear;
  kernel->absorb = absorb;
  kernel->merge = merge;
  kernel->finish = finish;
  shortcut->input = (wf_dtype)layout.value;
  shortcut->fold = fold_panel;
}
