// Microkernels for the norms and their gradients along rows. Included once for each accumulator.
//
// A row is read once, into scratch, which finds its peak. The sums and then the results are made
// from there, so any output may lie over an input. What is done once a row is the fold's own code.
#include "cpu/plan/tuning.h"
#include "cpu/vector/real.h"

#define FOLD rms
#define FOLD_FILE "ops/rms_norm.h"
#define FOLD_FIELDS 3
#include "cpu/vector/fold_block.h"
#define FOLD rms_backward
#define FOLD_FILE "ops/rms_norm.h"
#define FOLD_VARIANT WF_NORMS_GRADIENT
#define FOLD_FIELDS 4
#include "cpu/vector/fold_block.h"
#define FOLD layer
#define FOLD_FILE "ops/layer_norm.h"
#define FOLD_FIELDS 5
#include "cpu/vector/fold_block.h"
#define FOLD layer_backward
#define FOLD_FILE "ops/layer_norm.h"
#define FOLD_VARIANT WF_NORMS_GRADIENT
#define FOLD_FIELDS 7
#include "cpu/vector/fold_block.h"
#define FOLD of_norm
#define FOLD_FILE "ops/rms_norm.h"
#define FOLD_VARIANT WF_NORMS_OF_REDUCTION
#define FOLD_FIELDS 3
#include "cpu/vector/fold_block.h"
#define FOLD of_spread
#define FOLD_FILE "ops/layer_norm.h"
#define FOLD_VARIANT WF_NORMS_OF_REDUCTION
#define FOLD_FIELDS 5
#include "cpu/vector/fold_block.h"

// The bits of a microkernel's mode. With a residual the states are those without.
enum { CENTRED = 1, BACKWARD = 2, RESIDUAL = 4, OF_REDUCTION = 8 };

#define WAYS 4 // vectors that a sum takes at a time
#define MOST_VALUES (WF_CPU_TILE_BYTES / REAL_BYTES + WAYS * REALS)

typedef struct {
  _Alignas(LINE) real values[MOST_VALUES];
  _Alignas(LINE) real gradients[MOST_VALUES / 2 + WAYS * REALS]; // two inputs halve a tile
} scratch;
WF_CPU_FITS_SCRATCH(scratch);

typedef struct {
  const void *x, *y, *z, *w; // the last three may be NULL
  wf_dtype side;             // the type of z and w
  int width, padded;
  real *values, *gradients;
  wf_params params;
} row;

// These have the fields of all the folds.
typedef layer_backward_state state;
typedef struct {
  real scale, pivot, mean, inverse, level, slope, factor;
} statistics;

// Where the vector that takes column `at` starts. The last one overlaps the one before.
WF_FN ptrdiff_t start_of(const row *r, ptrdiff_t at) {
  return at + REALS <= r->width ? at : r->width - REALS;
}

WF_FN vreal load_side(const row *r, const void *side, ptrdiff_t at, wf_dtype type) {
  return r->side == type ? load_reals(side, at, type) : get(side, at);
}

WF_FN vreal weighted(const row *r, vreal v, ptrdiff_t at, wf_dtype type) {
  return r->z ? v * (load_side(r, r->z, at, type) + rms_parameter(r->params, 1)) : v;
}

// Returns the peak.
WF_FN real read_row(const row *r, int mode, wf_dtype type) {
  vreal peak = all(0);
  for (ptrdiff_t next = 0; next < r->width; next += REALS) {
    const ptrdiff_t at = start_of(r, next);
    vreal v = load_reals(r->x, at, type);
    if (mode & RESIDUAL) {
      vec stored;
      store_reals(&stored, 0, v + load_reals(r->y, at, type), false, type);
      v = load_reals(&stored, 0, type);
    }
    put(r->values, at, v);
    peak = larger(magnitude(v), peak);
    if (mode & BACKWARD) put(r->gradients, at, weighted(r, load_reals(r->y, at, type), at, type));
  }
  return combine_lanes(&peak, 1, BY_LARGER);
}

