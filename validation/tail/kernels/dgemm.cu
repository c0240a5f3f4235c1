// Column-major C = alpha A B + beta C; 64x64 tiles, a 4x4 patch a thread, next tile prefetched to registers.
constexpr int MB = 64, NB = 64, KB = 16;

extern "C" __global__ void __launch_bounds__(256)
    dgemm_nn(int m, int n, int k, double alpha, const double* __restrict__ A, int lda, const double* __restrict__ B,
             int ldb, double beta, double* __restrict__ C, int ldc) {
  __shared__ double sA[KB][MB], sB[NB][KB + 1];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row0 = blockIdx.x * MB, col0 = blockIdx.y * NB;
  double acc[4][4] = {}, nextA[4], nextB[4];

  auto fetch = [&](int k0) {
#pragma unroll
    for (int p = 0; p < 4; ++p) {
      const int r = row0 + tx + 16 * p, c = col0 + ty + 16 * p;
      nextA[p] = (r < m && k0 + ty < k) ? A[(size_t)(k0 + ty) * lda + r] : 0.0;
      nextB[p] = (c < n && k0 + tx < k) ? B[(size_t)c * ldb + k0 + tx] : 0.0;
    }
  };
  fetch(0);
  for (int k0 = 0; k0 < k; k0 += KB) {
#pragma unroll
    for (int p = 0; p < 4; ++p) {
      sA[ty][tx + 16 * p] = nextA[p];
      sB[ty + 16 * p][tx] = nextB[p];
    }
    __syncthreads();
    if (k0 + KB < k) fetch(k0 + KB);
#pragma unroll
    for (int l = 0; l < KB; ++l)
#pragma unroll
      for (int j = 0; j < 4; ++j)
#pragma unroll
        for (int i = 0; i < 4; ++i) acc[j][i] += sA[l][tx + 16 * i] * sB[ty + 16 * j][l];
    __syncthreads();
  }
#pragma unroll
  for (int j = 0; j < 4; ++j)
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int r = row0 + tx + 16 * i, c = col0 + ty + 16 * j;
      if (r < m && c < n) C[(size_t)c * ldc + r] = alpha * acc[j][i] + beta * C[(size_t)c * ldc + r];
    }
}
