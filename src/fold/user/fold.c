#include "fold/user/fold.h"

#include <string.h>

#include "base/memory.h"
#include "base/sized.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/kept.h"
#include "fold/dtype.h"
#include "fold/user/declarations.h"
#include "fold/user/lines.h"

#define MAX_TEXT_BYTES (1 << 20)

// The number of a field's type, as the preprocessor has it in fold/user/begin.h.
static void print_type(wf_text *text, int type) {
  static const char *const generic[] = {"WF_X_T", "WF_Y_T", "WF_Z_T", "WF_REAL_T"};
  if (type >= WF_FIELD_ELEMENT)
    wf_text_print(text, "%s", generic[type - WF_FIELD_ELEMENT]);
  else
    wf_text_print(text, "%d", type);
}

static void print_fields(wf_text *text, const char *list, const wf_fields *fields) {
  wf_text_print(text, "#define %s", list);
  for (const wf_field *field = fields->at; field < fields->at + fields->count; field++) {
    wf_text_print(text, " %s(WF_VALUE_TYPE(", field->is_array ? "ARRAY" : "FIELD");
    print_type(text, field->type);
    wf_text_print(text, "), %s", field->name);
    if (field->is_array) wf_text_print(text, ", %d", field->count);
    wf_text_print(text, ")");
  }
  wf_text_print(text, fields->count > 0 ? "\n" : " FIELD(wf_u32, none)\n");
}

static void print_lists(wf_text *text, const wf_fold *fold) {
  print_fields(text, "WF_STATE(FIELD, ARRAY)", &fold->state);
  print_fields(text, "WF_PARAMS(FIELD)", &fold->params);
  wf_text_print(text, "#define WF_RESULTS(FIELD, ARRAY)");
  for (int i = 0; i < fold->results.count; i++) {
    const wf_field *field = &fold->results.at[i];
    wf_text_print(text, " %s(%d, ", field->is_array ? "ARRAY" : "FIELD", i);
    print_type(text, field->type);
    wf_text_print(text, ", %s", field->name);
    if (field->is_array) wf_text_print(text, ", %d", field->count);
    wf_text_print(text, ")");
  }
  wf_text_print(text, fold->maps ? "\n#define WF_MAP_OUTPUTS 1\n" : "\n");
}

// Every name that the text declares is prefixed or undefined, so that folds can share a kernel.
static void adapt(wf_text *text, const wf_fold *fold, const wf_declarations *declared,
                  const char *source) {
  print_lists(text, fold);
  wf_text_print(text, "#include \"fold/user/begin.h\"\n");
  for (const wf_declared *d = declared->names; d < declared->names + declared->count; d++) {
    int length = d->name.length;
    if (d->is_macro && !d->is_constant) continue;
    wf_text_print(text, "#undef %.*s\n#define %.*s ", length, d->name.at, length, d->name.at);
    if (d->is_constant)
      wf_text_print(text, "%s\n", d->body.at);
    else
      wf_text_print(text, "WF_NAME(own_%.*s)\n", length, d->name.at);
  }
  wf_text_print(text, "#line 1 \"%s\"\n%s#line 1 \"warpfold\"\n", fold->name, source);
  for (int i = 0; i < declared->count; i++)
    wf_text_print(text, "#undef %.*s\n", declared->names[i].name.length,
                  declared->names[i].name.at);
  wf_text_print(text, "#include \"fold/user/end.h\"\n");
}

// A fold of release 1.0 may have a helper that is called `map`, so the signature decides.
static bool has_map(const char *text) {
  static const char *const signature[] = {"wf_real", "map", "(", "results", NULL, ",", "item"};
  const size_t length = sizeof signature / sizeof *signature;
  wf_scanner scanner = {.at = text};
  size_t matched = 0;
  for (wf_token token; matched < length && (token = wf_next_token(&scanner)).length > 0;)
    if (!wf_token_ends_line(token))
      matched = !signature[matched] || wf_token_is(token, signature[matched]) ? matched + 1 : 0;
  return matched == length;
}

// Saved states and precompiled folds hold this hash, so it is of the lines as they were given.
static uint64_t hash_source(const wf_fold_source *source, int inputs) {
  const char *text = wf_skip_byte_order_mark(source->text);
  uint64_t hash = wf_fnv1a(WF_FNV_START, text, strlen(text) + 1);
  for (int i = 0; i < source->constant_count; i++) {
    const wf_constant *constant = &source->constants[i];
    hash = wf_fnv1a(hash, constant->name, strlen(constant->name) + 1);
    hash = wf_fnv1a(hash, constant->value, strlen(constant->value) + 1);
  }
  return wf_fnv1a(hash, &(uint8_t){(uint8_t)inputs}, 1);
}

static wf_status check_source(const wf_fold_source *source) {
  if (!source->text) return wf_fail(WF_INVALID, "source.text is NULL");
  if (strlen(source->text) > MAX_TEXT_BYTES)
    return wf_fail(WF_INVALID, "source.text is past the limit of %d bytes", MAX_TEXT_BYTES);
  if (strncmp(source->text, "\xff\xfe", 2) == 0 || strncmp(source->text, "\xfe\xff", 2) == 0)
    return wf_fail(WF_INVALID, "source.text is in UTF-16; save the fold as UTF-8");
  if (source->inputs < 0 || source->inputs > 3)
    return wf_fail(WF_INVALID, "source.inputs is %d; a fold has 1, 2 or 3", source->inputs);
  if (source->constant_count < 0 || (source->constant_count > 0 && !source->constants))
    return wf_fail(WF_INVALID, "source.constant_count is %d, but must count source.constants",
                   source->constant_count);
  return WF_OK;
}

