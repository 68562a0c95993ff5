// Run-time values reach the folds rounded to nearest, and queries give the contract's answers.
#include <fenv.h>

#include "harness.h"
#include "base/hash.h"
#include "plan/params.h"

static uint64_t encode(wf_scalar initial, wf_dtype accumulator) {
  wf_request request = {.op = WF_SUM, .input = accumulator, .result = accumulator};
  wf_params params;
  CHECK(fesetround(FE_UPWARD) == 0);
  OK(wf_encode_params(&request, accumulator, &(wf_options){.initial = initial}, &params));
  CHECK(fesetround(FE_TONEAREST) == 0);
  return params.real;
}

static void test_rounding(void) {
  for (int trial = 0; trial < 300000; trial++) {
    // Few set bits make ties common.
    uint64_t bits = trial % 2 ? random_bits() : random_bits() >> 36 << 36 >> random_between(0, 40);
    wf_scalar whole = {WF_I64, .as.u64 = bits};
    CHECK(encode(whole, WF_F32) == wf_bits_f32((float)whole.as.i64));
    CHECK(encode(whole, WF_F64) == wf_bits_f64((double)whole.as.i64));
    wf_scalar real = {WF_F64, .as.f64 = ldexp((double)whole.as.i64, (int)random_between(-230, 90))};
    CHECK(encode(real, WF_F32) == wf_bits_f32((float)real.as.f64));
    real.as.u64 = trial % 2 ? bits : bits >> 12;
    if (!isnan(real.as.f64)) CHECK(encode(real, WF_F64) == real.as.u64);
  }
}

static wf_result_info query(wf_op op, wf_dtype input, wf_dtype result, const wf_options *options) {
  wf_result_info info = {0};
  OK(wf_query(device, op, &TENSOR(NULL, input, 3, 0, 5), WF_AXIS(1), result, options, &info));
  return info;
}

static void test_default_types(void) {
  static const struct {
    wf_op op;
    wf_dtype input, result;
  } cases[] = {
      {WF_SUM, WF_BOOL, WF_I64},     {WF_SUM, WF_U8, WF_U64},    {WF_PROD, WF_I16, WF_I64},
      {WF_SUM, WF_BF16, WF_BF16},    {WF_MAX, WF_C64, WF_C64},   {WF_ABSMAX, WF_I16, WF_U16},
      {WF_ARGMIN, WF_F16, WF_I64},   {WF_ALL, WF_F32, WF_BOOL},  {WF_COUNT_NONZERO, WF_U8, WF_I64},
      {WF_BITWISE_OR, WF_I8, WF_I8}, {WF_MEAN, WF_I8, WF_F64},   {WF_MEAN, WF_C64, WF_C64},
      {WF_VAR, WF_C64, WF_F32},      {WF_NORM, WF_BOOL, WF_F64}, {WF_LOGSUMEXP, WF_F16, WF_F16}};
  for (int i = 0; i < COUNT(cases); i++) {
    wf_result_info info = query(cases[i].op, cases[i].input, WF_NO_DTYPE, NULL);
    CHECK(info.dtype == cases[i].result && info.rank == 2 && info.shape[0] == 3 &&
          info.shape[1] == 5);
  }
  wf_result_info info = query(WF_SOFTMAX, WF_F32, WF_NO_DTYPE, NULL);
  CHECK(info.rank == 3 && info.state_bytes == 0);
}

static void test_identities(void) {
  CHECK(query(WF_PROD, WF_C64, 0, NULL).identity.as.c128[0] == 1);
  CHECK(query(WF_MAX, WF_I8, 0, NULL).identity.dtype == WF_NO_DTYPE);
  CHECK(query(WF_BITWISE_AND, WF_U8, WF_U32, NULL).identity.as.u64 == 255);
  CHECK(query(WF_BITWISE_AND, WF_I8, 0, NULL).identity.as.i64 == -1);
  CHECK(query(WF_ALL, WF_F32, 0, NULL).identity.as.u64 == 1);
  CHECK(isnan(query(WF_VAR, WF_F16, 0, NULL).identity.as.f64));
  CHECK(query(WF_LOGSUMEXP, WF_BF16, 0, NULL).identity.as.f64 == -INFINITY);
  wf_options minus_128 = {.initial = {WF_F64, .as.f64 = -128}};
  CHECK(query(WF_MIN, WF_I8, 0, &minus_128).identity.as.i64 == -128);
  CHECK(query(WF_ABSMIN, WF_I8, 0, &minus_128).identity.as.u64 == 128);
  CHECK(query(WF_SUM, WF_I8, WF_U16, &minus_128).identity.as.u64 == 65408);
}

static void test_variance_of_wide_integers(void) {
  int64_t values[] = {((int64_t)1 << 40) + 1, ((int64_t)1 << 40) + 3};
  float variance = 0;
  OK(wf_reduce(device, WF_VAR, &TENSOR(values, WF_I64, 2), 1, &SCALAR(&variance, WF_F32), NULL,
               NULL));
  CHECK(variance == 1);
}

static void test_names(void) {
  for (wf_op op = WF_SUM; op <= WF_LOG_SOFTMAX_BACKWARD; op++)
    CHECK(wf_op_from_name(wf_op_name(op)) == op);
  for (wf_dtype dtype = WF_BOOL; dtype <= WF_C128; dtype++)
    CHECK(wf_dtype_from_name(wf_dtype_name(dtype)) == dtype);
  CHECK(wf_op_from_name("ArgMax") == WF_ARGMAX && wf_dtype_from_name("BF16") == WF_BF16);
  CHECK(!wf_op_from_name("mode") && !wf_op_from_name(NULL) && !wf_dtype_from_name("f8"));
  CHECK(!wf_op_name((wf_op)(WF_LAST_OP + 1)) && !wf_dtype_name((wf_dtype)(WF_LAST_DTYPE + 1)) &&
        !wf_dtype_size(0));
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  test_rounding();
  test_default_types();
  test_identities();
  test_variance_of_wide_integers();
  test_names();
  CHECK(wf_crc32("123456789", 9) == 0xcbf43926); // the standard's check value
  close_device();
}
