// Kernels that read each element once: products of one row, the sum of split-K's slices, and transposes.
#include "epilogue.cuh"

namespace warpsim::blas {

/// Loads that a thread has in flight.
constexpr int kInFlight = 4;

/// Zeros beyond `valid`, which may be negative. `step` is 1 if the elements `are_whole`: aligned, and all or none
/// valid.
template <class T, int kWidth, bool kAreWhole>
__device__ Vector<T, kWidth> load_vector(const T* from, std::int64_t step, int valid) {
  Vector<T, kWidth> vector{};
  if constexpr (kAreWhole) {
    uint4 bits{};
    if (valid > 0) bits = __ldg(reinterpret_cast<const uint4*>(from));
    memcpy(&vector, &bits, sizeof bits);
  } else {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i < valid) vector.at[i] = __ldg(from + i * step);
    }
  }
  return vector;
}

/// Sums `value` over the threads of the block that are `step`, 2 * `step`, ... below `end` apart. The first gets it.
template <class Sum, int kWidth>
__device__ void sum_over_threads(Vector<Sum, kWidth>& value, int step, int end) {
  __shared__ Vector<Sum, kWidth> of_threads[kGemvThreads];
#pragma unroll 1
  for (; step < min(end, 32); step *= 2) {
#pragma unroll
    for (Sum& one : value.at) one += __shfl_down_sync(~0U, one, step);
  }
  if (step >= end) return;
  of_threads[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x % end >= step) return;
  for (int other = step; other < end; other += step) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) value.at[i] += of_threads[threadIdx.x + other].at[i];
  }
}

template <class T, bool kAreWhole>
__device__ SumOf<T> dot(const Arguments& args, const T* x, const T* w, int depth) {
  constexpr int kWidth = 16 / sizeof(T);
  const int stride = args.lanes * kWidth;
  SumOf<T> sums[kInFlight] = {};
#pragma unroll 1
  for (int first = (threadIdx.x & args.lanes - 1) * kWidth; first < depth; first += kInFlight * stride) {
    Vector<T, kWidth> a[kInFlight], b[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int k = first + i * stride;
      const std::int64_t x_step = kAreWhole ? 1 : args.x.column_pitch, w_step = kAreWhole ? 1 : args.w.column_pitch;
      b[i] = load_vector<T, kWidth, kAreWhole>(w + k * w_step, w_step, depth - k);
      a[i] = load_vector<T, kWidth, kAreWhole>(x + k * x_step, x_step, depth - k);
    }
#pragma unroll
    for (int i = 0; i < kInFlight * kWidth; ++i)
      sums[i / kWidth] += SumOf<T>(a[i / kWidth].at[i % kWidth]) * SumOf<T>(b[i / kWidth].at[i % kWidth]);
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Each column of D has `lanes` threads, which walk along its row of W.
template <class T>
__device__ void gemv_along(const Arguments& args) {
  const int shift = __ffs(args.lanes) - 1;
  const Tile tile = locate_tile(args, blockIdx.x, 1, kGemvThreads >> shift);
  const int column = tile.left + (threadIdx.x >> shift), depth = column < args.columns ? tile.depth : 0;
  const T* const x = start_of<T>(args.x, tile.batch) + tile.first * args.x.column_pitch;
  const T* const w = start_of<T>(args.w, tile.batch) + tile.first * args.w.column_pitch + column * args.w.row_pitch;
  const bool are_whole = args.x.column_pitch == 1 && args.w.column_pitch == 1 && is_aligned(x, tile.depth) &&
                         is_aligned(w, args.w.row_pitch);
  Vector<SumOf<T>, 1> sum{are_whole ? dot<T, true>(args, x, w, depth) : dot<T, false>(args, x, w, depth)};
  sum_over_threads(sum, 1, args.lanes);
  if ((threadIdx.x & args.lanes - 1) != 0 || column >= args.columns) return;
  with_output<T>(args, tile.output, [&](const auto& output) { output.store(0, column, sum.at[0]); });
}

template <class T, bool kAreWhole, int kWidth>
__device__ void add_lines(const Arguments& args, const T* x, const T* w, int first, int depth, int columns,
                          Vector<SumOf<T>, kWidth>& sums) {
  const int stride = kGemvThreads >> __ffs(args.lanes) - 1;
#pragma unroll 1
  for (; first < depth; first += kInFlight * stride) {
    T a[kInFlight];
    Vector<T, kWidth> b[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int k = first + i * stride;
      b[i] = load_vector<T, kWidth, kAreWhole>(w + k * args.w.column_pitch, 1, k < depth ? columns : 0);
      a[i] = k < depth ? __ldg(x + k * args.x.column_pitch) : T();
    }
#pragma unroll
    for (int i = 0; i < kInFlight * kWidth; ++i)
      sums.at[i % kWidth] += SumOf<T>(a[i / kWidth]) * SumOf<T>(b[i / kWidth].at[i % kWidth]);
  }
}

/// W's rows are neighbours. `lanes` threads take 16 bytes of them each, and the rest of the block shares out the depth.
template <class T>
__device__ void gemv_across(const Arguments& args) {
  constexpr int kWidth = 16 / sizeof(T);
  __shared__ Vector<SumOf<T>, kWidth> totals[32];
  const Tile tile = locate_tile(args, blockIdx.x, 1, args.lanes * kWidth);
  const int left = tile.left + (threadIdx.x & args.lanes - 1) * kWidth, first = threadIdx.x >> __ffs(args.lanes) - 1;
  const T* const x = start_of<T>(args.x, tile.batch) + tile.first * args.x.column_pitch;
  const T* const w = start_of<T>(args.w, tile.batch) + tile.first * args.w.column_pitch + left;
  Vector<SumOf<T>, kWidth> sums{};
  if (is_aligned(w, args.w.column_pitch) && args.columns % kWidth == 0) {
    add_lines<T, true>(args, x, w, first, tile.depth, args.columns - left, sums);
  } else {
    add_lines<T, false>(args, x, w, first, tile.depth, args.columns - left, sums);
  }
  sum_over_threads(sums, args.lanes, kGemvThreads);
  if (threadIdx.x < args.lanes) totals[threadIdx.x] = sums;
  __syncthreads();
  const int column = tile.left + threadIdx.x;
  if (threadIdx.x >= args.lanes * kWidth || column >= args.columns) return;
  with_output<T>(args, tile.output, [&](const auto& output) {
    output.store(0, column, totals[threadIdx.x / kWidth].at[threadIdx.x % kWidth]);
  });
}

/// X has `slices` matrices of sums for each batch. A thread adds up `lanes` neighbours in them, which is 1 or 4.
template <class T>
__device__ void finish(const Arguments& args) {
  using Sum = SumOf<T>;
  const unsigned across = args.lanes == 4 ? args.columns / 4 : args.columns;
  const std::uint64_t index = std::uint64_t(blockIdx.x) * kFinishThreads + threadIdx.x;
  const unsigned line = index >> 32 == 0 ? unsigned(index) / across : index / across;
  const int column = (index - std::uint64_t(line) * across) * args.lanes;
  const int batch = args.batches > 1 ? line / args.rows : 0, row = line - batch * args.rows;
  if (batch >= args.batches || row >= args.rows) return;
  const Sum* const first =
      start_of<Sum>(args.x, batch * args.slices) + row * args.x.row_pitch + column * args.x.column_pitch;
  Vector<Sum, 4> sums[1] = {};
  if (args.lanes == 4) {
#pragma unroll 4
    for (int slice = 0; slice < args.slices; ++slice) {
      const auto part = *reinterpret_cast<const Vector<Sum, 4>*>(first + slice * args.x.batch_pitch);
#pragma unroll
      for (int i = 0; i < 4; ++i) sums[0].at[i] += part.at[i];
    }
  } else {
    if (args.slices > 0) sums[0].at[0] = *first;  // so that a copy keeps every bit
#pragma unroll 8
    for (int slice = 1; slice < args.slices; ++slice) sums[0].at[0] += first[slice * args.x.batch_pitch];
  }
  with_output<T>(args, batch, [&](const auto& output) {
    if (args.lanes == 4 && output.has_fours()) return output.store_fours(row, column, sums);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < args.lanes) output.store(row, column + i, sums[0].at[i]);
    }
  });
}

