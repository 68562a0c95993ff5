// A strip is up to WF_RUN_LENGTH evenly spaced places on the first reduced axis. It gives one run
// to each of a thread's columns.

typedef struct {
  wf_loaded at[WF_RUN_LENGTH];
  wf_place first, hop;
  wf_u32 length, present; // a bit for each place
} wf_strip;

WF_FN wf_strip wf_load_strip(WF_CONTEXT, wf_place first, wf_place hop, wf_u32 length) {
  wf_strip strip;
  strip.first = first;
  strip.hop = hop;
  strip.length = length;
  strip.present = wf_first_bits(WF_RUN_LENGTH) >> (WF_RUN_LENGTH - length);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    strip.at[i] = wf_nothing_loaded();
    if (i < length) strip.at[i] = wf_load(c, wf_advance(first, hop, i), true);
  }
  return strip;
}

// The strip is not empty.
WF_FN wf_joined wf_absorb_column(wf_joined s, wf_strip strip, wf_u32 column, wf_joined_params p) {
  wf_run run = wf_start_run(wf_index_at(strip.first), wf_index_at(strip.hop));
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) wf_put_in_run(&run, i, strip.at[i], column);
  run.valid &= strip.present;
  if (!WF_LEAVES_OUT || run.valid != 0) s = wf_joined_run(s, run, p);
  return s;
}
