#include "frontend/synthetic/lowering/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numbers>

#include "frontend/synthetic/lowering/memory.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

struct Primitive {
  std::string_view name;
  Type result;
  Type argument;
  /// Empty where the bits stay as they are.
  std::string_view pattern{};
  double (*fold)(double) = nullptr;
};

constexpr double kTurn = 2 * std::numbers::pi;

constexpr auto kPrimitives = std::to_array<Primitive>({
    {"__frcp", kFloat, kFloat, "MUFU.RCP $0, %0", [](double x) { return 1 / x; }},
    {"rsqrtf", kFloat, kFloat, "MUFU.RSQ $0, %0", [](double x) { return 1 / std::sqrt(x); }},
    {"exp2f", kFloat, kFloat, "MUFU.EX2 $0, %0", [](double x) { return std::exp2(x); }},
    {"log2f", kFloat, kFloat, "MUFU.LG2 $0, %0", [](double x) { return std::log2(x); }},
    {"__sin_turns", kFloat, kFloat, "MUFU.SIN $0, %0", [](double x) { return std::sin(x * kTurn); }},
    {"__cos_turns", kFloat, kFloat, "MUFU.COS $0, %0", [](double x) { return std::cos(x * kTurn); }},
    {"__drcp", kDouble, kDouble, "MUFU.RCP64H $0, %0"},
    {"__drsqrt", kDouble, kDouble, "MUFU.RSQ64H $0, %0"},
    {"__uint2float_ru", kFloat, kUnsigned, "I2F.U32.RP $0, %0"},
    {"__popc", kInt, kUnsigned, "POPC $0, %0"},
    {"__highest_bit", kInt, kUnsigned, "FLO.U32 $0, %0"},
    {"__float_as_int", kInt, kFloat},
    {"__float_as_uint", kUnsigned, kFloat},
    {"__int_as_float", kFloat, kInt},
    {"__uint_as_float", kFloat, kUnsigned},
    {"__double_as_longlong", kLong, kDouble},
    {"__longlong_as_double", kDouble, kLong},
    {"__float2half", {ElementType::F16}, {ElementType::F16}},
    {"__half2float", kFloat, kFloat},
});

Value cast_pointer(std::string_view name, Value value) {
  Pointer pointer = pointer_of(value);
  for (const std::string_view qualifier : {"const ", "volatile "}) {
    if (!name.starts_with(qualifier)) continue;
    name.remove_prefix(qualifier.size());
    (qualifier == "const " ? pointer.is_const : pointer.is_volatile) = true;
  }
  const auto type = find_type(name);
  if (!type) throw InputError("unknown type " + in_quotes(name) + did_you_mean(name, common_type_names()));
  pointer.extents = {0};
  return {*type, std::move(value.words), false, std::move(pointer)};
}

}  // namespace

void expect_arguments(std::string_view name, std::size_t given, std::size_t least, std::size_t most) {
  if (given >= least && given <= most) return;
  throw InputError(fmt::format("{} takes {}{} argument{}, not {}", name, least,
                               most > least ? fmt::format(" or {}", most) : "", most == 1 ? "" : "s", given));
}

std::optional<Value> call_cast(Builder& builder, std::string_view name, const std::vector<Value>& arguments) {
  if (name.ends_with('*')) return cast_pointer(name.substr(0, name.size() - 1), arguments[0]);
  const auto type = find_type(name.starts_with("make_") ? name.substr(5) : name);
  if (!type) return std::nullopt;
  if (arguments.size() == 1) return convert(builder, arguments[0], *type);
  expect_arguments(name, arguments.size(), type->count, type->count);
  std::vector<Value> scalars;
  scalars.reserve(arguments.size());
  for (const Value& argument : arguments) scalars.push_back(convert(builder, argument, type->scalar()));
  return vector_of(builder, scalars);
}

std::optional<Value> call_primitive(Builder& builder, std::string_view name, const std::vector<Value>& arguments) {
  const auto* primitive = std::ranges::find(kPrimitives, name, &Primitive::name);
  if (primitive == kPrimitives.end()) return std::nullopt;
  expect_arguments(name, arguments.size(), 1, 1);
  const Value argument = convert(builder, arguments[0], primitive->argument);
  if (primitive->pattern.empty()) return Value{primitive->result, argument.words};
  if (const auto number = known_real(argument); number && primitive->fold != nullptr) {
    return real_constant(primitive->result, primitive->fold(*number));
  }
  // The estimates for doubles read and give only the high word.
  Value result = zero_of(primitive->result);
  result.words.back() = builder.compute(primitive->pattern, {argument.words.back()});
  return result;
}

Value round_to_whole(Builder& builder, std::string_view name, const Value& value) {
  const Type type = value.type == kDouble ? kDouble : kFloat;
  const Value real = convert(builder, value, type);
  if (const auto number = known_real(real)) {
    if (name == "floor" || name == "ceil")
      return real_constant(type, name == "floor" ? std::floor(*number) : std::ceil(*number));
    return real_constant(type, name == "trunc" ? std::trunc(*number) : std::nearbyint(*number));
  }
  std::string mode = name == "rint" ? "" : fmt::format(".{}", name);
  std::ranges::transform(mode, mode.begin(), [](char letter) { return static_cast<char>(std::toupper(letter)); });
  return {type, builder.compute(fmt::format("FRND{}{} $0, %0", type == kDouble ? ".F64" : "", mode), {type.words()},
                                {real.words})[0]};
}

std::vector<std::string> primitive_names() {
  std::vector<std::string> names;
  names.reserve(kPrimitives.size());
  for (const Primitive& primitive : kPrimitives) names.emplace_back(primitive.name);
  return names;
}

}  // namespace warpsim::synthetic
