// What the programs about graphs share.
#pragma once

#include <algorithm>
#include <vector>

#include "check.cuh"

// Appends a digit, so that a number tells which kernels ran, and in what order.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }

// Waits for the GPU, and leaves zero behind.
inline int take(int* number) {
  int value;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDeviceToHost));
  CHECK(cudaMemset(number, 0, sizeof value));
  CHECK(cudaDeviceSynchronize());
  return value;
}

inline std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph) {
  size_t count;
  CHECK(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) CHECK(cudaGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

// Prints each node's type, and the nodes that it depends on.
inline void describe(cudaGraph_t graph) {
  const char* const kTypes[] = {"kernel", "memcpy", "memset", "host", "graph", "empty",
                                "wait",   "record", "",       "",     "alloc", "free"};
  const std::vector<cudaGraphNode_t> nodes = nodes_of(graph);
  printf("  graph:");
  for (const cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type;
    cudaGraphNode_t before[8];
    cudaGraphEdgeData edges[8];
    size_t count = 8;
    CHECK(cudaGraphNodeGetType(node, &type));
    CHECK(cudaGraphNodeGetDependencies(node, before, edges, &count));
    printf(" %s", kTypes[type]);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const size_t edge = std::find(before, before + count, nodes[i]) - before;
      if (edge < count) printf("<%zu%s", i, edges[edge].type == cudaGraphDependencyTypeProgrammatic ? "p" : "");
    }
  }
  puts("");
}

inline void run_once(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, nullptr));
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaDeviceSynchronize());
}
