// The pass of search.h that reads the input. The parts of a slice take turns through it.
#include "gpu/kernels/select/search.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_count pick = wf_divide(work.item.part, c->a.layout.line_units),
           parts = (wf_count)c->a.layout.line_units.length;
  WF_GLOBAL wf_search *search = wf_search_of(c, work.slice, pick);
  wf_window first = search->window[0], second = search->window[WF_WINDOWS - 1];
  if (search->count == 0 || wf_is_settled(first, search->wanted[0])) return;

  WF_SHARED wf_u32 *bins = (WF_SHARED wf_u32 *)c->tile;
  wf_clear_bins(c, bins, WF_WINDOWS);
  const wf_u32 batch = WF_UNROLLED * WF_THREADS * WF_VECTOR;
  wf_key best = 0;
  WF_NO_UNROLL
  for (wf_position start = (wf_position)(work.item.part - pick * parts) * batch; start < WF_LENGTH;
       start += (wf_position)parts * batch) {
    wf_position own = start + c->g.thread_id * WF_VECTOR;
    wf_loaded loaded[WF_UNROLLED];
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_UNROLLED; u++)
      loaded[u] = wf_load_vector(c, work.slice, own + u * WF_THREADS * WF_VECTOR);
    wf_end_loads();
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
      wf_position at = own + u * WF_THREADS * WF_VECTOR;
      wf_keys keys = wf_keys_of(wf_values_of(c, work.slice, at, wf_arrived(loaded[u])));
      wf_tally_keys(bins, first, keys, at, 0);
      if (wf_are_apart(first, second))
        wf_tally_keys(bins + WF_BINS * WF_TALLY_WORDS, second, keys, at, 0);
      WF_UNROLL
      for (wf_u32 i = 0; i < WF_VECTOR; i++) best = wf_greater_key(best, keys.at[i]);
    }
  }
  if (WF_SELECTS_QUANTILES && wf_is_nan_key(best)) wf_global_add_u32(&search->nans, 1);
  wf_barrier(c->g);

  for (wf_u32 bin = c->g.thread_id; bin < WF_WINDOWS * WF_BINS; bin += WF_THREADS) {
    WF_GLOBAL wf_u32 *total = wf_bins_of(search) + bin * WF_TALLY_WORDS;
    wf_u32 low = bins[bin * WF_TALLY_WORDS],
           high = WF_WIDE_TALLIES ? bins[bin * WF_TALLY_WORDS + 1] : 0;
    if (low != 0 && wf_global_add_u32(total, low) + low < low) high++;
    if (WF_WIDE_TALLIES && high != 0) wf_global_add_u32(total + 1, high);
  }
}
