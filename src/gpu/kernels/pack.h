// Elements as they lie in memory, held in 32-bit words until a fold needs their values. Every
// size, type and index given to these functions is a constant once they are inlined.

typedef struct {
  wf_u32 word[WF_PACK_WORDS];
} wf_pack;

WF_FN wf_pack wf_empty_pack(void) {
  wf_pack pack = {{0}};
  return pack;
}

WF_FN wf_u32 wf_alignment_of(wf_u32 dtype) {
  return WF_T_BYTES(dtype) / (WF_T_IS_COMPLEX(dtype) ? 2 : 1);
}

// Element i of a pack, for WF_DECODE.
WF_FN wf_raw wf_extract(wf_pack pack, wf_u32 i, wf_u32 size) {
  wf_raw element = {{0}, size < 4 ? i % (4 / size) : 0};
  WF_UNROLL
  for (wf_u32 w = 0; w < 4; w++)
    if (w * 4 < size) element.word[w] = pack.word[i * size / 4 + w];
  return element;
}

// The pack must hold zeros there, and the element zeros above its size.
WF_FN wf_pack wf_insert(wf_pack pack, wf_u32 i, wf_u32 size, wf_pack element) {
  WF_UNROLL
  for (wf_u32 w = 0; w < 4; w++)
    if (w * 4 < size) pack.word[i * size / 4 + w] |= element.word[w] << (i * size % 4 * 8);
  return pack;
}

WF_FN wf_pack wf_pack_of(wf_u64 low, wf_u64 high) {
  // A partial initialiser would become a loop, which keeps the pack in memory on some compilers.
  wf_pack pack = wf_empty_pack();
  pack.word[0] = (wf_u32)low;
  pack.word[1] = (wf_u32)(low >> 32);
  pack.word[2] = (wf_u32)high;
  pack.word[3] = (wf_u32)(high >> 32);
  return pack;
}

WF_FN wf_u64 wf_pack_long(wf_pack pack, int i) {
  return wf_join_words(pack.word[2 * i], pack.word[2 * i + 1]);
}

// Some hardware narrows every NaN to 0x7fff. As integers, only NaNs lie above the standard one.
WF_FN wf_u32 wf_with_standard_nans(wf_u32 pair, wf_u32 dtype) {
  return wf_min_i16x2(pair, dtype == WF_T_F16 ? 0x7e007e00u : 0x7fc07fc0u);
}

WF_FN wf_pack wf_encode(wf_number n, wf_u32 dtype) {
  wf_u64 real = wf_number_bits(n, dtype);
  if (dtype == WF_T_F16 || dtype == WF_T_BF16) real = wf_with_standard_nans((wf_u32)real, dtype);
  wf_u64 imaginary = WF_T_IS_COMPLEX(dtype) ? wf_number_bits(wf_number_imaginary(n), dtype) : 0;
  if (dtype == WF_T_C64) return wf_pack_of(real | imaginary << 32, 0);
  if (WF_T_BYTES(dtype) < 8) real &= ((wf_u64)1 << (8 * WF_T_BYTES(dtype) % 64)) - 1;
  return wf_pack_of(real, imaginary);
}

// ---- One element, in global or in shared memory ----

#define WF_SPACE WF_GLOBAL
#define WF_SPACE_NAME(name) wf_##name
#include "gpu/kernels/element.h"
#if WF_STAGED
#define WF_SPACE WF_SHARED
#define WF_SPACE_NAME(name) wf_shared_##name
#include "gpu/kernels/element.h"
#endif

// ---- WF_VECTOR elements ----

WF_FN wf_u32 wf_access_bytes(wf_u32 dtype) {
  return WF_VECTOR * WF_T_BYTES(dtype) < 16 ? WF_VECTOR * WF_T_BYTES(dtype) : 16;
}

WF_FN bool wf_is_wide(wf_i64 at, wf_u32 dtype, int step) {
  return step == WF_STEP_ALIGNED || (step == WF_STEP_DENSE && WF_VECTOR > 1 &&
                                     ((wf_u32)at & (wf_access_bytes(dtype) - 1)) == 0);
}

