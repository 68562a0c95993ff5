#include "cpu/run/microkernels.h"

#include "cpu/kept.h"
#include "cpu/run/flags.h"
#include "cpu/run/sets.h"
#include "cpu/run/tiles.h"

const int64_t wf_cpu_zeros_then_ones[32] = {[16] = -1, -1, -1, -1, -1, -1, -1, -1,
                                            -1,        -1, -1, -1, -1, -1, -1, -1};

// How a microkernel can take a window: in place, up to some column, or else a tile at a time.
typedef struct {
  int width, rows_at_once;
} microkernel_share;

static microkernel_share share_of(const wf_cpu_worker *worker, const wf_cpu_fold *fold,
                                  const wf_cpu_window *window, bool writes_tile) {
  const wf_cpu_pass *pass = worker->pass;
  wf_dtype input = fold->microkernel.input;
  bool along_rows = pass->panels.layout == WF_CPU_ROWS;
  if (along_rows ? window->width * WF_T_BYTES(input) < WF_CPU_LINE_BYTES
                 : fold->microkernel.takes_all_inputs)
    return (microkernel_share){0, 0};
  bool in_place = !writes_tile && !fold->microkernel.has_mask_or_bias &&
                  !fold->microkernel.takes_all_inputs && !fold->microkernel.takes_stand_ins &&
                  input == pass->operands.dtype[WF_OPERAND_X] &&
                  wf_cpu_is_dense(window->columns, WF_OPERAND_X);
  int fit = pass->tiles.microkernel_elements / wf_cpu_padded(window->width);
  if (in_place &&
      (along_rows || fit >= window->height || wf_cpu_can_overread(worker, WF_OPERAND_X, window)))
    return (microkernel_share){window->width, window->height};
  if (in_place) {
    int grain = (int)wf_cpu_max(WF_CPU_LINE_BYTES / WF_T_BYTES(input), WF_CPU_LANES);
    return (microkernel_share){window->width / grain * grain, window->height};
  }
  return (microkernel_share){along_rows || fit >= window->height ? window->width : 0, fit};
}

// An input other than X, or nothing if the pass lacks it.
static wf_cpu_rows fetch_input(wf_cpu_worker *worker, wf_operand input, const wf_cpu_window *window,
                               wf_dtype type, bool in_tile) {
  if (!wf_cpu_has(worker->pass, input)) return (wf_cpu_rows){0};
  return wf_cpu_fetch(worker, input, window, type, worker->input[input], in_tile);
}

static void replace_left_out(wf_cpu_worker *worker, const wf_cpu_fold *fold,
                             const wf_cpu_window *window, wf_cpu_panel *panel) {
  const wf_cpu_pass *pass = worker->pass;
  wf_cpu_replacement r = {.tile = {worker->input[0], {NULL, wf_cpu_padded(window->width)}},
                          .counts = (int32_t *)worker->raw,
                          .skips_nan = pass->operands.skip_nan,
                          .repeats_first = fold->microkernel.needs_first};
  // Rows that a tile holds only once would be overwritten before their last use.
  if (panel->x == worker->input[0] && panel->rows.stride == 0)
    panel->rows =
        wf_cpu_fetch(worker, WF_OPERAND_X, window, fold->microkernel.input, worker->input[0], true)
            .rows;
  if (wf_cpu_has(pass, WF_OPERAND_MASK))
    panel->valid = wf_cpu_fetch(worker, WF_OPERAND_MASK, window, WF_BOOL, worker->valid, false);
  pass->isa->routines->replace_left_out(fold, panel, &r);
}

