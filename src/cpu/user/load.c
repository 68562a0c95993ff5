#include "cpu/user/load.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>

#include "base/library.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/program.h"
#include "fold/user/fold.h"
#include "base/error.h"
#include "base/shared_object.h"
#include "base/source.h"
#include "fold/dtype.h"
#include "plan/kept.h"
#include "plan/user_fold.h"

#define LOADED_NAME "wf_compiled_fold"
enum { LARGEST_IN_LANES = 96 }; // bytes of a state whose fields still fit the vector registers

struct wf_cpu_loaded_fold {
  struct wf_cpu_loaded_fold *next;
  void *library;
  const wf_cpu_compiled_fold *compiled;
};

// What one kernel is compiled for.
typedef struct {
  wf_dtype input[WF_CPU_INPUTS], real; // value types
  int state_bytes;
} fold_types;

static fold_types types_of(const wf_fold_use *use, const wf_dtype inputs[WF_CPU_INPUTS]) {
  fold_types types = {.real = use->accumulator, .state_bytes = use->state_bytes};
  for (int i = 0; i < WF_CPU_INPUTS; i++)
    types.input[i] = wf_value_dtype(inputs[i] ? inputs[i] : inputs[0]);
  return types;
}

// A kernel as it would be today. One of version 1 ends after `map`, and has none.
static wf_cpu_kernel read_kernel(const wf_cpu_kernel *given, uint32_t version) {
  wf_cpu_kernel kernel = {.w_input = given->input[0]};
  memcpy(&kernel, given, version == 1 ? offsetof(wf_cpu_kernel, map_type) : sizeof kernel);
  return kernel;
}

static bool find_in(const wf_cpu_compiled_fold *compiled, fold_types types, wf_cpu_kernel *kernel) {
  for (const wf_cpu_kernel *const *each = compiled->kernels; *each; each++) {
    *kernel = read_kernel(*each, compiled->version);
    bool same = kernel->accumulator == (int)types.real;
    for (int i = 0; i < WF_CPU_INPUTS; i++) same &= wf_cpu_input_type(kernel, i) == types.input[i];
    if (same) return true;
  }
  return false;
}

// A C file that needs no header of this library, and defines the pointer `name`.
static wf_status print_source(const wf_fold *fold, const char *name, const fold_types *types,
                              int count, wf_text *source) {
  wf_text text = {0};
  wf_text_print(&text, "#include \"warpfold/dialect.h\"\n#include \"cpu/folds/kernel.h\"\n"
                       "#include \"fold/number.h\"\n#include \"fold/variants.h\"\n");
  for (int i = 0; i < count; i++) {
    wf_text_print(&text,
                  "#define WF_USE %d\n#define WF_X_T %d\n#define WF_Y_T %d\n#define WF_Z_T %d\n"
                  "#define WF_W_T %d\n#define WF_ACC_T %d\n%s%s#include \"cpu/user/begin.h\"\n",
                  i, types[i].input[0], types[i].input[1], types[i].input[2], types[i].input[3],
                  types[i].real, fold->indexed ? "#define WF_CPU_INDEXED\n" : "",
                  types[i].state_bytes > LARGEST_IN_LANES ? "#define WF_HAS_LARGE_STATE\n" : "");
    wf_fold_print(fold, &text);
    wf_text_print(&text, "#include \"cpu/user/end.h\"\n");
  }
  wf_text_print(
      &text,
      "#define WF_COMPILED_NAME %s\n#define WF_COMPILED_HASH 0x%llxu\n#define WF_COMPILED_KERNELS",
      name, (unsigned long long)wf_fold_hash(fold));
  for (int i = 0; i < count; i++) wf_text_print(&text, " &wf_kernel_%d,", i);
  wf_text_print(&text, "\n#include \"cpu/user/list.h\"\n");
  wf_status status = text.failed ? WF_OK : wf_source_expand(text.chars, source);
  if (text.failed || source->failed)
    status = wf_fail(WF_OUT_OF_MEMORY, "no host memory for the source of fold %s", fold->name);
  wf_text_free(&text);
  return status;
}

static wf_status compile(const wf_cpu_isa *isa, const wf_fold *fold, fold_types types,
                         void **library) {
  const char *options[16] = {"-std=gnu11",
                             "-O3",
                             "-ffp-contract=off",
                             "-fno-math-errno",
                             "-fno-trapping-math",
                             "-fstack-clash-protection",
                             "-Werror=implicit-function-declaration"};
  size_t count = 0;
  while (options[count]) count++;
  memcpy(options + count, isa->compiler_flags, sizeof isa->compiler_flags);
  const char *compiler = wf_setting("WARPFOLD_CC");
  wf_text source = {0};
  wf_status status = print_source(fold, LOADED_NAME, &types, 1, &source);
  if (status == WF_OK)
    status =
        wf_shared_object_load(compiler ? compiler : WF_C_COMPILER, options, source.chars, library);
  wf_text_free(&source);
  if (status != WF_UNAVAILABLE) return status;
  return wf_fail(
      status, "%s; fold %s needs a C compiler (WARPFOLD_CC), or to be compiled ahead for %s input",
      wf_last_error(), fold->name, wf_dtype_name(types.input[0]));
}

