#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/synthetic/language/library.hpp"
#include "frontend/synthetic/language/syntax.hpp"
#include "frontend/synthetic/lowering/memory.hpp"
#include "isa/program.hpp"
#include "support/dim3.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {

/// Shuffles, votes and tiles work among this many threads on every GPU, so that results do not depend on it.
inline constexpr int kWarpThreads = 32;

struct Target {
  Dim3 block;
  Dim3 largest_grid;
  int lanes = kWarpThreads;
  bool has_tensor_cores = false;
};

struct LoweredKernel {
  Code code;
  std::vector<KernelParameter> parameters;
};

/// Throws InputError, naming the place.
LoweredKernel lower(const Block& parameters, const Block& body, const Parameters& constants, const Target& target);

/// Runs a kernel's statements on symbolic values, emitting code for whatever is not known until the launch. Its parts
/// are in statements.cpp, loops.cpp, expressions.cpp, places.cpp and calls.cpp.
class Lowering {
 public:
  /// What one attempt passes on to the next.
  struct Findings {
    /// Per-thread arrays that cannot be in registers.
    std::set<const Declaration*> in_local_memory;
    std::int64_t steps = 0;
  };
  /// Thrown after adding an array to the findings.
  struct StartAgain : std::exception {};

  Lowering(const Parameters& constants, const Target& target, Findings& findings)
      : constants_(constants), target_(target), findings_(findings), memory_(builder_) {}

  LoweredKernel run_kernel(const Block& parameters, const Block& body);

 private:
  struct Variable {
    const Declaration* declaration = nullptr;
    /// For an array in registers, the words of all its elements. For one in memory, a pointer.
    Value value{};
    std::vector<std::int64_t> extents{};
  };
  /// What an assignment can write: a part of a variable in registers, or else memory.
  struct Place {
    Value address{};
    std::optional<std::size_t> variable{};
    std::ptrdiff_t first_word = 0;
    std::optional<int> component{};
  };
  /// A product not yet rounded, or with no second factor any value.
  using Term = std::vector<Value>;
  /// The merged registers of the variables that a construct changes: by variable, then by word.
  using Merged = std::map<std::pair<std::size_t, std::size_t>, Register>;
  struct OpenLoop {
    int construct;
    Merged merged;
  };
  struct Counting;
  /// An error that names its place already.
  struct PlacedError : InputError {
    using InputError::InputError;
  };

  // statements.cpp
  KernelParameter declare_parameter(const Statement& statement, std::uint32_t offset);
  void run(const Block& block, bool ends_kernel = false);
  void run_scoped(const Block& block, bool ends_kernel = false);
  void run_statement(const Statement& statement, bool ends_kernel);
  void declare(const Declaration& declaration);
  void add_variable(const Declaration& declaration, Value value, std::vector<std::int64_t> extents = {});
  Value declared_value(const Declaration& declaration, Value value);
  std::vector<Value> initial_elements(const Declaration& declaration, Type type, std::int64_t count);
  void declare_in_memory(const Declaration& declaration, Type type, const std::vector<std::int64_t>& extents,
                         std::int64_t count);
  void assign(const Statement& statement);
  void run_if(const Statement& statement, bool ends_kernel);
  void jump(Statement::Kind kind);
  void join_arms(int construct, Word predicate, std::vector<Op> taken, std::vector<Op> otherwise);
  void write_merged(const Merged& merged);
  void read_merged(const Merged& merged);
  void enter(const Statement& statement);
  void point_at(int column);
  void spend(std::size_t steps);

  // loops.cpp
  void run_loop(const Statement& loop);
  [[nodiscard]] std::int64_t unroll_count(const JsonInput& unroll) const;
  std::optional<Counting> find_counting(const Statement& loop);
  Word test(const Statement& loop);
  void unroll_fully(const Statement& loop);
  void unroll_partly(const Statement& loop, int copies);
  void emit_loop(const Statement& loop, int copies, const std::function<Word()>& goes_on);
  void run_iteration(const Statement& loop);
  Facts counter_facts(const Counting& counting, int copies);

  // expressions.cpp
  Value evaluate(const Expression& expression);
  std::int64_t evaluate_known(const Expression& expression, std::string_view what);
  Word condition(const Expression& expression);
  bool is_plain_constant(const Expression& expression);
  bool is_harmless(const Expression& expression);
  Value evaluate_name(const Expression& name);
  std::optional<Value> launch_value(std::string_view name);
  Value evaluate_unary(const Expression& unary);
  Value evaluate_binary(const Expression& binary);
  Value evaluate_logical(const Expression& binary);
  Value evaluate_conditional(const Expression& conditional);
  Value known_choice(const Expression& taken, const Expression& other);
  Value choose_lazily(Word predicate, const std::function<Value()>& yes, const std::function<Value()>& no);
  Term evaluate_term(const Expression& expression);
  Value combine(std::string_view operation, const Term& left, const Term& right);
  Value operate(std::string_view operation, const Value& a, const Value& b);
  Value divide(const Value& a, const Value& b, bool wants_remainder);

  // places.cpp
  [[nodiscard]] std::optional<std::size_t> find_variable(std::string_view name) const;
  [[noreturn]] void fail_unknown_name(const std::string& name) const;
  Place locate(const Expression& expression);
  Place locate_in_registers(std::size_t variable, const std::vector<Value>& indices);
  Place locate_in_memory(Value pointer, const std::vector<Value>& indices);
  Value address_of(const Expression& expression);
  void move_to_local_memory(const Variable& variable);
  Value read(const Place& place);
  void write(const Place& place, const Value& value);

  // calls.cpp
  using Arguments = std::vector<Value>;
  struct Call {
    std::string_view name;
    Arguments arguments;
    bool wants_result;
  };
  struct Builtin;
  static const std::vector<Builtin>& builtins();
  /// Empty for a function with no result.
  std::optional<Value> call(const Expression& expression, bool wants_result);
  std::optional<Value> call_library(std::string_view name, const Arguments& arguments);
  Value library_value(std::string_view name, const Arguments& arguments);
  Value call_math(std::string_view name, const Arguments& arguments);
  std::optional<Value> call_atomic(const Call& call);
  std::optional<Value> call_shuffle(const Call& call);
  std::optional<Value> call_vote(const Call& call);
  std::optional<Value> call_synchronisation(const Call& call);
  std::optional<Value> call_mma(const Call& call);
  std::optional<Value> call_internal(const Call& call);

  const Parameters& constants_;
  const Target& target_;
  Findings& findings_;
  Builder builder_;
  Memory memory_;

  std::vector<Variable> variables_;
  std::size_t scope_start_ = 0;  ///< the first variable of the innermost scope
  std::size_t frame_start_ = 0;  ///< the first that is visible
  std::map<const Declaration*, Value> arrays_in_memory_;
  std::vector<OpenLoop> loops_;
  bool reachable_ = true;
  /// In a library function, messages and instructions still name the call.
  int library_depth_ = 0;
  const Statement* statement_ = nullptr;
  int column_ = 1;
};

}  // namespace warpsim::synthetic
