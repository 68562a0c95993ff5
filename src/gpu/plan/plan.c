// Strings passes together: splits and their merges, the two reads of a long softmax, and the
// fallback behind a quick fold.
#include <string.h>

#include "gpu/plan/planner.h"
#include "plan/exact.h"

#define STATES_PER_THREAD 32 // in a merging pass

static void convert_axis(const wf_axis *from, const int64_t *sizes, wf_gpu_axis *to) {
  *to = (wf_gpu_axis){.length = from->length};
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    to->stride[operand] = from->stride[operand] * sizes[operand];
}

// The problem as one pass that has no skeleton yet.
static void start_job(const wf_problem *problem, wf_gpu_pass *job) {
  memset(job, 0, sizeof *job);
  job->fold_count = problem->fold_count;
  job->output_count = problem->output_count;
  memcpy(job->arrays, problem->arrays, sizeof job->arrays);
  job->kept[0].length = job->reduced[0].length = job->joined_rows = 1;
  job->layout.cluster = 1;
  wf_pass_output output = problem->job == WF_JOB_MAP ? WF_OUTPUT_MAPPED
                          : problem->writes_states   ? WF_OUTPUT_STATES
                                                     : WF_OUTPUT_RESULTS;
  job->variant = (wf_gpu_variant){
      .job = {.output = output, .skips_nan = problem->skip_nan, .streams_input = true},
      .loop = {.vector = 1, .unrolled = 1, .run_length = 1}};
  bool indexed = false;
  for (int i = 0; i < problem->fold_count; i++) {
    job->folds[i] = problem->folds[i];
    indexed = indexed || problem->folds[i].indexed;
  }
  int64_t sizes[WF_OPERANDS];
  for (int operand = 0; operand < WF_OPERANDS; operand++) {
    wf_dtype dtype = problem->dtype[operand];
    bool states = operand == WF_OPERAND_STATES || operand == WF_OPERAND_OTHER_STATES ||
                  (operand == WF_OPERAND_OUTPUT && problem->writes_states);
    sizes[operand] = states                        ? problem->stored_bytes
                     : operand == WF_OPERAND_INDEX ? 1
                                                   : (int64_t)wf_dtype_size(dtype);
    job->operand[operand] =
        (wf_gpu_operand){.used = operand == WF_OPERAND_INDEX ? indexed : dtype != WF_NO_DTYPE,
                         .map_only = problem->map_only & WF_OPERAND_BIT(operand),
                         .dtype = dtype,
                         .base = problem->base[operand] * sizes[operand]};
  }
  for (int i = 0; i < problem->kept_rank; i++)
    convert_axis(&problem->kept[i], sizes, &job->kept[i]);
  for (int i = 0; i < problem->reduced_rank; i++)
    convert_axis(&problem->reduced[i], sizes, &job->reduced[i]);
  if (problem->dtype[WF_OPERAND_OFFSETS] || wf_is_grouped(problem))
    convert_axis(&problem->segments, sizes, &job->segments);
  job->kept_rank = (int)wf_max(problem->kept_rank, 1);
  job->reduced_rank = (int)wf_max(problem->reduced_rank, 1);
}

static wf_gpu_pass *derive_job(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  planner->plan->derived_job = *job;
  return &planner->plan->derived_job;
}

static void choose_skeleton(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  switch (planner->tuning->skeleton) {
  case WF_SKELETON_ROWS:
    if (wf_plan_rows(planner, pass, true)) return;
    break;
  case WF_SKELETON_COLUMNS:
    if (wf_plan_columns(planner, pass, true)) return;
    break;
  case WF_SKELETON_TILES:
    if (wf_plan_tiles(planner, pass)) return;
    break;
  case WF_SKELETON_GENERAL: wf_plan_general(planner, pass); return;
  default: break;
  }
  if (wf_plan_rows(planner, pass, false) || wf_plan_columns(planner, pass, false) ||
      wf_plan_tiles(planner, pass) || wf_plan_rows(planner, pass, true) ||
      wf_plan_columns(planner, pass, true))
    return;
  wf_plan_general(planner, pass);
}

static bool needs_merging(const wf_gpu_pass *pass) {
  return pass->parts > (int64_t)pass->layout.cluster || pass->joined_rows > 1;
}

