// What the skeletons that read keys share.
//
// WF_PEERS neighbouring threads work as one: a warp where there are ballots, else each thread
// alone.

#define WF_KEY_COUNT ((wf_count)c->axes.at[WF_REDUCED].size.length)
#define WF_GROUP_COUNT ((wf_u32)c->a.sorting.groups)
#define WF_KEY_BYTES WF_T_BYTES(WF_KEYS_T)
#define WF_TEAMS (WF_THREADS / WF_PEERS)

// Of an operand along the keys' axis.
#define WF_STRIDE(c, NAME)                                             \
  (WF_STEP_##NAME >= WF_STEP_DENSE ? (wf_i64)WF_T_BYTES(WF_##NAME##_T) \
                                   : (c)->axes.at[WF_REDUCED].stride.at[WF_SLOT_##NAME])
#define WF_ADDRESS(c, NAME, position)                             \
  ((c)->buffer[WF_SLOT_##NAME] + (c)->a.base.at[WF_SLOT_##NAME] + \
   WF_STRIDE(c, NAME) * (wf_i64)(position))

// All keys that are left out become the count of groups.
WF_FN wf_u32 wf_group_of(wf_context_ptr c, wf_pack keys, wf_u32 i) {
  WF_VALUE_TYPE(WF_KEYS_T) key = WF_DECODE(WF_KEYS_T)(wf_extract(keys, i, WF_KEY_BYTES));
  bool is_inside = WF_KEY_BYTES == 8 ? (wf_u64)key < WF_GROUP_COUNT : (wf_u32)key < WF_GROUP_COUNT;
  return is_inside ? (wf_u32)key : WF_GROUP_COUNT;
}

WF_FN wf_pack wf_load_key(wf_context_ptr c, wf_count position) {
  return wf_read(WF_ADDRESS(c, KEYS, position), WF_KEY_BYTES, WF_KEY_BYTES);
}

WF_FN wf_u32 wf_digit_of(wf_context_ptr c, wf_u32 group) {
  return group >> c->a.sorting.shift & ((1u << WF_DIGIT_BITS) - 1);
}

WF_FN wf_u32 wf_earlier_lanes(wf_context_ptr c) { return (1u << c->g.thread_id % WF_PEERS) - 1; }

WF_FN void wf_team_barrier(wf_context_ptr c) {
#if WF_PEERS > 1
  wf_warp_barrier(c->g);
#endif
}

// Lanes find their like in a team's masks, one for each value of a digit's lowest bits, which are
// all 0 between uses. That takes far fewer instructions than a ballot for each bit.
#define WF_MASKED_BITS (WF_DIGIT_BITS < 8 ? WF_DIGIT_BITS : 8)

WF_FN void wf_clear_masks(wf_context_ptr c, WF_SHARED wf_u32 *masks) {
#if WF_PEERS > 1
  for (wf_u32 i = wf_lane(c->g); i < 1u << WF_MASKED_BITS; i += WF_PEERS) masks[i] = 0;
#endif
}

// The lanes that have the same lowest WF_DIGIT_BITS as this one, a bit each. It has a team's
// barrier, and needs one before the next call.
WF_FN wf_u32 wf_matching_lanes(wf_context_ptr c, WF_SHARED wf_u32 *masks, wf_u32 digit) {
#if WF_PEERS > 1
  WF_SHARED wf_u32 *mask = masks + digit % (1u << WF_MASKED_BITS);
  wf_shared_add_u32(mask, 1u << wf_lane(c->g));
  wf_team_barrier(c);
  wf_u32 lanes = *mask;
  wf_team_barrier(c);
  if (lanes >> wf_lane(c->g) == 1) *mask = 0;
  WF_UNROLL
  for (wf_u32 bit = WF_MASKED_BITS; bit < WF_DIGIT_BITS; bit++) {
    bool is_set = (digit >> bit & 1) != 0;
    lanes &= wf_ballot(is_set) ^ (is_set ? 0 : ~0u);
  }
  return lanes;
#else
  return 1;
#endif
}

#ifdef WF_SLOT_OFFSETS
WF_FN WF_GLOBAL wf_u8 *wf_offset_of_group(wf_context_ptr c, wf_count group) {
  return c->buffer[WF_SLOT_OFFSETS] +
         wf_advance(c->a.base, c->axes.at[WF_SEGMENTS].stride, group).at[WF_SLOT_OFFSETS];
}
#endif

#ifdef WF_SLOT_PARTIALS
// In a sort, PARTIALS has a row for each digit, with a count for each part.
WF_FN WF_GLOBAL wf_u32 *wf_counts_of_digit(wf_context_ptr c, wf_u32 digit) {
  return (WF_GLOBAL wf_u32 *)(c->buffer[WF_SLOT_PARTIALS] + c->a.base.at[WF_SLOT_PARTIALS] +
                              c->a.layout.stored_stride * digit);
}
#endif
