// A store that does not wait for a load of its line meets that load's fetch in the L2.
#include "probe.cuh"

enum Change { None, Store, Reduction };

/// A warp loads the first sector of a cold line, and at once changes sector `Sector`.
template <Change Kind, int Sector, int Spacing>
__global__ void load_then(int* lines, int zero) {
  if (lane() >= 8) return;
  int* word = lines + global_thread() / 32 * 32 + lane();
  // Blocks that come apart stop the slices one after another.
  if (Spacing > 0) pause(blockIdx.x * Spacing);
  const int value = load(word);
  if (Kind == Store) store(word + 8 * Sector + zero, zero);
  if (Kind == Reduction) atomicAdd(word + 8 * Sector + zero, lane());
  keep(value, lines);
}

int main() {
  int* lines = zeros<int>(1 << 20);
  load_then<None, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<Store, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<Store, 2, 0><<<1024, 256>>>(lines, 0);
  load_then<Reduction, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<None, 0, 8><<<1024, 256>>>(lines, 0);
  load_then<Store, 0, 8><<<1024, 256>>>(lines, 0);
  return finish();
}
