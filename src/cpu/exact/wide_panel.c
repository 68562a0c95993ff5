// The wide kernel's shortcut. It gives pieces of the panel to a quick kernel first: a piece that
// was added up with no error goes into the state at once, and only the others go value by value.
#include "cpu/exact/wide.h"

enum {
  MOST_COLUMNS = 512, // of a piece that is folded along its columns
  LINE = 128,         // bytes of each row that are copied at a time
};

// The quick kernels' blocks are arrays of f64: the counts, and then for the sum and for any squares
// one or two words and their error.
typedef struct {
  const wf_cpu_fold *quick; // NULL if there is none
  wf_cpu_wide_layout layout;
  int type, words, arrays;
  _Alignas(64) wf_f64 blocks[5 * MOST_COLUMNS];
} folder;

static bool try_quickly(folder *f, const wf_cpu_panel *piece) {
  return f->quick && f->quick->shortcut.fold(f->quick, piece, f->blocks);
}

static bool take_if_exact(const folder *f, int lane, wf_cpu_wide *state) {
  const ptrdiff_t lanes = WF_CPU_LANES, words = f->words;
  const wf_f64 *count = f->blocks + lane / lanes * f->arrays * lanes + lane % lanes;
  const wf_f64 *sum = count + lanes, *squares = sum + (words + 1) * lanes;
  if (sum[words * lanes] != 0 || !__builtin_isfinite(sum[0])) return false;
  if (f->layout.square_words && squares[words * lanes] != 0) return false;
  state->count += (wf_u64)*count;
  if (f->layout.sums) wf_cpu_wide_add_totals(state, &f->layout, false, sum, f->words);
  if (f->layout.square_words) wf_cpu_wide_add_totals(state, &f->layout, true, squares, f->words);
  return true;
}

static void fold_rows(folder *f, const wf_cpu_panel *panel, void *blocks) {
  const ptrdiff_t size = WF_T_BYTES(f->type);
  const int most = !f->quick ? panel->width : f->layout.square_words ? 256 : 1024;
  for (int row = 0; row < panel->height; row++) {
    wf_cpu_wide *state = wf_cpu_wide_at(blocks, &f->layout, row);
    wf_cpu_panel piece = *panel;
    piece.x = wf_cpu_panel_row(panel, row, (size_t)size);
    piece.rows = (wf_cpu_offsets){0};
    piece.height = 1;
    for (int left = panel->width; left > 0; left -= piece.width, piece.x += piece.width * size) {
      piece.width = left < most + 2 * WF_CPU_LANES ? left : most;
      if (try_quickly(f, &piece) && take_if_exact(f, 0, state)) continue;
      wf_cpu_wide_add(
          state, &f->layout,
          &(wf_cpu_strand){.x = piece.x, .at = {NULL, 1}, .length = piece.width, .type = f->type});
    }
  }
}

// Columns that go value by value are copied first: their rows may all lie in one set of the cache.
static void fold_columns(folder *f, const wf_cpu_panel *piece, void *blocks, int first_lane) {
  _Alignas(64) char tile[WF_CPU_MAX_ROWS][LINE];
  const int size = WF_T_BYTES(f->type), across = LINE / size;
  bool tried = try_quickly(f, piece);
  for (int column = 0, copied = -1; column < piece->width; column++) {
    wf_cpu_wide *state = wf_cpu_wide_at(blocks, &f->layout, first_lane + column);
    if (tried && take_if_exact(f, column, state)) continue;
    for (int row = 0; copied != column / across && row < piece->height; row++) {
      const char *x =
          wf_cpu_panel_row(piece, row, (size_t)size) + (ptrdiff_t)(column / across) * LINE;
      memcpy(tile[row], x, LINE);
      wf_cpu_prefetch(x, LINE);
      wf_cpu_prefetch(x, LINE + 64);
    }
    copied = column / across;
    wf_cpu_wide_add(state, &f->layout,
                    &(wf_cpu_strand){.x = &tile[0][(ptrdiff_t)(column % across) * size],
                                     .at = {NULL, across},
                                     .length = piece->height,
                                     .type = f->type});
  }
}

bool wf_cpu_wide_fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  const wf_cpu_fold *quick = &((const wf_cpu_exact_kernel *)fold->kernel)->quick;
  folder f;
  f.quick = quick->shortcut.fold ? quick : NULL;
  f.layout = wf_cpu_wide_layout_of(panel->params);
  f.type = (int)fold->shortcut.input;
  f.words = f.type == WF_T_F64 ? 2 : 1;
  f.arrays = 1 + (f.words + 1) * (f.layout.square_words ? 2 : 1);
  int lanes = panel->along_rows ? panel->height : panel->width;
  fold->kernel->clear(blocks, (lanes + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  if (panel->along_rows) fold_rows(&f, panel, blocks);
  for (int first = 0; !panel->along_rows && first < panel->width; first += MOST_COLUMNS) {
    wf_cpu_panel piece = *panel;
    piece.x += (ptrdiff_t)first * WF_T_BYTES(f.type);
    piece.width = panel->width - first < MOST_COLUMNS ? panel->width - first : MOST_COLUMNS;
    fold_columns(&f, &piece, blocks, first);
  }
  return true;
}
