// Which cluster launches run, and what a cluster's blocks do together. An argument names a fault to commit.
#include <cooperative_groups.h>

#include <string>
#include <vector>

#include "check.cuh"
#include "hopper.cuh"

namespace cg = cooperative_groups;

constexpr int kWords = 1 << 14;

__global__ void identify(unsigned* out) {
  const cg::cluster_group cluster = cg::this_cluster();
  const cg::grid_group grid = cg::this_grid();
  const dim3 inside = cluster.block_index(), size = cluster.dim_blocks(), at = grid.cluster_index();
  unsigned is_explicit;
  asm("{.reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p;}" : "=r"(is_explicit));
  __shared__ int mine;
  const unsigned facts[] = {cluster.block_rank(),
                            cluster.num_blocks(),
                            inside.x,
                            inside.y,
                            inside.z,
                            size.x,
                            size.y,
                            size.z,
                            at.x,
                            at.y,
                            at.z,
                            unsigned(grid.num_clusters()),
                            is_explicit,
                            cluster.query_shared_rank(&mine),
                            shared_address(&mine)};
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  cluster.sync();
  if (threadIdx.x == 0) memcpy(out + block * 16, facts, sizeof facts);
}

__global__ void __cluster_dims__(2, 2, 1) fixed(unsigned* out) {
  out[blockIdx.y * gridDim.x + blockIdx.x] = block_rank();
}
__global__ void __cluster_dims__() needs_size(unsigned* out) { out[blockIdx.x] = block_rank(); }
__global__ void __launch_bounds__(128, 1, 4) bounded(unsigned* out) { out[blockIdx.x] = block_rank(); }
__global__ void plain(unsigned* out) { out[blockIdx.x] = block_rank(); }

/// Loads, stores and atomics in other blocks' shared memory.
__global__ void exchange(unsigned* out) {
  __shared__ unsigned counts[64];
  __shared__ uint4 wide[64];
  __shared__ float sum;
  __shared__ unsigned long long most;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned blocks = cluster.num_blocks(), t = threadIdx.x, next = (cluster.block_rank() + 1) % blocks;
  counts[t] = sum = most = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(counts + t * 7 % 16, t % blocks), t + blockIdx.x);
  atomicAdd(cluster.map_shared_rank(&sum, 0), float(t));
  atomicMax(cluster.map_shared_rank(&most, next), (1ULL << 32) * blockIdx.x + t);
  *cluster.map_shared_rank(wide + t, next) = {t, blockIdx.x, 7, t * t};
  cluster.sync();
  const uint4 seen = *cluster.map_shared_rank(wide + 63 - t, t % blocks);
  out[blockIdx.x * 64 + t] = counts[t] + 3 * seen.x + 1000 * seen.y + seen.w + unsigned(sum) + unsigned(most >> 20);
  cluster.sync();
}

/// A warp that has exited no longer counts at the cluster's barrier.
__global__ void leave_early(unsigned* out) {
  if (threadIdx.x >= 32 || block_rank() == 1) return;
  sync_cluster();
  sync_cluster();
  out[blockIdx.x] = 5;
}

/// Every asynchronous way into another block.
__global__ void send(const __grid_constant__ CUtensorMap map, const unsigned* in, unsigned* out) {
  __shared__ alignas(128) unsigned data[8][64];
  __shared__ uint64_t barriers[2];
  const unsigned t = threadIdx.x, rank = block_rank(), next = (rank + 1) % 4;
  const unsigned full = shared_address(barriers), done = full + 8;
  const auto row = [&](int index) { return shared_address(data[index]); };
  for (int i = 0; i < 8; ++i) data[i][t] = blockIdx.x * 1000 + i * 64 + t;
  if (t == 0) init_mbarrier(full, 1), init_mbarrier(done, 4);
  fence_async();
  sync_cluster();
  if (t == 0) {
    arrive_expecting(full, 256 * (rank == 2 ? 5 : 6));
    if (rank == 2) {
      PTX("cp.async.bulk.shared::cluster.global" COMPLETE_TX ".multicast::cluster [%0], [%1], 256, [%2], %3;",
          "r"(row(0)), "l"(in + blockIdx.x * 64), "r"(full), "h"(short{0b1011}));
    }
    if (rank < 2) {
      PTX("cp.async.bulk.tensor.2d.shared::cluster.global" COMPLETE_TX
          ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;",
          "r"(row(1) + 128 * rank), "l"(&map), "r"(16), "r"(blockIdx.x), "r"(full), "h"(short{0b1111}));
    }
    PTX("cp.async.bulk.shared::cluster.shared::cta" COMPLETE_TX " [%0], [%1], 256, [%2];", "r"(in_block(row(2), next)),
        "r"(row(7)), "r"(in_block(full, next)));
    PTX("cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETE_TX ".add.u32 [%0], [%1], 256, [%2];",
        "r"(in_block(row(3), next)), "r"(row(7)), "r"(in_block(full, next)));
  }
  if (t < 16) {
    PTX("st.async.weak.shared::cluster" COMPLETE_TX ".v4.b32 [%0], {%1, %2, %1, %2}, [%3];",
        "r"(in_block(row(4) + 16 * t, next)), "r"(t), "r"(rank), "r"(in_block(full, next)));
  }
  PTX("red.async.relaxed.cluster.shared::cluster" COMPLETE_TX ".max.u32 [%0], %1, [%2];",
      "r"(in_block(row(5) + 4 * t, next)), "r"(t * 150), "r"(in_block(full, next)));
  wait(full, 0);
  for (int i = 0; i < 8; ++i) out[(blockIdx.x * 8 + i) * 64 + t] = data[i][t];
  __syncthreads();
  if (t < 4) arrive(in_block(done, t));
  wait(done, 0);
  sync_cluster();
}

