// A strip is up to WF_RUN_LENGTH evenly spaced places on the first reduced axis. It gives one run
// to each of a thread's columns.

typedef struct {
  wf_loaded at[WF_RUN_LENGTH];
  wf_place first, hop;
  wf_u32 length;
} wf_strip;

WF_FN wf_strip wf_load_strip(WF_CONTEXT, wf_place first, wf_place hop, wf_u32 length) {
  wf_strip strip;
  strip.first = first;
  strip.hop = hop;
  strip.length = length;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    strip.at[i] = wf_nothing_loaded();
    if (i < length) strip.at[i] = wf_load(c, wf_advance(first, hop, i), true);
  }
  return strip;
}

WF_FN wf_joined wf_absorb_column(wf_joined s, wf_strip strip, wf_u32 column, wf_u32 present,
                                 wf_joined_params p) {
  wf_run run = wf_start_run(wf_index_at(strip.first), wf_index_at(strip.hop));
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) wf_put_in_run(&run, i, strip.at[i], column);
  run.valid &= present;
  if (!WF_LEAVES_OUT || run.valid != 0) s = wf_joined_run(s, run, p);
  return s;
}

// `present` has a bit for each of the strip's places, and is not 0.
WF_FN wf_states wf_absorb_strip(wf_states s, wf_strip strip, wf_u32 present, wf_slice_params p) {
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    s.at[column] = wf_absorb_column(s.at[column], strip, column, present, p.at[column]);
  return s;
}

WF_FN wf_u32 wf_first_bits(wf_u32 count) { return 0xffffffffu >> (32 - count); }
