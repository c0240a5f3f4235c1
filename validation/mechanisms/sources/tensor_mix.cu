// One warp group keeps the tensor cores busy with wgmma while two more do other arithmetic on the same schedulers.
#include "../../hopper_tuning/sources/hopper.cuh"

enum Work { None, OneOperand, TwoOperands, ThreeOperands, Integers };

template <int Width>
struct Shared {
  Tile<half, 64> a;
  Tile<half, Width> b;
};

template <int Width>
__device__ float multiply(int laps) {
  auto& shared = shared_storage<Shared<Width>>();
  float sums[Width / 2] = {};
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
    wgmma_fence();
    multiply_tiles(sums, shared.a, 0, shared.b, true);
    wgmma_commit();
    wgmma_wait<1>();
  }
  wait_for_sums(sums);
  return sums[0];
}

template <Work Kind>
__device__ float compute(int laps) {
  constexpr int kValues = 16;
  float x[kValues], y[kValues];
  for (int i = 0; i < kValues; ++i) x[i] = threadIdx.x + i, y[i] = threadIdx.x * (i + 2) + laps;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
#pragma unroll
    for (int step = 0; step < 8 * kValues; ++step) {
      float& value = x[step % kValues];
      const float other = y[(step + step / kValues) % kValues], third = y[(step + 5) % kValues];
      if (Kind == OneOperand) value *= 1.001F;
      if (Kind == TwoOperands) value += other;
      if (Kind == ThreeOperands) value = fmaf(other, third, value);
      if (Kind == Integers) value = __uint_as_float(__funnelshift_l(__float_as_uint(value), __float_as_uint(other), 3));
    }
  }
  float sum = 0;
  for (const float value : x) sum += value;
  return sum;
}

/// Each side stops after its laps, so the longer one is timed.
template <int Width, Work Kind, int Multiplies, int Laps>
__global__ void __launch_bounds__(384) mix(float* out, int multiplies, int laps) {
  out[threadIdx.x] = threadIdx.x < 128 ? multiply<Width>(multiplies) : compute<Kind>(laps);
}

template <int Width, Work Kind, int Multiplies, int Laps>
void run(float* out) {
  launch<Shared<Width>>(mix<Width, Kind, Multiplies, Laps>, 1, 384, out, Multiplies, Laps);
}

template <Work Kind, int Laps>
void run_each_width(float* out) {
  run<128, Kind, 0, Laps>(out);
  run<128, Kind, 200, Laps>(out);
  run<256, Kind, 100, Laps>(out);
}

int main() {
  float* out = device_zeros<float>(384);
  run<128, None, 200, 0>(out);
  run<256, None, 100, 0>(out);
  run_each_width<OneOperand, 200>(out);
  run_each_width<TwoOperands, 200>(out);
  run_each_width<ThreeOperands, 200>(out);
  run_each_width<Integers, 100>(out);
  CUDA(cudaDeviceSynchronize());
}
