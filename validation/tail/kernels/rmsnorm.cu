// residual += x; out = rmsnorm(residual) * weight. One block a token, 16-byte accesses.
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat162 v[4];
};

__device__ __forceinline__ float warp_sum(float v) {
#pragma unroll
  for (int mask = 16; mask > 0; mask >>= 1) v += __shfl_xor_sync(0xffffffff, v, mask);
  return v;
}

extern "C" __global__ void add_rmsnorm_bf16(Pack* __restrict__ out, const Pack* __restrict__ x,
                                            Pack* __restrict__ residual, const Pack* __restrict__ weight, int hidden,
                                            float eps) {
  __shared__ float partial[32];
  const int packs = hidden / 8, lane = threadIdx.x % 32;
  const size_t row = size_t(blockIdx.x) * packs;
  float squares = 0.f;
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    const Pack a = x[row + i];
    Pack r = residual[row + i];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      r.v[j] = __hadd2(r.v[j], a.v[j]);
      const float2 f = __bfloat1622float2(r.v[j]);
      squares += f.x * f.x + f.y * f.y;
    }
    residual[row + i] = r;
  }
  squares = warp_sum(squares);
  if (lane == 0) partial[threadIdx.x / 32] = squares;
  __syncthreads();
  const float scale = rsqrtf(warp_sum(lane < blockDim.x / 32 ? partial[lane] : 0.f) / hidden + eps);
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    Pack r = residual[row + i];
    const Pack w = weight[i];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const float2 f = __bfloat1622float2(r.v[j]);
      r.v[j] = __hmul2(__floats2bfloat162_rn(f.x * scale, f.y * scale), w.v[j]);
    }
    out[row + i] = r;
  }
}
