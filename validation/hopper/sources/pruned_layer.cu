// A layer whose f16 weights are pruned to two in every four, multiplied by sparse wgmma.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kM = 2048, kN = 2048, kK = 1536, kSteps = kK / 64, kStages = 4;

struct Shared {
  Tile<half, 128, 64> weights[kStages];
  Tile<half, 256> inputs[kStages];
  unsigned positions[kStages][256];
  Pipeline<kStages> pipeline;
};

/// `Pair` says which two threads of every four hold the positions of these 32 columns.
template <int Pair>
__device__ __forceinline__ void sparse_wgmma(float (&d)[128], uint64_t a, uint64_t b, unsigned positions) {
  SM90A_ASM("wgmma.mma_async.sp.sync.aligned.m64n256k32.f32.f16.f16 " TEXT_128
            ", %128, %129, %130, %131, 1, 1, 1, 0, 0;" : SUMS_128("+f", 0) : "l"(a),
            "l"(b), "r"(positions), "n"(Pair));
}

__global__ void __launch_bounds__(288)
    multiply_sparse(const __grid_constant__ CUtensorMap weights, const __grid_constant__ CUtensorMap inputs,
                    const unsigned* positions, half* output) {
  auto& shared = shared_storage<Shared>();
  const int top = blockIdx.x * 128, left = blockIdx.y * 256;
  if (threadIdx.x == 0) shared.pipeline.init(8);
  __syncthreads();

  if (threadIdx.x == 256) {
    for (int step = 0; step < kSteps; ++step) {
      const int stage = step % kStages;
      Barrier& full = shared.pipeline.produce(
          step, sizeof(shared.weights[0]) + sizeof(shared.inputs[0]) + sizeof(shared.positions[0]));
      tma_load(&shared.weights[stage], weights, full, step * 32, top);
      tma_load(&shared.inputs[stage], inputs, full, step * 64, left);
      bulk_load(shared.positions[stage], positions + (step * kM + top) * 2, sizeof(shared.positions[0]), full);
    }
  } else if (threadIdx.x < 256) {
    const int first_row = threadIdx.x / 128 * 64;
    float sums[128] = {};
#pragma unroll 1
    for (int step = 0; step < kSteps; ++step) {
      const int stage = shared.pipeline.consume(step);
      const unsigned mine = shared.positions[stage][threadIdx.x];
      pin(sums);
      wgmma_fence();
      sparse_wgmma<0>(sums, shared.weights[stage].descriptor(first_row), shared.inputs[stage].descriptor(0), mine);
      sparse_wgmma<1>(sums, shared.weights[stage].descriptor(first_row, 32), shared.inputs[stage].descriptor(0, 64),
                      mine);
      wgmma_commit();
      wait_for_sums(sums);
      if (threadIdx.x % 32 == 0) shared.pipeline.release(step);
    }
    half* corner = output + (top + first_row) * kN + left;
    for_pairs(sums, [&](int row, int column, float x, float y) {
      *reinterpret_cast<half2*>(corner + row * kN + column) = __floats2half2_rn(x, y);
    });
  }
}

/// Which two of a group's four columns a row keeps, in two bits each.
unsigned kept_in(int row, int group) {
  constexpr unsigned kChoices[] = {0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110};
  return kChoices[random_bits(row * kK + group, 3) % 6];
}

int main() {
  const auto weights = random_multiples<half>(kM * kK / 2, 1, 1000, 0.001F),
             inputs = random_multiples<half>(kN * kK, 2, 1000, 0.001F);
  // A thread's word covers 16 columns of its two rows.
  const auto positions = tabulate(kSteps * kM * 2, [](int i) {
    const int step = i / (kM * 2), thread = i % (kM * 2), row = thread / 32 * 16 + thread % 32 / 4;
    unsigned word = 0;
    for (int part = 0; part < 8; ++part)
      word |= kept_in(row + part / 4 * 8, step * 16 + thread % 4 * 4 + part % 4) << 4 * part;
    return word;
  });
  half* output = device_zeros<half>(kM * kN);
  launch<Shared>(multiply_sparse, dim3(kM / 128, kN / 256), 288,
                 tiled_map(upload(weights), {kK / 2, kM}, {32, 128}, kSwizzle64),
                 tiled_map(upload(inputs), {kK, kN}, {64, 256}, kSwizzle128), upload(positions), output);
  const auto result = download_result(output, kM * kN);
  for_samples(kM * kN, 1000, [&](int i) {
    const int row = i / kN;
    double sum = 0;
    for (int kept = 0; kept < kK / 2; ++kept) {
      const int k = kept / 2 * 4 + (kept_in(row, kept / 2) >> kept % 2 * 2 & 3);
      sum += float(weights[row * kK / 2 + kept]) * float(inputs[i % kN * kK + k]);
    }
    REQUIRE(near(float(result[i]), sum, 1e-3));
  });
}
