// Microkernels for the exact norms and their gradients along rows, in f32. They are plain loops
// over the fold's own functions, so they give its bits, and the compiler vectorises them.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_NORMS
#include "cpu/exact/kernels.h"
#include "cpu/isa_name.h"
#include "cpu/plan/tuning.h"

enum { WAYS = 8, DEPTH = 32 }; // a 64-bit sum has room for this many products

typedef struct {
  _Alignas(64) wf_f32 values[WF_CPU_TILE_BYTES / 4 + WAYS];
  _Alignas(64) wf_f32 gradients[WF_CPU_TILE_BYTES / 8 + WAYS]; // two inputs halve a tile
} scratch;
WF_CPU_FITS_SCRATCH(scratch);

// An input that is absent points to x, and its values are not used.
typedef struct {
  const wf_f32 *x, *y, *z, *w;
  int width;
} row;

WF_FN wf_f32 *row_in(wf_cpu_rows rows, int number, const wf_f32 *otherwise) {
  return rows.data ? (wf_f32 *)rows.data + wf_cpu_offset(rows.rows, number) : (wf_f32 *)otherwise;
}

WF_FN row row_of(const wf_cpu_panel *panel, int number) {
  const wf_f32 *x = (const wf_f32 *)panel->x + wf_cpu_offset(panel->rows, number);
  return (row){x, row_in(panel->bias, number, x), row_in(panel->third, number, x),
               row_in(panel->fourth, number, x), panel->width};
}

#define WF_RUN_LENGTH 1
#define WF_INDEX_T WF_T_U64
#define WF_X_T WF_T_F32
#define WF_Y_T WF_T_F32
#define WF_Z_T WF_T_F32
#define WF_KEEP_FOLD
#define WF_ITEM exact_norm_item
#define WF_RUN exact_norm_run
#include "fold/inputs.h"

#define WF_VARIANT 0
#include "cpu/exact/vector/norms_instance.h"
#define WF_VARIANT 1
#include "cpu/exact/vector/norms_instance.h"
#define WF_VARIANT 2
#include "cpu/exact/vector/norms_instance.h"
#define WF_VARIANT 4
#include "cpu/exact/vector/norms_instance.h"
#define WF_VARIANT 5
#include "cpu/exact/vector/norms_instance.h"
#define WF_VARIANT 6
#include "cpu/exact/vector/norms_instance.h"

#define USE_IF(is_kept, number)                       \
  if ((is_kept) && fold->kernel->variant == (number)) \
    fold->microkernel = exact_norm_microkernel_##number();

void WF_ISA_NAME(find_exact_norms)(wf_cpu_fold *fold) {
// Built for size, nothing is vectorised, so the fold's kernel does as well.
#if defined(WF_HOST_COMPACT) && defined(__OPTIMIZE__)
  return;
#endif
  USE_IF(WF_KEEPS(rms_norm) || WF_KEEPS(normalize), 0)
  USE_IF(WF_KEEPS(rms_norm), 1)
  USE_IF(WF_CPU_KEEPS_RMS_BACKWARD, 2)
  USE_IF(WF_KEEPS(layer_norm), 4)
  USE_IF(WF_KEEPS(layer_norm), 5)
  USE_IF(WF_KEEPS(layer_norm_backward), 6)
}

#endif
