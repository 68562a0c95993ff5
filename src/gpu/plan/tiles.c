// Plans gpu/kernels/tiles.h, around the box that box.c finds.
#include "gpu/plan/box.h"

#include <math.h>

static wf_cut cut_of(int64_t whole, int64_t piece) {
  return (wf_cut){(uint64_t)whole, (uint64_t)piece, wf_divisor_of(wf_ceil_div(whole, piece))};
}

// Cuts the reduced axes, brings the run axis to the front, and returns a slice's count of tiles.
static int64_t cut_reduced_axes(wf_gpu_pass *pass, const wf_box *b) {
  int64_t whole = 1, piece = 1;
  for (int i = 0; i < b->stretch.reduced_rank; i++) {
    if (i == b->run_axis) continue;
    whole *= pass->reduced[i].length;
    piece *= b->stretch.reduced_length[i];
  }
  wf_move_axis_first(pass->reduced, b->run_axis);
  int64_t length = pass->reduced[0].length;
  pass->tiling.positions = cut_of(length, b->positions);
  pass->tiling.lines = cut_of(whole, piece);
  return wf_slice_length(pass) / length / whole * wf_ceil_div(whole, piece) *
         wf_ceil_div(length, b->positions);
}

static int choose_write_back(const wf_gpu_planner *planner, const wf_gpu_pass *pass,
                             const wf_box *b) {
  const wf_gpu_operand *x = &pass->operand[WF_OPERAND_X],
                       *output = &pass->operand[WF_OPERAND_OUTPUT];
  bool alike =
      wf_maps(pass) && b->stretch.dense && wf_dtype_size(output->dtype) == wf_dtype_size(x->dtype);
  for (int i = 0; i < pass->kept_rank; i++)
    alike = alike && pass->kept[i].stride[WF_OPERAND_OUTPUT] == pass->kept[i].stride[WF_OPERAND_X];
  for (int i = 0; i < pass->reduced_rank; i++)
    alike = alike &&
            pass->reduced[i].stride[WF_OPERAND_OUTPUT] == pass->reduced[i].stride[WF_OPERAND_X];
  if (!alike) return WF_WRITE_BACK_NEVER;
  if (!planner->aligned) return WF_WRITE_BACK_IF_ALIGNED;
  return (output->base - x->base) % 16 == 0 ? WF_WRITE_BACK_ALWAYS : WF_WRITE_BACK_NEVER;
}

static int64_t extent_bytes(const wf_gpu_pass *pass) {
  int64_t bytes = wf_x_bytes(pass);
  for (int i = 0; i < pass->kept_rank; i++)
    bytes += (pass->kept[i].length - 1) * pass->kept[i].stride[WF_OPERAND_X];
  for (int i = 0; i < pass->reduced_rank; i++)
    bytes += (pass->reduced[i].length - 1) * pass->reduced[i].stride[WF_OPERAND_X];
  return bytes;
}

static wf_coordinate coordinate_of(wf_thread_axis axis) {
  return (wf_coordinate){wf_divisor_of(axis.stride), wf_divisor_of(axis.count)};
}

static void map_threads(wf_gpu_pass *pass, const wf_box *b, int threads) {
  wf_gpu_variant *variant = &pass->variant;
  int64_t width = wf_ceil_power(b->by_slice.count);
  wf_map_threads(pass, threads, threads / width, wf_slice_count(pass));
  pass->tiling.by_slice = coordinate_of(b->by_slice);
  pass->tiling.by_line = coordinate_of(b->by_line);
  pass->tiling.by_position = coordinate_of(b->by_position);
  variant->tiles.simple_map = b->by_slice.count == width && b->by_position.count * width == threads;
  variant->grid.slice_major =
      wf_reduces_each_tile(pass, b)
          ? b->slice_major
          : !variant->tiles.simple_map || b->by_position.stride < b->by_slice.stride;
}

