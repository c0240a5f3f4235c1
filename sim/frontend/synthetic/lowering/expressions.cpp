#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "frontend/synthetic/language/constants.hpp"
#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "frontend/synthetic/lowering/lowering.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

using ExpressionKind = Expression::Kind;

constexpr std::uint32_t kGridSizeInBank0 = 0xc;
/// In the order of Comparison.
constexpr std::array<std::string_view, 6> kComparisonOperators{"<", "<=", ">", ">=", "==", "!="};

Value constant_value(Number number) {
  if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    return integer_constant(std::in_range<std::int32_t>(*whole) ? kInt : kLong, *whole);
  }
  Value real = real_constant(kDouble, to_real(number));
  real.is_weak = true;
  return real;
}

}  // namespace

bool Lowering::is_plain_constant(const Expression& expression) {
  spend(1);
  return is_of_constants(expression, [this](const std::string& name) {
    spend(1);
    return library_depth_ == 0 && constants_.contains(name) && !find_variable(name);
  });
}

/// Whether a thread may evaluate it needlessly: it touches neither memory nor other threads.
bool Lowering::is_harmless(const Expression& expression) {
  spend(1);
  const std::string& text = expression.text;
  if (expression.kind == ExpressionKind::Name || expression.kind == ExpressionKind::Index) {
    const auto variable = find_variable(std::string_view(text).substr(0, text.find('.')));
    if (variable && variables_[*variable].value.pointer) return false;
  }
  if (expression.kind == ExpressionKind::Call && (text.ends_with("_sync") || text == "clock")) return false;
  return std::ranges::all_of(expression.operands, [this](const Expression& operand) { return is_harmless(operand); });
}

Value Lowering::evaluate(const Expression& expression) {
  point_at(expression.column);
  if (is_plain_constant(expression)) return constant_value(warpsim::evaluate(expression, constants_));
  switch (expression.kind) {
    case ExpressionKind::Literal: {
      const Type type = literal_type(expression).value_or(kInt);
      return type.is_real() ? real_constant(type, to_real(expression.value))
                            : integer_constant(type, std::get<std::int64_t>(expression.value));
    }
    case ExpressionKind::Name:
      return evaluate_name(expression);
    case ExpressionKind::Unary:
      return evaluate_unary(expression);
    case ExpressionKind::Binary:
      return evaluate_binary(expression);
    case ExpressionKind::Conditional:
      return evaluate_conditional(expression);
    case ExpressionKind::Index:
      return read(locate(expression));
    case ExpressionKind::Call:
      break;
  }
  std::optional<Value> result = call(expression, true);
  if (!result) throw InputError(fmt::format("{} gives no value", expression.text));
  return *std::move(result);
}

std::int64_t Lowering::evaluate_known(const Expression& expression, std::string_view what) {
  const auto number = known_integer(evaluate(expression));
  point_at(expression.column);
  if (!number) throw InputError(fmt::format("{} must be an integer that is known before the launch", what));
  return *number;
}

Word Lowering::condition(const Expression& expression) { return truth_of(builder_, evaluate(expression)); }

Value Lowering::evaluate_name(const Expression& name) {
  if (!find_variable(name.text)) {
    if (std::optional<Value> value = launch_value(name.text)) return *std::move(value);
  }
  return read(locate(name));
}

std::optional<Value> Lowering::launch_value(std::string_view name) {
  if (name == "true" || name == "false") return Value{kBool, {truth(name == "true")}};
  if (name == "warpSize") return integer_constant(kInt, kWarpThreads);
  if (name == "INFINITY") return real_constant(kFloat, std::numeric_limits<double>::infinity());
  const std::size_t axis = std::string_view("xyz").find(name.back());
  const std::string_view stem = name.substr(0, name.size() - 1);
  if (axis == std::string_view::npos) return std::nullopt;
  const auto along = [axis](const Dim3& size) { return std::array{size.x, size.y, size.z}[axis]; };
  const auto position = [&](std::string_view special, std::int64_t size, bool varies) -> Value {
    if (size == 1) return zero_of(kUnsigned);
    const Facts facts{static_cast<std::uint32_t>(size - 1)};
    return {kUnsigned, {builder_.special_register(fmt::format("{}.{}", special, "XYZ"[axis]), facts, varies)}};
  };
  if (stem == "threadIdx.") return position("SR_TID", along(target_.block), true);
  if (stem == "blockIdx.") return position("SR_CTAID", along(target_.largest_grid), false);
  if (stem == "blockDim.") return integer_constant(kUnsigned, along(target_.block));
  if (stem == "gridDim.")
    return Value{kUnsigned, {Word::constant(kGridSizeInBank0 + 4 * static_cast<std::uint32_t>(axis))}};
  return std::nullopt;
}

