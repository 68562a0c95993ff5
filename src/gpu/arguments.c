// Lays out a kernel's arguments as gpu/kernels/addressing.h declares them.
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "gpu/pass.h"
#include "gpu/plan/planner.h"

wf_slots wf_slots_of(const wf_gpu_pass *pass) {
  wf_slots slots = {0};
  for (int operand = 0; operand < WF_GPU_OPERANDS; operand++)
    if (pass->operand[operand].used && operand != WF_OPERAND_INDEX)
      slots.operand[slots.count++] = operand;
  slots.buffer_count = slots.count;
  if (pass->operand[WF_OPERAND_INDEX].used) slots.operand[slots.count++] = WF_OPERAND_INDEX;
  return slots;
}

static bool is_segmented(const wf_gpu_pass *pass) { return pass->operand[WF_OPERAND_OFFSETS].used; }

int wf_walk_rank(const wf_gpu_pass *pass) {
  return pass->kept_rank + pass->reduced_rank + is_segmented(pass);
}

const wf_gpu_axis *wf_walk_axis_at(const wf_gpu_pass *pass, int i) {
  if (i < pass->kept_rank) return &pass->kept[i];
  return i - pass->kept_rank < pass->reduced_rank ? &pass->reduced[i - pass->kept_rank]
                                                  : &pass->segments;
}

static size_t axes_bytes(const wf_gpu_pass *pass) {
  return (size_t)wf_walk_rank(pass) * (sizeof(wf_divisor) + 8 * (size_t)wf_slots_of(pass).count);
}

// As the kernels' wf_walk_axes.
static void write_axes(const wf_gpu_pass *pass, uint64_t *words) {
  wf_slots slots = wf_slots_of(pass);
  for (int i = 0; i < wf_walk_rank(pass); i++) {
    const wf_gpu_axis *axis = wf_walk_axis_at(pass, i);
    wf_divisor size = wf_divisor_of(axis->length);
    memcpy(words, &size, sizeof size);
    words += sizeof size / 8;
    for (int slot = 0; slot < slots.count; slot++)
      *words++ = (uint64_t)axis->stride[slots.operand[slot]];
  }
}

// The arguments that only the pass's own skeleton has.
typedef struct {
  const void *data;
  size_t bytes;
} own_arguments;

static own_arguments own_arguments_of(const wf_gpu_pass *pass) {
  if (pass->variant.skeleton == WF_SKELETON_TILES)
    return (own_arguments){&pass->tiling, sizeof pass->tiling};
  if (wf_reads_keys(&pass->variant)) return (own_arguments){&pass->sorting, sizeof pass->sorting};
  if (wf_selects(&pass->variant)) return (own_arguments){&pass->selecting, sizeof pass->selecting};
  return (own_arguments){&pass->segmenting, is_segmented(pass) ? sizeof pass->segmenting : 0};
}

static size_t base_offset(const wf_gpu_pass *pass) {
  return sizeof(wf_layout) + own_arguments_of(pass).bytes;
}

static size_t axes_offset(const wf_gpu_pass *pass) {
  size_t bytes = base_offset(pass) + 8 * (size_t)wf_slots_of(pass).count;
  for (int i = 0; i < pass->fold_count; i++) bytes += (size_t)pass->folds[i].param_bytes;
  return bytes;
}

bool wf_bakes_axes(const wf_gpu_pass *pass, const wf_gpu_traits *traits) {
  return (int64_t)(axes_offset(pass) + axes_bytes(pass)) >
         wf_min(traits->max_argument_bytes, WF_MAX_ARGUMENT_BYTES);
}