typedef struct {
  real gaps, squares, gradients, dot;
} sums;

// Of value * scale - origin. Meanwhile the rows that follow are fetched.
WF_FN sums sum_row(const row *r, real scale, real origin, int mode, wf_dtype type) {
  enum { STEP = WAYS * REALS, CHAIN = 32 * STEP };
  const ptrdiff_t size = WF_T_BYTES(type);
  sums total = {0};
  for (ptrdiff_t first = 0; first < r->padded; first += CHAIN) {
    vreal gaps[WAYS] = {0}, squares[WAYS] = {0}, gradients[WAYS] = {0}, dot[WAYS] = {0};
    for (ptrdiff_t at = first; at < r->padded && at < first + CHAIN; at += STEP) {
      WF_UNROLL
      for (ptrdiff_t line = 0; line < STEP * size; line += LINE) {
        const ptrdiff_t ahead = at * size + line + WF_CPU_NORM_AHEAD_BYTES + r->width * size;
        prefetch(r->x, ahead);
        if (mode & (BACKWARD | RESIDUAL)) prefetch(r->y, ahead);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < WAYS; v++) {
        vreal gap = get(r->values, at + v * REALS);
        gap = mode & CENTRED ? multiply_add(gap, all(scale), all(-origin)) : gap * scale;
        gaps[v] += gap;
        squares[v] = multiply_add(gap, gap, squares[v]);
        if (!(mode & BACKWARD)) continue;
        gradients[v] += get(r->gradients, at + v * REALS);
        dot[v] = multiply_add(gap, get(r->gradients, at + v * REALS), dot[v]);
      }
    }
    total.gaps += combine_lanes(gaps, WAYS, BY_SUM);
    total.squares += combine_lanes(squares, WAYS, BY_SUM);
    total.gradients += combine_lanes(gradients, WAYS, BY_SUM);
    total.dot += combine_lanes(dot, WAYS, BY_SUM);
  }
  return total;
}

WF_FN void pad(const row *r, real *values, real filler) {
  for (ptrdiff_t at = r->width; at < r->padded; at += REALS) put(values, at, all(filler));
}

WF_FN state fold_row(const row *r, int mode, wf_dtype type) {
  const real least = mode & OF_REDUCTION ? 0
                     : mode & CENTRED    ? layer_identity(r->params).peak
                                         : rms_identity(r->params).peak;
  state s = {.peak = rms_raised(least, read_row(r, mode, type)), .count = (real)r->width};
  const real scale = rms_scale_of(s.peak);
  if (mode & BACKWARD) pad(r, r->gradients, 0);
  // The first origin is 0, which is mostly near enough to the mean. If the sums cancel, they are
  // taken again from the first value, from which equal values are exactly 0 away, and then from the
  // mean. Squares that underflow, beside a much larger eps, cannot show whether they cancel.
  for (int attempt = 0;; attempt++) {
    pad(r, r->values, s.pivot);
    const sums total = sum_row(r, scale, s.pivot * scale, mode, type);
    s.mean = mode & CENTRED ? total.gaps / s.count : 0;
    s.squares = mode & CENTRED ? total.squares - total.gaps * s.mean : total.squares;
    s.gradients = total.gradients;
    s.dot = mode & CENTRED ? total.dot - total.gradients * s.mean : total.dot;
    const bool may_cancel = s.squares < total.squares / 4 || total.squares < REAL_MIN * s.count;
    if (!(mode & CENTRED) || !may_cancel || attempt == 2) return s;
    s.pivot = attempt == 0 ? r->values[0] : (s.pivot * scale + s.mean) * rms_unit_of(s.peak);
  }
}

#define BLOCK_OF(fold, blocks, r) ((fold##_block *)(blocks) + (r) / WF_CPU_LANES)

