// Summarises the chunks of a slice: each one's best key, and for sample its weight. This is the one
// read of a long slice, and all that follows looks at the summaries and at few chunks.
//
// WF_TEAM threads share a chunk, and each loads WF_CHUNK_VECTORS vectors of it. To keep enough
// loads in flight a thread takes several chunks at once.

#define WF_CHUNK (WF_TEAM * WF_CHUNK_VECTORS * WF_VECTOR)
#define WF_CHUNKS_AT_ONCE (WF_UNROLLED / WF_CHUNK_VECTORS)
#define WF_TEAMS (WF_SLICE_THREADS / WF_TEAM)
#define WF_TEAM_STRIDE (WF_SLICE_MAJOR ? 1 : WF_BLOCK_SLICES)
#define WF_CHUNKS ((wf_position)c->a.selecting.nodes[1])

// The summaries are in the workspace, or else in the shared memory of the block that uses them.
#ifdef WF_SLOT_PARTIALS
#define WF_SUMMARY_SPACE WF_GLOBAL
#define WF_SUMMARIES (c->buffer[WF_SLOT_PARTIALS] + slice.at[WF_SLOT_PARTIALS])
#define WF_LOAD_SUMMARIES wf_load16
#define WF_SUMMARY_BARRIER wf_device_barrier
#else
#define WF_SUMMARY_SPACE WF_SHARED
#define WF_SUMMARIES c->tile
#define WF_LOAD_SUMMARIES wf_load16_shared
#define WF_SUMMARY_BARRIER wf_barrier
#endif

// Level 1 has the best key of each chunk, and each further level that of some nodes of the last.
WF_FN WF_SUMMARY_SPACE wf_key *wf_maxima_of(wf_context_ptr c, wf_offsets slice, wf_u32 level) {
  return (WF_SUMMARY_SPACE wf_key *)(WF_SUMMARIES + WF_BY_LEVEL(maxima_at, level));
}

// What a thread has of some chunks.
typedef struct {
  wf_position chunk[WF_CHUNKS_AT_ONCE]; // WF_CHUNKS for none
  wf_loaded loaded[WF_UNROLLED];
} wf_chunk_batch;

WF_FN wf_position wf_first_in_chunk(wf_thread_map map, wf_position chunk, wf_u32 vector) {
  return chunk * WF_CHUNK + (vector * WF_TEAM + map.tid % WF_TEAM) * WF_VECTOR;
}

WF_FN void wf_load_chunks(wf_context_ptr c, wf_selection_work work,
                          WF_PRIVATE wf_chunk_batch *batch) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++)
    batch->loaded[u] = wf_load_vector(
        c, work.slice,
        wf_first_in_chunk(work.item.map, batch->chunk[u / WF_CHUNK_VECTORS], u % WF_CHUNK_VECTORS));
  wf_end_loads();
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) batch->loaded[u] = wf_arrived(batch->loaded[u]);
}

#if WF_SELECTS_SAMPLE

#define WF_MERGE_NAME(name) wf_weights_##name
#define WF_MERGE_TYPE wf_u64
#define WF_MERGE(a, b, context) ((a) + (b))
#define WF_MERGE_SYMMETRIC
#include "warpfold/merge.h"

WF_FN WF_SUMMARY_SPACE wf_u64 *wf_weights_of(wf_context_ptr c, wf_offsets slice) {
  return (WF_SUMMARY_SPACE wf_u64 *)WF_SUMMARIES;
}

typedef struct {
  WF_VALUE at[WF_CHUNK_VECTORS * WF_VECTOR];
} wf_logits;

// Of the batch's n-th chunk. A position that is left out is as one of -inf.
WF_FN wf_logits wf_logits_of(wf_context_ptr c, wf_selection_work work,
                             const WF_PRIVATE wf_chunk_batch *batch, wf_u32 n) {
  wf_logits logits;
  WF_UNROLL
  for (wf_u32 v = 0; v < WF_CHUNK_VECTORS; v++) {
    wf_values values =
        wf_values_of(c, work.slice, wf_first_in_chunk(work.item.map, batch->chunk[n], v),
                     batch->loaded[n * WF_CHUNK_VECTORS + v]);
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++)
      logits.at[v * WF_VECTOR + i] =
          wf_is_valid(values.valid, i) ? values.at[i] : WF_MINUS_INFINITY;
  }
  return logits;
}

// Whether a slice's first use of the weights is of all its tokens. If not, few are weighed later.
WF_FN bool wf_weighs_all(wf_context_ptr c, wf_selection_params p, wf_sampler sampler) {
  return wf_kept_by_rank(c, p, sampler) == 0 && (sampler.has_nucleus || !sampler.has_min_p);
}

typedef struct {
  wf_f32 slope;
  bool weighs;
} wf_summary_job;

