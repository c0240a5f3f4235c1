// Upload, compute and download 16 MB of pinned memory: in one piece, and in chunks over four streams.
#include "benchmark.cuh"

constexpr int kCount = 1 << 20;

__global__ void brighten(float4* pixels) {
  float4& pixel = pixels[global_thread()];
  pixel = {2 * pixel.x + 1, 2 * pixel.y + 1, 2 * pixel.z + 1, pixel.w};
}

int main() {
  float4 *in = nullptr, *out = nullptr, *staged = device_zeros<float4>(kCount);
  CUDA(cudaMallocHost(&in, kCount * sizeof(float4)));
  CUDA(cudaMallocHost(&out, kCount * sizeof(float4)));
  for (int i = 0; i < kCount; ++i) in[i] = {float(i), 0, 0, 1};
  const std::vector<cudaStream_t> streams = tabulate(4, [](int) { return new_stream(); });
  for (const int chunks : {1, 8}) {
    const int size = kCount / chunks;
    const auto process = [&] {
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const cudaStream_t stream = streams[chunk % streams.size()];
        const int first = chunk * size;
        CUDA(cudaMemcpyAsync(staged + first, in + first, size * sizeof(float4), cudaMemcpyHostToDevice, stream));
        brighten<<<size / 256, 256, 0, stream>>>(staged + first);
        CUDA(cudaMemcpyAsync(out + first, staged + first, size * sizeof(float4), cudaMemcpyDeviceToHost, stream));
      }
    };
    std::fill_n(out, kCount, float4{});
    report(chunks == 1 ? "serial" : "pipelined", best_of(2, [&] { return wall_time(process); }));
    for (int i = 0; i < kCount; ++i) REQUIRE(out[i].x == 2.0F * i + 1 && out[i].w == 1);
  }
}