wf_status wf_pack_pass(const wf_gpu_pass *pass, const wf_gpu_traits *traits,
                       wf_packed_pass *packed) {
  if (wf_slots_of(pass).buffer_count > WF_GPU_MAX_BUFFERS)
    return wf_fail(WF_UNSUPPORTED, "one kernel would take more than %d tensors",
                   WF_GPU_MAX_BUFFERS);
  bool baked = wf_bakes_axes(pass, traits);
  size_t bytes = axes_offset(pass) + (baked ? 0 : axes_bytes(pass));
  uint64_t *words = wf_calloc(1, bytes);
  if (!words) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a kernel's arguments");
  *packed = (wf_packed_pass){.dispatch = {.blocks = (uint32_t)pass->layout.blocks,
                                          .threads = (uint32_t)pass->variant.grid.threads,
                                          .cluster = pass->layout.cluster,
                                          .arguments = words,
                                          .argument_bytes = bytes},
                             .slots = wf_slots_of(pass),
                             .tiled = pass->variant.skeleton == WF_SKELETON_TILES,
                             .base_at = base_offset(pass),
                             .fold_count = pass->fold_count,
                             .output_count = pass->output_count};
  packed->params_at = packed->base_at + 8 * (size_t)packed->slots.count;

  memcpy(words, &pass->layout, sizeof pass->layout);
  memcpy(words + sizeof(wf_layout) / 8, own_arguments_of(pass).data, own_arguments_of(pass).bytes);
  for (int slot = 0; slot < packed->slots.count; slot++) {
    const wf_gpu_operand *operand = &pass->operand[packed->slots.operand[slot]];
    words[packed->base_at / 8 + (size_t)slot] = (uint64_t)operand->base;
    packed->workspace_slots |= (uint32_t)operand->in_workspace << slot;
    if (operand->is_bound) packed->slots.operand[slot] = operand->bound_to;
  }
  for (int i = 0; i < pass->fold_count; i++) {
    packed->params[i].offset = pass->folds[i].param_offset;
    packed->params[i].bytes = pass->folds[i].param_bytes;
  }
  if (!baked) write_axes(pass, words + axes_offset(pass) / 8);
  return WF_OK;
}

// Without addresses, any output in X's buffer may be X.
static bool writes_over_input(const wf_packed_pass *packed, bool has_addresses,
                              const wf_arguments *arguments) {
  uintptr_t input = (uintptr_t)arguments->data[WF_OPERAND_X];
  if (has_addresses) input += arguments->byte_offset[WF_OPERAND_X];
  for (int operand = WF_OPERAND_OUTPUT; operand < WF_OPERAND_OUTPUT + packed->output_count;
       operand++)
    if ((uintptr_t)arguments->data[operand] +
            (has_addresses ? arguments->byte_offset[operand] : 0) ==
        input)
      return true;
  return false;
}

void wf_bind_pass(const wf_packed_pass *packed, bool has_addresses, const wf_arguments *arguments,
                  const wf_launch *launch, uint64_t run_id, void *storage,
                  wf_gpu_dispatch *dispatch) {
  *dispatch = packed->dispatch;
  unsigned char *bytes = memcpy(storage, dispatch->arguments, dispatch->argument_bytes);
  dispatch->arguments = storage;
  dispatch->buffer_count = packed->slots.buffer_count;
  ((wf_layout *)storage)->run_id = run_id;

  // Kernels take alignment from offsets alone, so a buffer must itself be aligned.
  int64_t *base = (int64_t *)(bytes + packed->base_at);
  for (int slot = 0; slot < packed->slots.buffer_count; slot++) {
    int operand = packed->slots.operand[slot];
    bool in_workspace = packed->workspace_slots >> slot & 1;
    void *data = in_workspace ? launch->workspace : arguments->data[operand];
    size_t excess = has_addresses ? (uintptr_t)data % 16 : 0;
    int64_t offset =
        (int64_t)((in_workspace ? launch->workspace_offset : arguments->byte_offset[operand]) +
                  excess);
    dispatch->buffers[slot] = excess ? (char *)data - excess : data;
    base[slot] += offset;
    if (operand == WF_OPERAND_X && packed->tiled) {
      wf_tiling *tiling = (wf_tiling *)(bytes + sizeof(wf_layout));
      tiling->first_byte += offset;
      tiling->end_byte += offset;
      tiling->in_place = writes_over_input(packed, has_addresses, arguments);
    }
  }
  unsigned char *params = bytes + packed->params_at;
  for (int i = 0; i < packed->fold_count; params += packed->params[i++].bytes)
    if (packed->params[i].offset != WF_NO_PARAMS)
      memcpy(params, arguments->params + packed->params[i].offset, (size_t)packed->params[i].bytes);
}