// Makes a pass leave its parts' states in the workspace, in place of its outputs.
static void divert_to_workspace(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  wf_drop_outputs(pass);
  if (!pass->variant.job.is_fallback) wf_drop_operand(pass, WF_OPERAND_FALLBACK_FLAGS);
  pass->written = needs_merging(pass) ? pass->parts : 1;
  wf_place_in_workspace(planner, pass, WF_OPERAND_OUTPUT, wf_joined_bytes(pass), pass->written);
  pass->layout.part_stride = wf_slice_count(pass) * wf_joined_bytes(pass);
  pass->variant.job.output = WF_OUTPUT_STATES;
  if (pass->joined_rows == 1) return;
  // The parts go inside the outer axes, so that all of a slice's states are evenly spaced.
  pass->layout.part_stride = pass->kept[0].length * wf_joined_bytes(pass);
  for (int i = 1; i < pass->kept_rank; i++)
    pass->kept[i].stride[WF_OPERAND_OUTPUT] *= pass->written;
}

static void read_states_of(const wf_gpu_pass *writer, wf_gpu_pass *reader) {
  reader->operand[WF_OPERAND_STATES] = writer->operand[WF_OPERAND_OUTPUT];
  for (int i = 0; i < reader->kept_rank; i++)
    reader->kept[i].stride[WF_OPERAND_STATES] = writer->kept[i].stride[WF_OPERAND_OUTPUT];
  reader->layout.stored = reader->layout.part_stored =
      (uint64_t)(writer->written * writer->joined_rows);
  reader->layout.stored_stride = writer->layout.part_stride / writer->joined_rows;
  reader->variant.job.merges_stored = reader->layout.stored > 1;
}

// Leaves a pass only the last `rows` of its input to fold.
static void keep_last_rows(wf_gpu_pass *pass, int64_t rows) {
  wf_gpu_axis *down = &pass->reduced[0];
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_MASK; operand++)
    pass->operand[operand].base += (down->length - rows) * down->stride[operand];
  down->length = rows;
  pass->variant.loop.run_length = 16 / wf_x_bytes(pass);
}

// Adds a pass that reads stored states: `writer`'s, or without one the job's own.
static wf_gpu_pass *add_merge(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                              const wf_gpu_pass *writer) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  const int64_t left_over = writer ? job->reduced[0].length % writer->joined_rows : 0;
  if (left_over) {
    keep_last_rows(pass, left_over);
  } else {
    wf_drop_inputs(pass);
    pass->reduced_rank = 1;
    pass->reduced[0] = (wf_gpu_axis){.length = 1};
  }
  if (writer) read_states_of(writer, pass);
  int64_t slices = wf_slice_count(pass), stored = wf_max((int64_t)pass->layout.stored, 1);
  int threads = wf_block_threads(planner, 256);
  int64_t slice_threads =
      wf_min(wf_ceil_power(wf_ceil_div(stored, planner->tuning->merged_states)), threads);
  // Past a block for each processor, neighbouring slices should share their sectors.
  while (slice_threads > 32 &&
         wf_ceil_div(slices * slice_threads, threads) > 2 * (int64_t)planner->traits->processors)
    slice_threads /= 2;
  // Each pass merges at least 256 states into one, so five passes are enough for any input.
  pass->layout.part_stored = (uint64_t)wf_max(slice_threads * STATES_PER_THREAD, 256);
  pass->parts = wf_ceil_div(stored, (int64_t)pass->layout.part_stored);
  pass->variant.skeleton = WF_SKELETON_MERGE;
  // A long merge of few slices ends a large reduction, where every instruction is waited for.
  pass->variant.grid.fixed_map = slice_threads == threads;
  pass->variant.loop.unrolled = slice_threads == threads && stored <= 4 * slice_threads ? 4 : 8;
  wf_map_threads(pass, threads, slice_threads, slices);
  wf_budget_registers(planner, pass, wf_max(64, 32 + 8 * wf_state_words(pass)));
  return pass;
}

// Completes `pass`, adds the merges that it needs, and returns the last. If `left` is not 0 they
// write no results, and leave up to that many states for each slice in the workspace.
static const wf_gpu_pass *merge_parts(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                      wf_gpu_pass *pass, int64_t left) {
  for (;;) {
    bool ends = !needs_merging(pass) || pass->parts * pass->joined_rows <= left;
    if (left || !ends) divert_to_workspace(planner, pass);
    wf_finish_pass(planner, pass);
    if (ends) return pass;
    pass = add_merge(planner, job, pass);
  }
}

static const wf_gpu_pass *add_reduction(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                        int64_t left) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_join_rows(planner, pass);
  if (pass->joined_rows == 1 || !wf_plan_columns(planner, pass, true))
    choose_skeleton(planner, pass);
  return merge_parts(planner, job, pass, left);
}

