// Includes each_variant.h for each accumulator in TYPES.
#if TYPES & BIT(WF_T_I32)
#define TYPE WF_T_I32
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_I64)
#define TYPE WF_T_I64
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_U32)
#define TYPE WF_T_U32
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_U64)
#define TYPE WF_T_U64
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_F32)
#define TYPE WF_T_F32
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_F64)
#define TYPE WF_T_F64
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_C64)
#define TYPE WF_T_C64
#include "each_variant.h"
#endif
#if TYPES & BIT(WF_T_C128)
#define TYPE WF_T_C128
#include "each_variant.h"
#endif
