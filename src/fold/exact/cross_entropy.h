// The state of ops/cross_entropy.h in exact mode.

typedef struct {
  WF_NAME(sums) others;
  WF_REAL own, seen;
#if WF_VARIANT & WF_LOSS_SMOOTHED
  wf_u64 count;
  wf_u64 has_minus_infinity;
  wf_u32 values[WF_MOMENT_WORDS]; // the sum of the others that are finite
#endif
} WF_NAME(state);

WF_FN WF_NAME(state) WF_NAME(identity)(wf_loss_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.others.peak = s.own = -WF_INFINITY;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_loss_params p) {
  a.others = WF_NAME(merge_sums)(a.others, b.others, WF_NAME(at_rate)(p));
  a.own = b.seen != 0 ? b.own : a.own;
  a.seen += b.seen;
#if WF_VARIANT & WF_LOSS_SMOOTHED
  a.count += b.count;
  a.has_minus_infinity |= b.has_minus_infinity;
  WF_NAME(merge_moment)(a.values, b.values);
#endif
  return a;
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX && !(WF_VARIANT & WF_LOSS_SMOOTHED)
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_loss_params p) {
  s.others = WF_NAME(warp_sums)(g, s.others, WF_NAME(at_rate)(p));
  // One lane at most has seen the label.
  const wf_u32 own = wf_warp_or_u32(g, s.seen != 0 ? wf_bits_f32(s.own) : 0);
  s.seen = wf_f32_from_bits(wf_warp_or_u32(g, wf_bits_f32(s.seen)));
  s.own = s.seen != 0 ? wf_f32_from_bits(own) : -WF_INFINITY;
  return s;
}
#endif

WF_FN void WF_NAME(add_for_smoothing)(WF_PRIVATE WF_NAME(state) * s, WF_REAL value,
                                      wf_loss_params p) {
#if WF_VARIANT & WF_LOSS_SMOOTHED
  wf_u32 one = 1;
  s->count++;
  s->has_minus_infinity |= value == -WF_INFINITY ? 1 : 0;
  WF_NAME(add_to_moment)(s->values, &one, 1, value, false, WF_NAME(at_rate)(p));
#endif
}

WF_COLD_FN WF_NAME(state) WF_NAME(with_each_for_smoothing)(WF_NAME(state) s, WF_NAME(terms) values,
                                                           wf_u32 valid, wf_loss_params p) {
  WF_NO_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    if (valid >> i & 1) WF_NAME(add_for_smoothing)(&s, values.at[i], p);
  return s;
}

WF_FN WF_NAME(state) WF_NAME(with_run_for_smoothing)(WF_NAME(state) s, WF_NAME(terms) values,
                                                     wf_u32 valid, wf_loss_params p) {
#if WF_VARIANT & WF_LOSS_SMOOTHED
  WF_REAL size = 0;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    values.at[i] = WF_PICK(valid >> i & 1, values.at[i], 0);
    size = WF_MATH(max)(size, WF_MATH(abs)(values.at[i]));
  }
  if (!WF_NAME(fits_fixed)(size, WF_NAME(at_rate)(p)))
    return WF_NAME(with_each_for_smoothing)(s, values, valid, p);
  wf_i64 sum = 0;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) sum += WF_NAME(fixed)(values.at[i], WF_NAME(at_rate)(p));
  const wf_window none = {0, 0, 0};
  WF_NAME(add_window)(s.values, WF_NAME(plus_multiple)(none, 1, sum, 0));
  s.count += wf_popcount_u32(valid);
#endif
  return s;
}

// Equal data must give equal bytes.
WF_FN WF_NAME(state) WF_NAME(with_label)(WF_NAME(state) s, WF_REAL value) {
  s.own = WF_MATH(is_nan)(value) ? WF_NAN : value;
  s.seen = 1;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_loss_params p) {
  WF_REAL value = WF_NAME(logit)(WF_REAL_OF(WF_X_T, item.x), item.y, p);
  if (item.index == p.label) return WF_NAME(with_label)(s, value);
  s.others = WF_NAME(add_any_value)(s.others, value, WF_NAME(at_rate)(p));
  WF_NAME(add_for_smoothing)(&s, value, p);
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_loss_params p) {
  WF_NAME(terms) values = WF_NAME(logits_of)(run, p);
  WF_REAL own = 0;
  if (WF_NAME(take_label)(&run, &values, &own, p)) s = WF_NAME(with_label)(s, own);
  s.others = WF_NAME(add_values)(s.others, values, WF_NAME(peak_of)(s.others.peak, values),
                                 WF_NAME(at_rate)(p));
  return WF_NAME(with_run_for_smoothing)(s, values, run.valid, p);
}

WF_FN WF_NAME(summary) WF_NAME(sum_up)(WF_NAME(state) s, wf_loss_params p) {
  WF_NAME(summary) summary = {WF_NAME(mass_of)(s.others, p), s.own, s.seen, 0, 0};
#if WF_VARIANT & WF_LOSS_SMOOTHED
  wf_u32 count[2] = {(wf_u32)s.count, (wf_u32)(s.count >> 32)};
  summary.count = (WF_REAL)s.count;
  WF_NAME(add_to_moment)(s.values, count, 2, s.others.peak, true, WF_NAME(at_rate)(p));
  summary.mean =
      s.has_minus_infinity
          ? -WF_INFINITY
          : WF_NAME(mean_of)(s.values, 0, WF_NAME(rate)(WF_NAME(at_rate)(p)), summary.count);
#endif
  return summary;
}
