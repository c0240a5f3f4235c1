#include <fmt/format.h>

#include "common/catch.hpp"
#include "exec/rig.hpp"
#include "isa/assembler.hpp"

// What the recordings in tests/exec_hardware cannot show: refusals, wider warps and idle lanes.
namespace warpsim::test {

TEST_CASE("Arithmetic with an unknown modifier is refused by its name") {
  const std::string form =
      GENERATE("IADD3{} R0, R1, R2, RZ", "IMAD.WIDE{} R0, R1, R2, R4", "LEA{} R0, R1, R2, 0x2", "IABS{} R0, R1",
               "LOP3.LUT{} R0, R1, R2, R3, 0x96, !PT", "SHF.L.U32{} R0, R1, R2, RZ", "PRMT{} R0, R1, R2, R3",
               "MOV R0, R1{}", "ISETP.LT.AND{} P0, PT, R0, R1, PT", "VIMNMX{} R0, R1, R2, PT",
               "IDP.4A.S8.S8{} R0, R1, R2, R3", "R2P PR, R0{}, 0x3", "FFMA{} R0, R1, R2, R3", "DADD{} R0, R2, R4",
               "HFMA2{} R0, R1, R2, R3", "HADD2 R0, R1{}, R2", "MUFU.RCP{} R0, R1", "I2F{} R0, R1", "I2F.U8 R0, R1{}",
               "F2FP.PACK_AB{} R0, R1, R2", "HMMA.16816.F32{} R0, R4, R8, R0", "IMMA.16832.S8.S8 R0, R4{}, R8.COL, R0",
               "LDSM.16.M88{} R0, [R1]", "HGMMA.64x8x16.F32 R0, gdesc[UR4]{}, R0");
  const auto check = [&](const char* modifier) {
    check_executable(parse_instruction(fmt::format(fmt::runtime(form), modifier)));
  };
  CAPTURE(form);
  CHECK_NOTHROW(check(""));
  CHECK_THROWS_WITH(check(".ODD"), ContainsSubstring("modifier .ODD"));
}

TEST_CASE("Carries and saved predicates belong to their own lanes") {
  const int lanes = GENERATE(32, 64);
  const RigOptions options{.threads = 64, .lanes = lanes};
  CHECK(results_of("IADD3 R5, P0, R0, -0x28, RZ; IADD3.X R4, RZ, 0x7, RZ, P0, !PT", options) ==
        tabulated(64, [](std::uint32_t thread) { return thread < 40 ? 7 : 8; }));
  CHECK(results_of("R2P PR, R0, 0x3f; P2R.B1 R4, PR, 0x5, 0x2e", options) ==
        tabulated(64, [](std::uint32_t thread) { return (thread & 0x2e) << 8 | 5; }));
}

TEST_CASE("Idle lanes keep their results and their carries") {
  const Values results = results_of(
      "MOV R4, 0x9; ISETP.LT.AND P1, PT, R0, 0x5, PT; PLOP3.LUT P0, PT, PT, PT, PT, 0x80, 0x0;"
      "@P1 IADD3 R4, P0, R0, R0, RZ; IMAD.X R4, R4, 0x2, RZ, P0");
  CHECK(results == tabulated(32, [](std::uint32_t thread) { return thread < 5 ? 4 * thread : 19; }));
}

TEST_CASE("A uniform multiply gives the upper word") {
  CHECK(results_of("UMOV UR4, 0xc0000000; UIMAD.HI.U32 UR5, UR4, 0x10, URZ; MOV R4, UR5") == Values(32, 12));
}

TEST_CASE("The extremum of three halves is the two instructions that the compiler fuses into it") {
  const std::string modifiers = GENERATE("", ".NAN", ".BF16_V2", ".BF16_V2.NAN");
  const std::string least = GENERATE("PT", "!PT");
  // The threads choose every three of these eight bytes, which make zeros, numbers and NaNs.
  const std::string operands =
      "MOV R8, 0xbc3c8000; MOV R9, 0xff7f7c40; LOP3.LUT R5, R0, 0x7, RZ, 0xc0, !PT; PRMT R5, R8, R5, R9;"
      "SHF.R.U32.HI R6, RZ, 0x3, R0; LOP3.LUT R6, R6, 0x7, RZ, 0xc0, !PT; PRMT R6, R8, R6, R9;"
      "SHF.R.U32.HI R7, RZ, 0x6, R0; PRMT R7, R8, R7, R9;"
      "IMAD R5, R5, 0x1010100, RZ; IMAD R6, R6, 0x1010100, RZ; IMAD R7, R7, 0x1010100, RZ;";
  const auto results = [&](const char* body) {
    return results_of(operands + fmt::format(fmt::runtime(body), modifiers, least), {.threads = 512});
  };
  CHECK(results("VHMNMX{0} R4, R5, -R6.H1_H1, |R7|, {1}") ==
        results("HMNMX2{0} R4, R5, -R6.H1_H1, {1}; HMNMX2{0} R4, R4, |R7|, {1}"));
}

TEST_CASE("A matrix instruction faults on part of a warp, or on a row that is misplaced") {
  CHECK_THROWS_WITH(results_of("HMMA.16816.F32 R4, R8, R12, RZ", {.threads = 20}), ContainsSubstring("all 32 threads"));
  CHECK_THROWS_WITH(results_of("LDSM.16.M88 R4, [RZ+0x8]", {.shared_bytes = 64}), ContainsSubstring("aligned"));
  CHECK_THROWS_WITH(results_of("LDSM.16.M88 R4, [RZ+0x800]", {.shared_bytes = 64}), ContainsSubstring("shared memory"));
}

}  // namespace warpsim::test
