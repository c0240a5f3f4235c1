// Products on Hopper. A block stays on its SM and takes tile after tile. One thread has the TMA fill a ring of stages,
// and each other warpgroup multiplies 64 rows. The two blocks of a cluster share W.
#include "epilogue.cuh"
#include "hopper.cuh"

namespace warpsim::blas {

constexpr int kWarpgroup = 128, kLineBytes = 128, kPanelBytes = kPanelRows * kLineBytes;

template <class T, Tiling kTiling, bool kXIsKMajor, bool kWIsKMajor>
class WgmmaProduct {
 public:
  __device__ WgmmaProduct(const Arguments& args, const CUtensorMap& x, const CUtensorMap& w, const CUtensorMap& d)
      : args_(args), x_(x), w_(w), d_(d), shared_(*reinterpret_cast<Shared*>(shared_memory)) {}

  __device__ void run() {
    if (threadIdx.x == 32) prefetch_map(x_), prefetch_map(w_);
    if (threadIdx.x < kTiling.stages) {
      shared_.full[threadIdx.x].init(1);
      shared_.empty[threadIdx.x].init(kConsumers * args_.cluster);
      asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::: "memory");
    }
    args_.cluster > 1 ? synchronize_cluster() : __syncthreads();
    // The shuffle tells the compiler that the whole warp has one value, which then stays in uniform registers.
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    if (warp < 4) {
      if constexpr (kConsumers > 1) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
      if (threadIdx.x == 0) produce();
    } else {
      if constexpr (kConsumers > 1) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
      consume(warp - 4);
    }
  }

 private:
  static constexpr int kConsumers = kTiling.rows / kPanelRows, kWPanels = kTiling.columns / kPanelRows;
  static constexpr int kDepth = kLineBytes / sizeof(T), kSums = kTiling.columns / 2;

  struct Stage {
    char x[kConsumers][kPanelBytes], w[kWPanels][kPanelBytes];
  };
  struct Shared {
    Stage ring[kTiling.stages];
    char staging[kConsumers * 4][kStagingBytes];
    Mbarrier full[kTiling.stages], empty[kTiling.stages];
  };

  __device__ void advance() {
    if (++stage_ == kTiling.stages) stage_ = 0, parity_ ^= 1;
  }

  template <bool kIsKMajor>
  static __device__ int3 coordinates(const Matrix& matrix, int row, int k, int batch) {
    return {kIsKMajor ? k : row, kIsKMajor ? row : k, matrix.batch_pitch == 0 ? 0 : batch};
  }

  __device__ void produce() {
    const bool is_paired = args_.cluster > 1;
    for (int index = blockIdx.x; index < count_tiles(args_, kTiling.rows, kTiling.columns); index += gridDim.x) {
      const Tile tile = locate_tile(args_, index, kTiling.rows, kTiling.columns);
#pragma unroll 1
      for (int k = tile.first; k < tile.first + tile.depth; k += kDepth, advance()) {
        Stage& stage = shared_.ring[stage_];
        Mbarrier& full = shared_.full[stage_];
        shared_.empty[stage_].wait(parity_ ^ 1);  // passes at once in the first lap
        full.arrive_expecting(sizeof(Stage));
#pragma unroll
        for (int i = 0; i < kWPanels; ++i) {
          if (is_paired && i % 2 != blockIdx.x % 2) continue;
          load_box(stage.w[i], w_, coordinates<kWIsKMajor>(args_.w, tile.left + i * kPanelRows, k, tile.batch), full,
                   is_paired ? 0b11 : 0);
        }
#pragma unroll
        for (int i = 0; i < kConsumers; ++i)
          load_box(stage.x[i], x_, coordinates<kXIsKMajor>(args_.x, tile.top + i * kPanelRows, k, tile.batch), full, 0);
      }
    }
    // The block must last until its twin has released every stage.
    for (int i = 0; is_paired && i < kTiling.stages; ++i, advance()) shared_.empty[stage_].wait(parity_ ^ 1);
  }

  /// For panels that the TMA has swizzled, and the `quarter`th 32 bytes of their depth.
  template <bool kIsKMajor>
  static __device__ std::uint64_t descriptor(const char* panels, int quarter) {
    constexpr std::uint64_t kFixed = 1ULL << 62 | (8ULL * kLineBytes / 16) << 32 | (kPanelBytes / 16) << 16;
    return kFixed | (shared_address(panels) & 0x3ffff) / 16 + quarter * (kIsKMajor ? 32 : kPanelBytes / 4) / 16;
  }

  __device__ void release(int stage) {
    const int thread = threadIdx.x % kWarpgroup;
    if (args_.cluster == 1 && thread == 0) shared_.empty[stage].arrive();
    if (args_.cluster > 1 && thread < 2) shared_.empty[stage].arrive_in(thread);
  }

