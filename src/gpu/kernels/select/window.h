// Radix selection. A window is a range of entries that is known to hold the wanted one. A histogram
// of the entries inside shows which of its bins does, and that bin is the next window.
#ifndef WF_GPU_KERNELS_SELECT_WINDOW_H
#define WF_GPU_KERNELS_SELECT_WINDOW_H

#if WF_WIDE_TALLIES
typedef wf_u64 wf_tally;
#else
typedef wf_u32 wf_tally;
#endif

#if WF_X_BYTES == 8 || WF_WIDE_POSITIONS
typedef wf_u64 wf_span;
#define WF_SPAN_BITS(span) (64 - wf_leading_zeros_u64((span) | 1))
#else
typedef wf_u32 wf_span;
#define WF_SPAN_BITS(span) (32 - wf_leading_zeros_u32((span) | 1))
#endif

#define WF_BINS (1u << WF_DIGIT_BITS)
#define WF_THREAD_BINS (WF_BINS / WF_THREADS)
#define WF_TALLY_WORDS (1 + WF_WIDE_TALLIES)

// The keys from `low` to `high`. Once those are equal, the ties from `low_tie` to `high_tie`.
typedef struct {
  wf_tally above, inside;
  wf_position low_tie, high_tie;
  wf_key low, high;
} wf_window;

WF_FN wf_window wf_window_of(wf_key low, wf_key high, wf_position length, wf_tally inside) {
  wf_window w = {0, inside, wf_tie_of(length - 1), wf_tie_of(0), low, high};
  return w;
}

WF_FN wf_span wf_span_of(wf_window w) {
  return w.low < w.high ? w.high - w.low : w.high_tie - w.low_tie;
}

WF_FN wf_u32 wf_bin_shift(wf_window w) {
  wf_u32 bits = WF_SPAN_BITS(wf_span_of(w));
  return bits > WF_DIGIT_BITS ? bits - WF_DIGIT_BITS : 0;
}

WF_FN wf_entry wf_least_of_window(wf_window w) {
  return wf_entry_of(w.low, w.low < w.high ? 0 : w.low_tie);
}

// Shared memory has only 32-bit atomics everywhere.
WF_FN void wf_add_tally(WF_SHARED wf_u32 *bins, wf_u32 bin, wf_tally amount) {
#if WF_WIDE_TALLIES
  wf_u32 low = (wf_u32)amount, carry = wf_shared_add_u32(bins + 2 * bin, low) + low < low ? 1 : 0;
  if ((wf_u32)(amount >> 32) + carry != 0)
    wf_shared_add_u32(bins + 2 * bin + 1, (wf_u32)(amount >> 32) + carry);
#else
  wf_shared_add_u32(bins + bin, amount);
#endif
}

// Adds to the bin of each entry that is inside. `amounts` is NULL to count them.
WF_FN void wf_tally_keys(WF_SHARED wf_u32 *bins, wf_window w, wf_keys keys, wf_position first,
                         const WF_PRIVATE wf_tally *amounts) {
  wf_u32 shift = wf_bin_shift(w);
  if (w.low < w.high) {
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++)
      if (wf_is_valid(keys.valid, i) && keys.at[i] - w.low <= w.high - w.low)
        wf_add_tally(bins, (wf_u32)((keys.at[i] - w.low) >> shift), amounts ? amounts[i] : 1);
    return;
  }
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    wf_position offset = wf_tie_of(first + i) - w.low_tie;
    if (wf_is_valid(keys.valid, i) && keys.at[i] == w.low && offset <= w.high_tie - w.low_tie)
      wf_add_tally(bins, (wf_u32)(offset >> shift), amounts ? amounts[i] : 1);
  }
}

#define WF_SCAN_NAME(name) wf_tallies_##name
#define WF_SCAN_TYPE wf_tally
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0
#include "warpfold/scan.h"

// A thread's bins, the best first, and the sums of those before them and of all.
typedef struct {
  wf_tally at[WF_THREAD_BINS], before, total;
} wf_histogram;

WF_FN wf_u32 wf_own_bin(wf_context_ptr c, wf_u32 i) {
  return WF_BINS - 1 - c->g.thread_id * WF_THREAD_BINS - i;
}

WF_FN void wf_scan_histogram(wf_context_ptr c, WF_PRIVATE wf_histogram *h) {
  wf_tally own = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_BINS; i++) own += h->at[i];
  h->before = wf_tallies_exclusive_with_total(c->g, own, WF_THREADS, &h->total);
}

// In the one thread that has the bin in which the tally reaches `wanted`, makes that bin the window
// and returns true.
WF_FN bool wf_narrow_to_bin(wf_context_ptr c, const WF_PRIVATE wf_histogram *h, wf_tally wanted,
                            WF_PRIVATE wf_window *w) {
  wf_tally sum = w->above + h->before;
  wf_u32 bin = WF_BINS;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_BINS; i++) {
    if (sum < wanted && wanted <= sum + h->at[i]) {
      bin = wf_own_bin(c, i);
      w->above = sum;
      w->inside = h->at[i];
    }
    sum += h->at[i];
  }
  if (bin == WF_BINS) return false;
  wf_u32 shift = wf_bin_shift(*w);
  wf_span first = (wf_span)bin << shift, last = first + (((wf_span)1 << shift) - 1);
  if (last > wf_span_of(*w)) last = wf_span_of(*w);
  if (w->low < w->high) {
    w->high = w->low + (wf_key)last;
    w->low += (wf_key)first;
  } else {
    w->high_tie = w->low_tie + (wf_position)last;
    w->low_tie += (wf_position)first;
  }
  return true;
}

WF_FN void wf_clear_bins(wf_context_ptr c, WF_SHARED wf_u32 *bins, wf_u32 histograms) {
  WF_UNROLL
  for (wf_u32 i = 0; i < histograms * WF_THREAD_BINS * WF_TALLY_WORDS; i++)
    bins[i * WF_THREADS + c->g.thread_id] = 0;
  wf_barrier(c->g);
}

#endif