// Two threads may load the same fold at once, which costs only time.
static wf_status load(wf_cpu_loaded_folds *loaded, const wf_cpu_isa *isa, const wf_fold *fold,
                      fold_types types, wf_cpu_kernel *kernel) {
  void *library;
  WF_TRY(compile(isa, fold, types, &library));
  const wf_cpu_compiled_fold *const *compiled = wf_library_symbol(library, LOADED_NAME);
  struct wf_cpu_loaded_fold *entry = compiled ? wf_malloc(sizeof *entry) : NULL;
  if (!entry) {
    wf_library_close(library);
    return compiled
               ? wf_fail(WF_OUT_OF_MEMORY, "no host memory to load fold %s", fold->name)
               : wf_fail(WF_COMPILE_ERROR, "fold %s compiled, but exports no kernel", fold->name);
  }
  *entry = (struct wf_cpu_loaded_fold){atomic_load(loaded), library, *compiled};
  while (!atomic_compare_exchange_weak(loaded, &entry->next, entry)) continue;
  *kernel = *(*compiled)->kernels[0];
  return WF_OK;
}

wf_status wf_cpu_find_user_kernel(wf_cpu_loaded_folds *loaded, const wf_cpu_isa *isa,
                                  const wf_fold_use *use, const wf_dtype inputs[WF_CPU_INPUTS],
                                  wf_cpu_kernel *kernel) {
  const wf_fold *fold = use->user;
  const wf_cpu_compiled_fold *ahead = fold->precompiled;
  if (ahead && (ahead->version < 1 || ahead->version > WF_CPU_KERNEL_VERSION))
    return wf_fail(WF_INVALID,
                   "`precompiled` of fold %s is from another release; generate it again",
                   fold->name);
  if (ahead && ahead->hash != wf_fold_hash(fold))
    return wf_fail(WF_INVALID,
                   "`precompiled` of fold %s was made from other text, constants or inputs",
                   fold->name);
  fold_types types = types_of(use, inputs);
  bool found = ahead && find_in(ahead, types, kernel);
  for (const struct wf_cpu_loaded_fold *entry = atomic_load(loaded); entry && !found;
       entry = entry->next)
    found = entry->compiled->hash == wf_fold_hash(fold) && find_in(entry->compiled, types, kernel);
  if (!found) WF_TRY(load(loaded, isa, fold, types, kernel));
  if ((int)kernel->state_bytes != use->state_bytes)
    return wf_fail(WF_COMPILE_ERROR,
                   "the state of fold %s compiled to %u bytes, but its list has %d", fold->name,
                   kernel->state_bytes, use->state_bytes);
  return WF_OK;
}

void wf_cpu_unload_folds(wf_cpu_loaded_folds *loaded) {
  for (struct wf_cpu_loaded_fold *next, *entry = atomic_exchange(loaded, NULL); entry;
       entry = next) {
    next = entry->next;
    wf_library_close(entry->library);
    wf_free(entry);
  }
}

static bool is_identifier(const char *name) {
  if (!name || !*name || isdigit((unsigned char)*name)) return false;
  while (isalnum((unsigned char)*name) || *name == '_') name++;
  return !*name;
}

// Adds the kernels that calls on these inputs may need, whatever result type they ask for.
static wf_status add_types(const wf_fold *fold, const wf_dtype *given, fold_types *list,
                           int *count) {
  wf_dtype inputs[WF_CPU_INPUTS] = {WF_NO_DTYPE};
  for (int i = 0; i < fold->inputs; i++)
    if (!wf_dtype_name(inputs[i] = given[i]))
      return wf_fail(WF_INVALID, "dtypes holds %d, which is no wf_dtype", given[i]);
  for (wf_dtype result = WF_F32; result <= WF_F64; result++) {
    wf_request request = {.fold = fold,
                          .input = inputs[0],
                          .second = inputs[1],
                          .third = inputs[2],
                          .result = result};
    wf_fold_use use;
    wf_status status = wf_choose_user_fold(&request, &use);
    if (status != WF_OK) return result == WF_F32 ? status : WF_OK; // too large in f64 alone
    list[*count] = types_of(&use, inputs);
    int first = 0;
    while (memcmp(&list[first], &list[*count], sizeof *list) != 0) first++;
    *count += first == *count;
  }
  return WF_OK;
}

wf_status wf_fold_cpu_source(const wf_fold *fold, const char *name, const wf_dtype *dtypes,
                             int count, char **source) {
  if (!WF_KEEPS(fold)) return wf_refuse_left_out("fold", "WARPFOLD_OPS");
  if (!fold || !dtypes || !source)
    return wf_fail(WF_INVALID, "%s is NULL", !fold ? "fold" : !dtypes ? "dtypes" : "source");
  if (!is_identifier(name))
    return wf_fail(WF_INVALID, "name is \"%s\"; expected a C identifier", name ? name : "");
  if (count < 1) return wf_fail(WF_INVALID, "count is %d; expected at least 1", count);
  fold_types *list = wf_calloc(2 * (size_t)count, sizeof *list);
  if (!list) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for %d sets of types", count);
  wf_status status = WF_OK;
  int kernels = 0;
  for (int i = 0; i < count && status == WF_OK; i++)
    status = add_types(fold, dtypes + (size_t)i * fold->inputs, list, &kernels);
  wf_text text = {0};
  if (status == WF_OK) status = print_source(fold, name, list, kernels, &text);
  wf_free(list);
  char *copy = status == WF_OK ? wf_text_export(&text) : NULL;
  if (copy)
    *source = copy;
  else if (status == WF_OK)
    status = wf_fail(WF_OUT_OF_MEMORY, "no host memory for the source of fold %s", fold->name);
  wf_text_free(&text);
  return status;
}
