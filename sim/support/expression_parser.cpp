#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "support/expression.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kMaxExpressionLength = 8192;
constexpr int kMaxExpressionNesting = 64;
/// Bounds the height of the tree, which a chain such as a+b+c+... raises without nesting.
constexpr int kMaxBinaryOperators = 512;

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
};

// Two-letter operators come first, so that the longest match wins.
constexpr std::array<BinaryOperator, 18> kBinaryOperators{{{"||", 1},
                                                           {"&&", 2},
                                                           {"==", 6},
                                                           {"!=", 6},
                                                           {"<=", 7},
                                                           {">=", 7},
                                                           {"<<", 8},
                                                           {">>", 8},
                                                           {"|", 3},
                                                           {"^", 4},
                                                           {"&", 5},
                                                           {"<", 7},
                                                           {">", 7},
                                                           {"+", 9},
                                                           {"-", 9},
                                                           {"*", 10},
                                                           {"/", 10},
                                                           {"%", 10}}};

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

bool is_decimal_number(std::string_view word) {
  return !word.empty() && is_decimal_digit(word.front()) && word.find_first_of("xX") == std::string_view::npos;
}

/// `before` and `after` are the text on each side of a ^.
Expression::Power judge_caret(std::string_view before, std::string_view after) {
  using enum Expression::Power;
  const bool is_tight = !before.ends_with(' ') && !after.starts_with(' ');
  before = before.substr(0, before.find_last_not_of(' ') + 1);
  after.remove_prefix(std::min(after.size(), after.find_first_not_of(' ')));
  // Brackets on both sides say that exclusive or is meant.
  if (before.ends_with(')') && after.starts_with('(')) return No;
  if (after.starts_with('(')) after.remove_prefix(1);
  if (const std::size_t open = before.rfind('('); before.ends_with(')') && open != std::string_view::npos) {
    const std::string_view inside = before.substr(open + 1, before.size() - open - 2);
    if (std::ranges::all_of(inside, is_word_letter)) before = inside;
  }
  const std::string_view base(std::find_if_not(before.rbegin(), before.rend(), is_word_letter).base(), before.end());
  const std::string_view exponent(after.begin(), std::ranges::find_if_not(after, is_word_letter));
  if (base == "2" || base == "10") return Surely;
  if (is_decimal_number(base) && is_decimal_number(exponent)) return is_tight || exponent == "2" ? Surely : Perhaps;
  return !base.starts_with('0') && (exponent == "2" || exponent == "3") ? Perhaps : No;
}

bool is_plain_number(const Expression& node) {
  return node.kind == Expression::Kind::Literal ||
         (node.kind == Expression::Kind::Unary && node.text == "-" && is_plain_number(node.operands[0]));
}

enum class Divisions : bool { OfPlainNumbers, All };

