// Element types as numbers that the preprocessor can compare. They equal wf_dtype's values.
#ifndef WF_FOLD_TYPES_H
#define WF_FOLD_TYPES_H

#define WF_T_BOOL 1
#define WF_T_I8 2
#define WF_T_I16 3
#define WF_T_I32 4
#define WF_T_I64 5
#define WF_T_U8 6
#define WF_T_U16 7
#define WF_T_U32 8
#define WF_T_U64 9
#define WF_T_F16 10
#define WF_T_BF16 11
#define WF_T_F32 12
#define WF_T_F64 13
#define WF_T_C64 14
#define WF_T_C128 15

#define WF_T_IS_SIGNED(t) ((t) >= WF_T_I8 && (t) <= WF_T_I64)
#define WF_T_IS_INTEGER(t) ((t) <= WF_T_U64) // bool too
#define WF_T_IS_FLOAT(t) ((t) >= WF_T_F16 && (t) <= WF_T_F64)
#define WF_T_IS_COMPLEX(t) ((t) >= WF_T_C64)
#define WF_T_BYTES(t)                                                               \
  ((t) == WF_T_BOOL || (t) == WF_T_I8 || (t) == WF_T_U8                        ? 1  \
   : (t) == WF_T_I16 || (t) == WF_T_U16 || (t) == WF_T_F16 || (t) == WF_T_BF16 ? 2  \
   : (t) == WF_T_I32 || (t) == WF_T_U32 || (t) == WF_T_F32                     ? 4  \
   : (t) == WF_T_C128                                                          ? 16 \
                                                                               : 8)

#define WF_PASTE(a, b) WF_PASTE_EXPANDED(a, b)
#define WF_PASTE_EXPANDED(a, b) a##b

// An element is loaded as one of eight value types: narrow ones widen to 32 bits, and a bool
// becomes 0 or 1. WF_VALUE_NAME gives that type's suffix and WF_VALUE_TYPE the type.
#define WF_VALUE_NAME(t) WF_PASTE(WF_VALUE_NAME_, t)
#define WF_VALUE_TYPE(t) WF_PASTE(wf_, WF_VALUE_NAME(t))
#define WF_VALUE_NAME_1 u32
#define WF_VALUE_NAME_2 i32
#define WF_VALUE_NAME_3 i32
#define WF_VALUE_NAME_4 i32
#define WF_VALUE_NAME_5 i64
#define WF_VALUE_NAME_6 u32
#define WF_VALUE_NAME_7 u32
#define WF_VALUE_NAME_8 u32
#define WF_VALUE_NAME_9 u64
#define WF_VALUE_NAME_10 f32
#define WF_VALUE_NAME_11 f32
#define WF_VALUE_NAME_12 f32
#define WF_VALUE_NAME_13 f64
#define WF_VALUE_NAME_14 c64
#define WF_VALUE_NAME_15 c128

#endif
