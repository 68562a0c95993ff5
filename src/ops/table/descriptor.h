// All that the library knows of an operation. Each file of src/ops/ declares its own, under
// WF_DESCRIBING, with these macros for its fold:
//   WF_VARIANTS(t)      the variants that exist for accumulator t, as a set of WF_BIT; 0 for none.
//                       WF_FOR says which operation needs them, for builds that leave some out
//   WF_TRAITS(variant)  a set of the traits below
//   WF_INPUT_T(t, variant)  optional: the value type that the CPU feeds it, if not the accumulator
//   WF_REAL_SECOND_INPUT    optional: the CPU feeds it a real Y, even where X is complex
//   WF_PAIRED_INPUTS        optional: Z and W are pairs of reals, in the complex types
#ifndef WF_OPS_TABLE_DESCRIPTOR_H
#define WF_OPS_TABLE_DESCRIPTOR_H

#include "fold/dtype.h"
#include "fold/operands.h"
#include "fold/variants.h"
#include "ops/table/kept.h"
#include "ops/table/list.h"
#include "ops/table/options.h"

// ---- Folds ----

#define WF_FOLD_KIND_ENUM(NAME, file) WF_FOLD_##NAME,
typedef enum wf_fold_kind {
  WF_NO_FOLD,
  WF_BUILT_IN_FOLDS(WF_FOLD_KIND_ENUM) WF_EXACT_FOLDS(WF_FOLD_KIND_ENUM) WF_FOLD_USER,
  WF_SELECTIONS(WF_FOLD_KIND_ENUM) WF_FOLD_KIND_COUNT
} wf_fold_kind;

static inline bool wf_is_loss_fold(wf_fold_kind kind) {
  return kind == WF_FOLD_CROSS_ENTROPY || kind == WF_FOLD_ENTROPY || kind == WF_FOLD_KL_DIV;
}

static inline bool wf_is_norm_fold(wf_fold_kind kind) {
  return kind == WF_FOLD_RMS_NORM || kind == WF_FOLD_LAYER_NORM;
}

static inline bool wf_is_gradient_fold(wf_fold_kind kind) {
  return kind == WF_FOLD_SOFTMAX_GRADIENT || kind == WF_FOLD_EXTREMUM_GRADIENT;
}

#define WF_COMPARES 1    // does no arithmetic, so its accumulator is the input's value type
#define WF_ASSOCIATIVE 2 // merges without rounding, even with a float accumulator
#define WF_READS_INDEX 4
#define WF_HAS_START 8  // one element can decide a slice, so the CPU may skip the others
#define WF_SAME_BITS 16 // is made for exact mode, and has a large state, to which the CPU adds runs
#define WF_IS_CHEAP 32  // reads X alone, and takes a few instructions to step, merge and finish
#define WF_WRITES_BITS 64 // its accumulator is only the width of a result

#define WF_BIT(n) (1 << (n))

// What compiling a fold for one accumulator and variant shows.
typedef struct wf_fold_instance {
  wf_dtype accumulator; // WF_NO_DTYPE ends a list
  int variant, traits;
  int state_bytes, narrow_state_bytes; // with 64-bit and with 32-bit indices
  int param_bytes;
} wf_fold_instance;

// Of a built-in fold.
const wf_fold_instance *wf_instances_of(wf_fold_kind kind);
// The name of a fold's file, and its path among the embedded source. A user's has no path.
const char *wf_fold_name(wf_fold_kind kind);
const char *wf_fold_path(wf_fold_kind kind);

// ---- Operations ----

// How the result type follows from the input's.
typedef enum wf_typing {
  WF_TYPING_WIDEN,     // integers widen to 64 bits
  WF_TYPING_KEEP,      // the input's
  WF_TYPING_MAGNITUDE, // the input's, unsigned
  WF_TYPING_BITS,      // the input's, and never a float
  WF_TYPING_INDEX,
  WF_TYPING_TRUTH,
  WF_TYPING_COUNT,
  WF_TYPING_AVERAGE, // integers give f64
  WF_TYPING_SPREAD,  // the same, and real
  WF_TYPING_FLOAT,   // the input's, and never complex
  WF_TYPING_LOSS,    // the same, and no narrower than f32
} wf_typing;

// The result over nothing.
typedef enum wf_identity {
  WF_IDENTITY_UNKNOWN,
  WF_IDENTITY_ERROR, // unless `initial` is given
  WF_IDENTITY_ZERO,
  WF_IDENTITY_ONE,
  WF_IDENTITY_ALL_ONES,
  WF_IDENTITY_NAN,
  WF_IDENTITY_MINUS_INFINITY,
} wf_identity;

