// The quantiles of one slice.

#define FEW_QUANTILES 3 // more share a sort

typedef struct {
  const wf_cpu_slice *slice;
  wf_selection_params params;
  int64_t valid;
  bool has_nan;
} quantiles;

static wf_number q_at(const quantiles *all, int64_t pick) {
  const wf_cpu_slice *slice = all->slice;
  const wf_problem *problem = &slice->plan->problem;
  if (!has_operand(slice, WF_OPERAND_QS)) return wf_number_of(WF_T_F64, all->params.q, 0);
  const char *q = slice->run->data[WF_OPERAND_QS] +
                  pick * problem->picks.stride[WF_OPERAND_QS] * slice->plan->size[WF_OPERAND_QS];
  return wf_cpu_read_number(q, problem->dtype[WF_OPERAND_QS]);
}

static wf_quantile_rank rank_at(const quantiles *all, int64_t pick) {
  return wf_rank_of_quantile(q_at(all, pick), (wf_u64)wf_cpu_max(all->valid, 1),
                             all->params.method);
}

static void write_quantile(const quantiles *all, int64_t pick, wf_quantile_rank rank, key lower,
                           key upper) {
  const wf_cpu_selection *plan = all->slice->plan;
  if (all->valid == 0 && rank.valid)
    wf_cpu_write_bits(all->slice, 0, pick, all->params.empty);
  else if (all->has_nan)
    wf_cpu_write_number(all->slice, 0, pick, wf_nan_number());
  else
    wf_cpu_write_number(all->slice, 0, pick,
                        wf_quantile_between(number_of_key(lower, plan->value_type),
                                            number_of_key(upper, plan->value_type), rank,
                                            plan->problem.dtype[WF_OPERAND_OUTPUT]));
}

static void select_held_quantiles(quantiles *all) {
  const wf_cpu_slice *slice = all->slice;
  scratch *room = scratch_of(slice);
  const int count = (int)slice->plan->length;
  const int64_t picks = slice->plan->problem.picks.length;
  for (int first = 0; first < count; first += TILE)
    all->valid += read_keys(slice, first, tile_length(first, count), room->held + first);
  if (wf_cpu_stops_before(slice, count)) return;
  all->has_nan =
      WF_T_IS_FLOAT(slice->plan->value_type) && count_above(room->held, count, MOST_KEY - 1) > 0;
  if (picks > FEW_QUANTILES) sort_part_keys(room->held, count, 0, all->valid);
  for (int64_t pick = 0; pick < picks; pick++) {
    wf_quantile_rank rank = rank_at(all, pick);
    int wanted = (int)(all->valid - (int64_t)rank.lower);
    key lower = 0, upper = 0;
    if (wanted > 0 && picks > FEW_QUANTILES) {
      lower = room->held[wanted - 1];
      upper = room->held[wanted - 1 - wf_needs_upper(rank)];
    } else if (wanted > 0) {
      upper = lower = kth_key(room->held, count, wanted, room->spare);
      if (wf_needs_upper(rank) && count_above(room->held, count, lower) == wanted - 1)
        upper = least_above(room->held, count, lower);
    }
    write_quantile(all, pick, rank, lower, upper);
  }
}

static window guess_quantiles(const quantiles *all) {
  double least = 1, most = 0;
  for (int64_t pick = 0; pick < all->slice->plan->problem.picks.length; pick++) {
    double share = 1 - wf_number_to_f64(q_at(all, pick));
    if (share >= 0 && share < least) least = share;
    if (share <= 1 && share > most) most = share;
  }
  return guess_window(all->slice, least < most ? least : most, most);
}

static void select_quantiles(const wf_cpu_slice *slice) {
  const wf_cpu_selection *plan = slice->plan;
  quantiles all = {.slice = slice, .params = wf_cpu_selection_params(slice)};
  if (plan->length <= WF_CPU_HELD_KEYS) {
    select_held_quantiles(&all);
    return;
  }
  scratch *room = scratch_of(slice);
  histogram h;
  if (!take_histogram(slice, guess_quantiles(&all), 0, &h)) return;
  all.valid = h.valid;
  all.has_nan = WF_T_IS_FLOAT(plan->value_type) && h.greatest > 0;
  search s = {slice, 0, room->held, WF_CPU_HELD_KEYS};
  if (plan->slice_bytes > sizeof room->held)
    s = (search){slice, 0, (key *)slice->workspace, (int64_t)(plan->slice_bytes / sizeof(key))};
  for (int64_t first = 0; first < plan->problem.picks.length; first += MOST_RANKS / 2) {
    s.count = 2 * (int)wf_cpu_min(plan->problem.picks.length - first, MOST_RANKS / 2);
    for (int i = 0; i < s.count; i += 2) {
      wf_quantile_rank rank = rank_at(&all, first + i / 2);
      room->wanted[i] = all.valid - (int64_t)rank.lower;
      room->wanted[i + 1] = room->wanted[i] - wf_needs_upper(rank);
      room->found[i] = room->found[i + 1] = 0;
    }
    if (!all.has_nan && !search_from(&s, &h)) return;
    for (int i = 0; i < s.count; i += 2)
      write_quantile(&all, first + i / 2, rank_at(&all, first + i / 2), room->found[i],
                     room->found[i + 1]);
  }
}
