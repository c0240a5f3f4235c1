#include "exec/floating/special_functions.hpp"

#include "exec/floating/float_format.hpp"
#include "exec/floating/floating_semantics.hpp"
#include "exec/floating/modifiers.hpp"
#include "exec/lanewise.hpp"

namespace warpsim::exec {
namespace {

using SpecialFunction = std::uint32_t (*)(std::uint32_t);

/// The operand is a float, or the upper word of a double.
template <SpecialFunction Function, class Real = float>
Operation special_function_of_word(Binder& in) {
  const auto d = in.destination<std::uint32_t>();
  const bool is_whole_double = std::is_same_v<Real, double> && in.next_is(OperandKind::Immediate);
  const auto a = is_whole_double ? Source<std::uint32_t>{in.source<double>().high} : take_narrow_float(in, 32).word;
  return lanewise_or_once(d, [](std::uint32_t x) { return Function(x); }, a);
}

/// The fp32 result, truncated; but what is too large for fp16 becomes infinite.
Operation special_function_of_half(Binder& in, bool is_bfloat) {
  const SpecialFunction function =
      in.require_one_of({"EX2", "TANH"}) == 0 ? special::exponential : special::hyperbolic_tangent;
  const auto d = in.destination<std::uint32_t>();
  const NarrowSource a = take_narrow_float(in, 16);
  const auto compute = [=, shift = a.shift](std::uint32_t x) -> std::uint32_t {
    if (is_bfloat) return function(x >> shift << 16) >> 16;
    const float result = as_float(function(bits_of(Half::widen(x >> shift))));
    return result < 0x1p16F ? static_cast<std::uint32_t>(kF16.encode(result, Rounding::TowardZero))
                            : Half::narrow(result);
  };
  return each_lane(d, compute, a.word);
}

}  // namespace

Operation bind_special_function(Binder& in) {
  using namespace special;
  if (const std::optional<int> type = in.take_one_of({"F16", "BF16"})) return special_function_of_half(in, type == 1);
  constexpr std::array kBindings{special_function_of_word<reciprocal>,
                                 special_function_of_word<reciprocal_root>,
                                 special_function_of_word<root>,
                                 special_function_of_word<exponential>,
                                 special_function_of_word<logarithm>,
                                 special_function_of_word<sine>,
                                 special_function_of_word<cosine>,
                                 special_function_of_word<hyperbolic_tangent>,
                                 special_function_of_word<double_seed<false>, double>,
                                 special_function_of_word<double_seed<true>, double>};
  return kBindings[in.require_one_of({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH", "RCP64H", "RSQ64H"})](
      in);
}

}  // namespace warpsim::exec
