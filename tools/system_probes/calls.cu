// What CUDA's calls cost the host, and what events and synchronization add to a kernel.
#include <cstring>
#include <utility>

#include "timing.cuh"

constexpr int kRepeats = 101;
constexpr unsigned kLongKernel = 500 * kMicrosecond;
cudaStream_t stream, other;
cudaEvent_t timed, untimed, blocking;
char *device, *pinned;

struct LargeArgument {
  char bytes[4000];
};
__global__ void take_large(LargeArgument) {}

template <int kIndex>
__global__ void unused_so_far(int* out) {
  if (out != nullptr) *out = kIndex;
}

template <int... kIndices>
void first_launches(std::integer_sequence<int, kIndices...>) {
  std::vector<double> call, between_events, between_events_again;
  for (const auto kernel : {unused_so_far<kIndices>...}) {
    const auto launch = [&] { kernel<<<1, 1, 0, stream>>>(nullptr); };
    between_events.push_back(event_time(stream, 0, [&] { call.push_back(host_time(launch)); }));
    between_events_again.push_back(event_time(stream, 0, launch));
  }
  report("first_launch_of_kernel/host", call);
  report("first_launch_of_kernel/events", between_events);
  report("second_launch_of_kernel/events", between_events_again);
}

template <class Call>
void time_call(const std::string& name, Call call) {
  constexpr int kRun = 50;
  measure("call/" + name + "/alone", kRepeats, [&] { return host_time(call); });
  measure("call/" + name + "/in_a_run", 21, [&] {
    spin<<<1, 1, 0, stream>>>(kLongKernel);
    cudaEventRecord(untimed, stream);
    return host_time([&] {
             for (int i = 0; i < kRun; ++i) call();
           }) /
           kRun;
  });
}

void plain_calls() {
  int number;
  cudaPointerAttributes attributes;
  time_call("launch", [] { empty<<<1, 32, 0, stream>>>(); });
  time_call("launch_in_legacy_stream", [] { empty<<<1, 32>>>(); });
  time_call("launch_with_4000_bytes", [] { take_large<<<1, 32, 0, stream>>>({}); });
  time_call("event_record", [] { cudaEventRecord(timed, stream); });
  time_call("untimed_event_record", [] { cudaEventRecord(untimed, stream); });
  time_call("stream_wait", [] { cudaStreamWaitEvent(other, untimed); });
  time_call("copy_to_device", [] { cudaMemcpyAsync(device, pinned, 4, cudaMemcpyHostToDevice, stream); });
  time_call("copy_to_host", [] { cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, stream); });
  time_call("copy_on_device", [] { cudaMemcpyAsync(device, device + 64, 4, cudaMemcpyDeviceToDevice, stream); });
  time_call("memset", [] { cudaMemsetAsync(device, 0, 4, stream); });
  time_call("stream_query", [] { cudaStreamQuery(stream); });
  time_call("event_query", [] { cudaEventQuery(untimed); });
  time_call("get_last_error", [] { cudaGetLastError(); });
  time_call("get_device", [&] { cudaGetDevice(&number); });
  time_call("set_device", [] { cudaSetDevice(0); });
  time_call("device_attribute", [&] { cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0); });
  time_call("pointer_attributes", [&] { cudaPointerGetAttributes(&attributes, device); });
  time_call("occupancy", [&] { cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, empty, 128, 0); });
  time_call("host_function", [] { cudaLaunchHostFunc(stream, [](void*) {}, nullptr); });
  size_t free_bytes, total_bytes;
  cudaDeviceProp properties;
  float milliseconds;
  const auto once = [](const std::string& name, auto call) { measure(name, 21, [&] { return host_time(call); }); };
  once("call/elapsed_time", [&] { cudaEventElapsedTime(&milliseconds, timed, timed); });
  once("call/memory_info", [&] { cudaMemGetInfo(&free_bytes, &total_bytes); });
  once("call/device_properties", [&] { cudaGetDeviceProperties(&properties, 0); });
  once("idle/device_synchronize", [] { cudaDeviceSynchronize(); });
  once("idle/stream_synchronize", [] { cudaStreamSynchronize(stream); });
  once("idle/event_synchronize", [] { cudaEventSynchronize(timed); });
}

