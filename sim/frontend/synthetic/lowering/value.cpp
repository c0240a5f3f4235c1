#include "frontend/synthetic/lowering/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "frontend/synthetic/code/integers.hpp"
#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr std::uint32_t kHighHalf = 0x3232;
constexpr std::string_view kToHalf = "F2FP.PACK_AB $0, RZ, %0";

Words words_of(std::uint64_t bits, int count) {
  Words words{Word::immediate(static_cast<std::uint32_t>(bits)),
              Word::immediate(static_cast<std::uint32_t>(bits >> 32))};
  words.resize(count);
  return words;
}

std::optional<std::uint64_t> known_bits(const Value& value) {
  if (value.pointer || value.type.is_vector() || !std::ranges::all_of(value.words, &Word::is_immediate)) return {};
  return value.words[0].addend | (value.words.size() > 1 ? std::uint64_t{value.words[1].addend} << 32 : 0);
}

/// The narrow integer that starts at this byte of a word.
Word extract_integer(Builder& builder, Word word, std::uint32_t byte, Type type) {
  const bool is_byte = type.bytes() == 1;
  const std::uint32_t fill = type.is_signed() ? 8 + byte + (is_byte ? 0 : 1) : 4;
  const Word result = permute(builder, word, byte | (is_byte ? fill : byte + 1) << 4 | fill << 8 | fill << 12);
  return type.is_signed() ? result : builder.with_facts(result, {is_byte ? 0xffU : 0xffffU});
}

/// As conversions spell it; they leave out the 32-bit signed integer and the single.
std::string conversion_suffix(Type type) {
  if (type.is_real()) return type == kDouble ? ".F64" : "";
  if (type.bytes() == 8) return type.is_signed() ? ".S64" : ".U64";
  return type == kUnsigned ? ".U32" : "";
}

Words integer_to_integer(Builder& builder, const Value& value, Type type) {
  const Word low = value.words[0];
  if (type.bytes() == 8) {
    if (value.type.bytes() == 8) return value.words;
    return {low, value.type.is_signed() ? shift_right(builder, low, Word::immediate(31), true) : Word{}};
  }
  const int value_bits = 8 * type.bytes() - (type.is_signed() ? 1 : 0);
  const bool fits = type.bytes() == 4 || builder.facts(low).maximum <= low_bits(value_bits);
  return {fits ? low : extract_integer(builder, low, 0, type)};
}

Words integer_to_real(Builder& builder, const Value& value, Type type) {
  if (const auto number = known_integer(value); number && (value.type != kUnsignedLong || *number >= 0)) {
    return real_constant(type, type == kFloat ? static_cast<float>(*number) : static_cast<double>(*number)).words;
  }
  const std::string pattern = fmt::format("I2F{}{} $0, %0", conversion_suffix(type), conversion_suffix(value.type));
  return builder.compute(pattern, {type.words()}, {value.words})[0];
}

Words real_to_integer(Builder& builder, const Value& value, Type type) {
  if (const auto number = known_real(value);
      number && *number > (type.is_signed() ? INT32_MIN : -1) && *number < INT32_MAX) {
    return integer_constant(type, static_cast<std::int64_t>(*number)).words;
  }
  const bool is_short = type.bytes() == 4 && value.type == kFloat;
  const std::string pattern = fmt::format("F2I{}{}.TRUNC{} $0, %0", conversion_suffix(type),
                                          conversion_suffix(value.type), is_short ? ".NTZ" : "");
  return builder.compute(pattern, {type.words()}, {value.words})[0];
}

Word half_to_single(Builder& builder, Word word, ElementType element) {
  const Op* made_by = builder.definition(word);
  const bool is_high = made_by != nullptr && made_by->mnemonic() == "PRMT" && made_by->sources[2][0].is(kHighHalf);
  if (is_high) word = made_by->sources[0][0];
  if (element == ElementType::Bf16) return permute(builder, word, is_high ? 0x3244 : 0x1044);
  return builder.compute(is_high ? "HADD2.F32 $0, -RZ, %0.H1_H1" : "HADD2.F32 $0, -RZ, %0.H0_H0", {word});
}

