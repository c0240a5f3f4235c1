#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "frontend/synthetic/backend/passes.hpp"
#include "frontend/synthetic/backend/structure.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr std::size_t kConvergenceBarriers = 16;

std::string signed_hex(std::int64_t number) { return fmt::format("{}{:#x}", number < 0 ? "-" : "", std::abs(number)); }

std::string immediate_text(const Words& words, LiteralFormat format) {
  constexpr std::int32_t kLeastPrintedNegative = -0x100000;
  const std::uint32_t bits = words.back().addend;
  if (bits == 0) return "RZ";
  if (format == LiteralFormat::Single) return fmt::format("{}", double{std::bit_cast<float>(bits)});
  if (format == LiteralFormat::Double) return fmt::format("{}", std::bit_cast<double>(std::uint64_t{bits} << 32));
  const auto number = static_cast<std::int32_t>(bits);
  return signed_hex(number >= kLeastPrintedNegative ? std::int64_t{number} : std::int64_t{bits});
}

class AssemblyWriter {
 public:
  AssemblyWriter(const Code& code, const std::vector<int>& numbers)
      : code_(code), numbers_(numbers), extents_(find_extents(code)) {}

  std::vector<AssemblyLine> write() && {
    write_ops(0, code_.ops.size());
    return std::move(lines_);
  }

 private:
  struct OpenLoop {
    int construct;
    std::size_t barriers_at_exit;
    std::size_t barriers_at_latch;
  };

  void emit(std::string_view text) { lines_.push_back({guard_ + std::string(text), line_}); }
  void emit_if(Word predicate, std::string_view text) {
    lines_.push_back({fmt::format("@{} {}", operand_text({predicate}), text), line_});
  }
  static std::string label(std::string_view what, int construct) { return fmt::format(".{}_{}", what, construct); }
  static std::string branch(std::string_view what, int construct) {
    return fmt::format("BRA `({})", label(what, construct));
  }
  void put_label(std::string_view what, int construct) { lines_.push_back({label(what, construct), line_, true}); }
  static Word inverse(Word predicate) {
    predicate.negated = !predicate.negated;
    return predicate;
  }

  [[nodiscard]] bool is_in(RegisterFile file, Word word) const {
    return word.is_register() && code_.registers[word.id].file == file;
  }

  [[nodiscard]] std::string operand_text(const Words& words, LiteralFormat format = LiteralFormat::None) const {
    const Word word = words[0];
    if (word.is_immediate()) return immediate_text(words, format);
    if (is_in(RegisterFile::Predicate, word)) return fmt::format("{}P{}", word.negated ? "!" : "", numbers_[word.id]);
    std::string text = word.is_register()
                           ? fmt::format("{}R{}", is_in(RegisterFile::Uniform, word) ? "U" : "", numbers_[word.id])
                           : fmt::format("c[0x0][{:#x}]", word.id);
    if (word.absolute) text = fmt::format("|{}|", text);
    return word.negated ? "-" + text : text;
  }

  [[nodiscard]] std::string instruction_text(const Op& op) const {
    const LiteralFormat format = traits_of(op).literal;
    std::string text;
    for (std::size_t i = 0; i < op.pattern.size(); ++i) {
      const char letter = op.pattern[i];
      if (letter == '$' || letter == '%') {
        text += operand_text((letter == '$' ? op.results : op.sources)[op.pattern[++i] - '0'], format);
      } else if (letter != '@') {
        text += letter;
      } else if (op.access.offset != 0) {
        text += "+" + signed_hex(op.access.offset);
      }
    }
    return op.results.empty() || !is_in(RegisterFile::Uniform, op.results[0][0]) ? text : scalar_form(op, text);
  }

  static std::string scalar_form(const Op& op, std::string text) {
    if (op.mnemonic() == "S2R") return text.replace(0, 3, "S2UR");
    if (op.role == Role::Copy && op.sources[0][0].kind == Word::Kind::Constant) return text.replace(0, 3, "ULDC");
    for (const std::string_view name : {" RZ", "-RZ", "!PT"}) {
      for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
        text.insert(at + 1, "U");
    }
    return "U" + text;
  }

