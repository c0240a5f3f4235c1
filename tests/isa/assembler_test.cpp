#include "isa/assembler.hpp"

#include <fmt/format.h>

#include <array>
#include <random>

#include "common/catch.hpp"
#include "exec/executor.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// "R4+2 P0": each range's first register, and its length if that is not one.
std::string spelled(const std::vector<RegisterRange>& ranges) {
  constexpr std::array kPrefixes{"R", "P", "UR", "UP"};
  std::string text;
  for (const RegisterRange& range : ranges) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", kPrefixes[static_cast<int>(range.file)], range.first);
    if (range.count != 1) text += fmt::format("+{}", range.count);
  }
  return text;
}

std::string dataflow(std::string_view text) {
  const Usage usage = parse_instruction(text).usage;
  return spelled(usage.writes) + " <- " + spelled(usage.reads);
}

}  // namespace

TEST_CASE("Operands are read as nvdisasm prints them") {
  const Instruction fma = parse_instruction("@!P2 FFMA.FTZ R1, -|R2|.reuse, c[0x3][0x10], -1.5 ;");
  CHECK(fma.opcode == "FFMA");
  CHECK(fma.modifiers == std::vector<std::string>{"FTZ"});
  CHECK((fma.guard.index == 2 && fma.guard.inverted));
  REQUIRE(fma.operands.size() == 4);
  CHECK((fma.operands[1].negated && fma.operands[1].absolute && fma.operands[1].reuse));
  CHECK((fma.operands[2].bank == 3 && fma.operands[2].value == 16));
  CHECK(fma.operands[3].real == -1.5);

  const Operand address = parse_instruction("LDS R0, [R5.X8+UR4+-0x20]").operands[1];
  CHECK((address.index == 5 && address.scale == 8 && address.uniform == 4 && address.value == -32));
}

TEST_CASE("An instruction's usage lists the registers that it reads and writes") {
  CHECK(dataflow("@P1 LDG.E.128 R4, desc[UR6][R2.64+0x10]") == "R4+4 <- R2+2 UR6+2 P1");
  CHECK(dataflow("STS.64 [R1], R6") == " <- R1 R6+2");
  CHECK(dataflow("ATOMG.E.CAS.64 PT, R8, [R2], R4, R6") == "R8+2 <- R2+2 R4+2 R6+2");
  CHECK(dataflow("LDGSTS.E.128 [R1], [R2.64], P0") == " <- R1 R2+2 P0");
  CHECK(dataflow("SHFL.UP P0, R4, R5, 0x1, RZ") == "P0 R4 <- R5");
  CHECK(dataflow("RET.REL.NODEC R20 0x0") == " <- R20+2");
}

TEST_CASE("Memory instructions tell the timing model what they do") {
  const auto memory = [](std::string_view text) { return parse_instruction(text).usage.memory; };
  CHECK(memory("LDG.E.U16 R0, [R2.64]").bytes_per_lane == 2);
  CHECK_FALSE(memory("LDG.E R0, [R2.64]").bypasses_l1);
  CHECK(memory("LDG.E.STRONG.GPU R0, [R2.64]").bypasses_l1);
  CHECK(memory("ATOMG.E.ADD PT, R0, [R2.64], R4").action == MemoryAction::Atomic);
  CHECK(memory("ATOMG.E.ADD PT, RZ, [R2.64], R4").action == MemoryAction::Reduction);
}

TEST_CASE("Control bits come from the text or the machine code") {
  const ControlBits written = parse_instruction("[s4 y w0 r1 b25] LDS R0, [R1]").control;
  CHECK((written.stall == 4 && written.yield && written.write_counter == 0 && written.read_counter == 1));
  CHECK(written.wait_mask == 0b100100);
  // S2R R0, SR_TID.X as nvcc encodes it: a stall of 1, and counter 0 until the write.
  const ControlBits decoded = decode_control_bits({0x0000000000007919, 0x000e220000002100});
  CHECK((decoded.stall == 1 && !decoded.yield && decoded.write_counter == 0 && decoded.wait_mask == 0));
  CHECK(decoded.read_counter == ControlBits::kNoCounter);
}

TEST_CASE("A program has labels, comments, source lines and a register count") {
  const Program program = assemble("// count\r\ntop: LDS.64 R6, [RZ]; BRA `(end)\r\n\r\nBRA `(top)\r\nend: EXIT");
  REQUIRE(program.instructions.size() == 4);
  CHECK(program.instructions[1].operands[0].value == 3);
  CHECK(program.instructions[2].operands[0].value == 0);
  CHECK(describe_source(program, 2) == "kernel:4");
  CHECK(program.registers == 8);
}

TEST_CASE("Bad assembly is refused with its line and cause") {
  CHECK_THROWS_WITH(assemble("NOP\nFROB R0"), ContainsSubstring("kernel:2: unknown opcode FROB"));
  CHECK_THROWS_WITH(assemble("BRA `(nowhere)"), ContainsSubstring("unknown label nowhere"));
  CHECK_THROWS_WITH(assemble("a: NOP\na: NOP"), ContainsSubstring("label a is defined twice"));
  CHECK_THROWS_WITH(assemble("MOV R256, RZ"), ContainsSubstring("there is no register R256"));
  CHECK_THROWS_WITH(assemble("LDS.128 R254, [R0]"), ContainsSubstring("pass the end of their file"));
  CHECK_THROWS_WITH(assemble("SURED.D.BA.2D.ADD [R0], R2, R3"),
                    ContainsSubstring("needs atomics or queries on surfaces"));
}

TEST_CASE("Damaged instructions are refused or accepted, and never crash") {
  const std::array<std::string, 10> seeds{"@!P0 LDG.E.128 R4, desc[UR4][R2.64+0x10]",
                                          "[s4 y w0] ATOMS.CAS.64 R0, [R1.X8+UR4], R2, R4",
                                          "BAR.RED.POPC 0x1, R2, !P0",
                                          "WARPSYNC.COLLECTIVE R3, 0x20",
                                          "LDC.U8 R0, c[0x3][R1+-0x8]",
                                          "BMOV.32.CLEAR R1, B6",
                                          "DEPBAR.LE SB0, 0x1, {2,1}",
                                          "MOV R0, 32@lo((x + 0x10))",
                                          "SYNCS.ARRIVE.TRANS64.A1T0 R4, [UR8], RZ",
                                          "FADD R0, -|R1|, +INF"};
  std::mt19937 random(1);
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 10000; ++trial) {
    std::string text = seeds[random() % seeds.size()];
    const std::string& other = seeds[random() % seeds.size()];
    const std::size_t from = random() % other.size();
    const std::string patch = other.substr(from, random() % 6);
    const std::size_t at = random() % text.size();
    text.replace(at, random() % 6, patch);
    try {
      check_executable(parse_instruction(text));
      ++accepted;
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(accepted > 100);
  CHECK(refused > 100);
}

}  // namespace warpsim
