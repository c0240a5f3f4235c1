// Copies and memsets, by direction, kind of host memory and size.
#include <cstring>

#include "timing.cuh"

constexpr size_t kLargest = 256 << 20;
constexpr unsigned kLongKernel = 300 * kMicrosecond;
cudaStream_t stream;
__constant__ char constants[65536];

// `transfer` takes a stream, or none for the synchronous call.
template <class Transfer>
void time_transfer(const std::string& name, size_t bytes, Transfer transfer) {
  const int repeats = bytes > (16 << 20) ? 3 : 11;
  const auto blocking = [&] { transfer(nullptr); };
  const auto async = [&] { transfer(stream); };
  const auto row = [&](const char* what, auto sample) { measure(name + "/" + what, repeats, sample); };
  row("sync_call", [&] { return host_time(blocking); });
  row("sync_call_and_wait", [&] { return host_time([&] { blocking(), cudaDeviceSynchronize(); }); });
  row("sync_events", [&] { return event_time(nullptr, 0, blocking); });
  row("async_call", [&] { return host_time(async); });
  row("async_call_behind_300_us", [&] { return spin<<<1, 1, 0, stream>>>(kLongKernel), host_time(async); });
  row("async_events_idle", [&] { return event_time(stream, 0, async); });
  row("async_events_queued", [&] { return event_time(stream, kLongKernel, async); });
  row("between_kernels_queued", [&] {
    return event_time(stream, kLongKernel,
                      [&] { empty<<<1, 1, 0, stream>>>(), async(), empty<<<1, 1, 0, stream>>>(); });
  });
  if (bytes > (1 << 20)) return;
  row("sync_call_behind_300_us", [&] { return spin<<<1, 1>>>(kLongKernel), host_time(blocking); });
  row("ten_queued", [&] {
    return event_time(stream, kLongKernel, [&] {
      for (int i = 0; i < 10; ++i) async();
    });
  });
}

struct Route {
  std::string name;
  char *to, *from;
  cudaMemcpyKind kind;
};

void time_route(const Route& route) {
  for (size_t bytes = 4; bytes <= kLargest; bytes *= 4) {
    time_transfer(route.name + "/" + std::to_string(bytes), bytes, [&](cudaStream_t in) {
      in ? cudaMemcpyAsync(route.to, route.from, bytes, route.kind, in)
         : cudaMemcpy(route.to, route.from, bytes, route.kind);
    });
  }
  constexpr size_t kRows = 16384, kPitch = 2048;
  for (const size_t width : {4, 64, 256, 1024}) {
    measure(route.name + "/16384_rows_of_" + std::to_string(width) + "/sync_events", 3, [&] {
      return event_time(nullptr, 0,
                        [&] { cudaMemcpy2D(route.to, kPitch, route.from, kPitch, width, kRows, route.kind); });
    });
  }
}

int main() {
  char *device, *second, *pinned;
  cudaMalloc(&device, kLargest);
  cudaMalloc(&second, kLargest);
  cudaMallocHost(&pinned, kLargest);
  char* const pageable = static_cast<char*>(memset(malloc(kLargest), 1, kLargest));
  stream = new_stream();
  spin<<<1, 1>>>(100'000 * kMicrosecond);  // brings the clocks up
  time_route({"pinned_to_device", device, pinned, cudaMemcpyHostToDevice});
  time_route({"device_to_pinned", pinned, device, cudaMemcpyDeviceToHost});
  time_route({"pageable_to_device", device, pageable, cudaMemcpyHostToDevice});
  time_route({"device_to_pageable", pageable, device, cudaMemcpyDeviceToHost});
  time_route({"device_to_device", second, device, cudaMemcpyDeviceToDevice});
  for (size_t bytes = 4; bytes <= kLargest; bytes *= 4) {
    time_transfer("memset/" + std::to_string(bytes), bytes,
                  [&](cudaStream_t in) { in ? cudaMemsetAsync(device, 1, bytes, in) : cudaMemset(device, 1, bytes); });
  }
  for (const size_t bytes : {4, 1024, 65536}) {
    time_transfer("pageable_to_symbol/" + std::to_string(bytes), bytes, [&](cudaStream_t in) {
      in ? cudaMemcpyToSymbolAsync(constants, pageable, bytes, 0, cudaMemcpyHostToDevice, in)
         : cudaMemcpyToSymbol(constants, pageable, bytes);
    });
  }
  // A program's result often lands in memory that it has never touched, whose pages the copy must fault in.
  for (const size_t bytes : {1 << 20, 16 << 20, 64 << 20}) {
    measure("device_to_untouched/" + std::to_string(bytes) + "/sync_call", 3, [&] {
      void* const untouched = malloc(bytes);
      return host_time([&] { cudaMemcpy(untouched, device, bytes, cudaMemcpyDeviceToHost); });
    });
  }
}
