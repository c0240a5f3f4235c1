// What a host's clocks count. Every bound leaves room for a busy computer, and none for a simulator's own time.
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <condition_variable>
#include <ctime>
#include <future>
#include <thread>

#include "scenarios.cuh"

using namespace std::chrono_literals;

/// It takes a card a few hundred microseconds, and a simulator a thousand times as long.
__global__ void work(float* x) {
  float value = x[threadIdx.x];
  for (int i = 0; i < 60000; ++i) value = value * 0.999F + 1;
  x[threadIdx.x] = value;
}

float* prepared_work() {
  float* x;
  cudaMalloc(&x, 4096), cudaMemset(x, 0, 4096);
  work<<<1, 1>>>(x);
  cudaDeviceSynchronize();
  return x;
}

double on(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

/// For 2 ms.
void compute() {
  for (const double end = on(CLOCK_THREAD_CPUTIME_ID) + 2000; on(CLOCK_THREAD_CPUTIME_ID) < end;) {
  }
}

SCENARIO(events_time_the_host_too) {
  warm_up();
  EXPECT(gpu_us(compute) > 1900);
  std::thread(warm_up).join();
  EXPECT(gpu_us([] { usleep(5000), nap<<<1, 1>>>(0); }) > 4900);
}

SCENARIO(the_gpu_keeps_up_with_a_host_that_computes_between_polls) {
  warm_up();
  nap<<<1, 1>>>(3000);
  int turns = 0;
  for (; cudaStreamQuery(nullptr) == cudaErrorNotReady; ++turns) compute();
  EXPECT(turns <= 2);
}

SCENARIO(a_spinning_thread_makes_no_wait_longer) {
  warm_up();
  std::atomic<bool> is_over = false;
  std::thread spinner([&] {
    while (!is_over) std::this_thread::yield();
  });
  double least = 1e9;
  for (int round = 0; round < 5; ++round) {
    const double start = now_us();
    warm_up();
    least = std::min(least, now_us() - start);
  }
  is_over = true;
  spinner.join();
  EXPECT(least < 500);
}

SCENARIO(a_wait_counts_as_the_gpu_took) {
  double (*const clocks[])() = {
      now_us,
      [] { return on(CLOCK_REALTIME); },
      [] { return on(CLOCK_MONOTONIC_RAW); },
      [] {
        timeval time;
        return gettimeofday(&time, nullptr), time.tv_sec * 1e6 + time.tv_usec;
      },
      // A thread that waits spins.
      [] { return clock() * 1e6 / CLOCKS_PER_SEC; },
  };
  warm_up();
  for (const auto clock : clocks) {
    double least = 1e9, gpu = 0;
    for (int round = 0; round < 5; ++round) {
      const double start = clock();
      gpu = gpu_us([] { nap<<<1, 1>>>(3000); });
      least = std::min(least, clock() - start);
    }
    EXPECT(least > 0.9 * gpu && least < 1.3 * gpu);
  }
}

SCENARIO(computing_overlaps_the_gpu) {
  warm_up();
  double overlapped = 1e9, in_turn = 1e9;
  for (int round = 0; round < 10; ++round) {
    const double start = now_us();
    nap<<<1, 1>>>(3000), compute(), cudaDeviceSynchronize();
    const double middle = now_us();
    nap<<<1, 1>>>(3000), cudaDeviceSynchronize(), compute();
    overlapped = std::min(overlapped, middle - start), in_turn = std::min(in_turn, now_us() - middle);
  }
  EXPECT(overlapped > 3000 && overlapped < 3500 && in_turn > 4900);
}

SCENARIO(sleeps_and_deadlines_last_as_asked) {
  // From here on, the real clocks are well ahead of a simulated program's.
  work<<<4, 256>>>(prepared_work());
  cudaDeviceSynchronize();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const std::function<void()> waits[] = {
      [] { usleep(30000); },
      [] { std::this_thread::sleep_until(std::chrono::system_clock::now() + 30ms); },
      [&] { EXPECT(!std::condition_variable().wait_for(lock, 30ms, [] { return false; })); },
      [] {
        std::promise<void> never;
        EXPECT(never.get_future().wait_for(30ms) == std::future_status::timeout);
      },
      [&] {
        const auto end = static_cast<long long>(on(CLOCK_REALTIME)) + 30'001;
        const timespec deadline{end / 1'000'000, end % 1'000'000 * 1000};
        EXPECT(sem_timedwait(&semaphore, &deadline) != 0 && errno == ETIMEDOUT);
      },
  };
  for (const auto& wait : waits) {
    const double start = now_us();
    wait();
    EXPECT(now_us() - start >= 29'990);
  }
}

SCENARIO(a_watchdog_does_not_bark) {
  float* x = prepared_work();
  std::promise<void> done;
  std::thread watchdog([future = done.get_future()] { EXPECT(future.wait_for(500ms) == std::future_status::ready); });
  work<<<40, 256>>>(x);
  cudaDeviceSynchronize();
  done.set_value();
  watchdog.join();
}
