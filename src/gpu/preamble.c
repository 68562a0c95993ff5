// A kernel's preamble: the macros that specialise gpu/kernels/ for a pass, and the files to
// include.
#include <inttypes.h>

#include "fold/user/fold.h"
#include "gpu/pass.h"
#include "gpu/plan/planner.h"

static const char *const operand_names[WF_GPU_OPERANDS] = {
    [WF_OPERAND_X] = "X",
    [WF_OPERAND_Y] = "Y",
    [WF_OPERAND_Z] = "Z",
    [WF_OPERAND_W] = "W",
    [WF_OPERAND_MASK] = "MASK",
    [WF_OPERAND_RSTD] = "RSTD",
    [WF_OPERAND_MEAN] = "MEAN",
    [WF_OPERAND_STATES] = "STATES",
    [WF_OPERAND_OTHER_STATES] = "OTHER_STATES",
    [WF_OPERAND_INDEX] = "INDEX",
    [WF_OPERAND_OUTPUT] = "OUTPUT",
    [WF_OPERAND_OFFSETS] = "OFFSETS",
    [WF_OPERAND_KEYS] = "KEYS",
    [WF_OPERAND_ORDER] = "ORDER",
    [WF_OPERAND_SUMS] = "SUMS",
    [WF_OPERAND_SORTED] = "SORTED",
    [WF_OPERAND_FALLBACK_FLAGS] = "FALLBACK_FLAGS",
    [WF_OPERAND_FIRSTS] = "FIRSTS",
    [WF_OPERAND_PARTIALS] = "PARTIALS",
    [WF_OPERAND_VALUES] = "VALUES",
    [WF_OPERAND_INDICES] = "INDICES",
};

static const struct {
  const char *name, *file;
} skeletons[] = {
    [WF_SKELETON_ROWS] = {"rows", "direct"},
    [WF_SKELETON_COLUMNS] = {"columns", "direct"},
    [WF_SKELETON_TILES] = {"tiles", "tiles"},
    [WF_SKELETON_GENERAL] = {"general", "direct"},
    [WF_SKELETON_MERGE] = {"merge", "merge"},
    [WF_SKELETON_SEGMENT_SEARCH] = {"segment search", "segment_search"},
    [WF_SKELETON_SEGMENTS] = {"segments", "segments"},
    [WF_SKELETON_SEGMENT_JOIN] = {"segment join", "segment_join"},
    [WF_SKELETON_SCAN] = {"scan", "scan"},
    [WF_SKELETON_TABLES] = {"tables", "keys/tables"},
    [WF_SKELETON_COUNT_KEYS] = {"count keys", "keys/count"},
    [WF_SKELETON_SCATTER_KEYS] = {"scatter keys", "keys/scatter"},
    [WF_SKELETON_SELECT_BY_THREAD] = {"select by thread", "select/by_thread"},
    [WF_SKELETON_SELECT_BY_WARP] = {"select by warp", "select/by_warp"},
    [WF_SKELETON_SUMMARISE] = {"summarise chunks", "select/summarise"},
    [WF_SKELETON_TOP_K] = {"select by block", "select/top_k"},
    [WF_SKELETON_QUANTILE] = {"select by block", "select/quantile"},
    [WF_SKELETON_SAMPLE] = {"select by block", "select/sample"},
    [WF_SKELETON_COUNT] = {"count digits", "select/count"},
    [WF_SKELETON_NARROW] = {"narrow", "select/narrow"},
    [WF_SKELETON_COLLECT] = {"collect", "select/collect"},
    [WF_SKELETON_SORT_RUNS] = {"sort runs", "select/sort_runs"},
    [WF_SKELETON_MERGE_RUNS] = {"merge runs", "select/merge_runs"},
};

typedef struct {
  const char *name;
  int value;
} macro;

static void define_all(wf_text *text, const macro *macros, size_t count) {
  for (size_t i = 0; i < count; i++)
    wf_text_print(text, "#define WF_%s %d\n", macros[i].name, macros[i].value);
}