Value Lowering::evaluate_unary(const Expression& unary) {
  if (unary.text == "&") return address_of(unary.operands[0]);
  if (unary.text == "*") return read(locate(unary));
  const Value operand = evaluate(unary.operands[0]);
  point_at(unary.column);
  if (unary.text == "!") return {kBool, {opposite(truth_of(builder_, operand))}};
  if (unary.text == "-") return negative(builder_, operand);
  if (operand.type.is_real()) throw InputError(fmt::format("~ takes an integer, not {}", type_name(operand.type)));
  return apply_operator(builder_, "^", operand, integer_constant(kInt, -1));
}

Value Lowering::evaluate_binary(const Expression& binary) {
  if (binary.text == "&&" || binary.text == "||") return evaluate_logical(binary);
  const bool is_sum = binary.text == "+" || binary.text == "-";
  const Term left = is_sum ? evaluate_term(binary.operands[0]) : Term{evaluate(binary.operands[0])};
  const Term right = is_sum ? evaluate_term(binary.operands[1]) : Term{evaluate(binary.operands[1])};
  point_at(binary.column);
  return combine(binary.text, left, right);
}

Lowering::Term Lowering::evaluate_term(const Expression& expression) {
  if (expression.kind != ExpressionKind::Binary || expression.text != "*" || is_plain_constant(expression)) {
    return {evaluate(expression)};
  }
  return {evaluate(expression.operands[0]), evaluate(expression.operands[1])};
}

/// A product of reals that is added in the same expression is not rounded first; of two, the left is not.
Value Lowering::combine(std::string_view operation, const Term& left, const Term& right) {
  const auto value_of = [this](const Term& term) {
    return term.size() == 1 ? term[0] : operate("*", term[0], term[1]);
  };
  for (const bool is_left : {true, false}) {
    const Term& product = is_left ? left : right;
    if (product.size() == 1 || !common_type(product).is_real()) continue;
    const Type type = common_type(product);
    Value factor = convert(builder_, product[0], type);
    Value other = value_of(is_left ? right : left);
    if (common_type(std::vector{factor, other}).element != type.element) continue;
    if (operation == "-" && is_left)
      other = negative(builder_, convert(builder_, other, {type.element, other.type.count}));
    if (operation == "-" && !is_left) factor = negative(builder_, factor);
    return multiply_add(builder_, factor, product[1], other);
  }
  const Value first = value_of(left);
  return operate(operation, first, value_of(right));
}

Value Lowering::operate(std::string_view operation, const Value& a, const Value& b) {
  if (a.pointer && !a.pointer->extents.empty() && (operation == "+" || operation == "-")) {
    Value moved = memory_.advanced(a, operation == "+" ? b : negative(builder_, b));
    if (moved.pointer) moved.pointer->extents[0] = 0;
    return moved;
  }
  if (const auto* found = std::ranges::find(kComparisonOperators, operation); found != kComparisonOperators.end()) {
    return {kBool, {compare_values(builder_, static_cast<Comparison>(found - kComparisonOperators.begin()), a, b)}};
  }
  if (operation != "/" && operation != "%") return apply_operator(builder_, operation, a, b);
  return for_components(builder_, {a, b},
                        [&](const Arguments& scalars) { return divide(scalars[0], scalars[1], operation == "%"); });
}

