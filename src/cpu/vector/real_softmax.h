// Shortcuts for logsumexp, softmax and log_softmax. Included once for each accumulator.
// Peaks are found with no regard for NaNs, which show in the sums instead.
#include "cpu/vector/exponential.h"
#include "fold/variants.h"

typedef struct {
  lane_values scale, peak, sum; // `sum` becomes the factor of a map
} slices;

WF_FN bool takes_logs(const wf_cpu_fold *fold) { return fold->kernel->variant & WF_SOFTMAX_LOG; }

// What to measure from: -inf less itself would be NaN.
WF_FN vreal origin_of(vreal peak) { return (vreal)((vec)peak & (vec)(peak != -REAL_INFINITY)); }

WF_FN real factor_of(real peak, real sum, bool logs) {
  real factor = logs ? -REAL_MATH(log)(sum) : 1 / sum;
  bool finite = REAL_MATH(abs)(peak) < REAL_INFINITY, known = !REAL_MATH(is_nan)(sum);
  return REAL_MATH(host_pick)(finite & known, factor, (real)__builtin_nan(""));
}

__attribute__((noinline)) static void find_factors(slices *s, int lanes, bool logs) {
  size_t padded = (size_t)(lanes + WF_CPU_LANES - 1) / WF_CPU_LANES * WF_CPU_LANES;
  if (logs)
    for (size_t i = 0; i < padded; i++) s->sum.at[i] = factor_of(s->peak.at[i], s->sum.at[i], true);
  else
    for (size_t i = 0; i < padded; i++)
      s->sum.at[i] = factor_of(s->peak.at[i], s->sum.at[i], false);
}

WF_FN vreal result_of(vreal x, vreal peak, vreal scale, vreal factor, bool logs, wf_dtype type) {
  if (logs) return multiply_add(x - peak, scale, factor);
  return exponential((x - peak) * (scale * LOG2_E), type) * factor;
}

WF_FN char *sink_row(const wf_cpu_sink *sink, int row, wf_dtype type) {
  return sink->data + wf_cpu_offset(sink->rows, row) * WF_T_BYTES(type);
}

#include "cpu/vector/softmax_logits.h"
#include "cpu/vector/softmax_rows.h"
#include "cpu/vector/softmax_columns.h"

typedef enum { FOLD, MAP, NORMALISE } errand;

typedef struct {
  slices *slices;
  const wf_cpu_sink *sink;
  real *scratch;
  bool logs;
} errand_arguments;

WF_FN void do_typed(errand which, const wf_cpu_panel *given, errand_arguments a, wf_dtype type) {
  const wf_cpu_panel panel = *given;
  if (which == FOLD)
    panel.along_rows ? fold_rows(&panel, a.slices, type) : fold_columns(&panel, a.slices, type);
  if (which == MAP)
    panel.along_rows ? map_rows(&panel, a.slices, a.sink, a.logs, type)
                     : map_columns(&panel, a.slices, a.sink, a.logs, type);
  if (which == NORMALISE)
    panel.along_rows ? normalise_rows(&panel, a.slices, a.sink, a.scratch, a.logs, type)
                     : normalise_columns(&panel, a.slices, a.sink, a.scratch, a.logs, type);
}

WF_FN void do_errand(errand which, const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                     const void *blocks, errand_arguments a) {
  get_field(fold, blocks, fold->kernel->scale_offset, a.slices->scale.at, REAL_BYTES,
            lanes_of(panel));
  if (fold->shortcut.edits) make_logits(panel, a.slices);
#if REAL_BYTES == 4
  if (fold->shortcut.input == WF_F16) do_typed(which, panel, a, WF_F16);
  if (fold->shortcut.input == WF_BF16) do_typed(which, panel, a, WF_BF16);
#endif
  if (fold->shortcut.input == REAL_DTYPE) do_typed(which, panel, a, REAL_DTYPE);
  if (which != FOLD && panel->valid.data) leave_out_results(panel, a.sink, a.logs);
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  slices s;
  do_errand(FOLD, fold, panel, blocks, (errand_arguments){.slices = &s});
  // A NaN sum may come of a NaN or of +inf, and the state tells those apart.
  if (!all_within(s.sum.at, lanes_of(panel), 0, REAL_INFINITY)) return false;
  set_field(fold, blocks, 0, s.peak.at, REAL_BYTES, lanes_of(panel));
  set_field(fold, blocks, 1, s.sum.at, REAL_BYTES, lanes_of(panel));
  return true;
}

static void map_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                      const wf_cpu_sink *sink) {
  slices s;
  get_field(fold, blocks, fold->shortcut.field[0], s.peak.at, REAL_BYTES, lanes_of(panel));
  get_field(fold, blocks, fold->shortcut.field[1], s.sum.at, REAL_BYTES, lanes_of(panel));
  find_factors(&s, lanes_of(panel), takes_logs(fold));
  for (int i = 0; i < lanes_of(panel); i++) // a stored NaN may have any bits
    s.peak.at[i] = REAL_MATH(is_nan)(s.peak.at[i]) ? 0 : s.peak.at[i];
  do_errand(MAP, fold, panel, blocks, (errand_arguments){&s, sink, NULL, takes_logs(fold)});
}

static void normalise_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                            const wf_cpu_sink *sink, void *scratch) {
  slices s;
  do_errand(NORMALISE, fold, panel, blocks,
            (errand_arguments){&s, sink, scratch, takes_logs(fold)});
}

void REAL_NAME(find_softmax)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {
  bool edits = fold->shortcut.edits;
  bool native = !edits && REAL_BYTES == 4 && WF_T_BYTES(input) == 2 && (!output || output == input);
  fold->shortcut = (wf_cpu_shortcut){.input = native ? input : REAL_DTYPE,
                                     .edits = edits,
                                     .fold = fold_panel,
                                     .map = map_panel,
                                     .normalise = normalise_panel};
  WF_ISA_NAME(find_fields)(fold, "peak", "sum", NULL, NULL);
}
