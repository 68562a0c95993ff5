// Microkernels for the folds that one element decides: min, max, their absolute and arg forms, any,
// all and the largest magnitude. They take rows or columns of any real type.
//
// Elements are not widened: each becomes a signed key of its own size (keys.h), so one integer
// maximum serves every type and order, and a vector holds as many elements as memory does. The
// fold's kernel is then shown the winning element alone.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXTREMA
#include "cpu/vector/bands.h"
#include "cpu/vector/keys.h"
#include "fold/variants.h"

typedef struct {
  _Alignas(LINE) char values[WF_CPU_MAX_COLUMNS * 8];
  wf_u64 index[WF_CPU_MAX_COLUMNS];
  union {
    char notes[WF_CPU_MAX_COLUMNS * 8];   // in which row each column's best was found
    char widened[WF_CPU_MAX_COLUMNS * 8]; // then: the values, in the type that the kernel takes
  };
} extrema;
WF_CPU_FITS_SCRATCH(extrema);

#include "cpu/vector/extrema_columns.h"
#include "cpu/vector/extrema_rows.h"

WF_FN void find_ordered(const wf_cpu_fold *fold, const wf_cpu_panel *given, extrema *w, int size,
                        ordering order, bool indexed) {
  wf_cpu_panel panel = *given;
  int mode = fold->microkernel.mode;
  key_transform k = transform_for(fold->microkernel.input, mode, size, order);
  if (indexed && panel.along_rows) {
    where_in_rows(&panel, w, mode & LATEST, k, size, order);
  } else if (indexed) {
    where_in_columns(&panel, w, mode & LATEST, k, size, order);
  } else if (WF_CPU_KEEPS_EXTRA_LOOPS && panel.is_ragged) {
    best_of_ragged_rows(&panel, w->values, k, size, order);
  } else if (panel.along_rows) {
    best_of_rows(&panel, w->values, k, size, order);
  } else {
    const char *rows[WF_CPU_MAX_ROWS];
    for (int band = 0, listed = 0; band < bands_of(&panel); band++)
      listed += find_band(&panel, band, size, rows + listed);
    best_of_columns(&panel, rows, w->values, NULL, false, NULL, k, size, order);
  }
  for (int at = 0; at < lanes_of(&panel) * size; at += VECTOR_BYTES)
    store(w->values + at, value_of(load(w->values + at), k, size, order));
}

WF_FN void find_sized(const wf_cpu_fold *fold, const wf_cpu_panel *panel, extrema *w, int size) {
  wf_dtype type = fold->microkernel.input;
  bool indexed = WF_CPU_KEEPS_ARGS && fold->kind == WF_FOLD_ARG;
  if (size > 1 && (WF_T_IS_FLOAT(type) || !WF_KEEPS_INTEGERS))
    indexed ? find_ordered(fold, panel, w, size, TIED_FLOATS, true)
            : find_ordered(fold, panel, w, size, FLOATS, false);
  else if (size == 1 && type == WF_BOOL && indexed)
    find_ordered(fold, panel, w, size, BOOLEANS, true);
  else if (WF_T_IS_SIGNED(type) && fold->microkernel.mode & BY_MAGNITUDE &&
           fold->kind != WF_FOLD_NONZERO)
    find_ordered(fold, panel, w, size, MAGNITUDES, false);
  else
    indexed ? find_ordered(fold, panel, w, size, INTEGERS, true)
            : find_ordered(fold, panel, w, size, INTEGERS, false);
}

static void find_in_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, extrema *w) {
  const int size = WF_T_BYTES(fold->microkernel.input);
  if (size == 1 && WF_KEEPS_INTEGERS) find_sized(fold, panel, w, 1);
  if (size == 2) find_sized(fold, panel, w, 2);
  if (size == 4) find_sized(fold, panel, w, 4);
  if (size == 8 && WF_KEEPS_F64) find_sized(fold, panel, w, 8);
  const int lanes = fold->kind == WF_FOLD_ARG ? lanes_of(panel) : 0;
  for (int i = 0; i < lanes; i += VECTOR_BYTES / 8) {
    vu64 index = (vu64)load(w->index + i) + panel->index;
    store(w->index + i,
          (vec)(panel->along_rows ? index : index + (vu64)load(panel->lane_index + i)));
  }
}