static void add_groups(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  const wf_gpu_pass *tables = wf_add_tables(planner, job);
  if (tables) {
    merge_parts(planner, job, add_merge(planner, job, tables), 0);
    return;
  }
  if (!job->operand[WF_OPERAND_ORDER].used) wf_add_sort(planner, job);
  wf_drop_operand(job, WF_OPERAND_KEYS);
  wf_plan_segments(planner, job);
}

static void add_map(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  choose_skeleton(planner, pass);
  if (wf_folds_and_maps(pass) && needs_merging(pass)) {
    // The slices are too long or too few for a block each: fold them, then read them again. In
    // rows every block merges a few partial states for itself, which saves a launch.
    int64_t left = pass->variant.skeleton == WF_SKELETON_ROWS ? pass->variant.grid.threads : 1;
    planner->plan->pass_count--;
    wf_gpu_pass *folding = derive_job(planner, job);
    wf_drop_outputs(folding);
    folding->variant.job.streams_input = false;
    const wf_gpu_pass *writer = add_reduction(planner, folding, left);
    pass = wf_add_pass(planner, job);
    read_states_of(writer, pass);
    pass->variant.job.backwards = true;
    choose_skeleton(planner, pass);
  }
  wf_finish_pass(planner, pass);
}

// Adds the passes of the job's quick folds if it has any, and makes the job their fallback.
static void add_quick_reduction(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  wf_gpu_pass *quick = derive_job(planner, job);
  bool any = false;
  for (int i = 0; i < job->fold_count; i++)
    any |= wf_quick_fold(&job->folds[i], job->operand[WF_OPERAND_X].dtype, planner->traits->has_f64,
                         planner->traits->flushes_subnormals, &quick->folds[i]);
  if (!any) return;
  planner->plan->workspace_bytes += 16; // for the run's id
  wf_place_in_workspace(planner, job, WF_OPERAND_FALLBACK_FLAGS, 1, 1);
  quick->operand[WF_OPERAND_FALLBACK_FLAGS] = job->operand[WF_OPERAND_FALLBACK_FLAGS];
  for (int i = 0; i < job->kept_rank; i++) quick->kept[i] = job->kept[i];
  add_reduction(planner, quick, 0);
  job->variant.job.is_fallback = true;
}

void wf_plan_for_gpu(const wf_problem *problem, bool aligned, const wf_gpu_traits *traits,
                     const wf_gpu_tuning *tuning, wf_gpu_plan *plan) {
  const wf_gpu_planner planner = {traits, tuning, aligned, plan};
  plan->pass_count = 0;
  plan->workspace_bytes = 0;
  wf_gpu_pass *job = &plan->job;
  start_job(problem, job);
  if (problem->job == WF_JOB_COMBINE) {
    wf_finish_pass(&planner, add_merge(&planner, job, NULL));
  } else if (problem->job == WF_JOB_SELECT) {
    job->variant.select = (wf_select_variant){0};
    wf_plan_selection(&planner, job, &problem->picks);
  } else if (problem->job == WF_JOB_SCAN) {
    job->variant.scan =
        (wf_scan_variant){.exclusive = problem->exclusive, .reverse = problem->reverse};
    wf_plan_scan(&planner, job, !problem->writes_states);
  } else if (problem->job == WF_JOB_SORT) {
    wf_add_sort(&planner, job);
  } else if (job->operand[WF_OPERAND_KEYS].used) {
    add_groups(&planner, job);
  } else if (job->operand[WF_OPERAND_OFFSETS].used) {
    wf_plan_segments(&planner, job);
  } else if (problem->sums.parts) {
    wf_add_row_sums(&planner, job, problem->sums.kinds, problem->sums.parts);
  } else if (problem->job == WF_JOB_MAP) {
    wf_order_rows(&planner, job);
    add_map(&planner, job);
  } else {
    wf_order_rows(&planner, job);
    if (!problem->writes_states) add_quick_reduction(&planner, job);
    add_reduction(&planner, job, 0);
  }
}

int64_t wf_gpu_sum_parts(const wf_problem *problem, const wf_gpu_traits *traits,
                         const wf_gpu_tuning *tuning, wf_gpu_plan *plan) {
  start_job(problem, &plan->job);
  return wf_row_sum_parts(&(wf_gpu_planner){traits, tuning, true, plan}, &plan->job,
                          problem->sums.kinds, wf_affordable_sums(problem));
}
