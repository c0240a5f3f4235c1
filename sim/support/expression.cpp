#include "support/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

[[noreturn]] void fail_at_node(const Expression& at, std::string_view cause) {
  throw InputError(fmt::format("column {}: {}", at.column, cause));
}

Number look_up_parameter(const Expression& name, const Parameters& parameters) {
  if (const auto found = parameters.find(name.text); found != parameters.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, value] : parameters) names.push_back(known);
  fail_at_node(name, fmt::format("unknown name {}{}", in_quotes(name.text), did_you_mean(name.text, names)));
}

[[noreturn]] void refuse_power(const Expression& node) {
  fail_at_node(node,
               "'^' is exclusive or, as in C. For a power, write pow(2, 20) or 1<<20; for an exclusive or, (a)^(b)");
}

Number apply_operation(const Expression& node, const Parameters& parameters) {
  if (node.looks_like_power == Expression::Power::Surely) refuse_power(node);
  const NumberFunction function = find_function(node);
  std::vector<Number> operands;
  operands.reserve(node.operands.size());
  for (const Expression& operand : node.operands) {
    operands.push_back(evaluate(operand, parameters));
    const bool holds = to_real(operands.back()) != 0;
    if (node.text == (holds ? "||" : "&&")) return std::int64_t{holds ? 1 : 0};
  }
  try {
    return function(operands);
  } catch (const InputError& error) {
    fail_at_node(node, error.what());
  }
}

/// Calls `use` with the expression that a string holds. Errors get the value's place.
template <class Use>
auto with_expression(const JsonInput& text, Use use) {
  try {
    return use(parse_expression(text.string()));
  } catch (const InputError& error) {
    text.fail(fmt::format("in {}, {}", in_quotes(text.string()), error.what()));
  }
}

template <class Prepare>
Number evaluate_input(const JsonInput& value, const Parameters& parameters, Prepare prepare) {
  if (value.is_integer()) return value.integer();
  if (!value.is_string()) return value.number();
  return with_expression(value, [&](Expression parsed) { return evaluate(prepare(std::move(parsed)), parameters); });
}

/// The operand that is written first, or last, in an expression.
const Expression* outermost_leaf(const Expression* node, bool last) {
  while (node->kind == Expression::Kind::Binary) node = last ? &node->operands.back() : &node->operands.front();
  return node;
}

}  // namespace

void refuse_plain_powers(const Expression& expression) {
  std::ranges::for_each(expression.operands, refuse_plain_powers);
  if (expression.looks_like_power != Expression::Power::Surely) return;
  const Expression& base = *outermost_leaf(&expression.operands.front(), true);
  const Expression& exponent = *outermost_leaf(&expression.operands.back(), false);
  // i%2^1 flips a bit.
  const bool is_literal = exponent.kind == Expression::Kind::Literal;
  const bool stands_alone = &base == &expression.operands.front();
  if ((base.text == "2" || base.text == "10") && (is_literal ? to_real(exponent.value) > 1 : stands_alone)) {
    refuse_power(expression);
  }
}

void refuse_any_power(const Expression& expression) {
  if (expression.looks_like_power != Expression::Power::No) refuse_power(expression);
  for (const Expression& operand : expression.operands) refuse_any_power(operand);
}

void refuse_any_power(const JsonInput& value) {
  if (!value.is_string() || value.string().find('^') == std::string::npos) return;
  with_expression(value, [](const Expression& expression) { refuse_any_power(expression); });
}

double to_real(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

Number evaluate(const Expression& expression, const Parameters& parameters) {
  switch (expression.kind) {
    case Expression::Kind::Literal:
      return expression.value;
    case Expression::Kind::Name:
      return look_up_parameter(expression, parameters);
    case Expression::Kind::Conditional: {
      const bool holds = to_real(evaluate(expression.operands[0], parameters)) != 0;
      return evaluate(expression.operands[holds ? 1 : 2], parameters);
    }
    case Expression::Kind::Index:
      fail_at_node(expression, in_quotes(expression.text) + " cannot be indexed here");
    default:
      return apply_operation(expression, parameters);
  }
}

Number evaluate(const JsonInput& value, const Parameters& parameters) {
  return evaluate_input(value, parameters, [](Expression expression) { return expression; });
}

bool loses_fraction(const JsonInput& value, const Parameters& parameters) {
  if (!value.is_string()) return false;
  const Number as_given = evaluate_real(value, parameters);
  return to_real(as_given) != to_real(evaluate_input(value, parameters, with_real_divisions));
}

Number evaluate_real(const JsonInput& value, const Parameters& parameters) {
  return evaluate_input(value, parameters, with_fractions);
}

std::int64_t evaluate_integer(const JsonInput& value, const Parameters& parameters, std::int64_t minimum,
                              std::int64_t maximum) {
  const Number number = evaluate(value, parameters);
  const double real = to_real(number);
  const bool is_whole = std::holds_alternative<std::int64_t>(number);
  if (real != std::trunc(real)) {
    const bool divides = value.is_string() && value.string().find('/') != std::string::npos;
    value.fail(fmt::format("expected a whole number, but found {}{}", real,
                           divides ? "; as in C, '/' does not truncate a real such as 1e6, so use int(1e6)" : ""));
  }
  if (!is_whole && std::abs(real) >= 0x1p63) value.fail(fmt::format("{} does not fit in 64 bits", real));
  const std::int64_t whole = is_whole ? std::get<std::int64_t>(number) : static_cast<std::int64_t>(real);
  if (whole < minimum)
    value.fail(fmt::format("must be at least {}, but is {}", with_commas(minimum), with_commas(whole)));
  if (whole > maximum)
    value.fail(fmt::format("must be at most {}, but is {}", with_commas(maximum), with_commas(whole)));
  return whole;
}

}  // namespace warpsim
