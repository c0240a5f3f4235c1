// A graph that forks into three filters and joins them, replayed for twenty frames.
#include "benchmark.cuh"

constexpr int kCount = 8192, kBranches = 3, kFrames = 20;

__host__ __device__ unsigned filtered(unsigned value, int branch) {
  for (int round = 0; round < 100 * (branch + 1); ++round) value = scramble(value) + branch;
  return value;
}

__global__ void filter(unsigned* out, const unsigned* in, int branch) {
  out[branch * kCount + global_thread()] = filtered(in[global_thread()], branch);
}

__global__ void merge(unsigned* out, const unsigned* parts) {
  const int i = global_thread();
  out[i] = parts[i] ^ parts[kCount + i] ^ parts[2 * kCount + i];
}

int main() {
  unsigned* frame = upload(tabulate(kCount, [](unsigned i) { return i; }));
  unsigned* parts = device_zeros<unsigned>(kBranches * kCount);
  const cudaStream_t stream = new_stream();
  const std::vector<cudaStream_t> sides = tabulate(kBranches, [](int) { return new_stream(); });
  cudaEvent_t fork = nullptr, join = nullptr;
  CUDA(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
  CUDA(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));
  const cudaGraphExec_t graph = capture(stream, [&] {
    CUDA(cudaEventRecord(fork, stream));
    for (int branch = 0; branch < kBranches; ++branch) {
      CUDA(cudaStreamWaitEvent(sides[branch], fork));
      filter<<<kCount / 128, 128, 0, sides[branch]>>>(parts, frame, branch);
      CUDA(cudaEventRecord(join, sides[branch]));
      CUDA(cudaStreamWaitEvent(stream, join));
    }
    merge<<<kCount / 128, 128, 0, stream>>>(frame, parts);
  });
  const auto play = [&](int frames) {
    return wall_time([&] {
      for (int i = 0; i < frames; ++i) CUDA(cudaGraphLaunch(graph, stream));
    });
  };
  play(3);
  report("frames", play(kFrames));
  const std::vector<unsigned> result = download(frame, kCount);
  for (unsigned i = 0; i < kCount; i += 61) {
    unsigned value = i;
    for (int n = 0; n < 3 + kFrames; ++n) value = filtered(value, 0) ^ filtered(value, 1) ^ filtered(value, 2);
    REQUIRE(result[i] == value);
  }
}