#define REDUCE(row, kind)                                                                                  \
  PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." kind " [%0], [%1], 256;", "l"(out + 64 * row), \
      "r"(shared_address(data)))

__global__ void reduce_rows(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned data[64];
  data[threadIdx.x] = in[threadIdx.x + 1024] >> (threadIdx.x % 4 == 0 ? 9 : 0);
  for (int row = 0; row < 16; ++row)
    out[64 * row + threadIdx.x] = in[64 * row + threadIdx.x] >> (threadIdx.x % 8 == 0 ? 9 : 0);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  PTX("cp.async.bulk.prefetch.L2.global [%0], 256;", "l"(in));
  REDUCE(0, "add.u32");
  REDUCE(1, "add.u64");
  REDUCE(2, "add.f32");
  REDUCE(3, "add.f64");
  REDUCE(4, "add.noftz.f16");
  REDUCE(5, "add.noftz.bf16");
  REDUCE(6, "min.f16");
  REDUCE(7, "max.bf16");
  REDUCE(8, "min.s64");
  REDUCE(9, "max.s32");
  REDUCE(10, "inc.u32");
  REDUCE(11, "dec.u32");
  REDUCE(12, "and.b64");
  REDUCE(13, "or.b32");
  REDUCE(14, "xor.b32");
  bulk_store(out + 64 * 15 + 4, shared_address(data + 8), 208);
  await_stores();
}

__global__ void reach_out(unsigned* out, unsigned rank, bool after_exit) {
  __shared__ unsigned mine;
  mine = 1;
  sync_cluster();
  if (after_exit && block_rank() == 1) return;
  for (const long long start = clock64(); after_exit && clock64() - start < 20000;) {
  }
  *out = *static_cast<volatile unsigned*>(cg::this_cluster().map_shared_rank(&mine, rank));
  if (!after_exit) sync_cluster();
}

__global__ void copy_oddly(const unsigned* in, unsigned offset, unsigned bytes) {
  __shared__ alignas(16) unsigned data[64];
  __shared__ uint64_t barrier;
  init_mbarrier(shared_address(&barrier), 1);
  arrive_expecting(shared_address(&barrier), bytes);
  bulk_load(shared_address(data), in + offset, bytes, shared_address(&barrier));
  wait(shared_address(&barrier), 0);
}

template <class Kernel>
void show_attributes(Kernel kernel) {
  cudaFuncAttributes a;
  CHECK(cudaFuncGetAttributes(&a, kernel));
  printf("  must be set %d, size %d %d %d, policy %d, large %d\n", a.clusterDimMustBeSet, a.requiredClusterWidth,
         a.requiredClusterHeight, a.requiredClusterDepth, a.clusterSchedulingPolicyPreference,
         a.nonPortableClusterSizeAllowed);
}

/// How many clusters fit depends on which of a card's SMs are disabled, so only whether any does is printed.
template <class Kernel>
void show_occupancy(Kernel kernel, unsigned grid, unsigned cluster, unsigned threads = 128, size_t shared = 0) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{dim3(grid, 2), threads, shared, nullptr, &attribute, cluster == 0 ? 0U : 1U};
  int clusters = -1, largest = -1;
  const cudaError_t active = cudaOccupancyMaxActiveClusters(&clusters, kernel, &config);
  const cudaError_t potential = cudaOccupancyMaxPotentialClusterSize(&largest, kernel, &config);
  cudaGetLastError();
  printf("  grid %u, cluster %u, %u threads, %zu bytes: %s %d, %s %d\n", grid, cluster, threads, shared,
         cudaGetErrorName(active), std::min(clusters, 1), cudaGetErrorName(potential), largest);
}

