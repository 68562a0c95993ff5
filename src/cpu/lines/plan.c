// Chooses what the lanes go along, and cuts the work. Only `task_batches` may follow the number of
// threads, so no result does.
#include "base/error.h"
#include "cpu/lines/lines.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tuning.h"

enum {
  TILE_ELEMENTS = 4096,
  INDEX_BYTES = 8 * TILE_ELEMENTS,
  SET_BYTES = 8192,
  MANY_SLICES = 12,     // that fill enough of a block's lanes
  SHORT_LINE = 256,     // that is not worth cutting into pieces
  LEAST_PART = 1 << 17, // elements
  MOST_PARTS = 32,      // whose states are merged in a row
};

static size_t padded(size_t bytes) { return (bytes + 63) / 64 * 64; }
static int64_t length_of(const wf_cpu_line_plan *plan) { return plan->problem.reduced[0].length; }
static bool is_cut(const wf_problem *p) { return p->dtype[WF_OPERAND_OFFSETS] || wf_is_grouped(p); }

static bool suits_rows(const wf_cpu_line_plan *plan) {
  const wf_problem *p = &plan->problem;
  bool suits = p->job == WF_JOB_SCAN && length_of(plan) >= SHORT_LINE &&
               p->reduced[0].stride[WF_OPERAND_X] == 1;
  for (int f = 0; f < p->fold_count; f++)
    suits = suits && plan->pass->folds.at[f].kernel->scan_row &&
            !wf_is_complex(p->dtype[WF_OPERAND_OUTPUT + f]);
  return suits;
}

static int outputs_of(const wf_cpu_line_plan *plan) {
  int outputs = 1;
  for (int f = 0; f < plan->problem.fold_count; f++)
    outputs = (int)wf_cpu_max(outputs, plan->problem.folds[f].outputs);
  return outputs;
}

static void choose_lanes(wf_cpu_line_plan *plan) {
  wf_problem *p = &plan->problem;
  int longest = 0;
  for (int i = 1; i < p->kept_rank && p->kept[0].length < MANY_SLICES; i++)
    if (p->kept[i].length > p->kept[longest].length) longest = i;
  wf_axis lanes = p->kept[longest];
  p->kept[longest] = p->kept[0];
  p->kept[0] = lanes;
  plan->by_rows = suits_rows(plan);
  plan->by_slices = !plan->by_rows &&
                    (lanes.length >= MANY_SLICES || (!is_cut(p) && length_of(plan) <= SHORT_LINE));

  size_t block_bytes = 1;
  for (int f = 0; f < p->fold_count; f++)
    block_bytes =
        (size_t)wf_cpu_max((int64_t)block_bytes, plan->pass->folds.at[f].kernel->block_bytes);
  // Lanes that lie side by side are read in long rows. Others are transposed, from long columns.
  bool are_adjacent = plan->by_slices && lanes.stride[WF_OPERAND_X] == 1;
  bool is_plain =
      outputs_of(plan) == 1 && !wf_is_complex(p->dtype[WF_OPERAND_X]) && !p->dtype[WF_OPERAND_Y];
  int64_t wanted = are_adjacent && is_plain ? WF_CPU_MOST_LINES
                   : are_adjacent || (plan->by_slices && length_of(plan) <= WF_CPU_CHAIN)
                       ? TILE_ELEMENTS / WF_CPU_CHAIN
                   : plan->by_rows ? WF_CPU_LANES
                                   : WF_CPU_MOST_UNEVEN_LINES;
  if (plan->by_slices) wanted = wf_cpu_min(wanted, lanes.length);
  int blocks = (int)wf_cpu_max(
      wf_cpu_min(wf_cpu_blocks((int)wanted), (int64_t)(SET_BYTES / block_bytes)), 1);
  plan->lanes = blocks * WF_CPU_LANES;
  plan->steps = (int)wf_cpu_min(
      wf_cpu_max(TILE_ELEMENTS / plan->lanes / WF_CPU_CHAIN, 1) * WF_CPU_CHAIN, WF_CPU_MAX_ROWS);
  plan->tile_elements = (int)wf_cpu_max(TILE_ELEMENTS, (int64_t)plan->lanes * plan->steps);
  plan->set_bytes = padded((size_t)blocks * block_bytes);
}

