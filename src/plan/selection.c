#include "plan/selection.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "plan/params.h"
#include "plan/scalar.h"

_Static_assert(WF_LINEAR == WF_METHOD_LINEAR && WF_MIDPOINT == WF_METHOD_MIDPOINT,
               "kernels number the methods as the header does");

static wf_status read_real(const char *name, const wf_scalar *given, wf_binary *real) {
  wf_binary imaginary;
  WF_TRY(wf_split_scalar(name, given, real, &imaginary));
  if (wf_binary_is_zero(*real)) real->negative = false;
  if (wf_binary_is_zero(imaginary)) return WF_OK;
  return wf_fail(WF_INVALID, "%s is %s, but must be real", name, wf_scalar_phrase(given).chars);
}

wf_status wf_read_count(const char *name, const wf_scalar *count, const char *limit, int64_t most,
                        int64_t *value) {
  wf_binary real;
  uint64_t bits = 0;
  WF_TRY(read_real(name, count, &real));
  bool is_whole = wf_binary_to_integer(real, WF_U64, &bits);
  *value = (int64_t)bits;
  if (is_whole && bits <= (uint64_t)most) return WF_OK;
  return wf_fail(WF_INVALID, "%s is %s, but must be a whole number from 0 to %s%" PRId64, name,
                 wf_scalar_phrase(count).chars, limit, most);
}

int wf_selection_variant(wf_option_set given) {
  return (given & WF_OPT(SMALLEST) ? WF_SELECT_SMALLEST : 0) |
         (given & (WF_OPT(TOP_K) | WF_OPT(TOP_KS)) ? WF_SELECT_TOP_K : 0) |
         (given & (WF_OPT(TOP_P) | WF_OPT(TOP_PS)) ? WF_SELECT_TOP_P : 0) |
         (given & (WF_OPT(MIN_P) | WF_OPT(MIN_PS)) ? WF_SELECT_MIN_P : 0);
}

static wf_status refuse_both(const char *name, const wf_scalar *given, const wf_tensor *each) {
  if (!given->dtype || !each) return WF_OK;
  return wf_fail(WF_INVALID, "%s and %ss are both given; give one of them", name, name);
}

// Leaves `bits` alone if the number is not given. The bits of a negative one, or a NaN, lie above
// those of any limit.
static wf_status encode_float(const char *name, const wf_scalar *given, const wf_tensor *each,
                              bool is_share, wf_dtype dtype, uint64_t *bits) {
  WF_TRY(refuse_both(name, given, each));
  if (!given->dtype) return WF_OK;
  wf_binary real;
  WF_TRY(read_real(name, given, &real));
  *bits = wf_round_to_float(real, dtype);
  if (is_share ? wf_round_to_float(real, WF_F64) <= wf_bits_f64(1) : *bits < wf_bits_f32(INFINITY))
    return WF_OK;
  return wf_fail(WF_INVALID, "%s is %s, but must be %s", name, wf_scalar_phrase(given).chars,
                 is_share ? "from 0 to 1" : "0 or more, and finite as f32");
}

static wf_status encode_integer(wf_selection_params *params, int argument, const char *name,
                                const wf_scalar *given, const wf_tensor *each) {
  WF_TRY(refuse_both(name, given, each));
  if (!given->dtype) return WF_OK;
  wf_binary real;
  uint64_t bits;
  WF_TRY(read_real(name, given, &real));
  if (!wf_binary_to_integer(real, WF_NO_DTYPE, &bits))
    return wf_fail(WF_INVALID, "%s is %s, but must be a whole number of 64 bits", name,
                   wf_scalar_phrase(given).chars);
  wf_number number = wf_number_of(real.negative ? WF_T_I64 : WF_T_U64, bits, 0);
  *params = wf_with_selection_argument(*params, argument, number);
  return WF_OK;
}

static wf_status encode_sample(const wf_options *o, wf_selection_params *params) {
  if (!o->seed.dtype && !o->seeds) return wf_fail(WF_INVALID, "sample needs a seed");
  uint64_t temperature = wf_bits_f32(1), top_p = wf_bits_f32(1), min_p = 0;
  WF_TRY(
      encode_float("temperature", &o->temperature, o->temperatures, false, WF_F32, &temperature));
  WF_TRY(encode_float("top_p", &o->top_p, o->top_ps, true, WF_F32, &top_p));
  WF_TRY(encode_float("min_p", &o->min_p, o->min_ps, true, WF_F32, &min_p));
  params->temperature = (uint32_t)temperature;
  params->top_p = (uint32_t)top_p;
  params->min_p = (uint32_t)min_p;
  WF_TRY(encode_integer(params, WF_ARGUMENT_TOP_K, "top_k", &o->top_k, o->top_ks));
  WF_TRY(encode_integer(params, WF_ARGUMENT_SEED, "seed", &o->seed, o->seeds));
  return encode_integer(params, WF_ARGUMENT_STEP, "step", &o->step, o->steps);
}

static wf_status encode_quantile(const wf_options *o, wf_selection_params *params) {
  if (!o->q.dtype && !o->qs) return wf_fail(WF_INVALID, "quantile needs q");
  if ((unsigned)o->method > WF_MIDPOINT)
    return wf_fail(WF_INVALID, "method is %d, which is no wf_quantile_method", (int)o->method);
  params->method = (uint32_t)o->method;
  return encode_float("q", &o->q, o->qs, true, WF_F64, &params->q);
}

// What an empty max, or min, has.
static wf_number missing_value(const wf_request *request) {
  wf_dtype input = request->input;
  if (request->op != WF_TOP_K || !wf_is_integer(input)) return wf_number_f32(NAN);
  return request->filters & WF_SELECT_SMALLEST ? wf_number_u64(wf_greatest_integer(input))
                                               : wf_number_i64(wf_least_integer(input));
}

wf_status wf_encode_selection_params(const wf_request *request, const wf_options *options,
                                     wf_selection_params *params) {
  *params = (wf_selection_params){.q = wf_bits_f64(0.5)};
  if (request->op == WF_SAMPLE) return encode_sample(options, params);
  uint64_t parts[2] = {wf_number_bits(missing_value(request), request->result)};
  if (options->empty.dtype) WF_TRY(wf_encode_empty(&options->empty, request->result, parts));
  params->empty = parts[0] & UINT64_MAX >> (64 - 8 * wf_dtype_size(request->result));
  return request->op == WF_QUANTILE ? encode_quantile(options, params) : WF_OK;
}
