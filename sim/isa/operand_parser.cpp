#include "isa/operand_parser.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

struct RegisterSpelling {
  std::string_view prefix;
  std::string_view none;
  OperandKind kind;
  int count;
};

constexpr std::array<RegisterSpelling, 4> kRegisterSpellings{{
    {"R", "RZ", OperandKind::Register, kMaxRegisters},
    {"UR", "URZ", OperandKind::Uniform, kMaxUniformRegisters},
    {"P", "PT", OperandKind::Predicate, kMaxPredicates},
    {"UP", "UPT", OperandKind::UniformPredicate, kMaxPredicates},
}};

template <class Number, class... Base>
std::optional<Number> number_from(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

class OperandParser {
 public:
  OperandParser(std::string_view text, const Labels& labels) : rest_(text), labels_(labels) {}

  std::vector<Operand> all() {
    std::vector<Operand> operands;
    // Commas are optional: returns and indirect branches leave theirs out. "(*" opens a remark.
    while (skip_spaces(), !rest_.empty() && !rest_.starts_with("(*")) {
      if (!operands.empty()) take(",");
      operands.push_back(operand());
    }
    return operands;
  }

 private:
  Operand operand() {
    Operand result;
    if (take("`(")) return label();
    if (take("{")) return counter_set();
    if (take("32@lo(")) return symbol_half("lo");
    if (take("32@hi(")) return symbol_half("hi");
    result.negated = take("-");
    if (!result.negated) take("+");
    result.inverted = take("~") || take("!");
    result.absolute = take("|");
    if (at_number() && !at_geometry()) {
      number(result);
    } else {
      place(result);
    }
    suffixes(result);
    if (result.absolute) expect("|");
    suffixes(result);
    return result;
  }

  void place(Operand& result) {
    if (take("c[")) {
      result.kind = OperandKind::Constant;
      const std::int64_t bank = integer();
      if (bank >= kConstantBanks) throw InputError(fmt::format("there is no constant bank {}", bank));
      result.bank = static_cast<std::uint8_t>(bank);
      expect("]");
      address_terms(result);
    } else if (take("gdesc[")) {
      result.kind = OperandKind::MatrixDescriptor;
      result.index = descriptor();
    } else if (const bool described = take("desc["); described || rest_.starts_with('[')) {
      result.kind = OperandKind::Address;
      if (described) result.descriptor = descriptor();
      if (!described || rest_.starts_with('[')) address_terms(result);
    } else if (const std::string_view name = word(); !read_register(name, result)) {
      if (name.empty()) fail("an operand");
      result.kind = OperandKind::Name;
      result.name = name;
      if (take(".")) result.name += fmt::format(".{}", word());
    }
  }

  static bool read_register(std::string_view name, Operand& result) {
    for (const RegisterSpelling& spelling : kRegisterSpellings) {
      if (!name.starts_with(spelling.prefix)) continue;
      const auto index = number_from<std::int64_t>(name.substr(spelling.prefix.size()));
      if (!index && name != spelling.none) continue;
      if (index >= spelling.count) throw InputError(fmt::format("there is no register {}", name));
      result.kind = spelling.kind;
      result.index = static_cast<std::uint16_t>(index.value_or(kNoRegister));
      return true;
    }
    return false;
  }

  std::uint16_t descriptor() {
    Operand holder;
    if (!read_register(word(), holder) || holder.kind != OperandKind::Uniform) fail("a uniform register");
    expect("]");
    return holder.index;
  }

  void address_terms(Operand& result) {
    expect("[");
    do {
      const bool minus = take("-");
      if (at_number()) {
        result.value += minus ? -integer() : integer();
        if (std::abs(result.value) > std::numeric_limits<std::uint32_t>::max()) fail("an offset of 32 bits at most");
        continue;
      }
      Operand term;
      if (minus || !read_register(word(), term) || term.is_predicate()) fail("a register or an offset");
      std::uint16_t& slot = term.kind == OperandKind::Register ? result.index : result.uniform;
      if (slot != kNoRegister) fail("at most one register of each kind");
      slot = term.index;
      while (take(".")) address_suffix(result);
    } while (take("+") || rest_.starts_with('-'));
    expect("]");
  }

  void address_suffix(Operand& result) {
    const std::string_view suffix = word();
    if (suffix == "X4" || suffix == "X8" || suffix == "X16") {
      result.scale = number_from<std::uint8_t>(suffix.substr(1)).value_or(1);
    } else if (suffix == "64" || suffix == "U32") {
      result.suffix = suffix;
    } else if (suffix != "reuse") {
      throw InputError(fmt::format("unknown address modifier .{}", suffix));
    }
  }

  void suffixes(Operand& result) {
    while (take(".")) {
      const std::string_view suffix = word();
      if (suffix == "reuse") {
        result.reuse = true;
      } else {
        result.suffix += fmt::format("{}{}", result.suffix.empty() ? "" : ".", suffix);
      }
    }
  }

  void number(Operand& result) {
    result.kind = OperandKind::Immediate;
    const bool minus = std::exchange(result.negated, false);
    if (rest_.starts_with("0x")) {
      const auto magnitude = static_cast<std::uint64_t>(integer());
      result.value = static_cast<std::int64_t>(minus ? 0 - magnitude : magnitude);
      return;
    }
    const double magnitude = real();
    result.real = minus ? -magnitude : magnitude;
    if (magnitude < 0x1p63) result.value = static_cast<std::int64_t>(minus ? -magnitude : magnitude);
  }

  double real() {
    if (take("INF")) return std::numeric_limits<double>::infinity();
    if (take("QNAN") || take("SNAN") || take("NAN")) return std::numeric_limits<double>::quiet_NaN();
    double magnitude = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), magnitude);
    if (error != std::errc()) fail("a number");
    rest_.remove_prefix(end - rest_.data());
    return magnitude;
  }

  std::int64_t integer() {
    const int base = take("0x") ? 16 : 10;
    const auto value = number_from<std::uint64_t>(word(), base);
    if (!value) fail("an integer of 64 bits at most");
    return static_cast<std::int64_t>(*value);
  }

  Operand counter_set() {
    Operand result{.kind = OperandKind::Immediate};
    do {
      result.value |= static_cast<std::int64_t>(bit(static_cast<int>(integer() & 31)));
    } while (take(","));
    expect("}");
    return result;
  }

  Operand label() {
    Operand result{.kind = OperandKind::Label, .value = -1};
    result.name = until_closed();
    if (const auto found = labels_.find(result.name); found != labels_.end()) result.value = found->second;
    return result;
  }

  /// 32@lo(variable), 32@lo((variable + 0x10)) or, for a return address, 32@lo((function + .L_x_1@srel)).
  Operand symbol_half(std::string_view half) {
    Operand result{.kind = OperandKind::Immediate};
    std::string_view symbol = until_closed();
    if (symbol.starts_with('(')) symbol = symbol.substr(1, symbol.size() - 2);
    if (const std::size_t plus = symbol.find(" + "); plus != std::string_view::npos) {
      const std::string_view term = symbol.substr(plus + 3);
      const bool is_label = term.ends_with("@srel");
      if (!is_label) result.value = OperandParser(term, labels_).integer() & 0xffffffff;
      symbol = is_label ? term.substr(0, term.rfind('@')) : symbol.substr(0, plus);
    }
    if (const auto found = labels_.find(symbol); found != labels_.end()) {
      result.value = half == "lo" ? result.value + std::int64_t{found->second} * kInstructionBytes : 0;
    } else {
      result.name = symbol;
      result.suffix = half;
    }
    return result;
  }

  std::string_view until_closed() {
    int depth = 1;
    for (std::size_t i = 0; i < rest_.size(); ++i) {
      depth += static_cast<int>(rest_[i] == '(') - static_cast<int>(rest_[i] == ')');
      if (depth == 0) return std::exchange(rest_, rest_.substr(i + 1)).substr(0, i);
    }
    fail("')'");
  }

  std::string_view word() {
    skip_spaces();
    std::size_t size = 0;
    while (size < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[size])) != 0 || rest_[size] == '_')) {
      ++size;
    }
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  bool at_number() {
    skip_spaces();
    return (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) || rest_.starts_with("INF") ||
           rest_.starts_with("QNAN") || rest_.starts_with("SNAN") || rest_.starts_with("NAN");
  }

  /// A texture's 1D, 2D or 3D, which is a name.
  [[nodiscard]] bool at_geometry() const { return rest_.size() > 1 && rest_[1] == 'D'; }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError(rest_.empty() ? fmt::format("expected {} at the end", wanted)
                                   : fmt::format("expected {} near '{}'", wanted, rest_.substr(0, 24)));
  }

  std::string_view rest_;
  const Labels& labels_;
};

}  // namespace

std::vector<Operand> parse_operands(std::string_view text, const Labels& labels) {
  return OperandParser(text, labels).all();
}

}  // namespace warpsim