static wf_cpu_panel panel_of(wf_cpu_worker *worker, const wf_cpu_fold *fold,
                             const wf_cpu_window *window) {
  const wf_cpu_pass *pass = worker->pass;
  bool along_rows = pass->panels.layout == WF_CPU_ROWS;
  bool has_mask_or_bias = fold->microkernel.has_mask_or_bias;
  bool reads_in_place = along_rows && !has_mask_or_bias && !fold->microkernel.takes_stand_ins &&
                        fold->microkernel.input == pass->operands.dtype[WF_OPERAND_X] &&
                        wf_cpu_is_dense(window->columns, WF_OPERAND_X);
  wf_cpu_rows x = reads_in_place
                      ? wf_cpu_in_place(worker, WF_OPERAND_X, window)
                      : wf_cpu_fetch(worker, WF_OPERAND_X, window, fold->microkernel.input,
                                     worker->input[0], has_mask_or_bias);
  wf_cpu_rows bias = {0}, valid = {0}, third = {0}, fourth = {0};
  if (has_mask_or_bias || fold->microkernel.takes_all_inputs) {
    wf_dtype side = has_mask_or_bias ? fold->microkernel.input : fold->microkernel.side;
    bias = fetch_input(worker, WF_OPERAND_Y, window, fold->microkernel.input, false);
    third = fetch_input(worker, WF_OPERAND_Z, window, side, has_mask_or_bias);
    fourth = fetch_input(worker, WF_OPERAND_W, window, side, false);
  }
  if (has_mask_or_bias && wf_cpu_is_masked(pass))
    valid = wf_cpu_fetch_flags(worker, window, x, fold->microkernel.input, false);
  ptrdiff_t ahead = pass->prefetch.ahead;
  if (x.data == worker->input[0]) {
    // While the tile is folded, fetch the next panel.
    int64_t next = window->origin[WF_OPERAND_X] + pass->prefetch.next_panel[WF_OPERAND_X];
    ahead = (ptrdiff_t)((uintptr_t)worker->run->data[WF_OPERAND_X] +
                        (uintptr_t)(next * pass->operands.size[WF_OPERAND_X]) - (uintptr_t)x.data);
  }
  wf_cpu_panel panel = {.x = x.data,
                        .rows = x.rows,
                        .width = window->width,
                        .height = window->height,
                        .along_rows = along_rows,
                        .ahead = ahead,
                        .rows_ahead = x.data == worker->input[0] ? 0 : pass->prefetch.rows_ahead,
                        .next_panel = pass->prefetch.next_panel[WF_OPERAND_X] *
                                      pass->operands.size[WF_OPERAND_X],
                        .index = (uint64_t)window->origin[WF_OPERAND_INDEX],
                        .row_index = window->rows->offsets[WF_OPERAND_INDEX],
                        .column_index = window->columns->offsets[WF_OPERAND_INDEX],
                        .lane_index = pass->indices.lanes,
                        .order = pass->indices.row_order[window->height < window->rows->count],
                        .params = wf_cpu_params(worker, fold),
                        .scratch = worker->kernel_scratch,
                        .bias = bias,
                        .valid = valid,
                        .third = third,
                        .fourth = fourth};
  if (WF_CPU_KEEPS_EXTRA_LOOPS && fold->microkernel.takes_stand_ins)
    replace_left_out(worker, fold, window, &panel);
  return panel;
}

int wf_cpu_microkernel_fold(wf_cpu_worker *worker, const wf_cpu_fold *fold,
                            const wf_cpu_window *window, char *blocks) {
  microkernel_share share = share_of(worker, fold, window, false);
  if (!share.width || share.rows_at_once < window->height) return 0;
  wf_cpu_window taken = *window;
  taken.width = share.width;
  wf_cpu_panel panel = panel_of(worker, fold, &taken);
  return fold->microkernel.fold(fold, &panel, blocks) ? share.width : 0;
}

static bool writes_in_place(const wf_cpu_pass *pass, const wf_cpu_window *window, int k) {
  return pass->folds.at[0].microkernel.input == pass->operands.dtype[WF_OPERAND_OUTPUT + k] &&
         wf_cpu_is_dense(window->columns, WF_OPERAND_OUTPUT + k);
}

