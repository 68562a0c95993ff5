// A cap, a bias and a mask, applied to the tile before the plain loops see it. That is one more
// pass over a tile that is in cache, and those loops need no variants. Included by real_softmax.h.

// Only an x of -inf escapes the cap, and not a product that overflows.
WF_FN vreal scaled_for_cap(vreal x, vreal scale) {
  return (vreal)choose((vec)(x == -REAL_INFINITY), (vec)x, (vec)larger(all(-REAL_MAX), x * scale));
}

// For each element of a vector in row `r`, the value of its slice.
WF_FN vreal of_slices(const wf_cpu_panel *panel, const lane_values *values, int r, int at) {
  return panel->along_rows ? all(values->at[r]) : get(values->at, at);
}

// With a cap or a bias the scale goes into the values, and the slices' own becomes 1.
static void make_logits(const wf_cpu_panel *panel, slices *s, int variant) {
  const real cap = logsumexp_parameter(s->params.logits, 1);
  const bool scales_bias = logsumexp_has_option(s->params, WF_SOFTMAX_BIAS_SCALED);
  for (int i = 0; scales_bias && i < lanes_of(panel); i++)
    s->bias_scale.at[i] = logsumexp_bias_scale(params_at(s, i));
  const int padded = (panel->width + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES;
  for (int r = 0; r < panel->height; r++) {
    real *values = (real *)row_of(panel, r, REAL_BYTES);
    const real *bias = panel->bias.data ? side_row(panel->bias, r, REAL_BYTES) : NULL;
    const bool caps = variant & WF_SOFTMAX_CAPPED;
    for (int at = 0; caps && at < panel->width; at += REALS)
      put(values, at, scaled_for_cap(get(values, at), of_slices(panel, &s->scale, r, at)));
    if (caps) REAL_NAME(cap_row)(values, NULL, NULL, padded, 1, cap);
    for (int at = 0; bias && at < panel->width; at += REALS) {
      vreal addend = get(bias, at);
      if (scales_bias) addend *= of_slices(panel, &s->bias_scale, r, at);
      put(values, at,
          multiply_add(get(values, at), caps ? all(1) : of_slices(panel, &s->scale, r, at),
                       addend));
    }
    if (panel->valid.data)
      replace_left_out(values, side_row(panel->valid, r, 1), panel->width, -REAL_INFINITY);
  }
  for (int i = 0; variant & WF_SOFTMAX_BIASED && i < lanes_of(panel); i++) s->scale.at[i] = 1;
}

static void leave_out_results(const wf_cpu_panel *panel, const wf_cpu_rows *out, bool logs) {
  for (int r = 0; r < panel->height; r++)
    replace_left_out((real *)output_row(out, r, REAL_DTYPE), side_row(panel->valid, r, 1),
                     panel->width, logs ? -REAL_INFINITY : 0);
}
