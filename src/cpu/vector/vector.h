// Vectors of the width that the instruction set has. Arithmetic is the compiler's own vector
// extension; these functions fill in where that falls short. An integer vector has no type of
// lane: functions take its `size` in bytes, which must be a constant where they are inlined.
#ifndef WF_CPU_VECTOR_VECTOR_H
#define WF_CPU_VECTOR_VECTOR_H

#include "cpu/vector/declared.h"
#include "fold/types.h"
#include "warpfold/dialect.h"

#if defined(__AVX512BW__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define NEON
#else
#define VECTOR_BYTES 16
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the CPU back end needs a little-endian machine"
#endif

#define LINE WF_CPU_LINE_BYTES
#define LINE_VECTORS (LINE / VECTOR_BYTES)

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(long long) vec;
typedef VECTOR_OF(wf_i8) vi8;
typedef VECTOR_OF(wf_u8) vu8;
typedef VECTOR_OF(wf_i16) vi16;
typedef VECTOR_OF(wf_u16) vu16;
typedef VECTOR_OF(wf_i32) vi32;
typedef VECTOR_OF(wf_u32) vu32;
typedef VECTOR_OF(wf_u64) vu64;
typedef VECTOR_OF(wf_f32) vf32;
typedef VECTOR_OF(wf_f64) vf64;

WF_FN vec load(const void *from) {
  vec v;
  memcpy(&v, from, sizeof v);
  return v;
}

WF_FN void store(void *to, vec v) { memcpy(to, &v, sizeof v); }

WF_FN void prefetch(const char *at, ptrdiff_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
  if (ahead) __builtin_prefetch((const void *)((uintptr_t)at + (uintptr_t)ahead), 0, 2);
}

WF_FN vec splat(wf_u64 x, int size) {
  if (size == 1) return (vec)((vu8){0} + (wf_u8)x);
  if (size == 2) return (vec)((vu16){0} + (wf_u16)x);
  if (size == 4) return (vec)((vu32){0} + (wf_u32)x);
  return (vec)((vu64){0} + x);
}

WF_FN vec add(vec a, vec b, int size) {
  if (size == 1) return (vec)((vu8)a + (vu8)b);
  if (size == 2) return (vec)((vu16)a + (vu16)b);
  if (size == 4) return (vec)((vu32)a + (vu32)b);
  return (vec)((vu64)a + (vu64)b);
}

WF_FN vec subtract(vec a, vec b, int size) {
  if (size == 1) return (vec)((vu8)a - (vu8)b);
  if (size == 2) return (vec)((vu16)a - (vu16)b);
  if (size == 4) return (vec)((vu32)a - (vu32)b);
  return (vec)((vu64)a - (vu64)b);
}

// The upper and the lower half of each lane, as unsigned numbers.
WF_FN vec upper_halves(vec a, int size) {
  if (size == 2) return (vec)((vu16)a >> 8);
  if (size == 4) return (vec)((vu32)a >> 16);
  return (vec)((vu64)a >> 32);
}

WF_FN vec lower_halves(vec a, int size) { return a & splat(((wf_u64)1 << 4 * size) - 1, size); }

// Comparisons are signed, and give all ones or all zeros.
WF_FN vec greater(vec a, vec b, int size) {
  if (size == 1) return (vec)((vi8)a > (vi8)b);
  if (size == 2) return (vec)((vi16)a > (vi16)b);
  if (size == 4) return (vec)((vi32)a > (vi32)b);
  return (vec)(a > b);
}

WF_FN vec equal(vec a, vec b, int size) {
  if (size == 1) return (vec)((vi8)a == (vi8)b);
  if (size == 2) return (vec)((vi16)a == (vi16)b);
  if (size == 4) return (vec)((vi32)a == (vi32)b);
  return (vec)(a == b);
}

WF_FN vec negative(vec a, int size) {
#if VECTOR_BYTES == 64 // a comparison would go through a mask register
  if (size == 2) return (vec)((vi16)a >> 15);
  if (size == 4) return (vec)((vi32)a >> 31);
  if (size == 8) return a >> 63;
#endif
  return greater((vec){0}, a, size);
}

WF_FN vec choose(vec mask, vec yes, vec no) {
#if VECTOR_BYTES == 32
  return _mm256_blendv_epi8(no, yes, mask);
#else
  return (yes & mask) | (no & ~mask);
#endif
}

