#include "plan/params.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "fold/convert.h"
#include "plan/scalar.h"
#include "plan/selection.h"

static bool takes_magnitudes(wf_op op) { return wf_ops[op]->typing == WF_TYPING_MAGNITUDE; }

// The type in which an integer fold compares or combines its values.
static wf_dtype domain_of(const wf_request *request) {
  return takes_magnitudes(request->op) ? wf_unsigned_dtype(request->input) : request->input;
}

static wf_status encode_integer(const wf_request *request, const wf_scalar *initial, wf_binary x,
                                wf_params *params) {
  const char *op = wf_op_name(request->op);
  wf_dtype domain = domain_of(request);
  bool wraps = wf_ops[request->op]->typing == WF_TYPING_WIDEN && request->result != WF_BOOL;
  if (wf_binary_to_integer(x, wraps ? WF_NO_DTYPE : domain, &params->real)) return WF_OK;
  if (wraps)
    return wf_fail(WF_INVALID, "initial is %s, but an integer %s takes a whole number of 64 bits",
                   wf_scalar_phrase(initial).chars, op);
  return wf_fail(WF_INVALID,
                 "initial is %s, but %s of %s takes a whole number from %" PRId64 " to %" PRIu64,
                 wf_scalar_phrase(initial).chars, op, wf_dtype_name(request->input),
                 wf_least_integer(domain), wf_greatest_integer(domain));
}

// min and max compare in the input's type, but `initial` keeps the precision of a wider result.
static wf_dtype initial_dtype(const wf_request *request, wf_dtype accumulator) {
  if (wf_is_integer(accumulator) || !wf_needs_f64(request->result)) return accumulator;
  return wf_is_complex(accumulator) ? WF_C128 : WF_F64;
}

static wf_status encode_initial(const wf_request *request, wf_dtype accumulator,
                                const wf_scalar *initial, wf_params *params) {
  wf_binary real, imaginary;
  WF_TRY(wf_split_scalar("initial", initial, &real, &imaginary));
  if (wf_is_complex(accumulator))
    params->imaginary = wf_round_to_float(imaginary, accumulator);
  else if (!wf_binary_is_zero(imaginary))
    return wf_fail(WF_INVALID, "initial is %s, but %s input takes a real number",
                   wf_scalar_phrase(initial).chars, wf_dtype_name(request->input));
  if (takes_magnitudes(request->op)) real.negative = false;
  params->given = 1;
  if (wf_is_integer(accumulator)) return encode_integer(request, initial, real, params);
  params->real = wf_round_to_float(real, accumulator);
  return WF_OK;
}

static void default_initial(const wf_request *request, wf_params *params) {
  wf_dtype domain = domain_of(request);
  wf_bound bound = wf_ops[request->op]->bound;
  params->given = bound != WF_NO_BOUND;
  if (bound == WF_GREATEST_INPUT) params->real = wf_greatest_integer(domain);
  if (bound == WF_LEAST_INPUT) params->real = (uint64_t)wf_least_integer(domain);
  if (bound == WF_ALL_INPUT_BITS)
    params->real = wf_is_signed(domain) ? UINT64_MAX : wf_greatest_integer(domain);
}

// The limits keep its inverse, and a small share of it, well inside the range of f32.
static wf_status encode_softcap(double softcap, wf_dtype accumulator, wf_params *params) {
  if (!(softcap >= 0x1p-60 && softcap <= 0x1p60))
    return wf_fail(WF_INVALID, "softcap is %g, but must be from 2^-60 to 2^60, or 0 for none",
                   softcap);
  params->imaginary = wf_round_to_float(wf_binary_of(softcap), accumulator);
  return WF_OK;
}

static wf_status encode_scale(const wf_options *options, wf_dtype accumulator, wf_params *params) {
  bool given = wf_bits_f64(options->scale) != 0;
  if (given && options->scales)
    return wf_fail(WF_INVALID, "scale is %g and scales is given too; give one of them",
                   options->scale);
  params->real = wf_round_to_float(wf_binary_of(given ? options->scale : 1), accumulator);
  // The folds multiply it by log2(e), which must not overflow.
  bool wide = wf_needs_f64(accumulator);
  if (params->real == 0 || params->real >= (wide ? wf_bits_f64(0x1p1023) : wf_bits_f32(0x1p127f)))
    return wf_fail(WF_INVALID, "scale is %g, but must be positive and below 2^%d as %s",
                   options->scale, wide ? 1023 : 127, wf_dtype_name(accumulator));
  return WF_OK;
}

