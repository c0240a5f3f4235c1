#pragma once

#include <cstdint>

#include "blas/product.hpp"
#include "cuda/calls.hpp"

// What cuBLAS's and cuBLASLt's calls have in common: their types, and the way to warpsim's own kernels.
namespace warpsim::cuda::cublas {

enum class DataType : std::uint8_t {  // cudaDataType
  F32 = 0,
  F64 = 1,
  F16 = 2,
  Bf16 = 14,
  OwnOfEach = 255,  ///< of a routine whose matrices are each followed by their type
};
enum class Operation : std::uint8_t { None, Transpose, ConjugateTranspose };  // cublasOperation_t

enum class ComputeType : std::uint8_t {  // cublasComputeType_t
  F16 = 64,
  F16Pedantic,
  F32 = 68,
  F32Pedantic,
  F64,
  F64Pedantic,
  F32FastF16 = 74,
  F32FastBf16,
  F32FastTf32,
  F32Emulated,
  F64Emulated,
};

/// What a cublasHandle_t points to.
struct BlasHandle {
  static constexpr std::uint64_t kMark = 0x5341'4c42'6d69'7377;

  std::uint64_t mark = kMark;
  Handle stream = 0;
  std::uint32_t pointer_mode = 0;
  std::uint32_t math_mode = 0;
  std::uint32_t atomics_mode = 0;
  std::uint32_t unused = 0;
};

/// Fails unless it has been created.
BlasHandle read_handle(Pointer<BlasHandle> handle);

/// Fails if it is negative, and refuses one that is too large for the kernels.
int checked_size(std::int64_t size);

/// Sets the product's precision and the width of its output. Refuses types that there are no kernels for.
void set_types(blas::Product& product, DataType a, DataType b, DataType output, ComputeType compute);
/// alpha or beta.
blas::Scalar read_scalar(const Call& call, Address address, bool is_on_gpu, DataType type);
DataType scale_type_of(ComputeType compute);

/// A column-major matrix of BLAS's as an operand of the kernels', if its columns `are_rows` of that, and otherwise if
/// its rows are.
blas::Matrix as_matrix(Address address, std::int64_t pitch, bool are_rows, std::int64_t batch_pitch = 0);

/// Memory on the GPU for a number on its way to the host.
Address result_place(Call& call, Handle stream);

/// Launches its kernels in a stream, or captures them. Any of its sizes may be 0.
void submit_product(Call& call, Handle stream, const blas::Product& product);
/// D = alpha * X + beta * C, for matrices of the sums' type.
void submit_sum(Call& call, Handle stream, blas::Product sum);

void add_blas_calls(CallTable& calls);
void add_lt_calls(CallTable& calls);

}  // namespace warpsim::cuda::cublas
