// Host threads, host functions and child processes beside the GPU. Where one held up another, this would never end.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "check.cuh"

cudaStream_t stream, other;
cudaEvent_t event;
int *device, number;
volatile int* pinned;
void* pointer;
std::atomic<bool> gate_open;

__global__ void add(volatile int* to, int amount) { *to = *to + amount; }

__global__ void answer(volatile int* mailbox) {
  mailbox[0] = 1;
  __threadfence_system();
  for (int tries = 0; tries < 5'000'000 && mailbox[1] == 0; ++tries) __nanosleep(200);
  mailbox[2] = mailbox[1] + 1;
}

void wait_at_gate(void*) {
  while (!gate_open) usleep(100);
}

void threads_side_by_side() {
  int sums[4];
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      int* sum;
      CHECK(cudaMalloc(&sum, 4));
      CHECK(cudaMemsetAsync(sum, 0, 4, cudaStreamPerThread));
      for (int i = 0; i < 10; ++i) add<<<1, 1, 0, cudaStreamPerThread>>>(sum, t + 1);
      CHECK(cudaMemcpyAsync(sums + t, sum, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread));
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
      CHECK(cudaFree(sum));
    });
  }
  for (std::thread& thread : threads) thread.join();
  printf("sums %d %d %d %d\n", sums[0], sums[1], sums[2], sums[3]);
  cudaSetDevice(7);
  std::thread([] { SHOW(cudaPeekAtLastError()); }).join();
  SHOW(cudaPeekAtLastError());
}

void one_stream_held_up() {
  pinned[0] = pinned[1] = 0;
  CHECK(cudaLaunchHostFunc(stream, wait_at_gate, nullptr));
  add<<<1, 1, 0, stream>>>(pinned, 1);
  CHECK(cudaEventRecord(event, stream));
  std::thread waiter([] { CHECK(cudaStreamSynchronize(stream)); });
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaEventQuery(event));
  float milliseconds;
  SHOW(cudaEventElapsedTime(&milliseconds, event, event));
  SHOW(add<<<1, 1, 0, other>>>(pinned + 1, 2), cudaStreamSynchronize(other));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaEventDestroy(event));
  VALUE(pinned[0] * 10 + pinned[1]);
  gate_open = true;
  waiter.join();
  VALUE(pinned[0] * 10 + pinned[1]);
}

void without_synchronizing() {
  pinned[0] = pinned[1] = pinned[2] = 0;
  answer<<<1, 1, 0, stream>>>(pinned);
  while (pinned[0] == 0) {
  }
  SHOW(cudaStreamQuery(stream));
  pinned[1] = 41;
  while (pinned[2] == 0) usleep(100);
  VALUE(pinned[2]);
  gate_open = false;
  CHECK(cudaLaunchHostFunc(stream, [](void*) { gate_open = true; }, nullptr));
  wait_at_gate(nullptr);
}

void inside_host_functions() {
  static const std::thread::id main_thread = std::this_thread::get_id();
  const cudaHostFn_t make_calls = [](void*) {
    VALUE(std::this_thread::get_id() == main_thread);
    SHOW(cudaGetDevice(&number));
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaStreamQuery(other));
    SHOW(cudaMemsetAsync(device, 0, 4, other));
    SHOW(add<<<1, 1, 0, other>>>(device, 1), cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
  };
  const cudaStreamCallback_t callback = [](cudaStream_t from, cudaError_t status, void* data) {
    printf("callback: its stream %d, %s, %s\n", from == stream, cudaGetErrorName(status), static_cast<char*>(data));
  };
  static char data[] = "its data";
  CHECK(cudaLaunchHostFunc(stream, make_calls, nullptr));
  CHECK(cudaStreamAddCallback(stream, callback, data, 0));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamAddCallback(stream, callback, data, 1));
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
}

template <class Work>
void in_child(Work work) {
  if (fork() == 0) {
    work();
    exit(3);
  }
  int status;
  wait(&status);
  printf("the child ends with %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  in_child([] { SHOW(cudaMalloc(&device, 4), add<<<1, 1>>>(device, 1), cudaDeviceSynchronize()); });
  CHECK(cudaMalloc(&device, 4));
  CHECK(cudaMallocHost(&pointer, 12));
  pinned = static_cast<int*>(pointer);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&other));
  CHECK(cudaEventCreate(&event));
  threads_side_by_side();
  one_stream_held_up();
  without_synchronizing();
  inside_host_functions();
  in_child([] {});
  in_child([] {
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(add<<<1, 1>>>(device, 1), cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
  });
  VALUE(add<<<1, 1>>>(pinned + 2, 1), cudaDeviceSynchronize(), pinned[2]);
}
