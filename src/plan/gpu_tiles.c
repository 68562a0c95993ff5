// Plans gpu/kernels/tiles.h: finds a box of the input that fills block memory in long stretches.
#include "plan/gpu_planner.h"

#define ALIGNMENT_SLACK 32 // a stretch may start and end within a chunk

// A stretch of memory: the innermost axes whole, and perhaps a piece of the next.
typedef struct {
  int kept_rank, reduced_rank;
  int64_t reduced_length[WF_MAX_AXES]; // in the stretch
  int64_t bytes, slices, whole_slices;
  int64_t slice_grain; // `slices` may be any multiple of this, each adding `grain_bytes`
  int64_t grain_bytes;
  bool dense;
} stretch;

static stretch grow_stretch(const wf_gpu_pass *pass, int64_t most_bytes, int64_t most_slices,
                            int most_reduced) {
  stretch s = {.bytes = wf_x_bytes(pass), .slices = 1, .whole_slices = 1, .dense = true};
  for (;;) {
    const wf_gpu_axis *kept = s.kept_rank < pass->kept_rank ? &pass->kept[s.kept_rank] : NULL;
    const wf_gpu_axis *reduced =
        s.reduced_rank < most_reduced ? &pass->reduced[s.reduced_rank] : NULL;
    if (kept && kept->length > 1 && kept->stride[WF_OPERAND_X] == 0) kept = NULL;
    if (reduced && reduced->length > 1 && reduced->stride[WF_OPERAND_X] == 0) reduced = NULL;
    const wf_gpu_axis *axis =
        !kept || (reduced && reduced->stride[WF_OPERAND_X] < kept->stride[WF_OPERAND_X]) ? reduced
                                                                                         : kept;
    if (!axis) return s;
    int64_t stride = axis->length == 1 ? s.bytes : axis->stride[WF_OPERAND_X];
    // Gaps are copied too, which is free while they share sectors with elements.
    if (stride < s.bytes || stride > wf_max(s.bytes + s.bytes / 4, s.bytes + 24)) return s;
    int64_t length = wf_min(axis->length, (most_bytes - s.bytes) / stride + 1);
    if (axis == kept) length = wf_min(length, most_slices / s.slices);
    if (length < 1 || (length == 1 && axis->length > 1)) return s;
    if (axis == kept) {
      s.slice_grain = length < axis->length ? s.slices : 0;
      s.grain_bytes = stride;
      s.whole_slices = s.slices * axis->length;
      s.slices *= length;
      s.kept_rank++;
    } else {
      s.reduced_length[s.reduced_rank++] = length;
    }
    s.dense = s.dense && stride == s.bytes;
    s.bytes += (length - 1) * stride;
    if (length < axis->length) return s;
  }
}

static int64_t stretch_volume(const stretch *s) {
  int64_t volume = 1;
  for (int i = 0; i < s->reduced_rank; i++) volume *= s->reduced_length[i];
  return volume;
}

static int longest(const int64_t *lengths, int first, int end) {
  for (int i = first + 1; i < end; i++)
    if (lengths[i] > lengths[first]) first = i;
  return first;
}

typedef struct {
  stretch stretch;
  int run_axis;
  int64_t positions, pitch; // on the run axis
  bool pieces;
} box;

static bool is_whole(const wf_gpu_pass *pass, const box *b) {
  return stretch_volume(&b->stretch) * (b->pieces ? b->positions : 1) == wf_slice_length(pass);
}

static int64_t box_bytes(const box *b) { return b->stretch.bytes * (b->pieces ? b->positions : 1); }

static box plain_box(const wf_gpu_pass *pass, int64_t capacity, int64_t most_slices) {
  box b = {.stretch =
               grow_stretch(pass, capacity - ALIGNMENT_SLACK, most_slices, pass->reduced_rank)};
  if (b.stretch.reduced_rank == 0) return b;
  b.run_axis = longest(b.stretch.reduced_length, 0, b.stretch.reduced_rank);
  b.positions = b.stretch.reduced_length[b.run_axis];
  b.pitch = pass->reduced[b.run_axis].stride[WF_OPERAND_X];
  return b;
}

