// sample with a block for each slice, from its chunks' summaries. ops/select/sampling.h has the
// arithmetic.
//
// A filter leaves the tokens that are as good as some bound, so only the chunks whose maximum
// reaches it are weighed again. top_p needs no sort: a token is drawn, the mass ranked before it is
// weighed, and if that is too much the next draw is among those tokens. A chunk's earlier weight
// bounds its new one, so most tokens are accepted before all chunks have been weighed again.
#include "gpu/kernels/select/best.h"

// What the candidates are when their mass is taken. One loop serves all, which keeps the code
// short.
typedef enum { WF_BEFORE_MIN_P, WF_TO_DRAW_FROM, WF_BEFORE_TOKEN, WF_KEPT_BY_ALL } wf_stage;

#include "gpu/kernels/select/sample_few.h"

#define WF_MERGE_NAME(name) wf_earliest_##name
#define WF_MERGE_TYPE wf_u64
#define WF_MERGE(a, b, context) ((a) < (b) ? (a) : (b))
#define WF_MERGE_SYMMETRIC
#include "warpfold/merge.h"

WF_FN bool wf_has_candidates(wf_candidates among, wf_key best) {
  return wf_is_candidate(among, wf_value_of(best), wf_entry_of(best, ~(wf_position)0));
}

// Gives each chunk from `start` to before `last` that has candidates the weight of those alone.
WF_FN void wf_weigh_again(wf_context_ptr c, wf_selection_work work, wf_candidates among,
                          wf_position start, wf_position last) {
  const WF_SUMMARY_SPACE wf_key *maxima = wf_maxima_of(c, work.slice, 1);
  WF_SHARED wf_position *list = WF_LIST;
  const WF_VALUE least = among.bound.key != 0 ? wf_value_of(among.bound.key) : WF_MINUS_INFINITY;
  WF_NO_UNROLL
  for (; start < last; start += WF_CAPACITY) {
    WF_SUMMARY_BARRIER(c->g);
    if (c->g.thread_id == 0) WF_NOTES->gathered = 0;
    wf_barrier(c->g);
    wf_position end = (wf_position)wf_least(start + WF_CAPACITY, last);
    for (wf_position chunk = start + c->g.thread_id; chunk < end; chunk += WF_THREADS)
      if (wf_has_candidates(among, maxima[chunk]))
        list[wf_shared_add_u32(&WF_NOTES->gathered, 1)] = chunk;
    wf_barrier(c->g);
    wf_u32 count = WF_NOTES->gathered;
    WF_NO_UNROLL
    for (wf_u32 first = 0; first < count; first += WF_TEAMS * WF_CHUNKS_AT_ONCE) {
      wf_chunk_batch batch;
      wf_key best[WF_CHUNKS_AT_ONCE];
      WF_UNROLL
      for (wf_u32 n = 0; n < WF_CHUNKS_AT_ONCE; n++) {
        wf_u32 at = first + n * WF_TEAMS + c->g.thread_id / WF_TEAM;
        batch.chunk[n] = at < count ? list[at] : WF_CHUNKS;
        best[n] = at < count ? maxima[batch.chunk[n]] : 0;
      }
      wf_load_chunks(c, work, &batch);
      WF_UNROLL
      for (wf_u32 n = 0; n < WF_CHUNKS_AT_ONCE; n++) {
        wf_logits logits = wf_logits_of(c, work, &batch, n);
        wf_position first_own = wf_first_in_chunk(work.item.map, batch.chunk[n], 0);
        wf_u64 weight = 0;
        WF_UNROLL
        for (wf_u32 i = 0; i < WF_CHUNK_VECTORS * WF_VECTOR; i++) {
          wf_position tie =
              wf_tie_of(first_own + i / WF_VECTOR * WF_TEAM * WF_VECTOR + i % WF_VECTOR);
          WF_VALUE logit = logits.at[i];
          // Comparing values is quicker than making keys, and no branch is quicker than either.
          bool counts = WF_FLUSHES_SUBNORMALS || WF_IS_GIVEN(MIN_P)
                            ? wf_is_candidate(among, logit, wf_entry_of(wf_key_of(logit), tie))
                            : (logit > least) | ((logit == least) & (tie >= among.bound.tie));
          wf_f32 power = wf_power_under(among, logit, wf_value_of(best[n]));
          weight += wf_weight_of(counts ? power : WF_LEAST_POWER);
        }
        weight = wf_weights_across_first(c->g, weight, WF_TEAM, 1);
        if (c->g.thread_id % WF_TEAM == 0 && batch.chunk[n] < WF_CHUNKS)
          wf_weights_of(c, work.slice)[batch.chunk[n]] = weight;
      }
    }
  }
  WF_SUMMARY_BARRIER(c->g);
}

