// What happens once for a slice: finding its parameters, reading its stored states, and writing
// its results or its state.
#include "gpu/kernels/fallback.h"

#define WF_READ_ARGUMENT(argument, slot, dtype)                                               \
  p = wf_joined_with_argument(                                                                \
      p, argument,                                                                            \
      WF_PASTE(wf_number_, WF_VALUE_NAME(dtype))(WF_DECODE(dtype)(wf_extract(                 \
          wf_read(c->buffer[slot] + slice.at[slot], WF_T_BYTES(dtype), WF_T_BYTES(dtype)), 0, \
          WF_T_BYTES(dtype)))));

// The call's parameters, with the slice's own arguments. `slice` is only looked at if `live`.
WF_FN wf_joined_params wf_params_of(wf_context_ptr c, wf_offsets slice, bool live) {
  wf_joined_params p = c->a.params;
  if (!live) return p;
  WF_SLICE_OPERANDS(WF_READ_ARGUMENT)
  return p;
}

WF_FN wf_joined wf_read_state(wf_context_ptr c, int slot, wf_offsets slice, wf_i64 offset) {
  const WF_GLOBAL wf_u32 *from =
      (const WF_GLOBAL wf_u32 *)(c->buffer[slot] + slice.at[slot] + offset);
  wf_state_words bits;
  for (wf_u32 w = 0; w < WF_STATE_WORDS; w++) bits.word[w] = from[w];
  return bits.state;
}

WF_FN void wf_write_state(wf_context_ptr c, int slot, wf_offsets slice, wf_i64 offset,
                          wf_joined s) {
  WF_GLOBAL wf_u32 *to = (WF_GLOBAL wf_u32 *)(c->buffer[slot] + slice.at[slot] + offset);
  wf_state_words bits;
  bits.state = s;
  for (wf_u32 w = 0; w < WF_STATE_WORDS; w++) to[w] = bits.word[w];
}

// Merges the stored states `first`, `first + stride` and so on, before `end`.
#define WF_STATES_THAT_FIT (WF_STATE_WORDS <= 4 ? 8 : WF_STATE_WORDS <= 12 ? 4 : 1)
#define WF_STATES_IN_FLIGHT (WF_UNROLLED < WF_STATES_THAT_FIT ? WF_UNROLLED : WF_STATES_THAT_FIT)
WF_FN wf_joined wf_merge_stored(wf_context_ptr c, int slot, wf_offsets slice, wf_count first,
                                wf_count end, wf_u32 stride, wf_joined_params p) {
  wf_joined total = wf_joined_identity(p);
  WF_NO_UNROLL
  for (wf_count n = first; n < end; n += WF_STATES_IN_FLIGHT * stride) {
    wf_joined s[WF_STATES_IN_FLIGHT];
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_STATES_IN_FLIGHT; i++) {
      s[i] = wf_joined_identity(p);
      if (n + i * stride < end)
        s[i] = wf_read_state(c, slot, slice, (wf_i64)(n + i * stride) * c->a.layout.stored_stride);
    }
    WF_UNROLL
    for (wf_u32 i = WF_STATES_IN_FLIGHT - 1; i > 0; i--)
      s[i & (i - 1)] = wf_joined_merge(s[i & (i - 1)], s[i], p);
    total = wf_joined_merge(total, s[0], p);
  }
  return total;
}

// WF_OUTPUTS lists the outputs: the n-th is the result `own` of its fold.
#define WF_RESULT_OF(fold, own, state, params) \
  f##fold##_finish((state).s##fold, (params).p##fold, own)
#define WF_WRITE_RESULT(n, fold, own, dtype, step)                                  \
  wf_write_number(c->buffer[WF_SLOT_OUTPUT + (n)] + slice.at[WF_SLOT_OUTPUT + (n)], \
                  WF_RESULT_OF(fold, own, s, p), dtype);

// If the one fold is a user's with arrays among its results, WF_ARRAYS lists the outputs too.
#define WF_WRITE_ARRAY(n, dtype, length, stride)                                       \
  for (int element = 0; element < (length); element++)                                 \
    wf_write_number(c->buffer[WF_SLOT_OUTPUT + (n)] + slice.at[WF_SLOT_OUTPUT + (n)] + \
                        element * (wf_i64)(stride),                                    \
                    f0_pick(&all, n, element), dtype);

#if !WF_MAPS && defined(WF_SLOT_OUTPUT)
WF_FN void wf_emit(wf_context_ptr c, wf_offsets slice, wf_count part, wf_joined s,
                   wf_joined_params p) {
#if WF_WRITES_STATES
  wf_write_state(c, WF_SLOT_OUTPUT, slice, (wf_i64)part * c->a.layout.part_stride, s);
#elif defined(WF_ARRAYS)
  const f0_own_results all = f0_own_finish(s.s0, p.p0.own);
  WF_ARRAYS(WF_WRITE_ARRAY)
#else
  WF_OUTPUTS(WF_WRITE_RESULT)
  wf_flag_for_fallback(c, slice, s, p);
#endif
}

// After wf_reduce_states: the thread that holds a live slice's total emits it.
WF_FN void wf_emit_reduced(wf_context_ptr c, wf_offsets slice, bool live, wf_work_item item,
                           wf_joined s, wf_joined_params p) {
  if (live && item.map.tid == 0 && (!WF_CLUSTERED || item.part == 0))
    wf_emit(c, slice, item.part, s, p);
}
#endif