bool wf_plan_tiles(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_tuning *tuning = planner->tuning;
  bool small = wf_is_small(planner, pass);
  if (wf_slice_length(pass) == 0) return false;
  // A small input takes smaller tiles, so that it reaches every processor. A large one takes
  // larger tiles only where its shape suits the usual ones badly.
  wf_box b = {.cost = INFINITY};
  int threads = 0;
  int64_t tile_bytes = 0;
  for (int factor = 1; factor <= (small ? 1 : 2) && b.cost > 1.2; factor++) {
    int block = wf_block_threads(planner, tuning->tile_threads * factor);
    int64_t available = planner->traits->shared_bytes - block * wf_min(wf_joined_bytes(pass), 32);
    int64_t capacity =
        wf_min((int64_t)tuning->tile_bytes * factor / (small ? 4 : 1), available / 1024 * 1024);
    if (capacity < 2048) break;
    wf_box found = wf_find_box(planner, pass, capacity, block);
    if (found.cost * 1.02 < b.cost) b = found, threads = block, tile_bytes = capacity;
  }
  if (threads == 0 || b.stretch.slices * b.lines * b.positions * wf_x_bytes(pass) * 16 <
                          wf_min(tile_bytes, wf_input_bytes(pass)))
    return false;
  if (!b.pieces) b.stretch.reduced_length[b.run_axis] = b.positions;

  wf_gpu_variant *variant = &pass->variant;
  int64_t slice_threads = b.by_position.count, length = pass->reduced[b.run_axis].length;
  variant->skeleton = WF_SKELETON_TILES;
  variant->shared.tile_bytes = (int)tile_bytes;
  variant->tiles.pieces = b.pieces;
  variant->grid.parts_first = !b.pieces;
  variant->tiles.dense_lines = b.pitch == wf_x_bytes(pass) && !b.pieces;
  variant->tiles.walks_tiles = !b.whole && !wf_maps(pass);
  variant->grid.fixed_map = !small;
  variant->loop.cascade = variant->tiles.walks_tiles && wf_rounds(pass);
  variant->loop.run_length = (int)b.run_length;
  variant->loop.ragged =
      small || b.positions % (slice_threads * b.run_length) != 0 || length % b.positions != 0
          ? WF_RAGGED_ANY
          : WF_RAGGED_NEVER;
  variant->tiles.full_strips = small || b.positions > slice_threads * b.run_length;
  variant->tiles.write_back = choose_write_back(planner, pass, &b);
  map_threads(pass, &b, threads);

  pass->tiling.slices = cut_of(b.stretch.whole_slices, b.stretch.slices);
  pass->groups =
      wf_slice_count(pass) / b.stretch.whole_slices * (int64_t)pass->tiling.slices.pieces.length;
  pass->tiling.pitch = (uint32_t)b.pitch;
  pass->tiling.piece_chunks = wf_divisor_of((b.stretch.bytes + 30) / 16);
  pass->tiling.first_byte = pass->operand[WF_OPERAND_X].base;
  pass->tiling.end_byte = pass->tiling.first_byte + extent_bytes(pass);
  int64_t units = cut_reduced_axes(pass, &b);
  int64_t held = b.run_length * wf_ceil_div(wf_position_bytes(pass), 4);
  int64_t registers =
      wf_max(40, 28 + held + (wf_x_bytes(pass) == 8 ? 8 : 0) + 2 * wf_state_words(pass));
  int64_t wanted = wf_filling_parts(planner, pass->groups, threads, registers, tile_bytes);
  pass->parts = wf_maps(pass) ? units : wf_choose_parts(planner, pass, wanted, units, WF_MAX_CHAIN);
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = 1;
  if (b.clustered) {
    pass->layout.cluster = (uint16_t)units;
    variant->shared.exchange_slots = (int)(units * b.by_slice.count);
  }
  wf_budget_registers(planner, pass, registers);
  return true;
}
