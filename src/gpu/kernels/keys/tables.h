// Reduces by keys with no sort, where groups are few. Each team of threads has a table of states in
// shared memory, and leaves it in the workspace for a merge. The groups are the first kept axis.
//
// A table has WF_COPIES slots for a group, and each lane keeps to one of them. Lanes that meet at a
// slot merge their elements first, in a fixed order. A slot of a fold that rounds counts its
// updates, and after each WF_CASCADE moves its state on to a slot of its own in PARTIALS.
#include "gpu/kernels/load_part.h"
#include "gpu/kernels/keys/common.h"

#define WF_TABLE_SLOTS (WF_COPIES << WF_DIGIT_BITS)
#define WF_HAS_MOVED 0x80u

typedef struct {
  wf_offsets slice;
  wf_count team;     // among all
  wf_u32 first_slot; // among the block's
} wf_table;

WF_FN WF_SHARED wf_u8 *wf_updates_of(wf_context_ptr c, wf_u32 slot) {
  return c->tile + WF_TEAMS * WF_TABLE_SLOTS * 4 * WF_STATE_WORDS + slot;
}

WF_FN WF_SHARED wf_u32 *wf_own_masks(wf_context_ptr c) {
  wf_u32 updates = WF_CASCADE ? 4 * WF_WORDS(WF_TEAMS * WF_TABLE_SLOTS) : 0;
  return (WF_SHARED wf_u32 *)wf_updates_of(c, updates) +
         (c->g.thread_id / WF_PEERS << WF_MASKED_BITS);
}

#if WF_CASCADE
WF_FN wf_i64 wf_moved_at(wf_context_ptr c, wf_table table, wf_u32 group) {
  return c->axes.at[WF_KEPT].stride.at[WF_SLOT_PARTIALS] * group +
         c->a.layout.part_stride * (wf_i64)(table.team * WF_COPIES + c->g.thread_id % WF_COPIES);
}
#endif

WF_FN wf_u32 wf_slot_of(wf_context_ptr c, wf_table table, wf_u32 group) {
  return table.first_slot + group * WF_COPIES + c->g.thread_id % WF_COPIES;
}

WF_FN wf_joined wf_with_moved(wf_context_ptr c, wf_table table, wf_u32 group, wf_u32 updates,
                              wf_joined s) {
#if WF_CASCADE
  if (updates & WF_HAS_MOVED)
    s = wf_joined_merge(
        wf_read_state(c, WF_SLOT_PARTIALS, table.slice, wf_moved_at(c, table, group)), s,
        c->a.params);
#endif
  return s;
}

WF_FN void wf_update(wf_context_ptr c, wf_table table, wf_u32 group, wf_joined s) {
  wf_u32 slot = wf_slot_of(c, table, group);
#if WF_CASCADE
  wf_u32 updates = *wf_updates_of(c, slot) + 1;
  if (updates & WF_CASCADE) {
    wf_write_state(c, WF_SLOT_PARTIALS, table.slice, wf_moved_at(c, table, group),
                   wf_with_moved(c, table, group, updates, s));
    s = wf_joined_identity(c->a.params);
    updates = WF_HAS_MOVED;
  }
  *wf_updates_of(c, slot) = (wf_u8)updates;
#endif
  wf_write_shared_state(c, slot, WF_TEAMS * WF_TABLE_SLOTS, s);
}

WF_FN wf_joined wf_state_in(wf_context_ptr c, wf_table table, wf_u32 group) {
  return wf_read_shared_state(c, wf_slot_of(c, table, group), WF_TEAMS * WF_TABLE_SLOTS);
}

// All lanes must call.
WF_FN void wf_add_to_table(wf_context_ptr c, wf_table table, wf_u32 group, wf_item item,
                           bool counts) {
#if WF_COPIES == WF_PEERS
  if (counts)
    wf_update(c, table, group, wf_joined_step(wf_state_in(c, table, group), item, c->a.params));
#else
  const wf_u32 same_copy = ~0u / ((1u << WF_COPIES) - 1) << c->g.thread_id % WF_COPIES;
  wf_u32 same =
      wf_matching_lanes(c, wf_own_masks(c), group) & wf_ballot(counts) & (counts ? same_copy : 0);
  wf_u32 earlier = same & wf_earlier_lanes(c), later = wf_popcount_u32(same >> wf_lane(c->g) >> 1);
  bool leads = counts && later == 0;
  wf_state_words own;
  own.state = wf_joined_identity(c->a.params);
  if (counts) own.state = wf_joined_step(own.state, item, c->a.params);
  // In each round every second lane of a slot takes the state of the one before it, which drops
  // out.
  for (; wf_vote_any(earlier != 0); later /= 2) {
    wf_state_words other;
    for (wf_u32 w = 0; w < WF_STATE_WORDS; w++)
      other.word[w] = wf_shuffle_word(own.word[w], 31 - wf_leading_zeros_u32(earlier | 1));
    if (earlier != 0) own.state = wf_joined_merge(other.state, own.state, c->a.params);
    earlier &= wf_ballot(later % 2 == 0);
  }
  if (leads)
    wf_update(c, table, group,
              wf_joined_merge(wf_state_in(c, table, group), own.state, c->a.params));
  wf_team_barrier(c);
#endif
}