static void plan_scratch(wf_cpu_line_plan *plan) {
  plan->levels = 1;
  for (int64_t n = length_of(plan) / WF_CPU_CHAIN;
       n > WF_CPU_CHAIN && !wf_cpu_is_associative(plan->pass); n /= WF_CPU_CHAIN)
    plan->levels++;
  int inputs = 0;
  for (int i = 0; i < WF_CPU_INPUTS; i++) inputs += wf_cpu_has(plan->pass, i);
  size_t widest = 8;
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    if (wf_is_complex(plan->problem.dtype[operand])) widest = 16;
  plan->tile_bytes = (size_t)plan->tile_elements * widest + WF_CPU_EXTRA_BYTES;
  plan->scratch_bytes =
      WF_CPU_KERNEL_SCRATCH_BYTES + 2 * padded(sizeof(wf_cpu_lines)) + padded(sizeof(wf_cpu_tile)) +
      (size_t)(inputs + 1 + outputs_of(plan)) * plan->tile_bytes + (size_t)plan->tile_elements +
      INDEX_BYTES + (size_t)(WF_CPU_NAMED_SETS + 2 * plan->levels) * plan->set_bytes;
}

wf_cpu_line_work wf_cpu_start_line_work(wf_cpu_worker *worker, const wf_cpu_line_plan *plan,
                                        int fold) {
  wf_cpu_line_work w = {plan, worker, .fold = &plan->pass->folds.at[fold]};
  w.params = wf_cpu_params(worker, w.fold);
  char *at = (char *)worker->kernel_scratch + WF_CPU_KERNEL_SCRATCH_BYTES;
  w.lines = (wf_cpu_lines *)at;
  w.pieces = (wf_cpu_lines *)(at += padded(sizeof(wf_cpu_lines)));
  w.tile = (wf_cpu_tile *)(at += padded(sizeof(wf_cpu_lines)));
  w.raw = at += padded(sizeof(wf_cpu_tile));
  for (int i = 0; i < WF_CPU_INPUTS; i++)
    if (wf_cpu_has(plan->pass, i)) w.input[i] = at += plan->tile_bytes;
  w.valid = at += plan->tile_bytes;
  w.index = at += plan->tile_elements;
  w.values = at += INDEX_BYTES;
  w.sets = at + (size_t)outputs_of(plan) * plan->tile_bytes;
  return w;
}

static void plan_tasks(wf_cpu_line_plan *plan) {
  const wf_problem *p = &plan->problem;
  int64_t width = plan->by_slices ? wf_cpu_min(plan->lanes, p->kept[0].length) : 1;
  int64_t length = wf_cpu_max(length_of(plan) + p->segments.length, 1);
  plan->batches =
      wf_cpu_ceil_div(p->kept[0].length, width) * wf_axes_volume(p->kept + 1, p->kept_rank - 1);
  int64_t most = (is_cut(p) ? WF_CPU_MOST_SPLITS : MOST_PARTS) / plan->batches;
  int64_t parts = wf_cpu_max(
      wf_cpu_min(most, wf_cpu_min(length / WF_CPU_CHAIN, length * width / LEAST_PART)), 1);
  plan->part_length = wf_cpu_ceil_div(length, parts * WF_CPU_CHAIN) * WF_CPU_CHAIN;
  plan->parts = wf_cpu_ceil_div(length, plan->part_length);
  plan->task_batches =
      plan->parts > 1 ? 1 : wf_cpu_max(WF_CPU_TASK_BYTES / 4 / (length * width), 1);
  if (!is_cut(p) && plan->parts > 1)
    plan->workspace_bytes = (size_t)(plan->batches * plan->parts) * plan->set_bytes;
}

