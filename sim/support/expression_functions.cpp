#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "support/expression.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace number_functions {
namespace {

using Operands = std::span<const Number>;
/// Holds any sum or product of two 64-bit integers, so that overflow can be seen afterwards.
__extension__ using Wide = __int128;

Number checked(Wide value) {
  if (value < std::numeric_limits<std::int64_t>::min() || value > std::numeric_limits<std::int64_t>::max()) {
    throw InputError("the result overflows 64 bits");
  }
  return static_cast<std::int64_t>(value);
}

Number checked(double value) {
  if (!std::isfinite(value)) throw InputError("the result is not a finite number");
  return value;
}

Number checked(bool value) { return std::int64_t{value ? 1 : 0}; }

bool is_whole(Number number) { return std::holds_alternative<std::int64_t>(number); }

Wide whole(Number number) {
  if (const auto* value = std::get_if<std::int64_t>(&number)) return *value;
  const double real = to_real(number);
  if (real != std::trunc(real)) throw InputError(fmt::format("this needs whole numbers, but got {}", real));
  return std::get<std::int64_t>(checked(static_cast<Wide>(std::clamp(real, -0x1p64, 0x1p64))));
}

template <class Operator>
Number on_whole(Operands x) {
  return checked(Operator()(whole(x[0]), whole(x[1])));
}

template <class Operator>
Number on_any(Operands x) {
  return is_whole(x[0]) && is_whole(x[1]) ? on_whole<Operator>(x) : checked(Operator()(to_real(x[0]), to_real(x[1])));
}

template <NumberFunction Divide>
Number dividing(Operands x) {
  if (to_real(x[1]) == 0) throw InputError("division by zero");
  return Divide(x);
}

int shift_count(Number count) {
  if (whole(count) < 0 || whole(count) > 63) throw InputError("a shift must be by 0 to 63 bits");
  return static_cast<int>(whole(count));
}

Number negated(Operands x) { return is_whole(x[0]) ? checked(-whole(x[0])) : Number(-to_real(x[0])); }

template <class Order>
Number first_by(Operands x) {
  if (std::ranges::all_of(x, is_whole)) return std::ranges::min(x, Order(), whole);
  return to_real(std::ranges::min(x, Order(), to_real));
}

Number ceiling_quotient(Operands x) {
  const Wide value = whole(x[0]);
  const Wide unit = whole(x[1]);
  const bool rounded_down = value % unit != 0 && (value < 0) == (unit < 0);
  return checked(value / unit + (rounded_down ? 1 : 0));
}

Number next_multiple(Operands x) { return checked(whole(ceiling_quotient(x)) * whole(x[1])); }

/// Whole for a power of two, so that log2(block) can count steps.
Number binary_logarithm(Operands x) {
  if (is_whole(x[0]) && whole(x[0]) > 0) {
    const auto bits = static_cast<std::uint64_t>(whole(x[0]));
    if (std::has_single_bit(bits)) return std::int64_t{std::countr_zero(bits)};
  }
  return checked(std::log2(to_real(x[0])));
}

Number power(Operands x) {
  const double real = std::pow(to_real(x[0]), to_real(x[1]));
  if (!std::ranges::all_of(x, is_whole) || whole(x[1]) < 0) return checked(real);
  if (std::abs(real) <= 1) return static_cast<std::int64_t>(real);
  Number result = std::int64_t{1};
  for (Wide i = 0; i < whole(x[1]); ++i) result = checked(whole(result) * whole(x[0]));
  return result;
}

template <double (*Function)(double)>
Number on_real(Operands x) {
  return checked(Function(to_real(x[0])));
}

template <double (*Round)(double)>
Number rounding(Operands x) {
  return is_whole(x[0]) ? x[0] : checked(whole(Round(to_real(x[0]))));
}

struct Entry {
  std::string_view name;
  std::size_t operands;
  NumberFunction apply;
  bool takes_more = false;
};

constexpr auto kOperators = std::to_array<Entry>({
    {"-", 1, negated},
    {"!", 1, [](Operands x) { return checked(to_real(x[0]) == 0); }},
    {"~", 1, [](Operands x) { return checked(~whole(x[0])); }},
    {"+", 2, on_any<std::plus<>>},
    {"-", 2, on_any<std::minus<>>},
    {"*", 2, on_any<std::multiplies<>>},
    {"/", 2, dividing<on_any<std::divides<>>>},
    {"%", 2, dividing<on_whole<std::modulus<>>>},
    {"&", 2, on_whole<std::bit_and<>>},
    {"|", 2, on_whole<std::bit_or<>>},
    {"^", 2, on_whole<std::bit_xor<>>},
    {"<<", 2, [](Operands x) { return checked(whole(x[0]) << shift_count(x[1])); }},
    {">>", 2, [](Operands x) { return checked(whole(x[0]) >> shift_count(x[1])); }},
    {"==", 2, on_any<std::equal_to<>>},
    {"!=", 2, on_any<std::not_equal_to<>>},
    {"<", 2, on_any<std::less<>>},
    {"<=", 2, on_any<std::less_equal<>>},
    {">", 2, on_any<std::greater<>>},
    {">=", 2, on_any<std::greater_equal<>>},
    {"&&", 2, [](Operands x) { return checked(to_real(x[0]) != 0 && to_real(x[1]) != 0); }},
    {"||", 2, [](Operands x) { return checked(to_real(x[0]) != 0 || to_real(x[1]) != 0); }},
});

constexpr auto kFunctions = std::to_array<Entry>({
    {"min", 2, first_by<std::less<>>, true},
    {"max", 2, first_by<std::greater<>>, true},
    {"ceil_div", 2, dividing<ceiling_quotient>},
    {"round_up", 2, dividing<next_multiple>},
    {"abs", 1, [](Operands x) { return to_real(x[0]) < 0 ? negated(x) : x[0]; }},
    {"pow", 2, power},
    {"log2", 1, binary_logarithm},
    {"sqrt", 1, on_real<std::sqrt>},
    {"exp", 1, on_real<std::exp>},
    {"log", 1, on_real<std::log>},
    {"sin", 1, on_real<std::sin>},
    {"cos", 1, on_real<std::cos>},
    {"tanh", 1, on_real<std::tanh>},
    {"floor", 1, rounding<std::floor>},
    {"ceil", 1, rounding<std::ceil>},
    {"round", 1, rounding<std::round>},
    {"int", 1, rounding<std::trunc>},
    {"double", 1, [](Operands x) { return Number(to_real(x[0])); }},
});

}  // namespace
}  // namespace number_functions

NumberFunction find_function(const Expression& node) {
  using number_functions::Entry;
  const bool is_call = node.kind == Expression::Kind::Call;
  const std::size_t given = node.operands.size();
  std::vector<std::string> names;
  std::string cause = fmt::format("{} has no meaning here", in_quotes(node.text));
  for (const Entry& entry :
       is_call ? std::span<const Entry>(number_functions::kFunctions) : number_functions::kOperators) {
    names.emplace_back(entry.name);
    if (entry.name != node.text) continue;
    if (given == entry.operands || (given > entry.operands && entry.takes_more)) return entry.apply;
    if (is_call) {
      cause = fmt::format("'{}' takes {}{}, but got {}", node.text, entry.takes_more ? "at least " : "",
                          entry.operands == 1 ? "1 argument" : "2 arguments", given);
    }
  }
  if (is_call && std::ranges::find(names, node.text) == names.end()) {
    cause = fmt::format("unknown function {}{}", in_quotes(node.text), did_you_mean(node.text, names));
  }
  throw InputError(fmt::format("column {}: {}", node.column, cause));
}

}  // namespace warpsim
