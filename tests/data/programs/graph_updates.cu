// Changes graphs that have been instantiated: node by node, and from another graph.
#include "check_graphs.cuh"

__global__ void append_twice(int* number, int digit) { *number = *number * 100 + digit * 11; }

cudaStream_t stream;
cudaGraphExec_t executable;
int *number, *pinned, host_digit;

template <class Work>
cudaGraph_t capture(Work work) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void launch(int digit) { append<<<1, 1, 0, stream>>>(number, digit); }
void fill(int value, size_t bytes = 1) { CHECK(cudaMemsetAsync(number, value, bytes, stream)); }
void copy(int* from, size_t bytes = 4) { CHECK(cudaMemcpyAsync(number, from, bytes, cudaMemcpyDefault, stream)); }
void detach() {
  CHECK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
}

int run() {
  CHECK(cudaGraphLaunch(executable, stream));
  return take(number);
}

void node_by_node() {
  const cudaGraph_t graph = capture([] {
    fill(1), launch(2), launch(3);
    CHECK(cudaMemcpyAsync(pinned + 2, number, 4, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaLaunchHostFunc(stream, [](void*) { host_digit = 1; }, nullptr));
  });
  const std::vector<cudaGraphNode_t> nodes = nodes_of(graph);
  CHECK(cudaGraphInstantiate(&executable, graph));
  VALUE(run());
  int digit = 7;
  void* arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(append), 1, 1, 0, arguments};
  SHOW(cudaGraphKernelNodeSetParams(nodes[1], &kernel));
  VALUE(run());
  SHOW(cudaGraphExecKernelNodeSetParams(executable, nodes[2], &kernel));
  VALUE(digit = 8, run());
  SHOW(kernel.func = reinterpret_cast<void*>(append_twice),
       cudaGraphExecKernelNodeSetParams(executable, nodes[2], &kernel));
  VALUE(run());
  SHOW(cudaGraphExecKernelNodeSetParams(executable, nodes[0], &kernel));
  const cudaMemsetParams memset{number, 0, 4, 1, 1, 1};
  SHOW(cudaGraphExecMemsetNodeSetParams(executable, nodes[0], &memset));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(executable, nodes[3], pinned + 3, number, 4, cudaMemcpyDeviceToHost));
  const cudaHostNodeParams host{[](void*) { host_digit = 2; }};
  SHOW(cudaGraphExecHostNodeSetParams(executable, nodes[4], &host));
  VALUE(run());
  VALUE(pinned[2]);
  VALUE(pinned[3]);
  VALUE(host_digit);
  unsigned enabled;
  SHOW(cudaGraphNodeSetEnabled(executable, nodes[1], 0));
  VALUE(cudaGraphNodeGetEnabled(executable, nodes[1], &enabled), enabled);
  VALUE(run());
  SHOW(cudaGraphNodeSetEnabled(executable, nodes[4], 0));
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(executable, graph, &info));
  VALUE(run());
  SHOW(cudaGraphNodeSetEnabled(executable, nodes[1], 1));
  VALUE(run());
  cudaGraphNode_t late;
  CHECK(cudaGraphAddKernelNode(&late, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(executable, late, &kernel));
}

// A launch that is already in its stream keeps the arguments that it had.
void while_in_flight() {
  cudaGraphExecUpdateResultInfo info;
  CHECK(cudaGraphInstantiate(&executable, capture([] { launch(0); })));
  for (int digit = 1; digit <= 5; ++digit) {
    const cudaGraph_t graph = capture([&] { launch(digit); });
    CHECK(cudaGraphExecUpdate(executable, graph, &info));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphLaunch(executable, stream));
  }
  VALUE(take(number));
  // Launches of one executable graph never overlap, whatever their streams.
  cudaStream_t other;
  CHECK(cudaStreamCreate(&other));
  for (const cudaStream_t each : {stream, other, stream, other}) CHECK(cudaGraphLaunch(executable, each));
  VALUE(take(number));
}

void update(const char* change, cudaGraph_t from, cudaGraph_t to) {
  cudaGraphExecUpdateResultInfo info{};
  CHECK(cudaGraphInstantiate(&executable, from));
  show(cudaGraphExecUpdate(executable, to, &info), change);
  const std::vector<cudaGraphNode_t> nodes = nodes_of(to);
  const auto at = std::find(nodes.begin(), nodes.end(), info.errorNode);
  printf("  result %d at node %td, then gives %d\n", info.result, at == nodes.end() ? -1 : at - nodes.begin(), run());
}
#define UPDATE(from, to) update(#from " to " #to, capture([] { from; }), capture([] { to; }))

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&number, 8));
  CHECK(cudaMemset(number, 0, 8));
  CHECK(cudaMallocHost(&pinned, 16));
  pinned[0] = 5;
  pinned[1] = 6;
  node_by_node();
  while_in_flight();
  UPDATE((launch(1), launch(2)), (launch(3), launch(4)));
  UPDATE(launch(1), (append_twice<<<1, 1, 64, stream>>>(number, 2)));
  UPDATE(launch(1), (launch(3), launch(4)));
  UPDATE((launch(1), launch(2)), launch(3));
  UPDATE((launch(1), launch(2)), (launch(3), detach(), launch(4)));
  UPDATE((launch(1), launch(2)), (launch(3), fill(4)));
  UPDATE(fill(1), fill(2));
  UPDATE(fill(1), fill(1, 2));
  UPDATE(copy(pinned), copy(pinned + 1));
  UPDATE(copy(pinned), copy(pinned + 1, 2));
  UPDATE(copy(pinned), copy(number + 1));
}