// Of the gradient of a reduction, whose blocks hold each result's gradient.
WF_FN statistics prepare_gradient(state s, wf_params p, const void *blocks, int number, int mode) {
  const int lane = number % WF_CPU_LANES;
  if (mode & CENTRED) {
    p = of_spread_lane_params(BLOCK_OF(of_spread, blocks, number), lane, p);
    const of_spread_statistics own =
        of_spread_prepare((of_spread_state){s.peak, s.count, s.pivot, s.mean, s.squares}, p);
    return (statistics){own.scale, own.pivot, own.mean, own.inverse, .factor = own.factor};
  }
  p = of_norm_lane_params(BLOCK_OF(of_norm, blocks, number), lane, p);
  const of_norm_statistics own = of_norm_prepare((of_norm_state){s.peak, s.count, s.squares}, p);
  return (statistics){own.scale, .inverse = own.inverse, .factor = of_norm_result_gradient(p)};
}

WF_FN statistics prepare(state s, wf_params p, const void *blocks, int number, int mode) {
  const int lane = number % WF_CPU_LANES;
  if (mode == BACKWARD)
    p = rms_backward_lane_params(BLOCK_OF(rms_backward, blocks, number), lane, p);
  if (mode == (BACKWARD | CENTRED))
    p = layer_backward_lane_params(BLOCK_OF(layer_backward, blocks, number), lane, p);
  if (mode & CENTRED) {
    const layer_backward_statistics own = layer_backward_prepare(s, p);
    return (statistics){own.scale, own.pivot, own.mean, own.inverse, own.level, own.slope, 0};
  }
  rms_backward_statistics own =
      rms_backward_prepare((rms_backward_state){s.peak, s.count, s.squares, s.dot}, p);
  return (statistics){.scale = own.scale, .inverse = own.inverse, .slope = own.slope};
}

WF_FN vreal normalised(const row *r, statistics s, ptrdiff_t at, int mode) {
  const vreal v = get(r->values, at);
  return (mode & CENTRED ? multiply_add(v, all(s.scale), all(-s.pivot)) - s.mean : v * s.scale) *
         s.inverse;
}

// The sums at one vector, with this row's terms added.
WF_FN vreal with_terms(const row *r, statistics s, const real *sums_so_far, ptrdiff_t at,
                       bool of_weight, int mode, wf_dtype type) {
  const vreal gradient = load_reals(r->y, at, type), before = get(sums_so_far, at);
  return of_weight ? multiply_add(normalised(r, s, at, mode), gradient, before) : before + gradient;
}

// The last vector overlaps the one before, and so is read first.
WF_FN void add_terms(const row *r, statistics s, real *to, bool of_weight, int mode,
                     wf_dtype type) {
  const vreal last = with_terms(r, s, to, r->width - REALS, of_weight, mode, type);
  for (ptrdiff_t at = 0; at + REALS < r->width; at += REALS)
    put(to, at, with_terms(r, s, to, at, of_weight, mode, type));
  put(to, r->width - REALS, last);
}

WF_FN void map_row(const row *r, statistics s, void *result, void *total, int mode, wf_dtype type) {
  for (ptrdiff_t next = 0; next < r->width; next += REALS) {
    const ptrdiff_t at = start_of(r, next);
    if (mode & RESIDUAL) store_reals(total, at, get(r->values, at), false, type);
    vreal v = normalised(r, s, at, mode);
    if (mode & BACKWARD)
      v = multiply_add(v, all(-s.slope), get(r->gradients, at) - s.level) * s.inverse * s.scale;
    else
      v = mode & OF_REDUCTION ? v * s.factor : weighted(r, v, at, type);
    if (!(mode & OF_REDUCTION) && r->w) v += load_side(r, r->w, at, type);
    if (type == REAL_DTYPE || (r->side == type && !(mode & OF_REDUCTION)))
      store_reals(result, at, v, false, type);
    else // a wider factor may bring any NaN
      store_halves((char *)result + at * WF_T_BYTES(type), (vf32)v, type, ANY_VALUES);
  }
}

