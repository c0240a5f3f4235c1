// The ways in which a host waits for its GPU, or a GPU for its host, with and without a call.
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>
#include <vector>

#include "scenarios.cuh"

__managed__ int total;
__global__ void count() { atomicAdd(&total, 1); }

SCENARIO(sleep_then_read) {
  volatile int* flag = pinned_flag();
  warm_up();
  nap<<<1, 1>>>(200, flag);
  usleep(20000);
  EXPECT(*flag == 1 && cudaStreamQuery(nullptr) == cudaSuccess);
}

SCENARIO(spin_on_pinned_memory) {
  volatile int* flag = pinned_flag();
  for (int round = 0; round < 20; ++round) {
    nap<<<1, 1>>>(10, flag);
    while (*flag == 0) {
    }
    *flag = 0;
  }
}

SCENARIO(spin_on_managed_memory_between_calls) {
  int *flag, gpu;
  cudaMallocManaged(&flag, 4);
  *flag = 0;
  nap<<<1, 1>>>(10, flag);
  while (*static_cast<volatile int*>(flag) == 0) cudaGetDevice(&gpu);
}

SCENARIO(spin_on_registered_memory) {
  alignas(4096) static volatile int flag[1024];
  EXPECT(cudaHostRegister(const_cast<int*>(flag), sizeof flag, cudaHostRegisterMapped) == cudaSuccess);
  nap<<<1, 1>>>(10, flag);
  while (*flag == 0) {
  }
}

