// A real result of exact mode, rounded to the result's type alike on every device. Needs term.h and
// math.h.

WF_FN wf_number WF_NAME(result)(WF_REAL x, wf_params p) {
#if WF_REAL_T == WF_T_F32
  wf_u64 carrier = wf_bits_f32(wf_is_nan_f32(x) ? WF_NAN : x);
#else
  wf_u64 carrier = wf_carrier_of_f64(x, p.result);
#endif
  return wf_number_of_carriers(carrier, 0, WF_ACC_T, p.result);
}

// The CPU's loops need one type for every result, and its conversions keep the bits of a NaN.
WF_FN wf_number WF_NAME(map_result)(WF_REAL x, wf_params p) {
  x = WF_PICK(WF_MATH(is_nan)(x), WF_NAN, x);
  return WF_ON_GPU ? WF_NAME(result)(x, p) : WF_MATH(number)(x);
}
