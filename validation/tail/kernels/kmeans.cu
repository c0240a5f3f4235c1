#include <cfloat>

constexpr int DIM = 24;

// Points are feature-major. Dynamic shared memory: k centroids, then k counters.
extern "C" __global__ void kmeans_assign(const float* __restrict__ points, const float* __restrict__ centroids,
                                         int* __restrict__ label, unsigned* __restrict__ sizes,
                                         unsigned* __restrict__ changed, int n, int k) {
  extern __shared__ float centre[];
  unsigned* members = reinterpret_cast<unsigned*>(centre + k * DIM);
  for (int t = threadIdx.x; t < k * DIM; t += blockDim.x) centre[t] = centroids[t];
  for (int t = threadIdx.x; t < k; t += blockDim.x) members[t] = 0;
  __syncthreads();

  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  bool moved = false;
  if (p < n) {
    float x[DIM];
    for (int d = 0; d < DIM; ++d) x[d] = points[d * n + p];
    float best = FLT_MAX;
    int nearest = 0;
    for (int c = 0; c < k; ++c) {
      float dist = 0.f;
      for (int d = 0; d < DIM; ++d) {
        const float diff = x[d] - centre[c * DIM + d];
        dist += diff * diff;
      }
      if (dist < best) {
        best = dist;
        nearest = c;
      }
    }
    moved = label[p] != nearest;
    label[p] = nearest;
    atomicAdd(&members[nearest], 1u);
  }
  const int total = __syncthreads_count(moved);
  if (threadIdx.x == 0) atomicAdd(changed, (unsigned)total);
  for (int t = threadIdx.x; t < k; t += blockDim.x)
    if (members[t]) atomicAdd(&sizes[t], members[t]);
}
