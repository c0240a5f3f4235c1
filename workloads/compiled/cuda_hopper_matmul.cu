// C = A * transpose(B) on Hopper, with specialised warps. One thread has the TMA fill a ring of `stages` buffers, and
// two warpgroups multiply what is in them. A block makes a 128x128 tile of C, taking 64 of k at a step.
#include <cuda.h>

constexpr int kTile = 128, kDepth = 64, kRowBytes = kDepth * 2, kWarpgroup = 128, kConsumers = 2, kMostStages = 7;

struct Stage {
  char a[kTile * kRowBytes], b[kTile * kRowBytes];
};

struct Shared {
  unsigned long long full[kMostStages], empty[kMostStages];  // mbarriers
  alignas(1024) Stage ring[];
};

#define ADDRESS_OF(shared) unsigned(__cvta_generic_to_shared(shared))

__device__ void init(unsigned long long& mbarrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(ADDRESS_OF(&mbarrier)), "r"(arrivals));
}

__device__ void arrive(unsigned long long& mbarrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(ADDRESS_OF(&mbarrier)) : "memory");
}

__device__ void arrive_expecting(unsigned long long& mbarrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(ADDRESS_OF(&mbarrier)), "r"(bytes) : "memory");
}

// A macro, so that reports show each wait at its own line.
#define WAIT(mbarrier, parity)                                                                            \
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" \
               :                                                                                          \
               : "r"(ADDRESS_OF(&(mbarrier))), "r"(parity)                                                \
               : "memory")

__device__ void load_tile(void* to, const CUtensorMap& map, int column, int row, unsigned long long& mbarrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(ADDRESS_OF(to)), "l"(&map), "r"(column), "r"(row), "r"(ADDRESS_OF(&mbarrier))
               : "memory");
}

/// Rows of 128 bytes, swizzled as the TMA wrote them, in groups of eight.
__device__ unsigned long long descriptor(const char* rows) {
  return 1ULL << 62 | (8ULL * kRowBytes / 16) << 32 | (ADDRESS_OF(rows) & 0x3ffff) / 16;
}

#define EIGHT(i)                                                                                              \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "

/// Starts to add the product of 64x16 of A and 128x16 of B to the warpgroup's sums.
__device__ void multiply_add(float (&d)[64], const char* a, const char* b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4)
                   TEN(5) "%60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"
               : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
               : "l"(descriptor(a)), "l"(descriptor(b)));
}

__global__ void __launch_bounds__((1 + kConsumers) * kWarpgroup, 1)
    hopper_matmul(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int n, int k,
                  int stages) {
  extern __shared__ __align__(1024) char memory[];
  Shared& shared = *reinterpret_cast<Shared*>(memory);
  const int top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  if (threadIdx.x < stages) {
    init(shared.full[threadIdx.x], 1);
    init(shared.empty[threadIdx.x], kConsumers);
    asm volatile("fence.proxy.async.shared::cta;");
  }
  __syncthreads();

  int stage = 0, parity = 0;  // of the lap around the ring
  const auto advance = [&] {
    if (++stage == stages) stage = 0, parity ^= 1;
  };

  if (threadIdx.x < kWarpgroup) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");  // the producer lends its registers to the consumers
    if (threadIdx.x != 0) return;
    for (int column = 0; column < k; column += kDepth, advance()) {
      WAIT(shared.empty[stage], parity ^ 1);  // passes at once in the first lap
      arrive_expecting(shared.full[stage], sizeof(Stage));
      load_tile(shared.ring[stage].a, a, column, top, shared.full[stage]);
      load_tile(shared.ring[stage].b, b, column, left, shared.full[stage]);
    }
    return;
  }

  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  // The shuffle tells the compiler that the whole warp has one value, so that descriptors stay in uniform registers.
  const int first_row = __shfl_sync(~0U, threadIdx.x / kWarpgroup - 1, 0) * 64, thread = threadIdx.x % kWarpgroup;
  float sums[64] = {};
#pragma unroll 1
  for (int column = 0; column < k; column += kDepth, advance()) {
    WAIT(shared.full[stage], parity);
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int byte = 0; byte < kRowBytes; byte += 32)
      multiply_add(sums, shared.ring[stage].a + first_row * kRowBytes + byte, shared.ring[stage].b + byte);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (thread == 0) arrive(shared.empty[stage]);
  }

  // Each warp has 16 rows, and each four lanes have pairs of columns in two of them.
  float* corner = c + size_t(top + first_row + thread / 32 * 16 + thread % 32 / 4) * n + left + thread % 4 * 2;
#pragma unroll
  for (int i = 0; i < 64; i += 2)
    *reinterpret_cast<float2*>(corner + i / 2 % 2 * 8 * n + i / 4 * 8) = {sums[i], sums[i + 1]};
}
