// A separable blur that takes its scratch image from a memory pool for every pass.
#include "benchmark.cuh"

constexpr int kSide = 1024, kPixels = kSide * kSide, kPasses = 5;

__host__ __device__ float blurred(const float* image, int i, int stride) {
  return 0.5F * image[i] + 0.25F * (image[(i + stride) % kPixels] + image[(i + kPixels - stride) % kPixels]);
}

__global__ void blur(float* out, const float* in, int stride) {
  out[global_thread()] = blurred(in, global_thread(), stride);
}

int main() {
  std::vector<float> expected = tabulate(kPixels, [](int i) { return float(scramble(i) % 256); });
  float* image = upload(expected);
  cudaMemPool_t pool = nullptr;
  unsigned long long keep_everything = ~0ULL;
  CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
  CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
  const cudaStream_t stream = new_stream();
  const auto passes = [&] {
    for (int pass = 0; pass < kPasses; ++pass) {
      float* scratch = nullptr;
      CUDA(cudaMallocAsync(&scratch, kPixels * sizeof(float), stream));
      blur<<<kPixels / 256, 256, 0, stream>>>(scratch, image, 1);
      blur<<<kPixels / 256, 256, 0, stream>>>(image, scratch, kSide);
      CUDA(cudaFreeAsync(scratch, stream));
    }
  };
  report_host_bound("passes", best_of(2, [&] { return wall_time(passes); }));
  for (int half = 0; half < 3 * 2 * kPasses; ++half) {
    expected = tabulate(kPixels, [&](int i) { return blurred(expected.data(), i, half % 2 == 0 ? 1 : kSide); });
  }
  const std::vector<float> result = download(image, kPixels);
  for (int i = 0; i < kPixels; ++i) REQUIRE(near(result[i], expected[i]));
}
