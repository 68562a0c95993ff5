// Selects from slices of up to 1,024 elements, such as a router's experts or the days of a year. A
// warp holds a slice in registers, and finds a bound by bisection: a step is one comparison for
// each element and one hardware reduction.
//
// For a small k the lanes' maxima give a bound at once, which few elements reach. Those go to
// shared memory, where each lane counts the ones that are better than its own.
//
// If neighbouring slices lie side by side in memory, the block reads them together and transposes
// their keys through shared memory (WF_TRANSPOSED).

#define WF_LANE_STRIDE (WF_WARP_SIZE * WF_VECTOR)

WF_FN wf_position wf_held_position(wf_context_ptr c, wf_u32 i) {
  return wf_lane(c->g) * WF_VECTOR + i / WF_VECTOR * WF_LANE_STRIDE + i % WF_VECTOR;
}

#if WF_TRANSPOSED
#define WF_KEY_PITCH (WF_HELD * WF_WARP_SIZE + WF_WARP_SIZE / WF_BLOCK_SLICES) // spreads the banks

WF_FN wf_u32 wf_hold_slice(wf_context_ptr c, wf_selection_work work, WF_PRIVATE wf_held *held) {
  WF_SHARED wf_key *keys = (WF_SHARED wf_key *)c->tile;
  wf_u32 own = c->g.thread_id % WF_BLOCK_SLICES, first = c->g.thread_id / WF_BLOCK_SLICES;
  wf_count slice =
      wf_least((work.item.group << WF_SLICES_SHIFT) + own, (wf_count)c->a.layout.slices - 1);
  wf_load_held(c, wf_locate_slice(c, slice), first, WF_WARP_SIZE, held);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++)
    keys[own * WF_KEY_PITCH + first + i * WF_WARP_SIZE] = held->at[i];
  wf_barrier(c->g);
  wf_u32 count = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) {
    held->at[i] = keys[work.item.map.slice * WF_KEY_PITCH + wf_held_position(c, i)];
    count += held->at[i] != 0 ? 1 : 0;
  }
  wf_barrier(c->g);
  return count;
}
#else
WF_FN wf_u32 wf_hold_slice(wf_context_ptr c, wf_selection_work work, WF_PRIVATE wf_held *held) {
  return wf_load_held(c, work.slice, wf_lane(c->g) * WF_VECTOR, WF_LANE_STRIDE, held);
}
#endif

WF_FN wf_key wf_lane_best(const WF_PRIVATE wf_held *held) {
  wf_key best = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) best = wf_greater_key(best, held->at[i]);
  return best;
}

WF_FN wf_u32 wf_count_from(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_key bound) {
  wf_u32 count = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) count += held->at[i] >= bound ? 1 : 0;
  return wf_warp_sum_u32(c->g, count);
}

// At least `wanted` keys reach `low`, and none is above `high`. Returns a bound that at least as
// many reach, and no more than `most` unless the others tie with it.
WF_FN wf_key wf_bisect(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_key low, wf_key high,
                       wf_u32 wanted, wf_u32 most) {
  while (low < high) {
    wf_key middle = high - (high - low) / 2;
    wf_u32 count = wf_count_from(c, held, middle);
    if (count < wanted) high = middle - 1;
    if (count >= wanted) low = middle;
    if (count >= wanted && count <= most) break;
  }
  return low;
}

#if WF_SELECTS_TOP_K

#define WF_SCAN_NAME(name) wf_slots_##name
#define WF_SCAN_TYPE wf_u32
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0
#include "warpfold/scan.h"

// This lane's entries that are as good as `bound`, a bit each.
WF_FN wf_u32 wf_reaching(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_entry bound) {
  wf_u32 bits = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++)
    if (!wf_is_better(bound, wf_entry_of(held->at[i], wf_tie_of(wf_held_position(c, i)))))
      bits |= 1u << i;
  return bits;
}

// For when the bound `low` lets too many through, which takes ties or unlucky positions.
WF_FN wf_u32 wf_reaching_fewer(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_key low,
                               wf_u32 k) {
  wf_key key =
      wf_bisect(c, held, low, WF_KEY_MATH(warp_max)(c->g, wf_lane_best(held)), k, k + k / 4);
  // The last position that a tie may have lies from `first` to `last`.
  wf_position first = 0, last = WF_LENGTH - 1;
  for (wf_position middle = last;; middle = first + (last - first) / 2) {
    wf_u32 bits = wf_reaching(c, held, wf_entry_of(key, wf_tie_of(middle)));
    wf_u32 count = wf_warp_sum_u32(c->g, wf_popcount_u32(bits));
    if (count >= k && count <= WF_CAPACITY) return bits;
    if (count < k) first = middle + 1;
    if (count >= k) last = middle;
  }
}

