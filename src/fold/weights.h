// Y as a weight, in either mode.

WF_FN WF_REAL WF_NAME(weight)(WF_VALUE_TYPE(WF_Y_T) y) {
#if WF_T_IS_COMPLEX(WF_Y_T) // Y is absent, and so has the type of X
  return 0;
#else
  return (WF_REAL)y;
#endif
}

// Whether a position with this weight counts. By bits, since a device may take a subnormal for 0.
WF_FN bool WF_NAME(weighs)(WF_VALUE_TYPE(WF_Y_T) y, wf_params p) {
#if WF_T_IS_FLOAT(WF_Y_T) && WF_T_BYTES(WF_Y_T) < 8
  const bool is_zero = wf_bits_f32(y) << 1 == 0;
#else
  const bool is_zero = WF_NAME(weight)(y) == 0;
#endif
  const bool is_nan = WF_MATH(is_nan)(WF_NAME(weight)(y));
  return !(is_zero | (is_nan & ((p.given & WF_WEIGHTED_SKIPS_NAN) != 0)));
}