bool is_half(Type type) { return type.is_real() && type.bytes() == 2; }

Words convert_scalar(Builder& builder, const Value& value, Type type) {
  const Type from = value.type;
  if (type.is_bool || builder.is_predicate(value.words[0])) {
    const Word bit = select(builder, truth_of(builder, value), Word::immediate(1), {});
    return type.is_bool ? Words{bit} : convert_scalar(builder, {kInt, {bit}}, type);
  }
  if (from == type) return value.words;
  if (is_half(from))
    return convert_scalar(builder, {kFloat, {half_to_single(builder, value.words[0], from.element)}}, type);
  if (is_half(type)) {
    const Word single = convert_scalar(builder, value, kFloat)[0];
    if (single.is(0)) return {single};
    return {builder.compute(type.element == ElementType::F16 ? kToHalf : "F2FP.BF16.PACK_AB $0, RZ, %0", {single})};
  }
  if (!from.is_real())
    return type.is_real() ? integer_to_real(builder, value, type) : integer_to_integer(builder, value, type);
  if (!type.is_real()) {
    if (type.bytes() >= 4) return real_to_integer(builder, value, type);
    return integer_to_integer(builder, {kInt, real_to_integer(builder, value, kInt)}, type);
  }
  if (const auto number = known_real(value)) return real_constant(type, *number).words;
  return builder.compute(type == kDouble ? "F2F.F64.F32 $0, %0" : "F2F.F32.F64 $0, %0", {type.words()},
                         {value.words})[0];
}

/// Two halves that were both just rounded from singles, which one instruction can do.
std::optional<Word> rounded_pair(Builder& builder, Word low, Word high) {
  const Op* first = builder.definition(low);
  const Op* second = builder.definition(high);
  if (first == nullptr || second == nullptr || first->pattern != kToHalf || second->pattern != kToHalf) return {};
  return builder.compute("F2FP.PACK_AB $0, %1, %0", {first->sources[0][0], second->sources[0][0]});
}

int common_count(std::span<const Value> values) {
  int count = 1;
  for (const Value& value : values) {
    expect_number(value);
    if (count > 1 && value.type.is_vector() && value.type.count != count) {
      throw InputError(fmt::format("vectors of {} and {} components do not mix", count, value.type.count));
    }
    count = std::max(count, value.type.count);
  }
  return count;
}

}  // namespace

Value integer_constant(Type type, std::int64_t number) {
  return {type, words_of(static_cast<std::uint64_t>(number), type.words())};
}

Value real_constant(Type type, double number) {
  const std::uint64_t bits =
      type == kFloat ? std::bit_cast<std::uint32_t>(static_cast<float>(number)) : std::bit_cast<std::uint64_t>(number);
  return {type, words_of(bits, type.words())};
}

Value zero_of(Type type) { return {type, Words(type.words())}; }

std::optional<std::int64_t> known_integer(const Value& value) {
  const auto bits = known_bits(value);
  if (!bits || value.type.is_real()) return std::nullopt;
  if (value.type.is_signed() && value.type.words() == 1) return static_cast<std::int32_t>(*bits);
  return static_cast<std::int64_t>(*bits);
}

std::optional<double> known_real(const Value& value) {
  const auto bits = known_bits(value);
  if (bits && value.type == kFloat) return std::bit_cast<float>(static_cast<std::uint32_t>(*bits));
  if (bits && value.type == kDouble) return std::bit_cast<double>(*bits);
  return std::nullopt;
}

void expect_number(const Value& value) {
  if (value.pointer)
    throw InputError(fmt::format("'{0}' is an array; take an element, as in {0}[i]", value.pointer->name));
}

