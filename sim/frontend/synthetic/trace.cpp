#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "exec/trace/trace_expression.hpp"
#include "frontend/synthetic/code/builder.hpp"
#include "frontend/synthetic/synthetic.hpp"
#include "isa/assembler.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kMaxTraceSources = 3;
/// One m16n8k16 multiply-add.
constexpr int kTraceTensorFlops = 2 * 16 * 8 * 16;

struct TraceOperation {
  std::string_view name;
  Usage usage{};
  bool has_result = true;
  /// For one that acts on the whole warp, the ordinary instruction that does it.
  std::string_view instruction{};
};

Usage arithmetic_usage(Arithmetic arithmetic, int flops = 0) {
  Usage usage;
  usage.kind = InstructionKind::Arithmetic;
  usage.arithmetic = arithmetic;
  usage.flops = flops;
  return usage;
}

Usage usage_of_kind(InstructionKind kind, int flops = 0) {
  Usage usage;
  usage.kind = kind;
  usage.flops = flops;
  return usage;
}

Usage memory_usage(MemoryAction action, MemorySpace space) {
  Usage usage = usage_of_kind(InstructionKind::Memory);
  usage.memory = {.action = action, .space = space, .bypasses_l1 = action == MemoryAction::Atomic};
  return usage;
}

const std::vector<TraceOperation>& trace_operations() {
  static const std::vector<TraceOperation> kOperations{
      {"fp32", arithmetic_usage(Arithmetic::Fp32, 2)},
      {"fp16", arithmetic_usage(Arithmetic::Fp16, 4)},
      {"fp64", arithmetic_usage(Arithmetic::Fp64, 2)},
      {"integer", arithmetic_usage(Arithmetic::Integer)},
      {"integer_multiply", arithmetic_usage(Arithmetic::IntegerMultiply)},
      {"special", arithmetic_usage(Arithmetic::Special)},
      {"convert", arithmetic_usage(Arithmetic::Convert)},
      {"uniform", arithmetic_usage(Arithmetic::Uniform)},
      {"tensor", usage_of_kind(InstructionKind::Tensor, kTraceTensorFlops)},
      {"shuffle", usage_of_kind(InstructionKind::Shuffle)},
      {"load", memory_usage(MemoryAction::Load, MemorySpace::Global)},
      {"store", memory_usage(MemoryAction::Store, MemorySpace::Global), false},
      {"atomic", memory_usage(MemoryAction::Atomic, MemorySpace::Global)},
      {"shared_load", memory_usage(MemoryAction::Load, MemorySpace::Shared)},
      {"shared_store", memory_usage(MemoryAction::Store, MemorySpace::Shared), false},
      {"shared_atomic", memory_usage(MemoryAction::Atomic, MemorySpace::Shared)},
      {"barrier", {}, false, "BAR.SYNC 0x0"},
      {"fence", {}, false, "MEMBAR.SC.GPU"},
  };
  return kOperations;
}

const TraceOperation& find_trace_operation(const JsonInput& name) {
  std::vector<std::string_view> names;
  for (const TraceOperation& operation : trace_operations()) names.push_back(operation.name);
  return trace_operations()[name.one_of(names)];
}

std::vector<JsonInput> one_or_many(const JsonInput& list) {
  return list.is_array() ? list.elements() : std::vector{list};
}

/// See exec/trace/trace_semantics.cpp for the instructions that this makes.
class TraceLowering {
 public:
  TraceLowering(const Parameters& parameters, Program& program) : parameters_(parameters), program_(program) {}

  void lower_all(const JsonInput& trace) {
    lower_list(trace);
    append(parse_instruction("EXIT"), trace);
    for (const Value& value : values_) {
      if (value.is_written) continue;
      std::vector<std::string> written;
      for (const Value& other : values_) {
        if (other.is_written) written.push_back(other.name.string());
      }
      value.name.fail(fmt::format("no operation has {} as its \"to\"{}", in_quotes(value.name.string()),
                                  did_you_mean(value.name.string(), written)));
    }
  }

 private:
  struct Value {
    JsonInput name;
    bool is_written = false;
  };

