// The k best entries of one slice.
//
// For a small k the slice is read once, a tile at a time. Vectors of keys are compared with the
// k-th best so far, and the rare ones above it are kept. If many are, as in sorted data, the tile's
// own k-th best is found first. A large k takes its bound from ranks.h, and a sort in the
// workspace.

// A key that at least k of these reach. The maxima of a few times k groups mostly give a close one.
static key bound_of_tile(const key *keys, int count, int k, key *spare) {
  int groups = FEW_KEYS;
  while (groups < 3 * k) groups *= 2;
  if (2 * groups > count) return kth_key(keys, count, k, spare);
  for (int group = 0; group < groups; group += 2 * REALS) {
    vkey best[2] = {all_keys(LEAST_KEY), all_keys(LEAST_KEY)};
    for (int at = group; at < count; at += groups) {
      best[0] = greater_keys(best[0], keys_at(keys, at));
      best[1] = greater_keys(best[1], keys_at(keys, at + REALS));
    }
    store(spare + group, (vec)best[0]);
    store(spare + group + REALS, (vec)best[1]);
  }
  pad_keys(spare, groups);
  return kth_key(spare, groups, k, spare);
}

// Adds the tile's entries that may be among the k best, and raises `bound`, which only a better key
// gets past from now on.
static int add_tile(scratch *room, int64_t first, int count, int k, key *bound, entry *to) {
  const key *keys = room->tile;
  const int few = 2 * k + 16;
  int found = *bound == LEAST_KEY ? count : count_above(keys, count, *bound), ties = 0, kept = 0;
  if (found == 0) return 0;
  key low = *bound + 1;
  if (found > few) {
    key own = bound_of_tile(keys, count, k, room->spare);
    if (own > *bound) low = *bound = own;
    if (count_above(keys, count, low - 1) > few) {
      *bound = kth_key(keys, count, k, room->spare);
      ties = k - count_above(keys, count, *bound);
    }
  }
  for (finder f = find_keys(keys, count, *bound, *bound); kept < ties && find_next(&f);)
    to[kept++] = entry_of(*bound, first + f.at);
  if (ties && *bound == MOST_KEY) return kept;
  for (finder f = find_keys(keys, count, ties ? *bound + 1 : low, MOST_KEY); find_next(&f);)
    to[kept++] = entry_of(keys[f.at], first + f.at);
  return kept;
}

// Leaves the k best of a range in scratch.entries, among others, and returns the count of all. It
// passes over LEAST_KEY.
static int stream_best(const wf_cpu_slice *slice, int64_t first, int64_t end, int k) {
  scratch *room = scratch_of(slice);
  key bound = LEAST_KEY;
  int kept = 0;
  for (; first < end && !wf_cpu_stops_before(slice, tile_length(first, end)); first += TILE) {
    if (kept >= 2 * k) {
      sort_part_entries(room->entries, kept, k - 1, k);
      kept = k;
      if (key_of_entry(room->entries[k - 1]) > bound) bound = key_of_entry(room->entries[k - 1]);
    }
    read_keys(slice, first, tile_length(first, end), room->tile);
    kept += add_tile(room, first, tile_length(first, end), k, &bound, room->entries + kept);
  }
  return kept;
}

typedef struct {
  int64_t k;
  key bound;
  entry *entries;
  _Atomic int64_t count;
} collection;

static void add_entries(collection *c, const entry *entries, int64_t count, int64_t capacity) {
  int64_t at = atomic_fetch_add_explicit(&c->count, count, memory_order_relaxed);
  if (at + count <= capacity) memcpy(c->entries + at, entries, (size_t)count * sizeof *entries);
}

static void collect_best(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  collection *c = context;
  int kept = stream_best(slice, first, end, (int)c->k);
  sort_part_entries(scratch_of(slice)->entries, kept, c->k - 1, c->k);
  add_entries(c, scratch_of(slice)->entries, wf_cpu_min(kept, c->k), slice->plan->parts * c->k);
}

// For a k of up to WF_CPU_STREAMED_PICKS. The entries include the k best, in no order.
static void find_best(const wf_cpu_slice *slice, collection *c) {
  c->entries = slice->worker ? scratch_of(slice)->entries : (entry *)slice->workspace;
  if (slice->worker)
    atomic_init(&c->count, stream_best(slice, 0, slice->plan->length, (int)c->k));
  else
    wf_cpu_sweep(slice, collect_best, c);
}

