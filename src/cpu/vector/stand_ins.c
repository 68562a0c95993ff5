// A mask or skip_nan, for microkernels that know neither. The panel is copied into a tile with a
// stand-in for each element that is left out: a value that does not change the result, such as 0
// in a sum. That is one more pass over data that is in cache, in the elements' own size.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXTRA_LOOPS
#include "cpu/vector/integers.h"
#include "cpu/vector/keys.h"
#include "fold/variants.h"

typedef struct {
  _Alignas(LINE) char stand_ins[WF_CPU_MAX_COLUMNS * 8]; // for each column
  char left_out[WF_CPU_MAX_COLUMNS * 8];                 // how many, in lanes of the same size
} column_notes;
WF_CPU_FITS_SCRATCH(column_notes);

// What decides whether an element counts. Without skip_nan, `magnitude` is 0.
typedef struct {
  vec magnitude, infinity;
} nan_test;

// The element that loses to every other.
static wf_u64 worst_of(wf_dtype type, int variant) {
  const wf_u64 top = top_bit(WF_T_BYTES(type));
  const bool least = variant & WF_PICK_MIN, by_magnitude = variant & WF_PICK_ABS;
  if (by_magnitude && !least) return 0;
  if (WF_T_IS_FLOAT(type)) return infinity_of(type) | (least ? 0 : top);
  if (WF_T_IS_SIGNED(type)) return least && !by_magnitude ? top - 1 : top;
  return least ? top - 1 + top : 0; // for bools too: the loops report true as all ones
}

static wf_u64 stand_in_for(const wf_cpu_fold *fold) {
  const wf_dtype type = fold->microkernel.input;
  const int variant = fold->kernel->variant;
  const wf_u64 one = WF_T_IS_FLOAT(type) ? infinity_of(type) >> 1 & infinity_of(type) : 1;
  switch (fold->kind) {
  case WF_FOLD_EXTREMUM:
  case WF_FOLD_ARG: return worst_of(type, variant);
  case WF_FOLD_PRODUCT: return one;
  case WF_FOLD_NONZERO: return variant == WF_NONZERO_ALL ? one : 0;
  case WF_FOLD_BITWISE: return variant != WF_BITS_AND ? 0 : type == WF_BOOL ? 1 : ~(wf_u64)0;
  default: return 0;
  }
}

// Ones in the lanes of `x`, which is from byte `at` of a row, that are left out.
WF_FN vec left_out(vec x, const char *flags, ptrdiff_t at, nan_test nans, int size) {
  vec out = size > 1 ? greater(x & nans.magnitude, nans.infinity, size) : (vec){0};
  return flags ? out | cleared_flags(flags + (size_t)at / (size_t)size, size) : out;
}

WF_FN wf_u64 first_that_counts(const char *row, const char *flags, int bytes, nan_test nans,
                               int size) {
  wf_u64 first = 0;
  for (int at = 0; at < bytes; at += VECTOR_BYTES) {
    const wf_u64 kept = byte_bits(~left_out(load(row + at), flags, at, nans, size));
    if (!kept) continue;
    at += __builtin_ctzll(kept);
    if (at < bytes) memcpy(&first, row + at, (size_t)size);
    break;
  }
  return first;
}

// Bytes past a row's end are copied as they are, since in a tile they belong to the next row.
WF_FN void replace_in_rows(const wf_cpu_panel *panel, const wf_cpu_replacement *r, vec stand_in,
                           nan_test nans, int size) {
  const int bytes = panel->width * size, last = (bytes - 1) / VECTOR_BYTES * VECTOR_BYTES;
  const vec within = ~load(ones_after(bytes - last));
  for (int row = 0; row < panel->height; row++) {
    const char *from = row_of(panel, row, size), *flags = row_if_any(panel->valid, row, WF_BOOL);
    char *to = r->tile.data + wf_cpu_offset(r->tile.rows, row) * size;
    if (r->repeats_first) stand_in = splat(first_that_counts(from, flags, bytes, nans, size), size);
    vec total = {0};
    for (int at = 0; at < last;) {
      vec some = {0}; // bytes that are left out
      for (int end = last - at < 128 * VECTOR_BYTES ? last : at + 128 * VECTOR_BYTES; at < end;
           at += VECTOR_BYTES) {
        prefetch(from + at, panel->ahead);
        const vec x = load(from + at), out = left_out(x, flags, at, nans, size);
        store(to + at, choose(out, stand_in, x));
        some = subtract(some, out, 1);
      }
      total = carry(total, split(some, 1), 1);
    }
    const vec x = load(from + last), out = left_out(x, flags, last, nans, size) & within;
    store(to + last, choose(out, stand_in, x));
    total = carry(total, split(out & splat(1, 1), 1), 1);
    r->counts[row] = panel->width - (int)(add_lanes(total) / (unsigned)size);
  }
}