// The `initial` that integers get by default. Narrow ones are folded in 32 bits, whose far ends
// are not theirs.
typedef enum wf_bound {
  WF_NO_BOUND,
  WF_LEAST_INPUT,
  WF_GREATEST_INPUT,
  WF_ALL_INPUT_BITS
} wf_bound;

typedef enum wf_ord { WF_ORD_2, WF_ORD_1, WF_ORD_INFINITY } wf_ord;

// An operation with all that decides its fold, and so the meaning of its state.
typedef struct wf_request {
  wf_op op;
  wf_dtype input;
  wf_dtype second, third; // of a user's fold; the second also of a residual or of weights
  wf_dtype result;        // of a user's fold: that of its `wf_real` results
  wf_ord ord;
  bool exact, last, biased, capped, smoothed, sunk, bias_scaled, has_rstd;
  bool counted; // has `empty`, and so a count of positions beside each stored state
  bool widened; // accumulates in f64 although its types are narrower
  bool has_second_output;
  uint8_t filters; // of a selection: its variant
  const wf_fold *fold;
} wf_request;

static inline int wf_logit_variant(const wf_request *request) {
  return request->capped   ? WF_SOFTMAX_BIASED | WF_SOFTMAX_CAPPED
         : request->biased ? WF_SOFTMAX_BIASED
                           : 0;
}

static inline int wf_softmax_option_bits(const wf_request *request) {
  return (request->sunk ? WF_SOFTMAX_SUNK : 0) |
         (request->bias_scaled ? WF_SOFTMAX_BIAS_SCALED : 0);
}

// What a GPU finds in its variant, and the CPU in its parameters.
static inline int wf_option_bits(const wf_request *request) {
  return request->has_rstd ? WF_NORMS_HAS_RSTD : wf_softmax_option_bits(request);
}

// The set of the variants of wf_logit_variant, each with these further bits.
#define WF_LOGIT_VARIANTS(bits)                        \
  (WF_BIT(bits) | WF_BIT((bits) | WF_SOFTMAX_BIASED) | \
   WF_BIT((bits) | WF_SOFTMAX_BIASED | WF_SOFTMAX_CAPPED))

#define WF_WEIGHTED_VARIANTS                                                       \
  (WF_FOR(sum, WF_BIT(WF_WEIGHTED_SUM)) | WF_FOR(mean, WF_BIT(WF_WEIGHTED_MEAN)) | \
   WF_KEEPS_MOMENTS * WF_BIT(WF_WEIGHTED_SPREAD))

typedef struct wf_fold_choice {
  wf_fold_kind kind;
  int variant;
} wf_fold_choice;

// A tensor option that an operation takes.
// It is packed, since even the smallest build holds every descriptor.
typedef struct wf_tensor_use {
  uint8_t option;  // a wf_option
  uint8_t operand; // the wf_operand that it becomes
  bool required : 1;
  bool map_only : 1;     // the fold does not read it, so it need not stay in registers meanwhile
  bool overwritable : 1; // the output may be this tensor
  bool read_as_bits : 1; // so a device needs no arithmetic for its type
  wf_dtypes dtypes;      // 0 ends a list
} wf_tensor_use;

#define WF_MAX_TENSOR_USES 8

// Those that several files have.
#define WF_SCALES_USE \
  { .option = WF_OPT_SCALES, .operand = WF_OPERAND_SCALES, .dtypes = WF_FLOATS }
#define WF_BIAS_USE \
  { .option = WF_OPT_BIAS, .operand = WF_OPERAND_Y, .dtypes = WF_FLOATS }
#define WF_WEIGHTS_USE \
  { .option = WF_OPT_WEIGHTS, .operand = WF_OPERAND_Y, .dtypes = WF_REALS }
#define WF_SINKS_USE \
  { .option = WF_OPT_SINKS, .operand = WF_OPERAND_SINKS, .dtypes = WF_FLOATS }
#define WF_BIAS_SCALES_USE \
  { .option = WF_OPT_BIAS_SCALES, .operand = WF_OPERAND_BIAS_SCALES, .dtypes = WF_FLOATS }
#define WF_RESULT_GRADIENT_USE                                                                    \
  {                                                                                               \
    .option = WF_OPT_RESULT_GRADIENT, .operand = WF_OPERAND_RESULT_GRADIENT, .dtypes = WF_FLOATS, \
    .required = true                                                                              \
  }
#define WF_GRADIENT_USE                                                                      \
  {                                                                                          \
    .option = WF_OPT_SECOND, .operand = WF_OPERAND_Y, .dtypes = WF_FLOATS, .required = true, \
    .overwritable = true                                                                     \
  }
#define WF_RESIDUAL_USE \
  { .option = WF_OPT_RESIDUAL, .operand = WF_OPERAND_Y, .dtypes = WF_FLOATS, .overwritable = true }