int main(int count, char** words) {
  std::vector<unsigned> host(kWords);
  unsigned *in, *out, state = 1;
  for (unsigned& word : host) word = next_random(state) * 40503U;
  CHECK(cudaMalloc(&in, 4 * kWords));
  CHECK(cudaMalloc(&out, 4 * kWords));
  CHECK(cudaMemcpy(in, host.data(), 4 * kWords, cudaMemcpyHostToDevice));
  if (count > 1) {
    const std::string fault = words[1];
    if (fault == "no_such_block") launch_clusters(reach_out, 2, 1, 2, 0, out, 2U, false);
    if (fault == "exited_block") launch_clusters(reach_out, 2, 1, 2, 0, out, 1U, true);
    if (fault == "unaligned_copy") copy_oddly<<<1, 1>>>(in, 1, 64);
    SHOW(cudaDeviceSynchronize());
    return 0;
  }
  CHECK(cudaMemset(out, 0, 4 * kWords));
#define RUN(...)                                                           \
  SHOW(__VA_ARGS__);                                                       \
  CHECK(cudaMemcpy(host.data(), out, 4 * kWords, cudaMemcpyDeviceToHost)); \
  CHECK(cudaMemset(out, 0, 4 * kWords));                                   \
  printf("  %08x\n", digest(host.data(), 4 * kWords))

  RUN(launch_clusters(identify, dim3(4, 2), 64, 0, 0, out));
  RUN(launch_clusters(identify, dim3(4, 2), 64, 1, 0, out));
  RUN(launch_clusters(identify, dim3(4, 6, 2), 64, dim3(2, 3), 0, out));
  RUN(launch_clusters(identify, dim3(4, 4, 4), 64, dim3(2, 2, 2), 0, out));
  RUN(launch_clusters(identify, 700, 32, 7, 0, out));
  RUN(launch_clusters(identify, 999, 32, 3, 0, out));
  RUN(launch_clusters(exchange, 16, 64, 8, 0, out));
  RUN(launch_clusters(exchange, 6, 64, 3, 0, out));
  RUN(launch_clusters(exchange, 2, 64, 0, 0, out));
  RUN(launch_clusters(leave_early, 8, 96, 4, 0, out));
  CUtensorMap map;
  const cuuint64_t sizes[] = {64, 64}, strides[] = {256};
  const cuuint32_t box[] = {16, 2}, steps[] = {1, 1};
  encode_tiled()(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, in, sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                 CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  RUN(launch_clusters(send, 8, 64, 4, 0, map, in, out));
  RUN(launch_clusters(reduce_rows, 1, 64, 0, 0, in, out));

  RUN(launch_clusters(plain, 6, 32, 4, 0, out));
  RUN(launch_clusters(plain, 8, 32, dim3(2, 0, 1), 0, out));
  RUN(launch_clusters(plain, 18, 32, 9, 0, out));
  RUN(launch_clusters(plain, 32, 32, 16, 0, out));
  show_occupancy(plain, 32, 16);
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  RUN(launch_clusters(plain, 32, 32, 16, 0, out));
  RUN(launch_clusters(plain, 34, 32, 17, 0, out));
  RUN(launch_clusters(fixed, dim3(4, 4), 32, 0, 0, out));
  RUN(launch_clusters(fixed, dim3(4, 4), 32, dim3(2, 2), 0, out));
  RUN(launch_clusters(fixed, dim3(4, 4), 32, 4, 0, out));
  RUN(launch_clusters(fixed, dim3(4, 3), 32, 0, 0, out));
  RUN(launch_clusters(needs_size, 4, 32, 0, 0, out));
  RUN(launch_clusters(needs_size, 4, 32, 2, 0, out));
  RUN(launch_clusters(bounded, 8, 32, 4, 0, out));
  RUN(launch_clusters(bounded, 8, 32, 8, 0, out));
  for (const unsigned cluster : {0, 1, 2, 3, 16, 32}) show_occupancy(plain, 32, cluster);
  show_occupancy(plain, 6, 2);
  show_occupancy(plain, 32, 2, 2048);
  show_occupancy(plain, 32, 2, 128, 100000);
  for (const unsigned cluster : {0, 2}) show_occupancy(fixed, 32, cluster);
  for (const unsigned cluster : {4, 8}) show_occupancy(bounded, 32, cluster);
  show_occupancy(needs_size, 32, 0);
  SHOW(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 4));
  SHOW(cudaFuncSetAttribute(needs_size, cudaFuncAttributeRequiredClusterWidth, -1));
  SHOW(cudaFuncSetAttribute(needs_size, cudaFuncAttributeRequiredClusterWidth, 4));
  RUN(launch_clusters(needs_size, 8, 32, 0, 0, out));
  SHOW(cudaFuncSetAttribute(needs_size, cudaFuncAttributeRequiredClusterHeight, 1));
  SHOW(cudaFuncSetAttribute(needs_size, cudaFuncAttributeRequiredClusterDepth, 1));
  RUN(launch_clusters(needs_size, 8, 32, 0, 0, out));
  RUN(launch_clusters(needs_size, 8, 32, 2, 0, out));
  SHOW(cudaFuncSetAttribute(needs_size, cudaFuncAttributeClusterDimMustBeSet, 0));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeClusterSchedulingPolicyPreference, 2));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeClusterSchedulingPolicyPreference, 3));
  for (const auto kernel : {plain, fixed, needs_size, bounded}) show_attributes(kernel);
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  int has_clusters = 0, has_tensor_maps = 0;
  CHECK(cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0));
  CHECK(cudaDeviceGetAttribute(&has_tensor_maps, cudaDeviceAttr(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED), 0));
  VALUE(properties.clusterLaunch + 10 * has_clusters + 100 * has_tensor_maps);
}
