// The sums of exponentials that the losses' states hold. Included by real_losses.h.
//
// A maximum is found first in a cheap pass, so each element needs one exponential and no rescaling.
// A label's logit may be that maximum, but stays out of the sum.

// What turns a value into its exponent in base 2.
typedef struct {
  vreal origin, rate, least;
} measure;

WF_FN measure measure_of(vreal peak, vreal rate) {
  return (measure){(vreal)((vec)peak & (vec)(peak != -REAL_INFINITY)), rate * LOG2_E,
                   -BIAS / (rate * LOG2_E)};
}

typedef struct {
  vreal sum, q_sum, moment; // whose gaps are not yet multiplied by the rate
  vec ruled_out;
} lane_sums;

// Only the lanes in `counts` do.
WF_FN void add_vector(loss kind, lane_sums *s, vreal x, measure of_x, vreal q, measure of_q,
                      vec counts, wf_dtype type) {
  const vreal gap = x - of_x.origin;
  power p = power_of_product(gap, of_x.rate, of_x.least, 1, type);
  p.whole = (vreal)((vec)p.whole & counts);
  s->sum = multiply_add(p.fraction, p.whole, s->sum);
  if (kind == ENTROPY)
    s->moment = multiply_add(p.fraction * larger(of_x.least, gap), p.whole, s->moment);
  if (kind != KL_DIV) return;
  const vreal weight = p.fraction * p.whole;
  const vreal q_gap = q - of_q.origin;
  const power of_gap = power_of_product(q_gap, of_q.rate, of_q.least, 1, type);
  s->q_sum = multiply_add(of_gap.fraction, (vreal)((vec)of_gap.whole & counts), s->q_sum);
  s->moment = multiply_add(weight, where_weighted(p.whole, (gap - q_gap) * UNIT), s->moment);
  s->ruled_out |= (vec)(q == -REAL_INFINITY) & (vec)(x != -REAL_INFINITY);
}

// ---- Along a row ----

typedef struct {
  real peak, sum, q_peak, q_sum;
  real moment;    // what each loss sums up beside those
  bool ruled_out; // as in kl_div
} row_sums;

typedef struct {
  measure of_x, of_q;
  const char *x, *q;
  ptrdiff_t ahead;
} reading;

WF_FN void add_at(loss kind, lane_sums *s, const reading *d, ptrdiff_t at, vec counts,
                  wf_dtype type) {
  add_vector(kind, s, load_reals(d->x, at, type), d->of_x,
             kind == KL_DIV ? load_reals(d->q, at, type) : all(0), d->of_q, counts, type);
}

// Sums take elements in any order, so bf16's even and odd ones go apart, and none is shuffled.
WF_FN vreal vector_of_strip(const char *strip, ptrdiff_t v, wf_dtype type) {
  if (type != WF_BF16) return load_reals(strip, v * REALS, type);
  const vu32 pairs = (vu32)load(strip + v / 2 * VECTOR_BYTES);
  return (vreal)(v % 2 ? pairs & 0xffff0000u : pairs << 16);
}

// The whole vectors from `at` to `end`.
WF_FN void add_span(loss kind, lane_sums *total, const reading *d, ptrdiff_t at, ptrdiff_t end,
                    wf_dtype type) {
  const ptrdiff_t size = WF_T_BYTES(type), strip = strip_lanes(type);
  while (end - at >= strip) {
    lane_sums s = {.ruled_out = total->ruled_out};
    for (int chain = 0; chain < 32 && end - at >= strip;
         chain += strip_vectors(type), at += strip) {
      prefetch(d->x + at * size, d->ahead);
      if (kind == KL_DIV) prefetch(d->q + at * size, d->ahead);
      WF_UNROLL
      for (ptrdiff_t v = 0; v < strip_vectors(type); v++)
        add_vector(kind, &s, vector_of_strip(d->x + at * size, v, type), d->of_x,
                   kind == KL_DIV ? vector_of_strip(d->q + at * size, v, type) : all(0), d->of_q,
                   ~(vec){0}, type);
    }
    *total = (lane_sums){total->sum + s.sum, total->q_sum + s.q_sum, total->moment + s.moment,
                         s.ruled_out};
  }
  for (; at < end; at += REALS) add_at(kind, total, d, at, ~(vec){0}, type);
}

WF_FN vec all_lanes_but(int lane) {
  return lane < 0 ? ~(vec){0} : lanes_before(lane) | ~lanes_before(lane + 1);
}

// The last vector overlaps the one before. `label` is a column, or -1.
WF_FN row_sums sum_row(loss kind, const row *r, int label, wf_dtype type) {
  const loss summed = kind == SMOOTHED ? CROSS_ENTROPY : kind;
  const int width = r->panel->width, last = width - REALS, whole = (width - 1) / REALS * REALS;
  const real peak = peak_of_row((const char *)r->x, width, type),
             q_peak = kind == KL_DIV ? peak_of_row((const char *)r->q, width, type) : 0;
  const reading d = {measure_of(all(peak), all(r->rate)), measure_of(all(q_peak), all(r->rate)),
                     (const char *)r->x, (const char *)r->q, r->panel->ahead};
  const int apart = label >= 0 && label < whole ? label / REALS * REALS : whole;
  lane_sums s = {0};
  add_span(summed, &s, &d, 0, apart, type);
  if (summed == CROSS_ENTROPY && apart < whole) {
    add_at(summed, &s, &d, apart, all_lanes_but(label - apart), type);
    add_span(summed, &s, &d, apart + REALS, whole, type);
  }
  add_at(summed, &s, &d, last, ~lanes_before(whole - last) & all_lanes_but(label - last), type);
  return (row_sums){peak,
                    combine_lanes(&s.sum, 1, BY_SUM),
                    q_peak,
                    combine_lanes(&s.q_sum, 1, BY_SUM),
                    combine_lanes(&s.moment, 1, BY_SUM) * r->rate,
                    byte_bits(s.ruled_out) != 0};
}

