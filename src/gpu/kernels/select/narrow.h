// The pass of search.h that narrows the windows and clears the histograms, with a block for each
// slice and q. Round 0 starts the search, and the last round of a quantile writes it.
#include "gpu/kernels/select/search.h"

WF_FN wf_histogram wf_read_histogram(wf_context_ptr c, const WF_GLOBAL wf_u32 *bins) {
  wf_histogram h;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_BINS; i++) {
    const WF_GLOBAL wf_u32 *words = bins + WF_TALLY_WORDS * wf_own_bin(c, i);
    h.at[i] =
        WF_WIDE_TALLIES ? (wf_tally)wf_join_words(words[0], words[WF_TALLY_WORDS - 1]) : words[0];
  }
  wf_scan_histogram(c, &h);
  return h;
}

// The first histogram has counted the positions.
WF_FN wf_search wf_with_count(wf_context_ptr c, wf_selection_work work, wf_search s, wf_u64 count) {
  s.count = count;
#if WF_SELECTS_QUANTILES
  wf_quantile_rank rank = wf_rank_for(c, work.slice, work.item.part, count);
  s.wanted[0] = count - rank.lower;
  s.wanted[1] = s.wanted[0] - (wf_needs_upper(rank) ? 1 : 0);
#else
  s.wanted[0] = count < WF_PICKS ? count : WF_PICKS;
#endif
  return s;
}

WF_FN void wf_narrow_search(wf_context_ptr c, wf_selection_work work, WF_GLOBAL wf_search *search) {
  wf_search s = *search;
  bool is_open = s.count > 0 && !wf_is_settled(s.window[0], s.wanted[0]),
       apart = wf_are_apart(s.window[0], s.window[1]);
  wf_device_barrier(c->g);
  if (!is_open) return;
  WF_UNROLL
  for (wf_u32 n = 0; n < WF_WINDOWS; n++) {
    wf_histogram h =
        wf_read_histogram(c, wf_bins_of(search) + (apart ? n * WF_BINS * WF_TALLY_WORDS : 0));
    if (n == 0 && c->a.selecting.round == 1) s = wf_with_count(c, work, s, h.total);
    if (wf_narrow_to_bin(c, &h, (wf_tally)s.wanted[n], &s.window[n]))
      search->window[n] = s.window[n];
    if (c->g.thread_id == 0) search->wanted[n] = s.wanted[n];
  }
  if (c->g.thread_id == 0) search->count = s.count;
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  WF_GLOBAL wf_search *search = wf_search_of(c, work.slice, work.item.part);
  if (c->a.selecting.round > 0) {
    wf_narrow_search(c, work, search);
  } else if (c->g.thread_id == 0) {
    wf_window all = wf_window_of(0, WF_TOP_KEY, WF_LENGTH, WF_LENGTH);
    wf_search start = {WF_LENGTH, {0, 0}, {all, all}, 0, 0};
    *search = start;
  }
  wf_device_barrier(c->g);
  for (wf_u32 word = c->g.thread_id; word < WF_WINDOWS * WF_BINS * WF_TALLY_WORDS;
       word += WF_THREADS)
    wf_bins_of(search)[word] = 0;
#if WF_SELECTS_QUANTILES
  if (c->g.thread_id == 0 && c->a.selecting.round == c->a.selecting.rounds)
    wf_write_quantile(c, work.slice, work.item.part, search->count, search->nans ? WF_TOP_KEY : 0,
                      wf_rank_for(c, work.slice, work.item.part, search->count),
                      search->window[0].low, search->window[1].low);
#endif
}
