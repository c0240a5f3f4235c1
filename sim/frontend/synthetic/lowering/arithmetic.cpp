#include "frontend/synthetic/lowering/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr std::uint32_t kSignBit = 0x80000000;

std::vector<Value> in_common_type(Builder& builder, std::vector<Value> values) {
  const Type type = common_type(values);
  for (Value& value : values) value = convert(builder, value, type);
  return values;
}

// Reals. An instruction can negate its sources and take their magnitudes for nothing.

std::string_view sign_pattern(Type type) { return type == kFloat ? "FADD $0, %0, -RZ" : "DADD $0, %0, -RZ"; }

Words real_source(const Builder& builder, const Value& value) {
  const Op* made_by = builder.definition(value.words[0]);
  const bool is_sign_change =
      made_by != nullptr && made_by->pattern == sign_pattern(value.type) && made_by->results[0] == value.words;
  return is_sign_change ? made_by->sources[0] : value.words;
}

Value change_sign(Builder& builder, const Value& value, bool negate) {
  if (const auto number = known_real(value)) return real_constant(value.type, negate ? -*number : std::abs(*number));
  Words source = real_source(builder, value);
  source[0].absolute = source[0].absolute || !negate;
  source[0].negated = negate && !source[0].negated;
  return {value.type, builder.compute(sign_pattern(value.type), {value.type.words()}, {source})[0]};
}

std::optional<double> fold_reals(std::string_view name, const std::vector<Value>& values) {
  std::vector<double> numbers;
  for (const Value& value : values) {
    const auto number = known_real(value);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (name != "FMA") return name == "ADD" ? numbers[0] + numbers[1] : numbers[0] * numbers[1];
  if (values[0].type == kDouble) return std::fma(numbers[0], numbers[1], numbers[2]);
  return std::fma(static_cast<float>(numbers[0]), static_cast<float>(numbers[1]), static_cast<float>(numbers[2]));
}

/// `name` is ADD, MUL or FMA, and the values are of one type.
Value real_arithmetic(Builder& builder, std::string_view name, std::vector<Value> values) {
  const Type type = values[0].type;
  const std::string_view operands = name == "FMA" ? "$0, %0, %1, %2" : "$0, %0, %1";
  if (type.element == ElementType::F16) {
    Value result{type};
    for (int i = 0; i < type.words(); ++i) {
      Words sources;
      for (const Value& value : values) sources.push_back(value.words[i]);
      result.words.push_back(builder.compute(fmt::format("H{}2 {}", name, operands), sources));
    }
    return result;
  }
  if (type.is_vector()) {
    return for_components(builder, values,
                          [&](const auto& scalars) { return real_arithmetic(builder, name, scalars); });
  }
  if (type.element == ElementType::Bf16) {
    for (Value& value : values) value = convert(builder, value, kFloat);
    return convert(builder, real_arithmetic(builder, name, values), type);
  }
  if (const auto number = fold_reals(name, values)) return real_constant(type, *number);
  if (!values[0].words[0].is_register()) std::swap(values[0], values[1]);
  std::vector<Words> sources;
  sources.reserve(values.size());
  for (const Value& value : values) sources.push_back(real_source(builder, value));
  const std::string pattern = fmt::format("{}{} {}", type == kFloat ? 'F' : 'D', name, operands);
  return {type, builder.compute(pattern, {type.words()}, std::move(sources))[0]};
}

// 64-bit integers.

Words add_long(Builder& builder, Words a, Words b) {
  if (a[0].is_immediate()) std::swap(a, b);
  if (b[0].is(0)) return {a[0], add(builder, a[1], b[1])};
  const std::vector<Words> low =
      builder.compute("IADD3 $0, $1, %0, %1, RZ", {1, Builder::kPredicate}, {{a[0]}, {b[0]}});
  return {low[0][0], builder.compute("IADD3.X $0, %0, %1, RZ, %2, !PT", {a[1], b[1], low[1][0]})};
}

Words subtract_long(Builder& builder, const Words& a, const Value& b) {
  if (const auto number = known_integer(b)) {
    return add_long(builder, a,
                    integer_constant(kLong, static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(*number))).words);
  }
  const std::vector<Words> low = builder.compute("IADD3 $0, $1, %0, -%1, RZ", {1, Builder::kPredicate},
                                                 {{a[0]}, {builder.in_register(b.words[0])}});
  return {low[0][0],
          builder.compute("IADD3.X $0, %0, ~%1, RZ, %2, !PT", {a[1], builder.in_register(b.words[1]), low[1][0]})};
}

