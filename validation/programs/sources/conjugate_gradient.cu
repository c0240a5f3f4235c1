// Conjugate gradients with their scalars on the GPU, captured whole in a graph.
#include "benchmark.cuh"

constexpr int kCount = 1 << 16, kSteps = 16, kBlocks = kCount / 256;

/// Row i of a tridiagonal matrix, times x.
__host__ __device__ float row_times(const float* x, int i) {
  return 3 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < kCount ? x[i + 1] : 0);
}

__global__ void begin(const float* b, float* x, float* r, float* p, float* rr) {
  const int i = global_thread();
  x[i] = 0;
  r[i] = p[i] = b[i];
  add_block_sum(rr, b[i] * b[i]);
}

__global__ void multiply(const float* p, float* q, float* pq) {
  const int i = global_thread();
  q[i] = row_times(p, i);
  add_block_sum(pq, p[i] * q[i]);
}

__global__ void descend(float* x, float* r, const float* p, const float* q, float* rr, const float* pq) {
  const int i = global_thread();
  const float alpha = rr[0] / *pq;
  x[i] += alpha * p[i];
  r[i] -= alpha * q[i];
  add_block_sum(rr + 1, r[i] * r[i]);
}

__global__ void turn(float* p, const float* r, const float* rr) {
  const int i = global_thread();
  p[i] = r[i] + rr[1] / rr[0] * p[i];
}

int main() {
  const std::vector<float> wanted = tabulate(kCount, [](int i) { return scramble(i) % 100 / 100.0F; });
  const float* b = upload(wanted);
  float *x = device_zeros<float>(4 * kCount), *r = x + kCount, *p = r + kCount, *q = p + kCount;
  float *rr = device_zeros<float>(2 * kSteps + 1), *pq = rr + kSteps + 1;
  const cudaStream_t stream = new_stream();
  const cudaGraphExec_t solve = capture(stream, [&] {
    CUDA(cudaMemsetAsync(rr, 0, (2 * kSteps + 1) * sizeof(float), stream));
    begin<<<kBlocks, 256, 0, stream>>>(b, x, r, p, rr);
    for (int step = 0; step < kSteps; ++step) {
      multiply<<<kBlocks, 256, 0, stream>>>(p, q, pq + step);
      descend<<<kBlocks, 256, 0, stream>>>(x, r, p, q, rr + step, pq + step);
      turn<<<kBlocks, 256, 0, stream>>>(p, r, rr + step);
    }
  });
  report("solve", best_of(2, [&] { return event_time([&] { CUDA(cudaGraphLaunch(solve, stream)); }, stream); }));
  const std::vector<float> result = download(x, kCount);
  for (int i = 0; i < kCount; ++i) REQUIRE(near(row_times(result.data(), i), wanted[i], 1e-3));
}
