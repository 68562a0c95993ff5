// Lays out a thread's scratch. It is not part of the workspace, which must not grow with the
// threads.
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"

// Appends a part, and returns where it starts.
static size_t append(wf_cpu_scratch_layout *layout, size_t bytes) {
  size_t start = layout->bytes;
  layout->bytes += (bytes + 63) / 64 * 64;
  return start;
}

static size_t append_tile(wf_cpu_scratch_layout *layout, int64_t bytes) {
  return append(layout, bytes ? (size_t)bytes + WF_CPU_EXTRA_BYTES : 0);
}

static int batched_segments(const wf_cpu_pass *pass) {
  return pass->segments ? pass->segments->batch.count : 0;
}

// The most sets of states that one task merges.
static int64_t most_merged(const wf_cpu_pass *pass) {
  const wf_cpu_panels *panels = &pass->panels;
  int64_t steps = wf_cpu_ceil_div(panels->steps.count, pass->segments ? 1 : pass->tasks.splits);
  // An interleaved step may add a second panel, for a row that is not whole.
  if (panels->interleaved && panels->interleaved->reduced_per_row) steps *= 2;
  return wf_cpu_max(steps, pass->tasks.splits);
}

static void plan_cascade(wf_cpu_pass *pass) {
  wf_cpu_cascade *cascade = &pass->cascade;
  const wf_cpu_panels *panels = &pass->panels;
  int lanes = panels->layout == WF_CPU_ROWS ? panels->rows.count : panels->columns.count;
  cascade->set_blocks = wf_cpu_blocks((int)wf_cpu_max(lanes, batched_segments(pass)));
  cascade->levels = 1;
  cascade->radix = WF_CPU_LEAST_RADIX;
  if (wf_cpu_is_associative(pass)) return;
  int64_t set_bytes = cascade->set_blocks * (int64_t)pass->folds.block_bytes;
  int64_t most_levels =
              wf_cpu_max(WF_CPU_CASCADE_BYTES / wf_cpu_max(set_bytes, 1), WF_CPU_LEAST_LEVELS),
          sets = most_merged(pass);
  for (;; cascade->radix *= 2) {
    cascade->levels = 1;
    for (int64_t held = cascade->radix; held < sets; held *= cascade->radix) cascade->levels++;
    if (cascade->levels <= most_levels) return;
  }
}

static int most_rows(const wf_cpu_pass *pass) {
  return (int)wf_cpu_max(pass->panels.rows.count, batched_segments(pass));
}

int wf_cpu_row_batch(const wf_cpu_pass *pass) {
  return pass->folds.block_bytes <= WF_CPU_SMALL_BLOCK_BYTES
             ? (int)wf_cpu_min(most_rows(pass), WF_CPU_LANES)
             : 1;
}

// The bytes of an input's element in its tile, for the fold that takes it widest; 0 if absent.
static int64_t staged_size(const wf_cpu_pass *pass, wf_operand input) {
  int64_t size = 0;
  for (int f = 0; f < pass->folds.count && wf_cpu_has(pass, input); f++) {
    const wf_cpu_fold *fold = &pass->folds.at[f];
    size = wf_cpu_max(size, WF_T_BYTES(wf_cpu_input_type(fold->kernel, input)));
    if (fold->microkernel.input) size = wf_cpu_max(size, WF_T_BYTES(fold->microkernel.input));
  }
  return size;
}

static void append_tiles(wf_cpu_pass *pass) {
  wf_cpu_scratch_layout *layout = &pass->scratch;
  const wf_cpu_kernel *kernel = pass->folds.at[0].kernel;
  const int *size = pass->operands.size;
  const bool along_rows = pass->panels.layout == WF_CPU_ROWS;
  const int64_t width = wf_cpu_padded(pass->panels.columns.count), panel = width * most_rows(pass);
  const bool stages_all = pass->folds.at[0].microkernel.has_mask_or_bias;
  const int64_t elements =
      wf_cpu_min(stages_all ? pass->tiles.microkernel_elements : pass->tiles.elements, panel);
  int64_t raw_size = 0, map_size = 0;
  for (int k = 0; k < pass->folds.map_outputs; k++) {
    raw_size = wf_cpu_max(raw_size, size[WF_OPERAND_OUTPUT + k]);
    map_size = wf_cpu_max(map_size, WF_T_BYTES(pass->folds.map_type[k]));
  }
  for (wf_operand i = WF_OPERAND_X; i < WF_CPU_INPUTS; i++) {
    int64_t bytes = elements * staged_size(pass, i);
    if (i == WF_OPERAND_X)
      bytes = wf_cpu_max(bytes, wf_cpu_min(pass->tiles.microkernel_elements, panel) * size[i]);
    layout->input[i] = append_tile(layout, bytes);
    raw_size = wf_cpu_max(raw_size, size[i]);
  }
  // Results and arguments, a lane each of any type, pass through `raw` and `values` too.
  int64_t lane_bytes = (int64_t)pass->cascade.set_blocks * WF_CPU_LANES * WF_T_BYTES(WF_C128);
  layout->raw = append_tile(layout, wf_cpu_max(elements * raw_size, lane_bytes));
  layout->values = append_tile(layout, wf_cpu_max(elements * map_size, lane_bytes));
  layout->values_bytes = layout->bytes - layout->values;
  for (int k = 1; k < pass->folds.map_outputs; k++) append(layout, layout->values_bytes);
  const int64_t flags = wf_cpu_min(pass->tiles.microkernel_elements, panel);
  layout->valid = append_tile(layout, wf_cpu_is_masked(pass) || batched_segments(pass) ? flags : 0);

  // wf_cpu_merge_across transposes more than two blocks as a whole square.
  int batch = along_rows ? wf_cpu_row_batch(pass) : 0;
  for (int i = 0; i < 2; i++)
    layout->row_blocks[i] =
        append(layout, (size_t)(batch > 2 ? WF_CPU_LANES : batch) * pass->folds.block_bytes);
  int64_t kept = pass->job == WF_CPU_MAP_FUSED ? (along_rows ? width : panel) : 0;
  layout->kept = append_tile(layout, kept * WF_T_BYTES(kernel->accumulator));
}

void wf_cpu_plan_scratch(wf_cpu_pass *pass) {
  wf_cpu_scratch_layout *layout = &pass->scratch;
  plan_cascade(pass);
  append(layout, WF_CPU_KERNEL_SCRATCH_BYTES);
  layout->set_bytes = ((size_t)pass->cascade.set_blocks * pass->folds.block_bytes + 63) / 64 * 64;
  layout->sets = append(layout, (2 + (size_t)pass->cascade.levels) * layout->set_bytes);

  append_tiles(pass);
  layout->tile_bytes = layout->bytes - layout->sets;

  size_t indices =
      wf_cpu_has(pass, WF_OPERAND_INDEX) ? (size_t)pass->cascade.set_blocks * WF_CPU_LANES : 0;
  layout->index = append(layout, indices * sizeof(uint64_t));
  size_t starts = (size_t)pass->operands.count * (size_t)batched_segments(pass);
  layout->segment_starts = append(layout, starts * sizeof(int64_t));
}
