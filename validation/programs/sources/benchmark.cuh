// What the timed programs share: error checks, device arrays, and the two usual timers.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition)                                                \
  do {                                                                    \
    if (!(condition)) {                                                   \
      std::printf("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                       \
    }                                                                     \
  } while (false)
#define CUDA(call) REQUIRE((call) == cudaSuccess)

inline bool near(double value, double expected, double tolerance = 1e-4) {
  return std::abs(value - expected) <= tolerance * std::max(1.0, std::abs(expected));
}

__device__ inline int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__device__ T warp_sum(T value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0U, value, offset);
  return value;
}

/// Adds up `value` over a block of whole warps, with one atomic.
template <class T>
__device__ void add_block_sum(T* total, T value) {
  __shared__ T of_warp[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  value = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : T(0));
  if (threadIdx.x == 0) atomicAdd(total, value);
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

template <class T>
T* device_zeros(size_t count) {
  T* array = nullptr;
  CUDA(cudaMalloc(&array, count * sizeof(T)));
  CUDA(cudaMemset(array, 0, count * sizeof(T)));
  return array;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* array = nullptr;
  CUDA(cudaMalloc(&array, values.size() * sizeof(T)));
  CUDA(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

template <class T>
std::vector<T> download(const T* array, size_t count) {
  std::vector<T> values(count);
  CUDA(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class Value>
auto tabulate(size_t count, Value value) {
  std::vector<decltype(value(0))> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CUDA(cudaStreamCreate(&stream));
  return stream;
}

/// What `work` queues in `stream`, as a graph that is ready to launch.
template <class Work>
cudaGraphExec_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&ready, graph));
  return ready;
}

/// Microseconds between two events around `work`.
template <class Work>
double event_time(Work work, cudaStream_t stream = nullptr) {
  cudaEvent_t start = nullptr, stop = nullptr;
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&stop));
  CUDA(cudaEventRecord(start, stream));
  work();
  CUDA(cudaEventRecord(stop, stream));
  CUDA(cudaEventSynchronize(stop));
  CUDA(cudaGetLastError());
  float milliseconds = 0;
  CUDA(cudaEventElapsedTime(&milliseconds, start, stop));
  CUDA(cudaEventDestroy(start));
  CUDA(cudaEventDestroy(stop));
  return 1000.0 * milliseconds;
}

/// Microseconds on the host's clock, from an idle GPU until `work` has ended on it.
template <class Work>
double wall_time(Work work) {
  CUDA(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  work();
  CUDA(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  CUDA(cudaGetLastError());
  return elapsed.count();
}

/// The best of `runs` measurements, after one to warm up.
template <class Measure>
double best_of(int runs, Measure measure) {
  measure();
  double best = measure();
  for (int run = 1; run < runs; ++run) best = std::min(best, measure());
  return best;
}

inline void report(const char* name, double microseconds) { std::printf("time %s: %.2f us\n", name, microseconds); }

/// For a time that the host's processor sets: its rate of launches, its page faults or its own copying.
inline void report_host_bound(const char* name, double microseconds) {
  std::printf("time %s: %.2f us (host-bound)\n", name, microseconds);
}
