// The softmax of rows of 32,768 logits, each held by a cluster whose blocks send each other their maxima and sums.
#include <cooperative_groups.h>

#include "hopper.cuh"

constexpr int kRows = 256, kColumns = 32768, kCluster = 4, kThreads = 256, kPart = kColumns / kCluster;
constexpr int kWarps = kCluster * kThreads / 32;
static_assert(kWarps == 32, "a lane reads each warp's figure");

__device__ float warp_max(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value = fmaxf(value, __shfl_xor_sync(~0U, value, offset));
  return value;
}

__device__ float sum_in_all_lanes(float value) { return __shfl_sync(~0U, warp_sum(value), 0); }

__global__ void __launch_bounds__(kThreads) softmax(const float* logits, float* probabilities) {
  __shared__ alignas(128) float4 part[kPart / 4];
  __shared__ float maxima[kWarps], sums[kWarps];
  __shared__ Barrier loaded, maxima_arrived;
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned lane = threadIdx.x % 32, warp = cluster.thread_rank() / 32;
  if (threadIdx.x == 0) {
    loaded.init(1);
    maxima_arrived.init(1);
    loaded.arrive_expecting(sizeof(part));
    maxima_arrived.arrive_expecting(sizeof(maxima));
    bulk_load(part, logits + blockIdx.x * kPart, sizeof(part), loaded);
  }
  cluster.sync();
  loaded.wait(0);

  float4 mine[kPart / 4 / kThreads];
  float most = -INFINITY;
  int index = threadIdx.x;
  for (float4& four : mine) {
    four = part[index];
    index += kThreads;
    most = fmaxf(most, fmaxf(fmaxf(four.x, four.y), fmaxf(four.z, four.w)));
  }
  most = warp_max(most);
  if (lane < kCluster) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %1, [%2];" ::"r"(
                     address_in_block(&maxima[warp], lane)),
                 "f"(most), "r"(address_in_block(&maxima_arrived, lane))
                 : "memory");
  }
  maxima_arrived.wait(0);
  most = warp_max(maxima[lane]);

  float sum = 0;
  for (float4& four : mine) {
    four = {__expf(four.x - most), __expf(four.y - most), __expf(four.z - most), __expf(four.w - most)};
    sum += four.x + four.y + four.z + four.w;
  }
  sum = sum_in_all_lanes(sum);
  if (lane < kCluster) *cluster.map_shared_rank(&sums[warp], lane) = sum;
  cluster.sync();
  const float scale = 1 / sum_in_all_lanes(sums[lane]);

  index = threadIdx.x;
  for (const float4& four : mine) {
    part[index] = {four.x * scale, four.y * scale, four.z * scale, four.w * scale};
    index += kThreads;
  }
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    bulk_store(probabilities + blockIdx.x * kPart, part, sizeof(part));
    finish_stores();
  }
}

int main() {
  const auto logits = random_multiples<float>(kRows * kColumns, 1, 4000, 0.001F);
  float* probabilities = device_zeros<float>(logits.size());
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {kCluster, 1, 1};
  const cudaLaunchConfig_t config{kRows * kCluster, kThreads, 0, nullptr, &cluster, 1};
  CUDA(cudaLaunchKernelEx(&config, softmax, upload(logits), probabilities));
  const auto result = download_result(probabilities, logits.size());
  for_samples(kRows, 12, [&](int row) {
    double total = 0;
    for (int i = row * kColumns; i < (row + 1) * kColumns; ++i) total += std::exp(logits[i]);
    for (int i = row * kColumns; i < (row + 1) * kColumns; ++i)
      REQUIRE(near(result[i] * total / std::exp(logits[i]), 1));
  });
}