Words multiply_long(Builder& builder, Words a, Words b) {
  if (!a[0].is_register()) std::swap(a, b);
  const auto is_extended = [&](const Words& words) {
    return words[1] == shift_right(builder, words[0], Word::immediate(31), true);
  };
  if (is_extended(a) && is_extended(b)) return builder.compute("IMAD.WIDE $0, %0, %1, RZ", {2}, {{a[0]}, {b[0]}})[0];
  const Words low = builder.compute("IMAD.WIDE.U32 $0, %0, %1, RZ", {2}, {{a[0]}, {b[0]}})[0];
  const Word cross = add(builder, low[1], multiply(builder, a[0], b[1]));
  return {low[0], add(builder, cross, multiply(builder, a[1], b[0]))};
}

Words shift_long(Builder& builder, const Value& value, Word count, bool is_left) {
  const Word low = value.words[0];
  const Word high = value.words[1];
  const bool is_signed = value.type.is_signed();
  if (count.is_immediate() && count.addend >= 32) {
    const Word rest = Word::immediate(count.addend - 32);
    if (is_left) return {{}, shift_left(builder, low, rest)};
    return {shift_right(builder, high, rest, is_signed), shift_right(builder, high, Word::immediate(32), is_signed)};
  }
  if (is_left)
    return {shift_left(builder, low, count), builder.compute("SHF.L.U64.HI $0, %0, %1, %2", {low, count, high})};
  return {builder.compute(is_signed ? "SHF.R.S64 $0, %0, %1, %2" : "SHF.R.U64 $0, %0, %1, %2", {low, count, high}),
          shift_right(builder, high, count, is_signed)};
}

Value shift_integer(Builder& builder, const Value& operand, const Value& amount, bool is_left) {
  const Value value = in_common_type(builder, {operand})[0];
  const Word count = convert(builder, amount, kUnsigned).words[0];
  const auto number = known_integer(value);
  if (value.type.words() == 1) {
    const Word word = value.words[0];
    return {value.type,
            {is_left ? shift_left(builder, word, count) : shift_right(builder, word, count, value.type.is_signed())}};
  }
  if (!number || !count.is_immediate() || count.addend > 63)
    return {value.type, shift_long(builder, value, count, is_left)};
  const auto bits = static_cast<std::uint64_t>(*number);
  if (!is_left && value.type.is_signed()) return integer_constant(value.type, *number >> count.addend);
  return integer_constant(value.type, static_cast<std::int64_t>(is_left ? bits << count.addend : bits >> count.addend));
}

Words integer_arithmetic(Builder& builder, char operation, const Value& a, const Value& b) {
  if (const std::size_t which = std::string_view("&|^").find(operation); which != std::string_view::npos) {
    Words words = a.words;
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = bitwise(builder, static_cast<Bitwise>(which), words[i], b.words[i]);
    return words;
  }
  if (a.type.words() == 1) {
    if (operation == '*') return {multiply(builder, a.words[0], b.words[0])};
    return {operation == '+' ? add(builder, a.words[0], b.words[0]) : subtract(builder, a.words[0], b.words[0])};
  }
  const auto left = known_integer(a);
  const auto right = known_integer(b);
  if (left && right) {
    const auto x = static_cast<std::uint64_t>(*left);
    const auto y = static_cast<std::uint64_t>(*right);
    const std::uint64_t sum = operation == '+' ? x + y : x - y;
    return integer_constant(a.type, static_cast<std::int64_t>(operation == '*' ? x * y : sum)).words;
  }
  if (operation == '*') return multiply_long(builder, a.words, b.words);
  return operation == '+' ? add_long(builder, a.words, b.words) : subtract_long(builder, a.words, b);
}