#define WF_SCAN_NAME(name) wf_masses_##name
#define WF_SCAN_TYPE wf_mass
#define WF_SCAN(a, b, context) wf_mass_add(a, b)
#define WF_SCAN_IDENTITY(context) wf_mass_of(0)
#include "warpfold/scan.h"

// A thread has neighbouring chunks, or tokens of one. This is their mass, that of the earlier
// threads', and that of all.
typedef struct {
  wf_mass own, before, total;
} wf_shares;

WF_FN wf_shares wf_scan_shares(wf_context_ptr c, wf_mass own) {
  wf_shares shares;
  shares.own = own;
  shares.before = wf_masses_exclusive_with_total(c->g, own, WF_THREADS, &shares.total);
  return shares;
}

WF_FN bool wf_holds_point(wf_shares shares, wf_mass point) {
  return !wf_mass_is_less(point, shares.before) &&
         wf_mass_is_less(point, wf_mass_add(shares.before, shares.own));
}

#define WF_THREAD_CHUNKS ((WF_CHUNKS + WF_THREADS - 1) / WF_THREADS)

// Of this thread's n-th chunk.
WF_FN wf_mass wf_mass_at(wf_context_ptr c, wf_offsets slice, wf_candidates among, wf_position n) {
  wf_position chunk = c->g.thread_id * WF_THREAD_CHUNKS + n;
  if (chunk >= WF_CHUNKS) return wf_mass_of(0);
  wf_key best = wf_maxima_of(c, slice, 1)[chunk];
  wf_u64 mass = wf_mass_of_chunk(wf_weights_of(c, slice)[chunk],
                                 wf_power_under(among, wf_value_of(best), among.peak));
  return wf_mass_of(wf_has_candidates(among, best) ? mass : 0);
}

WF_FN wf_shares wf_shares_of_chunks(wf_context_ptr c, wf_offsets slice, wf_candidates among) {
  wf_mass own = wf_mass_of(0);
  for (wf_position n = 0; n < WF_THREAD_CHUNKS; n++)
    own = wf_mass_add(own, wf_mass_at(c, slice, among, n));
  return wf_scan_shares(c, own);
}

// From the one thread that `has` it to all.
WF_FN wf_entry wf_broadcast_entry(wf_context_ptr c, bool has, wf_entry entry) {
  if (has) WF_NOTES->entry = entry;
  wf_barrier(c->g);
  entry = WF_NOTES->entry;
  wf_barrier(c->g);
  return entry;
}

WF_FN wf_entry wf_draw_chunk(wf_context_ptr c, wf_offsets slice, wf_candidates among,
                             wf_shares shares, wf_u64 random) {
  wf_mass point = wf_share_of_mass(shares.total, random), sum = shares.before;
  wf_entry chunk = wf_entry_of(0, 0);
  bool has = wf_holds_point(shares, point);
  if (has) {
    wf_position n = 0;
    for (; n + 1 < WF_THREAD_CHUNKS; n++) {
      sum = wf_mass_add(sum, wf_mass_at(c, slice, among, n));
      if (wf_mass_is_less(point, sum)) break;
    }
    n += c->g.thread_id * WF_THREAD_CHUNKS;
    chunk = wf_entry_of(wf_maxima_of(c, slice, 1)[n], wf_tie_of(n));
  }
  return wf_broadcast_entry(c, has, chunk);
}

#define WF_THREAD_TOKENS ((WF_SAMPLE_CHUNK + WF_THREADS - 1) / WF_THREADS)