  void lower_list(const JsonInput& list) {
    for (const JsonInput& item : one_or_many(list)) {
      if (item.find("do")) {
        item.allow_keys({"do", "else", "if", "repeat", "index"});
      } else {
        item.allow_keys({"op", "to", "from", "address", "bytes", "if", "repeat", "index", "do"});
      }
      for (const auto& [key, needed] : {std::pair{"index", "repeat"}, std::pair{"else", "if"}}) {
        if (item.find(key) && !item.find(needed))
          item.at(key).fail_at_key(fmt::format(R"("{}" goes with "{}")", key, needed));
      }
      item.find("repeat") ? lower_repeat(item) : lower_once(item);
    }
  }

  void lower_repeat(const JsonInput& item) {
    const JsonInput count = item.at("repeat");
    const auto index = item.find("index");
    const Pc start = append_control("REPEAT", indices_.size(), count, true);
    indices_.push_back(index ? index->string() : "");
    lower_once(item);
    indices_.pop_back();
    const Pc next = append_control("NEXT", indices_.size(), count, false);
    aim(next, start + 1);
    aim(start, next + 1);
  }

  void lower_once(const JsonInput& item) {
    const auto condition = item.find("if");
    if (!condition) return lower_contents(item);
    Pc branch = append_control("IF", mask_level_ + 1, *condition, true);
    ++mask_level_;
    lower_contents(item);
    if (const auto otherwise = item.find("else")) {
      const Pc turn = append_control("ELSE", mask_level_, *otherwise, false);
      aim(std::exchange(branch, turn), turn);
      lower_list(*otherwise);
    }
    --mask_level_;
    aim(branch, static_cast<Pc>(program_.instructions.size()));
  }

  void lower_contents(const JsonInput& item) {
    if (const auto list = item.find("do")) return lower_list(*list);
    const TraceOperation& operation = find_trace_operation(item.at("op"));
    const bool is_access = operation.usage.kind == InstructionKind::Memory;
    for (const auto& [key, is_taken] :
         {std::pair{"to", operation.has_result}, std::pair{"from", operation.instruction.empty()},
          std::pair{"address", is_access}, std::pair{"bytes", is_access}}) {
      if (item.find(key) && !is_taken)
        item.at(key).fail_at_key(fmt::format(R"('{}' takes no "{}")", operation.name, key));
    }
    if (!operation.instruction.empty()) {
      append(parse_instruction(operation.instruction), item);
      return;
    }
    Instruction instruction =
        trace_instruction(is_access ? "ACCESS" : "WORK", mask_level_, std::string(operation.name));
    instruction.usage = operation.usage;
    add_dependences(item, instruction);
    if (is_access) add_address(item, instruction);
    append(std::move(instruction), item);
  }

  void add_dependences(const JsonInput& item, Instruction& instruction) {
    if (const auto result = item.find("to")) {
      instruction.usage.writes.push_back(register_of(*result, true));
      instruction.text = fmt::format("{} = {}", result->string(), instruction.text);
    } else if (instruction.usage.memory.action == MemoryAction::Atomic) {
      instruction.usage.memory.action = MemoryAction::Reduction;
    }
    const auto sources = item.find("from");
    if (!sources) return;
    for (const JsonInput& source : one_or_many(*sources)) {
      if (instruction.usage.reads.size() == kMaxTraceSources)
        source.fail(fmt::format("an operation reads at most {} values", kMaxTraceSources));
      instruction.text += (instruction.usage.reads.empty() ? " " : ", ") + source.string();
      instruction.usage.reads.push_back(register_of(source, false));
    }
  }

  void add_address(const JsonInput& item, Instruction& instruction) const {
    if (const auto bytes = item.find("bytes")) {
      const auto count = static_cast<std::uint8_t>(evaluate_integer(*bytes, parameters_, 1, 16));
      if (!std::has_single_bit(count)) bytes->fail("a lane moves 1, 2, 4, 8 or 16 bytes");
      instruction.usage.memory.bytes_per_lane = count;
    }
    instruction.text += fmt::format(" [{}]", add_expression(item.at("address"), instruction, true));
  }