static wf_status encode_eps(wf_op op, const wf_scalar *given, wf_dtype accumulator,
                            wf_params *params) {
  wf_binary real = wf_binary_of(wf_ops[wf_ops[op]->forward ? wf_ops[op]->forward : op]->eps),
            imaginary = wf_binary_of(0);
  if (given->dtype) WF_TRY(wf_split_scalar("eps", given, &real, &imaginary));
  params->real = wf_binary_is_zero(real) ? 0 : wf_round_to_float(real, accumulator);
  // The bits of a negative number or a NaN are above these.
  uint64_t infinity = wf_round_to_float(wf_binary_of(INFINITY), accumulator);
  if (params->real < infinity && wf_binary_is_zero(imaginary)) return WF_OK;
  return wf_fail(WF_INVALID, "eps is %s, but must be 0 or more, and finite as %s",
                 wf_scalar_phrase(given).chars, wf_dtype_name(accumulator));
}

static wf_status encode_norm(const wf_request *request, wf_dtype accumulator,
                             const wf_options *options, wf_params *params) {
  wf_binary offset = wf_binary_of(options->weight_offset);
  if (offset.special)
    return wf_fail(WF_INVALID, "weight_offset is %g, but must be finite", options->weight_offset);
  if (!wf_binary_is_zero(offset) && !options->weight)
    return wf_fail(WF_INVALID, "weight_offset is %g, but weight is NULL", options->weight_offset);
  // Adding -0 changes no weight.
  offset.negative |= wf_binary_is_zero(offset);
  params->imaginary = wf_round_to_float(offset, accumulator);
  params->given = (options->weight ? WF_NORMS_HAS_Z : 0) |
                  (options->bias || options->third ? WF_NORMS_HAS_W : 0) |
                  (wf_ops[request->op]->options & WF_OPT(ORD) ? WF_NORMS_CLAMPS : 0) |
                  (request->ord == WF_ORD_INFINITY ? WF_NORMS_BY_PEAK : 0);
  if (request->second)
    params->given |= (uint32_t)wf_output_dtype(request, 1) << WF_NORMS_TOTAL_SHIFT;
  params->given |= (uint32_t)wf_option_bits(request);
  return request->has_rstd ? WF_OK : encode_eps(request->op, &options->eps, accumulator, params);
}

wf_status wf_encode_params(const wf_request *request, wf_dtype accumulator,
                           const wf_options *options, wf_params *params) {
  const wf_option_set takes = wf_ops[request->op]->options;
  const wf_op forward = wf_ops[request->op]->forward;
  *params = (wf_params){.result = request->result};
  if (takes & WF_OPT(EPS)) return encode_norm(request, accumulator, options, params);
  if (request->capped) WF_TRY(encode_softcap(options->softcap, accumulator, params));
  if (takes & WF_OPT(SCALE)) return encode_scale(options, accumulator, params);
  if (takes & WF_OPT(CORRECTION)) {
    wf_binary correction = wf_binary_of(options->correction);
    if (correction.special)
      return wf_fail(WF_INVALID, "correction is %g, but must be finite", options->correction);
    params->real = wf_round_to_float(correction, accumulator);
    if (forward == WF_STD) params->given = WF_NORMS_OF_STD;
  } else if (options->initial.dtype) {
    WF_TRY(encode_initial(request, initial_dtype(request, accumulator), &options->initial, params));
  } else if (wf_is_integer(request->input)) {
    default_initial(request, params);
  }
  if (forward && request->exact) params->given |= WF_GRADIENT_IS_EXACT;
  if (accumulator == WF_I32 || accumulator == WF_U32) params->real &= UINT32_MAX;
  return WF_OK;
}

wf_status wf_encode_partial_params(const wf_request *request, wf_dtype accumulator,
                                   const wf_options *options, wf_params *params) {
  WF_TRY(wf_encode_params(request, accumulator, options, params));
  if (wf_ops[request->op]->fold.kind == WF_FOLD_MOMENTS && !request->exact &&
      !wf_is_weighted(request))
    params->given = 1;
  return WF_OK;
}

