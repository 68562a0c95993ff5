// Draws from one slice, as ops/select/sampling.h defines. One sweep summarises every chunk. A
// filter leaves the tokens that are as good as some bound, so later ones read only the chunks that
// reach it.

#define CHUNK WF_SAMPLE_CHUNK

// The tokens that can be drawn: those above `least`, or equal to it up to the position `last`,
// whose power from the slice's peak is at least `least_power`.
typedef struct {
  real least, peak;
  int64_t last;
  wf_f32 slope, least_power;
  summary *summaries;
} candidates;

WF_FN void bound_by_entry(candidates *among, entry bound) {
  among->least =
      key_of_entry(bound) == LEAST_KEY ? -REAL_INFINITY : float_of_key(key_of_entry(bound));
  among->last = position_of(bound);
}

WF_FN bool has_candidates(const candidates *among, real best) {
  return best >= among->least && best > -REAL_INFINITY &&
         REAL_MATH(power)(best, among->peak, among->slope) >= among->least_power;
}

// Up to a tile, in whole chunks. A position that is left out, or past the end, is as one of -inf.
static const real *read_logits(const wf_cpu_slice *slice, int64_t first, int count) {
  scratch *room = scratch_of(slice);
  if (has_operand(slice, WF_OPERAND_MASK) || slice->plan->problem.skip_nan) {
    read_keys(slice, first, count, room->tile);
    const key least = key_of_float(-REAL_INFINITY);
    for (int i = 0; i < count; i++)
      room->values[i] = float_of_key(room->tile[i] > least ? room->tile[i] : least);
  } else {
    const real *values = read_values(slice, first, count);
    if (count % CHUNK == 0) return values;
    memmove(room->values, values, (size_t)count * sizeof *values);
  }
  for (int i = count; i % CHUNK != 0; i++) room->values[i] = -REAL_INFINITY;
  return room->values;
}

WF_FN real best_of_chunk(const real *logits) {
  vreal best[2] = {get(logits, 0), get(logits, REALS)};
  vec is_nan = {0};
  WF_UNROLL
  for (int at = 0; at < CHUNK; at += 2 * REALS) {
    if (at * REAL_BYTES % LINE == 0) prefetch((const char *)(logits + at), AHEAD_BYTES);
    vreal a = get(logits, at), b = get(logits, at + REALS);
    best[0] = larger(best[0], a);
    best[1] = larger(best[1], b);
    is_nan |= (vec)(a != a) | (vec)(b != b); // NOLINT(misc-redundant-expression)
  }
  // A NaN spoils a slice as +inf does.
  return byte_bits(is_nan) ? REAL_INFINITY : combine_lanes(best, 2, BY_LARGER);
}

// The sum of wf_weight_of. Each weight is split in two, so that 32-bit lanes can add it.
WF_FN wf_u64 add_weights(const wf_f32 *powers) {
  enum { LOW_BITS = 20 };
  vi32 high = {0}, low = {0};
  for (int at = 0; at < CHUNK; at += VECTOR_BYTES / 4) {
    vf32 power = (vf32)load(powers + at), rounded = power + WF_POWER_ROUNDER;
    vf32 rest = power - (rounded - WF_POWER_ROUNDER);
    vu32 exponent = ((vu32)rounded + (wf_u32)(WF_WEIGHT_SHIFT - 22 - LOW_BITS)) << 23;
    vf32 weight = (vf32)((vu32)(WF_RAISED(rest) - 0x1p23f) + exponent);
    vi32 whole = __builtin_convertvector(weight, vi32);
    high += whole;
    low += __builtin_convertvector(
        (weight - __builtin_convertvector(whole, vf32)) * (wf_f32)(1 << LOW_BITS), vi32);
  }
  WF_UNROLL
  for (int bytes = VECTOR_BYTES / 2; bytes >= 4; bytes /= 2) {
    high += (vi32)partner((vec)high, bytes);
    low += (vi32)partner((vec)low, bytes);
  }
  return ((wf_u64)high[0] << LOW_BITS) + (wf_u64)low[0];
}

// Of the chunk at `first`, from its greatest logit. Other tokens than candidates get the least.
WF_FN void find_powers(const candidates *among, bool filters, const real *logits, int64_t first,
                       real best, wf_f32 *restrict powers) {
  const candidates c = *among;
  const int last = (int)wf_cpu_max(wf_cpu_min(c.last - first, CHUNK), -1);
  for (int i = 0; i < CHUNK; i++) {
    wf_f32 power = REAL_MATH(power)(logits[i], best, c.slope);
    bool counts = power > WF_LEAST_POWER;
    if (filters)
      counts &= ((logits[i] > c.least) | ((logits[i] == c.least) & (i <= last))) &
                (REAL_MATH(power)(logits[i], c.peak, c.slope) >= c.least_power);
    powers[i] = wf_host_pick_f32(counts, power, WF_LEAST_POWER);
  }
}

