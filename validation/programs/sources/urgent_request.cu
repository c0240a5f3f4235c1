// A short request that arrives during a long batch: in a stream of the same priority, and of a higher one.
#include "benchmark.cuh"

constexpr int kNodes = 1 << 20, kHops = 150, kThreads = 32, kBatchBlocks = 2112, kRequestBlocks = 64;
constexpr int kSharedBytes = 100 << 10;  // so that two blocks fill an SM

__global__ void walk(int* ends, const int* next) {
  extern __shared__ int path[];
  int node = global_thread();
  for (int hop = 0; hop < kHops; ++hop) path[hop * kThreads + threadIdx.x] = node = next[node];
  ends[global_thread()] = path[(kHops - 1) * kThreads + threadIdx.x];
}

int main() {
  constexpr int kHop = 32 * 1021;
  const int* next = upload(tabulate(kNodes, [](int i) { return (i + kHop) % kNodes; }));
  int* batch_ends = device_zeros<int>(kBatchBlocks * kThreads);
  int* request_ends = device_zeros<int>(kRequestBlocks * kThreads);
  CUDA(cudaFuncSetAttribute(walk, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  int lowest = 0, highest = 0;
  CUDA(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  const cudaStream_t background = new_stream();
  for (const int priority : {lowest, highest}) {
    cudaStream_t stream = nullptr;
    CUDA(cudaStreamCreateWithPriority(&stream, cudaStreamDefault, priority));
    const auto request = [&] { walk<<<kRequestBlocks, kThreads, kSharedBytes, stream>>>(request_ends, next); };
    report(priority == lowest ? "same priority" : "high priority", best_of(2, [&] {
             CUDA(cudaDeviceSynchronize());
             walk<<<kBatchBlocks, kThreads, kSharedBytes, background>>>(batch_ends, next);
             return event_time(request, stream);
           }));
  }
  for (const auto& ends :
       {download(batch_ends, kBatchBlocks * kThreads), download(request_ends, kRequestBlocks * kThreads)}) {
    for (size_t i = 0; i < ends.size(); ++i) REQUIRE(ends[i] == (i + kHops * kHop) % kNodes);
  }
}