SCENARIO(look_at_a_flag_between_spells_of_computing) {
  volatile int* flag = pinned_flag();
  nap<<<1, 1>>>(10, flag);
  while (*flag == 0) {
    for (volatile int step = 0; step < 100'000;) step = step + 1;
  }
}

__device__ volatile int* stored_flag;
__global__ void set_stored_flag() { *stored_flag = 1; }

SCENARIO(spin_on_a_flag_that_no_launch_names) {
  volatile int* flag = pinned_flag();
  cudaMemcpyToSymbol(stored_flag, &flag, sizeof flag);
  set_stored_flag<<<1, 1>>>();
  while (*flag == 0) {
  }
}

SCENARIO(a_query_orders_no_streams) {
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  volatile int* flag = pinned_flag();
  warm_up();
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, await);
  cudaMemsetAsync(const_cast<int*>(pinned_flag()), 0, 4), cudaDeviceSynchronize();
  await<<<1, 1, 0, first>>>(flag);
  EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  nap<<<1, 1, 0, second>>>(10, flag);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(a_signal_releases_a_kernel) {
  static volatile int* flag = pinned_flag();
  signal(SIGALRM, [](int) { *flag = 1; });
  await<<<1, 1>>>(flag);
  ualarm(300'000, 0);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(the_first_thread_ends_first) {
  warm_up();
  std::thread([] {
    usleep(20000);
    int *x, value = 1;
    EXPECT(cudaMalloc(&x, 4) == cudaSuccess && cudaMemset(x, 0, 4) == cudaSuccess);
    EXPECT(cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost) == cudaSuccess && value == 0);
    exit(0);
  }).detach();
  pthread_exit(nullptr);
}

SCENARIO(spin_on_the_clock) {
  volatile int* flag = pinned_flag();
  warm_up();
  nap<<<1, 1>>>(10, flag);
  for (const double end = now_us() + 200'000; now_us() < end;) {
  }
  EXPECT(*flag == 1);
}

SCENARIO(block_in_poll) {
  volatile int* flag = pinned_flag();
  nap<<<1, 1>>>(10, flag);
  while (*flag == 0) poll(nullptr, 0, 5);
}

SCENARIO(poll_the_default_stream) {
  volatile int* flag = pinned_flag();
  cudaStream_t blocking;
  cudaStreamCreate(&blocking);
  nap<<<1, 1, 0, blocking>>>(300, flag);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
  EXPECT(*flag == 1);
}

SCENARIO(future_set_by_a_host_function) {
  const cudaStream_t stream = new_stream();
  cudaEvent_t earlier;
  cudaEventCreate(&earlier);
  for (int round = 0; round < 10; ++round) {
    auto* promise = new std::promise<void>;
    const std::future<void> future = promise->get_future();
    nap<<<1, 1, 0, stream>>>(50);
    cudaEventRecord(earlier, stream);
    cudaLaunchHostFunc(stream, [](void* data) { static_cast<std::promise<void>*>(data)->set_value(); }, promise);
    EXPECT(future.wait_for(std::chrono::seconds(60)) == std::future_status::ready);
    EXPECT(cudaEventQuery(earlier) == cudaSuccess);
  }
}

SCENARIO(spin_on_what_a_host_function_sets) {
  static std::atomic<int> seen = -1;
  count<<<2, 32>>>();
  cudaLaunchHostFunc(nullptr, [](void*) { seen = total; }, nullptr);
  while (seen < 0) {
  }
  EXPECT(seen == 64);
}

SCENARIO(host_function_waits_for_another_stream) {
  static volatile int* flag = pinned_flag();
  const cudaStream_t first = new_stream(), second = new_stream();
  warm_up();
  cudaLaunchHostFunc(
      first,
      [](void*) {
        while (*flag == 0) usleep(1000);
      },
      nullptr);
  nap<<<1, 1, 0, second>>>(100, flag);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(second_thread_releases_a_kernel) {
  const cudaStream_t first = new_stream(), second = new_stream();
  volatile int* one = pinned_flag();
  *one = 1;
  int* flag;
  cudaMalloc(&flag, 4), cudaMemset(flag, 0, 4), cudaDeviceSynchronize();
  await<<<1, 1, 0, first>>>(flag);
  std::thread other(
      [&] { usleep(50000), cudaMemcpyAsync(flag, const_cast<int*>(one), 4, cudaMemcpyHostToDevice, second); });
  EXPECT(cudaStreamSynchronize(first) == cudaSuccess);
  other.join();
}

SCENARIO(threads_share_the_gpu) {
  warm_up();
  cudaEvent_t start;
  cudaEventCreate(&start), cudaEventRecord(start), cudaEventSynchronize(start);
  std::atomic<int> ready = 0;
  std::vector<cudaEvent_t> ends(4);
  std::vector<std::thread> threads;
  for (cudaEvent_t& end : ends) {
    threads.emplace_back([&] {
      const cudaStream_t stream = new_stream();
      cudaEventCreate(&end);
      nap<<<1, 1, 0, stream>>>(0), cudaEventRecord(end, stream), cudaStreamSynchronize(stream);
      for (++ready; ready < 4;) std::this_thread::yield();
      nap<<<1, 1, 0, stream>>>(5000);
      cudaEventRecord(end, stream), cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const cudaEvent_t end : ends) {
    float apart;
    EXPECT(cudaEventElapsedTime(&apart, ends[0], end) == cudaSuccess && std::abs(apart) < 2.5);
  }
}

SCENARIO(launches_block) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  volatile int* flag = pinned_flag();
  nap<<<1, 1>>>(100, flag);
  EXPECT(*flag == 1);
}

SCENARIO(a_blocking_graph_calls_the_host) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  static bool was_called;
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaLaunchHostFunc(stream, [](void*) { was_called = true; }, nullptr);
  cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph, 0);
  EXPECT(cudaGraphLaunch(executable, stream) == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess &&
         was_called);
}

SCENARIO(forked_child_exits) {
  count<<<1, 32>>>();
  cudaDeviceSynchronize();
  const pid_t child = fork();
  if (child == 0) exit(0);
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  count<<<1, 32>>>();
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && total == 64);
}

SCENARIO(end_with_a_kernel_that_does_not) { await<<<1, 1>>>(pinned_flag()); }
