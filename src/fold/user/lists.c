// Reads a fold's lists of fields.
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "fold/dtype.h"
#include "fold/operands.h"
#include "fold/user/declarations.h"

#define MAX_NUMBER 1000000
#define MAX_NESTING 16
#define MAX_OPERANDS 1000
#define MAX_RESULT_ELEMENTS 519 // the longest array, and seven fields

typedef struct {
  const wf_declarations *declared;
  wf_scanner scanner;
  int operands; // read so far for one length, which bounds the work of nested macros
} reader;

static bool accept(reader *r, const char *text) {
  if (!wf_token_is(wf_peek_token(&r->scanner), text)) return false;
  wf_next_token(&r->scanner);
  return true;
}

static wf_status expect(reader *r, const char *text) {
  return accept(r, text) ? WF_OK : wf_expected(r->declared, text, wf_peek_token(&r->scanner));
}

static wf_status read_sum(reader *r, int nesting, int64_t *value);

// A name stands for its macro's text, which must itself be one operand.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static wf_status read_operand(reader *r, int nesting, int64_t *value) {
  wf_token token = wf_next_token(&r->scanner);
  if (nesting > MAX_NESTING || r->operands++ > MAX_OPERANDS)
    return wf_expected(r->declared, "a simpler length", token);
  if (wf_token_is(token, "(")) {
    WF_TRY(read_sum(r, nesting + 1, value));
    return expect(r, ")");
  }
  const wf_declared *macro = wf_find_declared(r->declared, token);
  if (macro && macro->is_macro && !macro->is_ambiguous) {
    wf_scanner after = r->scanner;
    r->scanner = macro->body;
    r->scanner.line = token.line;
    WF_TRY(read_operand(r, nesting + 1, value));
    wf_token rest = wf_next_token(&r->scanner);
    r->scanner = after;
    return wf_token_ends_line(rest) ? WF_OK
                                    : wf_expected(r->declared, "a macro in parentheses", token);
  }
  char *end;
  *value = strtoll(token.at, &end, 0);
  if (token.length > 0 && end == token.at + token.length && *value <= MAX_NUMBER) return WF_OK;
  return wf_expected(r->declared, "a small number, a constant, or a macro that is defined once",
                     token);
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static wf_status read_product(reader *r, int nesting, int64_t *value) {
  WF_TRY(read_operand(r, nesting, value));
  for (;;) {
    wf_token sign = wf_peek_token(&r->scanner);
    if (!accept(r, "*") && !accept(r, "/")) return WF_OK;
    int64_t factor = 0;
    WF_TRY(read_operand(r, nesting, &factor));
    bool divides = *sign.at == '/';
    if (divides && factor == 0) return wf_expected(r->declared, "no division by 0", sign);
    *value = divides ? *value / factor : *value * factor;
    if (llabs(*value) > MAX_NUMBER) return wf_expected(r->declared, "a smaller length", sign);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static wf_status read_sum(reader *r, int nesting, int64_t *value) {
  WF_TRY(read_product(r, nesting, value));
  for (bool adds; (adds = accept(r, "+")) || accept(r, "-");) {
    int64_t term = 0;
    WF_TRY(read_product(r, nesting, &term));
    *value += adds ? term : -term;
  }
  return WF_OK;
}

static wf_status read_length(reader *r, int *count) {
  WF_TRY(expect(r, ","));
  wf_token first = wf_peek_token(&r->scanner);
  int64_t value = 0;
  r->operands = 0;
  WF_TRY(read_sum(r, 0, &value));
  *count = (int)value;
  return value >= 1 && value <= WF_MAX_STATE_BYTES / 4
             ? WF_OK
             : wf_expected(r->declared, "a length from 1 to 512", first);
}

typedef struct {
  const char *name, *form, *types_accepted;
  int first_type, last_type;
  int fewest, most;
  bool may_have_arrays; // if its form has ARRAY
} list_rules;

#define FIXED_TYPES "wf_i32, wf_i64, wf_u32, wf_u64, wf_f32, wf_f64, wf_c64 or wf_c128"
#define ALL_TYPES "wf_real, wf_element, wf_second, wf_third, " FIXED_TYPES

static wf_status read_type(reader *r, const list_rules *rules, int *type) {
  static const char *const names[] = {[WF_BOOL] = "bool",
                                      [WF_I32] = "wf_i32",
                                      [WF_I64] = "wf_i64",
                                      [WF_U32] = "wf_u32",
                                      [WF_U64] = "wf_u64",
                                      [WF_F32] = "wf_f32",
                                      [WF_F64] = "wf_f64",
                                      [WF_C64] = "wf_c64",
                                      [WF_C128] = "wf_c128",
                                      [WF_FIELD_ELEMENT] = "wf_element",
                                      [WF_FIELD_SECOND] = "wf_second",
                                      [WF_FIELD_THIRD] = "wf_third",
                                      [WF_FIELD_REAL] = "wf_real"};
  wf_token token = wf_next_token(&r->scanner);
  for (*type = rules->first_type; *type <= rules->last_type; ++*type)
    if (names[*type] && wf_token_is(token, names[*type])) return WF_OK;
  return wf_expected(r->declared, rules->types_accepted, token);
}

static wf_status read_field(reader *r, const list_rules *rules, bool is_array, wf_fields *fields) {
  wf_field *field = &fields->at[fields->count];
  *field = (wf_field){.count = 1, .is_array = is_array};
  WF_TRY(expect(r, "("));
  WF_TRY(read_type(r, rules, &field->type));
  WF_TRY(expect(r, ","));
  wf_token name = wf_next_token(&r->scanner);
  bool is_new = wf_token_is_word(name) && name.length < (int)sizeof field->name &&
                !wf_find_declared(r->declared, name);
  for (int i = 0; i < fields->count; i++) is_new &= !wf_token_is(name, fields->at[i].name);
  if (!is_new)
    return wf_expected(r->declared, "a field's name that nothing else in the fold has", name);
  memcpy(field->name, name.at, (size_t)name.length);
  if (is_array) WF_TRY(read_length(r, &field->count));
  fields->count++;
  return expect(r, ")");
}

// (FIELD), or (FIELD, ARRAY). A state has always the second.
static bool read_form(reader *r, const list_rules *rules, bool *has_arrays) {
  if (!accept(r, "(") || !accept(r, "FIELD")) return false;
  *has_arrays = rules->may_have_arrays && accept(r, ",");
  return (*has_arrays ? accept(r, "ARRAY") : !strstr(rules->form, "ARRAY")) && accept(r, ")");
}

static wf_status read_list(const wf_declarations *declared, const list_rules *rules,
                           wf_fields *fields) {
  const wf_declared *list =
      wf_find_declared(declared, (wf_token){rules->name, (int)strlen(rules->name), 0});
  if (!list && rules->fewest == 0) return WF_OK;
  if (!list || !list->is_macro || list->is_ambiguous)
    return wf_fail(WF_COMPILE_ERROR, "%s: error: the text must have one #define %s%s",
                   declared->file, rules->name, rules->form);
  reader r = {declared, list->body, 0};
  bool has_arrays = false;
  if (!read_form(&r, rules, &has_arrays))
    return wf_expected(declared, rules->form, wf_peek_token(&r.scanner));
  for (;;) {
    wf_token token = wf_next_token(&r.scanner);
    if (wf_token_ends_line(token) && fields->count >= rules->fewest) return WF_OK;
    bool is_array = has_arrays && wf_token_is(token, "ARRAY");
    if (!is_array && !wf_token_is(token, "FIELD"))
      return wf_expected(declared, has_arrays ? "FIELD or ARRAY" : "FIELD", token);
    if (fields->count == rules->most)
      return wf_fail(WF_COMPILE_ERROR, "%s:%d: error: %s has more than %d fields", declared->file,
                     token.line, rules->name, rules->most);
    WF_TRY(read_field(&r, rules, is_array, fields));
  }
}

wf_status wf_read_lists(const wf_declarations *declared, wf_fold *fold) {
  static const list_rules state = {"STATE", "(FIELD, ARRAY)", ALL_TYPES, WF_I32, WF_FIELD_REAL,
                                   1,       WF_MAX_FIELDS,    true};
  static const list_rules results = {"RESULTS",     "(FIELD)", "bool, " ALL_TYPES,  WF_BOOL,
                                     WF_FIELD_REAL, 1,         WF_MAX_FOLD_OUTPUTS, true};
  static const list_rules params = {"PARAMS", "(FIELD)", FIXED_TYPES,   WF_I32,
                                    WF_C128,  0,         WF_MAX_FIELDS, false};
  WF_TRY(read_list(declared, &state, &fold->state));
  WF_TRY(read_list(declared, &results, &fold->results));
  WF_TRY(read_list(declared, &params, &fold->params));
  int elements = 0;
  for (int i = 0; i < fold->results.count; i++) elements += fold->results.at[i].count;
  if (elements > MAX_RESULT_ELEMENTS)
    return wf_fail(WF_COMPILE_ERROR, "%s: error: RESULTS has %d elements; the limit is %d",
                   declared->file, elements, MAX_RESULT_ELEMENTS);
  size_t bytes = wf_fold_parameter_offset(fold, fold->params.count);
  if (bytes <= WF_PARAM_BYTES) return WF_OK;
  return wf_fail(WF_COMPILE_ERROR, "%s: error: PARAMS takes %zu bytes; the limit is %d",
                 declared->file, bytes, WF_PARAM_BYTES);
}
