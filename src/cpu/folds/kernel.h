// What the CPU back end needs of a fold. loops.h makes it from the fold's source.
//
// States live in blocks of WF_CPU_LANES, with an array for each field, so that a loop over the
// lanes of a block becomes a few vector instructions.
#ifndef WF_CPU_FOLDS_KERNEL_H
#define WF_CPU_FOLDS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For Windows, gcc spills wide vectors as if the stack were aligned for them, which it is not. The
// assembler is told to take these moves for the ones that need no alignment.
#if defined(_WIN32) && defined(__AVX__) && !defined(__clang__)
#define WF_CPU_ASSEMBLE_AS(aligned, any) \
  __asm__(".macro " #aligned " operands:vararg\n" #any " \\operands\n.endm");
WF_CPU_ASSEMBLE_AS(vmovaps, vmovups)
WF_CPU_ASSEMBLE_AS(vmovapd, vmovupd)
WF_CPU_ASSEMBLE_AS(vmovdqa, vmovdqu)
WF_CPU_ASSEMBLE_AS(vmovdqa32, vmovdqu32)
WF_CPU_ASSEMBLE_AS(vmovdqa64, vmovdqu64)
#endif

#define WF_CPU_LANES 16
// A lane takes this many steps at most before its state is merged, which bounds rounding errors.
#define WF_CPU_CHAIN 16

// Where the positions along one side of a panel lie, in elements.
typedef struct wf_cpu_offsets {
  const int64_t *table; // NULL if they are evenly spaced
  int64_t stride;
} wf_cpu_offsets;

static inline int64_t wf_cpu_offset(wf_cpu_offsets offsets, int64_t i) {
  return offsets.table ? offsets.table[i] : i * offsets.stride;
}

// Lane l of block b takes, at step s, the element at b * block_stride + steps[s] + l.
typedef struct wf_cpu_view {
  const void *data;
  wf_cpu_offsets steps;
  int64_t block_stride;
} wf_cpu_view;

typedef struct wf_cpu_batch {
  int blocks, steps;   // at least 1
  wf_cpu_view x, y, z; // in the kernel's `input` types; an absent one is zeros
  wf_cpu_view valid;   // a byte a position, non-zero where it counts; NULL data if all do
  wf_cpu_view index;   // u64: the index of lane l of block b, to which steps[s] is added
  ptrdiff_t ahead;     // bytes from an element of x to the memory that is worth prefetching, or 0
  const void *params;
  wf_cpu_view w; // since version 2. As x, y and z
} wf_cpu_batch;

// `count` values of `size` bytes in a state, which a block holds as [count][WF_CPU_LANES].
typedef struct wf_cpu_field {
  const char *name;
  uint32_t size, count;
  uint32_t in_state, in_block; // byte offsets
} wf_cpu_field;

// A parameter that may differ from slice to slice. A block holds its value for each lane, which the
// back end writes and the kernel only reads.
typedef struct wf_cpu_argument {
  int number, type;             // as in WF_SLICE_ARGUMENTS
  uint32_t in_params, in_block; // byte offsets
} wf_cpu_argument;

// A state for each key below `keys`, laid out as tables.h says.
#define WF_CPU_KEYED_CHAIN 32
typedef struct wf_cpu_state_table {
  void *entries;
  uint32_t keys;
  bool rounds; // else a chain may have any length, and steps are not counted
} wf_cpu_state_table;

// Neighbouring positions of one slice.
typedef struct wf_cpu_row {
  int count;
  const void *input[3]; // NULL for one that is absent
  uint64_t index, index_step;
  const uint32_t *keys; // for a table. A position whose key is beyond it is left out
  const uint8_t *valid; // for a scan, as in a batch
  bool exclusive;
} wf_cpu_row;

// Users' precompiled folds contain this struct and the ones above, so fields are only ever
// appended.
typedef struct wf_cpu_kernel {
  int variant, accumulator; // WF_VARIANT and WF_ACC_T
  int input[3];             // the value types that X, Y and Z are converted to
  uint32_t state_bytes, block_bytes;
  int field_count;
  const wf_cpu_field *fields;
  uint32_t scale_offset; // unused: `arguments` has replaced it

  void (*clear)(void *blocks, int count, const void *params);
  // Sets each lane to the fold of its elements.
  void (*accumulate)(void *blocks, const wf_cpu_batch *batch);
  void (*merge)(void *blocks, const void *others, int count, const void *params);
  // Writes a value for each lane and returns their wf_dtype, a value type. `complex` asks for
  // the imaginary parts too, if the fold has any.
  int (*finish)(void *values, const void *blocks, int count, const void *params, int output,
                bool complex);
  // Folds that one element can decide. Sets each lane to the state of its own x and index alone.
  void (*start)(void *blocks, int count, const void *x, const uint64_t *index, const void *params);
  // Folds that map only. Writes output k of each position of the batch where values[k] says.
  void (*map)(const wf_cpu_view *values, const void *blocks, const wf_cpu_batch *batch);

  // Since version 2.
  int (*map_type)(int output); // the wf_dtype in which `map` writes it: a real value type
  int map_outputs;
  int w_input; // as `input`, for W
  int argument_count;
  const wf_cpu_argument *arguments;
  // Optional. `read_table` sets `count` lanes to the states of the keys from `first` on.
  uint32_t entry_bytes;
  void (*clear_table)(wf_cpu_state_table table, const void *params);
  void (*step_by_keys)(wf_cpu_state_table table, const wf_cpu_row *run, const void *params);
  void (*read_table)(void *blocks, wf_cpu_state_table table, uint32_t first, int count,
                     const void *params);
  // Optional. Scans a row on from the state in the block's first lane, which it replaces with the
  // fold of that row. Writes real results, unless `values` is NULL, and returns their type.
  int (*scan_row)(void *values, void *block, const wf_cpu_row *row, const void *params);
} wf_cpu_kernel;

// What wf_fold_source.precompiled points to. The version rises when a struct of this file grows.
#define WF_CPU_KERNEL_VERSION 2
typedef struct wf_cpu_compiled_fold {
  uint32_t version;
  uint64_t hash;                       // of the fold's source
  const wf_cpu_kernel *const *kernels; // ends with NULL
} wf_cpu_compiled_fold;

#endif
