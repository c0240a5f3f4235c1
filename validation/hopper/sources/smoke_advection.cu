// Carries smoke along a wind for two steps, between pitched textures, and adds up a long exposure of it on a surface.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kWidth = 1920, kHeight = 1200, kCells = kWidth * kHeight;
constexpr float kFade = 0.98F;

__global__ void advect(cudaTextureObject_t winds, cudaTextureObject_t before, float* after, int pitch,
                       cudaSurfaceObject_t exposure) {
  const int x = global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  const float2 wind = tex1Dfetch<float2>(winds, y * kWidth + x);
  const float smoke = kFade * tex2D<float>(before, x + 0.5F - wind.x, y + 0.5F - wind.y);
  after[y * pitch + x] = smoke;
  surf2Dwrite(surf2Dread<float>(exposure, x * sizeof(float), y) + smoke, exposure, x * sizeof(float), y);
}

int main() {
  constexpr size_t kRowBytes = kWidth * sizeof(float);
  const auto wave = tabulate(kWidth + kHeight, [](int i) { return std::sin(0.013F * i); });
  const auto winds = tabulate(kCells, [&](int i) {
    const int x = i % kWidth, y = i / kWidth;
    return float2{9 * wave[x] * wave[y + 121] + 2, -9 * wave[x + 121] * wave[y]};
  });
  std::vector<float> smoke[3] = {tabulate(kCells, [](int i) { return random_bits(i, 1) % 1000 * 0.001F; }),
                                 std::vector<float>(kCells), std::vector<float>(kCells)};
  const cudaTextureObject_t wind_texture = new_texture(linear_resource(winds), cudaFilterModePoint);
  const cudaResourceDesc fields[2] = {pitched_resource(smoke[0], kWidth), pitched_resource(smoke[1], kWidth)};
  const cudaTextureObject_t textures[2] = {new_texture(fields[0], cudaFilterModeLinear),
                                           new_texture(fields[1], cudaFilterModeLinear)};
  const cudaResourceDesc exposure = array_resource<float>(kWidth, kHeight);
  const cudaSurfaceObject_t surface = new_surface(exposure);
  CUDA(cudaMemcpy2DToArray(exposure.res.array.array, 0, 0, smoke[0].data(), kRowBytes, kRowBytes, kHeight,
                           cudaMemcpyHostToDevice));
  for (int step = 0; step < 2; ++step) {
    const auto& after = fields[1 - step].res.pitch2D;
    advect<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(
        wind_texture, textures[step], static_cast<float*>(after.devPtr), after.pitchInBytes / sizeof(float), surface);
  }

  for (int step = 0; step < 2; ++step) {
    const auto& after = fields[1 - step].res.pitch2D;
    CUDA(cudaMemcpy2D(smoke[step + 1].data(), kRowBytes, after.devPtr, after.pitchInBytes, kRowBytes, kHeight,
                      cudaMemcpyDeviceToHost));
    for_samples(kCells, 20000, [&](int i) {
      const double carried = filter_on_host(i % kWidth + 0.5 - winds[i].x, i / kWidth + 0.5 - winds[i].y, kWidth,
                                            kHeight, [&](int j) { return smoke[step][j]; });
      REQUIRE(near(smoke[step + 1][i], kFade * carried, 0.01));
    });
  }
  const auto exposed = download_array<float>(exposure, kWidth, kHeight);
  for_samples(kCells, 20000, [&](int i) { REQUIRE(near(exposed[i], smoke[0][i] + smoke[1][i] + smoke[2][i])); });
}
