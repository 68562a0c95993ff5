// The last step of a radix sort's round, after the counts have been scanned along the parts. A
// block takes its part a tile at a time: it ranks the keys by their digit, stably, sorts them in
// shared memory, and writes each digit's run to SORTED. Their VALUES, or else their positions, go
// to ORDER. The last round writes no keys, but where each group ends, to OFFSETS: an integer
// maximum, which is the same in any order.
//
// Writing part of a sector makes the cache fetch the rest from memory. So a run lies in the tile as
// it will in the sectors, and its unfinished last one is held back to start the next tile's run.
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
#define WF_TILE_PLACES (WF_TILE_KEYS + 2 * WF_SECTOR_KEYS * WF_BINS)
#define WF_NO_KEY 0xffffffffu
#define WF_HELD_KEYS ((WF_SHARED wf_u32 *)c->tile)
#define WF_HELD_VALUES (WF_HELD_KEYS + WF_TILE_PLACES)
#define WF_SHIFTS \
  (WF_HELD_VALUES + WF_TILE_PLACES)   // from a place in the tile to that in the output
#define WF_ENDS (WF_SHIFTS + WF_BINS) // of the places that are written
#define WF_USED_PLACES (WF_ENDS + WF_BINS)
#define WF_TEAM_COUNTS (WF_USED_PLACES + 1)
#define WF_OWN_MASKS (WF_TEAM_COUNTS + (WF_TEAMS + c->g.thread_id / WF_PEERS) * WF_BINS)

typedef struct {
  wf_bytes16 keys[WF_SECTOR_KEYS / 4], values[WF_SECTOR_KEYS / 4];
} wf_sector;

// What a thread knows of its digit.
typedef struct {
  wf_u32 destination; // of the next key
  wf_u32 last_place;  // of the last sector in the tile
  wf_sector unfinished;
} wf_digit_run;

WF_FN wf_sector wf_empty_sector(void) {
  wf_sector sector = WF_ZEROS;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_SECTOR_KEYS; i++) sector.keys[i / 4].word[i % 4] = WF_NO_KEY;
  return sector;
}

WF_FN void wf_put_sector(wf_context_ptr c, wf_u32 place, wf_sector sector) {
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_SECTOR_KEYS / 4; i++) {
    wf_store16_shared((WF_SHARED wf_u8 *)(WF_HELD_KEYS + place + 4 * i), sector.keys[i]);
    wf_store16_shared((WF_SHARED wf_u8 *)(WF_HELD_VALUES + place + 4 * i), sector.values[i]);
  }
}

WF_FN wf_sector wf_get_sector(wf_context_ptr c, wf_u32 place) {
  wf_sector sector;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_SECTOR_KEYS / 4; i++) {
    sector.keys[i] = wf_load16_shared((WF_SHARED wf_u8 *)(WF_HELD_KEYS + place + 4 * i));
    sector.values[i] = wf_load16_shared((WF_SHARED wf_u8 *)(WF_HELD_VALUES + place + 4 * i));
  }
  return sector;
}

// Turns the teams' counts of this thread's digit into their places in the tile.
WF_FN void wf_place_digit(wf_context_ptr c, WF_PRIVATE wf_digit_run *run, bool is_last_tile) {
  wf_u32 digit = c->g.thread_id, total = 0, early = run->destination % WF_SECTOR_KEYS;
  for (wf_u32 team = 0; digit < WF_BINS && team < WF_TEAMS; team++)
    total += WF_TEAM_COUNTS[team * WF_BINS + digit];
  wf_u32 finished = (early + total) / WF_SECTOR_KEYS * WF_SECTOR_KEYS;
  wf_u32 first = wf_sums_exclusive(c->g, finished + WF_SECTOR_KEYS, WF_THREADS);
  if (digit >= WF_BINS) return;
  run->last_place = first + finished;
  wf_put_sector(c, run->last_place, wf_empty_sector());
  wf_put_sector(c, first, run->unfinished);
  WF_SHIFTS[digit] = run->destination - early - first;
  WF_ENDS[digit] = run->last_place + (is_last_tile ? WF_SECTOR_KEYS : 0);
  if (digit == WF_BINS - 1) *WF_USED_PLACES = run->last_place + WF_SECTOR_KEYS;
  run->destination += total;
  for (wf_u32 team = 0, place = first + early; team < WF_TEAMS; team++) {
    wf_u32 count = WF_TEAM_COUNTS[team * WF_BINS + digit];
    WF_TEAM_COUNTS[team * WF_BINS + digit] = place;
    place += count;
  }
}

