// What the launch probes have in common. Each prints one line for each experiment: its name, a colon and figures.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "small_kernels.cu"

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T median(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? T{} : values[values.size() / 2];
}

template <class T>
T* zeros_on_device(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  check(cudaDeviceSynchronize());
  return memory;
}

template <class T>
std::vector<T> read_back(const T* memory, size_t count) {
  std::vector<T> values(count);
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

inline cudaStream_t new_stream(int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return stream;
}

__device__ inline unsigned sm_id() {
  unsigned id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

/// How launches reach the card: all waiting behind a long kernel, each to an idle card, or as one graph.
enum class Issue { Queued, Alone, Graph };
constexpr Issue kIssues[] = {Issue::Queued, Issue::Alone, Issue::Graph};

inline const char* name_of(Issue issue) {
  return issue == Issue::Queued ? "queued" : issue == Issue::Alone ? "alone" : "graph";
}

/// Calls `step` with 0 to `count - 1`, and returns the nanoseconds between events around all of them.
inline double run_steps(Issue issue, cudaStream_t stream, int count, const std::function<void(int)>& step) {
  cudaGraphExec_t graph = nullptr;
  if (issue == Issue::Graph) {
    cudaGraph_t captured = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < count; ++i) step(i);
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiate(&graph, captured));
    check(cudaGraphUpload(graph, stream));
  }
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  if (issue != Issue::Alone) spin<<<1, 1, 0, stream>>>(1'000'000 + 40'000LL * count);
  cudaEventRecord(start, stream);
  if (graph != nullptr) check(cudaGraphLaunch(graph, stream));
  for (int i = 0; i < count && graph == nullptr; ++i) {
    step(i);
    if (issue == Issue::Alone) check(cudaStreamSynchronize(stream));
  }
  cudaEventRecord(stop, stream);
  check(cudaStreamSynchronize(stream));
  check(cudaGetLastError());
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds * 1e6;
}

template <class... Parameters, class... Arguments>
void launch_dependent(void (*kernel)(Parameters...), int blocks, int threads, cudaStream_t stream,
                      Arguments... arguments) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), 0, stream, &attribute, 1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}
