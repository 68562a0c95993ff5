// One flat directory. An entry is named PROGRAM-COMPILER, and holds the code and then a digest of
// the name and the code.
#include "base/disk_cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/private_folder.h"
#include "base/process.h"

enum {
  DIGEST_CHARS = sizeof(wf_digest) - 1,
  COMPILER_CHARS = 16,
  NAME_CHARS = DIGEST_CHARS + 1 + COMPILER_CHARS,
  DRAFT_NAME_BYTES = NAME_CHARS + 64,
  DEFAULT_MEGABYTES = 512,
};

bool wf_disk_cache_is_off(void) {
  const char *chosen = wf_setting("WARPFOLD_CACHE");
  return chosen && strcmp(chosen, "off") == 0;
}

static bool find_folder(char path[WF_PATH_BYTES]) {
  const char *chosen = wf_setting("WARPFOLD_CACHE");
  if (!chosen && !wf_caches_root(path)) return false;
  size_t length = chosen ? 0 : strlen(path), room = WF_PATH_BYTES - length;
  return (size_t)snprintf(path + length, room, "%s", chosen ? chosen : "/warpfold") < room &&
         !wf_disk_cache_is_off();
}

static uint64_t size_limit(void) {
  const char *setting = wf_setting("WARPFOLD_CACHE_MB");
  char *end = NULL;
  long long megabytes = setting ? strtoll(setting, &end, 10) : 0;
  if (megabytes <= 0 || megabytes > INT_MAX || *end) megabytes = DEFAULT_MEGABYTES;
  return (uint64_t)megabytes << 20;
}

static wf_folder *open_folder(bool create) {
  char path[WF_PATH_BYTES];
  if (!find_folder(path)) return NULL;
  if (create) wf_folder_create(path);
  return wf_folder_open(path);
}

const char *wf_disk_cache_trouble(void) {
  char path[WF_PATH_BYTES];
  if (wf_disk_cache_is_off()) return NULL;
  if (!find_folder(path)) return "no kernel cache: set HOME or WARPFOLD_CACHE";
  switch (wf_folder_check(path)) {
  case WF_FOLDER_UNREACHABLE: return "the kernel cache's folder cannot be reached";
  case WF_FOLDER_IS_A_FILE: return "the kernel cache's path is not a folder";
  case WF_FOLDER_SHARED: return "the kernel cache is ignored: other users can write its folder";
  case WF_FOLDER_READ_ONLY: return "the kernel cache is read-only";
  default: return NULL;
  }
}

const char *wf_disk_cache_prepare(void) {
  wf_folder *folder = open_folder(true);
  if (folder) wf_folder_close(folder);
  const char *trouble = wf_disk_cache_trouble();
  return folder || trouble || wf_disk_cache_is_off() ? trouble
                                                     : "the kernel cache's folder cannot be made";
}

wf_disk_key wf_disk_key_of(const char *source, const char *setup, const char *compiler) {
  wf_hasher hasher = wf_hasher_start();
  wf_hasher_add(&hasher, setup, strlen(setup) + 1);
  wf_hasher_add(&hasher, source, strlen(source));
  wf_disk_key key = {.program = wf_hasher_finish(&hasher)};
  if (compiler) key.compiler = wf_digest_of(compiler, strlen(compiler));
  return key;
}

static void name_entry(const wf_disk_key *key, char name[NAME_CHARS + 1]) {
  snprintf(name, NAME_CHARS + 1, "%s-%.*s", key->program.hex, COMPILER_CHARS, key->compiler.hex);
}

static wf_digest seal(const char *name, const void *code, size_t size) {
  wf_hasher hasher = wf_hasher_start();
  wf_hasher_add(&hasher, name, NAME_CHARS);
  wf_hasher_add(&hasher, code, size);
  return wf_hasher_finish(&hasher);
}

