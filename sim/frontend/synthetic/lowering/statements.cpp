#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "frontend/synthetic/lowering/lowering.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr std::int64_t kMaxLoweringSteps = 4'000'000;
constexpr std::size_t kMaxVariables = 1024;
constexpr std::size_t kMaxKernelParameters = 256;
constexpr std::int64_t kMaxArrayWordsInRegisters = 256;
constexpr std::int64_t kMaxSharedBytes = 4 << 20;
constexpr std::int64_t kMaxLocalBytes = 64 << 10;
constexpr int kArrayAlignment = 16;

}  // namespace

LoweredKernel lower(const Block& parameters, const Block& body, const Parameters& constants, const Target& target) {
  Lowering::Findings findings;
  while (true) {
    try {
      return Lowering(constants, target, findings).run_kernel(parameters, body);
    } catch (const Lowering::StartAgain&) {
      continue;
    }
  }
}

LoweredKernel Lowering::run_kernel(const Block& parameters, const Block& body) {
  LoweredKernel kernel;
  try {
    std::uint32_t offset = 0;
    for (const Statement& statement : parameters) {
      const KernelParameter& parameter = kernel.parameters.emplace_back(declare_parameter(statement, offset));
      offset = parameter.offset + parameter.size;
    }
    run(body, true);
    if (reachable_) jump(Statement::Kind::Return);
  } catch (const PlacedError&) {
    throw;
  } catch (const InputError& error) {
    const auto [column, cause] = split_column(error.what(), column_);
    fail_in(statement_->source, column, cause);
  }
  kernel.code = std::move(builder_.code());
  kernel.code.ops = builder_.close();
  kernel.code.local_bytes = round_up(kernel.code.local_bytes, kArrayAlignment);
  return kernel;
}

KernelParameter Lowering::declare_parameter(const Statement& statement, std::uint32_t offset) {
  enter(statement);
  const Declaration& declaration = statement.declaration;
  if (variables_.size() == kMaxKernelParameters) {
    throw InputError(fmt::format("a kernel may have at most {} parameters", kMaxKernelParameters));
  }
  if (!declaration.type || (declaration.type->is_vector() && !declaration.is_pointer)) {
    throw InputError("a parameter is a pointer or a scalar of a stated type");
  }
  const Type type = *declaration.type;
  const std::uint32_t size = declaration.is_pointer ? 8 : type.bytes();
  offset = round_up(offset, size);
  const std::uint32_t at = Program{}.parameter_base + offset / 4 * 4;
  Value value{type, {Word::constant(at)}};
  if (size == 8) value.words.push_back(Word::constant(at + 4));
  if (size < 4) {
    value.type = {type.element, static_cast<int>(4 / size)};
    value = convert(builder_, component(builder_, value, static_cast<int>(offset % 4 / size)), type);
  }
  if (declaration.is_pointer) {
    const bool is_apart = declaration.is_const || declaration.is_restrict;
    value.pointer = Pointer{declaration.name, MemorySpace::Global, is_apart ? memory_.new_array() : Memory::kAnyBuffer,
                            declaration.is_const, declaration.is_volatile};
  }
  add_variable(declaration, value);
  return {offset, size, declaration.name, type.element, declaration.is_pointer};
}

void Lowering::enter(const Statement& statement) {
  if (library_depth_ == 0) {
    statement_ = &statement;
    column_ = statement.column;
    builder_.set_line(statement.source.line());
  }
  spend(1);
}

void Lowering::point_at(int column) {
  if (library_depth_ == 0) column_ = column;
}

void Lowering::spend(std::size_t steps) {
  findings_.steps += static_cast<std::int64_t>(steps);
  if (findings_.steps > kMaxLoweringSteps) {
    throw InputError(fmt::format("the kernel takes more than {} steps to compile; unroll less", kMaxLoweringSteps));
  }
}

void Lowering::run(const Block& block, bool ends_kernel) {
  for (const Statement& statement : block) {
    if (reachable_) run_statement(statement, ends_kernel && &statement == &block.back());
  }
}

void Lowering::run_scoped(const Block& block, bool ends_kernel) {
  const std::size_t outer = std::exchange(scope_start_, variables_.size());
  run(block, ends_kernel);
  variables_.resize(std::exchange(scope_start_, outer));
}

void Lowering::run_statement(const Statement& statement, bool ends_kernel) {
  enter(statement);
  switch (statement.kind) {
    case Statement::Kind::Declare:
      return declare(statement.declaration);
    case Statement::Kind::Assign:
      return assign(statement);
    case Statement::Kind::Call:
      call(statement.value, false);
      return;
    case Statement::Kind::If:
      return run_if(statement, ends_kernel);
    case Statement::Kind::Loop:
      return run_loop(statement);
    case Statement::Kind::Break:
    case Statement::Kind::Continue:
    case Statement::Kind::Return:
      return jump(statement.kind);
  }
}

