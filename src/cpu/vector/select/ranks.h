// Finds the keys of given ranks in a slice that scratch cannot hold. Ranks count from 1 at the
// greatest key, so positions that are left out come last.
//
// A random sample shows about where the ranks lie, and one sweep takes a histogram of that range
// alone. Its bins that hold a rank are gathered in a second sweep, as many at a time as there is
// room for. A bin that is too full gets a histogram of its own.

// The keys from `low` to `high`.
typedef struct {
  key low, high;
  int64_t above, inside;
} window;

WF_FN unsigned_key span_of(window w) { return (unsigned_key)w.high - (unsigned_key)w.low; }

WF_FN int bin_shift(wf_u64 span) {
  int bits = 64 - __builtin_clzll(span | 1);
  return bits > DIGIT_BITS ? bits - DIGIT_BITS : 0;
}

typedef struct {
  window w;
  _Atomic int64_t *bins;
  _Atomic int64_t above, valid, greatest; // keys above the window, positions that count, MOST_KEYs
} histogram;

static void add_to_histogram(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  histogram *h = context;
  scratch *room = scratch_of(slice);
  const window w = h->w;
  const int shift = bin_shift(span_of(w));
  int64_t above = 0, valid = 0, greatest = 0;
  memset(room->own_bins, 0, sizeof room->own_bins);
  for (; first < end && !wf_cpu_stops_before(slice, TILE); first += TILE) {
    int count = tile_length(first, end);
    valid += read_keys(slice, first, count, room->tile);
    above += count_above(room->tile, count, w.high);
    greatest += count_above(room->tile, count, MOST_KEY - 1);
    for (finder f = find_keys(room->tile, count, w.low, w.high); find_next(&f);)
      room->own_bins[((unsigned_key)room->tile[f.at] - (unsigned_key)w.low) >> shift]++;
  }
  for (int bin = 0; bin < BINS; bin++)
    if (room->own_bins[bin])
      atomic_fetch_add_explicit(&h->bins[bin], (int64_t)room->own_bins[bin], memory_order_relaxed);
  h->above += above;
  h->valid += valid;
  h->greatest += greatest;
}

static bool take_histogram(const wf_cpu_slice *slice, window w, int depth, histogram *h) {
  *h = (histogram){w, scratch_of(slice)->bins[depth], 0, 0, 0};
  for (int bin = 0; bin < BINS; bin++) atomic_init(&h->bins[bin], 0);
  return wf_cpu_sweep(slice, add_to_histogram, h);
}

typedef struct {
  window w;
  key *keys;
  _Atomic int64_t count;
} gathering;

static void gather_keys(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  gathering *g = context;
  key *tile = scratch_of(slice)->tile;
  for (; first < end && !wf_cpu_stops_before(slice, TILE); first += TILE) {
    read_keys(slice, first, tile_length(first, end), tile);
    int kept = keep_within(tile, tile_length(first, end), g->w.low, g->w.high, tile);
    int64_t at = kept ? atomic_fetch_add_explicit(&g->count, kept, memory_order_relaxed) : 0;
    // Only an input that changes meanwhile could bring more.
    if (at + kept <= g->w.inside) memcpy(g->keys + at, tile, (size_t)kept * sizeof *tile);
  }
}

// The ranks in scratch.wanted, in any order, whose keys go to scratch.found.
typedef struct {
  const wf_cpu_slice *slice;
  int count;
  key *room; // for gathered keys
  int64_t capacity;
} search;

// The least rank above `after`, or INT64_MAX.
static int64_t next_rank(const search *s, int64_t after) {
  const int64_t *wanted = scratch_of(s->slice)->wanted;
  int64_t next = INT64_MAX;
  for (int i = 0; i < s->count; i++)
    next = wanted[i] > after && wanted[i] < next ? wanted[i] : next;
  return next;
}

static bool search_bins(const search *s, const histogram *h, int depth);

