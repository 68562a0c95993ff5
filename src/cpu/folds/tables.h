// A fold's states in a table, by key. Included by loops.h.
//
// A key's entry takes the steps, and counts them. After each WF_CPU_KEYED_CHAIN it is merged into
// an upper entry, which counts in turn, and so on. Upper entries are handed out as they are needed,
// from 1 on, behind those of the keys. Number 0 only counts them.

typedef struct {
  WF_NAME(state) state;
  wf_u32 steps; // plus WF_CPU_KEYED_CHAIN times the number of its upper entry
} WF_NAME(entry);

static void WF_NAME(cpu_clear_table)(wf_cpu_state_table table, const void *params) {
  const WF_NAME(entry) blank = {WF_NAME(identity)(WF_NAME(cpu_params)(params)), 0};
  for (wf_u32 key = 0; key <= table.keys; key++) ((WF_NAME(entry) *)table.entries)[key] = blank;
}

__attribute__((noinline)) static void
WF_NAME(merge_entry)(WF_NAME(state) * to, const WF_NAME(state) * from, const void *params) {
  *to = WF_NAME(merge)(*to, *from, WF_NAME(cpu_params)(params));
}

__attribute__((noinline)) static void
WF_NAME(raise_entry)(WF_NAME(entry) * entry, WF_NAME(entry) * uppers, const void *params) {
  const WF_NAME(state) none = WF_NAME(identity)(WF_NAME(cpu_params)(params));
  do {
    entry->steps -= WF_CPU_KEYED_CHAIN;
    if (entry->steps == 0) {
      entry->steps = ++uppers->steps * WF_CPU_KEYED_CHAIN;
      uppers[uppers->steps] = (WF_NAME(entry)){none, 0};
    }
    WF_NAME(entry) *upper = uppers + entry->steps / WF_CPU_KEYED_CHAIN;
    WF_NAME(merge_entry)(&upper->state, &entry->state, params);
    entry->state = none;
    entry = upper;
  } while (++entry->steps % WF_CPU_KEYED_CHAIN == 0);
}

WF_FN void WF_NAME(step_entry)(wf_cpu_state_table table, const wf_cpu_row *run, int i, wf_u32 key,
                               WF_NAME(params) p, const void *params) {
  if (__builtin_expect(key >= table.keys, 0)) return;
  const WF_VALUE_TYPE(WF_X_T) *x = run->input[0];
  const WF_VALUE_TYPE(WF_Y_T) *y = run->input[1];
  const WF_VALUE_TYPE(WF_Z_T) *z = run->input[2];
  WF_NAME(entry) *entry = (WF_NAME(entry) *)table.entries + key;
  WF_ITEM item = {.x = x[i], .index = run->index + (wf_u64)i * run->index_step};
  if (y) item.y = y[i];
  if (z) item.z = z[i];
  entry->state = WF_NAME(step)(entry->state, item, p);
  if (table.rounds && __builtin_expect(++entry->steps % WF_CPU_KEYED_CHAIN == 0, 0))
    WF_NAME(raise_entry)(entry, (WF_NAME(entry) *)table.entries + table.keys, params);
}

static void WF_NAME(cpu_step_by_keys)(wf_cpu_state_table table, const wf_cpu_row *given,
                                      const void *params) {
  const WF_NAME(params) p = WF_NAME(cpu_params)(params);
  const wf_cpu_row run = *given;
  const bool is_large = table.keys * sizeof(WF_NAME(entry)) > 256 << 10; // for the nearer caches
  int i = 0;
  for (; is_large && i + 32 < run.count; i++) {
    if (run.keys[i + 32] < table.keys)
      __builtin_prefetch((WF_NAME(entry) *)table.entries + run.keys[i + 32], 1);
    WF_NAME(step_entry)(table, &run, i, run.keys[i], p, params);
  }
  for (; i < run.count; i++) WF_NAME(step_entry)(table, &run, i, run.keys[i], p, params);
}

static void WF_NAME(cpu_read_table)(void *blocks, wf_cpu_state_table table, wf_u32 first, int count,
                                    const void *params) {
  for (int lane = 0; lane < count; lane++) {
    const WF_NAME(entry) *entry = (const WF_NAME(entry) *)table.entries + first + lane;
    WF_NAME(state) total = entry->state;
    while (entry->steps >= WF_CPU_KEYED_CHAIN) {
      entry =
          (const WF_NAME(entry) *)table.entries + table.keys + entry->steps / WF_CPU_KEYED_CHAIN;
      WF_NAME(state) earlier = entry->state, later = total;
      WF_NAME(merge_entry)(&earlier, &later, params);
      total = earlier;
    }
    WF_NAME(put)((WF_NAME(block) *)blocks + lane / WF_CPU_LANES, lane % WF_CPU_LANES, total);
  }
}