  __device__ void consume(int warp) {
    for (int index = blockIdx.x; index < count_tiles(args_, kTiling.rows, kTiling.columns); index += gridDim.x) {
      const Tile tile = locate_tile(args_, index, kTiling.rows, kTiling.columns);
      float sums[kSums] = {};
      // It arrives while the warp multiplies.
      unsigned bias[kWPanels];
      if constexpr (sizeof(T) == 2) load_bias(tile, bias);
      int earlier = -1;
#pragma unroll 1
      for (int k = 0; k < tile.depth; k += kDepth, advance()) {
        shared_.full[stage_].wait(parity_);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          wgmma<T, kXIsKMajor, kWIsKMajor>(sums, descriptor<kXIsKMajor>(shared_.ring[stage_].x[warp / 4], i),
                                           descriptor<kWIsKMajor>(shared_.ring[stage_].w[0], i));
        }
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (earlier >= 0) release(earlier);
        earlier = stage_;
      }
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
      for (float& sum : sums) asm volatile("" : "+f"(sum));
      release(earlier);

      const int top = tile.top + warp * kPatchRows;
      if constexpr (sizeof(T) == 2) {
        if (args_.stores_in_bulk) {
          if (top < args_.rows) store_in_bulk(sums, bias, {tile.left, top, tile.output}, shared_.staging[warp]);
          continue;
        }
      }
      float* const patch = reinterpret_cast<float*>(shared_.staging[warp]);
      store_patches<T, 1, kTiling.columns / kPatchColumns>(
          args_, tile.output, top, tile.left, patch, [&](int, int j) { lay_out_fragments(patch, &sums[16 * j]); });
    }
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  }

  /// Each lane takes a pair of columns of each panel.
  __device__ void load_bias(const Tile& tile, unsigned (&bias)[kWPanels]) const {
#pragma unroll
    for (int i = 0; i < kWPanels; ++i) {
      const int column = tile.left + i * kPanelRows + threadIdx.x % 32 * 2;
      const bool has_one = args_.stores_in_bulk && args_.out.bias.address != 0 && column < args_.columns;
      bias[i] = has_one ? *reinterpret_cast<unsigned*>(start_of<T>(args_.out.bias, tile.output) + column) : 0;
    }
  }

  /// With no C and no activation. The warp's 16 rows go out 64 columns at a time, through two buffers in turn.
  __device__ void store_in_bulk(float (&sums)[kSums], const unsigned (&bias)[kWPanels], int3 at, char* staging) {
    using Pair = std::conditional_t<std::is_same_v<T, f16>, __half2, __nv_bfloat162>;
    const int lane = threadIdx.x % 32;
    const float alpha = value_of<float>(args_.out.alpha);
#pragma unroll
    for (int panel = 0; panel < kWPanels; ++panel, at.x += kPanelRows) {
      char* const buffer = staging + (stores_++ & 1) * kStagingBytes / 2;
      asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
      __syncwarp();
#pragma unroll
      for (int sixteen = 0; sixteen < 4; ++sixteen) {
        unsigned words[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const unsigned own = __shfl_sync(~0U, bias[panel], sixteen * 8 + i / 2 * 4 + lane % 4);
          const auto added = reinterpret_cast<const Pair&>(own);
          const float* const two = &sums[panel * 32 + sixteen * 8 + i * 2];
          const float2 result{alpha * two[0] + __low2float(added), alpha * two[1] + __high2float(added)};
          Pair rounded;
          if constexpr (std::is_same_v<T, f16>) rounded = __float22half2_rn(result);
          if constexpr (std::is_same_v<T, bf16>) rounded = __float22bfloat162_rn(result);
          words[i] = reinterpret_cast<const unsigned&>(rounded);
        }
        const char* const place = buffer + lane % 16 * kLineBytes + ((2 * sixteen + lane / 16) ^ lane % 8) * 16;
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(place)),
                     "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                     : "memory");
      }
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncwarp();
      if (lane == 0) store_box(d_, at, buffer);
    }
  }

  const Arguments& args_;
  const CUtensorMap &x_, &w_, &d_;
  Shared& shared_;
  int stage_ = 0, parity_ = 0;  // of the lap around the ring
  int stores_ = 0;
};

#define KERNEL(LAYOUT, X_IS_K_MAJOR, W_IS_K_MAJOR, TYPE, TILE)                                                    \
  extern "C" __global__ void __launch_bounds__(kWgmma##TILE.threads, 1) warpsim_wgmma_##TYPE##_##TILE##_##LAYOUT( \
      const __grid_constant__ Arguments args, const __grid_constant__ CUtensorMap x,                              \
      const __grid_constant__ CUtensorMap w, const __grid_constant__ CUtensorMap d) {                             \
    WgmmaProduct<TYPE, kWgmma##TILE, X_IS_K_MAJOR, W_IS_K_MAJOR>(args, x, w, d).run();                            \
  }
#define KERNELS(TILE)                 \
  FOR_EACH_LAYOUT(KERNEL, f16, TILE)  \
  FOR_EACH_LAYOUT(KERNEL, bf16, TILE) \
  KERNEL(tn, true, true, tf32, TILE)

KERNELS(128x256)
KERNELS(128x192)
KERNELS(128x128)
KERNELS(64x128)
KERNELS(64x64)

}  // namespace warpsim::blas
