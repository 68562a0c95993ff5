// A cap, a bias and a mask, applied to the tile before the plain loops see it. That is one more
// pass over a tile that is in cache, and those loops need no variants. Included by real_softmax.h.

// Only an x of -inf escapes the cap, and not a product that overflows.
WF_FN vreal scaled_for_cap(vreal x, vreal scale) {
  return (vreal)choose((vec)(x == -REAL_INFINITY), (vec)x, (vec)larger(all(-REAL_MAX), x * scale));
}

// For the elements of a row, the values of their slices.
typedef struct {
  vreal of_row;
  const real *of_columns;
} slice_values;

WF_FN slice_values slice_values_of(const lane_values *values, int r, bool along_rows) {
  return (slice_values){all(along_rows ? values->at[r] : 0), along_rows ? NULL : values->at};
}

WF_FN vreal value_at(slice_values values, ptrdiff_t at) {
  return values.of_columns ? get(values.of_columns, at) : values.of_row;
}

// Rounds once, as the fold does, even without the instruction: a slice may pass through both.
WF_FN vreal scaled_and_biased(vreal x, vreal scale, vreal bias) {
#if VECTOR_BYTES == 16 && !defined(NEON) && WF_CPU_KEEPS_EXTRA_LOOPS
  if (byte_bits((vec)(scale != 1))) {
    for (int i = 0; i < REALS; i++) x[i] = REAL_MATH(fma)(x[i], scale[i], bias[i]);
    return x;
  }
#endif
  return multiply_add(x, scale, bias);
}

// With a cap or a bias the scale goes into the values, and the slices' own becomes 1.
static void make_logits(const wf_cpu_panel *panel, slices *s, int variant) {
  const real cap = logsumexp_parameter(s->params.logits, 1);
  const bool scales_bias = logsumexp_has_option(s->params, WF_SOFTMAX_BIAS_SCALED);
  for (int i = 0; scales_bias && i < lanes_of(panel); i++)
    s->bias_scale.at[i] = logsumexp_bias_scale(params_at(s, i));
  const bool caps = variant & WF_SOFTMAX_CAPPED;
  const int width = panel->width, padded = (width + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES;
  for (int r = 0; r < panel->height; r++) {
    real *values = (real *)row_of(panel, r, REAL_BYTES);
    const real *bias = panel->bias.data ? side_row(panel->bias, r, REAL_BYTES) : NULL;
    if (WF_CPU_KEEPS_EXTRA_LOOPS && panel->valid.data && !panel->along_rows)
      wf_cpu_prefetch_run(side_row(panel->valid, r, 1), width,
                          WF_CPU_ROWS_AHEAD * panel->valid.rows.stride);
    slice_values scale = slice_values_of(&s->scale, r, panel->along_rows);
    for (ptrdiff_t at = 0; caps && at < width; at += REALS)
      put(values, at, scaled_for_cap(get(values, at), value_at(scale, at)));
    if (caps) REAL_NAME(cap_row)(values, NULL, NULL, padded, 1, cap);
    const slice_values ones = {all(1), NULL};
    const slice_values bias_scale =
        scales_bias ? slice_values_of(&s->bias_scale, r, panel->along_rows) : ones;
    if (caps) scale = ones;
    for (ptrdiff_t at = 0; bias && at < width; at += REALS)
      put(values, at,
          scaled_and_biased(get(values, at), value_at(scale, at),
                            get(bias, at) * value_at(bias_scale, at)));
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
