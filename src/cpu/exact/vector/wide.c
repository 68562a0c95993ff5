// The kernel of wide sums, which is exact for any input. It serves the fallback pass, partial
// states, complex numbers and 64-bit integers. Values are added a strip at a time into 64-bit
// digits that put off their carries (wide_terms.h), so the long state is touched once a strip, not
// once an element.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_SUMS
#include "cpu/exact/vector/wide_add.h"

#include "fold/exact/finish.h"

#define WF_RUN_LENGTH 1
#define WF_INDEX_T WF_T_U64
#define WF_Y_T WF_X_T
#define WF_Z_T WF_X_T
#define WF_ITEM WF_PASTE(wide_item_, WF_VALUE_NAME(WF_X_T))
#define WF_RUN WF_PASTE(wide_run_, WF_VALUE_NAME(WF_X_T))

// For their magnitude_bits.
#define WF_X_T WF_T_C64
#include "fold/inputs.h"
#define WF_NAME(name) c64_##name
#define WF_ACC_T WF_T_C64
#include "fold/exact/largest.h"
#undef WF_X_T
#define WF_X_T WF_T_C128
#include "fold/inputs.h"
#define WF_NAME(name) c128_##name
#define WF_ACC_T WF_T_C128
#include "fold/exact/largest.h"

enum { ROW_AHEAD = 4096 }; // bytes to prefetch ahead: a strip or two

typedef wf_u32 word_row[WF_CPU_LANES];

typedef struct {
  word_row count[2], flags, word[];
} block;

// The type that inputs are converted to.
static int value_type(const wf_cpu_exact_use *use) {
  if (WF_T_IS_INTEGER(use->input)) return use->input == WF_T_U64 ? WF_T_U64 : WF_T_I64;
  if (WF_T_IS_COMPLEX(use->input))
    return WF_EXACT_TERM_T(use->variant, use->input, use->accumulator);
  return use->input == WF_T_F64 ? WF_T_F64 : WF_T_F32;
}

static wide_layout layout_of(const wf_cpu_exact_use *use) {
  int variant = use->variant, term = WF_EXACT_TERM_T(variant, use->input, use->accumulator);
  return (wide_layout){.variant = variant,
                       .term = term,
                       .unit = WF_EXACT_UNIT(term),
                       .sums = WF_EXACT_SUMS(variant, term),
                       .sum_words = WF_EXACT_SUM_WORDS(term),
                       .square_words =
                           WF_EXACT_HAS_SQUARES(variant) ? WF_EXACT_SQUARE_WORDS(term) : 0,
                       .words = WF_EXACT_WORDS(variant, term)};
}

static size_t block_bytes(const wide_layout *layout) {
  return sizeof(block) + (size_t)layout->words * sizeof(word_row);
}

static block *block_at(const void *blocks, const wide_layout *layout, int index) {
  return (block *)((char *)blocks + (size_t)index * block_bytes(layout));
}

// The words of the sum that starts at `first`. No carry passes from one sum to the next.
static int length_at(const wide_layout *layout, int first) {
  int squares_at = layout->sums * layout->sum_words;
  if (first < squares_at) return layout->sum_words;
  return first == squares_at && layout->square_words ? layout->square_words : 1;
}

static void clear(void *blocks, int count, const void *params) {
  wide_layout layout = layout_of(params);
  memset(blocks, 0, (size_t)count * block_bytes(&layout));
}

static void clear_digits(wide_digits *d, const wide_layout *layout) {
  memset(d, 0, offsetof(wide_digits, digit) + (size_t)layout->words * sizeof d->digit[0]);
}

// Sets all of a block but the low words of its counts.
static void carry_digits(block *restrict b, const wide_digits *restrict d,
                         const wide_layout *layout) {
  memset(b->count[1], 0, sizeof b->count[1]);
  memcpy(b->flags, d->flags, sizeof b->flags);
  for (int i = 0; i < layout->words;) {
    wf_i64 carry[WF_CPU_LANES] = {0};
    for (int end = i + length_at(layout, i); i < end; i++) {
      WF_LANE_LOOP
      for (int lane = 0; lane < WF_CPU_LANES; lane++) {
        wf_i64 total = d->digit[i][lane] + carry[lane];
        b->word[i][lane] = (wf_u32)total;
        carry[lane] = total >> 32;
      }
    }
  }
}

