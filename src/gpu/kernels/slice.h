// What happens once for a slice: finding its parameters, reading its stored states, and writing
// its results or its state.

// The place of one of a thread's columns.
WF_FN wf_place wf_column(WF_CONTEXT, wf_place slice, wf_u32 column) {
  return wf_advance(slice, c->axes.at[WF_KEPT].stride, column);
}

#ifdef WF_SLOT_SCALES
#define WF_SET_SCALE(n, accumulator) p.at[column].p##n.real = wf_number_bits(scale, accumulator);
#endif

// `slice` is only looked at if `live`.
WF_FN wf_slice_params wf_params_of(WF_CONTEXT, wf_place slice, bool live) {
  wf_slice_params p;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    p.at[column] = c->a.params;
#ifdef WF_SLOT_SCALES
    if (!live) continue;
    wf_pack element =
        wf_read(c->buffer[WF_SLOT_SCALES] + wf_column(c, slice, column).at[WF_SLOT_SCALES],
                WF_T_BYTES(WF_SCALES_T), WF_T_BYTES(WF_SCALES_T));
    wf_number scale =
        WF_PASTE(wf_number_, WF_VALUE_NAME(WF_SCALES_T))(WF_DECODE(WF_SCALES_T)(element));
    WF_SCALED_FOLDS(WF_SET_SCALE)
#endif
  }
  return p;
}

// ---- States in memory ----

#define WF_STATE_WORDS WF_WORDS(sizeof(wf_joined))
typedef union {
  wf_joined state;
  wf_u32 word[WF_STATE_WORDS];
} wf_state_words;

WF_FN wf_states wf_read_states(WF_CONTEXT, int slot, wf_place slice, wf_i64 offset) {
  wf_states s;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    const WF_GLOBAL wf_u8 *from = c->buffer[slot] + wf_column(c, slice, column).at[slot] + offset;
    wf_state_words bits;
    for (wf_u32 w = 0; w < WF_STATE_WORDS; w++) bits.word[w] = ((const WF_GLOBAL wf_u32 *)from)[w];
    s.at[column] = bits.state;
  }
  return s;
}

WF_FN void wf_write_states(WF_CONTEXT, int slot, wf_place slice, wf_i64 offset, wf_states s) {
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    WF_GLOBAL wf_u8 *to = c->buffer[slot] + wf_column(c, slice, column).at[slot] + offset;
    wf_state_words bits;
    bits.state = s.at[column];
    for (wf_u32 w = 0; w < WF_STATE_WORDS; w++) ((WF_GLOBAL wf_u32 *)to)[w] = bits.word[w];
  }
}

// Merges the stored states `first`, `first + hop` and so on, before `end`.
#define WF_STATES_IN_FLIGHT (sizeof(wf_states) <= 16 ? 8 : sizeof(wf_states) <= 64 ? 2 : 1)
WF_FN wf_states wf_merge_stored(WF_CONTEXT, int slot, wf_place slice, wf_count first, wf_count end,
                                wf_u32 hop, wf_slice_params p) {
  wf_states total = wf_no_states(p);
  WF_NO_UNROLL
  for (wf_count n = first; n < end; n += WF_STATES_IN_FLIGHT * hop) {
    wf_states s[WF_STATES_IN_FLIGHT];
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_STATES_IN_FLIGHT; i++) {
      s[i] = wf_no_states(p);
      if (n + i * hop < end)
        s[i] = wf_read_states(c, slot, slice, (wf_i64)(n + i * hop) * c->a.layout.stored_stride);
    }
    WF_UNROLL
    for (wf_u32 i = 1; i < WF_STATES_IN_FLIGHT; i++) s[0] = wf_merge_states(s[0], s[i], p);
    total = wf_merge_states(total, s[0], p);
  }
  return total;
}

// ---- Results ----

#include "gpu/kernels/doubt.h"

// The n-th output is the result `own` of its fold.
#define WF_FINISH_OUTPUT(n, fold, own, dtype, step) \
  results[n].at[column] = f##fold##_finish(s.at[column].s##fold, p.at[column].p##fold, own);
#define WF_WRITE_OUTPUT(n, fold, own, dtype, step) \
  wf_write_results(c, WF_SLOT_OUTPUT + (n), slice, dtype, step, results[n]);

WF_FN void wf_write_results(WF_CONTEXT, int slot, wf_place slice, wf_u32 dtype, int step,
                            wf_numbers results) {
  if (WF_COLUMNS == 1)
    wf_write_number(c->buffer[slot] + slice.at[slot], results.at[0], dtype);
  else
    wf_write_vector(c->buffer[slot], slice.at[slot], c->axes.at[WF_KEPT].stride.at[slot], dtype,
                    step, results);
}

#if !WF_NORMALISES && defined(WF_SLOT_OUTPUT)
WF_FN void wf_emit(WF_CONTEXT, wf_place slice, wf_count part, wf_states s, wf_slice_params p) {
#if WF_WRITES_STATES
  wf_write_states(c, WF_SLOT_OUTPUT, slice, (wf_i64)part * c->a.layout.part_stride, s);
#else
  wf_numbers results[WF_OUTPUT_COUNT] = WF_ZEROS;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    WF_OUTPUTS(WF_FINISH_OUTPUT)
    wf_record_doubt(c, wf_column(c, slice, column), s.at[column], p.at[column]);
  }
  WF_OUTPUTS(WF_WRITE_OUTPUT)
#endif
}
#endif