void Lowering::add_variable(const Declaration& declaration, Value value, std::vector<std::int64_t> extents) {
  point_at(statement_->column);
  if (find_variable(declaration.name) >= scope_start_) {
    throw InputError(fmt::format("'{}' is declared twice", declaration.name));
  }
  if (variables_.size() == kMaxVariables)
    throw InputError(fmt::format("more than {} variables are in scope", kMaxVariables));
  spend(value.words.size());
  variables_.push_back({&declaration, std::move(value), std::move(extents)});
}

Value Lowering::declared_value(const Declaration& declaration, Value value) {
  if (!declaration.is_pointer && (declaration.type || !value.pointer)) {
    return convert(builder_, value, declaration.type.value_or(value.is_weak ? kFloat : value.type));
  }
  Pointer pointer = pointer_of(value);
  if (declaration.type && *declaration.type != value.type) {
    throw InputError(fmt::format("'{}' points to {}; cast it with ({}*)", pointer.name, type_name(value.type),
                                 type_name(*declaration.type)));
  }
  if (declaration.is_pointer) pointer.extents = {0};
  pointer.is_const = pointer.is_const || declaration.is_const;
  pointer.is_volatile = pointer.is_volatile || declaration.is_volatile;
  value.pointer = pointer;
  return value;
}

void Lowering::declare(const Declaration& declaration) {
  const bool is_single = declaration.extents.empty() && !declaration.is_shared;
  if (is_single && !declaration.has_braces && !declaration.values.empty()) {
    return add_variable(declaration, declared_value(declaration, evaluate(declaration.values[0])));
  }
  if (declaration.is_pointer || !declaration.type) {
    throw InputError(fmt::format("'{}' must be one variable with a value", declaration.name));
  }
  const Type type = *declaration.type;
  if (is_single && type.is_vector()) {
    return add_variable(declaration, vector_of(builder_, initial_elements(declaration, type.scalar(), type.count)));
  }
  const std::int64_t most_bytes = declaration.is_shared ? kMaxSharedBytes : kMaxLocalBytes;
  std::vector<std::int64_t> extents;
  std::int64_t count = 1;
  for (const Expression& expression : declaration.extents) {
    const std::int64_t extent = extents.emplace_back(evaluate_known(expression, "an array's size"));
    if (extent < 1) throw InputError(fmt::format("an array's size is at least 1, not {}", extent));
    if (extent > most_bytes / type.bytes() / count)
      throw InputError(fmt::format("this array takes more than {} bytes", most_bytes));
    count *= extent;
  }
  if (declaration.is_shared || count * type.words() > kMaxArrayWordsInRegisters ||
      findings_.in_local_memory.contains(&declaration)) {
    return declare_in_memory(declaration, type, extents, count);
  }
  Value all{type};
  for (const Value& element : initial_elements(declaration, type, count)) {
    all.words.insert(all.words.end(), element.words.begin(), element.words.end());
  }
  add_variable(declaration, std::move(all), std::move(extents));
}

std::vector<Value> Lowering::initial_elements(const Declaration& declaration, Type type, std::int64_t count) {
  if (std::ssize(declaration.values) > count) {
    throw InputError(fmt::format("{} values are too many for {} elements", declaration.values.size(), count));
  }
  std::vector<Value> elements;
  elements.reserve(count);
  for (const Expression& value : declaration.values) elements.push_back(convert(builder_, evaluate(value), type));
  const Value rest = declaration.has_braces || elements.empty() ? zero_of(type) : elements[0];
  elements.resize(count, rest);
  return elements;
}

void Lowering::declare_in_memory(const Declaration& declaration, Type type, const std::vector<std::int64_t>& extents,
                                 std::int64_t count) {
  if (declaration.is_shared && (declaration.has_braces || !declaration.values.empty()))
    throw InputError("shared memory has no initial value; let the threads write it");
  const int bytes = static_cast<int>(count) * type.bytes();
  // An unrolled loop declares its arrays again and again.
  auto [entry, is_new] = arrays_in_memory_.try_emplace(&declaration);
  Value& array = entry->second;
  if (is_new || pointer_of(array).extents != extents) {
    int& used = declaration.is_shared ? builder_.code().shared_bytes : builder_.code().local_bytes;
    const int start = round_up(used, kArrayAlignment);
    used = start + bytes;
    if (const std::int64_t most = declaration.is_shared ? kMaxSharedBytes : kMaxLocalBytes; used > most) {
      throw InputError(
          fmt::format("the {} arrays take more than {} bytes", declaration.is_shared ? "shared" : "per-thread", most));
    }
    array = {type, {Word::immediate(start)}};
    array.pointer = Pointer{declaration.name,        declaration.is_shared ? MemorySpace::Shared : MemorySpace::Local,
                            memory_.new_array(),     false,
                            declaration.is_volatile, extents};
  }
  if (!declaration.is_shared) {
    // Like every variable, it starts as zeros. The next array is aligned, so the last piece may run over.
    const std::vector<Value> elements =
        declaration.values.empty()
            ? std::vector<Value>(ceil_div(bytes, kArrayAlignment), zero_of({ElementType::U32, kArrayAlignment / 4}))
            : initial_elements(declaration, type, count);
    Value place = array;
    place.type = elements[0].type;
    for (const Value& element : elements) {
      memory_.store(place, element);
      place.words[0].addend += element.type.bytes();
    }
  }
  Value variable = array;
  if (variable.pointer) variable.pointer->is_const = declaration.is_const;
  add_variable(declaration, std::move(variable));
}