WF_FN void wf_write_tile(wf_context_ptr c) {
  wf_u32 used = *WF_USED_PLACES;
  WF_NO_UNROLL
  for (wf_u32 first = c->g.thread_id; first < used; first += 4 * WF_THREADS) {
    WF_UNROLL
    for (wf_u32 u = 0; u < 4; u++) {
      wf_u32 place = first + u * WF_THREADS, within = place < used ? place : first;
      wf_u32 key = WF_HELD_KEYS[within], value = WF_HELD_VALUES[within],
             digit = wf_digit_of(c, key);
      wf_u32 to = WF_SHIFTS[digit] + place;
      // Keys that changed since they were counted must not lead elsewhere.
      if ((key == WF_NO_KEY) | (place >= WF_ENDS[digit]) | (to >= WF_KEY_COUNT)) continue;
#ifdef WF_SLOT_SORTED
      *(WF_GLOBAL wf_u32 *)WF_ADDRESS(c, SORTED, to) = key;
#else
      // A run is followed by an empty place at least.
      if ((WF_HELD_KEYS[within + 1] != key) & (key < WF_GROUP_COUNT))
        wf_global_max_u32((WF_GLOBAL wf_u32 *)wf_offset_of_group(c, key + 1), to + 1);
#endif
      wf_write(WF_ADDRESS(c, ORDER, to), WF_T_BYTES(WF_ORDER_T), WF_T_BYTES(WF_ORDER_T),
               wf_pack_of(value, 0));
    }
  }
}

typedef struct {
  wf_u32 keys[WF_UNROLLED], values[WF_UNROLLED];
} wf_own_keys;

// Places past the end get WF_NO_KEY, and so come last.
WF_FN wf_own_keys wf_load_own_keys(wf_context_ptr c, wf_count first, bool is_whole) {
  wf_own_keys own;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    bool is_inside = is_whole || first + u * WF_PEERS < WF_KEY_COUNT;
    wf_i64 position = is_inside ? (wf_i64)first + u * WF_PEERS : 0;
    WF_GLOBAL wf_u8 *address = WF_ADDRESS(c, KEYS, position);
    wf_pack key = WF_KEY_BYTES == 4 ? wf_pack_of(wf_load4_once(address), 0)
                                    : wf_read(address, WF_KEY_BYTES, WF_KEY_BYTES);
    own.keys[u] = is_inside ? wf_group_of(c, key, 0) : WF_NO_KEY;
#ifdef WF_SLOT_VALUES
    own.values[u] = wf_load4_once(WF_ADDRESS(c, VALUES, position));
#else
    own.values[u] = (wf_u32)position;
#endif
  }
  return own;
}

WF_FN wf_own_keys wf_load_tile(wf_context_ptr c, wf_count first) {
  wf_count own =
      first + c->g.thread_id / WF_PEERS * WF_PEERS * WF_UNROLLED + c->g.thread_id % WF_PEERS;
  if (WF_KEY_COUNT - first >= WF_TILE_KEYS) return wf_load_own_keys(c, own, true);
  return wf_load_own_keys(c, own, false);
}

// Leaves the tile sorted in shared memory.
WF_FN void wf_sort_tile(wf_context_ptr c, wf_own_keys own, WF_PRIVATE wf_digit_run *run,
                        bool is_last) {
  wf_u32 lane = c->g.thread_id % WF_PEERS, ranks[WF_UNROLLED];
  WF_SHARED wf_u32 *counts = WF_TEAM_COUNTS + c->g.thread_id / WF_PEERS * WF_BINS;
  for (wf_u32 digit = lane; digit < WF_BINS; digit += WF_PEERS) counts[digit] = 0;
  wf_team_barrier(c);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_u32 digit = wf_digit_of(c, own.keys[u]), before = counts[digit];
    wf_u32 same = wf_matching_lanes(c, WF_OWN_MASKS, digit);
    ranks[u] = before + wf_popcount_u32(same & wf_earlier_lanes(c));
    if (same >> lane == 1) counts[digit] = ranks[u] + 1;
    wf_team_barrier(c);
  }
  wf_barrier(c->g);
  wf_place_digit(c, run, is_last);
  wf_barrier(c->g);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_u32 place = counts[wf_digit_of(c, own.keys[u])] + ranks[u];
    WF_HELD_KEYS[place] = own.keys[u];
    WF_HELD_VALUES[place] = own.values[u];
  }
  wf_barrier(c->g);
  if (c->g.thread_id < WF_BINS) run->unfinished = wf_get_sector(c, run->last_place);
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count part) {
  wf_u32 digit = c->g.thread_id, total = 0, earlier = 0;
  if (digit < WF_BINS) total = wf_counts_of_digit(c, digit)[c->a.layout.items - 1];
  if (digit < WF_BINS && part > 0) earlier = wf_counts_of_digit(c, digit)[part - 1];
  wf_clear_masks(c, WF_OWN_MASKS);
  wf_digit_run run = {wf_sums_exclusive(c->g, total, WF_THREADS) + earlier, 0, wf_empty_sector()};
  wf_count first = part * (wf_count)c->a.layout.part_units;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_units, WF_KEY_COUNT);
  wf_own_keys own = wf_load_tile(c, first);
  WF_NO_UNROLL
  for (; first < end; first += WF_TILE_KEYS) {
    bool is_last = end - first <= WF_TILE_KEYS;
    wf_sort_tile(c, own, &run, is_last);
    if (!is_last) own = wf_load_tile(c, first + WF_TILE_KEYS);
    wf_write_tile(c);
  }
}