Type common_type(std::span<const Value> values) {
  Type integer = kInt;
  std::optional<ElementType> real;
  const auto rank = [](Type type) { return 2 * type.bytes() + (type.is_signed() ? 0 : 1); };
  for (const Value& value : values) {
    const Type type = value.type.scalar();
    if (!type.is_real()) {
      if (rank(type) > rank(integer)) integer = type;
    } else if (!value.is_weak) {
      real = !real || *real == type.element ? type.element : std::max({*real, type.element, ElementType::F32});
    }
  }
  const bool any_weak = std::ranges::any_of(values, &Value::is_weak);
  return {real.value_or(any_weak ? ElementType::F32 : integer.element), common_count(values)};
}

Value convert(Builder& builder, const Value& value, Type type) {
  expect_number(value);
  if (value.type.is_vector() && value.type.count != type.count) {
    throw InputError(fmt::format("cannot convert {} to {}", type_name(value.type), type_name(type)));
  }
  if (!type.is_vector()) return {type, convert_scalar(builder, value, type)};
  if (value.type == type) return value;
  std::vector<Value> scalars;
  scalars.reserve(type.count);
  for (int i = 0; i < type.count; ++i) scalars.push_back(convert(builder, component(builder, value, i), type.scalar()));
  return vector_of(builder, scalars);
}

Word truth_of(Builder& builder, const Value& value) {
  expect_number(value);
  if (builder.is_predicate(value.words[0])) return value.words[0];
  return compare_values(builder, Comparison::NotEqual, value, zero_of(kInt));
}

Value component(Builder& builder, const Value& vector, int index) {
  if (!vector.type.is_vector()) return vector;
  const Type type = vector.type.scalar();
  const int start = index * type.bytes();
  const auto first = vector.words.begin() + start / 4;
  if (type.bytes() >= 4) return {type, {first, first + type.words()}};
  if (!type.is_real()) return {type, {extract_integer(builder, *first, start % 4, type)}};
  return {type, {start % 4 == 0 ? *first : permute(builder, *first, kHighHalf)}};
}

Value with_component(Builder& builder, Value vector, int index, const Value& scalar) {
  const int bytes = vector.type.element_bytes();
  const auto first = vector.words.begin() + index * bytes / 4;
  if (bytes >= 4) {
    std::ranges::copy(scalar.words, first);
    return vector;
  }
  const int shift = index * bytes % 4 * 4;
  const std::uint32_t selector =
      bytes == 1 ? (0x3210U & ~(0xfU << shift)) | 0x4U << shift : (0x3210U & ~(0xffU << shift)) | 0x54U << shift;
  *first = permute(builder, *first, selector, scalar.words[0]);
  return vector;
}

Value vector_of(Builder& builder, const std::vector<Value>& scalars) {
  Value vector = zero_of({scalars[0].type.element, static_cast<int>(scalars.size())});
  for (int i = 0; i < vector.type.count; ++i) {
    const int start = i * vector.type.element_bytes();
    Word& word = vector.words[start / 4];
    const bool is_high_half = vector.type.element == ElementType::F16 && start % 4 != 0;
    if (vector.type.element_bytes() < 4 && start % 4 == 0) {
      word = scalars[i].words[0];
    } else if (const auto pair = is_high_half ? rounded_pair(builder, word, scalars[i].words[0]) : std::nullopt) {
      word = *pair;
    } else {
      vector = with_component(builder, vector, i, scalars[i]);
    }
  }
  return vector;
}

Value for_components(Builder& builder, const std::vector<Value>& values,
                     const std::function<Value(const std::vector<Value>&)>& function) {
  const int count = common_count(values);
  if (count == 1) return function(values);
  std::vector<Value> results;
  for (int i = 0; i < count; ++i) {
    std::vector<Value> scalars;
    scalars.reserve(values.size());
    for (const Value& value : values) scalars.push_back(component(builder, value, i));
    const Value result = function(scalars);
    results.push_back(convert(builder, result, result.type));
  }
  return vector_of(builder, results);
}

}  // namespace warpsim::synthetic
