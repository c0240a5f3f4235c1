// D2Q9 BGK, pull streaming, periodic box, full-way bounce-back on solid nodes.
extern "C" __global__ void lbm_stream_collide(const float* __restrict__ src, float* __restrict__ dst,
                                              const unsigned char* __restrict__ solid, int nx, int ny, float omega) {
  constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  constexpr int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  constexpr int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  constexpr float w[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= nx) return;
  int cells = nx * ny, cell = y * nx + x;

  float f[9];
#pragma unroll
  for (int q = 0; q < 9; q++) f[q] = src[q * cells + ((y - cy[q] + ny) % ny) * nx + (x - cx[q] + nx) % nx];

  if (solid[cell]) {
#pragma unroll
    for (int q = 0; q < 9; q++) dst[q * cells + cell] = f[opposite[q]];
    return;
  }
  float rho = 0, ux = 0, uy = 0;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    rho += f[q];
    ux += cx[q] * f[q];
    uy += cy[q] * f[q];
  }
  ux /= rho;
  uy /= rho;
  float usq = 1.5f * (ux * ux + uy * uy);
#pragma unroll
  for (int q = 0; q < 9; q++) {
    float cu = 3.f * (cx[q] * ux + cy[q] * uy);
    dst[q * cells + cell] = f[q] + omega * (w[q] * rho * (1.f + cu + 0.5f * cu * cu - usq) - f[q]);
  }
}