// The name goes between the quotes of a #line mark.
static char *copy_name(const char *given) {
  wf_text name = {0};
  wf_text_print(&name, "%.200s", given && given[0] ? given : "fold");
  for (char *c = name.chars; c && *c; c++)
    if (*c == '"' || *c == '\\' || *c == '?' || (unsigned char)*c < ' ') *c = '_';
  return name.chars;
}

static wf_status fill(wf_fold *fold, const wf_fold_source *source, wf_text *text,
                      wf_declarations *declared) {
  fold->name = copy_name(source->name);
  wf_normalise_lines(wf_skip_byte_order_mark(source->text), text);
  if (!fold->name || text->failed || !declared)
    return wf_fail(WF_OUT_OF_MEMORY, "no memory for a fold");
  WF_TRY(wf_read_declarations(source, text->chars, fold->name, declared));
  WF_TRY(wf_read_lists(declared, fold));
  fold->inputs = source->inputs ? source->inputs : 1;
  fold->indexed = declared->indexed;
  fold->maps = has_map(text->chars);
  fold->hash = hash_source(source, fold->inputs);
  fold->precompiled = source->precompiled;
  wf_text adapted = {0};
  adapt(&adapted, fold, declared, text->chars);
  fold->adapted = adapted.chars;
  return adapted.failed ? wf_fail(WF_OUT_OF_MEMORY, "no memory for a fold") : WF_OK;
}

wf_status wf_fold_create(const wf_fold_source *given, wf_fold **made) {
  if (!made) return wf_fail(WF_INVALID, "fold is NULL");
  *made = NULL;
  if (!WF_KEEPS(fold)) return wf_refuse_left_out("fold", "WARPFOLD_OPS");
  wf_fold_source source;
  WF_TRY(wf_read_sized("source", given, WF_SIZES(wf_fold_source, precompiled), &source));
  WF_TRY(check_source(&source));
  wf_fold *fold = wf_calloc(1, sizeof *fold);
  if (!fold) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a fold");
  atomic_init(&fold->references, 1);
  wf_declarations *declared = wf_malloc(sizeof *declared);
  wf_text text = {0};
  wf_status status = fill(fold, &source, &text, declared);
  wf_text_free(&text);
  wf_free(declared);
  if (status == WF_OK)
    *made = fold;
  else
    wf_fold_destroy(fold);
  return status;
}

void wf_fold_retain(const wf_fold *fold) {
  atomic_fetch_add_explicit(&((wf_fold *)fold)->references, 1, memory_order_relaxed);
}

void wf_fold_destroy(wf_fold *fold) {
  if (!fold || atomic_fetch_sub_explicit(&fold->references, 1, memory_order_acq_rel) > 1) return;
  wf_free(fold->name);
  wf_free(fold->adapted);
  wf_free(fold);
}

void wf_fold_print(const wf_fold *fold, wf_text *text) {
  wf_text_append(text, fold->adapted, strlen(fold->adapted));
}

size_t wf_fold_parameter_offset(const wf_fold *fold, int index) {
  size_t offset = 0;
  for (int i = 0; i < fold->params.count; i++) {
    wf_dtype dtype = (wf_dtype)fold->params.at[i].type;
    size_t alignment = wf_dtype_size(wf_real_dtype(dtype));
    offset = (offset + alignment - 1) / alignment * alignment;
    if (i == index) break;
    offset += wf_dtype_size(dtype);
  }
  return offset;
}

const char *wf_fold_wide_field(const wf_fold *fold, wf_dtype *dtype) {
  const wf_fields *lists[] = {&fold->state, &fold->results, &fold->params};
  for (int list = 0; list < 3; list++)
    for (int i = 0; i < lists[list]->count; i++) {
      *dtype = (wf_dtype)lists[list]->at[i].type;
      if (wf_needs_f64(*dtype)) return lists[list]->at[i].name;
    }
  return NULL;
}

const char *wf_fold_result_name(const wf_fold *fold, int index) {
  return fold && index >= 0 && index < fold->results.count ? fold->results.at[index].name : NULL;
}

wf_op wf_fold_op(const wf_fold *fold) { return fold && fold->maps ? WF_FOLD_MAP : WF_FOLD; }

int wf_fold_result_length(const wf_fold *fold, int index) {
  const bool is_array = wf_fold_result_name(fold, index) && fold->results.at[index].is_array;
  return is_array ? fold->results.at[index].count : 0;
}

bool wf_fold_has_arrays(const wf_fold *fold) {
  for (int i = 0; i < fold->results.count; i++)
    if (fold->results.at[i].is_array) return true;
  return false;
}

const char *wf_fold_parameter(const wf_fold *fold, int index, wf_dtype *dtype, size_t *offset) {
  if (!fold || index < 0 || index >= fold->params.count) return NULL;
  if (dtype) *dtype = (wf_dtype)fold->params.at[index].type;
  if (offset) *offset = wf_fold_parameter_offset(fold, index);
  return fold->params.at[index].name;
}
