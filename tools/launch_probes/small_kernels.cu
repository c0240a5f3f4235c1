// Kernels so short that the launch is most of their time. The probes run them on a card, and the tests in warpsim.
__device__ inline void wait_cycles(long long cycles) {
  for (const long long end = clock64() + cycles; clock64() < end;) {
  }
}

extern "C" __global__ void spin(long long cycles) { wait_cycles(cycles); }
extern "C" __global__ void empty() {}
extern "C" __global__ void store(unsigned* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
extern "C" __global__ void load(const unsigned* x) {
  if (x[blockIdx.x * blockDim.x + threadIdx.x] == 0xDEADBEEF) __trap();
}
extern "C" __global__ void increment(unsigned* x) { ++x[blockIdx.x * blockDim.x + threadIdx.x]; }
extern "C" __global__ void count_blocks(unsigned* x) {
  if (threadIdx.x == 0) atomicAdd(x, 1);
}
extern "C" __global__ void chase(unsigned* x, int steps) {
  unsigned at = 0;
#pragma unroll 1
  for (int i = 0; i < steps; ++i) at = x[at + 64 * i];
  x[0] = at;
}
