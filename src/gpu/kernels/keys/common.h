// What the skeletons that read keys share.
//
// WF_PEERS neighbouring threads work as one: a warp where there are ballots, else each thread
// alone.

#define WF_KEY_COUNT ((wf_count)c->axes.at[WF_REDUCED].size.length)
#define WF_GROUP_COUNT ((wf_u32)c->a.sorting.groups)
#define WF_KEY_BYTES WF_T_BYTES(WF_KEYS_T)
#define WF_TEAMS (WF_THREADS / WF_PEERS)

WF_FN WF_GLOBAL wf_u8 *wf_address_of(wf_context_ptr c, int slot, wf_count position) {
  return c->buffer[slot] + c->a.base.at[slot] +
         c->axes.at[WF_REDUCED].stride.at[slot] * (wf_i64)position;
}

// All keys that are left out become the count of groups.
WF_FN wf_u32 wf_group_of(wf_context_ptr c, wf_pack keys, wf_u32 i) {
  WF_VALUE_TYPE(WF_KEYS_T) key = WF_DECODE(WF_KEYS_T)(wf_extract(keys, i, WF_KEY_BYTES));
  bool is_inside = WF_KEY_BYTES == 8 ? (wf_u64)key < WF_GROUP_COUNT : (wf_u32)key < WF_GROUP_COUNT;
  return is_inside ? (wf_u32)key : WF_GROUP_COUNT;
}

WF_FN wf_pack wf_load_key(wf_context_ptr c, wf_count position) {
  return wf_read(wf_address_of(c, WF_SLOT_KEYS, position), WF_KEY_BYTES, WF_KEY_BYTES);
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

#ifdef WF_SLOT_PARTIALS
// In a sort, PARTIALS has a row for each digit, with a count for each part.
WF_FN WF_GLOBAL wf_u32 *wf_counts_of_digit(wf_context_ptr c, wf_u32 digit) {
  return (WF_GLOBAL wf_u32 *)(c->buffer[WF_SLOT_PARTIALS] + c->a.base.at[WF_SLOT_PARTIALS] +
                              c->a.layout.stored_stride * digit);
}
#endif
