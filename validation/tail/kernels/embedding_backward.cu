// Gradient of word + position + segment embeddings, with dropout. One warp a token scatters into all three tables.
#include <cuda_fp16.h>
#include <cstdint>

extern "C" __global__ void embedding_backward(const __half* __restrict__ grad, const uint8_t* __restrict__ keep,
                                              const int* __restrict__ word, const int* __restrict__ segment,
                                              const int* __restrict__ lengths, float* d_word, float* d_position,
                                              float* d_segment, int tokens, int max_length, int dim, float rescale) {
  const int t = (blockIdx.x * blockDim.x + threadIdx.x) / 32, position = t % max_length;
  if (t >= tokens || position >= lengths[t / max_length]) return;
  float* word_row = d_word + size_t(word[t]) * dim;
  float* segment_row = d_segment + segment[t] * dim;
  for (int d = threadIdx.x % 32; d < dim; d += 32) {
    const size_t at = size_t(t) * dim + d;
    const float g = keep[at] ? __half2float(grad[at]) * rescale : 0.f;
    atomicAdd(word_row + d, g);
    atomicAdd(d_position + position * dim + d, g);
    atomicAdd(segment_row + d, g);
  }
}