  void write_ops(std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const Op& op = code_.ops[i];
      line_ = op.line;
      if (op.role == Role::If || op.role == Role::Loop) {
        write_construct(op.construct);
        i = extents_[op.construct].last;
      } else if (op.is_marker()) {
        write_jump(op);
      } else if (op.role != Role::Copy || operand_text(op.results[0]) != operand_text(op.sources[0])) {
        if (op.role == Role::Collective && may_be_apart_ && barriers_ == 0) emit("WARPSYNC 0xffffffff");
        emit(instruction_text(op));
      }
    }
  }

  void write_jump(const Op& jump) {
    if (jump.role == Role::Return) return emit("EXIT");
    const OpenLoop& loop = loops_.back();
    const bool is_break = jump.role == Role::Break;
    for (std::size_t barrier = is_break ? loop.barriers_at_exit : loop.barriers_at_latch; barrier < barriers_;
         ++barrier) {
      emit(fmt::format("BREAK B{}", barrier));
    }
    emit(branch(is_break ? "end" : "next", loop.construct));
  }

  /// Writes code after which the lanes that entered it together go on together.
  template <class Write>
  void converging(bool is_needed, std::string_view name, int construct, Write write) {
    if (!is_needed) return write();
    if (barriers_ == kConvergenceBarriers) {
      throw InputError(
          fmt::format("at line {}, threads part ways more than {} levels deep", line_, kConvergenceBarriers));
    }
    emit(fmt::format("BSSY B{}, `({})", barriers_++, label(name, construct)));
    write();
    emit(fmt::format("BSYNC B{}", --barriers_));
    put_label(name, construct);
  }

  void write_construct(int construct) {
    const Extent& extent = extents_[construct];
    if (is_predicated(code_, extent)) return write_predicated(extent);
    const bool ends_kernel = extent.last + 1 == code_.ops.size() || code_.ops[extent.last + 1].role == Role::Return;
    converging(code_.divergent[construct] && !ends_kernel, "joined", construct, [&] {
      code_.ops[extent.first].role == Role::If ? write_if(construct, extent) : write_loop(construct, extent);
      line_ = code_.ops[extent.first].line;
      put_label("end", construct);
    });
  }

  void write_predicated(const Extent& extent) {
    const auto write_arm = [&](bool is_taken) {
      const Word predicate = code_.ops[extent.first].sources[0][0];
      guard_ = fmt::format("@{} ", operand_text({is_taken ? predicate : inverse(predicate)}));
      write_ops((is_taken ? extent.first : extent.middle) + 1, is_taken ? extent.middle : extent.last);
      guard_.clear();
    };
    // A write that follows a load of the same register would wait for the load.
    const bool taken_loads = any_op(extent.first, extent.middle, [](const Op& op) { return op.role == Role::Load; });
    write_arm(!taken_loads);
    write_arm(taken_loads);
  }

  void write_if(int construct, const Extent& extent) {
    emit_if(inverse(code_.ops[extent.first].sources[0][0]), branch("else", construct));
    write_ops(extent.first + 1, extent.middle);
    const auto taken_end = std::ssize(lines_);
    const int taken_line = line_;
    put_label("else", construct);
    write_ops(extent.middle + 1, extent.last);
    if (std::ssize(lines_) > taken_end + 1 && code_.ops[extent.middle - 1].role < Role::Break) {
      lines_.insert(lines_.begin() + taken_end, {branch("end", construct), taken_line});
    }
  }

  void write_loop(int construct, const Extent& extent) {
    for_registers(code_.ops[extent.first].sources,
                  [&](Word enters) { emit_if(inverse(enters), branch("end", construct)); });
    put_label("loop", construct);
    if (code_.divergent[construct] && any_op(extent.first, extent.last, [](const Op& op) { return op.polls; })) {
      emit("YIELD");
      may_be_apart_ = true;
    }
    const bool joins_at_latch = extent.middle != 0 && code_.divergent[construct];
    loops_.push_back({construct, barriers_, barriers_ + (joins_at_latch ? 1 : 0)});
    if (extent.middle != 0) {
      converging(joins_at_latch, "step", construct, [&] {
        write_ops(extent.first + 1, extent.middle);
        put_label("next", construct);
      });
    }
    write_ops(std::max(extent.first, extent.middle) + 1, extent.last);
    loops_.pop_back();
    const Op& end = code_.ops[extent.last];
    line_ = end.line;
    if (end.sources.empty()) emit(branch("loop", construct));
    for_registers(end.sources, [&](Word repeats) { emit_if(repeats, branch("loop", construct)); });
  }

  template <class Test>
  [[nodiscard]] bool any_op(std::size_t first, std::size_t end, Test test) const {
    return std::ranges::any_of(std::span(code_.ops).subspan(first, end - first), test);
  }

  const Code& code_;
  const std::vector<int>& numbers_;
  std::vector<Extent> extents_;
  std::vector<AssemblyLine> lines_;
  std::vector<OpenLoop> loops_;
  std::string guard_;
  std::size_t barriers_ = 0;  ///< the convergence barriers in use
  /// Lanes that leave a spin loop do not wait for the rest.
  bool may_be_apart_ = false;
  int line_ = 0;
};

}  // namespace

std::vector<AssemblyLine> write_assembly(const Code& code, const std::vector<int>& numbers) {
  return AssemblyWriter(code, numbers).write();
}

}  // namespace warpsim::synthetic
