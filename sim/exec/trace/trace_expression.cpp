#include "exec/trace/trace_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::exec {
namespace {

struct TracePosition {
  std::string_view name;
  bool varies;
  std::int64_t (*read)(const Warp&, int lane);
};

std::int64_t thread_in_block(const Warp& warp, int lane) { return std::int64_t{warp.index} * warp.lanes + lane; }

constexpr auto kTracePositions = std::to_array<TracePosition>({
    {"lane", true, [](const Warp&, int lane) { return std::int64_t{lane}; }},
    {"thread", true, thread_in_block},
    {"warp", false, [](const Warp& warp, int) { return std::int64_t{warp.index}; }},
    {"block", false, [](const Warp& warp, int) { return warp.block_index; }},
    {"global_thread", true,
     [](const Warp& warp, int lane) {
       return warp.block_index * warp.shape->block.volume() + thread_in_block(warp, lane);
     }},
    {"global_warp", false,
     [](const Warp& warp, int) {
       return warp.block_index * ceil_div<std::int64_t>(warp.shape->block.volume(), warp.lanes) + warp.index;
     }},
});

/// A real will do if it is whole, as 1e6 is.
std::int64_t whole_value(Number number) {
  constexpr double kLargestExact = 0x1p53;
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return *whole;
  const double real = to_real(number);
  if (std::trunc(real) != real || std::abs(real) > kLargestExact)
    throw InputError(fmt::format("expected an integer, not {}", real));
  return static_cast<std::int64_t>(real);
}

/// A scatter of the integers over 0 to 2^31 - 1, by SplitMix64's mixer.
Number scatter(std::span<const Number> operands) {
  std::uint64_t z = (static_cast<std::uint64_t>(whole_value(operands[0])) + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::int64_t>((z ^ (z >> 31)) >> 33);
}

void encode_names(const Expression& expression, const Parameters& parameters, const std::vector<std::string>& indices,
                  std::vector<Operand>& operands) {
  for (const Expression& inner : expression.operands) encode_names(inner, parameters, indices, operands);
  const std::string& name = expression.text;
  if (expression.kind == Expression::Kind::Index) throw InputError("a trace has no arrays");
  if (expression.kind != Expression::Kind::Name) return;
  if (const auto index = std::find(indices.rbegin(), indices.rend(), name); index != indices.rend()) {
    operands.push_back(
        {.kind = OperandKind::Uniform, .index = static_cast<std::uint16_t>(indices.rend() - index - 1), .name = name});
    return;
  }
  if (std::ranges::find(kTracePositions, name, &TracePosition::name) != kTracePositions.end()) return;
  const auto parameter = parameters.find(name);
  if (parameter == parameters.end()) {
    std::vector<std::string> known = indices;
    for (const TracePosition& position : kTracePositions) known.emplace_back(position.name);
    for (const auto& [other, value] : parameters) known.push_back(other);
    throw InputError(
        fmt::format("column {}: unknown name {}{}", expression.column, in_quotes(name), did_you_mean(name, known)));
  }
  Operand& constant = operands.emplace_back(Operand{.kind = OperandKind::Immediate, .name = name});
  if (const auto* whole = std::get_if<std::int64_t>(&parameter->second)) {
    constant.value = *whole;
  } else {
    constant.real = to_real(parameter->second);
  }
}

}  // namespace

std::vector<Operand> TraceExpression::encode(const std::string& text, const Parameters& parameters,
                                             const std::vector<std::string>& indices) {
  std::vector<Operand> operands{{.kind = OperandKind::Name, .name = text}};
  encode_names(parse_expression(text), parameters, indices, operands);
  return operands;
}

TraceExpression::TraceExpression(std::span<const Operand> operands) {
  add(parse_expression(operands[0].name), operands.subspan(1));
}

TraceExpression::Node TraceExpression::name_node(const std::string& name, std::span<const Operand> names) {
  if (const auto given = std::ranges::find(names, name, &Operand::name); given != names.end()) {
    if (given->kind == OperandKind::Uniform) return {.kind = Node::Kind::Index, .level = given->index};
    return {.kind = Node::Kind::Constant, .constant = given->real ? Number(*given->real) : Number(given->value)};
  }
  const auto* position = std::ranges::find(kTracePositions, name, &TracePosition::name);
  if (position == kTracePositions.end()) throw InputError("unknown name " + in_quotes(name));
  return {.kind = Node::Kind::Position, .varies = position->varies, .variable = position->read};
}

std::size_t TraceExpression::add(const Expression& expression, std::span<const Operand> names) {
  Node node{.kind = Node::Kind::Function};
  if (expression.kind == Expression::Kind::Literal) {
    node = {.kind = Node::Kind::Constant, .constant = expression.value};
  } else if (expression.kind == Expression::Kind::Name) {
    node = name_node(expression.text, names);
  } else if (expression.kind == Expression::Kind::Conditional) {
    node.kind = Node::Kind::Choice;
  } else if (expression.text == "&&" || expression.text == "||") {
    node.kind = expression.text == "&&" ? Node::Kind::And : Node::Kind::Or;
  } else {
    node.function =
        expression.text == "random" && expression.operands.size() == 1 ? scatter : find_function(expression);
  }
  for (const Expression& operand : expression.operands) {
    node.operands.push_back(add(operand, names));
    node.varies = node.varies || nodes_.back().varies;
  }
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Number TraceExpression::value_of(std::size_t index, const Warp& warp, int lane) const {
  const Node& node = nodes_[index];
  const auto holds = [&](std::size_t operand) { return to_real(value_of(node.operands[operand], warp, lane)) != 0; };
  switch (node.kind) {
    case Node::Kind::Constant:
      return node.constant;
    case Node::Kind::Position:
      return node.variable(warp, lane);
    case Node::Kind::Index:
      return std::int64_t{warp.uniform[trace_index_register(node.level)]};
    case Node::Kind::Choice:
      return value_of(node.operands[holds(0) ? 1 : 2], warp, lane);
    case Node::Kind::And:
      return std::int64_t{holds(0) && holds(1) ? 1 : 0};
    case Node::Kind::Or:
      return std::int64_t{holds(0) || holds(1) ? 1 : 0};
    case Node::Kind::Function:
      break;
  }
  boost::container::small_vector<Number, 3> operands;
  for (const std::size_t operand : node.operands) operands.push_back(value_of(operand, warp, lane));
  return node.function({operands.data(), operands.size()});
}

void TraceExpression::evaluate(const Warp& warp, LaneMask lanes, Lanes& values) const {
  for (const int lane : SetBits(lanes)) {
    try {
      const std::int64_t value = whole_value(value_of(nodes_.size() - 1, warp, lane));
      if (!varies_by_lane()) return values.fill(value);
      values[lane] = value;
    } catch (const InputError& error) {
      fault(warp, lane, error.what());
    }
  }
}

}  // namespace warpsim::exec