uint32_t wf_weighted_bits(const wf_request *request, const wf_options *options) {
  const wf_op forward = wf_ops[request->op]->forward;
  // Only a backward operation's options are sure to be long enough for `by_weights`.
  return (request->op == WF_STD || forward == WF_STD ? WF_WEIGHTED_ROOT : 0) |
         (forward == WF_MEAN ? WF_WEIGHTED_OF_MEAN : 0) |
         (forward && options->by_weights ? WF_WEIGHTED_BY_WEIGHTS : 0) |
         (options->skip_nan ? WF_WEIGHTED_SKIPS_NAN : 0);
}

// Refuses NaN, and a finite number that the accumulator cannot hold.
static wf_status encode_real(const char *name, const wf_scalar *given, bool may_be_infinite,
                             wf_dtype accumulator, uint64_t *bits) {
  if (!given->dtype) return WF_OK;
  wf_binary real, imaginary;
  WF_TRY(wf_split_scalar(name, given, &real, &imaginary));
  *bits = wf_round_to_float(real, accumulator);
  real.negative = false;
  bool fits = real.special ? may_be_infinite && real.magnitude == 0
                           : wf_round_to_float(real, accumulator) <
                                 wf_round_to_float(wf_binary_of(INFINITY), accumulator);
  if (fits && wf_binary_is_zero(imaginary)) return WF_OK;
  return wf_fail(WF_INVALID, "%s is %s, but must be a %s number that %s holds", name,
                 wf_scalar_phrase(given).chars, may_be_infinite ? "real" : "finite",
                 wf_dtype_name(accumulator));
}

wf_status wf_encode_softmax_params(const wf_request *request, wf_dtype accumulator,
                                   const wf_options *options, wf_softmax_params *params) {
  WF_TRY(wf_encode_params(request, accumulator, options, &params->logits));
  params->logits.given = (uint32_t)wf_softmax_option_bits(request);
  const bool wide = accumulator == WF_F64;
  params->sink = wide ? wf_bits_f64(-INFINITY) : wf_bits_f32(-INFINITY);
  params->bias_scale = wide ? wf_bits_f64(1) : wf_bits_f32(1);
  // Without these bits, the options may be those of release 1.0.
  if (request->sunk) WF_TRY(encode_real("sink", &options->sink, true, accumulator, &params->sink));
  if (!request->bias_scaled) return WF_OK;
  return encode_real("bias_scale", &options->bias_scale, false, accumulator, &params->bias_scale);
}

static wf_status encode_labels(wf_dtype accumulator, const wf_options *options,
                               wf_loss_params *params) {
  double smoothing = options->label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1))
    return wf_fail(WF_INVALID, "label_smoothing is %g, but must be from 0 to 1", smoothing);
  params->smoothing = wf_round_to_float(wf_binary_of(smoothing), accumulator);
  int64_t ignored;
  WF_TRY(wf_ignored_label(options, &ignored));
  params->ignored = (uint64_t)ignored;
  // As an i64, a huge u64 would pass for a negative label.
  if (ignored >= 0 || !options->labels || options->labels->dtype != WF_U64)
    params->logits.given |= WF_LOSS_IGNORES;
  return WF_OK;
}

wf_status wf_ignored_label(const wf_options *options, int64_t *label) {
  *label = -100;
  if (!options->ignore_index.dtype) return WF_OK;
  wf_binary real, imaginary;
  WF_TRY(wf_split_scalar("ignore_index", &options->ignore_index, &real, &imaginary));
  if (wf_binary_is_zero(imaginary) && wf_binary_to_integer(real, WF_I64, (uint64_t *)label))
    return WF_OK;
  return wf_fail(WF_INVALID, "ignore_index is %s, but must be a whole number that an i64 holds",
                 wf_scalar_phrase(&options->ignore_index).chars);
}

