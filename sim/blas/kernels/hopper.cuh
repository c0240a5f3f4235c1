// Hopper's instructions, as PTX has them.
#pragma once

#include <cuda.h>

#include "tiles.cuh"

namespace warpsim::blas {

struct Mbarrier {
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  /// At its twin in a block of the cluster.
  __device__ void arrive_in(int rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [twin]; }"
        :
        : "r"(shared_address(this)), "r"(rank)
        : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  __device__ void wait(int parity) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
                 :
                 : "r"(shared_address(this)), "r"(parity)
                 : "memory");
  }

  unsigned long long state;
};

#define BULK_LOAD "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"

/// `blocks` is a mask of those in the cluster that get it, or 0 for this one alone.
__device__ inline void load_box(void* to, const CUtensorMap& map, int3 at, Mbarrier& full, std::uint16_t blocks) {
  if (blocks == 0) {
    asm volatile(BULK_LOAD " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)), "l"(&map), "r"(at.x),
                 "r"(at.y), "r"(at.z), "r"(shared_address(&full))
                 : "memory");
  } else {
    asm volatile(BULK_LOAD ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(to)),
                 "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(shared_address(&full)), "h"(blocks)
                 : "memory");
  }
}

__device__ inline void store_box(const CUtensorMap& map, int3 at, const void* from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(at.x), "r"(at.y), "r"(at.z), "r"(shared_address(from))
      : "memory");
}

__device__ inline void prefetch_map(const CUtensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

__device__ inline void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#define SUMS_8(i)                                                                                             \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#define SUMS_32(i) SUMS_8(i), SUMS_8(i + 8), SUMS_8(i + 16), SUMS_8(i + 24)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define THIRTY TEN() TEN(1) TEN(2)
#define SIXTY THIRTY TEN(3) TEN(4) TEN(5)
#define SIX_SCORE SIXTY TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)

#define WGMMA(SHAPE_AND_TYPES, OPERANDS, ...)                                  \
  asm volatile("wgmma.mma_async.sync.aligned.m64" SHAPE_AND_TYPES OPERANDS ";" \
               : __VA_ARGS__                                                   \
               : "l"(a), "l"(b), "n"(int(!kAIsKMajor)), "n"(int(!kBIsKMajor)))

// tf32 cannot be transposed.
#define WGMMA_OF_ANY_TYPE(N, OPERANDS, TRANSPOSES, ...)              \
  if constexpr (std::is_same_v<T, f16>)                              \
    WGMMA(N "k16.f32.f16.f16 ", OPERANDS TRANSPOSES, __VA_ARGS__);   \
  else if constexpr (std::is_same_v<T, bf16>)                        \
    WGMMA(N "k16.f32.bf16.bf16 ", OPERANDS TRANSPOSES, __VA_ARGS__); \
  else                                                               \
    WGMMA(N "k8.f32.tf32.tf32 ", OPERANDS, __VA_ARGS__)

/// Starts to add the product of 64 rows of `a` and 2 * `kSums` of `b`, 32 bytes deep, to a warpgroup's sums.
template <class T, bool kAIsKMajor, bool kBIsKMajor, int kSums>
__device__ void wgmma(float (&d)[kSums], std::uint64_t a, std::uint64_t b) {
  if constexpr (kSums == 32) {
    WGMMA_OF_ANY_TYPE("n64", "{" THIRTY "%30, %31}, %32, %33, 1, 1, 1", ", %34, %35", SUMS_32(0));
  } else if constexpr (kSums == 64) {
    WGMMA_OF_ANY_TYPE("n128", "{" SIXTY "%60, %61, %62, %63}, %64, %65, 1, 1, 1", ", %66, %67", SUMS_32(0),
                      SUMS_32(32));
  } else if constexpr (kSums == 96) {
    WGMMA_OF_ANY_TYPE("n192", "{" SIXTY TEN(6) TEN(7) TEN(8) "%90, %91, %92, %93, %94, %95}, %96, %97, 1, 1, 1",
                      ", %98, %99", SUMS_32(0), SUMS_32(32), SUMS_32(64));
  } else {
    WGMMA_OF_ANY_TYPE("n256", "{" SIX_SCORE "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, 1, 1, 1",
                      ", %130, %131", SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96));
  }
}

}  // namespace warpsim::blas
