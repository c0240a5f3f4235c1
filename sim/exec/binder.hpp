#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "exec/operation.hpp"
#include "isa/program.hpp"

namespace warpsim::exec {

/// The addresses of a module's variables and functions.
using Symbols = std::map<std::string, DeviceAddress, std::less<>>;

/// Hands an instruction's modifiers and operands to the function that gives them meaning. Whatever that function does
/// not take is an error, so nothing is ever ignored by accident. Everything here throws InputError.
///
/// Operands are taken in the order of the text. Take each in its own statement: C++ does not order a call's arguments.
class Binder {
 public:
  /// Without `symbols`, every symbol's address is zero.
  Binder(const Instruction& instruction, int lanes, const Symbols* symbols);

  [[nodiscard]] const Instruction& instruction() const { return instruction_; }
  [[nodiscard]] int lanes() const { return lanes_; }
  [[noreturn]] static void refuse(std::string_view why);

  /// Whether the modifier is there. One that is written twice must be taken twice.
  bool take(std::string_view modifier);
  /// Takes the first modifier in the text that is one of `choices`, and gives its position among them.
  std::optional<int> take_one_of(std::initializer_list<std::string_view> choices);
  int require_one_of(std::initializer_list<std::string_view> choices);
  /// Takes modifiers that do not change what the instruction computes.
  void allow(std::initializer_list<std::string_view> modifiers);

  [[nodiscard]] std::size_t remaining() const { return instruction_.operands.size() - position_; }
  [[nodiscard]] const Operand& peek() const;
  [[nodiscard]] bool next_is(OperandKind kind) const { return remaining() > 0 && peek().kind == kind; }
  [[nodiscard]] bool next_is_predicate() const { return remaining() > 0 && peek().is_predicate(); }
  /// Takes an operand whole: the caller answers for its signs and suffix.
  const Operand& next();
  const Operand& next(OperandKind kind);
  /// Takes the next operand's suffix ("H0_H0", or empty) but not the operand. The caller refuses what it does not know.
  std::string_view take_suffix();

  /// A register, uniform register, constant or immediate, or for bool a predicate. "-", "~" and "|x|" act as suits T.
  template <class T>
  Source<T> source() {
    if constexpr (std::is_same_v<T, bool>) {
      return predicate_source(next());
    } else {
      const Source<std::uint64_t> bits = source_bits(sizeof(T) == 8, std::is_floating_point_v<T>);
      using Bits = BitsOf<T>;
      return {bits.low,
              bits.high,
              bits.modified,
              static_cast<Bits>(bits.keep),
              static_cast<Bits>(bits.flip),
              static_cast<Bits>(bits.add)};
    }
  }

  template <class T, std::size_t Count>
  std::array<Source<T>, Count> sources() {
    std::array<Source<T>, Count> all;
    for (Source<T>& one : all) one = source<T>();
    return all;
  }

  template <class T>
  Destination<T> destination() {
    if constexpr (std::is_same_v<T, bool>) {
      return predicate_destination();
    } else {
      const Destination<std::uint64_t> words = destination_words(sizeof(T) == 8);
      return {words.low, words.high};
    }
  }

  /// The next operand if it is a predicate; otherwise one that is discarded, or always `absent`.
  Destination<bool> optional_predicate_destination();
  Source<bool> optional_predicate_source(bool absent);

  /// The next operand's 32 bits, with "-" and "|x|" left for the caller to read from peek() first: for packed halves.
  Source<std::uint32_t> undecorated_source();
  std::int64_t immediate();
  /// A label, or a byte offset from the start of the program.
  Pc label();
  /// `count` general registers from the next operand on.
  RegisterBlock registers(int count);
  /// An address in shared or local memory.
  Offset offset();

  /// Register `index` of the general or uniform file, where an operand implies it.
  Word general_word(std::uint16_t index, int position = 0);
  static Word uniform_word(std::uint16_t index, int position = 0);
  [[nodiscard]] DeviceAddress symbol_address(const std::string& name) const;

  /// Finds the opcode's semantics, binds them, and checks that all was taken.
  Operation bind();
  /// One more than the highest general register that was bound.
  [[nodiscard]] int registers_used() const { return registers_used_; }

 private:
  static Source<bool> predicate_source(const Operand& operand);
  Destination<bool> predicate_destination();
  Source<std::uint64_t> source_bits(bool wide, bool floating);
  Source<std::uint64_t> locate(const Operand& operand, bool wide, bool floating);
  [[nodiscard]] std::uint64_t immediate_bits(const Operand& operand, bool wide, bool floating) const;
  Destination<std::uint64_t> destination_words(bool wide);
  const Operand& next_without_suffix();
  const Operand& next_plain();

  const Instruction& instruction_;
  int lanes_;
  const Symbols* symbols_;
  std::vector<std::string_view> modifiers_;  ///< those not yet taken
  std::size_t position_ = 0;
  std::optional<std::size_t> suffix_taken_at_;
  int registers_used_ = 0;
};

/// What an opcode computes.
struct Semantics {
  std::string_view opcode;
  Operation (*bind)(Binder&);
};

// One table a file. A new one is declared here and listed in binder.cpp.
std::span<const Semantics> integer_semantics();
std::span<const Semantics> collective_semantics();
std::span<const Semantics> special_register_semantics();
std::span<const Semantics> branch_semantics();
std::span<const Semantics> barrier_semantics();
std::span<const Semantics> load_store_semantics();
std::span<const Semantics> copy_semantics();
std::span<const Semantics> atomic_semantics();
std::span<const Semantics> mbarrier_semantics();
std::span<const Semantics> message_semantics();
std::span<const Semantics> tma_semantics();
std::span<const Semantics> floating_semantics();
std::span<const Semantics> tensor_semantics();
std::span<const Semantics> texture_semantics();
std::span<const Semantics> trace_semantics();

}  // namespace warpsim::exec
