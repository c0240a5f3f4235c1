// Cycles of clusters' barriers and of distributed shared memory, and where clusters are placed.
#include <cooperative_groups.h>

#include "probe.cuh"

enum Step {
  Sync,
  RelaxedSync,
  Fence,
  Chase,
  AtomicChase,
  Loads,
  WideLoads,
  ScatteredLoads,
  Stores,
  WideStores,
  Atomics,
  ScatteredAtomics,
  PingPong,
  AsyncPingPong,
  AsyncStores,
  BulkPingPong,
  Multicast
};

/// Each block works on the shared memory of the one that is `distance` after it.
template <Step kStep>
__global__ void together(float* out, int distance, int bytes, const char* data) {
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  const unsigned t = threadIdx.x, blocks = cluster.num_blocks(), rank = block_rank(), peer = (rank + distance) % blocks;
  const unsigned mbarrier = shared_address(room), own = mbarrier + 1024, far = in_block(own, peer),
                 far_mbarrier = far - 1024;
  for (int i = t; i < 8192; i += blockDim.x) reinterpret_cast<unsigned*>(room + 1024)[i] = 0;
  if (t == 0) init_mbarrier(mbarrier, 1);
  sync_cluster();
  unsigned value = 0;
  const unsigned scattered = (t * 2654435761U >> 20) * 4;
  time_laps(out, kStep == Multicast ? 4 : 16, [&](int lap) {
    if (kStep == Sync) sync_cluster();
    if (kStep == Fence) asm volatile("fence.acq_rel.cluster;" ::: "memory");
    if (kStep == RelaxedSync)
      asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    if (kStep == Chase) asm volatile("ld.volatile.shared::cluster.u32 %0, [%1];" : "=r"(value) : "r"(far + value));
    if (kStep == AtomicChase)
      asm volatile("atom.shared::cluster.exch.b32 %0, [%1], 0;" : "=r"(value) : "r"(far + value));
    if (kStep >= Loads && kStep <= ScatteredAtomics) {
      unsigned v[8][4] = {};
      for (int i = 0; i < 8; ++i) {
        const unsigned word = far + t * 4 + i * 2048, wide = far + t * 16 + i * 2048, any = far + scattered + i * 2048;
        if (kStep == Loads || kStep == ScatteredLoads)
          asm volatile("ld.volatile.shared::cluster.u32 %0, [%1];" : "=r"(v[i][0]) : "r"(kStep == Loads ? word : any));
        if (kStep == WideLoads)
          asm volatile("ld.volatile.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
                       : "=r"(v[i][0]), "=r"(v[i][1]), "=r"(v[i][2]), "=r"(v[i][3])
                       : "r"(wide));
        if (kStep == Stores) PTX("st.volatile.shared::cluster.u32 [%0], %1;", "r"(word), "r"(lap));
        if (kStep == WideStores) PTX("st.volatile.shared::cluster.v4.u32 [%0], {%1, %1, %1, %1};", "r"(wide), "r"(lap));
        if (kStep == Atomics || kStep == ScatteredAtomics)
          PTX("red.shared::cluster.add.u32 [%0], %1;", "r"(kStep == Atomics ? word : any), "r"(lap));
      }
      for (int i = 0; i < 8; ++i) value += v[i][0] + v[i][1] + v[i][2] + v[i][3];
      __syncthreads();
    }
    if (kStep == PingPong || kStep == AsyncPingPong || kStep == BulkPingPong) {
      if (kStep != PingPong) arrive_expecting(mbarrier, bytes);
      if (rank == 1) wait(mbarrier, lap & 1);
      if (kStep == PingPong) arrive(far_mbarrier);
      if (kStep == AsyncPingPong)
        PTX("st.async.weak.shared::cluster" COMPLETE_TX ".b32 [%0], %1, [%2];", "r"(far), "r"(lap), "r"(far_mbarrier));
      if (kStep == BulkPingPong) {
        PTX("cp.async.bulk.shared::cluster.shared::cta" COMPLETE_TX " [%0], [%1], %2, [%3];", "r"(far),
            "r"(own + 65536), "r"(bytes), "r"(far_mbarrier));
      }
      if (rank == 0) wait(mbarrier, lap & 1);
    }
    if (kStep == AsyncStores) {
      if (t == 0) arrive_expecting(mbarrier, blockDim.x * 16 * 8);
      for (int i = 0; i < 8; ++i) {
        PTX("st.async.weak.shared::cluster" COMPLETE_TX ".v4.b32 [%0], {%1, %1, %1, %1}, [%2];",
            "r"(far + t * 16 + i * 8192), "r"(lap), "r"(far_mbarrier));
      }
      wait(mbarrier, lap & 1);
    }
    if (kStep == Multicast) {
      const unsigned share = bytes / blocks;
      arrive_expecting(mbarrier, bytes);
      PTX("cp.async.bulk.shared::cluster.global" COMPLETE_TX ".multicast::cluster [%0], [%1], %2, [%3], %4;",
          "r"(own + rank * share), "l"(data + blockIdx.x * share), "r"(share), "r"(mbarrier),
          "h"(short((1 << blocks) - 1)));
      wait(mbarrier, lap & 1);
    }
    if (kStep == AsyncStores || kStep == Multicast)
      asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  });
  if (value == 12345) *out = 0;
  sync_cluster();
}

