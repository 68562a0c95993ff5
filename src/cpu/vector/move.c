// Copies between strided memory and a tile.
#include <string.h>

#include "cpu/vector/declared.h"

#define INLINE static inline __attribute__((always_inline))

INLINE void move_elements(const wf_cpu_move *move, size_t size, bool inward) {
  const wf_cpu_span columns = move->columns;
  for (int row = 0; row < move->rows.count; row++) {
    char *memory =
        move->memory + wf_cpu_offset(move->rows.offsets, move->rows.first + row) * (int64_t)size;
    char *tile = move->tile + (size_t)row * move->pitch * size;
    for (int i = 0; i < columns.count; i++, tile += size) {
      char *at = memory + wf_cpu_offset(columns.offsets, columns.first + i) * (int64_t)size;
      memcpy(inward ? tile : at, inward ? at : tile, size);
    }
  }
}

INLINE void move_any(const wf_cpu_move *move, bool inward) {
  switch (move->size) {
  case 1: move_elements(move, 1, inward); break;
  case 2: move_elements(move, 2, inward); break;
  case 4: move_elements(move, 4, inward); break;
  case 8: move_elements(move, 8, inward); break;
  default: move_elements(move, 16, inward);
  }
}

void WF_ISA_NAME(gather)(const wf_cpu_move *move) { move_any(move, true); }
void WF_ISA_NAME(scatter)(const wf_cpu_move *move) { move_any(move, false); }
