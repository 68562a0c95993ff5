// The slow paths of ops/moments.h, for data whose squared distances overflow or underflow.
//
// A sum of squares that the accumulator cannot hold is kept as minus its fourth root, which it
// always can. Arithmetic on such states is the ordinary arithmetic, in a unit that suits the data:
// values count in root^2 and their squares in root^4, where `root` is a power of two.

// For a cold function's argument. OpenCL passes a state through memory, and without a copy made
// field by field NVIDIA's compiler keeps the original there, on the usual path too.
WF_FN WF_NAME(state) WF_NAME(copy)(WF_NAME(state) s) {
  WF_NAME(state) copy;
  copy.count = s.count;
  copy.squares = s.squares;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    copy.pivot[part] = s.pivot[part];
    copy.mean[part] = s.mean[part];
  }
  return copy;
}

// The inverse of a power of two.
WF_FN WF_REAL WF_NAME(inverse)(WF_REAL x) {
  return WF_FROM_BITS(2 * WF_MATH(bits)((WF_REAL)1) - WF_MATH(bits)(x));
}

WF_FN WF_REAL WF_NAME(fourth_root)(WF_REAL x) { return WF_MATH(sqrt)(WF_MATH(sqrt)(x)); }

// (x - y) * scale. Shrinking comes first, since the difference itself might overflow.
WF_FN WF_REAL WF_NAME(scaled_gap)(WF_REAL x, WF_REAL y, WF_REAL scale) {
  WF_REAL before = scale < 1 ? scale : 1, after = scale < 1 ? 1 : scale;
  return (x * before - y * before) * after;
}

// Brings `squares` and `mean` to the unit of `root`. The pivot is left as it is.
WF_FN WF_NAME(state) WF_NAME(to_unit)(WF_NAME(state) s, WF_REAL root) {
  WF_REAL inverse = WF_NAME(inverse)(root), scale = inverse * inverse;
  WF_REAL stored = s.squares * inverse;
  s.squares = s.squares < 0 ? (stored * stored) * (stored * stored) : s.squares * scale * scale;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) s.mean[part] *= scale;
  return s;
}

// The way back. A state that leaves the call has a plain sum, as its format says.
WF_FN WF_NAME(state) WF_NAME(leave_unit)(WF_NAME(state) s, WF_REAL root, bool leaves_call) {
  WF_REAL unit = root * root, scaled = s.squares;
  s.squares = scaled * unit * unit;
  if (!WF_NAME(is_ordinary)(s) && !leaves_call && scaled > 0)
    s.squares = -WF_NAME(fourth_root)(scaled) * root;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    // Where the mean is too far from the pivot, each of the two fields gets half of it.
    WF_REAL halved = 2 * (s.pivot[part] / 4 + s.mean[part] * (unit / 4));
    WF_REAL mean = s.mean[part] * unit;
    bool fits = WF_MATH(abs)(mean) < WF_INFINITY;
    s.pivot[part] = fits ? s.pivot[part] : halved;
    s.mean[part] = fits ? mean : halved;
  }
  return s;
}

// Orders magnitudes by their first 32 bits, which is quicker than comparing f64.
WF_FN wf_f32 WF_NAME(rough_size)(WF_REAL x) {
  return wf_abs_f32(wf_f32_from_bits((wf_u32)(WF_MATH(bits)(x) >> (8 * sizeof x - 32))));
}

// One of three units brings a run's distances into range. Real values stand in for their distances:
// unless all are equal, the widest is no less than half the last place of the largest value.
WF_FN WF_REAL WF_NAME(root_for_run)(WF_RUN run) {
  const bool is_f32 = WF_REAL_T == WF_T_F32;
  const int tiny = is_f32 ? -24 : -440, huge = is_f32 ? 50 : 440, step = is_f32 ? 40 : 300;
  wf_f32 largest = 0;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_REAL origin = WF_PARTS == 1 ? 0 : WF_NAME(first_of)(run, part);
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++) {
      wf_f32 size = WF_NAME(rough_size)(WF_NAME(value)(run.x[i], part) - origin);
      largest = WF_IS_VALID(run, i) ? wf_max_f32(largest, size) : largest;
    }
  }
  return largest < WF_NAME(rough_size)(WF_POWER_OF_TWO(tiny))   ? WF_POWER_OF_TWO(-step)
         : largest < WF_NAME(rough_size)(WF_POWER_OF_TWO(huge)) ? 1
                                                                : WF_POWER_OF_TWO(step);
}

WF_FN WF_REAL WF_NAME(root_of_squares)(WF_NAME(state) s) {
  return s.squares < 0 ? -s.squares : WF_NAME(fourth_root)(s.squares);
}

// A root in whose unit no term of the merge is much above 1, and whose square is a normal number.
WF_FN WF_REAL WF_NAME(root_for_merge)(WF_NAME(state) a, WF_NAME(state) b) {
  const int limit = WF_REAL_T == WF_T_F32 ? 63 : 511;
  WF_REAL roots[2 + WF_PARTS] = {WF_NAME(root_of_squares)(a), WF_NAME(root_of_squares)(b)};
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    roots[2 + part] = WF_MATH(sqrt)(WF_MATH(abs)(WF_NAME(gap)(a, b, part)));
  WF_REAL root = WF_POWER_OF_TWO(-limit);
  WF_UNROLL
  for (int i = 0; i < 2 + WF_PARTS; i++) root = roots[i] > root ? roots[i] : root;
  root = root < WF_POWER_OF_TWO(limit) ? root : WF_POWER_OF_TWO(limit);
  return WF_FROM_BITS(WF_MATH(bits)(root) & WF_MATH(bits)(WF_INFINITY));
}

// For two states that are not empty.
WF_FN WF_NAME(state) WF_NAME(merge_in_unit)(WF_NAME(state) a, WF_NAME(state) b, bool leaves_call) {
  WF_REAL root = WF_NAME(root_for_merge)(a, b), inverse = WF_NAME(inverse)(root);
  WF_NAME(state) left = WF_NAME(to_unit)(a, root), right = WF_NAME(to_unit)(b, root);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    left.pivot[part] = 0;
    right.pivot[part] = WF_NAME(scaled_gap)(b.pivot[part], a.pivot[part], inverse * inverse);
  }
  WF_NAME(state) merged = WF_NAME(fast_merge)(left, right);
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) merged.pivot[part] = a.pivot[part];
  return WF_NAME(leave_unit)(merged, root, leaves_call);
}

// The same two out of line, for where they are rare. The CPU's loops vectorise the ones above.
WF_COLD_FN WF_NAME(state) WF_NAME(from_unit)(WF_NAME(state) s, WF_REAL root, bool leaves_call) {
  return WF_NAME(leave_unit)(s, root, leaves_call);
}

WF_COLD_FN WF_NAME(state)
    WF_NAME(rescaled_merge)(WF_NAME(state) a, WF_NAME(state) b, bool leaves_call) {
  return WF_NAME(merge_in_unit)(a, b, leaves_call);
}
