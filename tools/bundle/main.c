// Writes the bundle: a few C files and their headers, which build with no flag.
//
//   bundle ROOT OUT < LIST
//
// LIST has the path of each file under ROOT's src/ and include/, a line each. OUT/private/ must
// exist. The headers go there, flat, so that no include path is needed. The sources are joined,
// each as a *unit* whose macros end with it, and whose private names get a suffix where they clash.
#include <stdlib.h>
#include <string.h>

#include "bundle.h"

static const char *root, *out;
static list files, included; // all that there are, and the headers that private/ needs

static char *read_source(const char *path) { return read_file(JOIN(root, "/", path)); }
static bool exists(const char *path) { return holds(&files, path, strlen(path)); }

static bool ends_with(const char *path, const char *end) {
  return strlen(path) >= strlen(end) && strcmp(path + strlen(path) - strlen(end), end) == 0;
}

// ---- Includes ----

// src/cpu/isa.h becomes cpu-isa.h.
static char *flat_name(const char *path) {
  char *name = JOIN(strchr(path, '/') + 1);
  for (char *slash = name; (slash = strchr(slash, '/'));) *slash = '-';
  return name;
}

// The file that `includer` means by `name`, or NULL if it is not ours.
static char *resolve(const char *includer, const char *name) {
  char *folder = JOIN(includer);
  *strrchr(folder, '/') = '\0';
  const char *rest = name;
  for (; strncmp(rest, "../", 3) == 0 && strchr(folder, '/'); rest += 3)
    *strrchr(folder, '/') = '\0';
  char *places[] = {JOIN(folder, "/", rest), JOIN("src/", name), JOIN("include/", name)};
  for (int i = 0; i < 3; i++)
    if (exists(places[i])) return places[i];
  return NULL;
}

// Headers of the vector loops are templates, which each source reads under macros of its own.
static bool is_template(const char *path) {
  static const char *const plain[] = {"/declared.h", "/routines.h", "/microkernel.h",
                                      "/fold_block.h"};
  for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
    if (ends_with(path, plain[i])) return false;
  return strstr(path, "/vector/") != NULL;
}

// Appends `source`, which is that of `path`, for a file in private/ or else above it. Templates are
// written out in place; `seen` lists those that were.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the includes
static void add_source(text *to, const char *path, const char *source, bool is_private,
                       list *seen) {
  list lines = split_lines(source);
  for (int i = 0; i < lines.count; i++) {
    const char *line = lines.at[i];
    bool includes = strncmp(line, "#include ", 9) == 0, defines = strncmp(line, "#define ", 8) == 0;
    const char *open = includes || defines ? strpbrk(line, includes ? "\"<" : "\"") : NULL;
    size_t length = open ? strcspn(open + 1, "\">") : 0;
    char *target = open ? resolve(path, copy_of(open + 1, length)) : NULL;
    if (!target) {
      ADD(to, line, "\n");
    } else if (includes && is_template(target)) {
      char *contents = read_source(target);
      if (holds(seen, target, strlen(target)) && strstr(contents, "_H\n#define WF_")) continue;
      push(seen, target);
      add_source(to, target, contents, is_private, seen);
    } else {
      // A header in private/ includes the file that a macro names.
      bool is_public = strcmp(target, "include/warpfold.h") == 0, is_inside = is_private || defines;
      const char *folder = is_public ? (is_inside ? "../" : "") : is_inside ? "" : "private/";
      if (!is_public && !holds(&included, target, strlen(target))) push(&included, target);
      add(to, line, (size_t)(open - line));
      ADD(to, "\"", folder, flat_name(target), "\"", open + length + 2, "\n");
    }
  }
}

static void write_header(const char *path, const char *name) {
  text header = {0};
  add_source(&header, path, read_source(path), true, &(list){0});
  write_file(JOIN(out, "/private/", name), header.chars);
}

static void write_headers(void) {
  write_header("tools/bundle/begin.h", "begin.h");
  write_header("tools/bundle/end.h", "end.h");
  // The list grows meanwhile.
  for (int i = 0; i < included.count; i++) write_header(included.at[i], flat_name(included.at[i]));
  write_file(JOIN(out, "/warpfold.h"), read_source("include/warpfold.h"));
  write_file(JOIN(out, "/warpfold_config.h"), read_source("tools/bundle/warpfold_config.h"));
  write_file(JOIN(out, "/LICENSE"), read_source("LICENSE"));
}

