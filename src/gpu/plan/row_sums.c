// Plans gpu/kernels/row_sums.h.
#include "gpu/plan/planner.h"

typedef struct {
  int threads, vector;
  int64_t units, slice_threads, unrolled, registers;
} shape;

static shape shape_of(const wf_gpu_planner *planner, const wf_gpu_pass *job, int kinds) {
  const wf_gpu_tuning *tuning = planner->tuning;
  shape s = {.vector = 16 / wf_x_bytes(job)};
  s.units = job->reduced[0].length / s.vector;
  // In registers, for each vector of a thread: its sums, and its inputs for this row and the next.
  const int64_t sum_words =
      kinds * s.vector * (int64_t)wf_dtype_size(job->operand[WF_OPERAND_SUMS].dtype) / 4;
  const int64_t words =
      sum_words +
      s.vector * (wf_x_bytes(job) + (int64_t)wf_dtype_size(job->operand[WF_OPERAND_Y].dtype)) / 2;
  const int64_t held = wf_forced(tuning->unroll, wf_within(tuning->summing_words / words, 1, 8));
  s.slice_threads = wf_ceil_power(wf_max(wf_ceil_div(s.units, held), wf_min(s.units, 4)));
  s.threads = wf_block_threads(
      planner, (int)wf_within(s.slice_threads, tuning->threads, tuning->resident_threads));
  s.slice_threads = wf_min(s.slice_threads, s.threads);
  s.unrolled = wf_ceil_div(s.units, s.slice_threads);
  s.registers = wf_forced(tuning->registers, tuning->summing_registers + s.unrolled * words);
  return s;
}

int64_t wf_row_sum_parts(const wf_gpu_planner *planner, const wf_gpu_pass *job, int kinds,
                         int64_t most) {
  const wf_gpu_axis *axis = &job->reduced[0];
  if (axis->length * wf_x_bytes(job) % 16 != 0 ||
      !wf_is_aligned(planner, job, WF_OPERAND_X, axis, 16) || planner->tuning->two_reads)
    return 0;
  const shape s = shape_of(planner, job, kinds);
  const int64_t resident = planner->tuning->processor_registers / (s.threads * s.registers);
  if (resident == 0 || s.registers > 255) return 0;
  const int64_t groups = wf_ceil_div(wf_slice_count(job) * s.slice_threads, s.threads);
  const int64_t processors = planner->traits->processors, wave = processors * resident;
  // Whole waves, and as few as keep the chains of additions short.
  int64_t parts = wf_min(wave * wf_ceil_div(groups, wave * WF_MAX_SUMS_CHAIN), groups);
  if (parts > most) parts = most >= processors ? most / processors * processors : most;
  return parts * 4 >= wf_min(groups, processors) && parts <= planner->traits->max_blocks ? parts
                                                                                         : 0;
}

void wf_add_row_sums(const wf_gpu_planner *planner, const wf_gpu_pass *job, int kinds,
                     int64_t parts) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  const shape s = shape_of(planner, job, kinds);
  wf_gpu_variant *variant = &pass->variant;
  wf_map_threads(pass, s.threads, s.slice_threads, wf_slice_count(pass));
  pass->parts = 1;
  pass->groups = parts;
  pass->layout.units = (uint64_t)s.units;
  pass->layout.part_units = (uint64_t)(s.slice_threads * s.unrolled);
  pass->layout.iterations = 1;
  variant->skeleton = WF_SKELETON_ROWS;
  variant->rows = (wf_rows_variant){.resident = true, .sum_kinds = kinds};
  wf_prefetch_ahead(pass, planner->tuning->summing_lead);
  variant->grid.slice_major = variant->grid.fixed_map = true;
  variant->loop.ragged = s.units == s.slice_threads * s.unrolled ? WF_RAGGED_NEVER : WF_RAGGED_ANY;
  variant->loop.unrolled = (int)s.unrolled;
  variant->loop.run_length =
      s.vector * wf_run_vectors(planner->tuning, pass, variant->loop.unrolled);
  // A weight that all slices share comes from the cache, so it is not loaded a row ahead.
  pass->operand[WF_OPERAND_Z].map_only = true;
  wf_use_vectors(planner, pass, &pass->reduced[0], s.vector);
  wf_budget_registers(planner, pass, s.registers);
  wf_finish_pass(planner, pass);
}
