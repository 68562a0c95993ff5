// Chooses how far ahead the loops prefetch. The processor follows long streams by itself, so
// this is for the reads that make none, and for loops that spend long enough on an element to hide
// a fetch.
#include "cpu/kept.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"

static int64_t first_stride(const wf_cpu_loop_nest *nest, wf_operand operand) {
  for (int a = 0; a < nest->rank; a++)
    if (nest->axes[a].length > 1) return nest->axes[a].stride[operand];
  return 0;
}

// The next step, unless the steps are so few that the next group comes soon.
static const wf_cpu_loop_nest *nest_of_next_panel(const wf_cpu_pass *pass) {
  int64_t panel_bytes = (int64_t)pass->panels.rows.count * pass->panels.columns.count *
                        pass->operands.size[WF_OPERAND_X];
  bool small_groups = pass->panels.steps.count == 1 ||
                      pass->panels.steps.count * panel_bytes <= WF_CPU_SMALL_GROUP_BYTES;
  return small_groups && pass->panels.groups.count > 1 ? &pass->panels.groups : &pass->panels.steps;
}

static bool is_one_stream(const wf_cpu_pass *pass) {
  return WF_CPU_KEEPS_EXTRA_LOOPS && wf_cpu_prefers_one_stream(pass->tasks.bytes);
}

static bool prefetches_streams(const wf_cpu_pass *pass) {
  return wf_cpu_prefetches_streams() || is_one_stream(pass);
}

// A panel of X, in bytes.
typedef struct {
  int64_t height, row_bytes, pitch, next_panel;
  bool adjacent; // no cache line lies between its rows
} panel_shape;

static ptrdiff_t ahead_along_rows(const wf_cpu_pass *pass, panel_shape s, bool dense) {
  if (!s.adjacent && s.row_bytes < WF_CPU_STREAM_BYTES) return s.next_panel;
  // An exponential's pass over one row is the time to fetch the next.
  if (pass->folds.at[0].kind == WF_FOLD_LOGSUMEXP)
    return wf_cpu_max(s.pitch, WF_CPU_PREFETCH_BYTES);
  if (dense && wf_cpu_is_memory_bound(pass) && !prefetches_streams(pass)) return 0;
  return s.adjacent || s.row_bytes >= (int64_t)2 * WF_CPU_PREFETCH_BYTES ? WF_CPU_PREFETCH_BYTES
                                                                         : s.pitch;
}

static bool columns_make_streams(const wf_cpu_pass *pass, panel_shape s) {
  bool narrow = s.row_bytes < WF_CPU_STREAM_BYTES;
  // An index is sought in the order of the indices, which makes no streams of narrow rows.
  if (narrow && (!s.adjacent || pass->folds.at[0].kind == WF_FOLD_ARG)) return false;
  // Bands take turns among a panel's rows, so a small panel makes no streams either.
  return !s.adjacent || s.height == 1 ||
         wf_cpu_ceil_div(s.height, WF_CPU_BAND_ROWS) * s.row_bytes >= WF_CPU_BAND_STREAM_BYTES;
}

static ptrdiff_t ahead_down_columns(const wf_cpu_pass *pass, panel_shape s, bool dense) {
  int kind = pass->folds.at[0].kind;
  if (kind == WF_FOLD_ARG && pass->indices.row_order[0]) return s.next_panel;
  if (dense && kind != WF_FOLD_LOGSUMEXP && columns_make_streams(pass, s) &&
      !prefetches_streams(pass))
    return 0;
  bool large =
      s.height > WF_CPU_BAND_ROWS && s.height * s.row_bytes > WF_CPU_PREFETCHED_PANEL_BYTES;
  if (!large || pass->job == WF_CPU_MAP_FUSED) return s.next_panel;
  return wf_cpu_ceil_div(WF_CPU_COLUMN_PREFETCH_BYTES, s.row_bytes) * s.pitch;
}

// How far to prefetch if a panel's columns are read in the order of memory, or else 0.
static int rows_ahead_in_order(const wf_cpu_pass *pass, panel_shape s) {
  const wf_cpu_offsets rows = pass->panels.rows.offsets[WF_OPERAND_X];
  if (!is_one_stream(pass) || pass->panels.layout == WF_CPU_ROWS || pass->segments || rows.table ||
      rows.stride <= 0 || !s.row_bytes)
    return 0;
  const int64_t wanted = wf_cpu_max(WF_CPU_ORDERED_PREFETCH_BYTES / s.row_bytes, WF_CPU_BAND_ROWS);
  return (int)wf_cpu_min(wanted, s.height);
}

void wf_cpu_plan_prefetch(wf_cpu_pass *pass) {
  const wf_cpu_panels *panels = &pass->panels;
  const int64_t size = pass->operands.size[WF_OPERAND_X];
  const wf_cpu_loop_nest *nest = nest_of_next_panel(pass);
  for (int i = 0; i < pass->operands.count; i++) {
    const wf_operand operand = pass->operands.present[i];
    pass->prefetch.next_panel[operand] = first_stride(nest, operand);
  }
  panel_shape s = {.height = panels->rows.count,
                   .row_bytes = panels->columns.count * size,
                   .next_panel = pass->prefetch.next_panel[WF_OPERAND_X] * size};
  int64_t span = wf_cpu_offset(panels->rows.offsets[WF_OPERAND_X], s.height - 1) * size;
  s.pitch = s.height > 1 ? span / (s.height - 1) : s.row_bytes;
  s.adjacent = s.pitch <= s.row_bytes + WF_CPU_LINE_BYTES;
  bool dense = wf_cpu_is_dense(&panels->columns, WF_OPERAND_X);
  pass->prefetch.ahead = panels->layout == WF_CPU_ROWS ? ahead_along_rows(pass, s, dense)
                                                       : ahead_down_columns(pass, s, dense);
  pass->prefetch.rows_ahead = dense ? rows_ahead_in_order(pass, s) : 0;
}