wf_status wf_encode_loss_params(const wf_request *request, wf_dtype accumulator,
                                const wf_options *options, int64_t label_end,
                                wf_loss_params *params) {
  *params = (wf_loss_params){.label_end = (uint64_t)label_end};
  WF_TRY(wf_encode_params(request, accumulator, options, &params->logits));
  params->logits.given = (uint32_t)wf_logit_variant(request) |
                         (options->skip_nan ? WF_LOSS_SKIPS_NAN : 0) |
                         (request->op == WF_KL_DIV_BACKWARD_Q ? WF_LOSS_OF_Q : 0);
  if (wf_op_tensor(request->op, WF_OPT_LABELS)) return encode_labels(accumulator, options, params);
  if (request->op != WF_LOGSUMEXP_BACKWARD) return WF_OK;
  // A label that counts as on the axis, and that no position has.
  params->logits.given |= WF_LOSS_NO_LABEL;
  params->label = WF_MAX_ELEMENTS;
  params->label_end = WF_MAX_ELEMENTS + 1;
  return WF_OK;
}

wf_status wf_check_params(const wf_request *request, wf_dtype accumulator,
                          const wf_options *options) {
  if (WF_KEEPS_SELECTION && wf_op_selects(request->op))
    return wf_encode_selection_params(request, options, &(wf_selection_params){0});
  if (wf_is_of_logsumexp(request->op))
    return wf_encode_softmax_params(request, accumulator, options, &(wf_softmax_params){0});
  wf_loss_params params;
  return WF_KEEPS_LOSSES && wf_is_of_a_loss(request->op)
             ? wf_encode_loss_params(request, accumulator, options, 0, &params)
             : wf_encode_params(request, accumulator, options, &params.logits);
}

wf_status wf_encode_empty(const wf_scalar *empty, wf_dtype dtype, uint64_t parts[2]) {
  wf_binary real, imaginary;
  WF_TRY(wf_split_scalar("empty", empty, &real, &imaginary));
  if (!wf_is_complex(dtype) && !wf_binary_is_zero(imaginary))
    return wf_fail(WF_INVALID, "empty is %s, but a result of %s takes a real number",
                   wf_scalar_phrase(empty).chars, wf_dtype_name(dtype));
  parts[0] = parts[1] = 0;
  if (wf_is_integer(dtype)) {
    if (wf_binary_to_integer(real, dtype, &parts[0])) return WF_OK;
    return wf_fail(WF_INVALID,
                   "empty is %s, but a result of %s takes a whole number from %" PRId64
                   " to %" PRIu64,
                   wf_scalar_phrase(empty).chars, wf_dtype_name(dtype), wf_least_integer(dtype),
                   wf_greatest_integer(dtype));
  }
  parts[0] = wf_round_to_float(real, dtype);
  parts[1] = wf_round_to_float(imaginary, dtype);
  return WF_OK;
}

wf_scalar wf_identity_of(const wf_request *request, wf_dtype accumulator, const wf_params *params) {
  wf_number n = wf_number_of(wf_real_dtype(initial_dtype(request, accumulator)), params->real,
                             params->imaginary);
  if (wf_is_integer(accumulator)) {
    bool is_signed = wf_is_signed(accumulator) && !takes_magnitudes(request->op);
    n = !is_signed              ? wf_number_u64(params->real)
        : accumulator == WF_I32 ? wf_number_i32((wf_i32)params->real)
                                : wf_number_i64((wf_i64)params->real);
  }
  wf_identity identity = wf_ops[request->op]->identity;
  if (request->op == WF_SUM && !wf_is_integer(accumulator)) { // 0 + -0 is 0
    uint64_t minus_zero = n.kind == WF_T_F64 ? wf_bits_f64(-0.0) : wf_bits_f32(-0.0F);
    n = wf_number_of(n.kind, n.real == minus_zero ? 0 : n.real,
                     n.imaginary == minus_zero ? 0 : n.imaginary);
  }
  if (params->given) return wf_stored_scalar(n, request->result);
  if (identity == WF_IDENTITY_ERROR || identity == WF_IDENTITY_UNKNOWN) return (wf_scalar){0};
  n = identity == WF_IDENTITY_NAN              ? wf_number_f32(NAN)
      : identity == WF_IDENTITY_MINUS_INFINITY ? wf_number_f32(-INFINITY)
                                               : wf_number_u64(identity == WF_IDENTITY_ONE);
  return wf_stored_scalar(n, request->result);
}