// NOLINTNEXTLINE(misc-no-recursion): once for each digit of a key
static bool search_window(const search *s, window w, int depth) {
  scratch *room = scratch_of(s->slice);
  int64_t first = next_rank(s, w.above) - w.above - 1, end = 0;
  if (first >= w.inside) return true;
  histogram h;
  if (w.low < w.high && w.inside > s->capacity)
    return take_histogram(s->slice, w, depth, &h) && search_bins(s, &h, depth + 1);
  if (w.low < w.high) {
    for (int i = 0; i < s->count; i++)
      if (room->wanted[i] <= w.above + w.inside) end = wf_cpu_max(end, room->wanted[i] - w.above);
    if (!wf_cpu_sweep(s->slice, gather_keys, &(gathering){w, s->room, 0})) return false;
    sort_part_keys(s->room, w.inside, first, end);
  }
  for (int i = 0; i < s->count; i++) {
    int64_t at = room->wanted[i] - w.above - 1;
    if (at >= 0 && at < w.inside) room->found[i] = w.low < w.high ? s->room[at] : w.low;
  }
  return true;
}

static window window_of_bins(const histogram *h, int top, int bottom, int64_t above,
                             int64_t inside) {
  const int shift = bin_shift(span_of(h->w));
  unsigned_key last = ((unsigned_key)top << shift) + (((unsigned_key)1 << shift) - 1);
  return (window){(key)((unsigned_key)h->w.low + ((unsigned_key)bottom << shift)),
                  last < span_of(h->w) ? (key)((unsigned_key)h->w.low + last) : h->w.high, above,
                  inside};
}

// NOLINTNEXTLINE(misc-no-recursion): through search_window
static bool search_bins(const search *s, const histogram *h, int depth) {
  int64_t above = h->above, next = next_rank(s, above);
  for (int top = BINS - 1; top >= 0; top--) {
    int64_t inside = h->bins[top];
    if (next <= above + inside) {
      // The bins down to the last rank that still fits join this one.
      int bottom = top;
      next = next_rank(s, above + inside);
      for (int64_t bin = top - 1, sum = inside; bin >= 0 && (sum += h->bins[bin]) <= s->capacity;
           bin--) {
        if (next > above + sum) continue;
        bottom = (int)bin;
        inside = sum;
        next = next_rank(s, above + inside);
      }
      if (!search_window(s, window_of_bins(h, top, bottom, above, inside), depth)) return false;
      top = bottom;
    }
    above += inside;
  }
  return true;
}

// The range in which the shares from `least` to `most` of the keys, counted from the greatest, very
// likely lie.
static window guess_window(const wf_cpu_slice *slice, double least, double most) {
  scratch *room = scratch_of(slice);
  int64_t length = slice->plan->length;
  int count = 0, draws = (int)wf_cpu_min(length / 256 + 64, 4096);
  wf_u32 random = 1;
  for (int i = 0; i < draws; i++)
    count += read_keys(slice, random_below(&random, length), 1, room->held + count);
  pad_keys(room->held, count);
  double margin = 2 * __builtin_sqrt(count) + 1;
  int first = (int)(least * count - margin), last = (int)(most * count + margin);
  return (window){.low = last < count ? kth_key(room->held, count, last, room->spare) : LEAST_KEY,
                  .high = first > 0 ? kth_key(room->held, count, first, room->spare) : MOST_KEY};
}

// Goes on from the histogram of a guessed window, which may have missed.
static bool search_from(const search *s, const histogram *h) {
  int64_t reaching = h->above;
  for (int bin = 0; bin < BINS; bin++) reaching += h->bins[bin];
  int64_t below = s->slice->plan->length - reaching;
  return (h->above == 0 || search_window(s, (window){h->w.high + 1, MOST_KEY, 0, h->above}, 1)) &&
         search_bins(s, h, 1) &&
         (below == 0 || search_window(s, (window){LEAST_KEY, h->w.low - 1, reaching, below}, 1));
}
