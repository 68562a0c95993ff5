// Scans one contiguous row, an element at a time. For a cheap fold that beats transposing rows into
// lanes. Included by loops.h.

// Each result is the merge of all before its own few elements with the fold of those.
WF_FN WF_NAME(state) WF_NAME(scan_few)(void *values, WF_NAME(state) before, wf_cpu_row row,
                                       int first, int count, WF_NAME(params) p) {
  const WF_VALUE_TYPE(WF_X_T) *x = row.input[0];
  WF_NAME(state) own = WF_NAME(identity)(p);
  _Pragma("GCC unroll 4") for (int i = first; i < first + count; i++) {
    const WF_NAME(state) earlier = own;
    const WF_ITEM item = {.x = x[i], .index = row.index + (wf_u64)i * row.index_step};
    if (!row.valid || row.valid[i]) own = WF_NAME(step)(own, item, p);
    wf_number result =
        WF_NAME(finish)(WF_NAME(merge)(before, row.exclusive ? earlier : own, p), p, 0);
    if (values) wf_cpu_put_word(values, i, wf_cpu_word_bytes(result), result.real);
  }
  return own;
}

static int WF_NAME(cpu_scan_row)(void *values, void *block, const wf_cpu_row *given,
                                 const void *params) {
  const wf_cpu_row row = *given, plain = {.input = {row.input[0]},
                                          .index = row.index,
                                          .index_step = row.index_step};
  const WF_NAME(params) p = WF_NAME(cpu_params)(params), no_initial = {.result = p.result};
  const bool is_plain = !row.valid && !row.exclusive && !p.given;
  const WF_NAME(state) start = WF_NAME(get)(block, 0), none = WF_NAME(identity)(p);
  WF_NAME(state) total = none;
  for (int outer = 0; outer < row.count; outer += WF_CPU_CHAIN * WF_CPU_CHAIN) {
    const WF_NAME(state) before_outer = WF_NAME(merge)(start, total, p);
    WF_NAME(state) middle = none;
    for (int first = outer; first < row.count && first < outer + WF_CPU_CHAIN * WF_CPU_CHAIN;
         first += WF_CPU_CHAIN) {
      const WF_NAME(state) before = WF_NAME(merge)(before_outer, middle, p);
      const int count = row.count - first < WF_CPU_CHAIN ? row.count - first : WF_CPU_CHAIN;
      const WF_NAME(state) own =
          !is_plain || count < WF_CPU_CHAIN
              ? WF_NAME(scan_few)(values, before, row, first, count, p)
          : values ? WF_NAME(scan_few)(values, before, plain, first, WF_CPU_CHAIN, no_initial)
                   : WF_NAME(scan_few)(NULL, before, plain, first, WF_CPU_CHAIN, no_initial);
      middle = WF_NAME(merge)(middle, own, p);
    }
    total = WF_NAME(merge)(total, middle, p);
  }
  WF_NAME(put)(block, 0, total);
  return (int)WF_NAME(finish)(none, p, 0).kind;
}
