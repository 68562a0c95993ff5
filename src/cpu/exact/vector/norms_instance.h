// One variant of norms.c, which WF_VARIANT numbers.
#define WF_NAME(name) WF_PASTE(exact_norm_##name##_, WF_VARIANT)
#define WF_ACC_T WF_T_F32
#include "ops/exact_norms.h"
#include "cpu/folds/block.h"

// Copies the values and gradients to scratch, pads them with zeros, and gives their peaks.
WF_FN WF_NAME(state) WF_NAME(stage_row)(row r, scratch *restrict room, wf_params p) {
  wf_i32 peak = 0, gradient_peak = 0;
  for (int i = 0; i < r.width; i++) {
    const WF_ITEM item = {.x = r.x[i], .y = r.y[i], .z = r.z[i]};
    const wf_i32 size = (wf_i32)WF_NAME(size_bits)(room->values[i] = WF_NAME(exact_value)(item, p));
    peak = size > peak ? size : peak;
    if (!WF_IS_BACKWARD) continue;
    const wf_i32 other =
        (wf_i32)WF_NAME(size_bits)(room->gradients[i] = WF_NAME(exact_gradient)(item, p));
    gradient_peak = other > gradient_peak ? other : gradient_peak;
  }
  memset(room->values + r.width, 0, WAYS * sizeof(wf_f32));
  if (WF_IS_BACKWARD) memset(room->gradients + r.width, 0, WAYS * sizeof(wf_f32));
  return (WF_NAME(state)){
      .count = (wf_u64)r.width, .peak = (wf_u32)peak, .gradient_peak = (wf_u32)gradient_peak};
}

__attribute__((noinline)) static WF_NAME(state)
    WF_NAME(fold_row)(row r, scratch *room, wf_params p) {
  WF_NAME(state) s = WF_NAME(stage_row)(r, room, p);
  if (!WF_NAME(is_finite)(s)) return s;
  const wf_f32 scale = WF_POWER_OF_TWO(WF_NAME(power_for)(s.peak));
  const wf_f32 gradient_scale =
      WF_IS_BACKWARD ? WF_POWER_OF_TWO(WF_NAME(power_for)(s.gradient_peak)) : 0;
  for (ptrdiff_t first = 0; first < r.width; first += (ptrdiff_t)WAYS * DEPTH) {
    wf_i64 own[WF_SUM_COUNT][WAYS] = {{0}};
    for (ptrdiff_t i = first; i < r.width && i < first + (ptrdiff_t)WAYS * DEPTH; i += WAYS) {
      WF_LANE_LOOP
      for (int way = 0; way < WAYS; way++) {
        const WF_NAME(digits) x = WF_NAME(digits_of)(room->values[i + way] * scale);
        const WF_NAME(digits) g =
            WF_NAME(digits_of)((WF_IS_BACKWARD ? room->gradients[i + way] : 0) * gradient_scale);
        WF_UNROLL
        for (int at = 0; at < WF_SUM_COUNT; at++) own[at][way] += WF_NAME(term_of)(at, x, g);
      }
    }
    for (int at = 0; at < WF_SUM_COUNT; at++)
      for (int way = 0; way < WAYS; way++)
        s.sum[at] = wf_digit_sum_add(s.sum[at], wf_digit_sum_of(own[at][way]));
  }
  return s;
}

// An output may lie over an input, at the same positions.
__attribute__((noinline)) static void
WF_NAME(map_row)(row r, const WF_NAME(state) * s, const wf_cpu_rows *out, int number, wf_params p) {
  const WF_NAME(statistics) slice = WF_NAME(prepare)(*s, p);
  wf_f32 *results = row_in(out[0], number, NULL);
  // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only a variant with a residual reads it
  wf_f32 *totals = row_in(out[WF_MAP_OUTPUTS - 1], number, NULL);
  WF_INDEPENDENT_LOOP
  for (int i = 0; i < r.width; i++) {
    const WF_ITEM item = {.x = r.x[i], .y = r.y[i], .z = r.z[i], .w = r.w[i]};
    if (WF_MAP_OUTPUTS == 2)
      totals[i] = wf_f32_from_bits((wf_u32)WF_NAME(map)(slice, item, p, 1).real);
    results[i] = wf_f32_from_bits((wf_u32)WF_NAME(map)(slice, item, p, 0).real);
  }
}

WF_FN WF_NAME(state) * WF_NAME(state_in)(const void *blocks, int number) {
  return &((WF_NAME(block) *)blocks)[number / WF_CPU_LANES].whole[number % WF_CPU_LANES];
}

WF_FN wf_params WF_NAME(params_in)(const wf_cpu_panel *panel, const void *blocks, int number) {
  return WF_NAME(lane_params)((const WF_NAME(block) *)blocks + number / WF_CPU_LANES,
                              number % WF_CPU_LANES, *(const wf_params *)panel->params);
}

static bool WF_NAME(fold_panel)(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  for (int i = 0; i < panel->height; i++)
    *WF_NAME(state_in)(blocks, i) =
        WF_NAME(fold_row)(row_of(panel, i), panel->scratch, *(const wf_params *)panel->params);
  return true;
}

static bool WF_NAME(map_panel)(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                               const void *blocks, const wf_cpu_rows *out) {
  for (int i = 0; i < panel->height; i++) WF_NAME(map_row)
  (row_of(panel, i), WF_NAME(state_in)(blocks, i), out, i, WF_NAME(params_in)(panel, blocks, i));
  return true;
}

static bool WF_NAME(fold_and_map_panel)(const wf_cpu_fold *fold, const wf_cpu_panel *panel,
                                        const void *blocks, const wf_cpu_rows *out, void *kept) {
  const wf_params p = *(const wf_params *)panel->params;
  for (int i = 0; i < panel->height; i++) {
    const WF_NAME(state) s = WF_NAME(fold_row)(row_of(panel, i), panel->scratch, p);
    if (panel->states) *WF_NAME(state_in)(panel->states, i) = s;
    WF_NAME(map_row)(row_of(panel, i), &s, out, i, WF_NAME(params_in)(panel, blocks, i));
  }
  return true;
}

WF_FN wf_cpu_microkernel WF_NAME(microkernel)(void) {
  return (wf_cpu_microkernel){.input = WF_F32,
                              .side = WF_F32,
                              .takes_all_inputs = true,
                              .fold = WF_NAME(fold_panel),
                              .map = WF_NAME(map_panel),
                              .fold_and_map = WF_NAME(fold_and_map_panel)};
}

#include "fold/forget.h"