Value Lowering::divide(const Value& a, const Value& b, bool wants_remainder) {
  const Type type = common_type(std::vector{a, b});
  if (type.is_real() && wants_remainder) throw InputError(fmt::format("% takes integers, not {}", type_name(type)));
  const Type wide = type.bytes() == 2 ? kFloat : type;
  const Value dividend = convert(builder_, convert(builder_, a, type), wide);
  const Value divisor = convert(builder_, convert(builder_, b, type), wide);
  if (const auto quick = divide_quickly(builder_, dividend, divisor, wants_remainder))
    return convert(builder_, *quick, type);
  if (wants_remainder && wide.words() == 1) return library_value("__remainder_" + type_name(wide), {dividend, divisor});
  const Value quotient = library_value("__divide_" + type_name(wide), {dividend, divisor});
  return wants_remainder ? operate("-", dividend, operate("*", quotient, divisor)) : convert(builder_, quotient, type);
}

Value Lowering::evaluate_logical(const Expression& binary) {
  const bool is_and = binary.text == "&&";
  const Word left = condition(binary.operands[0]);
  const Expression& right = binary.operands[1];
  if (left.is(is_and ? 0 : 1)) return {kBool, {left}};
  if (left.is_immediate() || is_harmless(right)) {
    const Word second = condition(right);
    return {kBool, {is_and ? both(builder_, left, second) : either(builder_, left, second)}};
  }
  const Value chosen = choose_lazily(
      is_and ? left : opposite(left), [&] { return Value{kBool, {condition(right)}}; },
      [&] { return Value{kBool, {truth(!is_and)}}; });
  return {kBool, chosen.words};
}

Value Lowering::evaluate_conditional(const Expression& conditional) {
  const Word predicate = condition(conditional.operands[0]);
  const Expression& yes = conditional.operands[1];
  const Expression& no = conditional.operands[2];
  if (predicate.is_immediate()) return known_choice(predicate.is(1) ? yes : no, predicate.is(1) ? no : yes);
  if (!is_harmless(yes) || !is_harmless(no)) {
    return choose_lazily(predicate, [&] { return evaluate(yes); }, [&] { return evaluate(no); });
  }
  const Value first = evaluate(yes);
  const Value second = evaluate(no);
  point_at(conditional.column);
  return select_value(builder_, predicate, first, second);
}

/// The branch that is not taken still has a say in the type, unless it makes no sense here, as a[k - 1] does for k = 0.
Value Lowering::known_choice(const Expression& taken, const Expression& other) {
  Value value = evaluate(taken);
  if (value.pointer) return value;
  Value company = value;
  builder_.open(false);
  const std::size_t depth = builder_.depth();
  const int calls = library_depth_;
  try {
    company = evaluate(other);
  } catch (const InputError&) {
    if (library_depth_ != calls) throw;
  }
  while (builder_.depth() >= depth) builder_.close();
  return convert(builder_, value, common_type(std::vector{value, company}));
}

Value Lowering::choose_lazily(Word predicate, const std::function<Value()>& yes, const std::function<Value()>& no) {
  std::vector<Value> values;
  std::vector<std::vector<Op>> arms;
  for (const auto* arm : {&yes, &no}) {
    builder_.open(false);
    values.push_back((*arm)());
    arms.push_back(builder_.close());
  }
  const int construct = builder_.new_construct();
  Value result{common_type(values)};
  std::vector<Register> merged(result.type.words());
  for (Register& reg : merged) reg = builder_.new_merged_register(construct);
  for (std::size_t arm = 0; arm < arms.size(); ++arm) {
    builder_.open(false, std::move(arms[arm]));
    const Words words = convert(builder_, values[arm], result.type).words;
    for (std::size_t i = 0; i < words.size(); ++i) builder_.write_merged(merged[i], words[i]);
    arms[arm] = builder_.close();
  }
  join_arms(construct, predicate, std::move(arms[0]), std::move(arms[1]));
  for (const Register reg : merged) result.words.push_back(builder_.read_merged(reg));
  return result;
}

}  // namespace warpsim::synthetic