// One stretch for each position on a reduced axis from `outside` on.
static box pieced_box(const wf_gpu_pass *pass, int64_t capacity, int64_t most_bytes,
                      int64_t most_slices, int outside) {
  box b = {.stretch = grow_stretch(pass, most_bytes, most_slices, outside), .pieces = true};
  int64_t lengths[WF_MAX_AXES];
  for (int i = 0; i < pass->reduced_rank; i++) lengths[i] = pass->reduced[i].length;
  b.run_axis = longest(lengths, b.stretch.reduced_rank, pass->reduced_rank);
  b.pitch = (b.stretch.bytes + 30) / 16 * 16 + pass->reduced[b.run_axis].stride[WF_OPERAND_X] % 16;
  b.positions = wf_min(lengths[b.run_axis], (capacity - 16) / b.pitch);
  return b;
}

static box choose_box(const wf_gpu_pass *pass, int64_t capacity, int threads) {
  box plain = plain_box(pass, capacity, INT64_MAX);
  if (plain.positions && is_whole(pass, &plain)) return plain;
  // A short outermost axis fits whole, beside stretches that are still long.
  int last = pass->reduced_rank - 1;
  int64_t room = (capacity - 16) / pass->reduced[last].length - 48;
  if (room >= (wf_folds_and_maps(pass) ? 64 : 256)) {
    box whole = pieced_box(pass, capacity, room, INT64_MAX, last);
    if (is_whole(pass, &whole) && whole.stretch.bytes >= wf_min(room / 2, 256)) return whole;
  }
  // Otherwise a block walks tiles, and each of its threads keeps the state of one slice.
  plain = plain_box(pass, capacity, threads);
  box pieced = pieced_box(pass, capacity, capacity / 4, threads, last);
  return plain.positions && (box_bytes(&plain) * 2 > capacity || pieced.positions < plain.positions)
             ? plain
             : pieced;
}

// Cuts the slices down to fill the block's seats, and returns how many seats there are.
static int64_t choose_width(box *b, int threads, bool in_rounds) {
  stretch *s = &b->stretch;
  int64_t width = wf_min(wf_ceil_power(s->slices), threads);
  if (s->slice_grain == 1 && width > s->slices) width /= 2;
  if (in_rounds && s->slice_grain != 1 && width * 3 > s->slices * 4 &&
      b->positions * width >= (int64_t)threads * 32)
    width = wf_max(width / 4, 1);
  if (s->slice_grain == 1) {
    s->bytes -= s->slices % width * s->grain_bytes;
    s->slices -= s->slices % width;
  }
  return width;
}

static wf_cut cut_of(int64_t whole, int64_t piece) {
  return (wf_cut){(uint64_t)whole, (uint64_t)piece, wf_divisor_of(wf_ceil_div(whole, piece))};
}

// Cuts the reduced axes, brings the run axis to the front, and returns a slice's count of tiles.
static int64_t cut_reduced_axes(wf_gpu_pass *pass, const box *b) {
  int64_t whole = 1, piece = 1;
  for (int i = 0; i < b->stretch.reduced_rank; i++) {
    if (i == b->run_axis) continue;
    whole *= pass->reduced[i].length;
    piece *= b->stretch.reduced_length[i];
  }
  wf_gpu_axis axis = pass->reduced[b->run_axis];
  for (int i = b->run_axis; i > 0; i--) pass->reduced[i] = pass->reduced[i - 1];
  pass->reduced[0] = axis;
  pass->tiling.positions = cut_of(axis.length, b->positions);
  pass->tiling.lines = cut_of(whole, piece);
  return wf_slice_length(pass) / axis.length / whole * wf_ceil_div(whole, piece) *
         wf_ceil_div(axis.length, b->positions);
}

static int choose_mirroring(const wf_gpu_planner *planner, const wf_gpu_pass *pass, const box *b) {
  const wf_gpu_operand *x = &pass->operand[WF_OPERAND_X],
                       *output = &pass->operand[WF_OPERAND_OUTPUT];
  bool alike = pass->variant.normalises && b->stretch.dense &&
               wf_dtype_size(output->dtype) == wf_dtype_size(x->dtype);
  for (int i = 0; i < pass->kept_rank; i++)
    alike = alike && pass->kept[i].stride[WF_OPERAND_OUTPUT] == pass->kept[i].stride[WF_OPERAND_X];
  for (int i = 0; i < pass->reduced_rank; i++)
    alike = alike &&
            pass->reduced[i].stride[WF_OPERAND_OUTPUT] == pass->reduced[i].stride[WF_OPERAND_X];
  if (!alike) return WF_MIRRORS_NEVER;
  if (!planner->aligned) return WF_MIRRORS_IF_ALIGNED;
  return (output->base - x->base) % 16 == 0 ? WF_MIRRORS_ALWAYS : WF_MIRRORS_NEVER;
}