// Finds each chunk's greatest logit, and if the slope is not 0 weighs all its tokens.
static void summarise(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  const candidates *among = context;
  _Alignas(LINE) wf_f32 powers[CHUNK];
  for (; first < end && !wf_cpu_stops_before(slice, tile_length(first, end)); first += TILE) {
    int count = tile_length(first, end);
    const real *logits = read_logits(slice, first, count);
    summary *to = among->summaries + first / CHUNK;
    for (int at = 0; at < count; at += CHUNK, to++) {
      *to = (summary){0, best_of_chunk(logits + at)};
      if (among->slope == 0) continue;
      find_powers(among, false, logits + at, 0, to->best, powers);
      to->weight = add_weights(powers);
    }
  }
}

WF_FN const real *read_chunk(const wf_cpu_slice *slice, int64_t first) {
  return read_logits(slice, first, (int)wf_cpu_min(slice->plan->length - first, CHUNK));
}

// Gives each chunk that has candidates the weight of those alone.
static void weigh_again(const wf_cpu_slice *slice, void *context, int64_t first, int64_t end) {
  const candidates *among = context;
  _Alignas(LINE) wf_f32 powers[CHUNK];
  for (summary *chunk = among->summaries + first / CHUNK; first < end; first += CHUNK, chunk++) {
    if (!has_candidates(among, chunk->best)) continue;
    if (wf_cpu_stops_before(slice, CHUNK)) return;
    find_powers(among, true, read_chunk(slice, first), first, chunk->best, powers);
    chunk->weight = add_weights(powers);
  }
}

// Adds the chunks' masses in order. If that passes `point` it stops, and `chunk` is the last.
static wf_mass add_masses(const candidates *among, int64_t chunks, const wf_mass *point,
                          int64_t *chunk) {
  wf_mass sum = {0};
  for (*chunk = 0; *chunk < chunks; ++*chunk) {
    summary own = among->summaries[*chunk];
    if (!has_candidates(among, own.best)) continue;
    sum = wf_mass_add(sum, wf_mass_of(wf_mass_of_chunk(
                               own.weight, REAL_MATH(power)(own.best, among->peak, among->slope))));
    if (point && wf_mass_is_less(*point, sum)) break;
  }
  return sum;
}

WF_FN int64_t chunks_of(const wf_cpu_slice *slice) {
  return wf_cpu_ceil_div(slice->plan->length, CHUNK);
}

static wf_mass mass_of(const wf_cpu_slice *slice, candidates *among, bool is_weighed) {
  if (!is_weighed) wf_cpu_sweep(slice, weigh_again, among);
  return add_masses(among, chunks_of(slice), NULL, &(int64_t){0});
}

static entry draw_token(const wf_cpu_slice *slice, const candidates *among, wf_mass mass,
                        wf_draw draw) {
  _Alignas(LINE) wf_f32 powers[CHUNK];
  wf_mass point = wf_share_of_mass(mass, draw.chunk);
  int64_t chunk;
  add_masses(among, chunks_of(slice) - 1, &point, &chunk);
  const real *logits = read_chunk(slice, chunk * CHUNK);
  find_powers(among, true, logits, chunk * CHUNK, among->summaries[chunk].best, powers);
  wf_u64 within = wf_mul_high_u64(among->summaries[chunk].weight, draw.token), sum = 0;
  int at = 0;
  while (at + 1 < CHUNK && (sum += wf_weight_of(powers[at])) <= within) at++;
  return entry_of(key_of_float(logits[at]), chunk * CHUNK + at);
}

// The last token that top_p keeps of these, by a radix selection on their weights.
static entry last_of_nucleus(const wf_cpu_slice *slice, const candidates *among,
                             wf_sampler sampler) {
  scratch *room = scratch_of(slice);
  const int64_t length = slice->plan->length;
  const wf_u32 dropped = wf_dropped_weight_bits((wf_u64)length);
  const entry bound = entry_of(key_of_float(among->least), among->last);
  // The keys from `low` to `high`. Once those are equal, the positions from `first` to `last`.
  key low = key_of_entry(bound), high = key_of_float(among->peak);
  int64_t first = 0, last = length - 1;
  for (wf_u64 wanted = 0, above = 0; low < high || first < last;) {
    const wf_u64 span =
        low < high ? (unsigned_key)high - (unsigned_key)low : (wf_u64)(last - first);
    const int shift = bin_shift(span);
    wf_u64 total = 0;
    memset(room->own_bins, 0, sizeof room->own_bins);
    for (int64_t start = first / CHUNK * CHUNK; start <= last; start += CHUNK) {
      if (among->summaries[start / CHUNK].best < float_of_key(low)) continue;
      int count = (int)wf_cpu_min(length - start, CHUNK);
      read_keys(slice, start, count, room->tile);
      for (finder f = find_keys(room->tile, count, low, high); find_next(&f);) {
        const key own = room->tile[f.at];
        const int64_t position = start + f.at;
        if (entry_of(own, position) < bound || position < first || position > last) continue;
        wf_u64 weight =
            wf_weight_of(REAL_MATH(power)(float_of_key(own), among->peak, among->slope)) >> dropped;
        room->own_bins[(low < high ? (unsigned_key)high - (unsigned_key)own
                                   : (wf_u64)(position - first)) >>
                       shift] += weight;
        total += weight;
      }
    }
    if (wanted == 0) wanted = wf_mul_high_u64(total, sampler.nucleus);
    if (wanted == 0) wanted = 1;
    wf_u64 bin = 0;
    while (bin < span >> shift && above + room->own_bins[bin] < wanted)
      above += room->own_bins[bin++];
    const wf_u64 nearest = bin << shift,
                 furthest = bin < span >> shift ? nearest + (((wf_u64)1 << shift) - 1) : span;
    if (low < high) {
      low = (key)((unsigned_key)high - (unsigned_key)furthest);
      high = (key)((unsigned_key)high - (unsigned_key)nearest);
    } else {
      last = first + (int64_t)furthest;
      first += (int64_t)nearest;
    }
  }
  return entry_of(low, first);
}

