// The values of WF_VARIANT, by fold, and the run-time parameters of the built-in folds.
#ifndef WF_FOLD_VARIANTS_H
#define WF_FOLD_VARIANTS_H

#include "warpfold/dialect.h"

// extremum, arg and extremum_gradient: bits
#define WF_PICK_MAX 0
#define WF_PICK_MIN 1
#define WF_PICK_ABS 2  // not arg
#define WF_PICK_LAST 4 // arg only
#define WF_PICK_WIDE 4 // extremum only: the values are f32, but `initial` and the result are f64

// sum_gradient
#define WF_ADDS_VALUES 0
#define WF_ADDS_SHARES 1 // mean
#define WF_ADDS_SQUARES 2
#define WF_ADDS_MAGNITUDES 3

// nonzero
#define WF_NONZERO_ANY 0
#define WF_NONZERO_ALL 1
#define WF_NONZERO_COUNT 2

// bitwise
#define WF_BITS_AND 0
#define WF_BITS_OR 1
#define WF_BITS_XOR 2

// integer_mean
#define WF_MEAN_UNSIGNED 0
#define WF_MEAN_SIGNED 1

// moments: bits
#define WF_MOMENTS_VAR 0
#define WF_MOMENTS_STD 1
#define WF_MOMENTS_SHRUNK 2 // counts in units of 2^32, so that f32 holds 64-bit integers' squares
// A sum of squares is ordinary from its count times 2^-this up to 2^this.
#define WF_MOMENTS_RANGE_F32 110
#define WF_MOMENTS_RANGE_F64 1006

// weighted and exact_weighted
#define WF_WEIGHTED_SUM 0
#define WF_WEIGHTED_MEAN 1
#define WF_WEIGHTED_SPREAD 2 // var and std
#define WF_WEIGHTED_COUNT 3  // weighted only

// power_sum: of |x| or of its square
#define WF_POWER_1 0
#define WF_POWER_2 1

// norm
#define WF_NORM_2 0
#define WF_NORM_LARGEST 1 // the largest magnitude

// logsumexp and softmax_gradient: bits
#define WF_SOFTMAX_LOG 1    // the map is that of log_softmax
#define WF_SOFTMAX_BIASED 2 // all but softmax_gradient, and the losses too: Y is a bias
#define WF_SOFTMAX_CAPPED 4 // only with that, whose Y may then be absent: the soft cap applies
// logsumexp only, in wf_params.given. A GPU also finds them in its variant.
#define WF_SOFTMAX_SUNK 16        // there is a sink
#define WF_SOFTMAX_BIAS_SCALED 32 // there is a bias_scale

#define WF_SOFTMAX_GRADIENT_EXACT 8 // softmax_gradient only

// The losses: the bits of a bias and a cap, or WF_LOSS_EXACT, which finds those in its parameters.
#define WF_LOSS_SMOOTHED 1 // cross_entropy only
#define WF_LOSS_EXACT 8
#define WF_LOSS_PLAIN 64 // only among a GPU's option bits: there is neither a bias nor a cap

// rms_norm and layer_norm: bits
#define WF_NORMS_RESIDUAL 1
#define WF_NORMS_GRADIENT 2
#define WF_NORMS_MAGNITUDES 4   // rms_norm only: normalize, with an `ord` of 1 or inf
#define WF_NORMS_OF_REDUCTION 8 // alone: the gradient of norm, or in layer_norm of var and std

// exact_norms: the first two of those, and
#define WF_EXACT_NORMS_CENTRED 4    // layer_norm
#define WF_EXACT_NORMS_MAGNITUDES 8 // as WF_NORMS_MAGNITUDES

// exact_spread_gradient: 0 for norm, or WF_EXACT_NORMS_CENTRED for var and std

// parameter_gradient
#define WF_OF_BIAS 0
#define WF_OF_RMS_WEIGHT 1
#define WF_OF_LAYER_WEIGHT 2
#define WF_PARAMETER_EXACT 4 // a bit

// Element i of a user's result that is an array is that result's number plus i times this.
#define WF_ELEMENT_STEP 8

// Below this scale, a gap between two logits that overflows may still give a result in range. Such
// gaps are halved, and the scale is doubled.
#define WF_TINY_SCALE 5.42101086e-20f // 2^-64

// Numbers are the bits of the accumulator's type (of its parts, if complex), zero-extended.
typedef struct {
  wf_u64 real;      // `initial`, `correction`, `scale` or `eps`
  wf_u64 imaginary; // of `initial`; or `softcap`, `weight_offset` or a result's gradient
  // Whether `initial` is. For integer min and max it always is: by default the far end of the
  // input's type. var and std have no `initial`, and learn from this that a state leaves the call.
  wf_u32 given;
  wf_u32 result; // the result's dtype
} wf_params;

typedef struct {
  wf_params logits;
  wf_u64 sink, bias_scale; // by default -inf and 1
} wf_softmax_params;

// The bits of wf_params.given with weights.
#define WF_WEIGHTED_HAS_INITIAL 1
#define WF_WEIGHTED_ROOT 2      // std
#define WF_WEIGHTED_SKIPS_NAN 4 // of the weights too, which the skeletons do not look at
#define WF_WEIGHTED_OF_MEAN 8   // the gradient is that of mean, and not of var or std
#define WF_WEIGHTED_BY_WEIGHTS 64

// In wf_params.given, for the gradients that have one fold in both modes.
#define WF_GRADIENT_IS_EXACT 32

// The bits of wf_params.given for a norm.
#define WF_NORMS_HAS_Z 1
#define WF_NORMS_HAS_W 2
#define WF_NORMS_CLAMPS 4         // normalize: eps is the least divisor, and the sum is no mean
#define WF_NORMS_BY_PEAK 8        // its `ord` is inf
#define WF_NORMS_OF_STD 16        // and not of var
#define WF_NORMS_GIVES_FACTORS 64 // `finish` gives what ops/parameter_gradient.h reads
#define WF_NORMS_HAS_RSTD \
  128 // `real` is each slice's rstd, and not eps. A GPU's variant has it too
#define WF_NORMS_TOTAL_SHIFT 8 // from here on, the type of the total

// The bits of wf_params.given for a loss, beside WF_SOFTMAX_BIASED and WF_SOFTMAX_CAPPED.
#define WF_LOSS_IGNORES 8    // `ignored` is a value that a label can have
#define WF_LOSS_SKIPS_NAN 16 // kl_div: of q too, which the skeletons do not look at
#define WF_LOSS_OF_Q 32      // kl_div: the map gives the gradient of q, and not of p
#define WF_LOSS_NO_LABEL 64  // cross_entropy: the map gives the gradient of logsumexp

typedef struct {
  wf_params logits;
  wf_u64 gradient; // of the result, for the map
  wf_u64 smoothing;
  wf_u64 label, ignored;
  wf_u64 label_end; // a label below this that was never seen is left out; any other is off the axis
} wf_loss_params;

#endif