static bool has_empty_lanes(const wf_cpu_panel *panel) {
  int empty = 0;
  for (int i = 0; WF_CPU_KEEPS_EXTRA_LOOPS && panel->counts && i < lanes_of(panel); i++)
    empty |= panel->counts[i] == 0;
  return empty;
}

// The identities of these folds are all zeros.
static void clear_empty_lanes(const wf_cpu_kernel *kernel, const wf_cpu_panel *panel,
                              char *blocks) {
  for (const wf_cpu_field *f = kernel->fields; f < kernel->fields + kernel->field_count; f++)
    for (int lane = 0; lane < lanes_of(panel); lane++) {
      char *row = blocks + (size_t)lane / WF_CPU_LANES * kernel->block_bytes + f->in_block;
      if (f->size == 4) ((wf_u32 *)row)[lane % WF_CPU_LANES] &= 0u - (panel->counts[lane] != 0);
      if (f->size == 8)
        ((wf_u64 *)row)[lane % WF_CPU_LANES] &= 0 - (wf_u64)(panel->counts[lane] != 0);
    }
}

// A stand-in loses to every element but its equal, and then the position found may be its own.
WF_FN bool has_doubtful_index(const wf_cpu_panel *panel, const char *values, int size) {
  int doubtful = 0;
  for (int i = 0; i < lanes_of(panel); i++)
    doubtful |= (panel->counts[i] != 0) & (panel->counts[i] != length_of(panel)) &
                (memcmp(values + (ptrdiff_t)i * size, &panel->stand_in, (size_t)size) == 0);
  return doubtful;
}

static bool is_trusted(const wf_cpu_fold *fold, const wf_cpu_panel *panel, const extrema *w) {
  if (!WF_CPU_KEEPS_EXTRA_LOOPS || fold->kind != WF_FOLD_ARG || !panel->counts) return true;
  switch (WF_T_BYTES(fold->microkernel.input)) {
  case 1: return !has_doubtful_index(panel, w->values, 1);
  case 2: return !has_doubtful_index(panel, w->values, 2);
  case 4: return !has_doubtful_index(panel, w->values, 4);
  default: return !has_doubtful_index(panel, w->values, 8);
  }
}

static bool fold_extrema(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  extrema *w = panel->scratch;
  find_in_panel(fold, panel, w);
  if (!is_trusted(fold, panel, w)) return false;
  wf_dtype type = fold->microkernel.input, shown = (wf_dtype)fold->kernel->input[0];
  int count = (lanes_of(panel) + WF_CPU_LANES - 1) / WF_CPU_LANES;
  if (shown != type)
    WF_ISA_NAME(convert)(w->widened, shown, w->values, type, (size_t)count * WF_CPU_LANES);
  fold->kernel->start(blocks, count, shown != type ? w->widened : w->values, w->index,
                      panel->params);
  if ((fold->kind == WF_FOLD_ARG || fold->kind == WF_FOLD_EXTREMUM) && has_empty_lanes(panel))
    clear_empty_lanes(fold->kernel, panel, blocks);
  return true;
}

// The `initial` of an integer min or max is by default the far end of the input's type.
static bool initial_may_win(const wf_cpu_fold *fold, const wf_params *params) {
  wf_dtype type = fold->microkernel.input;
  if (!params->given || WF_T_IS_FLOAT(type)) return params->given;
  const int size = WF_T_BYTES(type), mode = fold->microkernel.mode;
  const bool is_signed = WF_T_IS_SIGNED(type) && !(mode & BY_MAGNITUDE);
  wf_u64 greatest = type == WF_BOOL ? 1 : top_bit(size) - 1 + (is_signed ? 0 : top_bit(size));
  wf_u64 far_end = mode & LEAST ? greatest : is_signed ? ~greatest : 0;
  return params->real != (size == 8 ? far_end : (wf_u32)far_end);
}

