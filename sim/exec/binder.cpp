#include "exec/binder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <unordered_map>

#include "exec/outlook.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::exec {
namespace {

std::unordered_map<std::string_view, Operation (*)(Binder&)> index_semantics() {
  std::unordered_map<std::string_view, Operation (*)(Binder&)> index;
  for (const std::span<const Semantics> table :
       {collective_semantics(), special_register_semantics(), branch_semantics(), barrier_semantics(),
        load_store_semantics(), copy_semantics(), atomic_semantics(), mbarrier_semantics(), message_semantics(),
        tma_semantics(), integer_semantics(), floating_semantics(), tensor_semantics(), texture_semantics(),
        trace_semantics()}) {
    for (const Semantics& semantics : table) index.emplace(semantics.opcode, semantics.bind);
  }
  return index;
}

Word immediate_word(std::uint64_t bits) { return {.where = static_cast<std::uint32_t>(bits)}; }

std::uint8_t predicate_slot(const Operand& operand, std::uint8_t slot_of_true) {
  if (!operand.is_predicate() || operand.negated || operand.absolute || !operand.suffix.empty()) {
    Binder::refuse("expected a predicate");
  }
  if (operand.index == kNoRegister) return slot_of_true;
  return static_cast<std::uint8_t>(operand.index +
                                   (operand.kind == OperandKind::Predicate ? 0 : kFirstUniformPredicate));
}

}  // namespace

Binder::Binder(const Instruction& instruction, int lanes, const Symbols* symbols)
    : instruction_(instruction),
      lanes_(lanes),
      symbols_(symbols),
      modifiers_(instruction.modifiers.begin(), instruction.modifiers.end()) {}

void Binder::refuse(std::string_view why) { throw InputError(std::string(why)); }

Operation Binder::bind() {
  static const auto kIndex = index_semantics();
  const auto found = kIndex.find(instruction_.opcode);
  if (found == kIndex.end()) refuse(fmt::format("opcode {} cannot be executed", instruction_.opcode));
  Operation operation = found->second(*this);
  if (!modifiers_.empty()) refuse(fmt::format("unknown modifier .{} of {}", modifiers_[0], instruction_.opcode));
  if (remaining() > 0) refuse("too many operands");
  operation.guard = predicate_source(instruction_.guard);
  operation.is_private = is_private(instruction_);
  return operation;
}

bool Binder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Binder::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<int>(std::ranges::find(choices, *found) - choices.begin());
  modifiers_.erase(found);
  return position;
}

int Binder::require_one_of(std::initializer_list<std::string_view> choices) {
  if (const std::optional<int> choice = take_one_of(choices)) return *choice;
  const std::string found = modifiers_.empty() ? "" : fmt::format(", not .{}", fmt::join(modifiers_, "."));
  refuse(fmt::format("{} needs one of the modifiers .{}{}", instruction_.opcode, fmt::join(choices, ", ."), found));
}

