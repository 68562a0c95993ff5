// Plans a scan: one pass where the slices fill the device, and else one more for the parts' totals.
#include "fold/dtype.h"
#include "gpu/plan/planner.h"

#define STRIP_ELEMENTS 8    // of a slice, for a thread
#define THREAD_PARTS 8      // whose totals a thread merges
#define NARROW_LENGTH 65536 // of columns, beyond which blocks that share cache lines lose pace
#define TRANSPOSED_WORDS 16 // the most of a thread's states that go through the tile

// With the number of a segment.
static int64_t prefix_bytes(const wf_gpu_pass *job) {
  int64_t bytes = wf_joined_bytes(job);
  return job->operand[WF_OPERAND_OFFSETS].used ? wf_ceil_div(bytes, 8) * 8 + 8 : bytes;
}

static bool has_columns(const wf_gpu_pass *job) {
  int64_t along = job->reduced[0].stride[WF_OPERAND_X], across = job->kept[0].stride[WF_OPERAND_X];
  return job->kept[0].length > 1 && across > 0 && across < wf_max(along, -along) &&
         prefix_bytes(job) <= 4 * TRANSPOSED_WORDS;
}

static void choose_row_vectors(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  const wf_gpu_axis *axis = &job->reduced[0];
  int64_t size = wf_x_bytes(job), vector = wf_min(16 / size, STRIP_ELEMENTS);
  bool peels =
      axis->length % vector != 0 || !wf_is_aligned(planner, job, WF_OPERAND_X, axis, vector * size);
  // A complex number need not be aligned to its own size.
  bool can_peel = axis->length >= 4 * vector && !wf_is_complex(job->operand[WF_OPERAND_X].dtype);
  if (axis->stride[WF_OPERAND_X] != size || (peels && !can_peel) ||
      prefix_bytes(job) > 4 * TRANSPOSED_WORDS)
    vector = 1;
  wf_use_vectors(planner, job, axis, (int)vector);
  peels = peels && vector > 1;
  for (int operand = WF_OPERAND_Y; operand < WF_OPERANDS; operand++)
    if (peels && job->operand[operand].step == WF_STEP_ALIGNED)
      job->operand[operand].step = WF_STEP_DENSE;
  job->variant.loop.ragged = peels ? WF_RAGGED_ANY : WF_RAGGED_NEVER;
  job->layout.units = (uint64_t)wf_ceil_div(axis->length + (peels ? vector - 1 : 0), vector);
}

static int64_t strip_of(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  int64_t span = job->variant.scan.columns > 1 ? 1 : job->variant.loop.vector;
  int64_t elements = prefix_bytes(job) > 4 * TRANSPOSED_WORDS ? 1 : STRIP_ELEMENTS;
  // Where a step is cheap, it is better that a warp's stores lie side by side.
  if (span > 1 && prefix_bytes(job) <= wf_max(wf_x_bytes(job), 4)) elements = span;
  int64_t strip = wf_min(wf_max(elements / span, 1), wf_ceil_power((int64_t)job->layout.units));
  return wf_floor_power(
      wf_forced(planner->tuning->unroll, job->variant.scan.columns > 1 ? wf_min(strip, 4) : strip));
}

static bool fills_device(const wf_gpu_planner *planner, int64_t blocks) {
  return blocks * 4 >= (int64_t)planner->traits->processors * 3;
}

// The threads across a block. They read a cache line, or as little as a sector if that gives every
// processor a block, and so spares the first pass.
static int64_t column_width(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  int64_t slices = wf_slice_count(job) / job->variant.scan.columns;
  int64_t bytes = job->variant.loop.vector * wf_x_bytes(job);
  int64_t line = wf_min(wf_ceil_power(slices), wf_min(128 / bytes, 32));
  bool has_whole_sectors = bytes == 16 && job->reduced[0].stride[WF_OPERAND_X] % 32 == 0;
  if (!has_whole_sectors || job->reduced[0].length > NARROW_LENGTH) return line;
  for (int64_t width = line; width * bytes >= 32; width /= 2)
    if (fills_device(planner, slices / width))
      return wf_ceil_div(slices, width) <= planner->traits->processors ? width : line;
  return line;
}

