// Magnitudes and their squares, for power_sum and norm.

// |x * scale|^2
WF_FN WF_REAL WF_NAME(square)(WF_X x, WF_REAL scale) {
  WF_REAL re = WF_NAME(part)(x, 0) * scale;
#if WF_PARTS == 2
  WF_REAL im = WF_NAME(part)(x, 1) * scale;
  return re * re + im * im;
#else
  return re * re;
#endif
}

// A power of two that brings x's square well inside the range: 1, or WF_SHRINK, or its inverse.
#define WF_EDGE (WF_REAL_T == WF_T_F32 ? 40 : 400)
#define WF_SHRINK WF_POWER_OF_TWO(WF_REAL_T == WF_T_F32 ? -90 : -600)
#define WF_GROW WF_POWER_OF_TWO(WF_REAL_T == WF_T_F32 ? 90 : 600)
WF_FN WF_REAL WF_NAME(scale_for)(WF_X x) {
  WF_REAL re = WF_MATH(abs)(WF_NAME(part)(x, 0)), im = WF_MATH(abs)(WF_NAME(part)(x, 1));
  WF_REAL larger = im > re ? im : re;
  return larger > WF_POWER_OF_TWO(WF_EDGE)    ? WF_SHRINK
         : larger < WF_POWER_OF_TWO(-WF_EDGE) ? WF_GROW
                                              : 1;
}

WF_FN WF_REAL WF_NAME(magnitude)(WF_X x) {
#if WF_PARTS == 2
  WF_REAL scale = WF_NAME(scale_for)(x);
  return WF_MATH(sqrt)(WF_NAME(square)(x, scale)) * (scale == 1  ? 1
                                                     : scale < 1 ? WF_GROW
                                                                 : WF_SHRINK);
#else
  return WF_MATH(abs)(WF_NAME(part)(x, 0));
#endif
}

// The sum of a run's magnitudes, or of their squares.
WF_FN WF_REAL WF_NAME(add_powers)(WF_RUN run, bool squared) {
#if WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) <= 2
  WF_NAME(narrow_squares) sum = 0; // exact, and spares a conversion for each element
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_X x = WF_IS_VALID(run, i) ? run.x[i] : 0;
    sum += (wf_u32)(squared ? x * x : x > 0 ? x : 0 - x);
  }
  return (WF_REAL)sum;
#else
  WF_NAME(terms) terms;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_REAL term = squared ? WF_NAME(square)(run.x[i], 1) : WF_NAME(magnitude)(run.x[i]);
    terms.at[i] = WF_IS_VALID(run, i) ? term : 0;
  }
  return WF_NAME(add_terms)(terms);
#endif
}
