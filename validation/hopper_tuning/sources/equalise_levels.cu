// Equalises 16-bit samples. Their histogram, and then the table of new levels, is spread over a cluster's blocks.
#include <cooperative_groups.h>

#include <numeric>

#include "hopper.cuh"

constexpr int kLevels = 1 << 16, kBlocks = 256, kThreads = 256, kPerBlock = 8192, kSamples = kBlocks * kPerBlock;
constexpr int kBox = 256;

template <int Cluster>
struct Shared {
  static constexpr int kOwned = kLevels / Cluster;
  int samples[kPerBlock], table[kOwned];
  Barrier loaded;

  __device__ void start_loading(const CUtensorMap& map, int other_bytes) {
    loaded.init(1);
    loaded.arrive_expecting(sizeof(samples) + other_bytes);
    for (int i = 0; i < kPerBlock; i += kBox) tma_load(samples + i, map, loaded, blockIdx.x * kPerBlock + i);
  }
  __device__ int* entry(unsigned level) {
    return cooperative_groups::this_cluster().map_shared_rank(table, level / kOwned) + level % kOwned;
  }
};

__global__ void __cluster_dims__(8) count_levels(const __grid_constant__ CUtensorMap samples, int* histogram) {
  auto& shared = shared_storage<Shared<8>>();
  const auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) shared.start_loading(samples, 0);
  for (int i = threadIdx.x; i < shared.kOwned; i += kThreads) shared.table[i] = 0;
  cluster.sync();
  shared.loaded.wait(0);
  for (int i = threadIdx.x; i < kPerBlock; i += kThreads) atomicAdd(shared.entry(shared.samples[i]), 1);
  cluster.sync();
  if (threadIdx.x == 0) {
    fence_async_proxy();
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;" ::"l"(
                     histogram + cluster.block_rank() * shared.kOwned),
                 "r"(shared_address(shared.table)), "r"(int(sizeof(shared.table)))
                 : "memory");
    finish_stores();
  }
}

__global__ void __cluster_dims__(4) map_levels(const __grid_constant__ CUtensorMap samples,
                                               const __grid_constant__ CUtensorMap output, const int* table) {
  auto& shared = shared_storage<Shared<4>>();
  const auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) {
    shared.start_loading(samples, sizeof(shared.table));
    bulk_load(shared.table, table + cluster.block_rank() * shared.kOwned, sizeof(shared.table), shared.loaded);
  }
  __syncthreads();
  shared.loaded.wait(0);
  cluster.sync();
  for (int i = threadIdx.x; i < kPerBlock / 4; i += kThreads) {
    int4& four = reinterpret_cast<int4*>(shared.samples)[i];
    const int4 old = four;
    four = {*shared.entry(old.x), *shared.entry(old.y), *shared.entry(old.z), *shared.entry(old.w)};
  }
  fence_async_proxy();
  cluster.sync();
  if (threadIdx.x == 0) {
    for (int i = 0; i < kPerBlock; i += kBox) tma_store(output, shared.samples + i, blockIdx.x * kPerBlock + i);
    finish_stores();
  }
}

int main() {
  const auto samples =
      tabulate(kSamples, [](int i) { return int(random_bits(i, 1) % kLevels + random_bits(i, 2) % kLevels) / 2; });
  const CUtensorMap map = tiled_map(upload(samples), {kSamples}, {kBox});
  int *histogram = device_zeros<int>(kLevels), *output = device_zeros<int>(kSamples);
  launch<Shared<8>>(count_levels, kBlocks, kThreads, map, histogram);
  std::vector<int> table(kLevels);
  for (const int sample : samples) ++table[sample];
  REQUIRE(download_result(histogram, kLevels) == table);

  std::partial_sum(table.begin(), table.end(), table.begin());
  for (int& level : table) level = int64_t(level) * (kLevels - 1) / kSamples;
  launch<Shared<4>>(map_levels, kBlocks, kThreads, map, tiled_map(output, {kSamples}, {kBox}), upload(table));
  REQUIRE(download_result(output, kSamples) == tabulate(kSamples, [&](int i) { return table[samples[i]]; }));
}