typedef struct {
  wf_loaded at[WF_UNROLLED];
  wf_pack keys[WF_UNROLLED];
} wf_keyed_batch;

WF_FN wf_count wf_first_in_batch(wf_context_ptr c, wf_work_item item, wf_u32 iteration, wf_u32 u) {
  return (wf_iteration_start(c, item.part, iteration) + u * WF_THREADS + c->g.thread_id) *
         WF_VECTOR;
}

WF_FN wf_keyed_batch wf_load_keyed_batch(wf_context_ptr c, wf_offsets slice, wf_work_item item,
                                         wf_u32 iteration) {
  wf_keyed_batch batch;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_count first = wf_first_in_batch(c, item, iteration, u);
    if (wf_is_whole(c, first)) {
      wf_offsets offsets = wf_advance(slice, c->axes.at[WF_REDUCED].stride, first);
      batch.at[u] = wf_load(c, offsets, true);
      batch.keys[u] = wf_load_operand(c, offsets, WF_SLOT_KEYS, WF_KEYS_T, WF_STEP_KEYS, true);
      continue;
    }
    batch.at[u] = WF_RAGGED ? wf_load_part(c, slice, first) : wf_nothing_loaded();
    batch.keys[u] = wf_empty_pack();
    WF_UNROLL
    for (wf_u32 i = 0; i < (WF_RAGGED ? WF_VECTOR : 0); i++)
      if (first + i < WF_KEY_COUNT)
        batch.keys[u] = wf_insert(batch.keys[u], i, WF_KEY_BYTES, wf_load_key(c, first + i));
  }
  return batch;
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_work_item item = wf_work_item_of(c, item_id);
  wf_u32 team = c->g.thread_id / WF_PEERS, lane = c->g.thread_id % WF_PEERS;
  wf_table table = {wf_locate_slice(c, item.group * WF_GROUP_COUNT), item.part * WF_TEAMS + team,
                    team * WF_TABLE_SLOTS};
  wf_keyed_batch next = wf_load_keyed_batch(c, table.slice, item, 0);
  for (wf_u32 slot = lane; slot < WF_GROUP_COUNT * WF_COPIES; slot += WF_PEERS) {
    wf_write_shared_state(c, table.first_slot + slot, WF_TEAMS * WF_TABLE_SLOTS,
                          wf_joined_identity(c->a.params));
    if (WF_CASCADE) *wf_updates_of(c, table.first_slot + slot) = 0;
  }
  if (WF_COPIES < WF_PEERS) wf_clear_masks(c, wf_own_masks(c));
  wf_team_barrier(c);
  WF_NO_UNROLL
  for (wf_u32 iteration = 0; iteration < c->a.layout.iterations; iteration++) {
    wf_keyed_batch batch = next;
    if (iteration + 1 < c->a.layout.iterations)
      next = wf_load_keyed_batch(c, table.slice, item, iteration + 1);
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_UNROLLED * WF_VECTOR; n++) {
      wf_u32 u = n / WF_VECTOR, i = n % WF_VECTOR, group = wf_group_of(c, batch.keys[u], i);
      wf_count position = wf_first_in_batch(c, item, iteration, u) + i;
      wf_item element = wf_item_of(batch.at[u], i);
      element.index = (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(
          wf_advance(table.slice, c->axes.at[WF_REDUCED].stride, position));
      wf_add_to_table(c, table, group, element,
                      position < WF_KEY_COUNT && group < WF_GROUP_COUNT &&
                          wf_counts(batch.at[u], i));
    }
  }
  for (wf_u32 first = 0; first < WF_GROUP_COUNT; first += WF_PEERS / WF_COPIES) {
    wf_u32 group = first + lane / WF_COPIES;
    bool live = group < WF_GROUP_COUNT;
    wf_joined s = wf_joined_identity(c->a.params);
    if (live)
      s = wf_with_moved(c, table, group,
                        WF_CASCADE ? *wf_updates_of(c, wf_slot_of(c, table, group)) : 0,
                        wf_state_in(c, table, group));
    if (WF_COPIES > 1) s = wf_joined_across_first(c->g, s, WF_COPIES, 1, c->a.params);
    if (live && lane % WF_COPIES == 0)
      wf_emit(c, wf_advance(table.slice, c->axes.at[WF_KEPT].stride, group), table.team, s,
              c->a.params);
  }
}
