// A strip is up to WF_RUN_LENGTH evenly spaced places on the first reduced axis. It gives one run
// to each of a thread's columns.

typedef struct {
  wf_loaded at[WF_RUN_LENGTH];
  wf_place first, hop;
  wf_u32 length, present; // a bit for each place
} wf_strip;

// In a staged kernel, a place holds X's offset within the tile, and that needs only 32 bits.
WF_FN wf_place wf_hop(wf_place place, wf_place hop, wf_u32 hops) {
  wf_place moved = wf_advance(place, hop, hops);
  if (WF_STAGED)
    moved.at[WF_SLOT_X] = (wf_u32)place.at[WF_SLOT_X] + (wf_u32)hop.at[WF_SLOT_X] * hops;
  return moved;
}

#if WF_STAGED
WF_FN WF_SHARED wf_u8 *wf_in_tile(WF_CONTEXT, wf_strip strip, wf_u32 i) {
  wf_u32 first = (wf_u32)strip.first.at[WF_SLOT_X], further = (wf_u32)strip.hop.at[WF_SLOT_X] * i;
  return WF_SEGMENTED ? c->tile + wf_tile_offset(first + further) : c->tile + first + further;
}
#endif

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
#if WF_STAGED
    if (i < length)
      strip.at[i].x = wf_shared_read(wf_in_tile(c, strip, i), WF_X_BYTES, wf_alignment_of(WF_X_T));
#endif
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
