// What changes time on a card. The figures are from tools/system_probes/h100/chains.tsv; another H100 was up to a
// fifth faster.
#include "scenarios.cuh"

bool is_near(double time, double expected, double share) {
  std::printf("%.1f us, against %.1f\n", time, expected);
  return std::abs(time - expected) <= share * expected;
}

__global__ void tiny(int* x) {
  cudaGridDependencySynchronize();
  *x += 1;
}

void launch_chain(int* x, cudaStream_t stream, bool overlaps) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = overlaps;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
  for (int i = 0; i < 100; ++i) cudaLaunchKernelEx(&config, tiny, x);
}

/// Behind a kernel that lasts until the host has queued it all.
template <class Work>
double queued_us(cudaStream_t stream, const Work& work) {
  work(), warm_up();
  nap<<<1, 1, 0, stream>>>(2000);
  return gpu_us(work, stream);
}

SCENARIO(a_hundred_tiny_kernels) {
  const cudaStream_t stream = new_stream();
  int *x, sum;
  cudaMalloc(&x, 4), cudaMemset(x, 0, 4), cudaDeviceSynchronize();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch_chain(x, stream, false);
  cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph, 0);
  const double in_stream = queued_us(stream, [&] { launch_chain(x, stream, false); });
  const double in_graph = queued_us(stream, [&] { cudaGraphLaunch(executable, stream); });
  const double overlapped = queued_us(stream, [&] { launch_chain(x, stream, true); });
  EXPECT(is_near(in_stream, 210, 0.1) & is_near(in_graph, 112, 0.1) & is_near(overlapped, 87, 0.1));
  EXPECT(cudaMemcpy(&sum, x, 4, cudaMemcpyDeviceToHost) == cudaSuccess && sum == 600);
}

SCENARIO(a_gate_holds_work_until_the_host_opens_it) {
  const cudaStream_t stream = new_stream();
  volatile int* gate = pinned_flag();
  int* x;
  cudaMalloc(&x, 4);
  launch_chain(x, stream, false), cudaDeviceSynchronize();
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  await<<<1, 1, 0, stream>>>(gate);
  cudaEventRecord(start, stream), launch_chain(x, stream, false), cudaEventRecord(end, stream);
  *gate = 1;
  cudaEventSynchronize(end);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, start, end);
  EXPECT(is_near(milliseconds * 1e3, 210, 0.1));
}

SCENARIO(an_urgent_stream_goes_first) {
  int least, greatest, sms, room;
  cudaDeviceGetStreamPriorityRange(&least, &greatest);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncSetAttribute(nap, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
  const cudaStream_t slow = new_stream(least), urgent = new_stream(greatest);
  warm_up();
  // Eight waves of 50 us. The urgent one waits for the first alone.
  nap<<<8 * sms, 1, room, slow>>>(50);
  EXPECT(gpu_us([&] { nap<<<sms, 1, room, urgent>>>(50); }, urgent) < 130);
}

__global__ void chase(const int* next, long long* cycles) {
  int at = 0;
  const long long start = clock64();
  for (int i = 0; i < 128; ++i) at += __ldcg(next + at) + 1024;
  *cycles = (clock64() - start + (at == -1)) / 128;
}

SCENARIO(a_large_memset_flushes_the_l2) {
  int *data, *flush;
  long long* cycles;
  cudaMalloc(&data, 1 << 20), cudaMalloc(&flush, 200 << 20), cudaMallocHost(&cycles, 8), cudaMemset(data, 0, 1 << 20);
  const auto latency = [&] { return chase<<<1, 1>>>(data, cycles), cudaDeviceSynchronize(), *cycles; };
  latency();
  const long long warm = latency();
  cudaMemset(flush, 0, 200 << 20);
  EXPECT(latency() > 1.5 * warm);
}

__global__ void bump(float4* x) { x[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }

constexpr int kBytes = 1 << 20;

/// In GB/s. PCIe 5 carries 64 at the most.
double rate_over(float4* x) {
  return kBytes / 1e3 / gpu_us([&] { bump<<<kBytes / 16 / 256, 256>>>(x); });
}

float4* warmed_device_memory() {
  float4* x;
  cudaMalloc(&x, kBytes);
  rate_over(x);
  return x;
}

SCENARIO(mapped_memory_crosses_pcie) {
  float4* mapped;
  cudaMallocHost(&mapped, kBytes);
  EXPECT(rate_over(warmed_device_memory()) > 64);
  EXPECT(rate_over(mapped) < 64 && rate_over(mapped) < 64);
}

SCENARIO(managed_pages_migrate_when_they_are_touched) {
  float4* x;
  warmed_device_memory();
  cudaMallocManaged(&x, kBytes);
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < kBytes / 16; ++i) x[i] = {};
    EXPECT(rate_over(x) < 64);
    EXPECT(rate_over(x) > 64);
  }
  for (int i = 0; i < kBytes / 16; ++i) x[i] = {};
  cudaMemPrefetchAsync(x, kBytes, {cudaMemLocationTypeDevice, 0}, 0);
  cudaDeviceSynchronize();
  EXPECT(rate_over(x) > 64);
}

__global__ void set_flag_now_and_then(int* flag, const int* next) {
  for (int round = 0, at = 0; round < 32; ++round) {
    at = __ldcg(next + at + (blockIdx.x * 8 + threadIdx.x / 32) * 32);
    asm volatile("st.global.u32 [%0], 1;" ::"l"(flag + at));
  }
}

// As in tools/memory_probes/programs/hot_spots.cu, whose 32,768 such stores take 37 us.
SCENARIO(stores_to_one_flag_queue_up_in_the_l2) {
  int *flag, *next;
  cudaMalloc(&flag, 4), cudaMalloc(&next, kBytes), cudaMemset(next, 0, kBytes);
  EXPECT(queued_us(nullptr, [&] { set_flag_now_and_then<<<128, 256>>>(flag, next); }) > 15);
}