#define WF_WEIGHT_USE(only_for_map)                                        \
  {                                                                        \
    .option = WF_OPT_WEIGHT, .operand = WF_OPERAND_Z, .dtypes = WF_FLOATS, \
    .map_only = (only_for_map)                                             \
  }
#define WF_STATISTIC_USE(NAME) \
  { .option = WF_OPT_##NAME, .operand = WF_OPERAND_##NAME, .dtypes = WF_FLOATS, .map_only = true }
#define WF_PARAMETER_GRADIENT_USE(NAME) \
  { .option = WF_OPT_##NAME##_GRADIENT, .operand = WF_OPERAND_OUTPUT, .dtypes = WF_FLOATS }
#define WF_SAVED_RSTD_USE \
  { .option = WF_OPT_SAVED_RSTD, .operand = WF_OPERAND_SAVED_RSTD, .dtypes = WF_FLOATS }
#define WF_TOTAL_GRADIENT_USE \
  { .option = WF_OPT_THIRD, .operand = WF_OPERAND_W, .dtypes = WF_FLOATS, .map_only = true }

// The fields that the gradients of all plain reductions have alike.
#define WF_GRADIENT_OF(op, name)                                           \
  .summary = "the gradient of " name, .job = WF_MAPS, .inputs = WF_FLOATS, \
  .typing = WF_TYPING_FLOAT, .in_place = true, .forward = (op)
// And those of the ones that take `weights`, or do not.
#define WF_WITHOUT_WEIGHTS(more) .tensors = {WF_RESULT_GRADIENT_USE}, .options = (more)
#define WF_WITH_WEIGHTS(variant, more)                                                \
  .tensors = {WF_RESULT_GRADIENT_USE, WF_WEIGHTS_USE}, .weighted_variant = (variant), \
  .options = WF_OPT(BY_WEIGHTS) | (more)

typedef enum wf_second_output {
  WF_NO_SECOND_OUTPUT,
  WF_SECOND_TOTAL, // the input plus the residual
  WF_SECOND_INDICES,
  WF_SECOND_LOG_PROBABILITY,
} wf_second_output;

typedef struct wf_descriptor {
  const char *summary;
  wf_op_job job;
  wf_dtypes inputs;
  wf_typing typing;
  wf_identity identity;
  wf_bound bound;
  // wf_op_options adds those that its job brings, such as `where`, `offsets` and `scan`.
  wf_option_set options, required; // those that are no tensors
  struct {
    wf_second_output kind;
    wf_option_set given; // the option that brings it about
  } second_output;
  wf_tensor_use tensors[WF_MAX_TENSOR_USES];
  bool in_place, last_axis; // as in wf_op_info
  bool widens_integers; // f32 would lose wide integers' digits, so f64 is used where there is one
  wf_op forward;        // of a backward operation. The first to name one gives its input's gradient
  wf_op state_op;       // of a map that takes `state`: the reduction that makes one
  double eps;           // of a norm: the default, which its backward operation shares

  wf_fold_choice fold;
  wf_fold_choice exact_fold; // for `exact`, where `fold` rounds
  int weighted_variant;      // of the folds that take their place where there are `weights`
  // Optional: changes those two for some types or options.
  void (*adapt)(const wf_request *request, wf_fold_choice *fold, wf_fold_choice *exact_fold);
} wf_descriptor;

#define WF_COUNT_OPERATION(NAME, name) +1 // NOLINT(bugprone-macro-parentheses): a term of a sum
enum { WF_LAST_OP = 0 WF_OPERATIONS(WF_COUNT_OPERATION) };
extern const wf_descriptor *const wf_ops[WF_LAST_OP + 1];

static inline bool wf_is_op(wf_op op) { return op >= 1 && (int)op <= WF_LAST_OP; }
static inline bool wf_op_reduces(wf_op op) { return wf_ops[op]->job == WF_REDUCES; }
static inline bool wf_op_maps(wf_op op) { return wf_ops[op]->job == WF_MAPS; }
static inline bool wf_op_selects(wf_op op) { return wf_ops[op]->job == WF_SELECTS; }
static inline bool wf_op_sorts(wf_op op) { return wf_ops[op]->job == WF_SORTS; }
static inline bool wf_op_folds(wf_op op) { return wf_op_reduces(op) || wf_op_maps(op); }

static inline bool wf_op_is_users(wf_op op) { return wf_ops[op]->fold.kind == WF_FOLD_USER; }

// All the options that an operation takes.
wf_option_set wf_op_options(wf_op op);
// NULL for an option that is no tensor of this operation.
const wf_tensor_use *wf_op_tensor(wf_op op, wf_option option);

static inline bool wf_is_weighted(const wf_request *request) {
  return request->second && wf_op_tensor(request->op, WF_OPT_WEIGHTS);
}

#endif
