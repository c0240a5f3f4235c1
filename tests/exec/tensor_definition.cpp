#include "exec/tensor_definition.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace warpsim::test {
namespace {

double element_value(MatrixType type, std::uint32_t bits) {
  if (type == MatrixType::S8) return static_cast<std::int8_t>(bits);
  if (type == MatrixType::U8) return bits;
  return format_of(type).decode(type == MatrixType::Tf32 ? bits >> 13 : bits);
}

/// A subnormal number has that of the least normal one.
int element_exponent(MatrixType type, std::uint32_t bits) {
  return std::max(std::ilogb(element_value(type, bits)), 2 - (1 << (format_of(type).exponent_bits - 1)));
}

std::uint32_t rounded_to(MatrixType type, double value, exec::Rounding rounding) {
  const exec::FloatFormat format = format_of(type);
  return static_cast<std::uint32_t>(std::isnan(value) ? format.canonical_nan() : format.encode(value, rounding));
}

}  // namespace

exec::FloatFormat format_of(MatrixType type) {
  using enum MatrixType;
  if (type == F16) return exec::kF16;
  if (type == Bf16) return exec::kBf16;
  if (type == Tf32) return exec::kTf32;
  if (type == E4M3) return exec::kE4M3;
  return type == E5M2 ? exec::kE5M2 : exec::kF32;
}

std::uint32_t aligned_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend) {
  const bool is_half = form.sum == MatrixType::F16;
  const int fraction_bits = kMatrixTypeBits[form.a] == 8 ? 13 : 25;

  std::vector<double> terms{element_value(form.sum, addend)};
  int alignment = is_half ? -21 : -133;
  if (std::isnormal(terms.back())) alignment = std::max(alignment, element_exponent(form.sum, addend));
  for (const auto& [a, b] : factors) {
    if (std::isnormal(terms.emplace_back(element_value(form.a, a) * element_value(form.b, b))))
      alignment = std::max(alignment, element_exponent(form.a, a) + element_exponent(form.b, b));
  }

  const double unit = std::ldexp(1.0, alignment - fraction_bits);
  double sum = 0;
  for (const double term : terms) sum += std::trunc(term / unit) * unit;

  if (!is_half && std::abs(sum) >= 0x1p128) sum *= INFINITY;
  std::uint32_t bits = rounded_to(form.sum, sum, is_half ? exec::Rounding::Nearest : exec::Rounding::TowardZero);
  if (!is_half && fraction_bits == 13 && !std::isnan(sum)) bits = bits >> 10 << 10;
  return element_value(form.sum, bits) == 0 ? 0 : bits;
}

std::uint32_t chained_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend) {
  const auto as_float = [](MatrixType type, std::uint32_t bits) {
    return static_cast<float>(element_value(type, bits));
  };
  float sum = 0;
  for (const auto& [a, b] : factors) sum = std::fma(as_float(form.a, a), as_float(form.b, b), sum);
  return rounded_to(form.sum, sum + as_float(form.sum, addend), exec::Rounding::Nearest);
}

std::uint32_t integer_sum(const MatrixForm& form, std::span<const FactorPair> factors, std::uint32_t addend,
                          bool saturates) {
  std::int64_t sum = static_cast<std::int32_t>(addend);
  for (const auto& [a, b] : factors) sum += std::llround(element_value(form.a, a) * element_value(form.b, b));
  return static_cast<std::uint32_t>(saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
}

}  // namespace warpsim::test
