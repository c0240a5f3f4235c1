// What the probes share. Each prints rows of a table: a name, then the median, the 10th and the 90th percentile, in us.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr unsigned kMicrosecond = 1000;

__device__ inline unsigned long long global_timer() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void empty() {}

__global__ void spin(unsigned nanoseconds) {
  const unsigned long long start = global_timer();
  while (global_timer() - start < nanoseconds) {
  }
}

inline void report(const std::string& name, std::vector<double> samples) {
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess || samples.empty()) {
    fprintf(stderr, "%s: %s, %zu samples\n", name.c_str(), cudaGetErrorName(error), samples.size());
    exit(1);
  }
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  printf("%s\t%.2f\t%.2f\t%.2f\n", name.c_str(), samples[count / 2], samples[count / 10], samples[count * 9 / 10]);
}

// Reports what `sample` returns, leaving out a first run.
template <class Sample>
void measure(const std::string& name, int repeats, Sample sample) {
  std::vector<double> samples;
  for (int i = 0; i <= repeats; ++i) {
    cudaDeviceSynchronize();
    const double value = sample();
    if (i > 0) samples.push_back(value);
  }
  cudaDeviceSynchronize();
  report(name, samples);
}

template <class Work>
double host_time(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// The time between events around `work`. Behind a kernel that outlasts the host's calls, it is the GPU's alone.
template <class Work>
double event_time(cudaStream_t stream, unsigned behind_nanoseconds, Work work) {
  static cudaEvent_t start, stop;
  if (start == nullptr) {
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
  }
  if (behind_nanoseconds > 0) spin<<<1, 1, 0, stream>>>(behind_nanoseconds);
  cudaEventRecord(start, stream);
  work();
  cudaEventRecord(stop, stream);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds * 1000.0;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

template <class Work>
cudaGraph_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph);
  return executable;
}
