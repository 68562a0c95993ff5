#include "cpu/run/batch.h"

#include "cpu/run/flags.h"
#include "cpu/run/tiles.h"

// A kernel's blocks are evenly spaced, so rows that are blocks must be too.
static bool needs_tile(const wf_cpu_worker *worker, wf_operand operand,
                       const wf_cpu_window *window) {
  return wf_cpu_is_along_rows(worker->pass, window) && window->rows->offsets[operand].table;
}

wf_cpu_batch wf_cpu_fetch_batch(wf_cpu_worker *worker, const wf_cpu_fold *fold,
                                const wf_cpu_window *window, bool for_map) {
  const wf_cpu_pass *pass = worker->pass;
  bool along_rows = wf_cpu_is_along_rows(pass, window);
  int across = wf_cpu_blocks(window->width);
  wf_cpu_batch batch = {.blocks = along_rows ? window->height : across,
                        .steps = along_rows ? across : window->height,
                        .params = wf_cpu_params(worker, fold)};
  wf_cpu_rows x = {0};
  wf_cpu_view *views[] = {&batch.x, &batch.y, &batch.z, &batch.w};
  for (int i = 0; i < WF_CPU_INPUTS; i++) {
    if (!wf_cpu_has(pass, i) || (!for_map && (pass->operands.map_only & WF_OPERAND_BIT(i)))) {
      static const uint64_t zeros[2 * WF_CPU_LANES]; // a block of the widest type
      views[i]->data = zeros;
      continue;
    }
    wf_cpu_rows rows = wf_cpu_fetch(worker, i, window, wf_cpu_input_type(fold->kernel, i),
                                    worker->input[i], needs_tile(worker, i, window));
    if (i == WF_OPERAND_X) x = rows;
    *views[i] = wf_cpu_view_of(rows, along_rows);
  }
  if (x.data != worker->input[0]) batch.ahead = pass->prefetch.ahead;
  if (wf_cpu_is_masked(pass) || window->widths || window->heights)
    batch.valid =
        wf_cpu_view_of(wf_cpu_fetch_flags(worker, window, x, (wf_dtype)fold->kernel->input[0],
                                          needs_tile(worker, WF_OPERAND_MASK, window)),
                       along_rows);
  if (!fold->indexed) return batch;

  // The index goes along reduced axes only: for rows, along the columns alone.
  wf_cpu_offsets steps = (along_rows ? window->columns : window->rows)->offsets[WF_OPERAND_INDEX];
  int64_t origin = window->origin[WF_OPERAND_INDEX];
  if (steps.table)
    steps.table += window->first_row;
  else
    origin += (along_rows ? window->first_column : window->first_row) * steps.stride;
  if (along_rows) steps.stride *= WF_CPU_LANES;
  const int64_t *lane_index =
      pass->indices.lanes + (along_rows || window->heights ? 0 : window->first_column);
  uint64_t *restrict index = worker->index;
  for (int lane = 0; lane < (along_rows ? 1 : across) * WF_CPU_LANES; lane++)
    index[lane] = (uint64_t)(origin + (window->heights ? 0 : lane_index[lane]));
  batch.index = (wf_cpu_view){index, steps, along_rows ? 0 : WF_CPU_LANES};
  return batch;
}

wf_cpu_batch wf_cpu_ragged_edge(wf_cpu_batch batch, const wf_cpu_kernel *kernel, bool along_rows,
                                int lanes, uint64_t *index) {
  int skipped = (along_rows ? batch.steps : batch.blocks) - 1;
  wf_cpu_view *views[] = {&batch.x, &batch.y, &batch.z, &batch.w};
  for (int i = 0; i < WF_CPU_INPUTS; i++) {
    int64_t stride = along_rows ? views[i]->steps.stride : views[i]->block_stride;
    views[i]->data =
        (const char *)views[i]->data + skipped * stride * WF_T_BYTES(wf_cpu_input_type(kernel, i));
  }
  if (batch.index.data && !along_rows) batch.index.data = index + (size_t)skipped * WF_CPU_LANES;
  for (int lane = 0; batch.index.data && along_rows && lane < WF_CPU_LANES; lane++)
    index[lane] += (uint64_t)(skipped * batch.index.steps.stride);
  *(along_rows ? &batch.steps : &batch.blocks) = 1;
  batch.valid = (wf_cpu_view){wf_cpu_leading_flags(lanes), {NULL, 0}, 0};
  return batch;
}
