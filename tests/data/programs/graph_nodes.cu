// Builds graphs by hand, with each ordinary kind of node, and asks about them.
#include <unistd.h>

#include <atomic>

#include "check_graphs.cuh"

__device__ int variable;
cudaGraph_t graph, child, clone_of_graph;
cudaGraphExec_t executable, second;
cudaGraphNode_t node, found;
int *number, *pinned;
size_t count;

// The node keeps its own copy of the arguments.
cudaError_t add_kernel(cudaGraph_t to, cudaGraphNode_t* after, int* target, int digit, unsigned threads = 1) {
  void* arguments[] = {&target, &digit};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(append), 1, threads, 0, arguments};
  return cudaGraphAddKernelNode(&node, to, after, after != nullptr, &parameters);
}

void every_kind() {
  cudaEvent_t event;
  cudaGraphNode_t before, fill, copy, nested;
  CHECK(cudaEventCreate(&event));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphCreate(&child, 0));
  const cudaMemsetParams column{number + 1, 8, 0x1234, 2, 1, 2};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &column));
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, number, pinned, 4, cudaMemcpyHostToDevice));
  const cudaGraphNode_t roots[] = {fill, copy};
  SHOW(cudaGraphAddEmptyNode(&before, graph, roots, 2));
  SHOW(add_kernel(graph, &before, number, 2));
  const cudaGraphNode_t kernel = before = node;
  CHECK(add_kernel(child, nullptr, number, 3));
  SHOW(cudaGraphAddChildGraphNode(&nested, graph, &before, 1, child));
  CHECK(add_kernel(child, nullptr, number, 9));
  SHOW(cudaGraphAddEventRecordNode(&node, graph, &nested, 1, event));
  SHOW(before = node, cudaGraphAddEventWaitNode(&node, graph, &before, 1, event));
  SHOW(before = node,
       cudaGraphAddMemcpyNodeToSymbol(&node, graph, &before, 1, variable, number, 4, 0, cudaMemcpyDefault));
  cudaMemcpy3DParms back{};
  back.srcPtr = {number, 16, 16, 1};
  back.dstPtr = {pinned + 4, 16, 16, 1};
  back.extent = {16, 1, 1};
  back.kind = cudaMemcpyDeviceToHost;
  SHOW(before = node, cudaGraphAddMemcpyNode(&node, graph, &before, 1, &back));
  cudaGraphNodeParams host{cudaGraphNodeTypeHost};
  host.host.fn = [](void*) { printf("  the host sees %d %#x %#x %#x\n", pinned[4], pinned[5], pinned[6], pinned[7]); };
  SHOW(before = node, cudaGraphAddNode(&node, graph, &before, nullptr, 1, &host));
  describe(graph);
  pinned[0] = 1;
  run_once(graph);
  CHECK(cudaMemcpyFromSymbol(pinned + 1, variable, 4));
  VALUE(pinned[1]);

  VALUE(cudaGraphGetRootNodes(graph, nullptr, &count), count);
  VALUE(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), count);
  VALUE(cudaGraphNodeGetDependentNodes(fill, nullptr, nullptr, &count), count);
  cudaGraphNode_t listed[16];
  VALUE(count = 2, cudaGraphGetNodes(graph, listed, &count), count);
  VALUE(count = 16, listed[15] = node, cudaGraphGetNodes(graph, listed, &count), count);
  VALUE(listed[15] == nullptr);
  cudaKernelNodeParams launch;
  SHOW(cudaGraphKernelNodeGetParams(kernel, &launch));
  VALUE(launch.func == reinterpret_cast<void*>(append));
  VALUE(*static_cast<int*>(launch.kernelParams[1]));
  SHOW(cudaGraphKernelNodeGetParams(fill, &launch));
  cudaMemsetParams filled;
  VALUE(cudaGraphMemsetNodeGetParams(fill, &filled), filled.value);
  SHOW(cudaGraphMemcpyNodeGetParams(copy, &back));
  VALUE(back.extent.width);
  VALUE(back.kind);
  cudaLaunchAttributeValue attribute{};
  SHOW(attribute.priority = -2, cudaGraphKernelNodeSetAttribute(kernel, cudaLaunchAttributePriority, &attribute));
  VALUE(attribute = {}, cudaGraphKernelNodeGetAttribute(kernel, cudaLaunchAttributePriority, &attribute),
        attribute.priority);
  cudaGraph_t embedded;
  SHOW(cudaGraphChildGraphNodeGetGraph(nested, &embedded));
  VALUE(embedded == child);
  describe(embedded);
  SHOW(cudaGraphClone(&clone_of_graph, graph));
  SHOW(cudaGraphNodeFindInClone(&found, nested, clone_of_graph));
  SHOW(cudaGraphNodeFindInClone(&node, nested, child));
  SHOW(cudaGraphDestroyNode(nested));
  describe(graph);
  CHECK(cudaGraphDestroy(graph));
  run_once(clone_of_graph);
  VALUE(take(number));
}