// ---- Down columns ----

// Columns are copied a row at a time, since rows a power of two apart would evict each other.
enum { KEPT_VALUES = 16384 / REAL_BYTES, KEPT_COLUMNS = 512 };
typedef struct {
  _Alignas(LINE) real values[KEPT_VALUES];
  _Alignas(LINE) real peaks[KEPT_COLUMNS];
  real indices[WF_CPU_MAX_ROWS]; // of the rows
} kept_columns;
WF_CPU_FITS_SCRATCH(kept_columns);

#define EXACT_INDICES (1 << 24) // which a real holds

// For each lane of a block, the index of the row that has its label, or else a NaN.
WF_FN void find_label_rows(const wf_cpu_panel *panel, const cross_entropy_block *block, int column,
                           real *indices) {
  for (int lane = 0; lane < WF_CPU_LANES; lane++) {
    const wf_u64 own =
        (wf_u64)block->argument_2[lane] - panel->index - (wf_u64)panel->lane_index[column + lane];
    const bool is_near =
        (block->argument_2[lane] >= 0) & (own + EXACT_INDICES < 2 * (wf_u64)EXACT_INDICES);
    indices[lane] = is_near ? (real)(wf_i32)own : (real)__builtin_nan("");
  }
}

// Folds the block that starts at `column` of the panel and at `at` of what is kept. Returns the
// lanes that the kernel must do.
WF_FN vec fold_kept_block(loss kind, const wf_cpu_panel *panel, const kept_columns *kept, int pitch,
                          int column, int at, void *blocks, wf_dtype type) {
  cross_entropy_block *labelled = BLOCK_OF(cross_entropy, blocks, column);
  entropy_block *plain = BLOCK_OF(entropy, blocks, column);
  real labels[WF_CPU_LANES];
  if (kind == CROSS_ENTROPY) find_label_rows(panel, labelled, column, labels);
  vec failed = {0};
  for (int lane = 0; lane < WF_CPU_LANES && column + lane < panel->width; lane += REALS) {
    const vreal peak = get(kept->peaks, at + lane),
                rate = get(kind == CROSS_ENTROPY ? labelled->argument_0 : plain->argument_0, lane);
    const measure of_x = measure_of(peak, rate);
    lane_sums s = {0};
    vec own = (vec)all(-REAL_INFINITY), seen = {0};
    for (int r = 0; r < panel->height; r++) {
      const vreal x = get(kept->values, r * pitch + at + lane);
      const vec is_label =
          kind == CROSS_ENTROPY ? (vec)(get(labels, lane) == kept->indices[r]) : (vec){0};
      add_vector(kind, &s, x, of_x, x, of_x, ~is_label, type);
      own = choose(is_label, (vec)x, own);
      seen |= is_label;
    }
    put(kind == CROSS_ENTROPY ? labelled->peak : plain->peak, lane, peak);
    put(kind == CROSS_ENTROPY ? labelled->sum : plain->sum, lane, s.sum);
    if (kind == ENTROPY) put(plain->moment, lane, s.moment * rate);
    if (kind == CROSS_ENTROPY) put(labelled->own, lane, (vreal)own);
    if (kind == CROSS_ENTROPY) put(labelled->seen, lane, (vreal)(seen & (vec)all(1)));
    failed |= ~((vec)(s.sum >= 0) & (vec)(rate >= WF_TINY_SCALE)) &
              lanes_before(panel->width - column - lane);
  }
  return failed;
}

WF_FN bool fold_columns(loss kind, const wf_cpu_panel *panel, void *blocks, wf_dtype type) {
  kept_columns *kept = panel->scratch;
  for (int r = 0; r < panel->height && kind == CROSS_ENTROPY; r++) {
    const int64_t index = wf_cpu_offset(panel->row_index, r);
    if (index <= -EXACT_INDICES || index >= EXACT_INDICES) return false;
    kept->indices[r] = (real)index;
  }
  const int fit = KEPT_VALUES / panel->height / WF_CPU_LANES * WF_CPU_LANES,
            pitch = fit < KEPT_COLUMNS ? fit : KEPT_COLUMNS;
  const ptrdiff_t size = WF_T_BYTES(type);
  vec failed = {0};
  for (int first = 0; first < panel->width; first += pitch) {
    const int width = panel->width - first < pitch ? panel->width - first : pitch;
    for (int at = 0; at < width; at += REALS) put(kept->peaks, at, all(-REAL_INFINITY));
    for (int r = 0; r < panel->height; r++) {
      const char *values = row_of(panel, r, (int)size) + first * size;
      for (int at = 0; at < width; at += REALS) {
        const vreal x = load_reals(values, at, type);
        put(kept->values, r * pitch + at, x);
        put(kept->peaks, at, larger(get(kept->peaks, at), x));
      }
    }
    for (int at = 0; at < width; at += WF_CPU_LANES) {
      for (int r = 0; r < panel->height; r++)
        prefetch(row_of(panel, r, (int)size) + (first + at) * size, pitch * size);
      failed |= fold_kept_block(kind, panel, kept, pitch, first + at, at, blocks, type);
    }
  }
  return !byte_bits(failed);
}
