#include "exec/memory/atomic_updates.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "exec/floating/double_nan.hpp"

namespace warpsim::exec {
namespace {

template <class T, class Function>
T applied(T old, T operand) {
  return Function{}(old, operand);
}

template <class T>
T smaller(T old, T operand) {
  return std::min(old, operand);
}

template <class T>
T larger(T old, T operand) {
  return std::max(old, operand);
}

std::uint32_t incremented(std::uint32_t old, std::uint32_t limit) { return old >= limit ? 0 : old + 1; }
std::uint32_t decremented(std::uint32_t old, std::uint32_t limit) { return old == 0 || old > limit ? limit : old - 1; }

float without_subnormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

float float_sum(float old, float operand) {
  const float sum = old + operand;
  return std::isnan(sum) ? std::bit_cast<float>(static_cast<std::uint32_t>(kF32.canonical_nan())) : sum;
}

float flushed_float_sum(float old, float operand) {
  return without_subnormal(float_sum(without_subnormal(old), without_subnormal(operand)));
}

/// A NaN passes as it is, even a signalling one.
double double_sum(double old, double operand) {
  if (std::isnan(operand)) return operand;
  return std::isnan(old) ? old : with_nan_from(old + operand);
}

template <const FloatFormat& Format, AtomicKind Kind>
std::uint16_t combined_halves(std::uint16_t old, std::uint16_t operand) {
  const double a = Format.decode(old);
  const double b = Format.decode(operand);
  const double result = Kind == AtomicKind::Add ? a + b : Kind == AtomicKind::Min ? std::fmin(a, b) : std::fmax(a, b);
  return static_cast<std::uint16_t>(std::isnan(result) ? Format.canonical_nan()
                                                       : Format.encode(result, Rounding::Nearest));
}

template <class T, std::size_t Count = 1>
Update integer_update(AtomicKind kind) {
  using Bits = std::make_unsigned_t<T>;
  constexpr std::array<Update, 6> kUpdates{combine_update<Bits, applied<Bits, std::plus<>>, Count>,
                                           combine_update<T, smaller<T>, Count>,
                                           combine_update<T, larger<T>, Count>,
                                           combine_update<Bits, applied<Bits, std::bit_and<>>, Count>,
                                           combine_update<Bits, applied<Bits, std::bit_or<>>, Count>,
                                           combine_update<Bits, applied<Bits, std::bit_xor<>>, Count>};
  if (kind < AtomicKind::Increment) return kUpdates[static_cast<int>(kind)];
  if (sizeof(T) != 4) return nullptr;
  return kind == AtomicKind::Increment ? combine_update<std::uint32_t, incremented, Count>
                                       : combine_update<std::uint32_t, decremented, Count>;
}

template <const FloatFormat& Format, std::size_t Count>
Update half_update(AtomicKind kind) {
  if (kind == AtomicKind::Add) return combine_update<std::uint16_t, combined_halves<Format, AtomicKind::Add>, Count>;
  if (kind == AtomicKind::Min) return combine_update<std::uint16_t, combined_halves<Format, AtomicKind::Min>, Count>;
  if (kind == AtomicKind::Max) return combine_update<std::uint16_t, combined_halves<Format, AtomicKind::Max>, Count>;
  return nullptr;
}

template <Update Sum>
Update only_sum(AtomicKind kind) {
  return kind == AtomicKind::Add ? Sum : nullptr;
}

struct AtomicType {
  std::string_view modifier;
  Update (*update)(AtomicKind);
  bool rounds = true;
};

constexpr std::array kAtomicTypes{
    AtomicType{"S32", integer_update<std::int32_t>, false},
    AtomicType{"64", integer_update<std::uint64_t>, false},
    AtomicType{"S64", integer_update<std::int64_t>, false},
    AtomicType{"F32", only_sum<combine_update<float, flushed_float_sum>>},
    AtomicType{"F32x2", only_sum<combine_update<float, flushed_float_sum, 2>>},
    AtomicType{"F32x4", only_sum<combine_update<float, flushed_float_sum, 4>>},
    AtomicType{"F64", only_sum<combine_update<double, double_sum>>},
    AtomicType{"F16x2", half_update<kF16, 2>},
    AtomicType{"F16x4", half_update<kF16, 4>},
    AtomicType{"F16x8", half_update<kF16, 8>},
    AtomicType{"BF16x2", half_update<kBf16, 2>},
    AtomicType{"BF16x4", half_update<kBf16, 4>},
    AtomicType{"BF16x8", half_update<kBf16, 8>},
};

Update existing(Update update) {
  if (update == nullptr) Binder::refuse("this atomic operation does not exist for this type");
  return update;
}

}  // namespace

AtomicKind bind_atomic_kind(Binder& in) {
  return static_cast<AtomicKind>(in.require_one_of({"ADD", "MIN", "MAX", "AND", "OR", "XOR", "INC", "DEC"}));
}

Update bind_combination(Binder& in) {
  const AtomicKind kind = bind_atomic_kind(in);
  for (const AtomicType& type : kAtomicTypes) {
    if (!in.take(type.modifier)) continue;
    if (type.rounds) in.take("RN");
    if (type.modifier.starts_with("F32")) in.take("FTZ");
    return existing(type.update(kind));
  }
  return integer_update<std::uint32_t>(kind);
}

Update bind_chunk_reduction(Binder& in) {
  constexpr std::array kTypes{TensorType::U32, TensorType::S32,  TensorType::U64, TensorType::S64,
                              TensorType::F16, TensorType::Bf16, TensorType::F32, TensorType::F64};
  const AtomicKind kind = bind_atomic_kind(in);
  const TensorType type = kTypes[in.take_one_of({"U32", "S32", "U64", "S64", "F16", "BF16", "F32", "F64"}).value_or(0)];
  if (type >= TensorType::F16) in.take("RN");
  return existing(chunk_reduction(kind, type == TensorType::F32 && in.take("FTZ") ? TensorType::F32Ftz : type));
}

Update chunk_reduction(AtomicKind kind, TensorType type) {
  // clang-format off
  switch (type) {
    case TensorType::U32: return integer_update<std::uint32_t, 4>(kind);
    case TensorType::S32: return integer_update<std::int32_t, 4>(kind);
    case TensorType::U64: return integer_update<std::uint64_t, 2>(kind);
    case TensorType::S64: return integer_update<std::int64_t, 2>(kind);
    case TensorType::F16: return half_update<kF16, 8>(kind);
    case TensorType::Bf16: return half_update<kBf16, 8>(kind);
    case TensorType::F32: case TensorType::Tf32: return only_sum<combine_update<float, float_sum, 4>>(kind);
    case TensorType::F32Ftz: case TensorType::Tf32Ftz: return only_sum<combine_update<float, flushed_float_sum, 4>>(kind);
    case TensorType::F64: return only_sum<combine_update<double, double_sum, 2>>(kind);
    default: return nullptr;
  }
  // clang-format on
}

Update word_sum() { return integer_update<std::uint32_t>(AtomicKind::Add); }

}  // namespace warpsim::exec
