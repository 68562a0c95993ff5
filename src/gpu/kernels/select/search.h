// A radix selection that many blocks share, for a few long slices. Passes take turns: count.h adds
// up histograms in the workspace, and narrow.h picks the next windows from them. A quantile has a
// window for each of its two neighbours, and they share a histogram while they are the same.
#include "gpu/kernels/select/window.h"

#define WF_WINDOWS (WF_SELECTS_QUANTILES ? 2 : 1)

// For each slice and q. The histograms follow it.
typedef struct {
  wf_u64 count; // of the positions that are not left out
  wf_u64 wanted[2];
  wf_window window[2];
  wf_u32 nans, gathered;
} wf_search;
typedef char wf_search_fits[sizeof(wf_search) <= WF_SEARCH_BYTES ? 1 : -1];

WF_FN WF_GLOBAL wf_search *wf_search_of(wf_context_ptr c, wf_offsets slice, wf_count pick) {
  const wf_u32 bytes = WF_SEARCH_BYTES + WF_WINDOWS * WF_BINS * WF_TALLY_WORDS * 4;
  return (WF_GLOBAL wf_search *)(c->buffer[WF_SLOT_PARTIALS] + slice.at[WF_SLOT_PARTIALS] +
                                 (wf_i64)pick * bytes);
}

WF_FN WF_GLOBAL wf_u32 *wf_bins_of(WF_GLOBAL wf_search *search) {
  return (WF_GLOBAL wf_u32 *)((WF_GLOBAL wf_u8 *)search + WF_SEARCH_BYTES);
}

// A quantile needs only the key. top_k needs exactly the wanted entries to reach the bound.
WF_FN bool wf_is_settled(wf_window w, wf_u64 wanted) {
  return WF_SELECTS_QUANTILES ? w.low == w.high : w.above + w.inside == wanted;
}

WF_FN bool wf_are_apart(wf_window a, wf_window b) { return WF_WINDOWS == 2 && a.low != b.low; }
