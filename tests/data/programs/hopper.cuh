// PTX for mbarriers and clusters, and the driver's encoders of tensor maps.
#pragma once

#include <cudaTypedefs.h>

#include <cstdint>

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define COMPLETE_TX ".mbarrier::complete_tx::bytes"

template <class Function>
Function driver_function(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
  return reinterpret_cast<Function>(function);
}

inline auto encode_tiled() { return driver_function<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled"); }
inline auto encode_im2col() { return driver_function<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col"); }

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// The same place in the shared memory of the cluster's block `rank`.
__device__ inline unsigned in_block(unsigned address, unsigned rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

__device__ inline unsigned block_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
__device__ inline void fence_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void await_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ inline void init_mbarrier(unsigned mbarrier, unsigned arrivals) {
  PTX("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;", "r"(mbarrier), "r"(arrivals));
}

__device__ inline void arrive(unsigned mbarrier) { PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(mbarrier)); }

__device__ inline void arrive_expecting(unsigned mbarrier, unsigned bytes) {
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(mbarrier), "r"(bytes));
}

__device__ inline bool try_wait(unsigned mbarrier, unsigned parity) {
  unsigned passed;
  asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
               : "=r"(passed)
               : "r"(mbarrier), "r"(parity)
               : "memory");
  return passed != 0;
}

__device__ inline void wait(unsigned mbarrier, unsigned parity) {
  PTX("{.reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L;}", "r"(mbarrier), "r"(parity));
}

__device__ inline void bulk_load(unsigned to, const void* from, unsigned bytes, unsigned mbarrier) {
  PTX("cp.async.bulk.shared::cluster.global" COMPLETE_TX " [%0], [%1], %2, [%3];", "r"(to), "l"(from), "r"(bytes),
      "r"(mbarrier));
}

__device__ inline void bulk_store(void* to, unsigned from, unsigned bytes) {
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;", "l"(to), "r"(from), "r"(bytes));
}

__device__ inline void load_tile(unsigned to, const CUtensorMap* map, int x, int y, unsigned mbarrier) {
  PTX("cp.async.bulk.tensor.2d.shared::cluster.global" COMPLETE_TX " [%0], [%1, {%2, %3}], [%4];", "r"(to), "l"(map),
      "r"(x), "r"(y), "r"(mbarrier));
}

__device__ inline void store_tile(const CUtensorMap* map, int x, int y, unsigned from) {
  PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];", "l"(map), "r"(x), "r"(y),
      "r"(from));
}

/// With no cluster attribute if `cluster.x` is 0.
template <class... Parameters, class... Arguments>
cudaError_t launch_clusters(void (*kernel)(Parameters...), dim3 grid, dim3 block, dim3 cluster, size_t shared,
                            Arguments... arguments) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  const cudaLaunchConfig_t config{grid, block, shared, nullptr, &attribute, cluster.x == 0 ? 0U : 1U};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}
