// Conversions between element types. The pairs that inputs and results commonly take get a loop
// of their own, which the compiler vectorises.
#if !defined(__AVX512BW__) || !defined(WF_ONLY_OPS) // see declared.h
#include "cpu/vector/halves.h"
#include "fold/convert.h"
#include "fold/dtype.h"

WF_FN wf_i64 load_integer(const void *from, size_t i, wf_dtype type) {
  switch (type) {
  case WF_BOOL: return ((const wf_u8 *)from)[i] != 0;
  case WF_I8: return ((const wf_i8 *)from)[i];
  case WF_U8: return ((const wf_u8 *)from)[i];
  case WF_I16: return ((const wf_i16 *)from)[i];
  case WF_U16: return ((const wf_u16 *)from)[i];
  case WF_I32: return ((const wf_i32 *)from)[i];
  case WF_U32: return ((const wf_u32 *)from)[i];
  default: return ((const wf_i64 *)from)[i];
  }
}

WF_FN wf_f32 load_narrow_float(const void *from, size_t i, wf_dtype type) {
  wf_raw raw = {{WF_T_BYTES(type) == 1 ? ((const wf_u8 *)from)[i] : ((const wf_u16 *)from)[i]}, 0};
  return wf_number_to_f32(wf_number_from_raw(raw, type));
}

WF_FN wf_f32 load_f32(const void *from, size_t i, wf_dtype type) {
  if (WF_T_IS_NARROW_FLOAT(type)) return load_narrow_float(from, i, type);
  switch (type) {
  case WF_F32: return ((const wf_f32 *)from)[i];
  case WF_F64: return (wf_f32)((const wf_f64 *)from)[i];
  case WF_U32: return (wf_f32)((const wf_u32 *)from)[i];
  case WF_I64: return (wf_f32)((const wf_i64 *)from)[i];
  case WF_U64: return (wf_f32)((const wf_u64 *)from)[i];
  default: return (wf_f32)(wf_i32)load_integer(from, i, type);
  }
}

// Adds the two halves, each made exactly by putting it under an exponent: before AVX-512, x86 has
// no vector instruction for this.
WF_FN wf_f64 f64_from_halves(wf_u64 bits, bool is_signed) {
  const wf_u64 two_52 = 0x4330000000000000u, two_84 = 0x4530000000000000u;
  wf_u64 bias = is_signed ? 0x80000000u : 0;
  wf_f64 high = wf_f64_from_bits((bits >> 32) ^ (two_84 | bias));
  wf_f64 low = wf_f64_from_bits((bits & 0xffffffffu) | two_52);
  return (high - wf_f64_from_bits(two_84 | bias | 0x100000u)) + low;
}

WF_FN wf_f64 load_f64(const void *from, size_t i, wf_dtype type) {
  if (type == WF_F64) return ((const wf_f64 *)from)[i];
  if (WF_T_IS_FLOAT(type)) return load_f32(from, i, type);
  wf_i64 integer = load_integer(from, i, type);
  if (type == WF_U32 || WF_T_BYTES(type) == 8)
    return f64_from_halves((wf_u64)integer, type == WF_I64);
  return (wf_i32)integer;
}

WF_FN void store_bits(void *to, size_t i, size_t size, wf_u64 bits) {
  switch (size) {
  case 1: ((wf_u8 *)to)[i] = (wf_u8)bits; break;
  case 2: ((wf_u16 *)to)[i] = (wf_u16)bits; break;
  case 4: ((wf_u32 *)to)[i] = (wf_u32)bits; break;
  default: ((wf_u64 *)to)[i] = bits;
  }
}