// The table that cmake/embed.cmake writes for a build with CMake.
static void write_embedded(void) {
  list patterns = split_lines(read_source("src/embedded.txt"));
  text table = {0};
  ADD(&table, "#include \"base-embedded.h\"\n\n",
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n",
      "const wf_embedded_file wf_embedded_files[] = {\n#if WF_KEEPS_SOURCE\n");
  for (int i = 0; i < files.count; i++) {
    bool is_listed = false;
    for (int p = 0; p < patterns.count; p++) is_listed |= matches(patterns.at[p], files.at[i]);
    if (!is_listed) continue;
    ADD(&table, "{\"", strchr(files.at[i], '/') + 1, "\",\n\"");
    for (const char *at = read_source(files.at[i]); *at; at++) {
      if (strchr("\\\"", *at) || (at[0] == '?' && at[-1] == '?')) ADD(&table, "\\");
      *at == '\n' ? ADD(&table, "\\n\"\n\"") : add(&table, at, 1);
    }
    ADD(&table, "\"},\n");
  }
  ADD(&table, "#else\n{\"\", \"\"},\n#endif\n};\n",
      "const int wf_embedded_file_count = sizeof wf_embedded_files / sizeof *wf_embedded_files;\n");
  write_file(JOIN(out, "/private/embedded.h"), table.chars);
}

// ---- Units ----

typedef struct unit {
  const char *path, *condition;
  text source;
  list macros, names;
} unit;

typedef struct group {
  bool is_private;
  int count;
  unit units[512];
} group;

static unit *add_unit(group *g, const char *path, const char *source, const char *condition) {
  if (g->count == sizeof g->units / sizeof *g->units) die("too many sources, at", path);
  unit *u = &g->units[g->count++];
  *u = (unit){.path = path, .condition = condition};
  add_source(&u->source, path, source, g->is_private, &(list){0});
  u->macros = defined_macros(u->source.chars);
  if (is_template(path)) { // and so it may leave a fold's macros behind
    add_source(&u->source, path, "#include \"fold/forget.h\"\n", g->is_private, &(list){0});
    u->macros = defined_macros(JOIN(u->source.chars, read_source("src/cpu/vector/fold_block.h")));
  }
  u->names = private_names(u->source.chars);
  return u;
}

// Each source that matches, unless `taken` lists it already. `condition` is for #if, or NULL.
static void add_sources(group *g, list *taken, const char *pattern, const char *condition) {
  for (int i = 0; i < files.count; i++) {
    char *path = files.at[i];
    if (!ends_with(path, ".c") || !matches(pattern, path) || holds(taken, path, strlen(path)))
      continue;
    push(taken, path);
    add_unit(g, path, read_source(path), condition);
  }
}

// A unit for each file of ops/, which compiles it by including `header`.
static void add_folds(group *g, const char *header, const char *condition) {
  for (int i = 0; i < files.count; i++) {
    const char *path = files.at[i], *file = path + strlen("src/ops/");
    if (!matches("src/ops/*.h", path)) continue;
    unit *u =
        add_unit(g, path,
                 JOIN("#define WF_FOLD_NAME ", copy_of(file, strlen(file) - 2),
                      "\n#define WF_FOLD_FILE \"ops/", file, "\"\n#include \"", header, "\"\n"),
                 condition);
    u->macros =
        defined_macros(JOIN(u->source.chars, read_source(path), read_source(JOIN("src/", header)),
                            read_source("src/ops/table/open.h")));
  }
}

static char *join_units(const group *g) {
  text joined = {0};
  for (const unit *u = g->units; u < g->units + g->count; u++) {
    list clashing = {0};
    for (int i = 0; i < u->names.count; i++) {
      bool clashes = false;
      for (const unit *other = g->units; other < g->units + g->count; other++)
        clashes |= other != u && holds(&other->names, u->names.at[i], strlen(u->names.at[i]));
      if (clashes) push(&clashing, u->names.at[i]);
    }
    char suffix[16];
    snprintf(suffix, sizeof suffix, "_in%d", (int)(u - g->units));
    ADD(&joined, "\n// ======== ", u->path, " ========\n\n");
    if (u->condition) ADD(&joined, "#if ", u->condition, "\n");
    add_renamed(&joined, u->source.chars, &clashing, suffix);
    for (int i = 0; i < u->macros.count; i++) ADD(&joined, "#undef ", u->macros.at[i], "\n");
    if (u->condition) ADD(&joined, "#endif\n");
  }
  return joined.chars;
}

