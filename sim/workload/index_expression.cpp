#include "workload/index_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"
#include "workload/elements.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kMaxIndexVariables = 9;
constexpr std::int64_t kMaxSumTerms = std::int64_t{1} << 26;
constexpr std::int64_t kMaxArrayReads = 256;

/// The state of one element's evaluation.
struct IndexFrame {
  std::array<std::int64_t, kMaxIndexVariables> variables{};  ///< `i`, then those of the enclosing sums
  std::int64_t terms_left = kMaxSumTerms;
};

/// Names and operators are looked up once, since this runs for millions of elements.
using IndexFormula = std::function<Number(IndexFrame&)>;

std::int64_t whole_operand(Number number, std::string_view role) {
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return *whole;
  const double real = to_real(number);
  if (real != std::trunc(real) || std::abs(real) >= 0x1p63) {
    throw InputError(fmt::format("{} must be a whole number, but is {}", role, real));
  }
  return static_cast<std::int64_t>(real);
}

class IndexCompiler {
 public:
  explicit IndexCompiler(const ValueScope& scope) : scope_(scope) {}

  IndexFormula compile(const Expression& node) {
    if (is_constant(node)) return compile_constant(node);
    if (node.kind == Expression::Kind::Name) {
      return [slot = slot_of(node.text)](IndexFrame& frame) { return Number(frame.variables[slot]); };
    }
    if (node.kind == Expression::Kind::Index) return compile_element(node);
    if (is_sum(node)) return compile_sum(node);
    if (node.kind == Expression::Kind::Conditional) {
      // The branch that parameters rule out may divide by one that is zero.
      if (is_constant(node.operands[0])) {
        return compile(node.operands[to_real(evaluate(node.operands[0], scope_.parameters)) != 0 ? 1 : 2]);
      }
      return [condition = compile(node.operands[0]), yes = compile(node.operands[1]), no = compile(node.operands[2])](
                 IndexFrame& frame) { return to_real(condition(frame)) != 0 ? yes(frame) : no(frame); };
    }
    return compile_operation(node);
  }

  [[nodiscard]] std::int64_t read_cost() const { return read_cost_; }

 private:
  static bool is_sum(const Expression& node) { return node.kind == Expression::Kind::Call && node.text == "sum"; }

  [[noreturn]] static void fail(const Expression& node, std::string_view cause) {
    throw InputError(fmt::format("column {}: {}", node.column, cause));
  }

  /// That of the innermost variable of this name, or `variables_.size()`.
  [[nodiscard]] std::size_t slot_of(const std::string& name) const {
    const auto found = std::find(variables_.rbegin(), variables_.rend(), name);
    return found == variables_.rend() ? variables_.size() : static_cast<std::size_t>(variables_.rend() - found - 1);
  }

  [[nodiscard]] bool is_constant(const Expression& node) const {
    if (node.kind == Expression::Kind::Name) return slot_of(node.text) == variables_.size();
    return node.kind != Expression::Kind::Index && !is_sum(node) &&
           std::ranges::all_of(node.operands, [&](const Expression& operand) { return is_constant(operand); });
  }

  [[nodiscard]] IndexFormula compile_constant(const Expression& node) const {
    return [value = evaluate(node, scope_.parameters)](IndexFrame&) { return value; };
  }

  IndexFormula compile_operation(const Expression& node) {
    const NumberFunction function = find_function(node);
    IndexFormula left = compile(node.operands[0]);
    if (node.operands.size() == 1) {
      return [function, left](IndexFrame& frame) { return function(std::array{left(frame)}); };
    }
    if (node.text == "&&" || node.text == "||") {
      return [deciding = node.text == "||", left, right = compile(node.operands[1])](IndexFrame& frame) {
        const bool holds = (to_real(left(frame)) != 0) == deciding ? deciding : to_real(right(frame)) != 0;
        return Number(std::int64_t{holds ? 1 : 0});
      };
    }
    // Only min and max take more than two, and they fold.
    for (const Expression& operand : std::span(node.operands).subspan(1)) {
      left = [function, first = std::move(left), second = compile(operand)](IndexFrame& frame) {
        return function(std::array{first(frame), second(frame)});
      };
    }
    return left;
  }