WF_FN void convert_real(void *restrict to, wf_dtype to_type, const void *restrict from,
                        wf_dtype from_type, size_t count) {
  enum { FLOATS = VECTOR_BYTES / 4 };
  size_t i = 0;
  for (; WF_T_IS_FLOAT(to_type) && WF_T_BYTES(to_type) == 2 && i + FLOATS <= count; i += FLOATS)
    store_halves((wf_u16 *)to + i, (vf32)load((const wf_f32 *)from + i), to_type, ANY_VALUES);
  for (; from_type == WF_F16 && i + FLOATS <= count; i += FLOATS) {
    vf32 floats = load_halves((const wf_u16 *)from + i, WF_F16);
    for (int lane = 0; to_type == WF_F64 && lane < FLOATS; lane++)
      ((wf_f64 *)to)[i + lane] = floats[lane];
    if (to_type == WF_F32) store((wf_f32 *)to + i, (vec)floats);
  }
  for (; i < count; i++) {
    switch (to_type) {
    case WF_BOOL: ((wf_u8 *)to)[i] = load_integer(from, i, from_type) != 0; break;
    case WF_F32: ((wf_f32 *)to)[i] = load_f32(from, i, from_type); break;
    case WF_F64: ((wf_f64 *)to)[i] = load_f64(from, i, from_type); break;
    default:
      store_bits(to, i, WF_T_BYTES(to_type),
                 WF_T_IS_FLOAT(to_type)
                     ? wf_number_bits(wf_number_f32(load_f32(from, i, from_type)), to_type)
                     : (wf_u64)load_integer(from, i, from_type));
    }
  }
}

static wf_number load_number(const void *from, size_t i, wf_dtype type) {
  if (type == WF_C64) return wf_number_c64(((const wf_c64 *)from)[i]);
  if (type == WF_C128) return wf_number_c128(((const wf_c128 *)from)[i]);
  if (type == WF_F64) return wf_number_f64(((const wf_f64 *)from)[i]);
  if (WF_T_IS_FLOAT(type)) return wf_number_f32(load_f32(from, i, type));
  return wf_number_of(type == WF_U64 ? WF_T_U64 : WF_T_I64, (wf_u64)load_integer(from, i, type), 0);
}

static void convert_any(void *to, wf_dtype to_type, const void *from, wf_dtype from_type,
                        size_t count) {
  size_t parts = WF_T_IS_COMPLEX(to_type) ? 2 : 1, size = WF_T_BYTES(to_type) / parts;
  for (size_t i = 0; i < count; i++) {
    wf_number number = load_number(from, i, from_type);
    for (size_t part = 0; part < parts; part++)
      store_bits(to, i * parts + part, size,
                 wf_number_bits(part ? wf_number_imaginary(number) : number, to_type));
  }
}

// Indices and counts have integer types in any build. Others that it leaves out go the slow way.
enum { KEPT = WF_KEPT_DTYPES | 1 << WF_F32 | 1 << WF_U32 | 1 << WF_U64 };
#define PAIR(to_type, from_type) ((to_type)*64 + (from_type))
#define CASE(to_type, from_type)                           \
  case PAIR(to_type, from_type):                           \
    if (!(KEPT >> (to_type)&KEPT >> (from_type)&1)) break; \
    convert_real(to, to_type, from, from_type, count);     \
    return;
#define FROM_NARROW(to_type) \
  CASE(to_type, WF_BOOL)     \
  CASE(to_type, WF_I8) CASE(to_type, WF_U8) CASE(to_type, WF_I16) CASE(to_type, WF_U16)

// Every narrow float of the table of types gets a loop to f32, to f64 and from f32.
#define CONVERT_IF(to_is, from_is)                                         \
  if (to_type == (to_is) && from_type == (from_is)) {                      \
    convert_real(to, (wf_dtype)(to_is), from, (wf_dtype)(from_is), count); \
    return;                                                                \
  }
#define IF_NARROW_FLOAT(t, type, name, long_name, kind, bytes, value, dlpack)  \
  if ((kind) == WF_K_FLOAT && (bytes) < 4 && KEPT >> (type)&1) {               \
    CONVERT_IF(WF_F32, type) CONVERT_IF(WF_F64, type) CONVERT_IF(type, WF_F32) \
  }