/// D gets X, whose rows are neighbours, with its columns as neighbours.
extern "C" __global__ void __launch_bounds__(kTransposeThreads)
    warpsim_transpose_f32(const __grid_constant__ Arguments args) {
  constexpr int kSide = kTransposedSide, kLinesAtOnce = kTransposeThreads / kSide;
  __shared__ float square[kSide][kSide + 1];
  const Tile tile = locate_tile(args, blockIdx.x, kSide, kSide);
  const int lane = threadIdx.x % kSide, line = threadIdx.x / kSide;
  const float* const from = start_of<float>(args.x, tile.batch) + tile.top + lane;
#pragma unroll
  for (int i = line; i < line + kSide; i += kLinesAtOnce) {
    const bool is_inside = tile.top + lane < args.rows && tile.left + i < args.columns;
    square[i][lane] = is_inside ? __ldg(from + (tile.left + i) * args.x.column_pitch) : 0;
  }
  __syncthreads();
  float* const to = start_of<float>(args.out.d, tile.batch) + tile.left + lane;
#pragma unroll
  for (int i = line; i < line + kSide; i += kLinesAtOnce) {
    if (tile.top + i < args.rows && tile.left + lane < args.columns)
      to[(tile.top + i) * args.out.d.row_pitch] = square[lane][i];
  }
}

#define KERNEL(NAME, THREADS, TYPE)                                     \
  extern "C" __global__ void __launch_bounds__(THREADS)                 \
      warpsim_##NAME##_##TYPE(const __grid_constant__ Arguments args) { \
    NAME<TYPE>(args);                                                   \
  }
#define KERNELS(TYPE)                     \
  KERNEL(gemv_along, kGemvThreads, TYPE)  \
  KERNEL(gemv_across, kGemvThreads, TYPE) \
  KERNEL(finish, kFinishThreads, TYPE)

KERNELS(f16)
KERNELS(bf16)
KERNELS(f32)
KERNELS(f64)

}  // namespace warpsim::blas
