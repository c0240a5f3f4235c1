#include "frontend/sass/compiled_kernel.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "frontend/sass/kernel_name.hpp"
#include "frontend/sass/list_kernels.hpp"
#include "frontend/sass/scanner.hpp"
#include "isa/assembler.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace sass {
namespace {

/// The label that an instruction names, if it is the address of one of the kernel's instructions.
Labels labels_in(std::string_view text, std::size_t instruction_count) {
  Scanner operands(text);
  operands.until("`(");
  const std::string_view label = operands.until(")");
  if (!label.starts_with(kLabelPrefix)) return {};
  const auto address = parse_unsigned(label.substr(kLabelPrefix.size()), 16);
  if (!address || *address % kInstructionBytes != 0 || *address / kInstructionBytes >= instruction_count) return {};
  return {{std::string(label), static_cast<Pc>(*address / kInstructionBytes)}};
}

std::optional<ElementType> element_type_named(std::string_view name) {
  using enum ElementType;
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, ElementType>>({{"short", I16},
                                                                                          {"unsigned short", U16},
                                                                                          {"int", I32},
                                                                                          {"unsigned int", U32},
                                                                                          {"long", I64},
                                                                                          {"unsigned long", U64},
                                                                                          {"long long", I64},
                                                                                          {"unsigned long long", U64},
                                                                                          {"__half", F16},
                                                                                          {"__nv_bfloat16", Bf16},
                                                                                          {"float", F32},
                                                                                          {"double", F64}});
  const auto* found = std::ranges::find(kTypes, name, &std::pair<std::string_view, ElementType>::first);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

/// What a type such as "float const*" or "float (*) [4]" points to.
std::optional<ElementType> pointee_of(std::string_view type) {
  const std::size_t rows = type.find(" (*) [");
  if (rows == std::string_view::npos && !type.ends_with('*')) return std::nullopt;
  type = type.substr(0, std::min(rows, type.size() - 1));
  for (const std::string_view qualifier : {" volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  constexpr std::array<std::string_view, 6> kVectors{"__half2", "__nv_bfloat162", "float2",
                                                     "float3",  "float4",         "double2"};
  if (std::ranges::count(kVectors, type) > 0) type.remove_suffix(1);
  return element_type_named(type);
}

/// Takes parameters' types from the C++ signature, so that an integer is not passed for a real.
void type_parameters(Program& program) {
  const std::vector<std::string> types = parameter_types(program.symbol);
  if (types.size() != program.parameters.size()) return;
  for (std::size_t i = 0; i < types.size(); ++i) {
    KernelParameter& parameter = program.parameters[i];
    parameter.declared_pointee = pointee_of(types[i]);
    parameter.may_move_narrow_types = types[i].starts_with("float4");
    // Halves and 16-bit integers often stand for one another.
    if (parameter.size > 2) parameter.type = element_type_named(types[i]);
  }
}

}  // namespace

Program assemble_kernel(ListedKernel kernel) {
  Program& program = kernel.program;
  type_parameters(program);
  program.instructions.reserve(kernel.code.size());
  for (Pc pc = 0; pc < kernel.code.size(); ++pc) {
    program.instructions.push_back({.source = kernel.code[pc].source});
    try {
      program.instructions.back() = assemble_listed(kernel, pc);
    } catch (const InputError& error) {
      throw InputError(fmt::format("kernel {}, {}: {}", program.name, describe_source(program, pc), error.what()));
    }
  }
  program.uniform_registers = count_registers(program, RegisterFile::Uniform);
  return std::move(program);
}

Instruction assemble_listed(const ListedKernel& kernel, std::size_t index) {
  const ListedInstruction& listed = kernel.code[index];
  Instruction instruction = parse_instruction(listed.text, labels_in(listed.text, kernel.code.size()));
  if (listed.immediate) instruction.encoding = Encoding{std::uint64_t{*listed.immediate} << 32, 0};
  instruction.control = listed.control;
  instruction.source = listed.source;
  return instruction;
}

Module assemble_module(ListedModule listed) {
  Module module = std::move(listed.data);
  for (ListedKernel& kernel : listed.kernels) module.programs.push_back(assemble_kernel(std::move(kernel)));
  return module;
}

}  // namespace sass

Module load_compiled_kernel(const CompiledKernelSource& source) {
  return load_compiled_kernels(source, {source.entry});
}

Module load_compiled_kernels(const CompiledKernelSource& source, const std::vector<std::string>& entries) {
  return sass::assemble_module(sass::list_kernels(source, entries));
}

}  // namespace warpsim
