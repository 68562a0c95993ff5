// A quick fold may doubt its result. Its last pass records that in a byte for each slice, and the
// passes of the fallback fold then redo those slices alone. So that they can leave at once when
// there is none, any doubt also writes the run's mark to the 8 bytes before the flags. Nothing
// resets the mark: a stale one only costs a look at the flags.

#ifdef WF_SLOT_DOUBT
WF_FN WF_GLOBAL wf_u64 *wf_doubt_mark(WF_CONTEXT) {
  return (WF_GLOBAL wf_u64 *)(c->buffer[WF_SLOT_DOUBT] + c->a.base.at[WF_SLOT_DOUBT] - 8);
}
#endif

WF_FN void wf_record_doubt(WF_CONTEXT, wf_place slice, wf_joined s, wf_joined_params p) {
#if defined(WF_SLOT_DOUBT) && !WF_REDOES
  bool doubtful = wf_joined_doubtful(s, p);
  c->buffer[WF_SLOT_DOUBT][slice.at[WF_SLOT_DOUBT]] = doubtful ? 1 : 0;
  if (doubtful) *wf_doubt_mark(c) = c->a.layout.mark;
#endif
}

// Whether this kernel has work to do on a slice.
WF_FN bool wf_is_wanted(WF_CONTEXT, wf_place slice, bool live) {
#if WF_REDOES
  return live && c->buffer[WF_SLOT_DOUBT][slice.at[WF_SLOT_DOUBT]] != 0;
#else
  return live;
#endif
}

// All threads of the block must call.
WF_FN bool wf_block_is_idle(WF_CONTEXT, bool wanted) {
#if WF_REDOES
  return wf_greatest_across(c->g, wanted ? 1 : 0, WF_THREADS, 1) == 0;
#else
  return false;
#endif
}
