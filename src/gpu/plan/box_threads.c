// Maps a block's threads to a tile: tries each way, and estimates the instructions that it costs.
#include "gpu/plan/box.h"

#include <math.h>

static int64_t coordinate(int64_t thread, wf_thread_axis axis) {
  return thread / axis.stride % axis.count;
}

// The passes through the banks that one warp's read takes.
static int bank_passes(const wf_gpu_pass *pass, const wf_box *box) {
  int64_t words[32];
  int in_bank[32] = {0}, most = 1, size = wf_x_bytes(pass);
  for (int thread = 0; thread < 32; thread++) {
    int64_t at = coordinate(thread, box->by_line) * box->line_pitch +
                 coordinate(thread, box->by_position) * box->pitch;
    int64_t slice = coordinate(thread, box->by_slice);
    for (int axis = 0; slice != 0 && axis < pass->kept_rank; slice /= pass->kept[axis++].length)
      at += slice % pass->kept[axis].length * pass->kept[axis].stride[WF_OPERAND_X];
    words[thread] = at / 4;
    int earlier = 0;
    while (words[earlier] != words[thread]) earlier++;
    if (earlier == thread) most = (int)wf_max(most, ++in_bank[words[thread] % 32]);
  }
  return (int)wf_max(most, size / 4);
}

static double estimate(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t capacity,
                       int threads, const wf_box *box, int passes) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t words = wf_state_words(pass), run = box->run_length, slices = box->stretch.slices;
  int64_t sweeps = wf_folds_and_maps(pass) ? 2 : 1, pieces = box->pieces ? box->positions : 1;
  int64_t element = wf_max(words == 1 ? 3 : 7, (int64_t)passes * tuning->bank_slots),
          merge = words == 1 ? 2 : 6 * words;
  int64_t per_thread = wf_ceil_div(box->positions, box->by_position.count);
  int64_t strips = wf_ceil_div(per_thread, run),
          lines = wf_ceil_div(box->lines, box->by_line.count);
  if (lines * strips > WF_MAX_CHAIN && wf_rounds(pass)) return INFINITY;
  // Threads that differ in their count of whole strips make the warp run one more.
  bool even = box->positions % box->by_position.count == 0;
  int64_t masked = !even || per_thread % run != 0 ? 1 : 0;
  if (!even && per_thread % run == 0 && strips > 1) strips++;
  int64_t line = (int64_t)tuning->line_slots * pass->reduced_rank +
                 strips * (4 + merge + run * element) + masked * 2 * run;
  int64_t round = sweeps * lines * line;
  if (box->whole || wf_maps(pass))
    round += tuning->round_slots + (int64_t)tuning->line_slots * (pass->kept_rank - 1) + 2 * merge;
  if (wf_reduces_each_tile(pass, box)) {
    int64_t slice_threads = threads / box->by_slice.count;
    bool barriers =
        slice_threads > 1 && (!box->slice_major || slice_threads > planner->traits->warp_size);
    round += wf_ceil_log2(slice_threads) * (2 * words + merge) + (barriers ? 60 : 0);
  }
  const int64_t tiles = wf_ceil_div(wf_slice_length(pass), box->lines * box->positions);
  if (box->clustered) round += 60 + tiles * (2 * words + merge);
  int64_t copying = capacity / 16 / threads * (box->pieces ? 16 : 7) * (wf_maps(pass) ? 2 : 1);
  double bytes = (double)(box->lines * box->positions * wf_x_bytes(pass)) *
                 (double)box->stretch.whole_slices /
                 (double)wf_ceil_div(box->stretch.whole_slices, slices);
  double slots = (double)(threads * (tuning->tile_slots + copying +
                                     wf_ceil_div(slices, box->by_slice.count) * round)) /
                 bytes / (wf_maps(pass) ? 2 : 1);
  double busy = slots / tuning->free_slots;

  // Each piece drags in parts of two sectors, which cost more to write than to read, and too few
  // bytes in flight leave memory idle.
  double dragged = 1 + (double)(pieces * (wf_maps(pass) ? 96 : 48)) / bytes;
  int64_t groups = wf_ceil_div(wf_slice_count(pass), slices);
  int64_t blocks =
      groups *
      (wf_maps_stored(pass) || box->clustered ? tiles : wf_min(tiles, wf_affordable_parts(pass)));
  double available = (double)wf_min(blocks * capacity / planner->traits->processors, 160 << 10) *
                     bytes / (double)capacity;
  double starved = fmax(1, tuning->tile_bytes_in_flight / available);
  return (fmax(1, busy) + 0.1 * busy) * dragged * sqrt(starved);
}

