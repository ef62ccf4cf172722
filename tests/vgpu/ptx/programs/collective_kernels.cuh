#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_awbarrier_primitives.h>

#include "lane.cuh"

constexpr u32 kAll = ~0U;

KERNEL(shuffles) {
  const u32 x = t.word(0), pick = t.word(1);
  t.put(__shfl_sync(kAll, x, pick), __shfl_sync(kAll, x, 11, 8), __shfl_up_sync(kAll, x, 3),
        __shfl_up_sync(kAll, x, 2, 4));
  t.put(__shfl_down_sync(kAll, x, pick % 32), __shfl_down_sync(kAll, x, 5, 16),
        __shfl_xor_sync(kAll, x, 9, 8));
  t.put(__shfl_xor_sync(kAll, t.wide(0), 21));
}

KERNEL(votes) {
  const u32 x = t.word(0), few = x % 4;
  t.put(__ballot_sync(kAll, x & 4), __any_sync(kAll, x == 0), __all_sync(kAll, x != 1),
        __uni_sync(kAll, x == 2));
  int alike;
  t.put(__match_any_sync(kAll, few), __match_any_sync(kAll, u64{few} << 40),
        __match_all_sync(kAll, x == 1, &alike));
  const u32 odd = __ballot_sync(kAll, x & 1);
  t.put(alike, x & 1 ? __ballot_sync(odd, x & 2) : __any_sync(~odd, x == 0));
}

KERNEL(warp_reductions) {
  const u32 x = t.word(0), peers = __match_any_sync(kAll, t.word(1) % 3);
  t.put(__reduce_add_sync(kAll, x), __reduce_min_sync(kAll, int(x)), __reduce_max_sync(peers, x));
  t.put(__reduce_and_sync(peers, x | 0xFF00), __reduce_or_sync(peers, x & 0x111),
        __reduce_xor_sync(kAll, x));
}

/// The halves of a warp meet at different instructions.
KERNEL(meeting_in_branches) {
  __shared__ u32 board[kBlockThreads];
  u32 received;
  if (threadIdx.x % 2 == 0) {
    board[threadIdx.x] = t.word(0);
    __syncwarp();
    asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;"
                 : "=r"(received)
                 : "r"(board[threadIdx.x + 1]));
  } else {
    board[threadIdx.x] = t.word(1) / (t.word(2) | 1);
    __syncwarp();
    asm volatile("shfl.sync.bfly.b32 %0, %1, 3, 31, 0xffffffff;"
                 : "=r"(received)
                 : "r"(~board[threadIdx.x - 1]));
  }
  t.put(received);
}

KERNEL(block_reduction) {
  __shared__ float partial[kBlockThreads];
  partial[threadIdx.x] = t.tame(0);
  for (u32 half = blockDim.x / 2; half >= 32; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  float sum = partial[threadIdx.x];
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(kAll, sum, gap);
  t.put(sum);
}

KERNEL(barrier_votes) {
  const u32 x = t.word(0);
  t.put(__syncthreads_count(x & 1), __syncthreads_and(x != 0), __syncthreads_or(x == 1),
        __syncthreads_and(x != 0xABCDEF));
}

KERNEL(producer_and_consumer) {
  __shared__ u32 slots[128];
  u32 sum = 0;
  for (int round = 0; round < kInputs; ++round) {
    if (threadIdx.x >= 128) {
      slots[threadIdx.x - 128] = t.word(round);
      asm volatile("bar.arrive 1, 256; bar.sync 2, 256;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 256;" ::: "memory");
      sum = sum * 3 + slots[127 - threadIdx.x];
      asm volatile("bar.arrive 2, 256;" ::: "memory");
    }
  }
  t.put(sum);
}

KERNEL(cooperative_tiles) {
  namespace cg = cooperative_groups;
  const auto block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  const u32 x = t.word(0);
  t.put(cg::reduce(tile, x, cg::plus<u32>()), cg::inclusive_scan(tile, x), tile.shfl(x, 3),
        tile.meta_group_rank());
  const auto warp = cg::tiled_partition<32>(block);
  const auto alike = cg::labeled_partition(warp, x % 3);
  t.put(alike.size(), alike.thread_rank(), cg::reduce(alike, x, cg::greater<u32>()),
        cg::reduce(warp, t.tame(0), cg::plus<float>()));
}

KERNEL(tiles_wider_than_a_warp) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  t.put(cg::reduce(tile, t.word(0), cg::plus<u32>()));
  t.put(tile.shfl(t.word(1), 77));
  t.put(cg::exclusive_scan(tile, t.word(2)));
}

KERNEL(arrive_and_wait) {
  __shared__ __mbarrier_t barrier;
  __shared__ u32 board[kBlockThreads];
  if (threadIdx.x == 0) __mbarrier_init(&barrier, kBlockThreads);
  __syncthreads();
  const auto meet = [&] {
    const auto token = __mbarrier_arrive(&barrier);
    for (const s64 limit = clock64() + 20'000'000;
         !__mbarrier_test_wait(&barrier, token) && clock64() < limit;) {
    }
  };
  for (int round = 0; round < kInputs; ++round) {
    for (u32 turn = 0; turn < threadIdx.x / 64; ++turn) __nanosleep(100);
    board[threadIdx.x] = t.word(round);
    meet();
    t.put(board[kBlockThreads - 1 - threadIdx.x]);
    meet();
  }
}

KERNEL(grid_barrier) {
  const auto grid = cooperative_groups::this_grid();
  u32 value = t.word(0);
  for (int round = 0; round < 3; ++round) {
    t.out->scratch[t.id()] = value;
    grid.sync();
    value += t.out->scratch[(t.id() + 300) % kThreads];
    grid.sync();
  }
  t.put(value);
}
