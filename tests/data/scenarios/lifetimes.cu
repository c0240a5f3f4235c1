// What lasts how long: contexts, captures, graphs' parts, and memory.
#include <cuda.h>

#include <atomic>

#include "scenarios.cuh"

cudaGraph_t new_graph() {
  cudaGraph_t graph;
  EXPECT(cudaGraphCreate(&graph, 0) == cudaSuccess);
  return graph;
}

std::size_t free_bytes() {
  std::size_t free, total;
  EXPECT(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

SCENARIO(the_runtime_keeps_a_context_that_the_program_releases) {
  CUcontext context;
  cuInit(0), cuDevicePrimaryCtxRetain(&context, 0);
  int* x;
  cudaMalloc(&x, 4);
  cuDevicePrimaryCtxRelease(0);
  EXPECT(cudaMemset(x, 0, 4) == cudaSuccess);
}

SCENARIO(a_reset_ends_a_capture) {
  cudaStreamBeginCapture(new_stream(), cudaStreamCaptureModeGlobal);
  cudaDeviceReset();
  int* x;
  EXPECT(cudaMalloc(&x, 4) == cudaSuccess);
}

SCENARIO(a_launch_keeps_the_objects_of_a_child_graph) {
  static std::atomic<bool> is_destroyed, was_in_time;
  const cudaGraph_t child = new_graph(), parent = new_graph();
  cudaUserObject_t object;
  cudaUserObjectCreate(&object, &is_destroyed, [](void*) { is_destroyed = true; }, 1, cudaUserObjectNoDestructorSync);
  cudaGraphRetainUserObject(child, object, 1, cudaGraphUserObjectMove);
  const cudaHostNodeParams use{[](void*) { was_in_time = !is_destroyed; }};
  cudaGraphNode_t node;
  cudaGraphAddHostNode(&node, child, nullptr, 0, &use), cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, parent, 0);
  nap<<<1, 1>>>(1000);
  cudaGraphLaunch(executable, nullptr);
  cudaGraphExecDestroy(executable), cudaGraphDestroy(parent), cudaGraphDestroy(child);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && was_in_time);
}

SCENARIO(a_pool_gives_back_what_an_allocation_needs) {
  const std::size_t most = free_bytes() / 3 * 2;
  cudaMemPool_t pool;
  std::uint64_t all = UINT64_MAX;
  cudaDeviceGetDefaultMemPool(&pool, 0), cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);
  void* x;
  EXPECT(cudaMallocAsync(&x, most, nullptr) == cudaSuccess);
  cudaFreeAsync(x, nullptr), cudaDeviceSynchronize();
  EXPECT(cudaMalloc(&x, most) == cudaSuccess);
}

SCENARIO(addresses_never_run_out) {
  const std::size_t most = free_bytes() / 10 * 9;
  for (std::size_t taken = 0; taken < std::size_t{1} << 46; taken += most) {
    void* x;
    EXPECT(cudaMalloc(&x, most) == cudaSuccess && cudaFree(x) == cudaSuccess);
  }
}

SCENARIO(a_module_has_managed_variables) {
  warm_up();
  CUmodule module;
  CUdeviceptr variable;
  EXPECT(cuModuleLoadData(&module,
                          ".version 8.0\n.target sm_80\n.address_size 64\n"
                          ".visible .global .attribute(.managed) .u32 answer = 42;") == CUDA_SUCCESS);
  EXPECT(cuModuleGetGlobal(&variable, nullptr, module, "answer") == CUDA_SUCCESS);
  EXPECT(*reinterpret_cast<int*>(variable) == 42);
}