void build_badly() {
  SHOW(cudaGraphCreate(&graph, 1));
  CHECK(cudaGraphCreate(&graph, 0));
  SHOW(add_kernel(graph, nullptr, number, 1, 2000));
  SHOW(add_kernel(graph, &found, number, 1));
  const cudaMemsetParams three_bytes{number, 0, 0, 3, 1, 1};
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &three_bytes));
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, number, pinned, 1 << 20, cudaMemcpyHostToDevice));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(add_kernel(graph, nullptr, number, 1));
  const cudaGraphNode_t a = node;
  CHECK(add_kernel(graph, nullptr, number, 2));
  const cudaGraphNode_t b = node, twice[] = {a, a};
  SHOW(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &b, &a, nullptr, 1));
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  run_once(graph);
  VALUE(take(number));
  cudaGraphInstantiateParams parameters{cudaGraphInstantiateFlagUseNodePriority};
  SHOW(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  VALUE(parameters.result_out);
  unsigned long long flags;
  VALUE(cudaGraphExecGetFlags(executable, &flags), flags);
  SHOW(cudaGraphUpload(executable, nullptr));
  SHOW(cudaGraphLaunch(nullptr, nullptr));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphExecDestroy(nullptr));
}

void memory_nodes() {
  cudaMemAllocNodeParams allocation{{cudaMemAllocationTypePinned}};
  allocation.poolProps.location = {cudaMemLocationTypeDevice, 0};
  allocation.bytesize = 1000;
  cudaGraphNode_t allocating, before;
  CHECK(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddMemAllocNode(&allocating, graph, nullptr, 0, &allocation));
  int* const made = static_cast<int*>(allocation.dptr);
  SHOW(cudaGraphAddMemcpyNode1D(&before, graph, &allocating, 1, made, pinned, 4, cudaMemcpyHostToDevice));
  CHECK(add_kernel(graph, &before, made, 7));
  SHOW(cudaGraphClone(&clone_of_graph, graph));
  SHOW(cudaGraphDestroyNode(allocating));
  SHOW(cudaGraphAddChildGraphNode(&found, child, nullptr, 0, graph));
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphInstantiate(&second, graph));
  SHOW(cudaGraphLaunch(executable, nullptr));
  VALUE(take(made));
  VALUE(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &count), count);
  SHOW(cudaGraphLaunch(executable, nullptr));
  SHOW(cudaFreeAsync(made, nullptr));
  SHOW(cudaGraphLaunch(executable, nullptr));
  SHOW(cudaDeviceSynchronize(), cudaFree(made));
  CHECK(cudaGraphExecDestroy(executable));
  SHOW(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(cudaGraphLaunch(executable, nullptr), cudaGraphLaunch(executable, nullptr));
  CHECK(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, number));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, made));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, made));
  run_once(graph);
  VALUE(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &count), count);
  SHOW(cudaDeviceGraphMemTrim(0));
  VALUE(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &count), count);
}

void user_objects() {
  static std::atomic<int> destroyed;
  cudaUserObject_t object;
  CHECK(cudaGraphCreate(&graph, 0));
  SHOW(cudaUserObjectCreate(&object, nullptr, [](void*) { ++destroyed; }, 1, cudaUserObjectNoDestructorSync));
  SHOW(cudaUserObjectRetain(object));
  SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  SHOW(cudaUserObjectRelease(object));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  VALUE(usleep(20'000), destroyed);
  CHECK(cudaGraphExecDestroy(executable));
  for (int tries = 0; tries < 2000 && destroyed == 0; ++tries) usleep(1000);
  VALUE(destroyed);
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaMalloc(&number, 16));
  CHECK(cudaMemset(number, 0, 16));
  CHECK(cudaMallocHost(&pinned, 32));
  every_kind();
  build_badly();
  memory_nodes();
  user_objects();
}