WF_FN wf_entry wf_draw_token(wf_context_ptr c, wf_offsets slice, wf_candidates among,
                             wf_entry chunk, wf_u64 random) {
  wf_entry entries[WF_THREAD_TOKENS], token = wf_entry_of(0, 0);
  wf_u64 weights[WF_THREAD_TOKENS], own = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_TOKENS; i++) {
    wf_u32 within = c->g.thread_id * WF_THREAD_TOKENS + i;
    wf_position position = wf_tie_of(chunk.tie) * WF_SAMPLE_CHUNK + within;
    WF_VALUE logit = WF_MINUS_INFINITY;
    if (within < WF_SAMPLE_CHUNK && position < WF_LENGTH) {
      wf_loaded element = wf_load_element(c, slice, position);
      if (wf_counts(element, 0)) logit = wf_value_at(element, 0);
    }
    entries[i] = wf_entry_of(wf_key_of(logit), wf_tie_of(position));
    weights[i] = wf_is_candidate(among, logit, entries[i])
                     ? wf_weight_of(wf_power_under(among, logit, wf_value_of(chunk.key)))
                     : 0;
    own += weights[i];
  }
  wf_shares shares = wf_scan_shares(c, wf_mass_of(own));
  wf_u64 point = wf_mul_high_u64(shares.total.low, random), sum = shares.before.low;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_TOKENS; sum += weights[i++])
    if (sum <= point) token = entries[i];
  return wf_broadcast_entry(c, wf_holds_point(shares, wf_mass_of(point)), token);
}

// The first token of the first chunk that has the slice's best key.
WF_FN wf_entry wf_first_best(wf_context_ptr c, wf_offsets slice, wf_key best) {
  const WF_SUMMARY_SPACE wf_key *maxima = wf_maxima_of(c, slice, 1);
  wf_u64 first = WF_CHUNKS;
  for (wf_position chunk = c->g.thread_id; chunk < first; chunk += WF_THREADS)
    if (maxima[chunk] == best) first = chunk;
  wf_u64 start = wf_earliest_across(c->g, first, WF_THREADS, 1) * WF_SAMPLE_CHUNK;
  first = wf_least((wf_count)start + WF_SAMPLE_CHUNK, WF_LENGTH);
  for (wf_position position = (wf_position)start + c->g.thread_id; position < first;
       position += WF_THREADS) {
    wf_loaded element = wf_load_element(c, slice, position);
    if (wf_counts(element, 0) && wf_key_of(wf_value_at(element, 0)) == best) first = position;
  }
  return wf_entry_of(best, wf_tie_of((wf_position)wf_earliest_across(c->g, first, WF_THREADS, 1)));
}

#if WF_OUTPUT_COUNT == 2 && WF_IS_GIVEN(TOP_P)
// The last token that top_p keeps of these, by a radix selection on their weights.
WF_FN wf_entry wf_last_of_nucleus(wf_context_ptr c, wf_offsets slice, wf_sampler sampler,
                                  wf_candidates among) {
  wf_sweep_state s = wf_start_sweep();
  s.among = among;
  s.window = wf_window_of(among.bound.key, wf_key_of(among.peak), WF_LENGTH, 0);
  for (wf_tally wanted = 0; wf_span_of(s.window) > 0;) {
    wf_histogram h = wf_take_histogram(c, wf_whole_level(c, slice, 0), WF_WEIGH_BINS, s);
    if (wanted == 0) wanted = wf_mul_high_u64(h.total, sampler.nucleus);
    if (wanted == 0) wanted = 1;
    s.window = wf_narrowed(c, &h, s.window, wanted);
  }
  return wf_least_of_window(s.window);
}
#endif