// `yes` in the lanes where a > b.
WF_FN vec choose_if_greater(vec a, vec b, vec yes, vec no, int size) {
#if VECTOR_BYTES == 64
  if (size == 1) return _mm512_mask_mov_epi8(no, _mm512_cmpgt_epi8_mask(a, b), yes);
  if (size == 2) return _mm512_mask_mov_epi16(no, _mm512_cmpgt_epi16_mask(a, b), yes);
  if (size == 4) return _mm512_mask_mov_epi32(no, _mm512_cmpgt_epi32_mask(a, b), yes);
  return _mm512_mask_mov_epi64(no, _mm512_cmpgt_epi64_mask(a, b), yes);
#else
  return choose(greater(a, b, size), yes, no);
#endif
}

WF_FN vec maximum(vec a, vec b, int size) {
#if VECTOR_BYTES > 16
  if (size == 1) return X86(max_epi8)(a, b);
  if (size == 4) return X86(max_epi32)(a, b);
#endif
#if VECTOR_BYTES == 64
  if (size == 8) return _mm512_max_epi64(a, b);
#endif
#if defined(X86)
  if (size == 2) return X86(max_epi16)(a, b);
#elif defined(NEON)
  if (size == 1) return (vec)vmaxq_s8((int8x16_t)a, (int8x16_t)b);
  if (size == 2) return (vec)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
  if (size == 4) return (vec)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
#endif
  return choose_if_greater(a, b, a, b, size);
}

WF_FN vec minimum(vec a, vec b, int size) {
#if VECTOR_BYTES > 16
  if (size == 4) return X86(min_epi32)(a, b);
#endif
#if defined(X86)
  if (size == 2) return X86(min_epi16)(a, b);
#elif defined(NEON)
  if (size == 2) return (vec)vminq_s16((int16x8_t)a, (int16x8_t)b);
  if (size == 4) return (vec)vminq_s32((int32x4_t)a, (int32x4_t)b);
#endif
  return choose_if_greater(a, b, b, a, size);
}

// Alternates the lanes of the lower or upper halves of each 16 bytes of a and b.
WF_FN vec interleave(vec a, vec b, bool upper, int size) {
#if defined(X86)
  if (size == 1) return upper ? X86(unpackhi_epi8)(a, b) : X86(unpacklo_epi8)(a, b);
  if (size == 2) return upper ? X86(unpackhi_epi16)(a, b) : X86(unpacklo_epi16)(a, b);
  if (size == 4) return upper ? X86(unpackhi_epi32)(a, b) : X86(unpacklo_epi32)(a, b);
  return upper ? X86(unpackhi_epi64)(a, b) : X86(unpacklo_epi64)(a, b);
#elif defined(NEON)
  if (size == 1) return (vec)vzipq_u8((uint8x16_t)a, (uint8x16_t)b).val[upper];
  if (size == 2) return (vec)vzipq_u16((uint16x8_t)a, (uint16x8_t)b).val[upper];
  if (size == 4) return (vec)vzipq_u32((uint32x4_t)a, (uint32x4_t)b).val[upper];
  return (vec){a[upper], b[upper]};
#else
  vec mixed;
  for (int i = 0; i < 16 / size; i++)
    memcpy((char *)&mixed + i * size, (char *)(i % 2 ? &b : &a) + 8 * upper + i / 2 * size,
           (size_t)size);
  return mixed;
#endif
}

// Lane 0 gets the lane that lies `bytes` further on, a power of two.
WF_FN vec partner(vec a, int bytes) {
  if (bytes < 4) return (vec)((vu32)a >> 8 * bytes);
  vu32 moved = {0};
#ifdef __clang__
  WF_UNROLL
  for (int i = 0; i < VECTOR_BYTES / 4; i++) moved[i] = ((vu32)a)[i ^ bytes / 4];
#else
  static const wf_u32 lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  moved = __builtin_shuffle((vu32)a, (vu32)load(lanes) ^ (wf_u32)bytes / 4);
#endif
  return (vec)moved;
}

WF_FN wf_i64 first_lane(vec a, int size) {
  return size == 1 ? ((vi8)a)[0] : size == 2 ? ((vi16)a)[0] : size == 4 ? ((vi32)a)[0] : a[0];
}

WF_FN wf_i64 greatest_lane(vec a, int size) {
  WF_UNROLL
  for (int level = 5; level >= 0; level--)
    if (1 << level < VECTOR_BYTES && 1 << level >= size)
      a = maximum(a, partner(a, 1 << level), size);
  return first_lane(a, size);
}

