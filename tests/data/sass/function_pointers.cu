// Kernels that pass pointers to functions to one another through the module's variables.
using Step = int (*)(int);

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int thrice(int x) { return 3 * x; }
__device__ __noinline__ int plus_twice(int x) { return x + 100 + twice(x); }

__device__ Step steps[3] = {twice, thrice};
__constant__ Step constant_step = thrice;
__device__ int value = 1;

extern "C" __global__ void choose() { steps[2] = plus_twice; }

extern "C" __global__ void apply() {
  for (const Step step : steps) value = step(value);
  value = constant_step(value);
}

extern "C" __global__ void call_directly() { value = twice(value); }
