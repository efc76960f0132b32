#if FIND_MODE
// experiments
DEVICE uint4 ld_na(const uint4* p) { uint4 g;
#ifdef NOALLOC
  asm("ld.global.nc.L1::no_allocate.L2::64B.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(g.x), "=r"(g.y), "=r"(g.z), "=r"(g.w) : "l"(p)); return g;
#else
  return load_bucket_part(p);
#endif
}
DEVICE int m4(uint4 g, u32 k) { return g.x == k ? 1 : g.y == k ? 2 : g.z == k ? 3 : g.w == k ? 4 : 0; }
DEVICE void find_x(const FindArguments& a) {
  constexpr int U = FIND_U;
  const Table& t = a.table;
  const u32* keys = (const u32*)a.queries.keys; u32* out = (u32*)a.out;
  const uint4* mem = (const uint4*)t.main.memory;
  Share s = share_of_thread(a.queries);
  u32 next[U];
  UNROLL for (int u = 0; u < U; u++) next[u] = s.first + u * s.step < s.end ? __ldcs(keys + s.first + u * s.step) : 0;
#if FIND_MODE >= 4
  __shared__ u32 retry_key[8][32 * U + 32], retry_row[8][32 * U + 32];
  u32 *rk = retry_key[warp_index()], *rr = retry_row[warp_index()], retries = 0;
  auto drain = [&](u32 i) { u32 k = rk[i]; auto l = locate_after<u32, u32>(t, k, t.home_bucket(hash_of(k, t.seed))); __stcs(out + rr[i], l.bucket ? __ldg(&l.bucket->value(l.slot)) : u32(a.missing)); };
#endif
  for (u32 row = s.first; __any_sync(~0u, row < s.end); row += U * s.step) {
    u32 key[U], at[U], ans[U]; bool open[U]; int slot[U];
    UNROLL for (int u = 0; u < U; u++) {
      key[u] = next[u]; open[u] = row + u * s.step < s.end; ans[u] = a.missing;
      if (row + (U + u) * s.step < s.end) next[u] = __ldcs(keys + row + (U + u) * s.step);
      at[u] = open[u] ? first_bucket(t, key[u], hash_of(key[u], t.seed)) : t.main.buckets;
    }
    auto probe = [&] {
#if FIND_MODE == 1 || FIND_MODE == 4
      uint4 g[U][2];
      UNROLL for (int u = 0; u < U; u++) if (open[u]) { g[u][0] = load_bucket_part(mem + u64(at[u]) * 4); g[u][1] = load_bucket_part(mem + u64(at[u]) * 4 + 1); }
      UNROLL for (int u = 0; u < U; u++) { u32 k = stored_key(key[u]); int lo = m4(g[u][0], k), hi = m4(g[u][1], k); slot[u] = lo ? lo : hi ? hi + 4 : 0; }
#else
      uint4 g[U][2]; u32 odd = threadIdx.x & 1;
      UNROLL for (int u = 0; u < U; u++) {
        u32 mine = open[u] ? at[u] : ~0u, other = __shfl_xor_sync(~0u, mine, 1), b0 = odd ? other : mine, b1 = odd ? mine : other;
        if (b0 != ~0u) g[u][0] = ld_na(mem + u64(b0) * 4 + odd);
        if (b1 != ~0u) g[u][1] = ld_na(mem + u64(b1) * 4 + odd);
      }
      UNROLL for (int u = 0; u < U; u++) {
        u32 k = stored_key(key[u]), o = __shfl_xor_sync(~0u, k, 1);
        int s0 = m4(g[u][0], odd ? o : k), s1 = m4(g[u][1], odd ? k : o);
        int own = odd ? s1 : s0, got = __shfl_xor_sync(~0u, odd ? s0 : s1, 1);
        slot[u] = own ? own + odd * 4 : got ? got + 4 - odd * 4 : 0;
      }
#endif
      UNROLL for (int u = 0; u < U; u++) if (open[u] && slot[u]) { ans[u] = __ldg((const u32*)(mem + u64(at[u]) * 4) + 7 + slot[u]); open[u] = false; }
      u32 mk[U];
      UNROLL for (int u = 0; u < U; u++) mk[u] = open[u] && key[u] != ~0u ? __ldg(t.main.marks + at[u] / 32) : 0;
      UNROLL for (int u = 0; u < U; u++) open[u] = mk[u] >> at[u] % 32 & 1;
    };
#if FIND_MODE >= 4
    probe();
    UNROLL for (int u = 0; u < U; u++) {
      u32 b = __ballot_sync(~0u, open[u]);
      if (open[u]) { u32 i = retries + __popc(b & lanes_below()); rk[i] = key[u]; rr[i] = row + u * s.step; }
      else if (row + u * s.step < s.end) __stcs(out + row + u * s.step, ans[u]);
      retries += __popc(b);
    }
    __syncwarp();
    while (retries >= 32) { retries -= 32; drain(retries + lane_index()); }
    __syncwarp();
#else
    for (u32 c = 1;; c++) {
      probe();
      bool any = false;
      UNROLL for (int u = 0; u < U; u++) any |= open[u];
      if (!__any_sync(~0u, any)) break;
      if (c == t.choices) { UNROLL for (int u = 0; u < U; u++) if (open[u]) { auto l = locate_in_stash<u32, u32>(t, key[u], hash_of(key[u], t.seed)); if (l.bucket) ans[u] = l.bucket->value(l.slot); } break; }
      UNROLL for (int u = 0; u < U; u++) at[u] = t.next_bucket(at[u], hash_of(key[u], t.seed));
    }
    UNROLL for (int u = 0; u < U; u++) if (row + u * s.step < s.end) __stcs(out + row + u * s.step, ans[u]);
#endif
  }
#if FIND_MODE >= 4
  if (lane_index() < retries) drain(lane_index());
#endif
}
#endif