// One part of a step's values, or their magnitudes, as the bits of real numbers.
WF_FN wf_u64 real_bits(const char *x, int lane, int type, int part, bool magnitude) {
  if (type == WF_T_C64 && magnitude) return c64_magnitude_bits(((const wf_c64 *)x)[lane]);
  if (type == WF_T_C128 && magnitude) return c128_magnitude_bits(((const wf_c128 *)x)[lane]);
  int at = WF_T_IS_COMPLEX(type) ? 2 * lane + part : lane;
  return type == WF_T_F32 || type == WF_T_C64 ? ((const wf_u32 *)x)[at] : ((const wf_u64 *)x)[at];
}

// Copies a strip of a batch as real numbers, with zeros where they are left out.
WF_FN void stage_as(void *restrict to, const wide_strip *strip, const wf_cpu_batch *batch,
                    int index, int first, int type, bool magnitude) {
  for (int step = 0; step < strip->steps; step++) {
    const char *x = wf_cpu_view_at(&batch->x, index, first + step, WF_T_BYTES(type));
    word_row mask;
    wf_cpu_prefetch(x, batch->ahead);
    load_mask(mask, flags_of(batch, index, first + step));
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) {
      wf_u64 bits = real_bits(x, lane, type, strip->part, magnitude) & (wf_u64)(wf_i32)mask[lane];
      if (type == WF_T_F32 || type == WF_T_C64)
        ((word_row *)to)[step][lane] = (wf_u32)bits;
      else
        ((wf_u64(*)[WF_CPU_LANES])to)[step][lane] = bits;
    }
  }
}

static void stage(void *to, const wide_strip *strip, const wf_cpu_batch *batch, int index,
                  int first) {
  const wf_cpu_exact_use *use = batch->params;
  const bool magnitude = use->variant == WF_EXACT_NORM_1;
  const int type = value_type(use);
  if (type == WF_T_F32)
    stage_as(to, strip, batch, index, first, WF_T_F32, false);
  else if (type == WF_T_C64 && WF_KEEPS_ACCUMULATOR(WF_T_C64))
    stage_as(to, strip, batch, index, first, WF_T_C64, magnitude);
  else if (type == WF_T_C128 && WF_KEEPS_ACCUMULATOR(WF_T_C128))
    stage_as(to, strip, batch, index, first, WF_T_C128, magnitude);
  else
    stage_as(to, strip, batch, index, first, WF_T_U64, false);
}

static void count_lanes(word_row counts, const wf_cpu_batch *batch, int index) {
  word_row mask, counted = {0};
  for (int step = 0; step < batch->steps; step++) {
    load_mask(mask, flags_of(batch, index, step));
    WF_LANE_LOOP
    for (int lane = 0; lane < WF_CPU_LANES; lane++) counted[lane] -= mask[lane];
  }
  memcpy(counts, counted, sizeof counted);
}

static int steps_from(int first, int count) {
  return count - first < STRIP_STEPS ? count - first : STRIP_STEPS;
}

static void accumulate(void *blocks, const wf_cpu_batch *batch) {
  const wide_layout layout = layout_of(batch->params);
  const int type = value_type(batch->params);
  const int parts = WF_T_IS_COMPLEX(type) && layout.variant != WF_EXACT_NORM_1 ? 2 : 1;
  wide_scratch *scratch = ((const wf_cpu_exact_use *)batch->params)->scratch;
  wide_strip strip = {
      .x = (const char *)scratch->staged, .at = {NULL, WF_CPU_LANES}, .lane = EACH_LANE};
  strip.type = type == WF_T_C64 ? WF_T_F32 : type == WF_T_C128 ? WF_T_F64 : type;
  for (int index = 0; index < batch->blocks; index++) {
    clear_digits(&scratch->digits, &layout);
    for (int first = 0; first < batch->steps; first += STRIP_STEPS) {
      strip.steps = steps_from(first, batch->steps);
      for (strip.part = 0; strip.part < parts; strip.part++) {
        stage(scratch->staged, &strip, batch, index, first);
        add_strip_to_digits(scratch, &layout, &strip);
      }
    }
    carry_digits(block_at(blocks, &layout, index), &scratch->digits, &layout);
    count_lanes(block_at(blocks, &layout, index)->count[0], batch, index);
  }
}

static void add_row(const wide_layout *layout, const wf_cpu_panel *panel, int row) {
  const int type = ((const wf_cpu_exact_use *)panel->params)->tile;
  const size_t size = WF_T_BYTES(type), step_bytes = WF_CPU_LANES * size;
  const int steps = panel->width / WF_CPU_LANES;
  const char *x = row_of(panel, row, (int)size);
  wide_strip strip = {
      .at = {NULL, WF_CPU_LANES}, .type = type, .lane = row % WF_CPU_LANES, .ahead = ROW_AHEAD};
  for (int first = 0; first < steps; first += STRIP_STEPS) {
    strip.x = x + (size_t)first * step_bytes;
    strip.steps = steps_from(first, steps);
    add_strip_to_digits(panel->scratch, layout, &strip);
  }
  if (panel->width % WF_CPU_LANES == 0) return;
  wf_u64 end[WF_CPU_LANES] = {0};
  memcpy(end, x + (size_t)steps * step_bytes, (size_t)panel->width % WF_CPU_LANES * size);
  strip.x = (const char *)end;
  strip.steps = 1;
  add_strip_to_digits(panel->scratch, layout, &strip);
}