// Tables suit few slices, unless the groups far outnumber the keys.
static bool plan_tables(wf_cpu_line_plan *plan) {
  const wf_problem *p = &plan->problem;
  int64_t groups = p->segments.length, length = length_of(plan), entry_bytes = 0, state_bytes = 0;
  if (p->job != WF_JOB_REDUCE || plan->by_slices || groups > INT32_MAX) return false;
  for (int f = 0; f < p->fold_count; f++) {
    const wf_cpu_kernel *kernel = plan->pass->folds.at[f].kernel;
    if (!kernel->step_by_keys) return false;
    entry_bytes = wf_cpu_max(entry_bytes, kernel->entry_bytes);
    state_bytes += kernel->state_bytes;
  }
  for (int i = 0; i < WF_MAX_SLICE_ARGUMENTS; i++)
    if (p->dtype[WF_OPERAND_SLICE + i]) return false;
  int64_t parts = wf_cpu_min(wf_cpu_min(length / LEAST_PART, length / (16 * groups)), MOST_PARTS);
  int64_t part_length = wf_cpu_ceil_div(length, wf_cpu_max(parts, 1));
  int64_t entries = groups + 1;
  for (int64_t n = part_length / WF_CPU_KEYED_CHAIN; n > 0; n /= WF_CPU_KEYED_CHAIN)
    entries += wf_cpu_min(n, groups);
  size_t bytes = padded((size_t)(entries * entry_bytes));
  if (length == 0 || part_length > INT32_MAX ||
      (int64_t)bytes * wf_cpu_max(parts, 1) > 16 * length + groups * state_bytes + (256 << 10))
    return false;
  plan->tables.parts = wf_cpu_ceil_div(length, part_length);
  plan->tables.part_length = part_length;
  plan->tables.bytes = bytes;
  plan->workspace_bytes = (size_t)plan->tables.parts * bytes;
  return true;
}

static void plan_sort(wf_cpu_line_plan *plan) {
  wf_problem *p = &plan->problem;
  wf_dtype type = length_of(plan) > INT32_MAX ? WF_I64 : WF_I32;
  p->dtype[WF_OPERAND_OFFSETS] = p->dtype[WF_OPERAND_ORDER] = type;
  p->segments.stride[WF_OPERAND_OFFSETS] = p->reduced[0].stride[WF_OPERAND_ORDER] = 1;
  plan->order_at = padded((size_t)(p->segments.length + 1) * wf_dtype_size(type));
  plan->workspace_bytes = plan->order_at + (size_t)length_of(plan) * wf_dtype_size(type);
}

wf_status wf_cpu_plan_lines(const wf_problem *problem, wf_cpu_device *device, wf_cpu_pass *pass,
                            wf_cpu_line_plan *plan) {
  wf_problem *p = &plan->problem;
  *p = *problem;
  if (p->reduced_rank == 0) p->reduced[p->reduced_rank++] = (wf_axis){.length = 1};
  if (p->kept_rank == 0) p->kept[p->kept_rank++] = (wf_axis){.length = 1};
  plan->pass = pass;
  pass->isa = device->isa;
  // Exact mode's quick kernels would need a second pass, and this job takes none of them.
  pass->job = p->job == WF_JOB_MAP ? WF_CPU_MAP : WF_CPU_WRITE_STATES;
  if (!wf_cpu_plan_operands(pass, p)) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a plan");
  WF_TRY(wf_cpu_plan_folds(pass, p, device));
  choose_lanes(plan);
  plan_scratch(plan);
  plan_tasks(plan);
  if (wf_is_grouped(p) && !plan_tables(plan) && !p->dtype[WF_OPERAND_ORDER]) plan_sort(plan);
  return WF_OK;
}

void wf_cpu_explain_lines(const wf_cpu_line_plan *plan, wf_text *text) {
  wf_text_print(text, "cpu (%s): ", plan->pass->isa->name);
  if (plan->tables.parts) {
    wf_text_print(text, "a table of states for each of %lld parts\n",
                  (long long)plan->tables.parts);
    return;
  }
  if (wf_cpu_sorts(plan))
    wf_text_print(text,
                  plan->problem.job == WF_JOB_SORT ? "sorts the keys\n" : "sorts the keys, then ");
  if (plan->problem.job != WF_JOB_SORT)
    wf_text_print(text, "%s %d %s side by side, in %lld parts\n",
                  plan->problem.job == WF_JOB_SCAN ? "scans" : "folds", plan->lanes,
                  plan->by_slices ? "slices" : "segments or pieces", (long long)plan->parts);
}