static bool read_entry(wf_folder *folder, const char *name, wf_text *code) {
  bool sound = wf_folder_read(folder, name, size_limit(), code) && code->length > DIGEST_CHARS;
  if (sound) {
    code->length -= DIGEST_CHARS;
    char *stored = code->chars + code->length;
    sound = memcmp(stored, seal(name, code->chars, code->length).hex, DIGEST_CHARS) == 0;
    *stored = '\0';
  }
  if (!sound) wf_text_free(code);
  return sound;
}

bool wf_disk_cache_read(const wf_disk_key *key, wf_text *code) {
  wf_folder *folder = open_folder(false);
  if (!folder) return false;
  bool found = false;
  if (key->compiler.hex[0]) {
    char name[NAME_CHARS + 1];
    name_entry(key, name);
    found = read_entry(folder, name, code);
  } else {
    for (const char *name; !found && (name = wf_folder_next(folder));)
      found = strncmp(name, key->program.hex, DIGEST_CHARS) == 0 && strlen(name) == NAME_CHARS &&
              read_entry(folder, name, code);
  }
  wf_folder_close(folder);
  return found;
}

typedef struct {
  char name[DRAFT_NAME_BYTES];
  wf_file_status status;
} listed_file;

static int oldest_first(const void *left, const void *right) {
  int64_t a = ((const listed_file *)left)->status.used,
          b = ((const listed_file *)right)->status.used;
  return (a > b) - (a < b);
}

// An entry, or a draft that a killed process left. Other files in the directory are never touched.
static bool is_ours(const char *name) {
  static const char hex[] = "0123456789abcdef";
  return strspn(name, hex) == DIGEST_CHARS && name[DIGEST_CHARS] == '-' &&
         strspn(name + DIGEST_CHARS + 1, hex) == COMPILER_CHARS && strlen(name) < DRAFT_NAME_BYTES;
}

// Removes the files used longest ago until the rest hold at most `room` bytes.
static bool evict(wf_folder *folder, uint64_t room) {
  wf_text list = {0};
  uint64_t total = 0;
  for (const char *name; (name = wf_folder_next(folder));) {
    listed_file file = {0};
    if (!is_ours(name) || !wf_folder_stat(folder, name, &file.status)) continue;
    memcpy(file.name, name, strlen(name));
    wf_text_append(&list, (const char *)&file, sizeof file);
    total += file.status.bytes;
  }
  if (total > room && !list.failed) {
    listed_file *files = (void *)list.chars;
    size_t count = list.length / sizeof *files;
    qsort(files, count, sizeof *files, oldest_first);
    for (size_t i = 0; i < count && total > room; i++)
      if (wf_folder_delete(folder, files[i].name)) total -= files[i].status.bytes;
  }
  wf_text_free(&list);
  return total <= room;
}

static void publish(wf_folder *folder, const char *name, const wf_text *entry) {
  // Containers that share a cache share process ids too, hence the time.
  static atomic_uint drafts;
  char draft[DRAFT_NAME_BYTES];
  snprintf(draft, sizeof draft, "%s.%" PRId64 ".%" PRId64 ".%u", name, wf_process_id(),
           wf_nanoseconds(), drafts++);
  wf_folder_publish(folder, draft, name, entry);
}

void wf_disk_cache_write(const wf_disk_key *key, const void *code, size_t size) {
  uint64_t limit = size_limit();
  if (!key->compiler.hex[0] || size + DIGEST_CHARS > limit) return;
  wf_folder *folder = open_folder(true);
  if (!folder) return;
  char name[NAME_CHARS + 1];
  name_entry(key, name);
  wf_text entry = {0};
  wf_text_append(&entry, code, size);
  wf_text_append(&entry, seal(name, code, size).hex, DIGEST_CHARS);
  if (!entry.failed && evict(folder, limit - entry.length)) publish(folder, name, &entry);
  wf_text_free(&entry);
  wf_folder_close(folder);
}