  RegisterRange register_of(const JsonInput& name, bool is_written) {
    auto found =
        std::ranges::find_if(values_, [&](const Value& value) { return value.name.string() == name.string(); });
    if (found == values_.end()) {
      if (name.string().empty()) name.fail("expected a name");
      if (values_.size() == kMaxRegisters) name.fail(fmt::format("a trace names at most {} values", kMaxRegisters));
      found = values_.insert(found, {name});
    }
    found->is_written = found->is_written || is_written;
    return {RegisterFile::General, static_cast<std::uint16_t>(found - values_.begin())};
  }

  /// Returns its text.
  std::string add_expression(const JsonInput& input, Instruction& instruction, bool may_vary) const {
    std::string text = input.is_string()
                           ? input.string()
                           : std::to_string(input.is_boolean() ? std::int64_t{input.boolean()} : input.integer());
    try {
      const std::vector<Operand> operands = exec::TraceExpression::encode(text, parameters_, indices_);
      if (exec::TraceExpression(operands).varies_by_lane() && !may_vary)
        throw InputError("all lanes of a warp repeat alike; mask some with \"if\"");
      instruction.operands.insert(instruction.operands.end(), operands.begin(), operands.end());
    } catch (const InputError& error) {
      input.fail(error.what());
    }
    return text;
  }

  static Instruction trace_instruction(std::string_view action, std::size_t level, std::string text) {
    Instruction instruction;
    instruction.text = std::move(text);
    instruction.opcode = "TRACE";
    instruction.modifiers.emplace_back(action);
    instruction.operands.push_back({.kind = OperandKind::Immediate, .value = static_cast<std::int64_t>(level)});
    return instruction;
  }

  Pc append_control(std::string_view action, std::size_t level, const JsonInput& input, bool has_expression) {
    if (level >= exec::kMaxTraceNesting)
      input.fail(fmt::format("repeats and conditions nest at most {} deep", exec::kMaxTraceNesting - 1));
    Instruction instruction = trace_instruction(action, level, loose_name(action));
    instruction.operands.push_back({.kind = OperandKind::Label});
    if (has_expression) instruction.text += " " + add_expression(input, instruction, action == "IF");
    if (action == "REPEAT" && input.is_number() && input.integer() < 0) input.fail("a count cannot be negative");
    return append(std::move(instruction), input);
  }

  void aim(Pc control, Pc target) { program_.instructions[control].operands[1].value = target; }

  Pc append(Instruction instruction, const JsonInput& place) {
    if (program_.instructions.size() == synthetic::kMaxInstructions) {
      place.fail(fmt::format("a trace has at most {} entries; use \"repeat\"", synthetic::kMaxInstructions));
    }
    instruction.source = {0, place.line()};
    program_.files[0].lines.emplace(place.line(), instruction.text);
    program_.instructions.push_back(std::move(instruction));
    return static_cast<Pc>(program_.instructions.size() - 1);
  }

  const Parameters& parameters_;
  Program& program_;
  std::vector<Value> values_;         ///< by register
  std::vector<std::string> indices_;  ///< of the open repeats, outermost first
  std::size_t mask_level_ = 0;
};

}  // namespace

Module lower_synthetic_trace(const std::string& name, const JsonInput& kernel, const Parameters& parameters,
                             const Dim3& block, const GpuConfig& gpu) {
  Module module;
  Program& program = module.programs.emplace_back();
  program.name = program.symbol = name;
  program.origin = ProgramOrigin::SyntheticTrace;
  program.lanes = gpu.sm.warp_size;
  program.required_block = block;
  program.files.push_back({kernel.file()});
  TraceLowering(parameters, program).lower_all(kernel.at("trace"));
  program.registers = std::max(1, count_registers(program, RegisterFile::General));
  if (const auto registers = kernel.find("registers")) {
    program.registers = static_cast<int>(evaluate_integer(*registers, parameters, program.registers, kMaxRegisters));
  }
  if (const auto shared = kernel.find("shared_bytes"))
    program.static_shared = Bytes(evaluate_integer(*shared, parameters, 0, INT32_MAX));
  return module;
}

}  // namespace warpsim
