// The kernel of wide sums. A block holds whole states.
#include "cpu/exact/wide.h"

#include "fold/exact_finish.h"

static int value_type(const wf_cpu_exact_use *use) {
  if (WF_T_IS_INTEGER(use->input)) return use->input == WF_T_U64 ? WF_T_U64 : WF_T_I64;
  if (WF_T_IS_COMPLEX(use->input))
    return WF_EXACT_TERM_T(use->variant, use->input, use->accumulator);
  return use->input == WF_T_F64 ? WF_T_F64 : WF_T_F32;
}

wf_cpu_wide_layout wf_cpu_wide_layout_of(const wf_cpu_exact_use *use) {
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

static void clear(void *blocks, int count, const void *params) {
  memset(blocks, 0, (size_t)count * WF_CPU_LANES * wf_cpu_wide_layout_of(params).bytes);
}

static void absorb(void *blocks, const wf_cpu_batch *batch) {
  wf_cpu_wide_layout layout = wf_cpu_wide_layout_of(batch->params);
  int64_t size = WF_T_BYTES(layout.value);
  clear(blocks, batch->blocks, batch->params);
  for (int block = 0; block < batch->blocks; block++) {
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_cpu_strand strand = {(const char *)batch->x.data +
                                  (block * batch->x.block_stride + lane) * size,
                              batch->x.steps,
                              batch->valid.data,
                              batch->valid.steps,
                              batch->steps,
                              0};
      if (strand.valid) strand.valid += block * batch->valid.block_stride + lane;
      wf_cpu_wide_add(wf_cpu_wide_at(blocks, &layout, block * WF_CPU_LANES + lane), &layout,
                      &strand);
    }
  }
}

static void add_words(wf_u32 *to, const wf_u32 *from, int first, int count) {
  wf_u64 carry = 0;
  for (int i = first; i < first + count; i++) {
    carry = (carry >> 32) + to[i] + from[i];
    to[i] = (wf_u32)carry;
  }
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  wf_cpu_wide_layout layout = wf_cpu_wide_layout_of(params);
  for (int lane = 0; lane < count * WF_CPU_LANES; lane++) {
    wf_cpu_wide *a = wf_cpu_wide_at(blocks, &layout, lane),
                *b = wf_cpu_wide_at(others, &layout, lane);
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
  wf_cpu_wide_layout layout = wf_cpu_wide_layout_of(use);
  wf_u32 word[WF_EXACT_WORDS(WF_EXACT_VAR, WF_T_C128)];
  wf_u32 scratch[WF_EXACT_SCRATCH_WORDS(WF_T_C128, WF_T_C128)];
  size_t at = 0;
  for (int lane = 0; lane < count * WF_CPU_LANES; lane++) {
    const wf_cpu_wide *s = wf_cpu_wide_at(blocks, &layout, lane);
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
  wf_cpu_wide_layout layout = wf_cpu_wide_layout_of(&use);
  wf_cpu_exact_describe(kernel, field, layout.value, (uint32_t)layout.bytes, 1);
  kernel->clear = clear;
  kernel->absorb = absorb;
  kernel->merge = merge;
  kernel->finish = finish;
  shortcut->input = (wf_dtype)layout.value;
  shortcut->fold = wf_cpu_wide_fold_panel;
}
