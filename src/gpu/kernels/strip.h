// A strip is up to WF_RUN_LENGTH evenly spaced positions on the first reduced axis. It gives one
// run to each of a thread's columns.

typedef struct {
  wf_loaded at[WF_RUN_LENGTH];
  wf_offsets first, stride;
  wf_u32 length, present; // a bit for each position
#ifdef WF_SLOT_ORDER
  wf_offsets ordered[WF_RUN_LENGTH]; // where they really lie
#endif
} wf_strip;

// With an ORDER, a walk along the axis moves only through that, and this leads on to the elements.
WF_FN wf_offsets wf_follow_order(wf_context_ptr c, wf_offsets offsets) {
#ifdef WF_SLOT_ORDER
  wf_u32 size = WF_WIDE_COUNTS ? WF_T_BYTES(WF_ORDER_T) : 4;
  wf_count position = (wf_count)wf_pack_long(
      wf_read(c->buffer[WF_SLOT_ORDER] + offsets.at[WF_SLOT_ORDER], size, size), 0);
  offsets = wf_advance(offsets, c->axes.at[WF_REDUCED].stride,
                       wf_least(position, (wf_count)c->axes.at[WF_REDUCED].size.length - 1));
#endif
  return offsets;
}

WF_FN wf_offsets wf_walking_stride(wf_context_ptr c) {
  wf_offsets stride = c->axes.at[WF_REDUCED].stride;
#ifdef WF_SLOT_ORDER
  stride = wf_zero_offsets();
  stride.at[WF_SLOT_ORDER] = c->axes.at[WF_REDUCED].stride.at[WF_SLOT_ORDER];
#endif
  return stride;
}

WF_FN wf_offsets wf_strip_offsets(wf_strip strip, wf_u32 i) {
#ifdef WF_SLOT_ORDER
  return strip.ordered[i];
#else
  return wf_advance(strip.first, strip.stride, i);
#endif
}

// In a staged kernel, X's offset is within the tile, and needs only 32 bits.
WF_FN wf_offsets wf_advance_staged(wf_offsets offsets, wf_offsets stride, wf_u32 steps) {
  wf_offsets moved = wf_advance(offsets, stride, steps);
  if (WF_STAGED)
    moved.at[WF_SLOT_X] = (wf_u32)offsets.at[WF_SLOT_X] + (wf_u32)stride.at[WF_SLOT_X] * steps;
  return moved;
}

#if WF_STAGED
WF_FN WF_SHARED wf_u8 *wf_in_tile(wf_context_ptr c, wf_strip strip, wf_u32 i) {
  wf_u32 first = (wf_u32)strip.first.at[WF_SLOT_X],
         further = (wf_u32)strip.stride.at[WF_SLOT_X] * i;
  return WF_SEGMENTED ? c->tile + wf_tile_offset(first + further) : c->tile + first + further;
}
#endif

WF_FN wf_strip wf_load_strip(wf_context_ptr c, wf_offsets first, wf_offsets stride, wf_u32 length) {
  wf_strip strip;
  strip.first = first;
  strip.stride = stride;
  strip.length = length;
  strip.present = wf_first_bits(WF_RUN_LENGTH) >> (WF_RUN_LENGTH - length);
#ifdef WF_SLOT_ORDER
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    strip.ordered[i] = first;
    if (i < length) strip.ordered[i] = wf_follow_order(c, wf_advance(first, stride, i));
  }
#endif
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    strip.at[i] = wf_nothing_loaded();
    if (i < length) strip.at[i] = wf_load(c, wf_strip_offsets(strip, i), true);
#if WF_STAGED
    if (i < length)
      strip.at[i].x = wf_shared_read(wf_in_tile(c, strip, i), WF_X_BYTES, wf_alignment_of(WF_X_T));
#endif
  }
  return strip;
}

// The strip is not empty.
WF_FN wf_joined wf_accumulate_column(wf_joined s, wf_strip strip, wf_u32 column,
                                     wf_joined_params p) {
#if defined(WF_SLOT_ORDER) && defined(WF_SLOT_INDEX)
  // A run's indices must be evenly spaced.
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    wf_item item = wf_item_of(strip.at[i], column);
    item.index = (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(strip.ordered[i]);
    if (i < strip.length && wf_counts(strip.at[i], column)) s = wf_joined_step(s, item, p);
  }
#else
  wf_run run = wf_start_run(wf_index_at(strip.first), wf_index_at(strip.stride));
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) wf_put_in_run(&run, i, strip.at[i], column);
  run.valid &= strip.present;
  if (!WF_LEAVES_OUT || run.valid != 0) s = wf_joined_run(s, run, p);
#endif
  return s;
}