WF_FN void unify_nans(char *values, int lanes, wf_dtype type, int size) {
  const wf_u64 top = top_bit(size), unit = (wf_u64)1 << fraction_bits_of(type),
               infinity = infinity_of(type);
  for (int at = 0; at < lanes * size; at += VECTOR_BYTES) {
    vec x = load(values + at);
    store(values + at, choose_if_greater(x & splat(top - 1, size), splat(infinity, size),
                                         splat(infinity + unit / 2, size), x, size));
  }
}

static bool finalize_extremum(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                              wf_dtype type) {
  const wf_dtype input = fold->microkernel.input;
  const int size = WF_T_BYTES(input), lanes = lanes_of(panel);
  const bool loses_sign = WF_T_IS_SIGNED(input) && fold->microkernel.mode & BY_MAGNITUDE;
  const wf_dtype found = loses_sign ? wf_unsigned_of_size((size_t)size) : input;
  if (wf_cpu_loadable_dtype(type) != found || initial_may_win(fold, panel->params) ||
      has_empty_lanes(panel))
    return false;
  extrema *w = panel->scratch;
  find_in_panel(fold, panel, w);
  if (WF_T_IS_FLOAT(found))
    size == 2   ? unify_nans(w->values, lanes, found, 2)
    : size == 4 ? unify_nans(w->values, lanes, found, 4)
                : unify_nans(w->values, lanes, found, 8);
  WF_ISA_NAME(convert)(results, type, w->values, found == WF_BOOL ? WF_U8 : found, (size_t)lanes);
  return true;
}

static bool finalize_arg(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                         wf_dtype type) {
  extrema *w = panel->scratch;
  find_in_panel(fold, panel, w);
  if (!is_trusted(fold, panel, w)) return false;
  for (int i = 0; WF_CPU_KEEPS_EXTRA_LOOPS && panel->counts && i < lanes_of(panel); i++)
    w->index[i] |= 0 - (wf_u64)(panel->counts[i] == 0);
  WF_ISA_NAME(convert)(results, type, w->index, WF_I64, (size_t)lanes_of(panel));
  return true;
}

static bool finalize_nonzero(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *results,
                             wf_dtype type) {
  if (type != WF_BOOL) return false;
  extrema *w = panel->scratch;
  find_in_panel(fold, panel, w);
  WF_ISA_NAME(convert)
  (results, type, w->values, wf_unsigned_of_size(WF_T_BYTES(fold->microkernel.input)),
   (size_t)lanes_of(panel));
  return true;
}

void WF_ISA_NAME(find_extrema)(wf_cpu_fold *fold, wf_dtype input) {
  int variant = fold->kernel->variant, mode;
  switch (fold->kind) {
  case WF_FOLD_EXTREMUM:
  case WF_FOLD_ARG:
    mode = NAN_WINS | (variant & WF_PICK_MIN ? LEAST : 0) |
           (variant & WF_PICK_ABS ? BY_MAGNITUDE : 0) |
           (fold->kind == WF_FOLD_ARG && variant & WF_PICK_LAST ? LATEST : 0);
    break;
  case WF_FOLD_NONZERO:
    if (variant == WF_NONZERO_COUNT) return;
    mode = BY_MAGNITUDE | (variant == WF_NONZERO_ALL ? LEAST : 0);
    break;
  case WF_FOLD_BITWISE:
    if (input != WF_BOOL || variant == WF_BITS_XOR) return;
    mode = variant == WF_BITS_AND ? LEAST : 0;
    break;
  case WF_FOLD_PRODUCT:
    if (input != WF_BOOL) return;
    mode = LEAST;
    break;
  case WF_FOLD_NORM:
    if (variant != WF_NORM_LARGEST) return;
    mode = NAN_WINS | BY_MAGNITUDE;
    break;
  default: return;
  }
  fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_extrema, .mode = mode};
  if (fold->kind == WF_FOLD_EXTREMUM) fold->microkernel.finalize = finalize_extremum;
  fold->microkernel.takes_ragged = fold->kind == WF_FOLD_EXTREMUM;
  if (fold->kind == WF_FOLD_ARG) fold->microkernel.finalize = finalize_arg;
  if (fold->kind == WF_FOLD_NONZERO) fold->microkernel.finalize = finalize_nonzero;
}

#endif
