// The routines that are compiled once for each instruction set.
#ifndef WF_CPU_VECTOR_ROUTINES_H
#define WF_CPU_VECTOR_ROUTINES_H

#include "cpu/vector/microkernel.h"

// Some of the positions along one side of a panel.
typedef struct wf_cpu_span {
  wf_cpu_offsets offsets;
  int first, count;
  int run; // positions lie side by side in runs of this many, from position 0 on
} wf_cpu_span;

// Tile element [row * pitch + column] is memory[rows[row] + columns[column]].
typedef struct wf_cpu_move {
  char *memory, *tile;
  const char *end;      // of the tensor: reads may stray up to here
  int64_t column_reach; // no column's offset is greater
  ptrdiff_t ahead;      // as in wf_cpu_panel
  int size, pitch;
  wf_cpu_span rows, columns;
} wf_cpu_move;

typedef struct wf_cpu_replacement {
  wf_cpu_rows tile; // may be where the panel lies
  int32_t *counts;
  bool skips_nan, repeats_first;
} wf_cpu_replacement;

typedef struct wf_cpu_routines {
  // As C converts, but a float is rounded once and a complex number may lose its imaginary part.
  void (*convert)(void *to, wf_dtype to_type, const void *from, wf_dtype from_type, size_t count);
  // Clears the flags of the NaNs among `count` values of a value type.
  void (*drop_nans)(uint8_t *flags, const void *values, wf_dtype type, size_t count);
  // Moves a panel to a tile, with stand-ins for the elements that are left out, and counts the
  // rest.
  void (*replace_left_out)(const wf_cpu_fold *fold, wf_cpu_panel *panel,
                           const wf_cpu_replacement *r);
  // May write up to WF_CPU_EXTRA_BYTES bytes past the tile's last row, and in the padding of any
  // row.
  void (*gather)(const wf_cpu_move *move);
  void (*scatter)(const wf_cpu_move *move);
  // Fills in fold->microkernel, if there is one for these types. `output` is that of a map. The
  // caller has set `has_mask_or_bias`.
  void (*find_microkernel)(wf_cpu_fold *fold, wf_dtype input, wf_dtype output);
  // For keys and positions of 32 bits; for positions of 64; and for both of 64.
  const struct wf_cpu_selector *selectors[3];
} wf_cpu_routines;

#endif
