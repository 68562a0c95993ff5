// A fold as the CPU runs it: its kernel, which can do everything, and perhaps a microkernel, which
// does the common cases faster and leaves the same kind of state.
#ifndef WF_CPU_VECTOR_MICROKERNEL_H
#define WF_CPU_VECTOR_MICROKERNEL_H

#include <warpfold.h>

#include "cpu/folds/kernel.h"
#include "fold/dtype.h"

#define WF_CPU_MAX_COLUMNS 2048 // of a panel whose columns are folded
#define WF_CPU_MAX_ROWS 128     // of any panel
#define WF_CPU_BAND_ROWS 8      // whose columns are read side by side
#define WF_CPU_ROWS_AHEAD 4     // of a prefetch, as a panel of columns is copied
#define WF_CPU_LINE_BYTES 64    // of the cache; loops take one at a time, and prefetch once for it
#define WF_CPU_EXTRA_BYTES 256  // readable bytes after the last element of a panel
#define WF_CPU_FUSED_BYTES 131072 // the most that `fold_and_map` may keep

// A microkernel's arrays are too large for a small thread's stack. It lays them out as one struct,
// in scratch that is aligned to 64 bytes and holds nothing from call to call.
#define WF_CPU_KERNEL_SCRATCH_BYTES (72 << 10)
#define WF_CPU_FITS_SCRATCH(type) \
  _Static_assert(sizeof(type) <= WF_CPU_KERNEL_SCRATCH_BYTES, #type " must fit the scratch")

extern const int64_t wf_cpu_zeros_then_ones[32]; // from which masks of lanes are loaded

// Rows of elements that lie side by side.
typedef struct wf_cpu_rows {
  char *data;
  wf_cpu_offsets rows;
} wf_cpu_rows;

// Fetches the `bytes` that start `ahead` bytes past `row`. Always inline, or gcc drops the call as
// one that has no effect.
static inline __attribute__((always_inline)) void wf_cpu_prefetch_run(const char *row, int bytes,
                                                                      ptrdiff_t ahead) {
  const uintptr_t first = (uintptr_t)row + (uintptr_t)ahead;
  for (uintptr_t at = first - first % WF_CPU_LINE_BYTES; at < first + (size_t)bytes;
       at += WF_CPU_LINE_BYTES)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
    __builtin_prefetch((const void *)at, 0, 2);
}

// What a microkernel folds. The results of a map go to rows of the same shape and type.
typedef struct wf_cpu_panel {
  const char *x;
  wf_cpu_offsets rows;
  int width, height;
  bool along_rows;       // each row goes to a lane, and is at least 64 bytes; else each column does
  bool is_ragged;        // along rows: each is as long as its count, and `width` is the greatest
  const int32_t *counts; // for whole blocks of lanes, the elements that count; NULL if all do
  uint64_t stand_in;     // the bits that stand in the place of the others
  ptrdiff_t ahead;       // bytes from an element to the memory that is worth prefetching, or 0
  int rows_ahead;       // if not 0, columns are read in order, and prefetched this far: see bands.h
  ptrdiff_t next_panel; // in bytes, where that prefetch goes on after the last row
  // An element's index is index + row_index[row] + column_index[column].
  uint64_t index;
  wf_cpu_offsets row_index, column_index;
  const int64_t *lane_index; // unless along rows: column_index as an array of whole blocks
  const uint8_t *order;      // if row_index has a table: the rows by rising index
  const void *params;
  void *scratch; // of WF_CPU_KERNEL_SCRATCH_BYTES
  // Only if the microkernel `has_mask_or_bias`, and each may be absent: Y, a flag for what counts,
  // and Z in a tile of its own. One that `takes_all_inputs` gets Y, Z and W, wherever they lie.
  wf_cpu_rows bias, valid, third, fourth;
  void *states;  // where a norm's `fold_and_map` also leaves them, for the statistics; or NULL
  void *sums[2]; // a row for each kind of wf_problem.sums, which a map adds to; or NULL
} wf_cpu_panel;

// Microkernels load the integers, f32, f64 and these two. Other floats are converted to f32 first.
static inline bool wf_cpu_is_half(wf_dtype type) { return type == WF_F16 || type == WF_BF16; }

static inline wf_dtype wf_cpu_loadable_dtype(wf_dtype type) {
  return wf_is_narrow_float(type) && !wf_cpu_is_half(type) ? WF_F32 : type;
}

typedef struct wf_cpu_fold wf_cpu_fold;

typedef struct wf_cpu_microkernel {
  wf_dtype input; // what X is converted to; WF_NO_DTYPE where there is no microkernel
  // Sets the lanes to the folds of the panel, or returns false to leave it to the kernel. The
  // rest of the last block may get any contents.
  bool (*fold)(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks);
  // Optional, for a panel of whole slices. Writes their results as `type`, side by side and with
  // no state between, or returns false to leave them to `fold`.
  bool (*finalize)(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                   wf_dtype type);
  // For folds that map, each optional, and false likewise leaves the panel to the kernel.
  // `fold_and_map` takes whole slices, and needs of the blocks only their arguments; `kept` has
  // room for an accumulator for each element of a row, or of the panel if not along rows, with rows
  // padded to whole blocks.
  bool (*map)(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
              const wf_cpu_rows *out);
  bool (*fold_and_map)(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const void *blocks,
                       const wf_cpu_rows *out, void *kept);
  bool has_mask_or_bias; // then it needs its panel in a tile, which it overwrites
  bool takes_stand_ins;  // in the place of what is left out: see stand_ins.c
  bool needs_first;      // as the stand-in, the first element that counts
  bool takes_ragged;     // panels
  // Such a one takes rows alone, and no mask. It reads Y as `input`, and Z and W as `side`, and
  // writes all of the map's outputs, for which `out` is an array.
  bool takes_all_inputs;
  wf_dtype side;

  int mode; // for its own use: what to compute
} wf_cpu_microkernel;

struct wf_cpu_fold {
  const wf_cpu_kernel *kernel;
  wf_cpu_microkernel microkernel;
  int kind; // wf_fold_kind
  int first_output, outputs, param_offset;
  bool indexed, associative;
  size_t offset; // the block sizes of the folds before it, added up
};

#endif