int wf_cpu_microkernel_map(wf_cpu_worker *worker, const wf_cpu_window *window, const char *blocks,
                           bool fused) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_fold *fold = &pass->folds.at[0];
  const wf_cpu_microkernel *microkernel = &fold->microkernel;
  microkernel_share share = share_of(worker, fold, window, !writes_in_place(pass, window, 0));
  if (!share.width || share.rows_at_once < window->height) return 0;
  wf_cpu_window taken = *window;
  taken.width = share.width;
  wf_cpu_panel panel = panel_of(worker, fold, &taken);
  if (wf_cpu_writes_statistics(pass)) panel.states = worker->latest;
  for (int kind = 0; kind < pass->tasks.sum_kinds; kind++)
    panel.sums[kind] = wf_cpu_in_place(worker, WF_OPERAND_SUMS, &taken).data +
                       kind * pass->tasks.sum_length * pass->operands.size[WF_OPERAND_SUMS];
  wf_cpu_rows out[WF_MAX_OUTPUTS];
  for (int k = 0; k < pass->folds.map_outputs; k++)
    out[k] = writes_in_place(pass, window, k)
                 ? wf_cpu_in_place(worker, WF_OPERAND_OUTPUT + k, &taken)
                 : (wf_cpu_rows){worker->values + (size_t)k * pass->scratch.values_bytes,
                                 {NULL, wf_cpu_padded(taken.width)}};
  bool done = fused ? microkernel->fold_and_map(fold, &panel, blocks, out, worker->kept)
                    : microkernel->map(fold, &panel, blocks, out);
  if (!done) return 0;
  for (int k = 0; k < pass->folds.map_outputs; k++)
    if (!writes_in_place(pass, window, k))
      wf_cpu_store(worker, WF_OPERAND_OUTPUT + k, &taken, microkernel->input, out[k].data);
  return taken.width;
}

static bool finalize(wf_cpu_worker *worker, const wf_cpu_group *group, const wf_cpu_panel *panel) {
  const wf_cpu_pass *pass = worker->pass;
  const wf_cpu_fold *fold = &pass->folds.at[0];
  const wf_operand output = WF_OPERAND_OUTPUT + fold->first_output;
  wf_cpu_window lanes = wf_cpu_lane_window(group, group->box, group->slices);
  bool in_place = wf_cpu_is_dense(group->box, output);
  char *results = in_place ? wf_cpu_in_place(worker, output, &lanes).data : worker->values;
  if (!fold->microkernel.finalize(fold, panel, results, pass->operands.dtype[output])) return false;
  if (!in_place) wf_cpu_store(worker, output, &lanes, pass->operands.dtype[output], results);
  return true;
}

bool wf_cpu_microkernel_finalize(wf_cpu_worker *worker, const wf_cpu_group *group,
                                 const wf_cpu_window *window) {
  const wf_cpu_fold *fold = &worker->pass->folds.at[0];
  microkernel_share share = share_of(worker, fold, window, false);
  if (share.width < window->width || share.rows_at_once < window->height) return false;
  wf_cpu_panel panel = panel_of(worker, fold, window);
  return finalize(worker, group, &panel);
}

bool wf_cpu_microkernel_reduce_ragged(wf_cpu_worker *worker, const wf_cpu_group *batch,
                                      const int64_t *starts, const int32_t *lengths, int longest) {
  const wf_cpu_pass *pass = worker->pass;
  wf_cpu_panel panel = {.x = worker->run->data[WF_OPERAND_X] +
                             batch->origin[WF_OPERAND_X] * pass->operands.size[WF_OPERAND_X],
                        .rows = {starts, 0},
                        .width = longest,
                        .height = batch->slices,
                        .along_rows = true,
                        .is_ragged = true,
                        .counts = lengths,
                        .params = wf_cpu_params(worker, pass->folds.at),
                        .scratch = worker->kernel_scratch};
  if (pass->job == WF_CPU_REDUCE_DIRECT && finalize(worker, batch, &panel)) return true;
  for (const wf_cpu_fold *fold = pass->folds.at; fold < pass->folds.at + pass->folds.count;
       fold++) {
    panel.params = wf_cpu_params(worker, fold);
    if (!fold->microkernel.fold(fold, &panel, wf_cpu_blocks_of(pass, fold, worker->latest)))
      return false;
  }
  wf_cpu_write_results(worker, batch, worker->latest);
  return true;
}