void Binder::allow(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

const Operand& Binder::peek() const {
  if (remaining() == 0) refuse("too few operands");
  return instruction_.operands[position_];
}

const Operand& Binder::next() {
  const Operand& operand = peek();
  ++position_;
  return operand;
}

const Operand& Binder::next(OperandKind kind) {
  if (peek().kind != kind) refuse(fmt::format("operand {} is of the wrong kind", position_ + 1));
  return next();
}

std::string_view Binder::take_suffix() {
  suffix_taken_at_ = position_;
  return peek().suffix;
}

const Operand& Binder::next_without_suffix() {
  const Operand& operand = peek();
  if (!operand.suffix.empty() && operand.name.empty() && suffix_taken_at_ != position_) {
    refuse(fmt::format("unknown operand modifier .{}", operand.suffix));
  }
  return next();
}

const Operand& Binder::next_plain() {
  const Operand& operand = next_without_suffix();
  if (operand.negated || operand.inverted || operand.absolute) {
    refuse(fmt::format("operand {} cannot be negated, inverted or made absolute", position_));
  }
  return operand;
}

Source<bool> Binder::predicate_source(const Operand& operand) {
  return {predicate_slot(operand, kTruePredicate), operand.inverted};
}

Destination<bool> Binder::predicate_destination() { return {predicate_slot(next_plain(), kDiscardedPredicate)}; }

Destination<bool> Binder::optional_predicate_destination() {
  return next_is_predicate() ? predicate_destination() : Destination<bool>{};
}

Source<bool> Binder::optional_predicate_source(bool absent) {
  return next_is_predicate() ? source<bool>() : Source<bool>{.inverted = !absent};
}

Word Binder::general_word(std::uint16_t index, int position) {
  if (index == kNoRegister) return {};
  registers_used_ = std::max(registers_used_, index + position + 1);
  return {.place = Word::Place::Register, .where = static_cast<std::uint32_t>((index + position) * lanes_)};
}

Word Binder::uniform_word(std::uint16_t index, int position) {
  if (index == kNoRegister) return {};
  if (index + position >= kMaxUniformRegisters) refuse("it passes the last uniform register");
  return {.place = Word::Place::Uniform, .where = static_cast<std::uint32_t>(index + position)};
}

DeviceAddress Binder::symbol_address(const std::string& name) const {
  if (symbols_ == nullptr) return 0;
  const auto found = symbols_->find(name);
  if (found == symbols_->end()) refuse(fmt::format("undefined symbol {}", name));
  return found->second;
}

std::uint64_t Binder::immediate_bits(const Operand& operand, bool wide, bool floating) const {
  const auto value = static_cast<std::uint64_t>(operand.value);
  if (!operand.name.empty()) return (symbol_address(operand.name) + value) >> (operand.suffix == "hi" ? 32 : 0);
  if (!operand.real) return value;
  // The machine code has room for the upper half of a double.
  if (instruction_.encoding) return (*instruction_.encoding)[0] >> 32 << (wide ? 32 : 0);
  if (!floating && static_cast<double>(operand.value) == *operand.real) return value;
  return wide ? std::bit_cast<std::uint64_t>(*operand.real)
              : std::bit_cast<std::uint32_t>(static_cast<float>(*operand.real));
}

Source<std::uint64_t> Binder::locate(const Operand& operand, bool wide, bool floating) {
  switch (operand.kind) {
    case OperandKind::Register:
      return {general_word(operand.index), wide ? general_word(operand.index, 1) : Word{}};
    case OperandKind::Uniform:
      return {uniform_word(operand.index), wide ? uniform_word(operand.index, 1) : Word{}};
    case OperandKind::Immediate: {
      const std::uint64_t bits = immediate_bits(operand, wide, floating);
      return {immediate_word(bits), immediate_word(bits >> 32)};
    }
    case OperandKind::Constant: {
      if (operand.index != kNoRegister || operand.uniform != kNoRegister) refuse("only a load can index a constant");
      if (operand.value < -kConstantBankBytes / 2 || operand.value > kConstantBankBytes - (wide ? 8 : 4)) {
        refuse("the constant lies outside its bank");
      }
      // The upper half of a bank is printed with negative offsets.
      const std::uint32_t offset = static_cast<std::uint16_t>(operand.value);
      if (offset + (wide ? 8 : 4) > kConstantBankBytes) refuse("the constant lies outside its bank");
      return {{Word::Place::Constant, operand.bank, offset}, {Word::Place::Constant, operand.bank, offset + 4}};
    }
    default:
      refuse(fmt::format("operand {} must be a register, a constant or a number", position_));
  }
}

Source<std::uint64_t> Binder::source_bits(bool wide, bool floating) {
  const Operand& operand = next_without_suffix();
  Source<std::uint64_t> bits = locate(operand, wide, floating);
  if (floating ? operand.inverted : operand.absolute) {
    refuse(fmt::format("operand {} cannot be {}", position_, floating ? "inverted" : "made absolute"));
  }
  bits.modified = operand.negated || operand.inverted || operand.absolute;
  if (floating) {
    const std::uint64_t sign = std::uint64_t{1} << (wide ? 63 : 31);
    if (operand.absolute) bits.keep = ~sign;
    if (operand.negated) bits.flip = sign;
  } else if (bits.modified) {
    bits.flip = ~std::uint64_t{0};
    bits.add = operand.negated ? 1 : 0;
  }
  return bits;
}

Source<std::uint32_t> Binder::undecorated_source() { return {locate(next_without_suffix(), false, false).low}; }

Destination<std::uint64_t> Binder::destination_words(bool wide) {
  const Operand& operand = next_plain();
  if (operand.kind != OperandKind::Register && operand.kind != OperandKind::Uniform) {
    refuse(fmt::format("operand {} must be a register", position_));
  }
  const Source<std::uint64_t> words = locate(operand, wide, false);
  return {words.low, words.high};
}

std::int64_t Binder::immediate() {
  if (!next_is(OperandKind::Immediate)) refuse(fmt::format("operand {} must be a number", position_ + 1));
  return next_plain().value;
}

Pc Binder::label() {
  if (next_is(OperandKind::Immediate)) {
    const std::int64_t address = immediate();
    if (address < 0 || address > std::numeric_limits<Pc>::max() || address % kInstructionBytes != 0) {
      refuse("the target is not an instruction's address");
    }
    return static_cast<Pc>(address / kInstructionBytes);
  }
  const Operand& operand = next(OperandKind::Label);
  if (operand.value < 0) refuse(fmt::format("unknown label {}", operand.name));
  return static_cast<Pc>(operand.value);
}

RegisterBlock Binder::registers(int count) {
  if (!next_is(OperandKind::Register)) refuse(fmt::format("operand {} must be a register", position_ + 1));
  const std::uint16_t first = next_plain().index;
  general_word(first, count - 1);
  return {first};
}

Offset Binder::offset() {
  const Operand& operand = next(OperandKind::Address);
  if (operand.suffix == "64") refuse("this address has 32 bits");
  return {general_word(operand.index), uniform_word(operand.uniform), operand.scale,
          static_cast<std::uint32_t>(operand.value)};
}

}  // namespace warpsim::exec
