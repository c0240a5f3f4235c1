// Captures streams into graphs, rightly and wrongly.
#include <thread>

#include "check_graphs.cuh"

cudaStream_t stream, other, nonblocking;
cudaEvent_t event, joined, outside;
cudaGraph_t graph;
cudaGraphExec_t executable;
int *number, *pinned, pageable;
void *pointer, *spare;
float milliseconds;

cudaError_t last() { return cudaPeekAtLastError(); }
cudaError_t begin(cudaStream_t in = stream, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  return cudaStreamBeginCapture(in, mode);
}
cudaError_t end(cudaStream_t in = stream) { return cudaStreamEndCapture(in, &graph); }

cudaStreamCaptureStatus status_of(cudaStream_t of) {
  cudaStreamCaptureStatus status;
  CHECK(cudaStreamIsCapturing(of, &status));
  return status;
}

void hand_over(cudaStream_t from, cudaStream_t to) {
  CHECK(cudaEventRecord(event, from));
  CHECK(cudaStreamWaitEvent(to, event));
}

template <class Call>
cudaError_t in_thread(Call call) {
  cudaError_t error;
  std::thread([&] { error = call(); }).join();
  return error;
}
#define IN_THREAD(call) in_thread([] { return call; })

// Prints what a call returns while `in` is captured, and what then becomes of the capture.
#define DURING(in, mode, ...)                    \
  CHECK(begin(in, cudaStreamCaptureMode##mode)); \
  printf(#in ", " #mode ": ");                   \
  SHOW(__VA_ARGS__);                             \
  printf("  status %d, ", status_of(in));        \
  printf("ends with %s\n", cudaGetErrorName(end(in))), cudaGetLastError()

void fork_and_join() {
  unsigned long long id, other_id;
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* dependencies;
  size_t count;
  cudaGraph_t growing;
  CHECK(begin());
  CHECK(cudaMemcpyAsync(number, pinned, 4, cudaMemcpyHostToDevice, stream));
  append<<<1, 1, 0, stream>>>(number, 2);
  VALUE(status_of(other));
  hand_over(stream, other);
  VALUE(status_of(other));
  append<<<1, 1, 0, stream>>>(number, 3);
  CHECK(cudaMemsetAsync(number + 1, 1, 4, other));
  hand_over(other, stream);
  SHOW(cudaStreamGetCaptureInfo(other, &status, &other_id));
  SHOW(cudaStreamGetCaptureInfo(stream, &status, &id, &growing, &dependencies, nullptr, &count));
  VALUE(id == other_id);
  VALUE(count);
  CHECK(cudaMemcpyAsync(pinned + 1, number, 8, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaLaunchHostFunc(stream, [](void*) { printf("  the host sees %d, %#x\n", pinned[1], pinned[2]); }, nullptr));
  SHOW(end());
  VALUE(graph == growing);
  VALUE(status_of(other));
  describe(graph);
  VALUE(take(number));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  for (pinned[0] = 7; pinned[0] < 9; ++pinned[0]) {
    CHECK(cudaGraphLaunch(executable, other));
    CHECK(cudaStreamSynchronize(other));
  }
  VALUE(take(number));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaStreamWaitEvent(other, event));
  SHOW(cudaEventRecord(event, other), cudaEventSynchronize(event));
}

void other_nodes() {
  int* scratch;
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
  CHECK(begin());
  CHECK(cudaEventRecordWithFlags(outside, stream, cudaEventRecordExternal));
  CHECK(cudaMallocAsync(&scratch, 4, stream));
  CHECK(cudaMemcpyAsync(scratch, &pageable, 4, cudaMemcpyHostToDevice, stream));
  append<<<1, 1, 0, stream>>>(scratch, 5);
  CHECK(cudaLaunchKernelEx(&config, append, number + 1, 0));
  CHECK(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaFreeAsync(scratch, stream));
  CHECK(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  CHECK(cudaEventRecordWithFlags(joined, stream, cudaEventRecordExternal));
  SHOW(end());
  describe(graph);
  pageable = 4;
  run_once(graph);
  VALUE(take(number));
  SHOW(cudaEventElapsedTime(&milliseconds, outside, joined));
  VALUE(milliseconds > 0);

  CHECK(begin(cudaStreamPerThread));
  append<<<1, 1, 0, cudaStreamPerThread>>>(number, 1);
  SHOW(end(cudaStreamPerThread));
  cudaGraphNode_t first = nodes_of(graph)[0];
  SHOW(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(number, 2);
  SHOW(cudaStreamUpdateCaptureDependencies(stream, &first, nullptr, 1, cudaStreamSetCaptureDependencies));
  append<<<1, 1, 0, stream>>>(number + 1, 3);
  SHOW(end());
  describe(graph);
  run_once(graph);
  VALUE(take(number));

  SHOW(begin(), end());
  describe(graph);
  run_once(graph);
}

void begin_and_end_badly() {
  SHOW(begin(nullptr));
  SHOW(end());
  SHOW(begin(), begin());
  SHOW(end());
  SHOW(begin(), hand_over(stream, other), append<<<1, 1, 0, other>>>(number, 1), end());
  VALUE(graph == nullptr);
  VALUE(status_of(stream));
  VALUE(status_of(other));
  SHOW(begin(), hand_over(stream, other), end());
  SHOW(begin(), hand_over(stream, other), end(other));
  SHOW(end());
  SHOW(begin(), begin(other), cudaEventRecord(event, other), cudaStreamWaitEvent(stream, event));
  SHOW(end());
  SHOW(end(other));
  SHOW(begin(), cudaStreamSynchronize(stream));
  SHOW(append<<<1, 1, 0, stream>>>(number, 1), last());
  SHOW(cudaMemsetAsync(number, 0, 4, stream));
  SHOW(end());
  VALUE(graph == nullptr);
  SHOW(append<<<1, 1, 0, stream>>>(number, 6), last());
  VALUE(take(number));
}

void calls_during_capture() {
  cudaStreamCaptureStatus status;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  CHECK(cudaEventRecord(outside, other));
  CHECK(cudaMalloc(&spare, 4));
  DURING(stream, Global, cudaStreamQuery(stream));
  DURING(stream, Global, cudaDeviceSynchronize());
  DURING(stream, Relaxed, cudaDeviceSynchronize());
  DURING(stream, Global, cudaStreamSynchronize(other));
  DURING(stream, Relaxed, cudaStreamSynchronize(other));
  DURING(stream, Global, cudaEventQuery(outside));
  DURING(stream, Global, cudaEventRecord(event, stream), cudaEventQuery(event));
  DURING(stream, Global, cudaEventRecord(event, stream), cudaEventSynchronize(event));
  DURING(stream, Global, cudaStreamWaitEvent(stream, outside));
  DURING(stream, Global, cudaMalloc(&pointer, 4));
  DURING(stream, Global, cudaMallocHost(&pointer, 4));
  DURING(stream, Global, cudaFree(spare));
  DURING(stream, ThreadLocal, cudaMalloc(&pointer, 4));
  DURING(stream, Relaxed, cudaMalloc(&pointer, 4));
  DURING(stream, Global, IN_THREAD(cudaMalloc(&pointer, 4)));
  DURING(stream, ThreadLocal, IN_THREAD(cudaMalloc(&pointer, 4)));
  DURING(stream, Global, cudaThreadExchangeStreamCaptureMode(&mode), cudaMalloc(&pointer, 4));
  VALUE(mode);
  CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
  DURING(stream, Global, append<<<1, 1, 0, other>>>(number, 1), last());
  DURING(stream, Global, append<<<1, 1>>>(number, 2), last());
  DURING(nonblocking, Global, append<<<1, 1>>>(number, 3), last());
  DURING(stream, Global, cudaMemcpy(&pageable, number, 4, cudaMemcpyDeviceToHost));
  DURING(nonblocking, Global, cudaMemcpy(&pageable, number, 4, cudaMemcpyDeviceToHost));
  DURING(stream, Global, cudaStreamIsCapturing(nullptr, &status));
  DURING(stream, Global, append<<<1, 2000, 0, stream>>>(number, 4), last());
  DURING(stream, Global, cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  DURING(stream, Global, cudaGraphLaunch(executable, stream));
  VALUE(take(number));
  SHOW(begin(stream, cudaStreamCaptureModeRelaxed), IN_THREAD(end()));
  SHOW(begin(), IN_THREAD(end()));
  SHOW(end());
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&other));
  CHECK(cudaStreamCreateWithFlags(&nonblocking, cudaStreamNonBlocking));
  for (cudaEvent_t* each : {&event, &joined, &outside}) CHECK(cudaEventCreate(each));
  CHECK(cudaMalloc(&number, 8));
  CHECK(cudaMemset(number, 0, 8));
  CHECK(cudaMallocHost(&pinned, 12));
  fork_and_join();
  other_nodes();
  begin_and_end_badly();
  calls_during_capture();
}