// Row by row, since the rows of one column often share a set of the cache.
WF_FN void find_first_of_columns(const wf_cpu_panel *panel, column_notes *notes, nan_test nans,
                                 int size) {
  const int bytes = panel->width * size, last = (bytes - 1) / VECTOR_BYTES * VECTOR_BYTES;
  char *firsts = notes->stand_ins, *wanted = notes->left_out;
  memset(firsts, 0, (size_t)last + VECTOR_BYTES);
  memset(wanted, 0xff, (size_t)last);
  store(wanted + last, ~load(ones_after(bytes - last)));
  vec missing = ~(vec){0};
  for (int row = 0; row < panel->height && byte_bits(missing); row++) {
    const char *from = row_of(panel, row, size), *flags = row_if_any(panel->valid, row, WF_BOOL);
    missing = (vec){0};
    for (int at = 0; at <= last; at += VECTOR_BYTES) {
      prefetch(from + at, WF_CPU_ROWS_AHEAD * panel->rows.stride * size);
      const vec x = load(from + at), out = left_out(x, flags, at, nans, size);
      const vec open = load(wanted + at);
      store(firsts + at, load(firsts + at) | (x & open & ~out));
      store(wanted + at, open & out);
      missing |= open & out;
    }
  }
}

WF_FN void replace_vector(const char *from, const char *flags, char *to, ptrdiff_t at, vec within,
                          column_notes *notes, nan_test nans, int size) {
  const vec x = load(from + at), out = left_out(x, flags, at, nans, size) & within;
  store(to + at, choose(out, load(notes->stand_ins + at), x));
  store(notes->left_out + at, subtract(load(notes->left_out + at), out, size));
}

// A panel has at most 128 rows, so a column's count fits a byte.
WF_FN void replace_in_columns(const wf_cpu_panel *panel, const wf_cpu_replacement *r, vec stand_in,
                              nan_test nans, int size) {
  column_notes *notes = panel->scratch;
  const ptrdiff_t bytes = (ptrdiff_t)panel->width * size;
  const ptrdiff_t last = (bytes - 1) / VECTOR_BYTES * VECTOR_BYTES;
  if (r->repeats_first) find_first_of_columns(panel, notes, nans, size);
  for (ptrdiff_t at = 0; at <= last; at += VECTOR_BYTES) {
    if (!r->repeats_first) store(notes->stand_ins + at, stand_in);
    store(notes->left_out + at, (vec){0});
  }
  const ptrdiff_t ahead = WF_CPU_ROWS_AHEAD * panel->rows.stride * size;
  const vec within = ~load(ones_after((int)(bytes - last)));
  for (int row = 0; row < panel->height; row++) {
    const char *from = row_of(panel, row, size), *flags = row_if_any(panel->valid, row, WF_BOOL);
    char *to = r->tile.data + wf_cpu_offset(r->tile.rows, row) * size;
    if (flags)
      wf_cpu_prefetch_run(flags, panel->width, WF_CPU_ROWS_AHEAD * panel->valid.rows.stride);
    ptrdiff_t at = 0;
    for (; at + LINE <= last; at += LINE) {
      prefetch(from + at, ahead);
      WF_UNROLL
      for (int i = 0; i < LINE; i += VECTOR_BYTES)
        replace_vector(from, flags, to, at + i, ~(vec){0}, notes, nans, size);
    }
    wf_cpu_prefetch_run(from + at, (int)(bytes - at), ahead);
    for (; at <= last; at += VECTOR_BYTES)
      replace_vector(from, flags, to, at, at < last ? ~(vec){0} : within, notes, nans, size);
  }
  WF_ISA_NAME(convert)
  (r->counts, WF_U32, notes->left_out, wf_unsigned_of_size((size_t)size), (size_t)panel->width);
  for (int i = 0; i < panel->width; i++) r->counts[i] = panel->height - r->counts[i];
}

WF_FN void replace_sized(const wf_cpu_fold *fold, wf_cpu_panel panel, wf_cpu_replacement r,
                         int size) {
  const wf_dtype type = fold->microkernel.input;
  const bool tests = r.skips_nan && WF_T_IS_FLOAT(type);
  const nan_test nans = {splat(tests ? top_bit(size) - 1 : 0, size),
                         splat(tests ? infinity_of(type) : 0, size)};
  const vec stand_in = splat(panel.stand_in, size);
  if (panel.along_rows)
    replace_in_rows(&panel, &r, stand_in, nans, size);
  else
    replace_in_columns(&panel, &r, stand_in, nans, size);
}

void WF_ISA_NAME(replace_left_out)(const wf_cpu_fold *fold, wf_cpu_panel *panel,
                                   const wf_cpu_replacement *r) {
  panel->stand_in = stand_in_for(fold);
  switch (WF_T_BYTES(fold->microkernel.input)) {
  case 1: replace_sized(fold, *panel, *r, 1); break;
  case 2: replace_sized(fold, *panel, *r, 2); break;
  case 4: replace_sized(fold, *panel, *r, 4); break;
  default: replace_sized(fold, *panel, *r, 8);
  }
  for (int lane = lanes_of(panel); lane % WF_CPU_LANES; lane++) r->counts[lane] = 0;
  panel->x = r->tile.data;
  panel->rows = r->tile.rows;
  panel->counts = r->counts;
  panel->ahead = panel->rows_ahead = 0;
}

#endif
