// What the probe programs share. Each prints one line of JSON a probe, and takes a pattern for the names to run.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <regex>
#include <string>
#include <vector>

constexpr size_t kKiB = 1 << 10, kMiB = 1 << 20, kGiB = 1 << 30;
constexpr int kLine = 128;
using Figures = std::vector<double>;

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

inline std::string sized(const std::string& name, size_t bytes) {
  return name + "_" + (bytes < kMiB ? std::to_string(bytes / kKiB) + "k" : std::to_string(bytes / kMiB) + "m");
}

inline char* device_memory(size_t bytes) {
  char* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

inline char* pinned_memory(size_t bytes) {
  char* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  std::fill_n(memory, bytes, 0);
  return memory;
}

template <class Value>
std::vector<Value> download(const void* from, size_t count) {
  std::vector<Value> values(count);
  check(cudaMemcpy(values.data(), from, count * sizeof(Value), cudaMemcpyDeviceToHost));
  return values;
}

template <class Work>
double host_microseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

__device__ inline unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}

__device__ inline unsigned mix(unsigned value) {
  value *= 0x9E3779B1U;
  value = (value ^ value >> 15) * 0x85EBCA6BU;
  return (value ^ value >> 13) * 0xC2B2AE35U;
}

// The cycles that `access` takes to return its word.
template <class Access>
__device__ unsigned cycles_of(Access access) {
  __shared__ volatile unsigned sink;
  const long long start = clock64();
  sink = access();
  return clock64() - start;
}

// Runs `step(thread, threads)` in every thread, and notes when each block began and ended.
template <class Step>
__global__ void __launch_bounds__(1024, 2) timed(unsigned long long* spans, Step step) {
  const unsigned long long start = nanoseconds();
  const unsigned sum = step(blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
  if (__syncthreads_or(sum == 0xDEADBEEF) || threadIdx.x != 0) return;
  spans[2 * blockIdx.x] = start;
  spans[2 * blockIdx.x + 1] = nanoseconds();
}

struct ReadAll {
  const char* memory;
  size_t bytes;
  __device__ unsigned operator()(unsigned thread, unsigned threads) const {
    unsigned sum = 0;
#pragma unroll 4
    for (size_t at = thread; at < bytes / 16; at += threads) {
      const uint4 words = __ldcg(reinterpret_cast<const uint4*>(memory) + at);
      sum += words.x + words.y + words.z + words.w;
    }
    return sum;
  }
};

struct WriteAll {
  char* memory;
  size_t bytes;
  __device__ unsigned operator()(unsigned thread, unsigned threads) const {
    for (size_t at = thread; at < bytes / 16; at += threads) reinterpret_cast<uint4*>(memory)[at] = {};
    __threadfence();
    return 0;
  }
};

class Probes {
 public:
  static constexpr int kFullGrid = 264;

  // The arguments are the pattern and the number of repeats.
  Probes(int count, char** arguments)
      : wanted_(count > 1 ? arguments[1] : ""), repeats_(count > 2 ? std::atoi(arguments[2]) : 5) {}

  // Prints the median of each figure that `measure` returns.
  template <class Measure>
  void run(const std::string& name, Measure measure) const {
    if (!std::regex_search(name, wanted_)) return;
    std::vector<Figures> runs(repeats_);
    for (Figures& figures : runs) figures = measure();
    check(cudaDeviceSynchronize());
    std::printf("{\"%s\": [", name.c_str());
    for (size_t index = 0; index < runs[0].size(); ++index) {
      Figures column;
      for (const Figures& figures : runs) column.push_back(figures[index]);
      std::sort(column.begin(), column.end());
      std::printf("%s%.5g", index == 0 ? "" : ", ", column[column.size() / 2]);
    }
    std::puts("]}");
    std::fflush(stdout);
  }

  template <class Step>
  void launch(Step step, int blocks = kFullGrid, int threads = 1024, cudaStream_t stream = nullptr) {
    blocks_ = blocks;
    timed<<<blocks, threads, 0, stream>>>(spans_, step);
  }

  // Of the last launch, from its first instruction to its last.
  double kernel_microseconds() const {
    check(cudaDeviceSynchronize());
    const auto times = download<unsigned long long>(spans_, 2 * blocks_);
    const auto [first, last] = std::minmax_element(times.begin(), times.end());
    return (*last - *first) * 1e-3;
  }

  template <class Step>
  double time(Step step, int blocks = kFullGrid, int threads = 1024) {
    launch(step, blocks, threads);
    return kernel_microseconds();
  }

 private:
  std::regex wanted_;
  int repeats_;
  int blocks_ = 0;
  unsigned long long* spans_ = reinterpret_cast<unsigned long long*>(device_memory(8 * kMiB));
};
