// A decoder's chain of matrix-vector layers in a graph, with and without programmatic dependent launch.
#include "benchmark.cuh"

constexpr int kWidth = 768, kLayers = 24, kMatrices = 4, kPerLane = kWidth / 32;

/// A warp for each row. Its weights do not depend on the layer before, so they are read ahead.
__global__ void layer(float* out, const float* in, const float* weights) {
  const int row = global_thread() / 32, lane = threadIdx.x % 32;
  cudaTriggerProgrammaticLaunchCompletion();
  float mine[kPerLane];
  for (int k = 0; k < kPerLane; ++k) mine[k] = weights[row * kWidth + 32 * k + lane];
  cudaGridDependencySynchronize();
  float sum = 0;
  for (int k = 0; k < kPerLane; ++k) sum += mine[k] * in[32 * k + lane];
  sum = warp_sum(sum);
  if (lane == 0) out[row] = fmaxf(sum, 0) + 0.125F;
}

int main() {
  const auto weight = [](int i) { return (scramble(i) % 201 - 100.0F) / 2000; };
  const std::vector<float> host_weights = tabulate(kMatrices * kWidth * kWidth, weight);
  const float* weights = upload(host_weights);
  float* values = upload(std::vector<float>((kLayers + 1) * kWidth, 1));
  std::vector<float> expected(kWidth, 1);
  for (int n = 0; n < kLayers; ++n) {
    expected = tabulate(kWidth, [&](int row) {
      float sum = 0;
      for (int k = 0; k < kWidth; ++k) sum += host_weights[(n % kMatrices * kWidth + row) * kWidth + k] * expected[k];
      return std::max(sum, 0.0F) + 0.125F;
    });
  }

  const cudaStream_t stream = new_stream();
  for (const bool overlaps : {false, true}) {
    cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = overlaps;
    const cudaLaunchConfig_t config{kWidth / 8, 256, 0, stream, &attribute, 1};
    const cudaGraphExec_t token = capture(stream, [&] {
      for (int n = 0; n < kLayers; ++n) {
        CUDA(cudaLaunchKernelEx(&config, layer, values + (n + 1) * kWidth, values + n * kWidth,
                                weights + n % kMatrices * kWidth * kWidth));
      }
    });
    CUDA(cudaMemset(values + kWidth, 0, kLayers * kWidth * sizeof(float)));
    report(overlaps ? "dependent launch" : "plain",
           best_of(2, [&] { return event_time([&] { CUDA(cudaGraphLaunch(token, stream)); }, stream); }));
    const std::vector<float> result = download(values + kLayers * kWidth, kWidth);
    for (int i = 0; i < kWidth; ++i) REQUIRE(near(result[i], expected[i], 1e-3));
  }
}