static void put_state(void *blocks, int number, state s, int mode) {
  const int lane = number % WF_CPU_LANES;
  switch (mode & ~RESIDUAL) {
  case 0:
    rms_put(BLOCK_OF(rms, blocks, number), lane, (rms_state){s.peak, s.count, s.squares});
    break;
  case BACKWARD:
    rms_backward_put(BLOCK_OF(rms_backward, blocks, number), lane,
                     (rms_backward_state){s.peak, s.count, s.squares, s.dot});
    break;
  case CENTRED:
    layer_put(BLOCK_OF(layer, blocks, number), lane,
              (layer_state){s.peak, s.count, s.pivot, s.mean, s.squares});
    break;
  case OF_REDUCTION:
    if (WF_KEEPS(norm_backward))
      of_norm_put(BLOCK_OF(of_norm, blocks, number), lane,
                  (of_norm_state){s.peak, s.count, s.squares});
    break;
  case OF_REDUCTION | CENTRED:
    if (WF_KEEPS_SPREAD_BACKWARD)
      of_spread_put(BLOCK_OF(of_spread, blocks, number), lane,
                    (of_spread_state){s.peak, s.count, s.pivot, s.mean, s.squares});
    break;
  default: layer_backward_put(BLOCK_OF(layer_backward, blocks, number), lane, s);
  }
}

static state get_state(const void *blocks, int number, int mode) {
  const int lane = number % WF_CPU_LANES;
  if (mode == (OF_REDUCTION | CENTRED) && WF_KEEPS_SPREAD_BACKWARD) {
    of_spread_state s = of_spread_get(BLOCK_OF(of_spread, blocks, number), lane);
    return (state){s.peak, s.count, s.pivot, s.mean, .squares = s.squares};
  }
  if (mode == OF_REDUCTION && WF_KEEPS(norm_backward)) {
    of_norm_state s = of_norm_get(BLOCK_OF(of_norm, blocks, number), lane);
    return (state){s.peak, s.count, .squares = s.sum};
  }
  if (mode == (CENTRED | BACKWARD))
    return layer_backward_get(BLOCK_OF(layer_backward, blocks, number), lane);
  if (mode & CENTRED) {
    layer_state s = layer_get(BLOCK_OF(layer, blocks, number), lane);
    return (state){s.peak, s.count, s.pivot, s.mean, .squares = s.squares};
  }
  if (mode & BACKWARD) {
    rms_backward_state s = rms_backward_get(BLOCK_OF(rms_backward, blocks, number), lane);
    return (state){s.peak, s.count, .squares = s.sum, .dot = s.dot};
  }
  rms_state s = rms_get(BLOCK_OF(rms, blocks, number), lane);
  return (state){s.peak, s.count, .squares = s.sum};
}

// What to do with a panel. States come from `given`, or are folded, and then go to `folded` if that
// is not NULL. `out` is NULL if the rows are only folded.
typedef struct {
  const wf_cpu_microkernel *microkernel;
  const wf_cpu_panel *panel;
  void *folded;
  const void *given;
  const wf_cpu_rows *out;
  const void *arguments; // the blocks that hold them
} job;

