// Atomics on few words: the slices that a small array has, repeated addresses, and what waits behind them.
#include "probe.cuh"

/// `Repeats` neighbouring lanes add to one of `Words` words.
template <class T, int Repeats, int Words>
__global__ void add(T* sums) {
  for (int lap = 0; lap < 2; ++lap) atomicAdd(sums + (global_thread() / Repeats + 32 * lap) % Words, T(1 + lane() % 3));
}

/// Warps stream through a table, and add each word to one of two rows.
__global__ void add_to_rows(float* rows, const float* table, int width) {
  const int warp = global_thread() / 32;
  for (int at = lane(); at < width; at += 32) atomicAdd(rows + warp % 2 * width + at, table[warp * width + at]);
}

template <class T>
void run() {
  T* sums = zeros<T>(1024);
  add<T, 1, 32><<<528, 256>>>(sums);
  add<T, 4, 32><<<528, 256>>>(sums);
  add<T, 32, 32><<<132, 256>>>(sums);
  add<T, 1, 1024><<<2112, 256>>>(sums);
  add<T, 32, 1024><<<528, 256>>>(sums);
}

int main() {
  run<int>();
  run<float>();
  run<double>();
  add_to_rows<<<512, 256>>>(zeros<float>(2 * 512), zeros<float>(4096 * 512), 512);
  return finish();
}