static int64_t extent_bytes(const wf_gpu_pass *pass) {
  int64_t bytes = wf_x_bytes(pass);
  for (int i = 0; i < pass->kept_rank; i++)
    bytes += (pass->kept[i].length - 1) * pass->kept[i].stride[WF_OPERAND_X];
  for (int i = 0; i < pass->reduced_rank; i++)
    bytes += (pass->reduced[i].length - 1) * pass->reduced[i].stride[WF_OPERAND_X];
  return bytes;
}

bool wf_plan_tiles(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int threads = wf_block_threads(planner, tuning->threads);
  int64_t scratch = (int64_t)threads * wf_min(wf_joined_bytes(pass), 32);
  int64_t tile_bytes =
      wf_min(tuning->tile_bytes, (planner->traits->shared_bytes - scratch) / 1024 * 1024);
  if (tile_bytes < 2048 || wf_slice_length(pass) == 0) return false;
  // A small input takes smaller boxes, so that it reaches every processor.
  int64_t capacity = wf_within(wf_input_bytes(pass) / planner->traits->processors,
                               wf_min(4096, tile_bytes), tile_bytes);
  box b = choose_box(pass, capacity, threads);
  if (b.positions == 0 || b.stretch.bytes < 32 ||
      box_bytes(&b) * 16 < wf_min(capacity, wf_input_bytes(pass)))
    return false;

  bool whole = is_whole(pass, &b);
  int64_t width = choose_width(&b, threads, whole);
  int64_t lanes = wf_min(wf_forced(whole ? tuning->lanes : 0, threads / width), threads);
  int64_t per_lane = wf_ceil_div(b.positions, lanes);
  int64_t run_length = wf_forced(tuning->unroll, per_lane <= 4 ? 4 : 8);
  int64_t lines = stretch_volume(&b.stretch) / (b.pieces ? 1 : b.positions);
  if (lines * wf_ceil_div(per_lane, run_length) > WF_MAX_CHAIN) return false;

  wf_gpu_variant *variant = &pass->variant;
  variant->skeleton = WF_SKELETON_TILES;
  variant->staged = true;
  variant->tile_bytes = (int)tile_bytes;
  variant->pieces = b.pieces;
  variant->parts_first = !b.pieces;
  variant->dense_lines = b.pitch == wf_x_bytes(pass) && !b.pieces;
  variant->lanes_first = variant->dense_lines ||
                         (lanes <= planner->traits->warp_size && !b.pieces &&
                          b.stretch.kept_rank > 0 && b.pitch < pass->kept[0].stride[WF_OPERAND_X]);
  variant->walks_tiles = !whole && !variant->normalises;
  variant->run_length = (int)run_length;
  variant->full_strips = per_lane >= run_length;
  variant->mirrors = choose_mirroring(planner, pass, &b);

  wf_seat_threads(pass, threads, lanes, wf_slice_count(pass));
  pass->tiling.slices = cut_of(b.stretch.whole_slices, b.stretch.slices);
  pass->groups =
      wf_slice_count(pass) / b.stretch.whole_slices * (int64_t)pass->tiling.slices.pieces.length;
  pass->tiling.pitch = (uint32_t)b.pitch;
  pass->tiling.piece_chunks = wf_divisor_of((b.stretch.bytes + 30) / 16);
  pass->tiling.first_byte = pass->operand[WF_OPERAND_X].base;
  pass->tiling.end_byte = pass->tiling.first_byte + extent_bytes(pass);
  int64_t units = cut_reduced_axes(pass, &b);
  int64_t wanted = (int64_t)planner->traits->processors * tuning->full_blocks / pass->groups;
  int64_t part_units =
      variant->normalises
          ? 1
          : wf_ceil_div(units, wf_choose_parts(planner, pass, wanted, units, WF_MAX_CHAIN / 2));
  pass->parts = wf_ceil_div(units, part_units);
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = (uint64_t)part_units;
  wf_budget_registers(planner, pass,
                      wf_max(40, 24 + run_length * wf_ceil_div(wf_position_bytes(pass), 4) +
                                     4 * wf_state_words(pass)));
  return true;
}