static void write_token(const wf_cpu_slice *slice, int64_t token, real log_probability) {
  wf_cpu_write_bits(slice, 0, 0, (uint64_t)token);
  if (slice->plan->problem.output_count == 2)
    wf_cpu_write_number(slice, 1, 0, REAL_MATH(number)(log_probability));
}

static void draw_from(const wf_cpu_slice *slice, wf_selection_params p, wf_sampler sampler,
                      candidates among, bool is_weighed) {
  candidates by_rank = among;
  wf_mass all = {0};
  if (sampler.has_nucleus || !sampler.has_min_p) all = mass_of(slice, &among, is_weighed);
  among.least_power = sampler.least_power;
  wf_mass mass = sampler.has_min_p ? mass_of(slice, &among, false) : all, kept = mass;
  entry token;
  for (wf_u32 attempt = 0;; attempt++) {
    if (wf_cpu_was_interrupted(slice->run)) return;
    token = draw_token(slice, &among, mass,
                       wf_draw_for(p, (wf_u64)slice->offset[WF_OPERAND_INDEX], attempt));
    if (!sampler.has_nucleus) break;
    bound_by_entry(&among, token);
    among.last--;
    mass = mass_of(slice, &among, false);
    if (wf_is_in_nucleus(sampler, mass, all)) break;
  }
  if (sampler.has_nucleus && slice->plan->problem.output_count == 2) {
    entry last = last_of_nucleus(slice, &by_rank, sampler);
    bound_by_entry(&among, last < token ? last : token);
    kept = mass_of(slice, &among, false);
  }
  real log_probability = 0;
  if (slice->plan->problem.output_count == 2)
    log_probability = REAL_MATH(log_probability)(float_of_key(key_of_entry(token)), among.peak,
                                                 among.slope, kept);
  write_token(slice, position_of(token), log_probability);
}

static void select_sample(const wf_cpu_slice *slice) {
  const int64_t length = slice->plan->length, chunks = chunks_of(slice);
  const wf_selection_params p = wf_cpu_selection_params(slice);
  const wf_sampler sampler = wf_sampler_of(p, (wf_u32)slice->plan->problem.folds[0].variant);
  const bool ranks = p.top_k > 0 && p.top_k < (wf_u64)length && !sampler.greedy;
  const bool weighs = !ranks && !sampler.greedy && (sampler.has_nucleus || !sampler.has_min_p);
  candidates among = {-REAL_INFINITY,
                      -REAL_INFINITY,
                      length,
                      weighs ? sampler.slope : 0,
                      (wf_f32)-REAL_INFINITY,
                      chunks > WF_CPU_HELD_CHUNKS ? (summary *)slice->workspace
                                                  : scratch_of(slice)->summaries};
  if (ranks) bound_by_entry(&among, find_kth_entry(slice, (int64_t)p.top_k));
  if (!wf_cpu_sweep(slice, summarise, &among)) return;
  among.slope = sampler.slope;
  int64_t first_best = 0;
  for (int64_t chunk = 0; chunk < chunks; chunk++) {
    if (among.summaries[chunk].best <= among.peak) continue;
    among.peak = among.summaries[chunk].best;
    first_best = chunk * CHUNK;
  }
  if (!sampler.valid || REAL_MATH(abs)(among.peak) == REAL_INFINITY) {
    write_token(slice, -1, (real)__builtin_nan(""));
  } else if (sampler.greedy) {
    const real *logits = read_chunk(slice, first_best);
    int at = 0;
    while (at + 1 < CHUNK && logits[at] != among.peak) at++;
    write_token(slice, first_best + at, 0);
  } else {
    draw_from(slice, p, sampler, among, weighs);
  }
}
