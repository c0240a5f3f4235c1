// From sums to D: the scales, C, the bias and the activation.
#pragma once

#include "tiles.cuh"

namespace warpsim::blas {

/// A warp passes its sums through shared memory in patches of this size, so that it stores whole sectors, and one
/// short loop serves any tile.
constexpr int kPatchRows = 16, kPatchColumns = 32, kPatchPitch = 40;

template <class Sum>
__device__ Sum value_of(const Scalar& scalar) {
  if (scalar.address == 0) return Sum(scalar.value);
  if (scalar.is_half) return __half2float(__ldg(reinterpret_cast<const __half*>(scalar.address)));
  return __ldg(reinterpret_cast<const Sum*>(scalar.address));
}

/// cuBLASLt has none for doubles.
template <class Sum>
__device__ Sum activate(Sum x, Activation activation) {
  if constexpr (sizeof(Sum) == 4) {
    if (activation == Activation::Gelu) return __fdividef(x, 1 + __expf(-1.5957691f * x * (1 + 0.044715f * x * x)));
  }
  return activation == Activation::Relu && x < 0 ? 0 : x;
}

/// Writes one batch of D, whose elements are `Stored`.
template <class Stored>
class Output {
 public:
  using Sum = SumOf<Stored>;

  __device__ Output(const Arguments& args, int batch)
      : args_(args),
        out_(args.out),
        alpha_(value_of<Sum>(out_.alpha)),
        beta_(value_of<Sum>(out_.beta)),
        d_(start_of<Stored>(out_.d, batch)),
        c_(start_of<Stored>(out_.c, batch)),
        bias_(start_of<Stored>(out_.bias, batch)) {}

  __device__ void store(int row, int column, Sum sum) const {
    if (alpha_ != 1) sum = alpha_ != 0 || out_.multiplies_by_zero ? sum * alpha_ : 0;
    if (beta_ != 0) sum += beta_ * Sum(c_[row * out_.c.row_pitch + column * out_.c.column_pitch]);
    if (out_.bias.address != 0) sum += Sum(bias_[column * out_.bias.column_pitch]);
    d_[row * out_.d.row_pitch + column * out_.d.column_pitch] = Stored(activate(sum, out_.activation));
  }

  /// Whether `store_fours` may be used.
  [[nodiscard]] __device__ bool has_fours() const {
    constexpr int kBytes = alignof(Four);
    return args_.columns % 4 == 0 && out_.d.column_pitch == 1 && is_aligned(d_, out_.d.row_pitch, kBytes) &&
           (beta_ == 0 || (out_.c.column_pitch == 1 && is_aligned(c_, out_.c.row_pitch, kBytes))) &&
           is_aligned(bias_, 0, kBytes) && (out_.bias.address == 0 || out_.bias.column_pitch == 1) && alpha_ != 0 &&
           out_.activation == Activation::None;
  }

  /// Four neighbours in each of `kRows` rows, four apart. All of C is read first, since it may be D.
  template <int kRows>
  __device__ void store_fours(int top, int column, Vector<Sum, 4> (&sums)[kRows]) const {
    if (column >= args_.columns) return;
    Four bias{};
    if (out_.bias.address != 0) bias = *reinterpret_cast<const Four*>(bias_ + column);
#pragma unroll
    for (int i = 0; i < 4 * kRows; ++i) sums[i / 4].at[i % 4] = alpha_ * sums[i / 4].at[i % 4] + Sum(bias.at[i % 4]);
    if (beta_ != 0) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        const Four c =
            *reinterpret_cast<const Four*>(c_ + min(top + 4 * i, args_.rows - 1) * out_.c.row_pitch + column);
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i].at[j] += beta_ * Sum(c.at[j]);
      }
    }
    Stored* const corner = d_ + top * out_.d.row_pitch + column;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const auto& [a, b, c, d] = sums[i].at;
      if (top + 4 * i < args_.rows)
        *reinterpret_cast<Four*>(corner + 4 * i * out_.d.row_pitch) = {Stored(a), Stored(b), Stored(c), Stored(d)};
    }
  }

  /// The whole warp calls it.
  __device__ void store_patch(const Sum* patch, int top, int left, bool in_fours) const {
    const int lane = threadIdx.x % 32;
    if (in_fours) {
      Vector<Sum, 4> sums[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        sums[i] = *reinterpret_cast<const Vector<Sum, 4>*>(patch + (lane / 8 + 4 * i) * kPatchPitch + lane % 8 * 4);
      store_fours(top + lane / 8, left + lane % 8 * 4, sums);
    } else if (left + lane < args_.columns) {
#pragma unroll 1
      for (int row = 0; row < min(kPatchRows, args_.rows - top); ++row)
        store(top + row, left + lane, patch[row * kPatchPitch + lane]);
    }
  }

 private:
  using Four = Vector<Stored, 4>;

  const Arguments& args_;
  const Epilogue& out_;
  Sum alpha_, beta_;
  Stored* d_;
  const Stored *c_, *bias_;
};

/// Calls `use` with the Output that the arguments ask for, given operands of type T.
template <class T, class Use>
__device__ void with_output(const Arguments& args, int batch, const Use& use) {
  if (sizeof(T) > 2 || args.out.is_wide) return use(Output<SumOf<T>>(args, batch));
  use(Output<T>(args, batch));
}

/// Stores a warp's `kDown` by `kAcross` patches. `lay_out(down, across)` writes one to `patch`.
template <class T, int kDown, int kAcross, class LayOut>
__device__ void store_patches(const Arguments& args, int batch, int top, int left, const SumOf<T>* patch,
                              const LayOut& lay_out) {
  with_output<T>(args, batch, [&](const auto& output) {
    const bool in_fours = output.has_fours();
#pragma unroll 1
    for (int number = 0; number < kDown * kAcross; ++number) {
      const int row = top + number / kAcross * kPatchRows, column = left + number % kAcross * kPatchColumns;
      if (row >= args.rows) break;
      // Registers cannot be indexed.
#pragma unroll
      for (int each = 0; each < kDown * kAcross; ++each) {
        if (each == number) lay_out(each / kAcross, each % kAcross);
      }
      __syncwarp();
      output.store_patch(patch, row, column, in_fours);
      __syncwarp();
    }
  });
}

/// Writes a patch as the tensor cores hold it: four sums for each eight columns.
template <class Sum>
__device__ void lay_out_fragments(Sum* patch, const Sum* sums) {
  patch += threadIdx.x % 32 / 4 * kPatchPitch + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < 16; i += 2)
    *reinterpret_cast<Vector<Sum, 2>*>(patch + i / 2 % 2 * 8 * kPatchPitch + i / 4 * 8) = {sums[i], sums[i + 1]};
}

}  // namespace warpsim::blas

// A kernel's name ends with BLAS's letters for its A and B, which are W and X: "tn" has both contiguous in depth.
#define FOR_EACH_LAYOUT(KERNEL, ...)    \
  KERNEL(nn, true, false, __VA_ARGS__)  \
  KERNEL(nt, false, false, __VA_ARGS__) \
  KERNEL(tn, true, true, __VA_ARGS__)   \
  KERNEL(tt, false, true, __VA_ARGS__)
