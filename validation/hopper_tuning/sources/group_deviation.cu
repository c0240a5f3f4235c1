// Groups each day's sales by shop in a cluster's shared memory, then finds every shop's total and its spread.
#include <cooperative_groups.h>

#include "hopper.cuh"

constexpr int kDays = 60, kCluster = 6, kThreads = 256, kPerBlock = 4096, kSalesPerDay = kCluster * kPerBlock;
constexpr int kOwned = 128, kShops = kCluster * kOwned, kCapacity = 81;

struct alignas(4) Sale {
  uint16_t shop, amount;
};

struct Summary {
  int total, spread;
};

struct Shared {
  Summary summaries[kOwned];
  int counts[kOwned], amounts[kOwned][kCapacity];
};

/// The spread is the sum of the distances from the mean, so it needs the amounts themselves, in any order.
__host__ __device__ Summary summarise(const int* amounts, int count) {
  Summary summary = {};
  for (int i = 0; i < count; ++i) summary.total += amounts[i];
  const int mean = summary.total / max(count, 1);
  for (int i = 0; i < count; ++i) summary.spread += abs(amounts[i] - mean);
  return summary;
}

__global__ void __cluster_dims__(kCluster)
    group_sales(const Sale* __restrict__ sales, const __grid_constant__ CUtensorMap summaries) {
  auto& shared = shared_storage<Shared>();
  const auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x < kOwned) shared.counts[threadIdx.x] = 0;
  cluster.sync();
#pragma unroll 4
  for (int i = 0; i < kPerBlock; i += kThreads) {
    const Sale sale = sales[blockIdx.x * kPerBlock + i + threadIdx.x];
    Shared& owner = *cluster.map_shared_rank(&shared, sale.shop / kOwned);
    const int slot = atomicAdd(&owner.counts[sale.shop % kOwned], 1);
    if (slot < kCapacity) owner.amounts[sale.shop % kOwned][slot] = sale.amount;
  }
  cluster.sync();
  if (threadIdx.x < kOwned)
    shared.summaries[threadIdx.x] = summarise(shared.amounts[threadIdx.x], min(shared.counts[threadIdx.x], kCapacity));
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    tma_store(summaries, shared.summaries, blockIdx.x * 2 * kOwned);
    finish_stores();
  }
}

int main() {
  const auto sales = tabulate(kDays * kSalesPerDay, [](int i) {
    return Sale{uint16_t(random_bits(i, 1) % kShops), uint16_t(random_bits(i, 2))};
  });
  Summary* summaries = device_zeros<Summary>(kDays * kShops);
  launch<Shared>(group_sales, kDays * kCluster, kThreads, upload(sales),
                 tiled_map(&summaries->total, {2 * kDays * kShops}, {2 * kOwned}));
  const auto result = download_result(summaries, kDays * kShops);
  for_samples(kDays, 12, [&](int day) {
    std::vector<std::vector<int>> amounts(kShops);
    for (int i = day * kSalesPerDay; i < (day + 1) * kSalesPerDay; ++i)
      amounts[sales[i].shop].push_back(sales[i].amount);
    for (int shop = 0; shop < kShops; ++shop) {
      const Summary expected = summarise(amounts[shop].data(), amounts[shop].size()),
                    found = result[day * kShops + shop];
      REQUIRE(found.total == expected.total && found.spread == expected.spread);
    }
  });
}
