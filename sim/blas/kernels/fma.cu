// fp32 products with no tensor cores.
#include "epilogue.cuh"

namespace warpsim::blas {

/// Brings an operand to shared memory with its rows as neighbours. If they are not so already, or not in aligned fours,
/// a warp takes eight of the depth in four rows, which fall into 32 banks.
template <int kThreads, int kRows, int kDepth, bool kIsTurned>
struct TurnedOperand : std::conditional_t<kIsTurned, TileCopier<float, kThreads, kRows, kDepth, 8, 1, true, true>,
                                          TileCopier<float, kThreads, kDepth, kRows, kRows / 4, 4, false>> {
  static constexpr int kPitch = kRows + 4;

  __device__ void copy_next_to(float* stage) {
    this->template copy_next<kIsTurned ? 1 : kPitch, kIsTurned ? kPitch : 1>(stage);
  }
};

/// A warp has `kDown` by `kAcross` patches, and a thread four rows and four columns of each.
template <Tiling kTiling, int kDown, int kAcross, bool kXIsTurned, bool kWIsTurned>
__device__ void fma_product(const Arguments& args) {
  using Four = Vector<float, 4>;
  constexpr int kDepth = kTiling.depth_bytes / 4, kWarpsAcross = kTiling.columns / (kAcross * kPatchColumns);
  constexpr int kXFloats = turned_bytes(kTiling.rows, kTiling.depth_bytes) / 4;
  constexpr int kStageFloats = kXFloats + turned_bytes(kTiling.columns, kTiling.depth_bytes) / 4;
  float* const stages = reinterpret_cast<float*>(shared_memory);
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int top = warp / kWarpsAcross * kDown * kPatchRows, left = warp % kWarpsAcross * kAcross * kPatchColumns;
  // Neighbouring lanes share a vector of each operand, which makes the loads cheaper.
  const int row = (lane / 16 * 2 + lane % 2) * 4, column = lane % 16 / 2 * 4;

  const Tile tile = locate_tile(args, blockIdx.x, kTiling.rows, kTiling.columns);
  TurnedOperand<kTiling.threads, kTiling.rows, kDepth, kXIsTurned> x{{args.x, tile, tile.top, args.rows}};
  TurnedOperand<kTiling.threads, kTiling.columns, kDepth, kWIsTurned> w{{args.w, tile, tile.left, args.columns}};
  Four sums[kDown * 4][kAcross] = {}, a[2][kDown], b[2][kAcross];

  const auto copy = [&](int stage) {
    x.copy_next_to(stages + stage * kStageFloats);
    w.copy_next_to(stages + stage * kStageFloats + kXFloats);
  };
  const auto read = [&](int stage, int k, int buffer) {
    const float* const own_x = stages + stage * kStageFloats + k * x.kPitch + top + row;
    const float* const own_w = stages + stage * kStageFloats + kXFloats + k * w.kPitch + left + column;
#pragma unroll
    for (int i = 0; i < kDown; ++i) a[buffer][i] = *reinterpret_cast<const Four*>(own_x + i * kPatchRows);
#pragma unroll
    for (int j = 0; j < kAcross; ++j) b[buffer][j] = *reinterpret_cast<const Four*>(own_w + j * kPatchColumns);
  };
  const auto multiply = [&](int buffer) {
#pragma unroll
    for (int i = 0; i < 4 * kDown; ++i) {
#pragma unroll
      for (int turn = 0; turn < 4 * kAcross; ++turn) {
        const int j = i % 2 == 0 ? turn : 4 * kAcross - 1 - turn;  // to and fro, so that an operand is always reused
        sums[i][j / 4].at[j % 4] += a[buffer][i / 4].at[i % 4] * b[buffer][j / 4].at[j % 4];
      }
    }
  };
  run_pipeline<kTiling.stages, kDepth>((tile.depth + kDepth - 1) / kDepth, copy, read, multiply);

  float* const patch = stages + warp * kPatchRows * kPatchPitch;
  store_patches<float, kDown, kAcross>(args, tile.output, tile.top + top, tile.left + left, patch, [&](int i, int j) {
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      // One by one, since vectors would tie the sums to registers of W's banks.
      volatile float* const place = patch + (row + r) * kPatchPitch + column;
#pragma unroll
      for (int c = 0; c < 4; ++c) place[c] = sums[4 * i + r][j].at[c];
    }
  });
}

#define KERNEL(LAYOUT, X_IS_TURNED, W_IS_TURNED, TILE, DOWN, ACROSS)                         \
  extern "C" __global__ void __launch_bounds__(kFma##TILE.threads, kFma##TILE.blocks_per_sm) \
      warpsim_fma_f32_##TILE##_##LAYOUT(const __grid_constant__ Arguments args) {            \
    fma_product<kFma##TILE, DOWN, ACROSS, X_IS_TURNED, W_IS_TURNED>(args);                   \
  }

FOR_EACH_LAYOUT(KERNEL, 128x128, 4, 2)
FOR_EACH_LAYOUT(KERNEL, 64x128, 2, 2)
FOR_EACH_LAYOUT(KERNEL, 64x64, 2, 1)
FOR_EACH_LAYOUT(KERNEL, 32x64, 1, 1)
FOR_EACH_LAYOUT(KERNEL, 16x128, 1, 1)

}  // namespace warpsim::blas
