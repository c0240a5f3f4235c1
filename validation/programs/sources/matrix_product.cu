// The first benchmark that people write: a tiled product of 384 x 384 matrices, averaged over a loop.
#include "benchmark.cuh"

constexpr int kSide = 384, kTile = 16, kLoop = 5;

__global__ void product(float* c, const float* a, const float* b) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < kSide; first += kTile) {
    left[y][x] = a[row * kSide + first + x];
    right[y][x] = b[(first + y) * kSide + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

int main() {
  const std::vector<float> values = tabulate(kSide * kSide, [](int i) { return float(scramble(i) % 5); });
  const float *a = upload(values), *b = upload(values);
  float* c = device_zeros<float>(kSide * kSide);
  const auto mean_of = [&](int launches) {
    const double time = event_time([&] {
      for (int i = 0; i < launches; ++i) product<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(c, a, b);
    });
    return time / launches;
  };
  mean_of(2);
  report("product", mean_of(kLoop));
  const std::vector<float> result = download(c, kSide * kSide);
  for (int i = 0; i < kSide * kSide; i += 37) {
    float sum = 0;
    for (int k = 0; k < kSide; ++k) sum += values[i / kSide * kSide + k] * values[k * kSide + i % kSide];
    REQUIRE(result[i] == sum);
  }
}
