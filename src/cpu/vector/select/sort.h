// Sorts and selects in an array of the integer type SORTED, greatest first, under the names
// SORTED_NAME. It is quicksort with a partition that has no branch, and pivots from random places.
#ifndef FEW_TO_SORT
#define FEW_TO_SORT 16

WF_FN int64_t random_below(wf_u32 *state, int64_t count) {
  *state = *state * 1664525u + 1013904223u;
  return (int64_t)wf_mul_high_u64((wf_u64)*state << 32, (wf_u64)count);
}
#endif

// Moves the values above `bound` to the front, and returns how many they are.
WF_FN int64_t SORTED_NAME(partition)(SORTED *values, int64_t count, SORTED bound) {
  int64_t front = 0;
  for (int64_t i = 0; i < count; i++) {
    SORTED value = values[i];
    values[i] = values[front];
    values[front] = value;
    front += value > bound;
  }
  return front;
}

// Leaves the greater values before `*greater` and the others behind. Those from there to before
// `*settled` are equal, and in their final places. Either count is above 0, and the first below
// `count`.
static void SORTED_NAME(split)(SORTED *values, int64_t count, wf_u32 *random, int64_t *greater,
                               int64_t *settled) {
  SORTED a = values[random_below(random, count)], b = values[random_below(random, count)];
  SORTED low = a < b ? a : b, high = a < b ? b : a, pivot = values[random_below(random, count)];
  pivot = pivot < low ? low : pivot > high ? high : pivot;
  *settled = *greater = SORTED_NAME(partition)(values, count, pivot);
  if (*greater > count / 16) return;
  // Many may tie with the pivot.
  for (int64_t i = *greater; i < count; i++) {
    if (values[i] != pivot) continue;
    values[i] = values[*settled];
    values[(*settled)++] = pivot;
  }
}

static void SORTED_NAME(sort_few)(SORTED *values, int64_t count) {
  for (int64_t i = 1; i < count; i++) {
    SORTED moving = values[i];
    for (int64_t j = 0; j < i; j++) {
      SORTED held = values[j];
      values[j] = held > moving ? held : moving;
      moving = held > moving ? moving : held;
    }
    values[i] = moving;
  }
}

// Puts the values that belong from `first` to before `end` there, in order. Those before them are
// no less, and those behind no greater.
// NOLINTNEXTLINE(misc-no-recursion): only into the shorter side
static void SORTED_NAME(sort_part)(SORTED *values, int64_t count, int64_t first, int64_t end) {
  wf_u32 random = (wf_u32)count;
  while (count > FEW_TO_SORT && first < count && end > 0) {
    int64_t greater, settled;
    SORTED_NAME(split)(values, count, &random, &greater, &settled);
    if (greater < count - settled) {
      SORTED_NAME(sort_part)(values, greater, first, end);
      values += settled;
      count -= settled;
      first -= settled;
      end -= settled;
    } else {
      SORTED_NAME(sort_part)(values + settled, count - settled, first - settled, end - settled);
      count = greater;
    }
  }
  if (first < count && end > 0) SORTED_NAME(sort_few)(values, count);
}

#undef SORTED
#undef SORTED_NAME
