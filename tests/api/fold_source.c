// What the host reads from a fold's text, and how it refuses one.
#include "harness.h"

#define SUM_STATE "#define STATE(FIELD, ARRAY) FIELD(wf_real, sum)\n"
#define SUM_RESULTS "#define RESULTS(FIELD) FIELD(wf_real, sum)\n"
#define FUNCTIONS                                                 \
  "WF_FN state identity(params p) { state s = {0}; return s; }\n" \
  "WF_FN state step(state s, item e, params p) { return s; }\n"   \
  "WF_FN state merge(state a, state b, params p) { return a; }\n" \
  "WF_FN results finish(state s, params p) { results r = {0}; return r; }"

static wf_fold *fold;

static wf_status create(const char *text) {
  static const wf_constant constants[] = {{"BINS", "5"}, {"LOOSE", "1 + 1"}};
  wf_fold_destroy(fold);
  return wf_fold_create(
      &(wf_fold_source){.name = "mine", .text = text, .constants = constants, .constant_count = 2},
      &fold);
}

static wf_result_info query(wf_dtype input, wf_dtype result) {
  wf_result_info info = {0};
  OK(wf_query(device, WF_FOLD, &TENSOR(NULL, input, 4), 1, result, &(wf_options){.fold = fold},
              &info));
  return info;
}

static void test_sizes_and_types(void) {
  OK(create(
      "/* #define STATE(FIELD, ARRAY) */\n"
      "#define TWICE (2 * BINS)\n"
      "#define STATE(FIELD, ARRAY) FIELD(wf_element, x) /* padded */ \\\r\n"
      "  FIELD(wf_u64, n) ARRAY(wf_real, bins, TWICE / 2 - 1 + 0x2)\n"
      "#define RESULTS(FIELD) FIELD(wf_element, x) FIELD(wf_real, r) FIELD(bool, b)\n"
      "#define PARAMS(FIELD) FIELD(wf_f32, a) FIELD(wf_i64, b) FIELD(wf_c64, c)\n" FUNCTIONS));
  wf_result_info info = query(WF_F16, WF_NO_DTYPE);
  CHECK(info.state_bytes == 8 + 8 + 6 * 4 && info.output_count == 3);
  CHECK(info.output_dtypes[0] == WF_F16 && info.output_dtypes[1] == WF_F16 &&
        info.output_dtypes[2] == WF_BOOL);
  info = query(WF_I8, WF_NO_DTYPE);
  CHECK(info.state_bytes == 8 + 8 + 6 * 8 && info.output_dtypes[0] == WF_I8 &&
        info.output_dtypes[1] == WF_F64);
  CHECK(query(WF_I8, WF_F32).state_bytes == 8 + 8 + 6 * 4);

  wf_dtype dtype = WF_NO_DTYPE;
  size_t offset = 0;
  CHECK(strcmp(wf_fold_parameter(fold, 1, &dtype, &offset), "b") == 0 && dtype == WF_I64 &&
        offset == 8);
  CHECK(strcmp(wf_fold_result_name(fold, 1), "r") == 0);
  CHECK(!wf_fold_parameter(fold, 3, NULL, NULL) && !wf_fold_result_name(fold, 3));
}

static void test_index_through_a_macro(void) {
  OK(create(SUM_STATE SUM_RESULTS
            "#define GET(field) e.field\n"
            "WF_FN state identity(params p) { state s = {0}; return s; }\n"
            "WF_FN state step(state s, item e, params p) { s.sum += GET(index); return s; }\n"
            "WF_FN state merge(state a, state b, params p) { a.sum += b.sum; return a; }\n"
            "WF_FN results finish(state s, params p) { results r = {s.sum}; return r; }"));
  float values[4] = {0}, sum = 0;
  OK(wf_reduce(device, WF_FOLD, &TENSOR(values, WF_F32, 4), 1, &SCALAR(&sum, WF_F32),
               &(wf_options){.fold = fold}, NULL));
  CHECK(sum == 6);
}

static void test_bad_text(void) {
  static const char *const cases[][2] = {
      {SUM_RESULTS FUNCTIONS, "one #define STATE(FIELD, ARRAY)"},
      {SUM_STATE SUM_STATE SUM_RESULTS FUNCTIONS, "one #define STATE"},
      {SUM_STATE SUM_RESULTS, "no function identity"},
      {SUM_RESULTS "\n#define STATE(FIELD, ARRAY) \\\n FIELD(float, x)\n" FUNCTIONS,
       "mine:4: error: expected wf_real"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY)\n" FUNCTIONS, "expected FIELD or ARRAY"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY) FIELD(wf_u32, step)\n" FUNCTIONS, "found step"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY) ARRAY(wf_u32, a, K)\n" FUNCTIONS, "found K"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY) ARRAY(wf_u32, a, 2 * LOOSE)\n" FUNCTIONS,
       "in parentheses"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY) ARRAY(wf_u32, a, 1 / 0)\n" FUNCTIONS,
       "division by 0"},
      {SUM_RESULTS "#define STATE(FIELD, ARRAY) ARRAY(wf_u32, a, BINS - 5)\n" FUNCTIONS,
       "from 1 to 512"},
      {SUM_RESULTS "#define K K\n#define STATE(FIELD, ARRAY) ARRAY(wf_u32, a, K)\n" FUNCTIONS,
       "simpler"},
      {SUM_STATE SUM_RESULTS "#define PARAMS(FIELD) FIELD(wf_real, a)\n" FUNCTIONS,
       "found wf_real"},
      {SUM_STATE SUM_RESULTS "#define wf_exp exp\n" FUNCTIONS, "not warpfold's"},
      {SUM_STATE SUM_RESULTS FUNCTIONS "/*", "expected */"},
  };
  for (int i = 0; i < COUNT(cases); i++) FAILS(WF_COMPILE_ERROR, cases[i][1], create(cases[i][0]));
}

static void test_bad_uses(void) {
  wf_fold *other = NULL;
  REFUSED("source.text is NULL", wf_fold_create(&(wf_fold_source){0}, &other));
  REFUSED("inputs is 4", wf_fold_create(&(wf_fold_source){.text = "", .inputs = 4}, &other));
  REFUSED("C identifier", wf_fold_create(&(wf_fold_source){.text = "",
                                                           .constants = &(wf_constant){"a b", "1"},
                                                           .constant_count = 1},
                                         &other));

  wf_tensor input = TENSOR(NULL, WF_F64, 4);
  wf_result_info info = {0};
  OK(create("#define STATE(FIELD, ARRAY) ARRAY(wf_real, a, 300)\n" SUM_RESULTS FUNCTIONS));
  CHECK(query(WF_F32, WF_NO_DTYPE).state_bytes == 1200);
  REFUSED("takes 2400 bytes for f64",
          wf_query(device, WF_FOLD, &input, 1, 0, &(wf_options){.fold = fold}, &info));
  REFUSED("second is given, but mine takes 1 input",
          wf_query(device, WF_FOLD, &input, 1, 0, &(wf_options){.fold = fold, .second = &input},
                   &info));
  REFUSED("output has dtype i32",
          wf_reduce(device, WF_FOLD, &TENSOR(NULL, WF_F32, 4), 1, &SCALAR(NULL, WF_I32),
                    &(wf_options){.fold = fold}, NULL));
}

int main(int argc, char **argv) {
  open_device(1, argv);
  test_sizes_and_types();
  test_index_through_a_macro();
  test_bad_text();
  test_bad_uses();
  wf_fold_destroy(fold);
  close_device();
}
