// What happens once for a slice or a result: reading its arguments, and writing what was selected.

#define WF_PICKS ((wf_count)c->a.selecting.picks)

typedef struct {
  wf_work_item item;
  wf_offsets slice;
  bool live;
} wf_selection_work;

// A thread that has no slice reads the last one, so that it can keep in step with the others.
WF_FN wf_selection_work wf_selection_work_of(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work;
  work.item = wf_work_item_of(c, item_id);
  wf_count slice = (work.item.group << WF_SLICES_SHIFT) + work.item.map.slice;
  work.live = slice < (wf_count)c->a.layout.slices;
  work.slice = wf_locate_slice(c, wf_least(slice, (wf_count)c->a.layout.slices - 1));
  return work;
}

#define WF_NUMBER_AT(slot, offset, dtype)                                                      \
  WF_PASTE(wf_number_, WF_VALUE_NAME(dtype))                                                   \
  (WF_DECODE(dtype)(                                                                           \
      wf_extract(wf_read(c->buffer[slot] + (offset), WF_T_BYTES(dtype), WF_T_BYTES(dtype)), 0, \
                 WF_T_BYTES(dtype))))

WF_FN wf_number wf_number_of_key(wf_key key) { return WF_VALUE_MATH(number)(wf_value_of(key)); }

#ifdef WF_SLOT_OUTPUT

WF_FN WF_GLOBAL wf_u8 *wf_output_at(wf_context_ptr c, wf_offsets slice, int output, wf_count pick) {
  return c->buffer[WF_SLOT_OUTPUT + output] + slice.at[WF_SLOT_OUTPUT + output] +
         (wf_i64)pick * c->a.selecting.pick_stride[output];
}

#define WF_WRITE_IF_OUTPUT(n, fold, own, dtype, step) \
  if (output == (n)) wf_write_number(wf_output_at(c, slice, n, pick), number, dtype);
WF_FN void wf_write_output(wf_context_ptr c, wf_offsets slice, int output, wf_count pick,
                           wf_number number){WF_OUTPUTS(WF_WRITE_IF_OUTPUT)}

WF_FN void wf_write_bits(wf_context_ptr c, wf_offsets slice, wf_count pick, wf_pack bits) {
  wf_write(wf_output_at(c, slice, 0, pick), WF_T_BYTES(WF_OUTPUT_T), WF_T_BYTES(WF_OUTPUT_T), bits);
}

WF_FN void wf_write_empty(wf_context_ptr c, wf_offsets slice, wf_count pick) {
  wf_write_bits(c, slice, pick, wf_pack_of(c->a.params.empty, 0));
}

#endif

#if WF_SELECTS_TOP_K && defined(WF_SLOT_OUTPUT)
// An entry of zeros stands for no element.
WF_FN void wf_write_pick(wf_context_ptr c, wf_offsets slice, wf_count pick, wf_entry entry) {
  wf_position position = wf_tie_of(entry.tie);
  wf_write_output(c, slice, 1, pick, wf_number_i64(entry.tie == 0 ? -1 : (wf_i64)position));
  // The key of a zero or a NaN does not tell its bits.
  bool is_ambiguous =
      wf_is_nan_key(entry.key) || (WF_T_IS_FLOAT(WF_X_T) && entry.key == wf_key_of(0));
  if (entry.tie == 0) {
    wf_write_empty(c, slice, pick);
  } else if (is_ambiguous) {
    wf_loaded element = wf_load_element(c, slice, position);
    if (WF_OUTPUT_T == WF_X_T)
      wf_write_bits(c, slice, pick, element.x);
    else
      wf_write_output(c, slice, 0, pick, WF_VALUE_MATH(number)(wf_value_at(element, 0)));
  } else {
    wf_write_output(c, slice, 0, pick, wf_number_of_key(entry.key));
  }
}
#endif

#if WF_SELECTS_QUANTILES
// The planner passes a tensor of f64 as one of u64, since the device may lack the type.
#define WF_READ_Q(argument, slot, dtype) \
  q = WF_NUMBER_AT(slot, slice.at[slot] + (wf_i64)pick * c->a.selecting.source_stride[0], dtype);