static void write_c_file(const char *name, const char *before, const char *body) {
  write_file(JOIN(out, "/", name, ".c"),
             JOIN("// Part of warpfold, under the Apache License 2.0. Made by `make bundle`.\n",
                  before, "#include \"private/begin.h\"\n", body, "#include \"private/end.h\"\n"));
}

// Loops for 64 bits stand apart, since their folds have the names of those for 32.
static void write_loops(list *taken) {
  static const char *const isas[][2] = {{"baseline", "0"}, {"avx2", "1"}, {"avx512", "2"}};
  static const char *const not_avx512 = "WF_ISA_LEVEL < 2";
  static group halves[2] = {{.is_private = true}, {.is_private = true}};
  add_sources(&halves[1], taken, "src/cpu/vector/*64.c", NULL);
  add_sources(&halves[1], taken, "src/cpu/exact/vector/*64.c", not_avx512);
  add_folds(&halves[1], "cpu/folds/instances.h", not_avx512);
  add_sources(&halves[0], taken, "src/cpu/vector/", NULL);
  add_sources(&halves[0], taken, "src/cpu/exact/vector/", not_avx512);
  for (int half = 0; half < 2; half++) {
    const char *number = half ? "2" : "1";
    write_file(JOIN(out, "/private/loops_", number, ".h"), join_units(&halves[half]));
    for (int i = 0; i < 3; i++)
      write_c_file(JOIN("warpfold_", isas[i][0], "_", number),
                   JOIN("#define WF_ISA ", isas[i][0], "\n#define WF_ISA_LEVEL ", isas[i][1], "\n"),
                   JOIN("#if WF_HAS_LOOPS\n#include \"private/loops_", number, ".h\"\n#endif\n"));
  }
}

static int by_name(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

int main(int argc, char **argv) {
  if (argc != 3) die("usage:", "bundle ROOT OUT < LIST");
  root = argv[1], out = argv[2];
  for (char line[1024]; fgets(line, sizeof line, stdin);)
    push(&files, copy_of(line, strcspn(line, "\r\n")));
  if (!exists("include/warpfold.h")) die("the list of files lacks", "include/warpfold.h");
  qsort(files.at, (size_t)files.count, sizeof *files.at, by_name);

  list taken = {0};
  write_loops(&taken);

  // The system's headers have macros, such as `min`, that would spoil the other sources.
  static group system, core;
  add_sources(&system, &taken, "src/base/posix/", "!defined(_WIN32)");
  add_sources(&system, &taken, "src/base/windows/", "defined(_WIN32)");
  write_c_file("warpfold_system", "", join_units(&system));

  add_sources(&core, &taken, "src/cpu/", "WF_KEEPS_BACKEND(cpu)");
  add_sources(&core, &taken, "src/gpu/cuda/", "WF_KEEPS_BACKEND(cuda)");
  add_sources(&core, &taken, "src/gpu/metal/", "WF_KEEPS_BACKEND(metal)");
  add_sources(&core, &taken, "src/gpu/opencl/", "WF_KEEPS_BACKEND(opencl)");
  add_sources(&core, &taken, "src/gpu/drivers.c", NULL);
  add_sources(&core, &taken, "src/gpu/", "WF_KEEPS_GPU");
  // This one comes last, since it takes back the header's macros.
  char last[] = "src/api/release_1_0.c";
  push(&taken, last);
  add_sources(&core, &taken, "src/", NULL);
  add_unit(&core, last, read_source(last), NULL);
  add_folds(&core, "ops/table/describe.h", NULL);
  write_c_file("warpfold", "", JOIN(join_units(&core), "\n#include \"private/embedded.h\"\n"));
  write_embedded();
  write_headers();
  return EXIT_SUCCESS;
}
