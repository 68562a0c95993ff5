// Microkernels for the bitwise folds, and for products of 8- and 16-bit integers, over rows or
// columns with no mask. Bitwise folds take whole vectors of bytes, whatever the type. Products are
// taken in 32 bits as far as they fit, since x86 before AVX-512 has no 64-bit vector multiply.
#include "cpu/kept.h"
#if WF_CPU_KEEPS_BITS
#include "cpu/vector/bands.h"
#include "cpu/vector/vector.h"

#define FOLD_T WF_T_U64
#define FOLD bitwise
#define FOLD_FILE "ops/bitwise.h"
#define FOLD_FIELDS 1
#include "cpu/vector/fold_block.h"

#define FOLD integer_product
#define FOLD_FILE "ops/product.h"
#define FOLD_FIELDS 1
#include "cpu/vector/fold_block.h"

WF_CPU_FITS_SCRATCH(wf_u64[WF_CPU_MAX_COLUMNS]); // a result for each lane

// `and` is the complement of the `or` of the complements, which `flip` makes.
WF_FN vec join(vec a, vec b, bool exclusive) { return exclusive ? a ^ b : a | b; }

WF_FN void join_rows(const wf_cpu_panel *panel, char *results, vec flip, int size, bool exclusive) {
  const int bytes = panel->width * size, rest = bytes % LINE;
  for (int r = 0; r < panel->height; r++) {
    const char *row = row_of(panel, r, size);
    vec bits = {0};
    for (int at = 0; at < bytes - rest; at += LINE) {
      prefetch(row + at, panel->ahead);
      WF_UNROLL
      for (int v = 0; v < LINE; v += VECTOR_BYTES)
        bits = join(bits, load(row + at + v) ^ flip, exclusive);
    }
    WF_UNROLL
    for (int v = 0; v < LINE; v += VECTOR_BYTES)
      bits = join(bits, (load(row + bytes - LINE + v) ^ flip) & load(ones_after(LINE - rest) + v),
                  exclusive);
    WF_UNROLL
    for (int level = 5; level >= 0; level--)
      if (1 << level < VECTOR_BYTES && 1 << level >= size)
        bits = join(bits, partner(bits, 1 << level), exclusive);
    store(results + (ptrdiff_t)r * size, bits); // the later rows write over the rest
  }
}

WF_FN void join_columns(const wf_cpu_panel *panel, char *results, vec flip, int size,
                        bool exclusive) {
  for (int band = 0; band < bands_of(panel); band++) {
    const char *rows[BAND];
    int count = find_band(panel, band, size, rows);
    band_prefetch later = start_band_prefetch(panel, band, size);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)panel->width * size; at += LINE) {
      prefetch_strip(&later, panel, (ptrdiff_t)count * LINE, size);
      vec bits[LINE_VECTORS];
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
        bits[v] = band ? load(results + at + v * VECTOR_BYTES) : (vec){0};
      for (int r = 0; r < count; r++) {
        prefetch(rows[r] + at, later.ahead);
        WF_UNROLL
        for (ptrdiff_t v = 0; v < LINE_VECTORS; v++)
          bits[v] = join(bits[v], load(rows[r] + at + v * VECTOR_BYTES) ^ flip, exclusive);
      }
      WF_UNROLL
      for (ptrdiff_t v = 0; v < LINE_VECTORS; v++) store(results + at + v * VECTOR_BYTES, bits[v]);
    }
  }
}

static bool fold_bits(const wf_cpu_fold *fold, const wf_cpu_panel *given, void *blocks) {
  const wf_cpu_panel panel = *given;
  const int size = WF_T_BYTES(fold->microkernel.input), variant = fold->kernel->variant;
  const vec flip = splat(variant == WF_BITS_AND ? 0xff : 0, 1);
  char *results = panel.scratch;
  if (variant == WF_BITS_XOR)
    panel.along_rows ? join_rows(&panel, results, flip, size, true)
                     : join_columns(&panel, results, flip, size, true);
  else
    panel.along_rows ? join_rows(&panel, results, flip, size, false)
                     : join_columns(&panel, results, flip, size, false);
  for (int at = 0; at < lanes_of(&panel) * size; at += VECTOR_BYTES)
    store(results + at, load(results + at) ^ flip);
  // Blocks of a single field make one array.
  WF_ISA_NAME(convert)
  (blocks, (wf_dtype)fold->kernel->accumulator, results, fold->microkernel.input,
   (size_t)lanes_of(&panel));
  return true;
}

