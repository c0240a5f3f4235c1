// Reads that the SMs of a GPC share, and the requests that cp.async makes.
#include <cooperative_groups.h>

#include "probe.cuh"

constexpr int kLaps = 32;

/// `Readers` blocks of a cluster read the same lines from the L2, each `Skew` cycles after the one before.
template <int Readers, int Skew>
__global__ void __cluster_dims__(8, 1, 1) shared_lines(int* lines) {
  const auto cluster = cooperative_groups::this_cluster();
  int sum = 0;
  if (cluster.block_rank() == 0) {
    for (int lap = 0; lap < kLaps; ++lap) sum += __ldcg(lines + lap * 1024 + threadIdx.x);
  }
  for (int lap = 0; lap < kLaps; ++lap) {
    keep(sum, lines);
    cluster.sync();
    if (cluster.block_rank() >= Readers) continue;
    if (Skew > 0) pause(Skew * cluster.block_rank());
    sum += __ldcg(lines + lap * 1024 + threadIdx.x);
  }
  keep(sum, lines);
}

/// Rows of `Chunks` times 16 bytes, `Pitch` bytes apart from `Offset` on, go to rows that are `Padding` chunks longer.
template <int Chunks, int Pitch, int Offset, int Padding>
__global__ void copy_rows(const char* rows) {
  __shared__ __align__(1024) int4 tiles[16][128];
  const int row = threadIdx.x / Chunks;
  const int chunk = threadIdx.x % Chunks;
  for (int lap = 0; lap < 64; ++lap) {
    const auto to = unsigned(__cvta_generic_to_shared(tiles[lap % 16] + row * (Chunks + Padding) + chunk));
    const char* from = rows + Offset + size_t(lap * 32 + row) * Pitch + 16 * chunk;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; cp.async.wait_group 8;" ::"r"(to),
                 "l"(from));
  }
  asm volatile("cp.async.wait_all;");
}

int main() {
  int* lines = zeros<int>(1 << 20);
  shared_lines<2, 0><<<8, 256>>>(lines);
  shared_lines<8, 0><<<8, 256>>>(lines);
  shared_lines<2, 200><<<8, 256>>>(lines);
  const char* rows = zeros<char>(4 << 20);
  copy_rows<8, 1024, 0, 0><<<1, 32>>>(rows);
  copy_rows<8, 1024, 0, 1><<<1, 32>>>(rows);
  copy_rows<8, 1040, 0, 0><<<1, 32>>>(rows);
  copy_rows<8, 1040, 0, 1><<<1, 32>>>(rows);
  copy_rows<8, 1024, 16, 0><<<1, 32>>>(rows);
  copy_rows<4, 1024, 0, 1><<<1, 32>>>(rows);
  copy_rows<2, 1024, 0, 1><<<1, 32>>>(rows);
  return finish();
}
