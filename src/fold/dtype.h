// Questions about element types. Each takes a valid dtype.
#ifndef WF_FOLD_DTYPE_H
#define WF_FOLD_DTYPE_H

#include <warpfold.h>

#include "fold/types.h"

#define WF_COUNT_TYPE(t, type, name, long_name, kind, bytes, value, dlpack) +1 // NOLINT
enum { WF_LAST_DTYPE = 0 WF_TYPES(WF_COUNT_TYPE, ) };

#define WF_DTYPE_BIT(dtype) ((wf_dtypes)1 << (dtype))
enum {
  WF_INTEGERS = WF_T_SET(1 << WF_K_SIGNED | 1 << WF_K_UNSIGNED),
  WF_FLOATS = WF_T_SET(1 << WF_K_FLOAT),
  WF_COMPLEXES = WF_T_SET(1 << WF_K_COMPLEX),
  WF_BOOL_AND_INTEGERS = WF_T_SET(1 << WF_K_BOOL) | WF_INTEGERS,
  WF_REALS = WF_BOOL_AND_INTEGERS | WF_FLOATS,
  WF_ALL_DTYPES = WF_REALS | WF_COMPLEXES,
  WF_INDEX_DTYPES = 1 << WF_I32 | 1 << WF_I64 | 1 << WF_U32,
  WF_OFFSET_DTYPES = 1 << WF_I32 | 1 << WF_I64,
};

// This one takes any value.
static inline bool wf_dtype_in(wf_dtype dtype, wf_dtypes set) {
  return (unsigned)dtype <= WF_LAST_DTYPE && (set & WF_DTYPE_BIT(dtype));
}

static inline bool wf_is_integer(wf_dtype dtype) { return WF_T_IS_INTEGER(dtype); } // or bool
static inline bool wf_is_signed(wf_dtype dtype) { return WF_T_IS_SIGNED(dtype); }
static inline bool wf_is_complex(wf_dtype dtype) { return WF_T_IS_COMPLEX(dtype); }
static inline bool wf_is_narrow_float(wf_dtype dtype) { return WF_T_IS_NARROW_FLOAT(dtype); }
static inline bool wf_needs_f64(wf_dtype dtype) { return WF_T_HAS_F64(dtype); }

// Whether converting one to the other changes no bit.
static inline bool wf_have_same_bits(wf_dtype a, wf_dtype b) {
  return a == b || (wf_is_integer(a) && wf_is_integer(b) && a != WF_BOOL && b != WF_BOOL &&
                    WF_T_BYTES(a) == WF_T_BYTES(b));
}

// The type that a computed result has by default. Floats of one byte only store values.
static inline wf_dtype wf_arithmetic_dtype(wf_dtype dtype) {
  return wf_is_narrow_float(dtype) && wf_dtype_size(dtype) == 1 ? WF_F32 : dtype;
}

// The type of a complex number's parts; any other type itself.
static inline wf_dtype wf_real_dtype(wf_dtype dtype) {
  return dtype == WF_C64 ? WF_F32 : dtype == WF_C128 ? WF_F64 : dtype;
}

static inline wf_dtype wf_unsigned_of_size(size_t bytes) {
  return bytes == 1 ? WF_U8 : bytes == 2 ? WF_U16 : bytes == 4 ? WF_U32 : WF_U64;
}

// The unsigned type of a signed one's width; any other type itself.
static inline wf_dtype wf_unsigned_dtype(wf_dtype dtype) {
  return wf_is_signed(dtype) ? wf_unsigned_of_size(wf_dtype_size(dtype)) : dtype;
}

// What a value may be stored as: no float becomes an integer, and no complex number real.
static inline wf_dtypes wf_convertible_dtypes(wf_dtype dtype) {
  if (wf_is_complex(dtype)) return WF_COMPLEXES;
  if (!wf_is_integer(dtype)) return WF_FLOATS | WF_COMPLEXES;
  return dtype == WF_BOOL ? WF_ALL_DTYPES : WF_INTEGERS | WF_FLOATS | WF_COMPLEXES;
}

// What an element is loaded as: see fold/types.h.
wf_dtype wf_value_dtype(wf_dtype dtype);

// For messages.
typedef struct wf_phrase {
  char chars[128];
} wf_phrase;

// "f16, bf16, f32 or f64"
wf_phrase wf_dtypes_phrase(wf_dtypes set);
// The name, or the number of a value that is no dtype.
wf_phrase wf_dtype_phrase(wf_dtype dtype);

#endif