static void map_threads(const wf_gpu_planner *planner, wf_gpu_pass *job, bool by_columns) {
  const wf_gpu_traits *traits = planner->traits;
  int64_t slices = wf_slice_count(job) / job->variant.scan.columns;
  int64_t strips =
      wf_ceil_power(wf_ceil_div((int64_t)job->layout.units, job->variant.loop.unrolled));
  int64_t filling = wf_ceil_power(wf_ceil_div((int64_t)traits->processors * 1024, slices));
  int64_t threads = planner->tuning->threads;
  if (by_columns && filling > 1 && filling * slices > (int64_t)planner->traits->processors * 1024)
    filling /= 2; // all blocks at once
  int64_t width = by_columns ? column_width(planner, job) : 1;
  // About as many blocks as processors are better not cut, and so are large.
  if (fills_device(planner, slices / width) &&
      prefix_bytes(job) * job->variant.scan.columns <= (by_columns ? 16 : 8))
    threads = wf_within(wf_min(filling, strips) * width, threads, 1024);
  threads = wf_min(threads, wf_floor_power(traits->shared_bytes / 2 / prefix_bytes(job)) *
                                (by_columns ? 1 : traits->warp_size) / job->variant.scan.columns);
  threads = wf_block_threads(planner, (int)wf_max(threads, 1));
  int64_t slice_threads = wf_forced(
      planner->tuning->lanes,
      wf_min(strips, by_columns ? filling : wf_max(filling, planner->tuning->scan_lanes)));
  // PoCL gets barriers in long loops wrong, and a CPU gains nothing by them.
  if (traits->threads_in_turn) slice_threads = 1;
  slice_threads = wf_within(slice_threads, 1, wf_max(threads / width, 1));
  wf_map_threads(job, (int)threads, slice_threads, slices);
  job->variant.grid.fixed_map = true;
  job->variant.grid.slice_major = job->variant.grid.parts_first = !by_columns;
  if (by_columns && slice_threads > 1)
    job->variant.shared.tile_bytes =
        (int)(job->variant.scan.columns * (threads + threads / slice_threads) * prefix_bytes(job));
}

static void add_scan_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job, int64_t strip,
                          bool writes) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_gpu_variant *v = &pass->variant;
  int64_t iterations =
      wf_max(wf_ceil_div((int64_t)pass->layout.part_units, strip << pass->layout.threads_shift), 1);
  if (!writes) wf_drop_outputs(pass);
  if (!writes) wf_drop_operand(pass, WF_OPERAND_STATES);
  v->job.streams_input = false;
  v->job.backwards = writes && pass->parts > 1;
  v->loop.unrolled = (int)strip;
  v->scan.resident = iterations == 1;
  if (wf_rounds(pass) && iterations > WF_MAX_CHAIN)
    v->loop.cascade = (int)wf_max((int64_t)1 << wf_ceil_log2(iterations) / 2, WF_MAX_CHAIN);
  pass->layout.iterations = (uint32_t)iterations;
  int64_t loaded = strip * wf_ceil_div((int64_t)v->loop.vector * wf_position_bytes(pass), 4) *
                   (v->scan.resident ? 1 : 2);
  wf_budget_registers(
      planner, pass,
      wf_min(24 + loaded + prefix_bytes(pass) * v->scan.columns * 3 / 2 + (v->loop.ragged ? 16 : 0),
             255));
  wf_finish_pass(planner, pass);
  pass->layout.releases_early |= !writes;
}

void wf_plan_scan(const wf_gpu_planner *planner, wf_gpu_pass *job, bool may_split) {
  job->variant.skeleton = WF_SKELETON_SCAN;
  job->segmenting.segments = (uint64_t)job->segments.length;
  bool by_columns = has_columns(job);
  job->variant.scan.columns =
      by_columns ? wf_column_vector(planner, job, 4 * TRANSPOSED_WORDS / 2 / prefix_bytes(job)) : 1;
  job->layout.units = (uint64_t)job->reduced[0].length;
  if (job->variant.scan.columns > 1)
    wf_use_vectors(planner, job, &job->kept[0], job->variant.scan.columns);
  if (!by_columns) choose_row_vectors(planner, job);
  int64_t strip = strip_of(planner, job), units = (int64_t)job->layout.units;
  job->variant.loop.unrolled = (int)strip;
  map_threads(planner, job, by_columns);

  // With nothing to write, a first pass needs more loads in flight.
  int64_t processors = planner->traits->processors,
          slice_threads = (int64_t)1 << job->layout.threads_shift;
  int64_t folded = strip > 1 || job->variant.loop.vector > 1 ? 2 * strip : strip,
          grain = folded * slice_threads;
  bool is_sparse = !fills_device(planner, job->groups) && units > 2 * grain;
  int64_t parts =
      wf_forced(planner->tuning->parts,
                is_sparse ? processors * planner->tuning->scan_blocks / job->groups : 1);
  parts = may_split && units > 0 ? wf_min(wf_min(parts, THREAD_PARTS * slice_threads),
                                          wf_affordable_parts(job) / 3 + 1)
                                 : 1;
  job->layout.part_units =
      (uint64_t)(parts > 1 ? wf_ceil_div(units, parts * grain) * grain : units);
  job->parts = parts > 1 ? wf_ceil_div(units, (int64_t)job->layout.part_units) : 1;
  if (job->parts > 1) {
    wf_place_in_workspace(planner, job, WF_OPERAND_PARTIALS, prefix_bytes(job), job->parts);
    job->layout.stored_stride = wf_slice_count(job) * prefix_bytes(job);
    add_scan_pass(planner, job, folded, false);
  }
  add_scan_pass(planner, job, strip, true);
}