// Multiplies as many elements in 32 bits as fit, before the dear 64-bit product.
WF_FN void multiply(wf_u64 *restrict products, const char *const rows[4], ptrdiff_t first,
                    wf_dtype type) {
  wf_u32 some[2 * WF_CPU_LANES];
  for (ptrdiff_t i = first; i < first + 2 * WF_CPU_LANES; i++) {
    wf_u32 product = 1;
    WF_UNROLL
    for (int r = 0; r < 4; r++) {
      if (type == WF_U8) product *= ((const wf_u8 *)rows[r])[i];
      if (type == WF_I8) product *= (wf_u32)((const wf_i8 *)rows[r])[i];
      if (type == WF_U16 && r < 2) product *= ((const wf_u16 *)rows[r])[i];
      if (type == WF_I16 && r < 2) product *= (wf_u32)((const wf_i16 *)rows[r])[i];
    }
    some[i - first] = product;
  }
  for (int i = 0; i < 2 * WF_CPU_LANES; i++)
    products[i] *= WF_T_IS_SIGNED(type) ? (wf_u64)(wf_i32)some[i] : some[i];
}

static wf_u64 element_at(const char *row, int i, wf_dtype type) {
  if (WF_T_BYTES(type) == 1)
    return type == WF_I8 ? (wf_u64)((const wf_i8 *)row)[i] : ((const wf_u8 *)row)[i];
  return type == WF_I16 ? (wf_u64)((const wf_i16 *)row)[i] : ((const wf_u16 *)row)[i];
}

WF_FN void multiply_panel(const wf_cpu_panel *panel, wf_u64 *restrict products, wf_dtype type) {
  enum { STRIP = 2 * WF_CPU_LANES };
  const int size = WF_T_BYTES(type), together = 4 / size;
  const char *rows[4];
  for (int i = 0; i < lanes_of(panel) || i % STRIP; i++) products[i] = 1;
  for (int r = 0; panel->along_rows && r < panel->height; r++) {
    wf_u64 lanes[STRIP];
    const char *row = row_of(panel, r, size);
    const int part = panel->width / (together * STRIP) * STRIP;
    for (int i = 0; i < STRIP; i++) lanes[i] = 1;
    for (int i = 0; i < together; i++) rows[i] = row + (ptrdiff_t)i * part * size;
    for (int at = 0; at < part; at += STRIP) multiply(lanes, rows, at, type);
    for (int i = together * part; i < panel->width; i++)
      lanes[i % STRIP] *= element_at(row, i, type);
    for (int i = 0; i < STRIP / 2; i++) products[r] *= lanes[i] * lanes[i + STRIP / 2];
  }
  for (int r = 0; !panel->along_rows && r < panel->height; r += together) {
    _Alignas(2) char ones[2 * STRIP];
    for (int i = 0; i < 2 * STRIP; i++) ones[i] = (char)(i % size == 0);
    for (ptrdiff_t at = 0; at < panel->width; at += STRIP) {
      for (int i = 0; i < together; i++)
        rows[i] = r + i < panel->height ? row_of(panel, r + i, size) + at * size : ones;
      multiply(products + at, rows, 0, type);
    }
  }
}

static bool fold_product(const wf_cpu_fold *fold, const wf_cpu_panel *given, void *blocks) {
  const wf_cpu_panel panel = *given;
  wf_u64 *products = panel.scratch;
  switch (fold->microkernel.input) {
  case WF_U8: multiply_panel(&panel, products, WF_U8); break;
  case WF_I8: multiply_panel(&panel, products, WF_I8); break;
  case WF_U16: multiply_panel(&panel, products, WF_U16); break;
  default: multiply_panel(&panel, products, WF_I16);
  }
  WF_ISA_NAME(convert)
  (blocks, (wf_dtype)fold->kernel->accumulator, products, WF_U64, (size_t)lanes_of(&panel));
  return true;
}

void WF_ISA_NAME(find_bits)(wf_cpu_fold *fold, wf_dtype input) {
  if (input == WF_BOOL || !WF_T_IS_INTEGER(fold->kernel->accumulator)) return;
  if (fold->kind == WF_FOLD_BITWISE)
    fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_bits};
  if (fold->kind == WF_FOLD_PRODUCT && WF_T_BYTES(input) <= 2)
    fold->microkernel = (wf_cpu_microkernel){.input = input, .fold = fold_product};
}

#endif
