// A warp adds a cold row of its own to one of two hot rows, and perhaps to a cold one. Where the hot rows lie decides
// how many slices of the L2 they share.
#include "probe.cuh"

constexpr int kWidth = 768, kWarps = 4096;

template <bool Loads, bool Hot, bool Cold, int Place>
__global__ void add_rows(const short* __restrict__ rows, float* hot, float* cold) {
  const int warp = global_thread() / 32;
  float* hot_row = hot + Place * 9216 + (warp * 2654435761U >> 20) % 2 * kWidth;
#pragma unroll 1
  for (int i = lane(); i < kWidth; i += 32) {
    const float value = Loads ? rows[warp * kWidth + i] : 1;
    if (Cold) atomicAdd(cold + warp * kWidth + i, value);
    if (Hot) atomicAdd(hot_row + i, value);
  }
}

template <bool Loads, bool Hot, bool Cold, int... Places>
void run(const short* rows, float* hot, float* cold) {
  ((add_rows<Loads, Hot, Cold, Places><<<kWarps / 8, 256>>>(rows, hot, cold)), ...);
}

int main() {
  const short* rows = zeros<short>(kWarps * kWidth);
  float* hot = zeros<float>(8 * 9216);
  float* cold = zeros<float>(kWarps * kWidth);
  run<true, false, true, 0>(rows, hot, cold);
  run<false, true, false, 0, 1, 2, 3>(rows, hot, cold);
  run<true, true, false, 0, 1, 2, 3>(rows, hot, cold);
  run<true, true, true, 0, 1, 2, 3>(rows, hot, cold);
  return finish();
}
