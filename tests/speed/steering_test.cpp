#include "runtime/sampling/steering.hpp"

#include "common/catch.hpp"
#include "isa/assembler.hpp"

namespace warpsim {
namespace {

bool data_steers(const std::string& code) { return find_steering(assemble(code + "; EXIT")).depends_on_data; }

TEST_CASE("Data steers a kernel only if it reaches a branch, a guard of an access, or an address") {
  const std::string load = "LDG.E R0, [R2.64];";
  const std::string test = load + "ISETP.GT.AND P0, PT, R0, RZ, PT;";
  CHECK(!data_steers(load + "FADD R0, R0, R0; STG.E [R2.64], R0"));
  CHECK(!data_steers(test + "@P0 FADD R0, R0, R0; STG.E [R2.64], R0"));
  CHECK(data_steers(test + "@P0 EXIT"));
  CHECK(data_steers(test + "@P0 STG.E [R2.64], RZ"));
  CHECK(data_steers(load + "LDS R1, [R0]"));
  CHECK(data_steers("LDG.E R3, [R4.64]; LDG.E R0, [R2.64]"));
}

TEST_CASE("Data is followed through registers that are used again, loops, shuffles and shared memory") {
  const std::string load = "LDG.E R0, [R2.64];";
  CHECK(!data_steers(load + "MOV R0, 0x10; LDS R1, [R0]"));
  CHECK(data_steers(load + "@P1 MOV R0, 0x10; LDS R1, [R0]"));
  CHECK(!data_steers(load + "@P1 MOV R0, 0x10; IADD3 R5, R0, R0, RZ; @P1 LDS R1, [R5]"));
  CHECK(!data_steers(load + "@P1 MOV R0, 0x10; @!P1 MOV R0, 0x20; LDS R1, [R0]"));
  CHECK(data_steers(load + "@P1 MOV R0, 0x10; ISETP.GT.AND P1, PT, R9, RZ, PT; @P1 LDS R1, [R0]"));
  CHECK(data_steers(load + "@P1 BRA `(over); MOV R0, 0x10; over: LDS R1, [R0]"));
  CHECK(data_steers("again: LDS R1, [R0];" + load + "@P1 BRA `(again)"));
  CHECK(data_steers(load + "SHFL.BFLY PT, R5, R0, 0x1, 0x1f; LDS R1, [R5]"));
  CHECK(data_steers(load + "STS [R6], R0; LDS R5, [R7]; LDS R1, [R5]"));
  CHECK(!data_steers(load + "STS [R6], R8; LDS R5, [R7]; LDS R1, [R5]"));
}

TEST_CASE("A load that is never executed steers nothing") {
  const Program program = assemble("MOV R0, c[0x0][0x164]; @P1 LDG.E R0, [R2.64]; LDS R1, [R0]; EXIT");
  CHECK(find_steering(program).depends_on_data);
  const Steering executed = find_steering(program, {.executed = {true, false, true, true}});
  CHECK(!executed.depends_on_data);
  CHECK(executed.parameter_words == std::vector{false, true});
}

TEST_CASE("Without its values, a program keeps the arithmetic of its addresses and guards") {
  const Program lean = without_values(assemble(
      "IADD3 R2, R2, 0x4, RZ; ISETP.GT.AND P0, PT, R9, RZ, PT; @P0 FFMA R0, R0, R0, R0; STG.E [R2.64], R0; EXIT"));
  std::vector<std::string> opcodes;
  opcodes.reserve(lean.instructions.size());
  for (const Instruction& instruction : lean.instructions) opcodes.push_back(instruction.opcode);
  CHECK(opcodes == std::vector<std::string>{"IADD3", "ISETP", "NOP", "STG", "EXIT"});
}

}  // namespace
}  // namespace warpsim