Word compare_reals(Builder& builder, Comparison comparison, const Value& a, const Value& b) {
  if (a.type.bytes() == 2)
    return compare_reals(builder, comparison, convert(builder, a, kFloat), convert(builder, b, kFloat));
  const auto left = known_real(a);
  const auto right = known_real(b);
  if (left && right) return truth(holds(comparison, *left, *right));
  if (!a.words[0].is_register() && b.words[0].is_register()) return compare_reals(builder, mirrored(comparison), b, a);
  const std::string pattern = fmt::format("{}SETP.{}{}.AND $0, PT, %0, %1, PT", a.type == kFloat ? 'F' : 'D',
                                          comparison_name(comparison), comparison == Comparison::NotEqual ? "U" : "");
  return builder.compute(pattern, {Builder::kPredicate}, {real_source(builder, a), real_source(builder, b)})[0][0];
}

Word compare_longs(Builder& builder, Comparison comparison, const Value& a, const Value& b) {
  const auto left = known_integer(a);
  const auto right = known_integer(b);
  if (left && right) {
    return truth(a.type.is_signed()
                     ? holds(comparison, *left, *right)
                     : holds(comparison, static_cast<std::uint64_t>(*left), static_cast<std::uint64_t>(*right)));
  }
  const std::string_view name = comparison_name(comparison);
  const Word low = builder.compute(fmt::format("ISETP.{}.U32.AND $0, PT, %0, %1, PT", name), {a.words[0], b.words[0]},
                                   Builder::kPredicate);
  return builder.compute(
      fmt::format("ISETP.{}{}.AND.EX $0, PT, %0, %1, PT, %2", name, a.type.is_signed() ? "" : ".U32"),
      {a.words[1], b.words[1], low}, Builder::kPredicate);
}

std::optional<Value> divide_real_quickly(Builder& builder, const Value& a, const Value& b) {
  const auto dividend = known_real(a);
  const auto divisor = known_real(b);
  if (!divisor) return std::nullopt;
  if (dividend) return real_constant(a.type, *dividend / *divisor);
  int exponent = 0;
  if (std::abs(std::frexp(*divisor, &exponent)) != 0.5 || std::abs(exponent) > 100) return std::nullopt;
  return apply_operator(builder, "*", a, real_constant(a.type, 1 / *divisor));
}

}  // namespace

Value apply_operator(Builder& builder, std::string_view operation, const Value& a, const Value& b) {
  const Type type = common_type(std::vector{a, b});
  if (type.is_real()) {
    if (operation.find_first_of("+-*") != 0) {
      throw InputError(fmt::format("{} takes integers, not {}", operation, type_name(type)));
    }
    std::vector<Value> values = in_common_type(builder, {a, b});
    if (operation == "-") values[1] = negative(builder, values[1]);
    return real_arithmetic(builder, operation == "*" ? "MUL" : "ADD", std::move(values));
  }
  return for_components(builder, {a, b}, [&](const std::vector<Value>& scalars) -> Value {
    if (operation.size() == 2) return shift_integer(builder, scalars[0], scalars[1], operation == "<<");
    const std::vector<Value> values = in_common_type(builder, scalars);
    return {values[0].type, integer_arithmetic(builder, operation[0], values[0], values[1])};
  });
}

Value multiply_add(Builder& builder, const Value& a, const Value& b, const Value& c) {
  std::vector<Value> values = in_common_type(builder, {a, b, c});
  if (values[0].type.is_real()) return real_arithmetic(builder, "FMA", std::move(values));
  return apply_operator(builder, "+", apply_operator(builder, "*", values[0], values[1]), values[2]);
}

Value negative(Builder& builder, const Value& value) {
  expect_number(value);
  if (!value.type.is_real()) return apply_operator(builder, "-", zero_of(kInt), value);
  if (value.type.element_bytes() == 2) {
    Value result = value;
    for (Word& word : result.words)
      word = bitwise(builder, Bitwise::Xor, word, Word::immediate(kSignBit | kSignBit >> 16));
    return result;
  }
  Value result =
      for_components(builder, {value}, [&](const auto& scalars) { return change_sign(builder, scalars[0], true); });
  result.is_weak = value.is_weak;
  return result;
}