// Orders the threads as their elements lie, or else with a slice's threads all first or all last.
static void order_threads(const wf_gpu_pass *pass, wf_box *box) {
  wf_thread_axis *axes[3] = {&box->by_slice, &box->by_line, &box->by_position};
  int64_t pitch[3] = {pass->kept[0].stride[WF_OPERAND_X], box->line_pitch, box->pitch};
  if (wf_reduces_each_tile(pass, box)) pitch[0] = box->slice_major ? INT64_MAX : -1;
  for (int i = 0; i < 3; i++) {
    axes[i]->stride = 1;
    for (int other = 0; other < 3; other++)
      if (pitch[other] < pitch[i] || (pitch[other] == pitch[i] && other < i))
        axes[i]->stride *= axes[other]->count;
  }
}

typedef struct {
  const wf_gpu_planner *planner;
  const wf_gpu_pass *pass;
  int64_t capacity;
  int threads;
  wf_box *best;
} search;

static void try_runs(const search *s, wf_box box) {
  order_threads(s->pass, &box);
  int passes = bank_passes(s->pass, &box), forced = s->planner->tuning->unroll;
  int64_t positions = box.positions,
          longest = wf_state_words(s->pass) > 16 || wf_x_bytes(s->pass) > 4 ? 8 : 16;
  // A small problem keeps one length, so as to share its kernel with other shapes.
  if (!forced && wf_is_small(s->planner, s->pass)) forced = 4;
  for (box.run_length = forced ? forced : longest; box.run_length >= (forced ? forced : 1);
       box.run_length--) {
    // Where the run axis is cut anyway, it may as well be cut into whole strips.
    int64_t grain = box.run_length * box.by_position.count;
    box.positions =
        !box.clustered && positions < s->pass->reduced[box.run_axis].length && positions > grain
            ? positions / grain * grain
            : positions;
    box.cost = estimate(s->planner, s->pass, s->capacity, s->threads, &box, passes);
    if (box.cost < s->best->cost) *s->best = box;
  }
}

// Cuts the slices down to whole rounds of `round_slices`, where they are cut anyway.
static wf_box with_round_slices(wf_box box, int64_t round_slices) {
  wf_stretch *stretch = &box.stretch;
  box.by_slice.count = round_slices;
  if (stretch->slice_grain == 0 || stretch->slices <= round_slices) return box;
  int64_t spare = wf_ceil_div(stretch->slices % round_slices, stretch->slice_grain);
  if (spare * stretch->slice_grain >= stretch->slices) return box;
  stretch->slices -= spare * stretch->slice_grain;
  stretch->bytes -= spare * stretch->grain_bytes;
  return box;
}

void wf_map_threads_to_box(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t capacity,
                           int threads, wf_box *box) {
  const wf_box given = *box;
  const search s = {planner, pass, capacity, threads, box};
  box->cost = INFINITY;
  // A state too long to change threads through the tile needs powers of two as well.
  bool powers = wf_reduces_each_tile(pass, &given) || threads * wf_joined_bytes(pass) > capacity;
  if (!powers) {
    wf_box b = with_round_slices(given, wf_min(given.stretch.slices, threads));
    int64_t slice_threads = threads / b.by_slice.count;
    for (int64_t share = given.lines; share > 0;
         share = wf_min(share - 1, wf_ceil_div(given.lines, b.by_line.count + 1))) {
      b.by_line.count = wf_ceil_div(given.lines, share);
      if (b.by_line.count > slice_threads) break;
      b.by_position.count = wf_min(slice_threads / b.by_line.count, given.positions);
      try_runs(&s, b);
    }
    return;
  }
  int64_t widest = wf_min(wf_ceil_power(given.stretch.slices), threads);
  for (int64_t round_slices = widest;
       round_slices >= (given.whole ? wf_max(widest / 8, 1) : widest); round_slices /= 2) {
    wf_box b = with_round_slices(given, round_slices);
    int64_t slice_threads = threads / round_slices,
            most_line_threads = given.whole ? wf_min(slice_threads, wf_ceil_power(given.lines)) : 1;
    for (b.by_line.count = 1; b.by_line.count <= most_line_threads; b.by_line.count *= 2) {
      b.by_position.count = slice_threads / b.by_line.count;
      for (int order = 0; order < 2; order++) {
        b.slice_major = order == 0;
        try_runs(&s, b);
      }
    }
  }
}
