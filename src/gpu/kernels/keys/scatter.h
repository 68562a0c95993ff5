// The last step of a radix sort's round, after the counts have been scanned along the parts. A
// block takes its part a tile at a time: it ranks the keys by their digit, stably, sorts them in
// shared memory, and writes each digit's run to SORTED. Their VALUES, or else their positions, go
// to ORDER.
#include "gpu/kernels/keys/common.h"

#define WF_SCAN_NAME(name) wf_sums_##name
#define WF_SCAN_TYPE wf_u32
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0
#include "warpfold/scan.h"
#undef WF_SCRATCH_WORDS
#define WF_SCRATCH_WORDS WF_SCAN_SCRATCH_WORDS(WF_THREADS, 4)

#define WF_BINS (1u << WF_DIGIT_BITS) // at most one for each thread
#define WF_TILE_KEYS (WF_THREADS * WF_UNROLLED)
#define WF_HELD_KEYS ((WF_SHARED wf_u32 *)c->tile)
#define WF_HELD_VALUES (WF_HELD_KEYS + WF_TILE_KEYS)
#define WF_SHIFTS (WF_HELD_VALUES + WF_TILE_KEYS) // from a place in the tile to that in the output
#define WF_TEAM_COUNTS (WF_SHIFTS + WF_BINS)
#define WF_OWN_MASKS (WF_TEAM_COUNTS + (WF_TEAMS + c->g.thread_id / WF_PEERS) * WF_BINS)

// Turns the teams' counts of a digit into their places in the tile, and returns the sum.
WF_FN wf_u32 wf_place_digit(wf_context_ptr c, wf_u32 digit, wf_u32 destination) {
  wf_u32 total = 0;
  for (wf_u32 team = 0; digit < WF_BINS && team < WF_TEAMS; team++)
    total += WF_TEAM_COUNTS[team * WF_BINS + digit];
  wf_u32 place = wf_sums_exclusive(c->g, total, WF_THREADS);
  if (digit < WF_BINS) WF_SHIFTS[digit] = destination - place;
  for (wf_u32 team = 0; digit < WF_BINS && team < WF_TEAMS; team++) {
    wf_u32 count = WF_TEAM_COUNTS[team * WF_BINS + digit];
    WF_TEAM_COUNTS[team * WF_BINS + digit] = place;
    place += count;
  }
  return total;
}

WF_FN wf_u32 wf_scatter_tile(wf_context_ptr c, wf_count first, wf_u32 destination) {
  wf_u32 team = c->g.thread_id / WF_PEERS, lane = c->g.thread_id % WF_PEERS;
  WF_SHARED wf_u32 *counts = WF_TEAM_COUNTS + team * WF_BINS;
  wf_count own = first + team * WF_PEERS * WF_UNROLLED + lane;
  wf_u32 keys[WF_UNROLLED], values[WF_UNROLLED], ranks[WF_UNROLLED];
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_count position = wf_least(own + u * WF_PEERS, WF_KEY_COUNT - 1);
    // The cache is better spent on the ends of the runs, which the next tile completes.
    wf_pack key = WF_KEY_BYTES == 4
                      ? wf_pack_of(wf_load4_once(wf_address_of(c, WF_SLOT_KEYS, position)), 0)
                      : wf_load_key(c, position);
    keys[u] = wf_group_of(c, key, 0);
#ifdef WF_SLOT_VALUES
    values[u] = wf_load4_once(wf_address_of(c, WF_SLOT_VALUES, position));
#else
    values[u] = (wf_u32)position;
#endif
  }
  for (wf_u32 digit = lane; digit < WF_BINS; digit += WF_PEERS) counts[digit] = 0;
  wf_team_barrier(c);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    if (own + u * WF_PEERS >= WF_KEY_COUNT) keys[u] = ~0u; // and so comes last
    wf_u32 digit = wf_digit_of(c, keys[u]), before = counts[digit];
    wf_u32 same = wf_matching_lanes(c, WF_OWN_MASKS, digit);
    ranks[u] = before + wf_popcount_u32(same & wf_earlier_lanes(c));
    if (same >> lane == 1) counts[digit] = ranks[u] + 1;
    wf_team_barrier(c);
  }
  wf_barrier(c->g);
  destination += wf_place_digit(c, c->g.thread_id, destination);
  wf_barrier(c->g);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_u32 place = counts[wf_digit_of(c, keys[u])] + ranks[u];
    WF_HELD_KEYS[place] = keys[u];
    WF_HELD_VALUES[place] = values[u];
  }
  wf_barrier(c->g);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_u32 place = u * WF_THREADS + c->g.thread_id, key = WF_HELD_KEYS[place];
    wf_u32 to = WF_SHIFTS[wf_digit_of(c, key)] + place;
    // Keys that changed since they were counted must not lead elsewhere.
    if (first + place >= WF_KEY_COUNT || to >= WF_KEY_COUNT) continue;
    *(WF_GLOBAL wf_u32 *)wf_address_of(c, WF_SLOT_SORTED, to) = key;
    wf_write(wf_address_of(c, WF_SLOT_ORDER, to), WF_T_BYTES(WF_ORDER_T), WF_T_BYTES(WF_ORDER_T),
             wf_pack_of(WF_HELD_VALUES[place], 0));
  }
  return destination;
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count part) {
  wf_u32 digit = c->g.thread_id, total = 0, earlier = 0;
  if (digit < WF_BINS) total = wf_counts_of_digit(c, digit)[c->a.layout.items - 1];
  if (digit < WF_BINS && part > 0) earlier = wf_counts_of_digit(c, digit)[part - 1];
  wf_clear_masks(c, WF_OWN_MASKS);
  // Of this thread's digit, in the output.
  wf_u32 destination = wf_sums_exclusive(c->g, total, WF_THREADS) + earlier;
  wf_count first = part * (wf_count)c->a.layout.part_units;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_units, WF_KEY_COUNT);
  WF_NO_UNROLL
  for (; first < end; first += WF_TILE_KEYS) destination = wf_scatter_tile(c, first, destination);
}