void Lowering::assign(const Statement& statement) {
  const bool is_sum = statement.operation == "+" || statement.operation == "-";
  Term term = is_sum ? evaluate_term(statement.value) : Term{evaluate(statement.value)};
  const Place place = locate(statement.target);
  if (place.address.pointer && !place.address.pointer->extents.empty()) {
    throw InputError(
        fmt::format("'{0}' is an array or a pointer, which cannot be changed; write an element, as in {0}[i]",
                    statement.target.text));
  }
  const Value value = statement.operation.empty() ? term[0] : combine(statement.operation, {read(place)}, term);
  write(place, value);
}

void Lowering::run_if(const Statement& statement, bool ends_kernel) {
  const Word predicate = condition(statement.value);
  if (predicate.is_immediate()) return run_scoped(predicate.is(1) ? statement.body : statement.otherwise, ends_kernel);
  const int construct = builder_.new_construct();
  if (ends_kernel && statement.otherwise.empty()) {
    // Once the other threads have left, those that stay run as if there were no branch.
    join_arms(construct, opposite(predicate), {{.role = Role::Return, .line = statement.source.line()}}, {});
    return run_scoped(statement.body, true);
  }
  struct Arm {
    std::vector<Variable> variables;
    std::vector<Op> ops{};
    bool reaches_end = true;
  };
  for (const Variable& variable : variables_) spend(1 + variable.value.words.size() / 8);
  const std::vector<Variable> before = variables_;
  std::array<Arm, 2> arms{{{before}, {before}}};
  Merged merged;
  for (Arm& arm : arms) {
    std::swap(variables_, arm.variables);
    builder_.open(false);
    run_scoped(&arm == arms.data() ? statement.body : statement.otherwise);
    arm.ops = builder_.close();
    arm.reaches_end = std::exchange(reachable_, true);
    std::swap(variables_, arm.variables);
    for (std::size_t v = 0; arm.reaches_end && v < before.size(); ++v) {
      for (std::size_t w = 0; w < before[v].value.words.size(); ++w) {
        if (arm.variables[v].value.words[w] != before[v].value.words[w]) merged[{v, w}] = 0;
      }
    }
  }
  enter(statement);
  for (auto& [word, reg] : merged) reg = builder_.new_merged_register(construct);
  for (Arm& arm : arms) {
    builder_.open(false, std::move(arm.ops));
    std::swap(variables_, arm.variables);
    if (arm.reaches_end) write_merged(merged);
    std::swap(variables_, arm.variables);
    arm.ops = builder_.close();
  }
  join_arms(construct, predicate, std::move(arms[0].ops), std::move(arms[1].ops));
  read_merged(merged);
  reachable_ = arms[0].reaches_end || arms[1].reaches_end;
}

void Lowering::join_arms(int construct, Word predicate, std::vector<Op> taken, std::vector<Op> otherwise) {
  builder_.mark(Role::If, construct, predicate);
  builder_.splice(std::move(taken));
  builder_.mark(Role::Else, construct);
  builder_.splice(std::move(otherwise));
  builder_.mark(Role::EndIf, construct);
}

void Lowering::jump(Statement::Kind kind) {
  reachable_ = false;
  if (kind == Statement::Kind::Return) return builder_.mark(Role::Return, 0);
  const bool is_break = kind == Statement::Kind::Break;
  if (loops_.empty()) throw InputError(fmt::format("'{}' is outside any loop", is_break ? "break" : "continue"));
  write_merged(loops_.back().merged);
  builder_.mark(is_break ? Role::Break : Role::Continue, loops_.back().construct);
}

void Lowering::write_merged(const Merged& merged) {
  for (const auto& [word, reg] : merged) builder_.write_merged(reg, variables_[word.first].value.words[word.second]);
}

void Lowering::read_merged(const Merged& merged) {
  for (const auto& [word, reg] : merged) variables_[word.first].value.words[word.second] = builder_.read_merged(reg);
}

}  // namespace warpsim::synthetic
