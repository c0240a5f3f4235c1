// What holds up a scheduler: jumps, reconvergence, wide results, register banks, barriers and cold code.
#include "probe.cuh"

constexpr int kLaps = 1000;

template <int Warps>
__global__ void short_loop(float* out, float factor, int laps) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) value = value * factor + 1;
  keep(value, out);
}

/// No lane takes the branch (0), every other one does (1), or all do (2); but the compiler cannot know.
template <int Takers, int Warps>
__global__ void diamonds(float* out, float factor, int laps, int mask, int wanted) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
    if ((threadIdx.x & mask) == wanted) {
#pragma unroll
      for (int step = 0; step < 12; ++step) value = value * factor + 1;
      if (value == 123) value = out[lap];
    }
    value *= factor;
  }
  keep(value, out);
}

template <int Warps>
__global__ void high_products(unsigned* out, unsigned factor, int laps) {
  unsigned values[8];
  for (int i = 0; i < 8; ++i) values[i] = threadIdx.x + i;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
#pragma unroll
    for (int step = 0; step < 16; ++step) values[step % 8] = __umulhi(values[step % 8], factor) + laps;
  }
  for (const unsigned value : values) keep(value, out);
}

/// Each operation reads three doubles that the one before did not.
template <int Warps>
__global__ void double_operands(double* out, int laps) {
  double values[16];
  for (int i = 0; i < 16; ++i) values[i] = threadIdx.x + i;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
#pragma unroll
    for (int i = 0; i < 16; ++i) values[i] = values[i] * values[(i + 5) % 16] + values[(i + 11) % 16];
  }
  for (const double value : values) keep(value, out);
}

/// Three shared accesses to a barrier, on a full SM.
template <int WarpsOfBlock>
__global__ void barriers(int laps) {
  __shared__ volatile int words[512];
  words[threadIdx.x] = words[threadIdx.x + 256] = 0;
#pragma unroll 4
  for (int lap = 0; lap < laps; ++lap) {
    words[threadIdx.x] = words[threadIdx.x] + words[threadIdx.x + 256];
    __syncthreads();
  }
}

/// Straight code, of which a launch brings only the start along.
template <int KiB>
__global__ void long_code(float* out, float factor) {
  float values[4] = {factor, factor + 1, factor + 2, factor + 3};
#pragma unroll
  for (int step = 0; step < KiB * 64; ++step) values[step % 4] = values[step % 4] * factor + values[(step + 1) % 4];
  for (const float value : values) keep(value, out);
}

template <int Warps>
void run(void* out) {
  auto* floats = static_cast<float*>(out);
  short_loop<Warps><<<1, 32 * Warps>>>(floats, 0.5F, 2 * kLaps);
  diamonds<0, Warps><<<1, 32 * Warps>>>(floats, 0.5F, kLaps, 0, 1);
  diamonds<1, Warps><<<1, 32 * Warps>>>(floats, 0.5F, kLaps, 1, 1);
  diamonds<2, Warps><<<1, 32 * Warps>>>(floats, 0.5F, kLaps, 0, 0);
  high_products<Warps><<<1, 32 * Warps>>>(static_cast<unsigned*>(out), 3, kLaps / 2);
  double_operands<Warps><<<1, 32 * Warps>>>(static_cast<double*>(out), kLaps / 2);
}

int main() {
  float* out = zeros<float>(4096);
  run<4>(out);
  run<16>(out);
  barriers<2><<<32 * kSms, 64>>>(64);
  barriers<8><<<8 * kSms, 256>>>(64);
  long_code<48><<<1, 32>>>(out, 0.5F);
  long_code<160><<<1, 32>>>(out, 0.5F);
  return finish();
}