WF_FN wf_summary_job wf_summary_job_of(wf_context_ptr c, wf_offsets slice) {
  wf_selection_params p = wf_params_of(c, slice);
  wf_sampler sampler = wf_sampler_of(p, WF_SELECT_VARIANT);
  // Threads of different slices must take the same way to their barriers.
  wf_summary_job job = {sampler.slope, !WF_SLICE_MAJOR || wf_weighs_all(c, p, sampler)};
  return job;
}

WF_FN wf_key wf_summarise(wf_context_ptr c, wf_selection_work work, wf_summary_job job,
                          const WF_PRIVATE wf_chunk_batch *batch, wf_u32 n, bool writes) {
  wf_logits logits = wf_logits_of(c, work, batch, n);
  WF_VALUE own = logits.at[0];
  WF_UNROLL
  for (wf_u32 i = 1; i < WF_CHUNK_VECTORS * WF_VECTOR; i++)
    own = WF_VALUE_MATH(max)(own, logits.at[i]);
  wf_key best = wf_best_across(c->g, wf_key_of(own), WF_TEAM, WF_TEAM_STRIDE);
  if (!job.weighs) return best;
  wf_u64 weight = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_CHUNK_VECTORS * WF_VECTOR; i++)
    weight += wf_weight_of(WF_VALUE_MATH(power)(logits.at[i], wf_value_of(best), job.slope));
  weight = wf_weights_across_first(c->g, weight, WF_TEAM, WF_TEAM_STRIDE);
  if (writes) wf_weights_of(c, work.slice)[batch->chunk[n]] = weight;
  return best;
}

#else

typedef int wf_summary_job;
WF_FN wf_summary_job wf_summary_job_of(wf_context_ptr c, wf_offsets slice) { return 0; }

// Comparing values first, two at a time where they are narrow, leaves one key to make.
WF_FN wf_key wf_best_of_vector(wf_context_ptr c, wf_offsets slice, wf_position first,
                               wf_loaded loaded) {
#if WF_T_IS_FLOAT(WF_X_T) && WF_X_BYTES < 8 && WF_VECTOR > 1 && !WF_LEAVES_OUT && \
    !WF_IS_GIVEN(SMALLEST)
  if (!WF_RAGGED || wf_is_whole_vector(c, first)) {
#if WF_X_BYTES == 2
    WF_UNROLL
    for (wf_u32 w = 1; w < 4; w++)
      loaded.x.word[0] = WF_X_T == WF_T_F16 ? wf_max_f16x2(loaded.x.word[0], loaded.x.word[w])
                                            : wf_max_bf16x2(loaded.x.word[0], loaded.x.word[w]);
#endif
    wf_f32 greatest = wf_value_at(loaded, 0);
    WF_UNROLL
    for (wf_u32 i = 1; i < (WF_X_BYTES == 2 ? 2 : WF_VECTOR); i++)
      greatest = wf_max_f32(greatest, wf_value_at(loaded, i));
    return wf_is_whole_vector(c, first) ? wf_key_of(greatest) : 0;
  }
#endif
  wf_keys keys = wf_keys_of(wf_values_of(c, slice, first, loaded));
  wf_key best = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) best = wf_greater_key(best, keys.at[i]);
  return best;
}

WF_FN wf_key wf_summarise(wf_context_ptr c, wf_selection_work work, wf_summary_job job,
                          const WF_PRIVATE wf_chunk_batch *batch, wf_u32 n, bool writes) {
  wf_key best = 0;
  WF_UNROLL
  for (wf_u32 v = 0; v < WF_CHUNK_VECTORS; v++)
    best = wf_greater_key(
        best, wf_best_of_vector(c, work.slice, wf_first_in_chunk(work.item.map, batch->chunk[n], v),
                                batch->loaded[n * WF_CHUNK_VECTORS + v]));
  return wf_best_across_first(c->g, best, WF_TEAM, WF_TEAM_STRIDE);
}

#endif

// Summarises the chunks from `first` to before `end`.
WF_FN void wf_summarise_chunks(wf_context_ptr c, wf_selection_work work, wf_position first,
                               wf_position end) {
  wf_summary_job job = wf_summary_job_of(c, work.slice);
  WF_NO_UNROLL
  for (; first < end; first += WF_TEAMS * WF_CHUNKS_AT_ONCE) {
    wf_chunk_batch batch;
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_CHUNKS_AT_ONCE; n++)
      batch.chunk[n] = first + n * WF_TEAMS + work.item.map.tid / WF_TEAM;
    wf_load_chunks(c, work, &batch);
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_CHUNKS_AT_ONCE; n++) {
      bool writes = work.live && work.item.map.tid % WF_TEAM == 0 && batch.chunk[n] < end;
      wf_key best = wf_summarise(c, work, job, &batch, n, writes);
      if (writes) wf_maxima_of(c, work.slice, 1)[batch.chunk[n]] = best;
    }
  }
}