// False if the call was interrupted.
static bool find_kth_key(const wf_cpu_slice *slice, int64_t k, key *kth) {
  scratch *room = scratch_of(slice);
  double share = (double)k / (double)slice->plan->length;
  histogram h;
  if (!take_histogram(slice, guess_window(slice, share, share), 0, &h)) return false;
  room->wanted[0] = k;
  bool is_done = search_from(&(search){slice, 1, room->held, WF_CPU_HELD_KEYS}, &h);
  *kth = room->found[0];
  return is_done;
}

// Without `entries` it only counts them.
static void collect_above(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  collection *c = context;
  scratch *room = scratch_of(slice);
  for (; first < end && c->bound < MOST_KEY && !wf_cpu_stops_before(slice, TILE); first += TILE) {
    int count = tile_length(first, end), kept = 0;
    read_keys(slice, first, count, room->tile);
    for (finder f = find_keys(room->tile, count, c->bound + 1, MOST_KEY); find_next(&f);)
      room->entries[kept++] = entry_of(room->tile[f.at], first + f.at);
    add_entries(c, room->entries, kept, c->entries ? c->k : -1);
  }
}

// Goes through the positions that count and have the key `bound`, in order, until there are k
// entries. Returns the last.
static entry collect_ties(const wf_cpu_slice *slice, collection *c) {
  const wf_cpu_selection *plan = slice->plan;
  scratch *room = scratch_of(slice);
  int64_t count = c->count;
  entry last = entry_of(LEAST_KEY, plan->length);
  // No float has the least key.
  if (c->bound == LEAST_KEY && WF_T_IS_FLOAT(plan->value_type)) return last;
  for (int64_t first = 0; first < plan->length && count < c->k && !wf_cpu_stops_before(slice, TILE);
       first += TILE) {
    int length = tile_length(first, plan->length);
    bool all_count = read_keys(slice, first, length, room->tile) == length;
    for (finder f = find_keys(room->tile, length, c->bound, c->bound);
         count < c->k && find_next(&f);) {
      if (!all_count && !room->flags[f.at]) continue;
      last = entry_of(c->bound, first + f.at);
      if (c->entries) c->entries[count] = last;
      count++;
    }
  }
  c->count = count;
  return last;
}

// The k-th best entry, or a worse one than any if there are fewer.
static entry find_kth_entry(const wf_cpu_slice *slice, int64_t k) {
  collection c = {.k = k, .bound = LEAST_KEY};
  if (k > WF_CPU_STREAMED_PICKS) {
    if (find_kth_key(slice, k, &c.bound)) wf_cpu_sweep(slice, collect_above, &c);
    return collect_ties(slice, &c);
  }
  find_best(slice, &c);
  sort_part_entries(c.entries, c.count, k - 1, k);
  return c.count >= k ? c.entries[k - 1] : entry_of(LEAST_KEY, 0);
}

static void select_top_k(const wf_cpu_slice *slice) {
  const int64_t k = slice->plan->problem.picks.length;
  collection c = {.k = k, .bound = LEAST_KEY, .entries = (entry *)slice->workspace};
  if (k <= WF_CPU_STREAMED_PICKS)
    find_best(slice, &c);
  else if (k == slice->plan->length || find_kth_key(slice, k, &c.bound))
    wf_cpu_sweep(slice, collect_above, &c);
  if (wf_cpu_was_interrupted(slice->run)) return;
  if (k > WF_CPU_STREAMED_PICKS && c.count > k) c.count = 0; // the input has changed
  if (c.count < k) collect_ties(slice, &c);
  const int64_t count = c.count;
  sort_part_entries(c.entries, count, 0, k);
  int64_t positions[BLOCK];
  for (int64_t first = 0; first < k; first += BLOCK) {
    int some = (int)wf_cpu_min(k - first, BLOCK);
    for (int i = 0; i < some; i++)
      positions[i] = first + i < count ? position_of(c.entries[first + i]) : -1;
    wf_cpu_write_picks(slice, first, positions, some);
  }
}
