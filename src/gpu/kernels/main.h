// The kernel's entry. It follows a skeleton, which defines wf_do_item.

#define WF_BIND(name, slot) context.buffer[slot] = name;

WF_KERNEL(WF_THREADS, WF_MIN_BLOCKS)
void wf_main(WF_KERNEL_ARGUMENTS(wf_kernel_arguments, arguments) WF_BUFFERS(WF_KERNEL_BUFFER)
                 WF_GROUP_PARAMETERS) {
  WF_SHARED_ARRAY(wf_u32, scratch, WF_SCRATCH_WORDS);
  wf_context context;
  wf_context_ptr c = &context;
#if WF_TILE_BYTES
  WF_SHARED_ARRAY(wf_u8, tile, WF_TILE_BYTES + (WF_SEGMENTED && WF_STAGED ? WF_TILE_BYTES / 8 : 0));
  context.tile = tile;
#endif
#if WF_EXCHANGE_SLOTS
  WF_SHARED_ARRAY(wf_u32, exchange, WF_EXCHANGE_WORDS);
  context.exchange = exchange;
#endif
  context.g = WF_GROUP(scratch);
  context.g.threads = WF_THREADS;
  context.a = arguments;
#ifdef WF_BAKED_AXES
  wf_walk_axes axes = {{WF_BAKED_AXES}};
  context.axes = axes;
#else
  context.axes = arguments.axes;
#endif
  WF_BUFFERS(WF_BIND)
#ifdef WF_BOUND_SLOT
#define WF_REBIND(name, slot)                        \
  WF_UNROLL                                          \
  for (int earlier = 0; earlier < (slot); earlier++) \
    if (WF_BOUND_SLOT(arguments, slot) == earlier) context.buffer[slot] = context.buffer[earlier];
  WF_BUFFERS(WF_REBIND)
#endif

#if WF_CLUSTERED
  wf_cluster_arrive_relaxed();
#endif
  if (c->a.layout.releases_early) wf_release_dependents();
  wf_await_inputs();
#if WF_IS_FALLBACK
  if (*wf_flagged_run(c) != c->a.layout.run_id) return;
#endif
#if WF_LOOPS
  WF_NO_UNROLL
  for (wf_count item_id = c->g.block; item_id < (wf_count)c->a.layout.items;
       item_id += (wf_count)c->a.layout.blocks) {
    wf_do_item(c, item_id);
    wf_barrier(c->g);
  }
#else
  wf_do_item(c, c->g.block);
#endif
}