static void define_capabilities(const wf_gpu_traits *traits, wf_text *text) {
  const macro macros[] = {
      {"WARP_SIZE", traits->warp_size},
      {"HAS_F64", traits->has_f64},
      {"HAS_REDUX", traits->has_redux},
      {"HAS_CLUSTERS", traits->max_cluster > 1},
      {"HAS_ASYNC_COPY", traits->has_async_copy},
      {"HAS_DEPENDENT_LAUNCH", traits->has_dependent_launch},
      {"FLUSHES_SUBNORMALS", traits->flushes_subnormals},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_job(const wf_gpu_job *job, wf_text *text) {
  const macro macros[] = {
      {"MAPS", job->output == WF_OUTPUT_MAPPED},
      {"WRITES_STATES", job->output == WF_OUTPUT_STATES},
      {"CROSSING_ONLY", job->output == WF_OUTPUT_CROSSING},
      {"SKIPS_NAN", job->skips_nan},
      {"MERGES_STORED", job->merges_stored},
      {"IS_FALLBACK", job->is_fallback},
      {"BACKWARDS", job->backwards},
      {"STREAMS_INPUT", job->streams_input},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_grid(const wf_gpu_grid *grid, const wf_layout *layout, wf_text *text) {
  const macro macros[] = {
      {"THREADS", grid->threads},
      {"MIN_BLOCKS", grid->min_blocks},
      {"SLICE_MAJOR", grid->slice_major},
      {"SPLIT", grid->split},
      {"PARTS_FIRST", grid->parts_first},
      {"CLUSTERED", grid->clustered},
      {"LOOPS", grid->loops},
      {"WIDE_COUNTS", grid->wide_counts},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
  const macro map[] = {{"THREADS_SHIFT", (int)layout->threads_shift},
                       {"SLICES_SHIFT", (int)layout->slices_shift}};
  if (grid->fixed_map) define_all(text, map, 2);
}

static void define_loop(const wf_gpu_pass *pass, wf_text *text) {
  const wf_gpu_loop *loop = &pass->variant.loop;
  int64_t pack_words = 4;
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_W; operand++)
    pack_words =
        wf_max(pack_words, loop->vector * (int64_t)wf_dtype_size(pass->operand[operand].dtype) / 4);
  if (pass->operand[WF_OPERAND_KEYS].used)
    pack_words = wf_max(pack_words, 2 * (int64_t)loop->vector);
  const macro macros[] = {
      {"VECTOR", loop->vector},         {"UNROLLED", loop->unrolled},
      {"RUN_LENGTH", loop->run_length}, {"CASCADE", loop->cascade},
      {"RAGGED", loop->ragged},         {"PACK_WORDS", (int)pack_words},
      {"PREFETCHES", loop->prefetches},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

// Files that several skeletons share test these, so every kernel has them all.
static void define_skeleton(const wf_gpu_variant *v, wf_text *text) {
  bool tiled = v->skeleton == WF_SKELETON_TILES;
  const wf_tiles_variant tiles = tiled ? v->tiles : (wf_tiles_variant){0};
  const macro macros[] = {
      {"ROWS", v->skeleton == WF_SKELETON_ROWS},
      {"PEELED", wf_is_peeled(v)},
      {"SUM_KINDS", v->skeleton == WF_SKELETON_ROWS ? v->rows.sum_kinds : 0},
      {"COLUMNS", wf_thread_columns(v)},
      {"RESIDENT", wf_is_resident(v)},
      {"STAGED", wf_is_staged(v)},
      {"TILE_BYTES", v->shared.tile_bytes},
      {"EXCHANGE_SLOTS", v->shared.exchange_slots},
      {"TILED", tiled},
      {"PIECES", tiles.pieces},
      {"WALKS_TILES", tiles.walks_tiles},
      {"DENSE_LINES", tiles.dense_lines},
      {"FULL_STRIPS", tiles.full_strips || v->skeleton == WF_SKELETON_SEGMENTS},
      {"SHORT_SEGMENTS", v->skeleton == WF_SKELETON_SEGMENTS && v->segments.are_short},
      {"SIMPLE_MAP", tiles.simple_map},
      {"WRITE_BACK", tiles.write_back},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_selection(const wf_gpu_pass *pass, wf_text *text) {
  const wf_select_variant *v = &pass->variant.select;
  const macro macros[] = {
      {"SELECTS_TOP_K", pass->folds[0].kind == WF_FOLD_TOP_K},
      {"SELECTS_QUANTILES", pass->folds[0].kind == WF_FOLD_QUANTILE},
      {"SELECTS_SAMPLE", pass->folds[0].kind == WF_FOLD_SAMPLE},
      {"SELECT_VARIANT", pass->folds[0].variant},
      {"KEY_BITS", v->key_bits},
      {"WIDE_POSITIONS", v->wide_positions},
      {"WIDE_TALLIES", v->wide_tallies},
      {"TRANSPOSED", v->transposed},
      {"SORTS_ALL", v->sorts_all},
      {"LEVELS", v->levels},
      {"TEAM", v->team},
      {"CHUNK_VECTORS", v->chunk_vectors},
      {"DIGIT_BITS", v->digit_bits},
      {"CAPACITY", v->capacity},
      {"ENTRIES_AT", v->entries_at},
      {"LIST_AT", v->list_at},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_scan(const wf_scan_variant *v, wf_text *text) {
  const macro macros[] = {{"EXCLUSIVE", v->exclusive}, {"REVERSE", v->reverse}};
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_keys(const wf_keys_variant *v, wf_text *text) {
  const macro macros[] = {{"PEERS", v->peers},
                          {"DIGIT_BITS", v->digit_bits},
                          {"COPIES", v->copies},
                          {"SECTOR_KEYS", v->sector_keys}};
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_problem(const wf_gpu_pass *pass, wf_text *text) {
  const macro macros[] = {
      {"SEGMENTED", pass->operand[WF_OPERAND_OFFSETS].used},
      {"KEPT_RANK", pass->kept_rank},
      {"REDUCED_RANK", pass->reduced_rank},
      {"INDEX_DESCENDS", pass->reduced[0].stride[WF_OPERAND_INDEX] < 0},
      {"FOLD_COUNT", pass->fold_count},
      {"OUTPUT_COUNT", pass->output_count},
  };
  define_all(text, macros, sizeof macros / sizeof *macros);
}

static void define_operands(const wf_gpu_pass *pass, wf_text *text) {
  wf_slots slots = wf_slots_of(pass);
  wf_text_print(text, "#define WF_SLOTS %d\n#define WF_BUFFERS(X)", slots.count);
  for (int slot = 0; slot < slots.buffer_count; slot++)
    wf_text_print(text, " X(buffer%d, %d)", slot, slot);
  wf_text_print(text, "\n");
  for (int slot = 0; slot < slots.count; slot++) {
    const char *name = operand_names[slots.operand[slot]];
    if (name)
      wf_text_print(text, "#define WF_SLOT_%s %d\n#define WF_STEP_%s %d\n", name, slot, name,
                    pass->operand[slots.operand[slot]].step);
  }
  unsigned map_only = 0, reloaded = 0;
  wf_text_print(text, "#define WF_SLICE_OPERANDS(X)");
  for (int slot = 0; slot < slots.count; slot++) {
    const wf_gpu_operand *operand = &pass->operand[slots.operand[slot]];
    int argument = slots.operand[slot] - WF_OPERAND_SLICE;
    if (argument >= 0 && argument < WF_MAX_SLICE_ARGUMENTS)
      wf_text_print(text, " X(%d, %d, %d)", argument, slot, operand->dtype);
    map_only |= (unsigned)operand->map_only << slot;
    reloaded |= (unsigned)operand->is_reloaded << slot;
  }
  wf_text_print(text, "\n#define WF_MAP_ONLY_SLOTS %uu\n#define WF_RELOADED_SLOTS %uu\n", map_only,
                reloaded);
  for (int operand = 0; operand < WF_GPU_OPERANDS; operand++) {
    wf_dtype dtype = pass->operand[operand].dtype;
    if (!dtype && operand <= WF_OPERAND_W) dtype = pass->operand[WF_OPERAND_X].dtype;
    if (operand == WF_OPERAND_INDEX && !dtype) dtype = WF_U32;
    bool needed =
        pass->operand[operand].used || operand <= WF_OPERAND_W || operand == WF_OPERAND_INDEX;
    if (needed && operand_names[operand])
      wf_text_print(text, "#define WF_%s_T %d\n", operand_names[operand], dtype);
  }
}

static void define_folds(const wf_gpu_pass *pass, wf_text *text) {
  wf_text_print(text, "#define WF_FOLDS(X)");
  for (int i = 0; i < pass->fold_count; i++) wf_text_print(text, " X(%d)", i);
  wf_text_print(text, "\n#define WF_OUTPUTS(X)");
  for (int i = 0; i < pass->fold_count && pass->output_count; i++) {
    for (int own = 0; own < pass->folds[i].outputs && pass->variant.job.output != WF_OUTPUT_STATES;
         own++) {
      int output = pass->folds[i].first_output + own;
      const wf_gpu_operand *operand = &pass->operand[WF_OPERAND_OUTPUT + output];
      wf_text_print(text, " X(%d, %d, %d, %d, %d)", output, i, own, operand->dtype, operand->step);
    }
  }
  wf_text_print(text, "\n");
}

static void define_arrays(const wf_gpu_pass *pass, wf_text *text) {
  const wf_fold *fold = pass->folds[0].user;
  if (!fold || !wf_fold_has_arrays(fold) || pass->variant.job.output != WF_OUTPUT_RESULTS) return;
  wf_text_print(text, "#define WF_ARRAYS(X)");
  for (int i = 0; i < pass->output_count; i++) {
    const wf_dtype dtype = pass->operand[WF_OPERAND_OUTPUT + i].dtype;
    wf_text_print(text, " X(%d, %d, %d, %" PRId64 ")", i, dtype,
                  (int)wf_max(pass->arrays[i].length, 1),
                  pass->arrays[i].stride * (int64_t)wf_dtype_size(dtype));
  }
  wf_text_print(text, "\n");
}

// As the initialiser of wf_walk_axes.
static void define_axes(const wf_gpu_pass *pass, wf_text *text) {
  wf_slots slots = wf_slots_of(pass);
  wf_text_print(text, "#define WF_BAKED_AXES");
  for (int i = 0; i < wf_walk_rank(pass); i++) {
    const wf_gpu_axis *axis = wf_walk_axis_at(pass, i);
    wf_divisor size = wf_divisor_of(axis->length);
    wf_text_print(text, " {{%" PRId64 ", %" PRIu32 "u, %" PRIu32 "}, {{", axis->length, size.magic,
                  size.shift);
    for (int slot = 0; slot < slots.count; slot++)
      wf_text_print(text, "%" PRId64 ", ", axis->stride[slots.operand[slot]]);
    wf_text_print(text, "}}},");
  }
  wf_text_print(text, "\n");
}

void wf_print_preamble(const wf_gpu_pass *pass, const wf_gpu_traits *traits, const char *prelude,
                       wf_text *text) {
  define_capabilities(traits, text);
  define_job(&pass->variant.job, text);
  define_grid(&pass->variant.grid, &pass->layout, text);
  define_loop(pass, text);
  define_skeleton(&pass->variant, text);
  bool selects = wf_selects(&pass->variant);
  if (selects) define_selection(pass, text);
  if (pass->variant.skeleton == WF_SKELETON_SCAN) define_scan(&pass->variant.scan, text);
  if (wf_reads_keys(&pass->variant)) define_keys(&pass->variant.keys, text);
  define_problem(pass, text);
  define_operands(pass, text);
  define_folds(pass, text);
  define_arrays(pass, text);
  if (wf_bakes_axes(pass, traits)) define_axes(pass, text);
  wf_text_print(text, "#include \"%s\"\n#include \"gpu/kernels/context.h\"\n", prelude);
  for (int i = 0; i < pass->fold_count && !selects; i++) {
    const wf_fold_use *fold = &pass->folds[i];
    wf_text_print(text,
                  "#define WF_NAME(name) f%d_##name\n#define WF_ACC_T %d\n#define WF_VARIANT %d\n",
                  i, fold->accumulator, fold->variant | fold->option_bits);
    if (fold->kind == WF_FOLD_USER)
      wf_fold_print(fold->user, text);
    else
      wf_text_print(text, "#include \"%s\"\n", wf_fold_path(fold->kind));
  }
  wf_text_print(text,
                "#include \"gpu/kernels/%scommon.h\"\n#include \"gpu/kernels/%s.h\"\n#include "
                "\"gpu/kernels/main.h\"\n",
                selects ? "select/" : "",
                pass->operand[WF_OPERAND_SUMS].used ? "row_sums"
                                                    : skeletons[pass->variant.skeleton].file);
}

void wf_describe_pass(const wf_gpu_pass *pass, wf_text *text) {
  const wf_gpu_variant *v = &pass->variant;
  wf_text_print(text, "%s:", skeletons[v->skeleton].name);
  for (int i = 0; i < pass->fold_count && pass->folds[i].param_offset != WF_NO_PARAMS; i++)
    wf_text_print(text, " %s,", wf_fold_name(pass->folds[i].kind));
  wf_text_print(text, " %" PRIu64 " blocks of %d threads, %d lanes a slice",
                (uint64_t)pass->layout.blocks, v->grid.threads, 1 << pass->layout.threads_shift);
  if (pass->parts > 1)
    wf_text_print(text, ", %" PRId64 " parts%s", pass->parts,
                  v->grid.clustered ? " in a cluster" : "");
  if (v->skeleton == WF_SKELETON_TILES)
    wf_text_print(text,
                  ", tiles of %d slices x %d lines x %d%s on %d x %d x %d threads, runs of %d",
                  (int)pass->tiling.slices.piece, (int)pass->tiling.lines.piece,
                  (int)pass->tiling.positions.piece, v->tiles.pieces ? " pieces" : "",
                  (int)pass->tiling.by_slice.count.length, (int)pass->tiling.by_line.count.length,
                  (int)pass->tiling.by_position.count.length, v->loop.run_length);
  else if (v->skeleton < WF_SKELETON_MERGE)
    wf_text_print(text, ", %" PRIu32 " x %d loads of %d bytes%s", pass->layout.iterations,
                  v->skeleton == WF_SKELETON_ROWS ? v->loop.unrolled : v->loop.run_length,
                  v->loop.vector * wf_x_bytes(pass), wf_is_peeled(v) ? ", peeled" : "");
  if (wf_maps(pass))
    wf_text_print(text, wf_maps_stored(pass)                   ? ", normalises"
                        : wf_is_resident(v) || wf_is_staged(v) ? ", reads once"
                                                               : ", reads twice");
  if (pass->operand[WF_OPERAND_SUMS].used) wf_text_print(text, ", sums its columns");
  wf_text_print(text, "%s\n", v->job.is_fallback ? ", only for slices in doubt" : "");
}