WF_FN void wf_draw_from_slice(wf_context_ptr c, wf_selection_work work, wf_selection_params p,
                              wf_sampler sampler, wf_candidates among) {
  wf_candidates by_rank = among;
  bool has_min_p = sampler.has_min_p;
  // The chunks to weigh again next.
  wf_position start = wf_weighs_all(c, p, sampler) ? WF_CHUNKS : 0, end = WF_CHUNKS;
  wf_stage stage = sampler.has_nucleus && has_min_p ? WF_BEFORE_MIN_P : WF_TO_DRAW_FROM;
  wf_mass all = wf_mass_of(0), kept = all;
  wf_entry token = wf_entry_of(0, 0);
  WF_NO_UNROLL
  for (wf_u32 attempt = 0;;) {
    if (stage != WF_BEFORE_MIN_P && has_min_p) among.least_power = sampler.least_power;
    if (WF_SELECT_VARIANT != 0 && start < end) wf_weigh_again(c, work, among, start, end);
    start = 0;
    wf_shares shares = wf_shares_of_chunks(c, work.slice, among);
    if (stage == WF_BEFORE_MIN_P || (stage == WF_TO_DRAW_FROM && !has_min_p)) all = shares.total;
    if (stage == WF_TO_DRAW_FROM || stage == WF_KEPT_BY_ALL) kept = shares.total;
    if (stage == WF_KEPT_BY_ALL) break;
    if (stage == WF_BEFORE_MIN_P) {
      stage = WF_TO_DRAW_FROM;
      continue;
    }
    if (stage == WF_BEFORE_TOKEN && wf_is_in_nucleus(sampler, shares.total, all)) {
#if WF_OUTPUT_COUNT == 2 && WF_IS_GIVEN(TOP_P)
      among.bound = wf_last_of_nucleus(c, work.slice, sampler, by_rank);
      if (wf_is_better(among.bound, token)) among.bound = token;
      stage = WF_KEPT_BY_ALL;
      end = WF_CHUNKS;
      continue;
#else
      break;
#endif
    }
    if (end < WF_CHUNKS) {
      start = end;
      end = end == 0 && WF_CHUNKS > 64 ? WF_CHUNKS / 4 : WF_CHUNKS;
      continue;
    }
    wf_draw draw = wf_draw_for(p, (wf_u64)wf_index_at(work.slice), attempt++);
    token = wf_draw_token(c, work.slice, among,
                          wf_draw_chunk(c, work.slice, among, shares, draw.chunk), draw.token);
    if (!sampler.has_nucleus) break;
    among.bound = wf_entry_of(token.key, token.tie + 1);
    stage = WF_BEFORE_TOKEN;
    end = 0;
  }
  if (c->g.thread_id == 0) wf_write_token(c, work.slice, token, by_rank, kept);
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_selection_params p = wf_params_of(c, work.slice);
  wf_sampler sampler = wf_sampler_of(p, WF_SELECT_VARIANT);
  wf_summarise_slice(c, work);
  wf_position k = WF_IS_GIVEN(TOP_K) && !sampler.greedy ? wf_kept_by_rank(c, p, sampler) : 0;
  bool sorts = k > 0 && k <= WF_CAPACITY / 3 * 2;
  wf_u32 sorted = sorts ? wf_sort_best(c, work.slice, (wf_u32)k) : 0;
  wf_key best =
      sorted > 0 ? WF_ENTRIES[0].key : wf_measure(c, wf_whole_level(c, work.slice, 1)).best;
  wf_candidates among = wf_all_tokens(sampler, best);
  bool can_draw = wf_can_draw(sampler, best);
  if (can_draw && sorts && k <= WF_FEW_TOKENS) {
    wf_draw_among_few(c, work.slice, p, sampler, among, (wf_u32)wf_least(k, sorted));
    return;
  }
  if (can_draw && !sampler.greedy) {
    if (sorts && sorted >= k) among.bound = WF_ENTRIES[k - 1];
    if (!sorts && k > 0)
      among.bound = wf_find_bound(c, wf_whole_level(c, work.slice, 0), among.bound, k, k);
    wf_draw_from_slice(c, work, p, sampler, among);
    return;
  }
  wf_entry token = wf_entry_of(0, 0);
  if (can_draw) token = wf_first_best(c, work.slice, best);
  if (c->g.thread_id == 0)
    wf_write_token(c, work.slice, token, among, wf_mass_of((wf_u64)1 << WF_WEIGHT_SHIFT));
}
