// Straightens a pitched photograph into an array, then shrinks it and brightens its corners, by filtered textures.
#include "hopper.cuh"

constexpr int kWidth = 3840, kHeight = 2160, kSmallWidth = 2560, kSmallHeight = 1440, kGains = 1024;
constexpr float kShrink = float(kWidth) / kSmallWidth;

__host__ __device__ float2 distorted(int x, int y) {
  const float dx = x + 0.5F - kWidth / 2, dy = y + 0.5F - kHeight / 2, bend = 1 - 2e-8F * (dx * dx + dy * dy);
  return {kWidth / 2 + dx * bend, kHeight / 2 + dy * bend};
}

__host__ __device__ int ring_of(int x, int y) {
  const int dx = x - kSmallWidth / 2, dy = y - kSmallHeight / 2;
  return (dx * dx + dy * dy) >> 12;
}

__global__ void straighten(cudaTextureObject_t photograph, cudaSurfaceObject_t straight) {
  const int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  const float2 from = distorted(x, y);
  surf2Dwrite(tex2D<float>(photograph, from.x, from.y), straight, x * sizeof(float), y);
}

__global__ void shrink(cudaTextureObject_t straight, cudaTextureObject_t gains, float* small) {
  const int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  small[y * kSmallWidth + x] =
      tex2D<float>(straight, (x + 0.5F) * kShrink, (y + 0.5F) * kShrink) * tex1Dfetch<float>(gains, ring_of(x, y));
}

int main() {
  const auto photograph = tabulate(kWidth * kHeight, [](int i) { return uint8_t(random_bits(i, 1)); });
  const auto gains = tabulate(kGains, [](int ring) { return 1 + 0.5F * ring / kGains; });
  const cudaResourceDesc array = array_resource<float>(kWidth, kHeight);
  float* device_small = device_zeros<float>(kSmallWidth * kSmallHeight);
  const cudaTextureObject_t gain_texture = new_texture(linear_resource(gains), cudaFilterModePoint);
  straighten<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(
      new_texture(pitched_resource(photograph, kWidth), cudaFilterModeLinear, cudaReadModeNormalizedFloat),
      new_surface(array));
  shrink<<<dim3(kSmallWidth / 32, kSmallHeight / 8), dim3(32, 8)>>>(new_texture(array, cudaFilterModeLinear),
                                                                    gain_texture, device_small);

  const auto straight = download_array<float>(array, kWidth, kHeight),
             small = download_result(device_small, kSmallWidth * kSmallHeight);
  for_samples(straight.size(), 20000, [&](int i) {
    const float2 from = distorted(i % kWidth, i / kWidth);
    REQUIRE(near(straight[i],
                 filter_on_host(from.x, from.y, kWidth, kHeight, [&](int j) { return photograph[j] / 255.0; }), 0.01));
  });
  for_samples(small.size(), 20000, [&](int i) {
    const int x = i % kSmallWidth, y = i / kSmallWidth;
    const double level =
        filter_on_host((x + 0.5) * kShrink, (y + 0.5) * kShrink, kWidth, kHeight, [&](int j) { return straight[j]; });
    REQUIRE(near(small[i] / gains[ring_of(x, y)], level, 0.01));
  });
}
