// Loads a vector that overhangs an end of its line, an element at a time.

#define WF_INSERT_INPUT(field, NAME) \
  loaded.field = wf_insert(loaded.field, i, WF_T_BYTES(WF_##NAME##_T), one.field);

#define WF_LINE_LENGTH ((wf_count)c->axes.at[WF_REDUCED].size.length)

// `first` may have wrapped around from below 0. What lies outside the line is zeros.
WF_FN wf_loaded wf_load_part(wf_context_ptr c, wf_offsets line, wf_count first) {
  wf_loaded loaded = wf_nothing_loaded();
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    if (first + i >= WF_LINE_LENGTH) continue;
    wf_loaded one = wf_load(c, wf_advance(line, c->axes.at[WF_REDUCED].stride, first + i), false);
    WF_INSERT_INPUT(x, X)
    WF_OTHER_INPUTS(WF_INSERT_INPUT)
#ifdef WF_SLOT_MASK
    WF_INSERT_INPUT(mask, MASK)
#endif
  }
  return loaded;
}

WF_FN bool wf_is_whole(wf_context_ptr c, wf_count first) {
  return first < WF_LINE_LENGTH && first + WF_VECTOR <= WF_LINE_LENGTH;
}