static void add_columns(const wide_layout *layout, const wf_cpu_panel *panel, int column) {
  const int type = ((const wf_cpu_exact_use *)panel->params)->tile;
  const ptrdiff_t size = WF_T_BYTES(type);
  wide_strip strip = {
      .type = type, .lane = EACH_LANE, .ahead = ahead_of_columns(panel, column, size)};
  for (int first = 0; first < panel->height; first += STRIP_STEPS) {
    strip.x = panel->x + column * size;
    strip.at = panel->rows;
    if (strip.at.table)
      strip.at.table += first;
    else
      strip.x += first * strip.at.stride * size;
    strip.steps = steps_from(first, panel->height);
    add_strip_to_digits(panel->scratch, layout, &strip);
  }
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  const wide_layout layout = layout_of(panel->params);
  const int lanes = panel->along_rows ? panel->height : panel->width;
  wide_scratch *scratch = panel->scratch;
  for (int first = 0; first < lanes; first += WF_CPU_LANES) {
    clear_digits(&scratch->digits, &layout);
    if (!panel->along_rows) add_columns(&layout, panel, first);
    for (int row = first; panel->along_rows && row < lanes && row < first + WF_CPU_LANES; row++)
      add_row(&layout, panel, row);
    block *b = block_at(blocks, &layout, first / WF_CPU_LANES);
    carry_digits(b, &scratch->digits, &layout);
    for (int lane = 0; lane < WF_CPU_LANES; lane++)
      b->count[0][lane] = (wf_u32)(panel->along_rows ? panel->width : panel->height);
  }
  return true;
}

static void merge(void *blocks, const void *others, int count, const void *params) {
  const wide_layout layout = layout_of(params);
  for (int index = 0; index < count; index++) {
    block *a = block_at(blocks, &layout, index);
    const block *b = block_at(others, &layout, index);
    add_words(a->count, b->count, NULL, 2);
    for (int lane = 0; lane < WF_CPU_LANES; lane++) a->flags[lane] |= b->flags[lane];
    for (int i = 0; i < layout.words; i += length_at(&layout, i))
      add_words(a->word + i, b->word + i, NULL, length_at(&layout, i));
  }
}

static int finish(void *values, const void *blocks, int count, const void *params, int output,
                  bool complex) {
  const wf_cpu_exact_use *use = params;
  const wide_layout layout = layout_of(use);
  wf_u32 word[MOST_WORDS], scratch[WF_EXACT_SCRATCH_WORDS(WF_T_C128, WF_T_C128)];
  wf_wide_view view = {use->variant, (wf_u32)layout.term, use->accumulator, 0, 0, word, scratch};
  size_t at = 0;
  for (int slice = 0; slice < count * WF_CPU_LANES; slice++) {
    const block *b = block_at(blocks, &layout, slice / WF_CPU_LANES);
    const int lane = slice % WF_CPU_LANES;
    view.count = (wf_u64)b->count[1][lane] << 32 | b->count[0][lane];
    view.flags = b->flags[lane];
    for (int i = 0; i < layout.words; i++) word[i] = b->word[i][lane];
    for (int part = 0; part <= complex; part++)
      wf_cpu_put_carrier(values, at++, wf_wide_finish(view, part, use->p), use->p.result);
  }
  return wf_cpu_carrier_type(use->p.result, complex);
}

void WF_ISA_NAME(exact_wide)(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
                             wf_cpu_microkernel *microkernel) {
  const wide_layout layout = layout_of(&use);
  wf_cpu_exact_describe(kernel, field, value_type(&use), sizeof(wf_u32),
                        (uint32_t)(block_bytes(&layout) / sizeof(word_row)));
  kernel->clear = clear;
  kernel->accumulate = accumulate;
  kernel->merge = merge;
  kernel->finish = finish;
  if (WF_T_IS_COMPLEX(use.input)) return;
  microkernel->input = (wf_dtype)(WF_T_IS_FLOAT(use.input) ? use.input : value_type(&use));
  microkernel->fold = fold_panel;
}

#endif
