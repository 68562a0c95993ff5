// Reads and writes `size` bytes in the address space WF_SPACE, in accesses of `alignment` bytes:
// the size itself or half of it, and at most 8.

WF_FN wf_pack WF_SPACE_NAME(read)(const WF_SPACE wf_u8 *from, wf_u32 size, wf_u32 alignment) {
  if (alignment == 1) return wf_pack_of(*from, 0);
  if (alignment == 2) return wf_pack_of(*(const WF_SPACE wf_u16 *)from, 0);
  if (alignment == 4) {
    const WF_SPACE wf_u32 *words = (const WF_SPACE wf_u32 *)from;
    return wf_pack_of(wf_join_words(words[0], size == 8 ? words[1] : 0), 0);
  }
  const WF_SPACE wf_u64 *longs = (const WF_SPACE wf_u64 *)from;
  return wf_pack_of(longs[0], size == 16 ? longs[1] : 0);
}

WF_FN void WF_SPACE_NAME(write)(WF_SPACE wf_u8 *to, wf_u32 size, wf_u32 alignment, wf_pack pack) {
  if (alignment == 1) *to = (wf_u8)pack.word[0];
  if (alignment == 2) *(WF_SPACE wf_u16 *)to = (wf_u16)pack.word[0];
  if (alignment == 4) *(WF_SPACE wf_u32 *)to = pack.word[0];
  if (alignment == 4 && size == 8) *(WF_SPACE wf_u32 *)(to + 4) = pack.word[1];
  if (alignment == 8) *(WF_SPACE wf_u64 *)to = wf_pack_long(pack, 0);
  if (alignment == 8 && size == 16) *(WF_SPACE wf_u64 *)(to + 8) = wf_pack_long(pack, 1);
}

#undef WF_SPACE
#undef WF_SPACE_NAME