static void convert_narrow(void *to, wf_dtype to_type, const void *from, wf_dtype from_type,
                           size_t count) {
  WF_TYPES(IF_NARROW_FLOAT, )
  convert_any(to, to_type, from, from_type, count);
}

// Through f32, rounded to odd so that the result is rounded once.
static void narrow_from_f64(char *to, wf_dtype type, const wf_f64 *from, size_t count) {
  enum { BATCH = 256 };
  wf_f32 odd[BATCH];
  for (size_t done = 0; done < count; done += BATCH) {
    const size_t some = count - done < BATCH ? count - done : BATCH;
    for (size_t i = 0; i < some; i++) odd[i] = wf_number_to_odd_f32(wf_number_f64(from[done + i]));
    convert_narrow(to + done * WF_T_BYTES(type), type, odd, WF_F32, some);
  }
}

void WF_ISA_NAME(convert)(void *to, wf_dtype to_type, const void *from, wf_dtype from_type,
                          size_t count) {
  to_type = wf_unsigned_dtype(to_type);
  if (WF_T_IS_INTEGER(to_type) && WF_T_BYTES(to_type) <= WF_T_BYTES(from_type))
    from_type = wf_unsigned_dtype(from_type);
  if (to_type == from_type) {
    memcpy(to, from, count * WF_T_BYTES(to_type));
    return;
  }
  if (WF_T_IS_COMPLEX(to_type) && WF_T_IS_COMPLEX(from_type)) {
    to_type = to_type == WF_C64 ? WF_F32 : WF_F64;
    from_type = from_type == WF_C64 ? WF_F32 : WF_F64;
    count *= 2;
  }
  // clang-format off
  switch (PAIR(to_type, from_type)) {
    CASE(WF_BOOL, WF_U8) CASE(WF_BOOL, WF_U16) CASE(WF_BOOL, WF_U32) CASE(WF_BOOL, WF_U64)
    CASE(WF_U8, WF_U64) CASE(WF_U16, WF_U64) CASE(WF_U32, WF_U64)
    CASE(WF_U8, WF_BOOL) FROM_NARROW(WF_U32)
    FROM_NARROW(WF_U64) CASE(WF_U64, WF_I32) CASE(WF_U64, WF_U32)
    FROM_NARROW(WF_F32) CASE(WF_F32, WF_I32) CASE(WF_F32, WF_U32) CASE(WF_F32, WF_I64)
    CASE(WF_F32, WF_U64) CASE(WF_F32, WF_F64)
    FROM_NARROW(WF_F64) CASE(WF_F64, WF_I32) CASE(WF_F64, WF_U32) CASE(WF_F64, WF_I64)
    CASE(WF_F64, WF_U64) CASE(WF_F64, WF_F32)
  default: break;
  }
  // clang-format on
  if (WF_KEEPS_T(WF_F64) && from_type == WF_F64 && WF_T_IS_NARROW_FLOAT(to_type))
    narrow_from_f64(to, to_type, from, count);
  else
    convert_narrow(to, to_type, from, from_type, count);
}

WF_FN void drop_nans_of(uint8_t *restrict flags, const void *restrict values, wf_dtype real,
                        size_t parts, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t first = i * parts, last = first + parts - 1;
    const wf_f32 *narrow = values;
    const wf_f64 *wide = values;
    bool nan = real == WF_F32 ? __builtin_isunordered(narrow[first], narrow[last])
                              : __builtin_isunordered(wide[first], wide[last]);
    flags[i] &= (uint8_t)(nan - 1);
  }
}

void WF_ISA_NAME(drop_nans)(uint8_t *flags, const void *values, wf_dtype type, size_t count) {
  if (type == WF_F32) drop_nans_of(flags, values, WF_F32, 1, count);
  if (type == WF_F64) drop_nans_of(flags, values, WF_F64, 1, count);
  if (type == WF_C64) drop_nans_of(flags, values, WF_F32, 2, count);
  if (type == WF_C128) drop_nans_of(flags, values, WF_F64, 2, count);
}

#endif