// How many launches wait behind a running kernel before the host must wait too. The one row that is a count.
void queue_depth() {
  measure("launches_before_host_blocks", 3, [] {
    spin<<<1, 1, 0, stream>>>(40'000 * kMicrosecond);
    int count = 0;
    while (count < 10'000 && host_time([] { empty<<<1, 32, 0, stream>>>(); }) < 5000) ++count;
    return count;
  });
}

template <class Make, class Destroy>
void time_lifetime(const std::string& name, int repeats, Make make, Destroy destroy) {
  std::vector<double> made, destroyed;
  for (int i = 0; i < repeats; ++i) {
    made.push_back(host_time(make));
    destroyed.push_back(host_time(destroy));
    cudaDeviceSynchronize();
  }
  report(name + "/make", made);
  report(name + "/destroy", destroyed);
}

void lifetimes() {
  cudaStream_t made_stream;
  cudaEvent_t event;
  time_lifetime("stream", 21, [&] { cudaStreamCreate(&made_stream); }, [&] { cudaStreamDestroy(made_stream); });
  time_lifetime("event", 21, [&] { cudaEventCreate(&event); }, [&] { cudaEventDestroy(event); });
  constexpr size_t kLargest = 256 << 20;
  void* const pageable = memset(aligned_alloc(4096, kLargest), 1, kLargest);
  void* p;
  const auto each_size = [&](const std::string& name, auto make, auto destroy) {
    for (size_t bytes = 4096; bytes <= kLargest; bytes *= 16) {
      time_lifetime(name + "/" + std::to_string(bytes), bytes == kLargest ? 3 : 9, [&] { make(bytes); }, destroy);
    }
  };
  each_size("malloc", [&](size_t bytes) { cudaMalloc(&p, bytes); }, [&] { cudaFree(p); });
  each_size("malloc_managed", [&](size_t bytes) { cudaMallocManaged(&p, bytes); }, [&] { cudaFree(p); });
  each_size("malloc_host", [&](size_t bytes) { cudaMallocHost(&p, bytes); }, [&] { cudaFreeHost(p); });
  each_size(
      "register", [&](size_t bytes) { cudaHostRegister(pageable, bytes, 0); }, [&] { cudaHostUnregister(pageable); });
  const auto from_pool = [&](size_t bytes) { cudaMallocAsync(&p, bytes, stream); };
  each_size("malloc_async_from_empty_pool", from_pool, [&] { cudaFreeAsync(p, stream); });
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  unsigned long long keep_all = ~0ULL;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
  each_size("malloc_async_reusing", from_pool, [&] { cudaFreeAsync(p, stream); });
}

void graphs() {
  for (const int nodes : {1, 2, 10, 100, 1000}) {
    const std::string name = "graph_chain/" + std::to_string(nodes);
    const auto chain = [&] {
      for (int i = 0; i < nodes; ++i) empty<<<1, 32, 0, stream>>>();
    };
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    const auto launch = [&] { cudaGraphLaunch(executable, stream); };
    measure(name + "/capture", 5, [&] { return host_time([&] { graph = capture(stream, chain); }); });
    measure(name + "/instantiate", 5, [&] { return host_time([&] { executable = instantiate(graph); }); });
    measure(name + "/first_launch", 5, [&] { return executable = instantiate(graph), host_time(launch); });
    measure(name + "/launch", 21, [&] { return host_time(launch); });
    measure(name + "/round_trip", 21, [&] { return host_time([&] { launch(), cudaStreamSynchronize(stream); }); });
    measure(name + "/events_idle", 21, [&] { return event_time(stream, 0, launch); });
    measure(name + "/events_queued", 21, [&] { return event_time(stream, kLongKernel, launch); });
    measure(name + "/ten_queued", 5, [&] {
      return event_time(stream, kLongKernel, [&] {
        for (int i = 0; i < 10; ++i) launch();
      });
    });
    cudaGraphExecUpdateResultInfo result;
    measure(name + "/update", 5, [&] { return host_time([&] { cudaGraphExecUpdate(executable, graph, &result); }); });
  }
}

void launch_lasting(unsigned microseconds, cudaStream_t in) {
  if (microseconds == 0) return empty<<<1, 32, 0, in>>>();
  spin<<<1, 32, 0, in>>>(microseconds * kMicrosecond);
}

template <class Wait>
void round_trip(const std::string& name, cudaStream_t in, Wait wait) {
  for (const unsigned microseconds : {0, 20, 200}) {
    measure("round_trip/" + name + "/" + std::to_string(microseconds), kRepeats,
            [&] { return host_time([&] { launch_lasting(microseconds, in), wait(); }); });
  }
}

void round_trips() {
  int result;
  round_trip("device", stream, [] { cudaDeviceSynchronize(); });
  round_trip("device_legacy_stream", nullptr, [] { cudaDeviceSynchronize(); });
  round_trip("stream", stream, [] { cudaStreamSynchronize(stream); });
  round_trip("event", stream, [] { cudaEventRecord(timed, stream), cudaEventSynchronize(timed); });
  round_trip("untimed_event", stream, [] { cudaEventRecord(untimed, stream), cudaEventSynchronize(untimed); });
  round_trip("blocking_event", stream, [] { cudaEventRecord(blocking, stream), cudaEventSynchronize(blocking); });
  round_trip("polling", stream, [] { while (cudaStreamQuery(stream) == cudaErrorNotReady); });
  round_trip("copy_to_pageable", nullptr, [&] { cudaMemcpy(&result, device, 4, cudaMemcpyDeviceToHost); });
  round_trip("copy_to_pinned", nullptr, [] { cudaMemcpy(pinned, device, 4, cudaMemcpyDeviceToHost); });
}

template <class Work>
void between_events(const std::string& name, Work work) {
  measure("events/" + name + "/idle", kRepeats, [&] { return event_time(stream, 0, [&] { work(stream); }); });
  measure("events/" + name + "/idle_legacy_stream", kRepeats,
          [&] { return event_time(nullptr, 0, [&] { work(nullptr); }); });
  measure("events/" + name + "/queued", 31, [&] { return event_time(stream, kLongKernel, [&] { work(stream); }); });
}

void events() {
  between_events("nothing", [](cudaStream_t) {});
  between_events("ten_events", [](cudaStream_t in) {
    for (int i = 0; i < 10; ++i) cudaEventRecord(timed, in);
  });
  between_events("empty_kernel", [](cudaStream_t in) { launch_lasting(0, in); });
  between_events("20_us_kernel", [](cudaStream_t in) { launch_lasting(20, in); });
  between_events("two_empty_kernels", [](cudaStream_t in) { launch_lasting(0, in), launch_lasting(0, in); });
  between_events("kernel_host_function_kernel", [](cudaStream_t in) {
    launch_lasting(0, in), cudaLaunchHostFunc(in, [](void*) {}, nullptr), launch_lasting(0, in);
  });
}

int main() {
  report("start/context", {host_time([] { cudaFree(nullptr); })});
  report("start/first_malloc", {host_time([] { cudaMalloc(&device, 256); })});
  report("start/first_malloc_host", {host_time([] { cudaMallocHost(&pinned, 256); })});
  event_time(nullptr, 0, [] {});
  report("start/first_launch_of_module/events", {event_time(nullptr, 0, [] { empty<<<1, 1>>>(); })});
  stream = new_stream();
  other = new_stream();
  cudaEventCreate(&timed);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&blocking, cudaEventBlockingSync);
  spin<<<1, 1>>>(100'000 * kMicrosecond);  // brings the clocks up
  cudaDeviceSynchronize();
  first_launches(std::make_integer_sequence<int, 11>{});
  round_trips();
  events();
  plain_calls();
  queue_depth();
  graphs();
  lifetimes();
}