Value magnitude(Builder& builder, const Value& value) {
  Value x = in_common_type(builder, {value})[0];
  if (x.type.bytes() == 2) return {x.type, {bitwise(builder, Bitwise::And, x.words[0], Word::immediate(0x7fff))}};
  if (x.type.is_real()) return change_sign(builder, x, false);
  if (!x.type.is_signed() || builder.facts(x.words.back()).is_natural()) return x;
  if (x.type == kInt && !x.words[0].is_immediate()) return {kInt, {builder.compute("IABS $0, %0", x.words)}};
  return select_value(builder, compare_values(builder, Comparison::Less, x, zero_of(kInt)), negative(builder, x), x);
}

Value extreme(Builder& builder, const Value& a, const Value& b, bool is_least) {
  std::vector<Value> values = in_common_type(builder, {a, b});
  if (!values[0].words[0].is_register()) std::swap(values[0], values[1]);
  const Value& x = values[0];
  const Value& y = values[1];
  if (x.type.bytes() == 2) {
    return convert(builder, extreme(builder, convert(builder, x, kFloat), convert(builder, y, kFloat), is_least),
                   x.type);
  }
  if (x.type.words() == 2 || (x.words[0].is_immediate() && y.words[0].is_immediate())) {
    Word keeps_x = compare_values(builder, is_least ? Comparison::Less : Comparison::Greater, x, y);
    if (x.type.is_real()) keeps_x = either(builder, keeps_x, compare_values(builder, Comparison::NotEqual, y, y));
    return select_value(builder, keeps_x, x, y);
  }
  const std::string operands = fmt::format("$0, %0, %1, {}PT", is_least ? "" : "!");
  if (x.type == kFloat)
    return {kFloat, builder.compute("FMNMX " + operands, {1}, {real_source(builder, x), real_source(builder, y)})[0]};
  return {x.type,
          {builder.compute((x.type.is_signed() ? "IMNMX " : "IMNMX.U32 ") + operands, {x.words[0], y.words[0]})}};
}

Word compare_values(Builder& builder, Comparison comparison, const Value& a, const Value& b) {
  const std::vector<Value> values = in_common_type(builder, {a, b});
  const Type type = values[0].type;
  if (type.is_vector()) throw InputError("vectors are compared one component at a time");
  if (type.is_real()) return compare_reals(builder, comparison, values[0], values[1]);
  if (type.words() == 2) return compare_longs(builder, comparison, values[0], values[1]);
  return compare(builder, comparison, values[0].words[0], values[1].words[0], type.is_signed());
}

std::optional<Value> divide_quickly(Builder& builder, const Value& a, const Value& b, bool wants_remainder) {
  if (a.type.is_real()) return divide_real_quickly(builder, a, b);
  const auto divisor = known_integer(b);
  if (divisor == 0) throw InputError("division by zero");
  if (!divisor || *divisor < 0) return std::nullopt;
  const auto unit = static_cast<std::uint64_t>(*divisor);
  const bool is_natural = !a.type.is_signed() || builder.facts(a.words.back()).is_natural();
  if (is_natural && std::has_single_bit(unit)) {
    if (wants_remainder) return apply_operator(builder, "&", a, integer_constant(a.type, *divisor - 1));
    return apply_operator(builder, ">>", a, integer_constant(kInt, std::countr_zero(unit)));
  }
  if (const auto dividend = known_integer(a); dividend && (a.type.is_signed() || *dividend >= 0)) {
    return integer_constant(a.type, wants_remainder ? *dividend % *divisor : *dividend / *divisor);
  }
  if (a.type.words() == 2 || unit > INT32_MAX) return std::nullopt;
  const auto by = static_cast<std::uint32_t>(unit);
  const Word quotient = divide_by_constant(builder, a.words[0], by, a.type.is_signed());
  if (!wants_remainder) return Value{a.type, {quotient}};
  const Word remainder =
      builder.settled(add(builder, a.words[0], multiply(builder, quotient, Word::immediate(0 - by))));
  return Value{a.type, {is_natural ? builder.with_facts(remainder, {by - 1}) : remainder}};
}

Value select_value(Builder& builder, Word predicate, const Value& yes, const Value& no) {
  std::vector<Value> values = in_common_type(builder, {yes, no});
  Value& result = values[0];
  for (std::size_t i = 0; i < result.words.size(); ++i) {
    result.words[i] = select(builder, predicate, result.words[i], values[1].words[i]);
  }
  return result;
}

}  // namespace warpsim::synthetic