WF_FN void do_rows(const job *j, int mode, wf_dtype type) {
  const wf_cpu_panel *panel = j->panel;
  const wf_dtype side = j->microkernel->side;
  scratch *room = panel->scratch;
  for (int number = 0; number < panel->height; number++) {
    const row r = {row_of(panel, number, WF_T_BYTES(type)),
                   row_if_any(panel->bias, number, type),
                   row_if_any(panel->third, number, side),
                   row_if_any(panel->fourth, number, side),
                   side,
                   panel->width,
                   (panel->width + WAYS * REALS - 1) / (WAYS * REALS) * (WAYS * REALS),
                   room->values,
                   room->gradients,
                   rms_cpu_params(panel->params)};
    if (j->given) read_row(&r, mode, type);
    const state s = j->given ? get_state(j->given, number, mode) : fold_row(&r, mode, type);
    if (j->folded) put_state(j->folded, number, s, mode);
    if (!j->out) continue;
    const statistics slice = mode & OF_REDUCTION
                                 ? prepare_gradient(s, r.params, j->arguments, number, mode)
                                 : prepare(s, r.params, j->arguments, number, mode);
    if (mode & BACKWARD && panel->sums[0]) add_terms(&r, slice, panel->sums[0], true, mode, type);
    if (mode == (BACKWARD | CENTRED) && panel->sums[1])
      add_terms(&r, slice, panel->sums[1], false, mode, type);
    map_row(&r, slice, row_if_any(j->out[0], number, type),
            mode & RESIDUAL ? row_if_any(j->out[1], number, type) : NULL, mode, type);
  }
}

WF_FN void do_rows_of(const job *j, wf_dtype type) {
  const int mode = j->microkernel->mode;
  // NOLINTNEXTLINE(misc-redundant-expression): equal only in a build that keeps both
  if (mode == 0 && WF_KEEPS_RMS_NORM | WF_KEEPS(normalize)) do_rows(j, 0, type);
  if (mode == RESIDUAL && WF_KEEPS(rms_norm)) do_rows(j, RESIDUAL, type);
  if (mode == BACKWARD && WF_CPU_KEEPS_RMS_BACKWARD) do_rows(j, BACKWARD, type);
  if (mode == CENTRED && WF_KEEPS_LAYER_NORM) do_rows(j, CENTRED, type);
  if (mode == (CENTRED | RESIDUAL) && WF_KEEPS(layer_norm)) do_rows(j, CENTRED | RESIDUAL, type);
  if (mode == (CENTRED | BACKWARD) && WF_KEEPS(layer_norm_backward))
    do_rows(j, CENTRED | BACKWARD, type);
  if (mode == OF_REDUCTION && WF_KEEPS(norm_backward)) do_rows(j, OF_REDUCTION, type);
  if (mode == (OF_REDUCTION | CENTRED) && WF_KEEPS_SPREAD_BACKWARD)
    do_rows(j, OF_REDUCTION | CENTRED, type);
}

static bool do_job(job j) {
#if REAL_BYTES == 4
  if (WF_KEEPS_T(WF_F16) && j.microkernel->input == WF_F16) do_rows_of(&j, WF_F16);
  if (WF_KEEPS_T(WF_BF16) && j.microkernel->input == WF_BF16) do_rows_of(&j, WF_BF16);
#endif
  if (j.microkernel->input == REAL_DTYPE) do_rows_of(&j, REAL_DTYPE);
  return true;
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  return do_job((job){&fold->microkernel, panel, .folded = blocks});
}

static bool map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_rows *out) {
  return do_job((job){&fold->microkernel, panel, .given = blocks, .out = out, .arguments = blocks});
}

static bool fold_and_map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                               const void *blocks, const wf_cpu_rows *out, void *kept) {
  return do_job(
      (job){&fold->microkernel, panel, .folded = panel->states, .out = out, .arguments = blocks});
}

void REAL_NAME(find_norms)(wf_cpu_fold *fold, wf_dtype input) {
  const int variant = fold->kernel->variant;
  if (variant & WF_NORMS_MAGNITUDES) return;
  fold->microkernel =
      (wf_cpu_microkernel){.input = input,
                           .takes_all_inputs = true,
                           .fold = fold_panel,
                           .map = map_panel,
                           .fold_and_map = fold_and_map_panel,
                           .mode = (fold->kind == WF_FOLD_LAYER_NORM ? CENTRED : 0) |
                                   (variant & WF_NORMS_GRADIENT ? BACKWARD : 0) |
                                   (variant & WF_NORMS_OF_REDUCTION ? OF_REDUCTION : 0) |
                                   (variant & WF_NORMS_RESIDUAL ? RESIDUAL : 0)};
}