WF_FN wf_i64 wf_step_bytes(wf_i64 stride, wf_u32 dtype, int step) {
  return step == WF_STEP_ANY ? stride : step == WF_STEP_NONE ? 0 : WF_T_BYTES(dtype);
}

// `once` says that nothing will read these bytes again.
WF_FN wf_pack wf_read_vector(const WF_GLOBAL wf_u8 *buffer, wf_i64 at, wf_i64 stride, wf_u32 dtype,
                             int step, bool once) {
  wf_pack pack = wf_empty_pack();
  wf_u32 size = WF_T_BYTES(dtype), access = wf_access_bytes(dtype);
  if (!wf_is_wide(at, dtype, step)) {
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++) {
      const WF_GLOBAL wf_u8 *from = buffer + at + i * wf_step_bytes(stride, dtype, step);
      pack = wf_insert(pack, i, size, wf_read(from, size, wf_alignment_of(dtype)));
    }
    return pack;
  }
  if (access < 16) return wf_read(buffer + at, access, access);
  WF_UNROLL
  for (wf_u32 chunk = 0; chunk < WF_PACK_WORDS / 4; chunk++) {
    if (chunk * 16 >= WF_VECTOR * size) continue;
    const WF_GLOBAL wf_u8 *from = buffer + at + chunk * 16;
    wf_bytes16 bytes = once ? wf_load16_once(from) : wf_load16(from);
    WF_UNROLL
    for (wf_u32 w = 0; w < 4; w++) pack.word[chunk * 4 + w] = bytes.word[w];
  }
  return pack;
}

typedef struct {
  wf_number at[WF_VECTOR];
} wf_numbers;

// The results from `first` on that fill one access.
WF_FN wf_pack wf_encode_access(wf_numbers numbers, wf_u32 first, wf_u32 dtype) {
  wf_pack pack = wf_empty_pack();
  wf_u32 size = WF_T_BYTES(dtype);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    if (i * size >= wf_access_bytes(dtype)) continue;
    wf_number n = numbers.at[(first + i) % WF_VECTOR];
    if (WF_VECTOR == 1 || (dtype != WF_T_F16 && dtype != WF_T_BF16)) {
      pack = wf_insert(pack, i, size, wf_encode(n, dtype));
    } else if (i % 2 == 0) {
      wf_f32 low = wf_number_to_odd_f32(n);
      wf_f32 high = wf_number_to_odd_f32(numbers.at[(first + i + 1) % WF_VECTOR]);
      pack.word[i / 2 % 4] = wf_with_standard_nans(
          dtype == WF_T_F16 ? wf_f16x2_from_f32(low, high) : wf_bf16x2_from_f32(low, high), dtype);
    }
  }
  return pack;
}

WF_FN void wf_write_number(WF_GLOBAL wf_u8 *to, wf_number n, wf_u32 dtype) {
  wf_write(to, WF_T_BYTES(dtype), wf_alignment_of(dtype), wf_encode(n, dtype));
}

WF_FN void wf_write_vector(WF_GLOBAL wf_u8 *buffer, wf_i64 at, wf_i64 stride, wf_u32 dtype,
                           int step, wf_numbers numbers) {
  wf_u32 size = WF_T_BYTES(dtype), access = wf_access_bytes(dtype);
  if (!wf_is_wide(at, dtype, step)) {
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++)
      wf_write_number(buffer + at + i * wf_step_bytes(stride, dtype, step), numbers.at[i], dtype);
    return;
  }
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    if (i * size % access != 0) continue;
    wf_pack pack = wf_encode_access(numbers, i, dtype);
    wf_bytes16 bytes = {{pack.word[0], pack.word[1], pack.word[2], pack.word[3]}};
    if (access < 16)
      wf_write(buffer + at, access, access, pack);
    else if (WF_BACKWARDS)
      wf_store16_once(buffer + at + i * size, bytes);
    else
      wf_store16(buffer + at + i * size, bytes);
  }
}