  IndexFormula compile_element(const Expression& node) {
    if (node.operands.size() != 1) fail(node, "a buffer takes one index");
    const InitialArray array = scope_.find_array(node.text);
    read_cost_ += array.bytes->read_cost();
    if (read_cost_ > kMaxArrayReads) fail(node, fmt::format("this rests on over {} reads of buffers", kMaxArrayReads));
    return [array, name = node.text, position = compile(node.operands[0])](IndexFrame& frame) {
      const std::int64_t index = whole_operand(position(frame), "an index");
      if (index < 0 || index >= array.count) {
        throw InputError(fmt::format("{}[{}] is outside its {} elements", name, index, with_commas(array.count)));
      }
      std::array<std::byte, sizeof(std::uint64_t)> bytes{};
      array.bytes->read(size_of(array.type, index), std::span(bytes).first(as_size(size_of(array.type))));
      return load_element(array.type, bytes.data());
    };
  }

  IndexFormula compile_sum(const Expression& node) {
    if (node.operands.size() != 3 || node.operands[0].kind != Expression::Kind::Name) {
      fail(node, "write a sum as sum(k, n, term), for k from 0 to n - 1");
    }
    const std::size_t slot = variables_.size();
    if (slot == kMaxIndexVariables) fail(node, fmt::format("sums nest at most {} deep", kMaxIndexVariables - 1));
    const NumberFunction add = find_function({.kind = Expression::Kind::Binary, .text = "+", .operands = {{}, {}}});
    const IndexFormula count = compile(node.operands[1]);
    variables_.push_back(node.operands[0].text);
    const IndexFormula term = compile(node.operands[2]);
    variables_.pop_back();
    return [slot, add, count, term](IndexFrame& frame) {
      const std::int64_t terms = std::max(std::int64_t{0}, whole_operand(count(frame), "a sum's count"));
      frame.terms_left -= terms;
      if (frame.terms_left < 0) throw InputError(fmt::format("its sums have over {} terms", with_commas(kMaxSumTerms)));
      Number total = std::int64_t{0};
      for (std::int64_t k = 0; k < terms; ++k) {
        frame.variables[slot] = k;
        total = add(std::array{total, term(frame)});
      }
      return total;
    };
  }

  const ValueScope& scope_;
  std::vector<std::string> variables_{"i"};
  std::int64_t read_cost_ = 1;
};

class IndexValues final : public ElementSource {
 public:
  IndexValues(ElementType type, JsonInput text, IndexFormula formula, std::int64_t read_cost)
      : ElementSource(type), text_(std::move(text)), formula_(std::move(formula)), read_cost_(read_cost) {}

  [[nodiscard]] std::int64_t read_cost() const override { return read_cost_; }

 private:
  void generate(std::int64_t first, std::int64_t count, std::byte* bytes) const override {
    IndexFrame frame;
    std::int64_t& index = frame.variables[0];
    try {
      for (index = first; index < first + count; ++index) {
        frame.terms_left = kMaxSumTerms;
        store_element(type(), formula_(frame), bytes + size_of(type(), index - first).count());
      }
    } catch (const InputError& error) {
      text_.fail(fmt::format("in {} at i = {}, {}", in_quotes(text_.string()), index, error.what()));
    }
  }

  JsonInput text_;
  IndexFormula formula_;
  std::int64_t read_cost_;
};

}  // namespace

SharedBytes compile_index_expression(const JsonInput& text, ElementType type, const ValueScope& scope) {
  try {
    IndexCompiler compiler(scope);
    const Expression expression = parse_expression(text.string());
    refuse_plain_powers(expression);
    IndexFormula formula = compiler.compile(is_floating(type) ? with_fractions(expression) : expression);
    return std::make_shared<IndexValues>(type, text, std::move(formula), compiler.read_cost());
  } catch (const InputError& error) {
    text.fail(fmt::format("in {}, {}", in_quotes(text.string()), error.what()));
  }
}

}  // namespace warpsim
