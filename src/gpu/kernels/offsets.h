// Reads the offsets of segments.

#define WF_SEGMENT_COUNT ((wf_count)c->a.segmenting.segments)
#define WF_ELEMENT_COUNT ((wf_count)c->axes.at[WF_REDUCED].size.length)

// A valid offset fits a count, and any other is clamped after being cut to one.
#if WF_WIDE_COUNTS
typedef wf_i64 wf_signed_count;
#else
typedef wf_i32 wf_signed_count;
#endif

WF_FN const WF_GLOBAL wf_u8 *wf_segment_start_address(wf_context_ptr c, wf_count segment) {
  return c->buffer[WF_SLOT_OFFSETS] + c->a.base.at[WF_SLOT_OFFSETS] +
         wf_step_bytes(c->axes.at[WF_SEGMENTS].stride.at[WF_SLOT_OFFSETS], WF_OFFSETS_T,
                       WF_STEP_OFFSETS) *
             (wf_i64)segment;
}

WF_FN wf_signed_count wf_raw_segment_start(wf_context_ptr c, wf_count segment) {
  wf_u32 size = WF_WIDE_COUNTS ? WF_T_BYTES(WF_OFFSETS_T) : 4;
  return (wf_signed_count)WF_DECODE(WF_OFFSETS_T)(
      wf_extract(wf_read(wf_segment_start_address(c, segment), size, size), 0, size));
}

WF_FN wf_count wf_clamp(wf_signed_count position, wf_count low, wf_count high) {
  return wf_least((wf_count)(position < (wf_signed_count)low ? (wf_signed_count)low : position),
                  high);
}

WF_FN wf_count wf_segment_start(wf_context_ptr c, wf_count segment) {
  return wf_clamp(wf_raw_segment_start(c, segment), 0, WF_ELEMENT_COUNT);
}

// How many offsets are at or before a position. The first `known` are, and most often one more.
WF_FN wf_count wf_offsets_up_to(wf_context_ptr c, wf_count position, wf_count known) {
  wf_count end = WF_SEGMENT_COUNT + 1;
  for (wf_count probe = wf_least(known + 1, WF_SEGMENT_COUNT); known < end;
       probe = known + (end - known) / 2) {
    if (wf_segment_start(c, probe) <= position)
      known = probe + 1;
    else
      end = probe;
  }
  return known;
}

// The offsets of a segment's result, arguments and stored state.
WF_FN wf_offsets wf_locate_segment(wf_context_ptr c, wf_offsets slice, wf_count segment) {
  return wf_advance(slice, c->axes.at[WF_SEGMENTS].stride, segment);
}
