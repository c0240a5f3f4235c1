// Asynchronous copies and clusters, with mistakes that their arguments turn on. Only the first kernel is for sm_80.
#include "../programs/hopper.cuh"

__global__ void copy_async(const unsigned* in, unsigned* out, int waits) {
  __shared__ unsigned words[64];
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(shared_address(words + threadIdx.x)), "l"(in + threadIdx.x));
  if (waits) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = words[63 - threadIdx.x];
}

#if __CUDA_ARCH__ >= 900

/// Shows the 1,024 bytes of a box as they lie in shared memory.
__device__ void show(const CUtensorMap& map, int x, int y, unsigned expected_bytes, bool waits, unsigned* out) {
  __shared__ alignas(1024) unsigned words[256];
  __shared__ uint64_t barrier;
  const unsigned full = shared_address(&barrier);
  if (threadIdx.x == 0) {
    init_mbarrier(full, 1);
    arrive_expecting(full, expected_bytes);
    load_tile(shared_address(words), &map, x, y, full);
  }
  __syncthreads();
  if (waits) wait(full, 0);
  out[threadIdx.x] = words[threadIdx.x];
}

__global__ void show_tile(const __grid_constant__ CUtensorMap map, int x, int y, unsigned expected_bytes, int waits,
                          unsigned* out) {
  show(map, x, y, expected_bytes, waits, out);
}

/// A cluster gets its row of `in` by multicast, adds that up in its first block, and adds the row to `sums`. The
/// tickets and the rounding of the sums depend on the order in which blocks get there.
__global__ void share_rows(const __grid_constant__ CUtensorMap in, const __grid_constant__ CUtensorMap sums,
                           unsigned* totals, unsigned* tickets) {
  __shared__ alignas(128) float row[64];
  __shared__ unsigned total;
  __shared__ uint64_t barrier;
  const unsigned full = shared_address(&barrier), blocks = __clusterSizeInBlocks(), cluster = blockIdx.x / blocks;
  if (threadIdx.x == 0) {
    total = 0;
    init_mbarrier(full, 1);
    arrive_expecting(full, sizeof row);
  }
  sync_cluster();
  if (threadIdx.x == 0 && block_rank() == blocks - 1) {
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global" COMPLETE_TX
        ".multicast::cluster [%0], [%1, {0, %2}], [%3], %4;",
        "r"(shared_address(row)), "l"(&in), "r"(cluster), "r"(full), "h"(short((1 << blocks) - 1)));
  }
  wait(full, 0);
  auto* first_total = static_cast<unsigned*>(__cluster_map_shared_rank(&total, 0));
  tickets[blockIdx.x * 64 + threadIdx.x] = atomicAdd(first_total, unsigned(row[threadIdx.x]));
  if (threadIdx.x == 0) {
    PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {0, 0}], [%1];", "l"(&sums),
        "r"(shared_address(row)));
    await_stores();
  }
  sync_cluster();
  if (threadIdx.x == 0 && block_rank() == 0) totals[cluster] = total;
}

struct Job {
  int y;
  CUtensorMap map;
  unsigned* out;
};

__global__ void show_job(const __grid_constant__ Job job) { show(job.map, 0, job.y, 1024, true, job.out); }

/// In a pair of blocks, each thread adds 1 to both sums, and swaps its number into its own block's word.
__global__ void count_wide(unsigned long long* sums, unsigned long long* swapped, int synchronises) {
  __shared__ unsigned long long sum, word;
  if (threadIdx.x == 0) sum = word = 0;
  if (synchronises) sync_cluster();
  for (unsigned block = 0; block < 2; ++block) {
    atomicAdd(static_cast<unsigned long long*>(__cluster_map_shared_rank(&sum, block)), 1);
  }
  auto* generic = static_cast<unsigned long long*>(__cluster_map_shared_rank(&word, block_rank()));
  atomicAdd(swapped + blockIdx.x, atomicExch(generic, threadIdx.x + 1));
  sync_cluster();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum, swapped[blockIdx.x] += word;
}

/// Multiplies matrices of ones, 16 deep. The first warp is far ahead, and clears them once it has waited for that.
__global__ void multiply_and_clear(float* out, int waits) {
  __shared__ alignas(128) unsigned ones[32];
  if (threadIdx.x < 32) ones[threadIdx.x] = 0x3c003c00;
  fence_async();
  __syncthreads();
  for (const long long start = clock64(); threadIdx.x >= 32 && clock64() - start < 3000;) {
  }
  const uint64_t descriptor = shared_address(ones) / 16;  // with strides of 0
  float4 sums{};
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned;"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "l"(descriptor)
      : "memory");
  if (!waits && threadIdx.x == 0) ones[0] = 0;
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)::"memory");
  if (threadIdx.x < 32) ones[threadIdx.x] = 0;
  reinterpret_cast<float4*>(out)[threadIdx.x] = sums;
}

__device__ void write_rank(unsigned* out) { out[blockIdx.y * gridDim.x + blockIdx.x] = block_rank(); }

__global__ void any_cluster(unsigned* out) { write_rank(out); }
__global__ void __cluster_dims__(2, 2, 1) square_cluster(unsigned* out) { write_rank(out); }
__global__ void __cluster_dims__() some_cluster(unsigned* out) { write_rank(out); }
__global__ void __launch_bounds__(32, 1, 2) small_cluster(unsigned* out) { write_rank(out); }

#endif