WF_FN wf_quantile_rank wf_rank_for(wf_context_ptr c, wf_offsets slice, wf_count pick,
                                   wf_u64 count) {
  wf_number q = wf_number_u64(c->a.params.q);
  WF_SLICE_OPERANDS(WF_READ_Q)
  if (q.kind == WF_T_U64) q.kind = WF_T_F64;
  return wf_rank_of_quantile(q, count > 0 ? count : 1, c->a.params.method);
}

#ifdef WF_SLOT_OUTPUT
// `best` is the slice's greatest key, which shows a NaN.
WF_FN void wf_write_quantile(wf_context_ptr c, wf_offsets slice, wf_count pick, wf_u64 count,
                             wf_key best, wf_quantile_rank rank, wf_key lower, wf_key upper) {
  wf_number value =
      wf_quantile_between(wf_number_of_key(lower), wf_number_of_key(upper), rank, WF_OUTPUT_T);
  if (count == 0 && rank.valid)
    wf_write_empty(c, slice, pick);
  else if (wf_is_nan_key(best) || !rank.valid)
    wf_write_output(c, slice, 0, pick, wf_nan_number());
  else
    wf_write_output(c, slice, 0, pick, value);
}
#endif
#endif

#if WF_SELECTS_SAMPLE
#define WF_READ_ARGUMENT(argument, slot, dtype) \
  p = wf_with_selection_argument(p, argument, WF_NUMBER_AT(slot, slice.at[slot], dtype));

WF_FN wf_selection_params wf_params_of(wf_context_ptr c, wf_offsets slice) {
  wf_selection_params p = c->a.params;
  WF_SLICE_OPERANDS(WF_READ_ARGUMENT)
  return p;
}

// How many tokens top_k keeps, or 0 for all.
WF_FN wf_position wf_kept_by_rank(wf_context_ptr c, wf_selection_params p, wf_sampler sampler) {
  if (sampler.greedy) return 1;
  return WF_IS_GIVEN(TOP_K) && p.top_k < c->a.selecting.length ? (wf_position)p.top_k : 0;
}

WF_FN bool wf_can_draw(wf_sampler sampler, wf_key best) {
  return sampler.valid && best > wf_key_of(WF_MINUS_INFINITY) &&
         best < wf_key_of(-WF_MINUS_INFINITY);
}

// The tokens that can be drawn: those as good as `bound` whose power, from the slice's peak, is at
// least `least_power`.
typedef struct {
  wf_entry bound;
  WF_VALUE peak;
  wf_f32 slope, least_power;
} wf_candidates;

WF_FN wf_candidates wf_all_tokens(wf_sampler sampler, wf_key best) {
  wf_candidates all = {wf_entry_of(0, 0), wf_value_of(best), sampler.slope,
                       (wf_f32)WF_MINUS_INFINITY};
  return all;
}

WF_FN wf_f32 wf_power_under(wf_candidates among, WF_VALUE logit, WF_VALUE peak) {
  return WF_VALUE_MATH(power)(logit, peak, among.slope);
}

WF_FN bool wf_is_candidate(wf_candidates among, WF_VALUE logit, wf_entry entry) {
  return !wf_is_better(among.bound, entry) &&
         (!WF_IS_GIVEN(MIN_P) || wf_power_under(among, logit, among.peak) >= among.least_power);
}

#ifdef WF_SLOT_OUTPUT
// An entry of zeros stands for no token.
WF_FN void wf_write_token(wf_context_ptr c, wf_offsets slice, wf_entry token, wf_candidates among,
                          wf_mass kept) {
  wf_write_output(c, slice, 0, 0,
                  wf_number_i64(token.tie == 0 ? -1 : (wf_i64)wf_tie_of(token.tie)));
#if WF_OUTPUT_COUNT == 2
  WF_VALUE log_probability =
      WF_VALUE_MATH(log_probability)(wf_value_of(token.key), among.peak, among.slope, kept);
  if (token.tie == 0) log_probability = (WF_VALUE)wf_f32_from_bits(0x7fc00000u);
  wf_write_output(c, slice, 1, 0, WF_VALUE_MATH(number)(log_probability));
#endif
}
#endif
#endif