WF_FN void wf_select_held(wf_context_ptr c, wf_selection_work work, const WF_PRIVATE wf_held *held,
                          wf_u32 count) {
  const wf_key least = WF_USES_EVERY_KEY ? 0 : 1;
  wf_u32 k = (wf_u32)WF_PICKS, lane = wf_lane(c->g), bits = 0;
  wf_key lane_best = wf_lane_best(held), bound = 0;
  WF_NO_UNROLL
  for (wf_u32 round = k < WF_WARP_SIZE ? k : 0; round > 0; round--) {
    bound = WF_KEY_MATH(warp_max)(c->g, lane_best);
    if (lane_best == bound) lane_best = 0;
  }
  bound = wf_greater_key(bound, least);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++)
    if (held->at[i] >= bound && (!WF_USES_EVERY_KEY || wf_held_position(c, i) < WF_LENGTH))
      bits |= 1u << i;
  wf_u32 found = wf_warp_sum_u32(c->g, wf_popcount_u32(bits));
  if (found > WF_CAPACITY) {
    bits = wf_reaching_fewer(c, held, bound, k);
    found = wf_warp_sum_u32(c->g, wf_popcount_u32(bits));
  }

  WF_SHARED wf_entry *entries = (WF_SHARED wf_entry *)c->tile + work.item.map.slice * WF_CAPACITY;
  wf_u32 slot = wf_slots_exclusive(c->g, wf_popcount_u32(bits), WF_WARP_SIZE);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++)
    if (wf_is_valid(bits, i))
      entries[slot++] = wf_entry_of(held->at[i], wf_tie_of(wf_held_position(c, i)));
  wf_warp_barrier(c->g);

  WF_NO_UNROLL
  for (wf_u32 own = lane; work.live && own < (found > k ? found : k); own += WF_WARP_SIZE) {
    wf_entry entry = wf_entry_of(0, 0);
    wf_u32 rank = own;
    if (own < found) {
      entry = entries[own];
      rank = 0;
      for (wf_u32 other = 0; other < found; other++)
        rank += wf_is_better(entries[other], entry) ? 1 : 0;
    }
    if (rank < k) wf_write_pick(c, work.slice, rank, entry);
  }
}

#else

// The least key that reaches `bound`.
WF_FN wf_key wf_least_from(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_key bound) {
  wf_key gap = ~(wf_key)0 - bound; // a key below the bound wraps around to more than this
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) gap = wf_lesser_key(gap, held->at[i] - bound);
  return bound + WF_KEY_MATH(warp_min)(c->g, gap);
}

WF_FN void wf_select_held(wf_context_ptr c, wf_selection_work work, const WF_PRIVATE wf_held *held,
                          wf_u32 count) {
  count = WF_LEAVES_OUT ? wf_warp_sum_u32(c->g, count) : (wf_u32)WF_LENGTH;
  wf_key best = WF_KEY_MATH(warp_max)(c->g, wf_lane_best(held));
  wf_key worst = wf_least_from(c, held, WF_USES_EVERY_KEY ? 0 : 1);
  WF_NO_UNROLL
  for (wf_count pick = 0; pick < WF_PICKS; pick++) {
    wf_quantile_rank rank = wf_rank_for(c, work.slice, pick, count);
    wf_u32 wanted = count - (wf_u32)rank.lower;
    wf_key lower = wf_least_from(c, held, wf_bisect(c, held, worst, best, wanted, wanted)),
           upper = lower;
    if (wf_needs_upper(rank) && lower < best && wf_count_from(c, held, lower + 1) + 1 == wanted)
      upper = wf_least_from(c, held, lower + 1);
    if (work.live && wf_lane(c->g) == 0)
      wf_write_quantile(c, work.slice, pick, count, best, rank, lower, upper);
  }
}

#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_held held;
  wf_u32 count = wf_hold_slice(c, work, &held);
  wf_select_held(c, work, &held, count);
}
