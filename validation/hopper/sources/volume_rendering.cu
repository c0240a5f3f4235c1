// Casts rays through a 3D texture of densities, colours them by a filtered 1D texture, and draws on a surface.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kSide = 192, kImage = 448, kSamples = 40, kColours = 64;

struct Ray {
  float3 at, step;

  __host__ __device__ Ray(int x, int y) {
    const float u = (x + 0.5F) / kImage - 0.5F, v = (y + 0.5F) / kImage - 0.5F;
    at = {kSide * (0.42F + 0.6F * u), kSide * (0.5F + 0.6F * v), 20 + 30 * u};
    step = {0.7F + 1.2F * u, 1.2F * v, 3.7F};
  }
  __host__ __device__ void advance() { at = {at.x + step.x, at.y + step.y, at.z + step.z}; }
};

/// Puts a sample behind what the ray has met so far. The fourth component is opacity.
__host__ __device__ void blend(float4& seen, float4 sample) {
  const float weight = (1 - seen.w) * sample.w;
  seen = {seen.x + weight * sample.x, seen.y + weight * sample.y, seen.z + weight * sample.z, seen.w + weight};
}

__global__ void render(cudaTextureObject_t densities, cudaTextureObject_t colours, cudaSurfaceObject_t image) {
  const int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  Ray ray(x, y);
  float4 seen = {};
#pragma unroll 4
  for (int i = 0; i < kSamples; ++i, ray.advance()) {
    blend(seen, tex1D<float4>(colours, tex3D<float>(densities, ray.at.x, ray.at.y, ray.at.z) * kColours));
  }
  surf2Dwrite(seen, image, x * sizeof(float4), y);
}

template <class T>
cudaResourceDesc filled_array(std::vector<T>& values, cudaExtent extent) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  CUDA(cudaMalloc3DArray(&resource.res.array.array, &format, extent));
  cudaMemcpy3DParms copy{};
  copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  copy.srcPtr = {values.data(), extent.width * sizeof(T), extent.width, copy.extent.height};
  copy.dstArray = resource.res.array.array;
  copy.kind = cudaMemcpyHostToDevice;
  CUDA(cudaMemcpy3D(&copy));
  return resource;
}

int main() {
  const auto wave = tabulate(3 * kSide, [](int i) { return std::sin(0.09F * i); });
  auto densities = tabulate(kSide * kSide * kSide, [&](int i) {
    const int x = i % kSide, y = i / kSide % kSide, z = i / (kSide * kSide);
    return uint8_t(112 + 60 * wave[x + z] * wave[y] + 50 * wave[2 * z + y] + random_bits(i, 1) % 32);
  });
  auto colours = tabulate(kColours, [](int i) {
    const float level = float(i) / kColours;
    return float4{level, 4 * level * (1 - level), 1 - level, 0.15F * level * level};
  });
  const cudaResourceDesc image = array_resource<float4>(kImage, kImage);
  render<<<dim3(kImage / 16, kImage / 8), dim3(16, 8)>>>(
      new_texture(filled_array(densities, {kSide, kSide, kSide}), cudaFilterModeLinear, cudaReadModeNormalizedFloat),
      new_texture(filled_array(colours, {kColours, 0, 0}), cudaFilterModeLinear), new_surface(image));

  const auto result = download_array<float4>(image, kImage, kImage);
  for_samples(result.size(), 1000, [&](int pixel) {
    Ray ray(pixel % kImage, pixel / kImage);
    float4 seen = {};
    for (int i = 0; i < kSamples; ++i, ray.advance()) {
      const double density = filter_on_host(ray.at.z, kSide, [&](int z) {
        return filter_on_host(ray.at.x, ray.at.y, kSide, kSide,
                              [&](int j) { return densities[z * kSide * kSide + j] / 255.0; });
      });
      const auto colour = [&](float float4::* part) {
        return float(filter_on_host(density * kColours, kColours, [&](int j) { return colours[j].*part; }));
      };
      blend(seen, {colour(&float4::x), colour(&float4::y), colour(&float4::z), colour(&float4::w)});
    }
    for (const auto part : {&float4::x, &float4::y, &float4::z, &float4::w})
      REQUIRE(near(result[pixel].*part, seen.*part, 2e-3));
  });
}
