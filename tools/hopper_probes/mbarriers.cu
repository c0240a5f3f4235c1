// Cycles of mbarriers, fences and setmaxnreg within one block.
#include "probe.cuh"

enum Step {
  Nothing,
  ArriveAndWait,
  WaitPassed,
  Arrive,
  Expect,
  Init,
  Fence,
  StoreAndFence,
  GlobalFence,
  TimeOut,
  Hinted,
  Copy
};

template <Step kStep>
__global__ void alone(float* out, const char* data) {
  const unsigned mbarrier = shared_address(room);
  init_mbarrier(mbarrier, 1);
  time_laps(out, kStep == TimeOut || kStep == Hinted ? 1 : 32, [&](int lap) {
    if (kStep == ArriveAndWait) arrive(mbarrier), wait(mbarrier, lap & 1);
    if (kStep == WaitPassed) wait(mbarrier, 1);
    if (kStep == Arrive)
      for (int i = 0; i < 8; ++i) arrive(mbarrier);
    if (kStep == Expect) arrive_expecting(mbarrier, 0), wait(mbarrier, lap & 1);
    if (kStep == Init)
      for (int i = 0; i < 8; ++i) init_mbarrier(mbarrier + 8 * i, 1);
    if (kStep == StoreAndFence) *reinterpret_cast<volatile int*>(room + 64) = lap;
    if (kStep == Fence || kStep == StoreAndFence) fence_async();
    if (kStep == GlobalFence) asm volatile("fence.proxy.async.global;" ::: "memory");
    if (kStep == TimeOut && try_wait(mbarrier, 0)) __trap();
    if (kStep == Hinted) {
      PTX("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], 0, 20000; @p trap;}", "r"(mbarrier));
    }
    if (kStep == Copy) {
      PTX("cp.async.cg.shared.global [%0], [%1], 16; cp.async.mbarrier.arrive.noinc.shared.b64 [%2];",
          "r"(mbarrier + 64), "l"(data), "r"(mbarrier));
      wait(mbarrier, lap & 1);
    }
  });
}

/// Two warps wake each other in turn.
__global__ void ping_pong(float* out) {
  const unsigned mine = shared_address(room) + threadIdx.x / 32 * 8, other = mine ^ 8;
  if (threadIdx.x % 32 == 0) init_mbarrier(mine, 1);
  __syncthreads();
  if (threadIdx.x % 32 != 0) return;
  time_laps(out, 32, [&](int lap) {
    if (threadIdx.x == 0) arrive(other);
    wait(mine, lap & 1);
    if (threadIdx.x != 0) arrive(other);
  });
}

/// Every thread arrives, or only one of each warp.
__global__ void everyone(float* out, bool all_lanes) {
  const unsigned mbarrier = shared_address(room);
  if (threadIdx.x == 0) init_mbarrier(mbarrier, all_lanes ? blockDim.x : blockDim.x / 32);
  __syncthreads();
  time_laps(out, 32, [&](int lap) {
    if (all_lanes || threadIdx.x % 32 == 0) arrive(mbarrier);
    wait(mbarrier, lap & 1);
  });
}

__global__ void __launch_bounds__(384, 1) trade_registers(float* out) {
  time_laps(out, 8, [](int) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
    asm volatile("setmaxnreg.inc.sync.aligned.u32 168;");
  });
}

int main(int count, char** words) {
  Probes p(count, words);
  p.run("empty_lap", alone<Nothing>, 1, 1, 0, p.data);
  p.run("arrive_and_wait", alone<ArriveAndWait>, 1, 1, 0, p.data);
  p.run("wait_passed", alone<WaitPassed>, 1, 1, 0, p.data);
  p.run("arrive_8", alone<Arrive>, 1, 1, 0, p.data);
  p.run("expect_and_wait", alone<Expect>, 1, 1, 0, p.data);
  p.run("init_8", alone<Init>, 1, 1, 0, p.data);
  p.run("fence_shared", alone<Fence>, 1, 1, 0, p.data);
  p.run("store_and_fence", alone<StoreAndFence>, 1, 1, 0, p.data);
  p.run("fence_global", alone<GlobalFence>, 1, 1, 0, p.data);
  p.run("time_out", alone<TimeOut>, 1, 1, 0, p.data);
  p.run("time_out_hinted", alone<Hinted>, 1, 1, 0, p.data);
  p.run("cp_async_arrival", alone<Copy>, 1, 1, 0, p.data);
  p.run("ping_pong", ping_pong, 1, 64, 0);
  for (const int threads : {32, 128, 512}) {
    p.run(p.name("all_lanes", threads), everyone, 1, threads, 0, true);
    p.run(p.name("one_lane", threads), everyone, 1, threads, 0, false);
  }
  p.run("trade_registers", trade_registers, 1, 384, 0);
}