__global__ void note_sm(unsigned* out, int cycles) {
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) out[blockIdx.x] = sm;
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

void show_placement(Probes& p) {
  CHECK(cudaFuncSetAttribute(note_sm, cudaFuncAttributeMaxDynamicSharedMemorySize, kShared));
  CHECK(cudaFuncSetAttribute(note_sm, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  auto* out = reinterpret_cast<unsigned*>(p.out);
  for (const int shared : {kShared, 100 << 10, 40 << 10, 0}) {
    for (unsigned size = 1; size <= 16 && p.wants("occupancy"); ++size) {
      cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
      attribute.val.clusterDim = {size, 1, 1};
      const cudaLaunchConfig_t config{size, 64, size_t(shared), nullptr, &attribute, 1};
      int clusters = 0;
      CHECK(cudaOccupancyMaxActiveClusters(&clusters, note_sm, &config));
      printf("occupancy_%d_%u\t%d\n", shared >> 10, size, clusters);
    }
  }
  for (const int shared : {kShared, 0}) {
    for (const int size : {0, 2, 4, 8, 16}) {
      if (!p.wants("placement")) break;
      std::vector<unsigned> sms(288);
      CHECK(launch_clusters(note_sm, sms.size(), 64, size, shared, out, 20000));
      CHECK(cudaMemcpy(sms.data(), out, 4 * sms.size(), cudaMemcpyDeviceToHost));
      printf("# placement_%d_%d:", shared >> 10, size);
      for (const unsigned sm : sms) printf(" %u", sm);
      printf("\n");
    }
  }
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  for (const int shared : {kShared, 0}) {
    for (const int blocks : {16, 4224}) {
      for (const int size : {0, 1, 2, 4, 8}) {
        const std::string name = p.name("launch_ns", shared >> 10, blocks, size);
        if (!p.wants(name)) continue;
        // The first launch keeps the GPU busy while the others are queued.
        note_sm<<<1, 1>>>(out, 200000);
        CHECK(cudaEventRecord(start));
        for (int i = 0; i < 8; ++i) CHECK(launch_clusters(note_sm, blocks, 128, size, shared, out, 0));
        CHECK(cudaEventRecord(stop));
        CHECK(cudaEventSynchronize(stop));
        float milliseconds;
        CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
        printf("%s\t%.0f\n", name.c_str(), milliseconds * 1e6 / 8);
      }
    }
  }
}

int main(int count, char** words) {
  Probes p(count, words);
  p.fill(12 << 20);
  const auto run = [&](const std::string& name, auto kernel, int cluster, int threads, int distance = 1, int bytes = 0,
                       int blocks = 0) {
    p.run(name, kernel, blocks == 0 ? cluster : blocks, threads, cluster, distance, bytes, p.data);
  };
  for (const int size : {1, 2, 4, 8, 16}) {
    for (const int threads : {32, 512}) {
      run(p.name("sync", size, threads), together<Sync>, size, threads);
      run(p.name("relaxed_sync", size, threads), together<RelaxedSync>, size, threads);
    }
  }
  for (const int threads : {64, 128, 256, 1024}) {
    run(p.name("sync", 2, threads), together<Sync>, 2, threads);
    run(p.name("fence", threads), together<Fence>, 2, threads);
  }
  for (const int threads : {32, 512}) run(p.name("fence", threads), together<Fence>, 2, threads);
  for (const int distance : {0, 1, 4}) {
    const int size = distance == 4 ? 8 : 2;
    run(p.name("chase", distance), together<Chase>, size, 1, distance);
    run(p.name("atomic_chase", distance), together<AtomicChase>, size, 1, distance);
    run(p.name("loads", distance), together<Loads>, size, 512, distance);
    run(p.name("wide_loads", distance), together<WideLoads>, size, 512, distance);
    run(p.name("scattered_loads", distance), together<ScatteredLoads>, size, 512, distance);
    run(p.name("stores", distance), together<Stores>, size, 512, distance);
    run(p.name("wide_stores", distance), together<WideStores>, size, 512, distance);
    run(p.name("atomics", distance), together<Atomics>, size, 512, distance);
    run(p.name("scattered_atomics", distance), together<ScatteredAtomics>, size, 512, distance);
  }
  run("gpu_wide_loads", together<WideLoads>, 4, 512, 1, 0, 112);
  run("gpu_wide_stores", together<WideStores>, 4, 512, 1, 0, 112);
  run("ping_pong", together<PingPong>, 2, 1);
  run("async_ping_pong", together<AsyncPingPong>, 2, 1, 1, 4);
  run("async_stores", together<AsyncStores>, 2, 512);
  for (const int bytes : {16, 4096, 65536})
    run(p.name("bulk_ping_pong", bytes), together<BulkPingPong>, 2, 1, 1, bytes);
  for (const int size : {1, 2, 4, 8}) {
    run(p.name("multicast", size, 128), together<Multicast>, size, 1, 1, 128);
    run(p.name("multicast", size, 98304), together<Multicast>, size, 1, 1, 98304);
    run(p.name("gpu_multicast", size), together<Multicast>, size, 1, 1, 98304, 112);
  }
  show_placement(p);
}
