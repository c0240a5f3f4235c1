// What Hopper's probes share. Each prints lines of `name<TAB>figure`; an argument is a pattern that chooses them.
#pragma once

#include <algorithm>
#include <regex>
#include <string>
#include <vector>

#include "../../tests/data/programs/check.cuh"
#include "../../tests/data/programs/hopper.cuh"

constexpr int kShared = 200 << 10;

extern __shared__ __align__(1024) char room[];

/// Times `laps` runs of `body` after as many as warm the caches, and leaves the cycles of one in `*out`.
template <class Body>
__device__ void time_laps(float* out, int laps, Body body, int warm_laps = 2) {
  unsigned start = 0;
#pragma unroll 1
  for (int lap = 0; lap < warm_laps + laps; ++lap) {
    if (lap == warm_laps) start = clock();
    body(lap);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = float(unsigned(clock()) - start) / laps;
}

/// The card moves zeros faster than other data.
__global__ void scramble(unsigned* words, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    words[i] = (unsigned(i) * 2654435761U ^ unsigned(i) >> 7) * 40503U >> 2;
  }
}

class Probes {
 public:
  Probes(int count, char** words) : chosen_(count > 1 ? words[1] : "") {
    CHECK(cudaMalloc(&out, 1 << 16));
    CHECK(cudaMalloc(&data, 1 << 30));
  }

  template <class... Parts>
  static std::string name(Parts... parts) {
    std::string text;
    ((text += (text.empty() ? "" : "_") + word(parts)), ...);
    return text;
  }

  bool wants(const std::string& probe) const { return std::regex_search(probe, chosen_); }

  /// Prints the mean of the figures that the blocks leave in `out`.
  template <class... Parameters, class... Arguments>
  void run(const std::string& probe, void (*kernel)(float*, Parameters...), int blocks, int threads, int cluster,
           Arguments... arguments) {
    if (!wants(probe)) return;
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kShared));
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    CHECK(launch_clusters(kernel, blocks, threads, cluster, kShared, out, arguments...));
    std::vector<float> figures(blocks);
    CHECK(cudaMemcpy(figures.data(), out, 4 * blocks, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (const float figure : figures) sum += figure;
    printf("%s\t%.1f\n", probe.c_str(), sum / blocks);
    fflush(stdout);
  }

  /// Memory that is in no cache.
  char* fresh(size_t bytes) { return data + (used_ += bytes) - bytes; }

  /// Fills the first `bytes` of `data`, of which the caches then hold only the end.
  void fill(size_t bytes) const { scramble<<<528, 512>>>(reinterpret_cast<unsigned*>(data), bytes / 4); }

  float* out;
  char* data;

 private:
  static std::string word(const char* text) { return text; }
  static std::string word(long number) { return std::to_string(number); }
  static std::string word(int number) { return std::to_string(number); }

  std::regex chosen_;
  size_t used_ = 64 << 20;
};
