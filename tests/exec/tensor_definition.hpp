#pragma once

#include <cstdint>
#include <span>

#include "exec/floating/float_format.hpp"
#include "isa/matrix_form.hpp"

// One result of a matrix multiply-add, as docs/numerics.md defines it, with no thought for speed.
namespace warpsim::test {

/// The bits of an element of A, and of the element of B that it multiplies.
struct FactorPair {
  std::uint32_t a;
  std::uint32_t b;
};

/// Of a floating-point type. A tf32 lies in the high bits of its word.
exec::FloatFormat format_of(MatrixType type);

/// wgmma's floating-point sum.
std::uint32_t aligned_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend);
/// mma.sync's: fp32 multiply-adds in the order of k, and then C.
std::uint32_t chained_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend);
std::uint32_t integer_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend,
                          bool saturates);

}  // namespace warpsim::test
