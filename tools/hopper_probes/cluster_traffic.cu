// Cycles for 16 warps of each block to make 8 accesses each to random words of their cluster's shared memory.
#include <cooperative_groups.h>

#include "probe.cuh"

enum Access { Load, Store, Reduction, Atomic };

__device__ unsigned mixed(unsigned bits) {
  bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  bits = (bits ^ bits >> 12) * 0x297a2d39U;
  return bits ^ bits >> 15;
}

/// The words lie within `span` bytes, of the next block or of any.
template <Access kAccess>
__global__ void scatter(float* out, int span, bool to_any) {
  const unsigned blocks = cooperative_groups::this_cluster().num_blocks();
  unsigned places[8], sum = 0;
  for (int i = 0; i < 8; ++i) {
    const unsigned bits = mixed((blockIdx.x * blockDim.x + threadIdx.x) * 8 + i + 1);
    places[i] =
        in_block(shared_address(room) + bits % (span / 4) * 4, (to_any ? bits >> 16 : block_rank() + 1) % blocks);
  }
  sync_cluster();
  const auto lap = [&](int number) {
    unsigned values[8] = {};
    for (int i = 0; i < 8; ++i) {
      if (kAccess == Load) asm volatile("ld.volatile.shared::cluster.u32 %0, [%1];" : "=r"(values[i]) : "r"(places[i]));
      if (kAccess == Store) PTX("st.volatile.shared::cluster.u32 [%0], %1;", "r"(places[i]), "r"(number));
      if (kAccess == Reduction) PTX("red.shared::cluster.add.u32 [%0], %1;", "r"(places[i]), "r"(number));
      if (kAccess == Atomic)
        asm volatile("atom.shared::cluster.add.u32 %0, [%1], %2;" : "=r"(values[i]) : "r"(places[i]), "r"(number));
    }
    for (const unsigned value : values) sum += value;
    __syncthreads();
  };
  time_laps(out, 3, lap, 1);
  if (sum == 0x12345678) out[1000] = 0;
  sync_cluster();
}

int main(int count, char** words) {
  Probes p(count, words);
  const auto run = [&](const char* access, auto kernel) {
    for (const int span : {128, 512, 32768}) {
      for (const int size : {2, 4, 8}) {
        for (const bool to_any : {false, true}) {
          const std::string name = p.name(access, span, size, to_any ? "any" : "next");
          p.run(name, kernel, size, 512, size, span, to_any);
          p.run("gpu_" + name, kernel, 112, 512, size, span, to_any);
        }
      }
    }
  };
  run("load", scatter<Load>);
  run("store", scatter<Store>);
  run("reduction", scatter<Reduction>);
  run("atomic", scatter<Atomic>);
}