/// Follows the value down to the divisions that make it, and so leaves alone an index, a condition or a shift.
void divide_as_reals(Expression& node, Divisions which) {
  constexpr auto kPassesValues = std::to_array<std::string_view>(
      {"+", "-", "*", "min", "max", "abs", "pow", "sqrt", "exp", "log", "log2", "sin", "cos", "tanh", "double"});
  std::span<Expression> operands = node.operands;
  if (node.kind == Expression::Kind::Binary && node.text == "/") {
    if (which == Divisions::OfPlainNumbers && !is_plain_number(operands[0])) return;
    for (Expression& operand : operands) divide_as_reals(operand, which);
    Expression real{.kind = Expression::Kind::Call, .text = "double", .column = operands[0].column};
    real.operands.push_back(std::move(operands[0]));
    operands[0] = std::move(real);
    return;
  }
  const bool is_sum = node.kind == Expression::Kind::Call && node.text == "sum" && !operands.empty();
  if (node.kind == Expression::Kind::Conditional || is_sum) {
    operands = operands.last(is_sum ? 1 : 2);
  } else if (node.kind == Expression::Kind::Index || std::ranges::count(kPassesValues, node.text) == 0) {
    return;
  }
  for (Expression& operand : operands) divide_as_reals(operand, which);
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : text_(text) {}

  Expression parse() {
    Expression whole = conditional();
    if (!rest().empty()) fail_expecting("an operator");
    return whole;
  }

 private:
  using Kind = Expression::Kind;

  /// Skips white space.
  std::string_view rest() {
    offset_ = std::min(text_.find_first_not_of(" \t\r\n", offset_), text_.size());
    return text_.substr(offset_);
  }

  int column() { return static_cast<int>(text_.size() - rest().size()) + 1; }

  bool take(char symbol) {
    const bool found = rest().starts_with(symbol);
    if (found) ++offset_;
    return found;
  }

  void expect(char symbol) {
    if (!take(symbol)) fail_expecting(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void fail(std::string_view cause) { throw InputError(fmt::format("column {}: {}", column(), cause)); }

  [[noreturn]] void fail_expecting(std::string_view what) {
    fail(fmt::format("expected {}, but found {}", what, rest().empty() ? "the end" : in_quotes(rest())));
  }

  Expression nested(Expression (ExpressionParser::*rule)()) {
    if (++nesting_ > kMaxExpressionNesting) fail(fmt::format("nested more than {} deep", kMaxExpressionNesting));
    Expression inner = (this->*rule)();
    --nesting_;
    return inner;
  }

  Expression conditional() {
    Expression condition = binary(1);
    Expression choice{.kind = Kind::Conditional, .column = column()};
    if (!take('?')) return condition;
    choice.operands.push_back(std::move(condition));
    choice.operands.push_back(nested(&ExpressionParser::conditional));
    expect(':');
    choice.operands.push_back(nested(&ExpressionParser::conditional));
    return choice;
  }

  Expression binary(int least_precedence) {
    Expression left = unary();
    while (true) {
      const std::string_view ahead = rest();
      const auto* found = std::ranges::find_if(
          kBinaryOperators, [&](const BinaryOperator& candidate) { return ahead.starts_with(candidate.spelling); });
      if (found == kBinaryOperators.end() || found->precedence < least_precedence) return left;
      if (++operators_ > kMaxBinaryOperators) fail(fmt::format("more than {} operators", kMaxBinaryOperators));
      Expression joined{.kind = Kind::Binary, .text = std::string(found->spelling), .column = column()};
      if (joined.text == "^") joined.looks_like_power = judge_caret(text_.substr(0, offset_), ahead.substr(1));
      offset_ += found->spelling.size();
      joined.operands.push_back(std::move(left));
      joined.operands.push_back(binary(found->precedence + 1));
      left = std::move(joined);
    }
  }

  Expression unary() {
    if (take('+')) return nested(&ExpressionParser::unary);
    Expression applied{.kind = Kind::Unary, .text = std::string(rest().substr(0, 1)), .column = column()};
    if (const auto type = take_cast()) {
      applied.kind = Kind::Call;
      applied.text = *type;
    } else if (!take('-') && !take('!') && !take('~') && !take('&') && !take('*')) {
      return primary();
    }
    applied.operands.push_back(nested(&ExpressionParser::unary));
    return applied;
  }

  /// With no list of types, (name) is a cast when what follows can only be an operand; (name*) always is.
  std::optional<std::string> take_cast() {
    const std::size_t start = offset_;
    if (take('(')) {
      std::string type = take_word();
      while (!type.empty() && !rest().empty() && is_word_letter(rest().front())) type += " " + take_word();
      const bool named_type = !type.empty() && !is_decimal_digit(type.front()) && type.front() != '.';
      const bool pointer = take('*');
      if (named_type && take(')') && (pointer || operand_follows())) return pointer ? type + "*" : type;
    }
    offset_ = start;
    return std::nullopt;
  }

  bool operand_follows() {
    const std::string_view ahead = rest();
    return !ahead.empty() && !ahead.starts_with("!=") &&
           (is_word_letter(ahead.front()) || ahead.find_first_of("(~!") == 0);
  }

  std::string take_word() {
    const std::string_view ahead = rest();
    std::string word(ahead.begin(), std::ranges::find_if_not(ahead, is_word_letter));
    offset_ += word.size();
    return word;
  }

  Expression primary() {
    if (take('(')) {
      Expression inner = nested(&ExpressionParser::conditional);
      expect(')');
      return inner;
    }
    const std::string_view ahead = rest();
    if (ahead.empty() || !is_word_letter(ahead.front())) fail_expecting("a number, a name or '('");
    return is_decimal_digit(ahead.front()) || ahead.front() == '.' ? literal() : named();
  }

  Expression named() {
    Expression name = word_as_name();
    if (take('(')) {
      name.kind = Kind::Call;
      if (take(')')) return name;
      do {
        name.operands.push_back(nested(&ExpressionParser::conditional));
      } while (take(','));
      expect(')');
      if (name.text == "real") {
        name.text = "double";
        divide_as_reals(name, Divisions::All);
      }
      return name;
    }
    while (take('[')) {
      name.kind = Kind::Index;
      name.operands.push_back(nested(&ExpressionParser::conditional));
      expect(']');
    }
    if (name.kind == Kind::Index && rest().starts_with('.')) name.operands.push_back(word_as_name());
    return name;
  }

  Expression word_as_name() {
    const int start = column();
    return {.kind = Kind::Name, .text = take_word(), .column = start};
  }

  Expression literal() {
    const std::string_view ahead = rest();
    const bool hexadecimal = ahead.starts_with("0x") || ahead.starts_with("0X");
    const auto continues = [&](std::size_t at) {
      const bool after_exponent = !hexadecimal && (ahead[at - 1] == 'e' || ahead[at - 1] == 'E');
      return is_word_letter(ahead[at]) || (after_exponent && (ahead[at] == '-' || ahead[at] == '+'));
    };
    std::size_t length = 1;
    while (length < ahead.size() && continues(length)) ++length;
    const std::string_view spelling = ahead.substr(0, length);

    const bool real = !hexadecimal && spelling.find_first_of(".eEfF") != std::string_view::npos;
    Expression number{.kind = Kind::Literal,
                      .value = real ? Number(real_value(spelling)) : Number(whole_value(spelling, hexadecimal)),
                      .text = std::string(spelling),
                      .column = column()};
    offset_ += length;
    return number;
  }

  double real_value(std::string_view spelling) {
    const bool has_suffix = spelling.ends_with('f') || spelling.ends_with('F');
    return converted<double>(spelling, spelling.substr(0, spelling.size() - (has_suffix ? 1 : 0)));
  }

  /// Hexadecimal gives a pattern of 64 bits, so it may come out negative.
  std::int64_t whole_value(std::string_view spelling, bool hexadecimal) {
    const std::string_view digits = spelling.substr(0, spelling.find_last_not_of("uUlL") + 1);
    if (hexadecimal) return static_cast<std::int64_t>(converted<std::uint64_t>(spelling, digits.substr(2), 16));
    const auto value = converted<std::int64_t>(spelling, digits);
    if (digits.size() > 1 && digits.front() == '0')
      fail(in_quotes(spelling) + " would be octal in C; drop the first 0");
    return value;
  }

  template <class T, class... Base>
  T converted(std::string_view spelling, std::string_view digits, Base... base) {
    T value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
    if (error == std::errc::result_out_of_range) fail(in_quotes(spelling) + " does not fit in 64 bits");
    if (error != std::errc() || end != digits.data() + digits.size()) fail(in_quotes(spelling) + " is not a number");
    return value;
  }

  std::string_view text_;
  std::size_t offset_ = 0;
  int nesting_ = 0;
  int operators_ = 0;
};

}  // namespace

Expression with_fractions(Expression expression) {
  divide_as_reals(expression, Divisions::OfPlainNumbers);
  return expression;
}

Expression with_real_divisions(Expression expression) {
  divide_as_reals(expression, Divisions::All);
  return expression;
}

Expression parse_expression(std::string_view text) {
  if (text.size() > kMaxExpressionLength) {
    throw InputError(fmt::format("an expression may have at most {} characters", kMaxExpressionLength));
  }
  return ExpressionParser(text).parse();
}

}  // namespace warpsim