// A bit for each byte of a mask.
WF_FN wf_u64 byte_bits(vec mask) {
#if VECTOR_BYTES == 64
  return _mm512_movepi8_mask(mask);
#elif defined(X86)
  return (wf_u32)X86(movemask_epi8)(mask);
#else
  // The product gathers the low bit of each of eight bytes into the top byte.
  vu64 ones = (vu64)(mask & splat(1, 1));
  return (ones[0] * 0x0102040810204080u >> 56) | (ones[1] * 0x0102040810204080u >> 56) << 8;
#endif
}

// Zeros up to the returned address plus `bytes`, then ones, for up to 128 bytes of each.
WF_FN const char *ones_after(int bytes) {
  return (const char *)wf_cpu_zeros_then_ones + 128 - bytes;
}

// Ones in the lanes whose flag is 0. It may read 16 flags or more.
WF_FN vec cleared_flags(const char *flags, int size) {
  if (size == 1) return equal(load(flags), (vec){0}, 1);
#if VECTOR_BYTES > 16
  __m128i bytes = {0};
  memcpy(&bytes, flags, VECTOR_BYTES / size < 16 ? VECTOR_BYTES / size : 16);
  if (size == 4) return equal(X86(cvtepu8_epi32)(bytes), (vec){0}, 4);
  if (size == 8) return equal(X86(cvtepu8_epi64)(bytes), (vec){0}, 8);
#if VECTOR_BYTES == 64
  return equal(_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)flags)), (vec){0}, 2);
#else
  return equal(_mm256_cvtepu8_epi16(bytes), (vec){0}, 2);
#endif
#else
  vec cleared = equal(load(flags), (vec){0}, 1);
  WF_UNROLL
  for (int from = 1; from < size; from *= 2) cleared = interleave(cleared, cleared, false, from);
  return cleared;
#endif
}

WF_FN void copy_block(char *to, const char *from, size_t size) {
  WF_UNROLL
  for (size_t at = 0; at < WF_CPU_LANES * size; at += VECTOR_BYTES) store(to + at, load(from + at));
}

// One field of an array of typed blocks, from an array with a value for each of `lanes`, and back.
#define FIELD_OF(blocks, name) \
  (field_array) { (char *)(blocks)->name, sizeof *(blocks), sizeof(blocks)->name / WF_CPU_LANES }

typedef struct {
  char *first;
  size_t block_bytes, size;
} field_array;

WF_FN void set_field(field_array field, const void *values, int lanes) {
  for (int lane = 0; lane < lanes; lane += WF_CPU_LANES, field.first += field.block_bytes)
    copy_block(field.first, (const char *)values + lane * field.size, field.size);
}

WF_FN void get_field(field_array field, void *values, int lanes) {
  for (int lane = 0; lane < lanes; lane += WF_CPU_LANES, field.first += field.block_bytes)
    copy_block((char *)values + lane * field.size, field.first, field.size);
}

WF_FN void fill_field(field_array field, wf_u64 bits, int lanes) {
  for (int lane = 0; lane < lanes; lane += WF_CPU_LANES, field.first += field.block_bytes) {
    WF_UNROLL
    for (size_t at = 0; at < WF_CPU_LANES * field.size; at += VECTOR_BYTES)
      store(field.first + at, splat(bits, (int)field.size));
  }
}

WF_FN int lanes_of(const wf_cpu_panel *panel) {
  return panel->along_rows ? panel->height : panel->width;
}

WF_FN int length_of(const wf_cpu_panel *panel) {
  return panel->along_rows ? panel->width : panel->height;
}

// Sets a field of 64-bit integers to the number of elements that count in each lane.
WF_FN void set_counts(field_array field, const wf_cpu_panel *panel) {
  if (!panel->counts) fill_field(field, (wf_u64)length_of(panel), lanes_of(panel));
  for (int lane = 0; panel->counts && lane < lanes_of(panel);
       lane += WF_CPU_LANES, field.first += field.block_bytes)
    for (int i = 0; i < WF_CPU_LANES; i++) ((wf_i64 *)field.first)[i] = panel->counts[lane + i];
}

WF_FN const char *row_of(const wf_cpu_panel *panel, int row, int size) {
  return panel->x + wf_cpu_offset(panel->rows, row) * size;
}

WF_FN void *row_if_any(wf_cpu_rows rows, int number, wf_dtype type) {
  return rows.data ? rows.data + wf_cpu_offset(rows.rows, number) * WF_T_BYTES(type) : NULL;
}

#endif
