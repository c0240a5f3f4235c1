// Nine arrays are copied at once, as in a lattice's step. Rows may start inside a sector, and some lanes may store
// first.
#include "probe.cuh"

constexpr int kStreams = 9, kRows = 803;

template <int Pitch, bool Loads, int OneIn>
__global__ void copy_streams(const int* __restrict__ from, int* __restrict__ to) {
  if (global_thread() >= Pitch) return;
  const int cell = blockIdx.y * Pitch + global_thread();
  int values[kStreams];
  for (int i = 0; i < kStreams; ++i) values[i] = Loads ? from[i * Pitch * kRows + cell] : cell + i;
  const unsigned scrambled = cell * 2654435761U;
  if (OneIn > 0 && ((scrambled ^ scrambled >> 15) * 2246822519U >> 16) % OneIn == 0) {
    for (int i = 0; i < kStreams; ++i) store(to + i * Pitch * kRows + cell, values[kStreams - 1 - i]);
    return;
  }
  // Arithmetic parts the two sets of stores.
  for (int step = 0; step < 8; ++step) {
    for (int i = 0; i < kStreams; ++i) values[i] = __float_as_int(__int_as_float(values[i]) * 1.5F + 1);
  }
  for (int i = 0; i < kStreams; ++i) to[i * Pitch * kRows + cell] = values[i];
}

template <int Pitch, bool Loads>
void run(const int* from, int* to) {
  const dim3 grid((Pitch + 127) / 128, kRows);
  copy_streams<Pitch, Loads, 0><<<grid, 128>>>(from, to);
  copy_streams<Pitch, Loads, 26><<<grid, 128>>>(from, to);
}

int main() {
  const int* from = zeros<int>(kStreams * 1216 * kRows);
  int* to = zeros<int>(kStreams * 1216 * kRows);
  run<1216, true>(from, to);
  run<1208, true>(from, to);
  run<1210, true>(from, to);
  run<1216, false>(from, to);
  run<1208, false>(from, to);
  run<1210, false>(from, to);
  return finish();
}
