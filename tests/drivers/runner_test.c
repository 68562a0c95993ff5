// The host runner must catch the faults that it is trusted to catch.
#include "runner.h"

#include "harness.h"

#define WF_HOST_RUNNER 1
#include <warpfold/dialect.h>

static int wrong;

// Each thread reads what a thread of the next warp wrote.
static void pass_on(void *has_barrier) {
  WF_SHARED_ARRAY(wf_u32, words, 64);
  wf_group g = WF_GROUP(words);
  words[g.thread_id] = g.block;
  if (has_barrier) wf_barrier(g);
  wrong += g.thread_id < 32 && words[g.thread_id + 32] != g.block;
}

static void rotate_cluster(void *last_barrier) {
  WF_SHARED_ARRAY(wf_u32, word, 1);
  *word = wf_runner_block();
  wf_cluster_barrier();
  wf_u32 peer = (wf_cluster_rank() + 1) % 16;
  wrong += *(wf_u32 *)wf_runner_peer(word, peer) != wf_runner_block() / 16 * 16 + peer;
  if (last_barrier) wf_cluster_barrier();
}

static void sum_lanes(void *unused) {
  wf_u32 lanes = wf_runner_thread() < 32 ? 32 : 5;
  wrong += wf_redux(WF_REDUX_SUM, 1) != lanes;
  if (lanes == 5) wrong += wf_shuffle_word(wf_runner_thread(), 2) != 34;
}

static void skip_barrier(void *unused) {
  if (wf_runner_thread() != 7) wf_runner_barrier();
}

static bool reports(const char *fault, const char *words) { return fault && strstr(fault, words); }

int main(void) {
  int yes, orders_that_show_race = 0;
  for (int reversed = 0; reversed < 2; reversed++) {
    wf_runner_grid blocks = {3, 64, 1, 256, .reversed = reversed},
                   clusters = {32, 40, 16, .reversed = reversed};
    wrong = 0;
    CHECK(reports(wf_runner_run(&blocks, skip_barrier, NULL), "deadlock"));
    CHECK(!wf_runner_run(&blocks, pass_on, &yes));
    CHECK(!wf_runner_run(&clusters, rotate_cluster, &yes));
    CHECK(!wf_runner_run(&(wf_runner_grid){2, 37, .reversed = reversed}, sum_lanes, NULL));
    CHECK(reports(wf_runner_run(&clusters, rotate_cluster, NULL), "has ended"));
    CHECK(wrong == 0);
    CHECK(!wf_runner_run(&blocks, pass_on, NULL));
    orders_that_show_race += wrong > 0;
    blocks.shared_bytes--;
    CHECK(reports(wf_runner_run(&blocks, pass_on, &yes), "block memory"));
  }
  CHECK(orders_that_show_race == 1);
  return 0;
}
