// The softmax family down columns. Short rows come here too, transposed. Included by
// real_softmax.h.
//
// Each lane of a vector is a slice of its own, so nothing is reduced across lanes. Columns that fit
// one panel keep their exponentials and are read once; longer ones are rescaled once a band.

WF_FN void store_some(char *row, ptrdiff_t at, int width, vreal values, bool logs, wf_dtype type) {
  if (at + REALS <= width) {
    store_reals(row, at, values, !logs, type);
    return;
  }
  char some[VECTOR_BYTES];
  store_reals(some, 0, values, !logs, type);
  memcpy(row + at * WF_T_BYTES(type), some, (size_t)(width - at) * WF_T_BYTES(type));
}

// Online: a band raises the peaks once, and the sums so far are rescaled.
WF_FN void fold_columns(const wf_cpu_panel *panel, slices *s, wf_dtype type) {
  enum { WAYS = 2, TALL_BAND = 32 };
  for (int at = 0; at < panel->width || at % (WAYS * WF_CPU_LANES); at += REALS) {
    vreal rate = at < panel->width ? get(s->scale.at, at) * LOG2_E : all(1);
    put(s->scale.at, at, rate);
    put(s->least.at, at, -BIAS / rate);
    put(s->peak.at, at, all(-REAL_INFINITY));
    put(s->sum.at, at, all(0));
  }
  const int ways = WAYS * REALS > strip_lanes(type) ? 1 : WAYS;
  // Short columns are one band and need no rescaling, unless their rows would evict each other.
  const bool aliased = panel->rows.table || panel->rows.stride * WF_T_BYTES(type) % 1024 == 0;
  const int bands = panel->height <= TALL_BAND && !aliased ? 1 : bands_of(panel);
  for (int band = 0; band < bands; band++) {
    const char *rows[TALL_BAND];
    int count = find_band_of(panel, band, bands, WF_T_BYTES(type), rows);
    band_prefetch later = start_band_prefetch(panel, band, WF_T_BYTES(type));
    for (ptrdiff_t at = 0; at < panel->width; at += (ptrdiff_t)ways * REALS) {
      prefetch_strip(&later, panel, (ptrdiff_t)count * ways * REALS * WF_T_BYTES(type),
                     WF_T_BYTES(type));
      vreal peaks[WAYS], sums[WAYS];
      exp_constants d[WAYS];
      WF_UNROLL
      for (ptrdiff_t v = 0; v < ways; v++) peaks[v] = get(s->peak.at, at + v * REALS);
      for (int r = 0; r < count; r++) {
        WF_UNROLL
        for (ptrdiff_t v = 0; v < ways; v++)
          peaks[v] = larger(peaks[v], load_reals(rows[r], at + v * REALS, type));
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < ways; v++) {
        ptrdiff_t lane = at + v * REALS;
        d[v] = (exp_constants){origin_of(peaks[v]), get(s->scale.at, lane), get(s->least.at, lane),
                               true};
        sums[v] = get(s->sum.at, lane);
        if (band)
          sums[v] *= exponential((get(s->peak.at, lane) - d[v].origin) * d[v].rate, REAL_DTYPE);
        put(s->peak.at, lane, peaks[v]);
      }
      for (int r = 0; r < count; r++) {
        prefetch(rows[r] + at * WF_T_BYTES(type), later.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < ways; v++)
          add_power(&sums[v], rows[r], at + v * REALS, d[v], NULL, type);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < ways; v++) put(s->sum.at, at + v * REALS, sums[v]);
    }
  }
}

// For a softmax, `scale` holds the rate for powers of two.
WF_FN vreal result_at(const slices *s, const char *row, ptrdiff_t at, bool logs, wf_dtype type) {
  const vreal gap = load_reals(row, at, type) - get(s->peak.at, at);
  if (logs) return multiply_add(gap, get(s->scale.at, at), get(s->sum.at, at));
  const power p = power_of_two(gap * get(s->scale.at, at), type);
  return p.fraction * p.whole * get(s->sum.at, at);
}

WF_FN void map_across(const wf_cpu_panel *panel, const slices *s, const char *row, char *results,
                      bool logs, wf_dtype type) {
  ptrdiff_t at = 0;
  for (; WF_CPU_KEEPS_EXTRA_LOOPS && at + strip_lanes(type) <= panel->width;
       at += strip_lanes(type)) {
    prefetch(row + at * WF_T_BYTES(type), panel->ahead);
    vreal line[MOST_STRIP_VECTORS];
    WF_UNROLL
    for (ptrdiff_t v = 0; v < strip_vectors(type); v++)
      line[v] = result_at(s, row, at + v * REALS, logs, type);
    WF_UNROLL
    for (ptrdiff_t v = 0; v < strip_vectors(type); v++)
      store_reals(results, at + v * REALS, line[v], !logs, type);
  }
  for (; at < panel->width; at += REALS)
    store_some(results, at, panel->width, result_at(s, row, at, logs, type), logs, type);
}

WF_FN void map_columns(const wf_cpu_panel *panel, slices *s, const wf_cpu_rows *out, bool logs,
                       wf_dtype type) {
  for (int at = 0; !logs && at < panel->width; at += REALS)
    put(s->scale.at, at, get(s->scale.at, at) * LOG2_E);
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, WF_T_BYTES(type));
    logs ? map_across(panel, s, row, output_row(out, r, type), true, type)
         : map_across(panel, s, row, output_row(out, r, type), false, type);
  }
}

// Memory is read and written a row at a time: rows a power of two apart would evict each other.
WF_FN void softmax_columns(const wf_cpu_panel *panel, slices *s, const wf_cpu_rows *out, real *kept,
                           bool logs, wf_dtype type) {
  const int size = WF_T_BYTES(type), width = panel->width;
  const ptrdiff_t pitch = (width + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES;
  for (ptrdiff_t at = 0; at < pitch; at += REALS) put(s->peak.at, at, all(-REAL_INFINITY));
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    for (ptrdiff_t at = 0; at < width; at += REALS) {
      vreal x = load_reals(row, at, type);
      put(kept, r * pitch + at, x);
      put(s->peak.at, at, larger(get(s->peak.at, at), x));
    }
  }
  for (ptrdiff_t at = 0; at < pitch; at += REALS) {
    put(s->sum.at, at, all(0));
    put(s->origin.at, at, origin_of(get(s->peak.at, at)));
  }
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size), *results = output_row(out, r, type);
    for (ptrdiff_t at = 0; at < width; at += REALS) {
      prefetch(row + at * size, panel->ahead);
      __builtin_prefetch(results + at * size, 1);
      vreal gap = (get(kept, r * pitch + at) - get(s->origin.at, at)) * get(s->scale.at, at);
      vreal term = exponential(gap * LOG2_E, type);
      put(kept, r * pitch + at, logs ? gap : term);
      put(s->sum.at, at, get(s->sum.at, at) + term);
    }
  }
  find_factors(s, width, logs);
  for (int r = 0; r < panel->height; r++) {
    char *results = output_row(out, r, type);
    for (ptrdiff_t at = 0; at < width; at += REALS) {
      vreal term = get(kept, r * pitch + at), factor = get(s->sum.at, at);
      logs ? store_some(results, at, width, term + factor, true, type)
           : store_some(results, at, width, term * factor, false, type);
    }
  }
}
