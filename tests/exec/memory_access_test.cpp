#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <random>

#include "common/catch.hpp"
#include "exec/rig.hpp"

namespace warpsim::test {
namespace {

struct ElementKind {
  std::string modifier;
  int bytes;
  bool is_signed = false;
};

/// Gives each thread the element that it uses, or -1 for none.
Values pattern_of_kind(int kind, int threads, std::mt19937& random) {
  Values elements(threads);
  std::iota(elements.begin(), elements.end(), kind == 1 ? 5 : 0);
  if (kind >= 2) std::ranges::shuffle(elements, random);
  for (std::uint32_t& element : elements) element = kind == 3 && random() % 3 == 0 ? ~0U : element;
  return elements;
}

std::uint32_t after_atomic(const std::string& operation, std::uint32_t old, std::uint32_t operand) {
  Rig rig(fmt::format("MOV R5, {:#x}; ATOMG.E.{}.STRONG.GPU PT, R4, [R2.64], R5", operand, operation), {.threads = 1});
  rig.set_data({old});
  CHECK(rig.run()[0] == old);
  return rig.data(1)[0];
}

}  // namespace

TEST_CASE("Elements of every size pass through every memory, in any pattern") {
  const ElementKind kind =
      GENERATE(ElementKind{".U8", 1}, ElementKind{".S8", 1, true}, ElementKind{".U16", 2}, ElementKind{".S16", 2, true},
               ElementKind{"", 4}, ElementKind{".64", 8}, ElementKind{".128", 16});
  const int pattern = GENERATE(0, 1, 2, 3);
  const int lanes = GENERATE(32, 64);
  const bool check = GENERATE(false, true);
  CAPTURE(kind.modifier, pattern, lanes, check);
  constexpr int kThreads = 96;
  constexpr std::size_t kFrom = 0x200;
  constexpr std::size_t kTo = 0xa00;
  std::mt19937 random(pattern);
  const Values elements = pattern_of_kind(pattern, kThreads, random);
  Values data =
      tabulated(2048, [&](auto i) { return i < kThreads ? elements[i] : static_cast<std::uint32_t>(random()); });

  Rig rig(fmt::format(R"(IMAD.WIDE R6, R0, 0x4, R2; LDG.E R5, [R6.64]; ISETP.GE.AND P0, PT, R5, RZ, PT
                         IMAD.WIDE R6, R5, {1}, R2; IMAD R5, R5, {1}, RZ
                         @P0 LDG.E{0} R8, [R6.64+{2}]; @P0 STS{0} [R5], R8; @P0 LDS{0} R12, [R5]
                         @P0 STL{0} [R5], R12; @P0 LDL{0} R16, [R5]; @P0 STL{0} [RZ], R16; @P0 LDL{0} R20, [RZ]
                         @P0 STG.E{0} [R6.64+{3}], R20; @P0 LD.E{0} R24, [R6.64+{3}]; @P0 MOV R4, R24)",
                      kind.modifier, kind.bytes, kFrom, kTo),
          {.threads = kThreads,
           .lanes = lanes,
           .shared_bytes = 2048,
           .local_bytes = 2048,
           .data_words = 2048,
           .check = check});
  rig.set_data(data);
  const Values results = rig.run();

  const std::span bytes = std::as_writable_bytes(std::span(data));
  const Values expected = tabulated(kThreads, [&](auto thread) {
    std::uint32_t word = 0;
    if (elements[thread] == ~0U) return word;
    const std::size_t offset = std::size_t{elements[thread]} * kind.bytes;
    std::memcpy(&bytes[kTo + offset], &bytes[kFrom + offset], kind.bytes);
    std::memcpy(&word, &bytes[kFrom + offset], std::min(kind.bytes, 4));
    const std::uint32_t sign = kind.is_signed ? 1U << (8 * kind.bytes - 1) : 0;
    return (word ^ sign) - sign;
  });
  CHECK(results == expected);
  CHECK(rig.data(2048) == data);
}

TEST_CASE("One generic access can reach all three memories") {
  Rig rig(R"(ISETP.EQ.AND P1, PT, R0, 0x1, PT; ISETP.EQ.AND P2, PT, R0, 0x2, PT; MOV R6, R2; MOV R7, R3
             @P1 LDC.64 R6, c[0x0][0x18]; @P2 LDC.64 R6, c[0x0][0x20]
             IADD3 R5, R0, 0x10, RZ; ST.E [R6.64+0x4], R5
             @P1 LDS R4, [0x4]; @P2 LDL R4, [0x4]; QSPC.E.G P0, RZ, [R6]; @P0 MOV R4, 0x7)",
          {.threads = 3, .shared_bytes = 16, .local_bytes = 16});
  CHECK(rig.run() == Values{7, 17, 18});
  CHECK(rig.data(2) == Values{0, 16});
}

TEST_CASE("Bad accesses name the kernel, block, thread, line and place") {
  const auto run = [](const std::string& access) {
    results_of("ISETP.EQ.AND P0, PT, R1, 0x1, PT; IMAD.WIDE R6, R0, 0x4, R2\n@P0 " + access,
               {.blocks = 2, .shared_bytes = 64, .local_bytes = 16, .data_words = 30, .check = true});
  };
  CHECK_THROWS_WITH(run("LDG.E R4, [R6.64]"),
                    "kernel k, block (1, 0, 0), thread (30, 0, 0), at k:2 (`@P0 LDG.E R4, [R6.64]`): "
                    "out-of-bounds read of 4 bytes at byte 120 of buffer data, which has 120 bytes");
  CHECK_THROWS_WITH(run("STG.E [R6.64+-0x8], R4"), ContainsSubstring("write of 4 bytes at byte -8 of buffer data"));
  CHECK_THROWS_WITH(run("LDG.E.128 R8, [R2.64+0x70]"), ContainsSubstring("out-of-bounds read of 16 bytes at byte 112"));
  CHECK_THROWS_WITH(run("LDG.E.64 R4, [R6.64]"),
                    ContainsSubstring("thread (1, 0, 0)") && ContainsSubstring("misaligned"));
  CHECK_THROWS_WITH(run("RED.E.ADD [RZ.64], R4"), ContainsSubstring("at address 0x0, which is in no buffer"));
  CHECK_THROWS_WITH(run("STS [R0.X4], R4"), ContainsSubstring("at byte 64 of shared memory, which has 64 bytes"));
  CHECK_THROWS_WITH(run("LDS R4, [0x2]"), ContainsSubstring("misaligned read of 4 bytes at byte 2 of shared memory"));
  CHECK_THROWS_WITH(run("LDL R4, [0x10]"), ContainsSubstring("at byte 16 of the thread's local memory"));
}

TEST_CASE("Only reads, and only those near the data, go on out of bounds") {
  const auto run = [](const std::string& access) {
    Rig rig("MOV R4, 0x7; " + access, {.threads = 1, .shared_bytes = 64, .local_bytes = 16, .data_words = 30});
    rig.set_data(Values(30, 5));
    return rig.run().at(0);
  };
  for (const char* read : {"LDG.E R4, [R2.64+0x78]", "LDG.E R4, [R2.64+0x1000]", "LDS R4, [0x40]", "LDL R4, [0x10]"}) {
    CHECK(run(read) == 0);
  }
  CHECK(run("LDG.E.128 R8, [R2.64+0x70]; IADD3 R4, R9, R10, R11") == 5);
  for (const char* fault :
       {"STG.E [R2.64+0x78], R4", "RED.E.ADD [R2.64+0x78], R4", "STS [0x40], R4", "STL [0x10], R4",
        "LDG.E R4, [R2.64+0x7a]", "LDG.E R4, [R2.64+-0x700000]", "LDS R4, [0x800]", "LDL R4, [0x800]"}) {
    CHECK_THROWS_WITH(run(fault), ContainsSubstring("kernel k, block (0, 0, 0), thread (0, 0, 0)"));
  }
}

TEST_CASE("So it is just before shared memory, where the reserved space comes first") {
  const auto run = [](const std::string& access, bool check) {
    Rig rig("MOV R4, 0x7; " + access, {.threads = 1, .shared_bytes = 64, .check = check});
    rig.module.programs[0].shared_base = kibibytes(1);
    return rig.run().at(0);
  };
  CHECK(run("LDS R4, [0x3fc]", false) == 0);
  CHECK_THROWS_WITH(run("LDS R4, [0x3fc]", true), ContainsSubstring("read of 4 bytes at byte -4 of shared memory"));
  CHECK_THROWS_WITH(run("STS [0x3fc], R4", false), ContainsSubstring("write of 4 bytes at byte -4 of shared memory"));
  // Cooperative groups keep their own data at its start.
  CHECK(run("STS [0x10], R4; MOV R4, RZ; LDS R4, [0x10]", true) == 7);
}

TEST_CASE("Atomics compute what PTX says") {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  CHECK(after_atomic("ADD", 5, ~0U) == 4);
  CHECK(after_atomic("MIN", 5, ~0U) == 5);
  CHECK(after_atomic("MIN.S32", 5, ~0U) == ~0U);
  CHECK(after_atomic("MAX", 5, ~0U) == ~0U);
  CHECK(after_atomic("MAX.S32", 5, ~0U) == 5);
  CHECK(after_atomic("AND", 6, 3) == 2);
  CHECK(after_atomic("OR", 6, 3) == 7);
  CHECK(after_atomic("XOR", 6, 3) == 5);
  CHECK(after_atomic("EXCH", 6, 3) == 3);
  CHECK(after_atomic("INC", 2, 3) == 3);
  CHECK(after_atomic("INC", 3, 3) == 0);
  CHECK(after_atomic("DEC", 2, 3) == 1);
  CHECK(after_atomic("DEC", 0, 3) == 3);
  CHECK(after_atomic("DEC", 9, 3) == 3);
  CHECK(after_atomic("ADD.F32.FTZ.RN", bits(1.5F), bits(2)) == bits(3.5F));
  CHECK(after_atomic("ADD.F32.FTZ.RN", 1, 1) == 0);
  CHECK(after_atomic("ADD.F16x2.RN", 0x3c00'4000, 0x3c00'3c00) == 0x4000'4200);
  CHECK(after_atomic("ADD.BF16x2.RN", 0x3f80'4000, 0x3f80'3f80) == 0x4000'4040);
}

TEST_CASE("Lanes' atomics on one word follow one another") {
  const Values tickets = tabulated(64, [](auto i) { return i; });
  CHECK(results_of("MOV R5, 0x1; ATOMG.E.ADD PT, R4, [R2.64], R5", {.threads = 64}) == tickets);
  CHECK(results_of("ATOMS.POPC.INC.32 R4, [URZ]", {.threads = 64, .shared_bytes = 4}) == tickets);
  CHECK(results_of("MOV R5, 0x9; ATOMS.CAS R4, [RZ], RZ, R5", {.threads = 3, .shared_bytes = 4}) == Values{0, 9, 9});
  CHECK(results_of("MOV R5, 0x9; ATOMS.CAST.SPIN R4, [RZ], RZ, R5", {.threads = 3, .shared_bytes = 4}) ==
        Values{1, 0, 0});
  Rig wide("MOV R6, 0x80000000; MOV R7, RZ; RED.E.ADD.64 [R2.64], R6", {.threads = 5});
  wide.run();
  CHECK(wide.data(2) == Values{0x8000'0000, 2});
}

TEST_CASE("A generic atomic with a predicate leaves shared memory to the compiler's fallback") {
  CHECK(results_of(R"(ISETP.EQ.AND P1, PT, R0, 0x1, PT; MOV R6, R2; MOV R7, R3; @P1 LDC.64 R6, c[0x0][0x18]
                      ATOM.E.ADD.F32.FTZ.RN P0, RZ, [R6.64], R0; @P0 MOV R4, 0x1)",
                   {.threads = 2, .shared_bytes = 4}) == Values{1, 0});
}

TEST_CASE("Asynchronous copies fill with zeros what they do not read") {
  // Thread t reads 16 - 4t bytes.
  Rig rig(R"(MOV R8, 0x7; MOV R9, 0x7; MOV R10, 0x7; MOV R11, 0x7; STS.128 [R0.X16], R8
             IMAD.WIDE R6, R0, 0x4, R2; ISETP.LT.AND P0, PT, R0, 0x4, PT; IMAD R5, R0, 0x10, RZ
             LDGSTS.E.BYPASS.128.ZFILL [R5], [R6.64], P0; LDGDEPBAR; DEPBAR.LE SB0, 0x0
             LDS.128 R8, [R5]; IADD3 R4, R8, R9, R10; IADD3 R4, R4, R11, RZ)",
          {.threads = 5, .shared_bytes = 80});
  rig.set_data({1, 10, 100, 1000});
  CHECK(rig.run() == Values{1111, 111, 11, 1, 0});
}

TEST_CASE("Lanes of an asynchronous copy that do not read write zeros, where all others read one address") {
  Rig rig(R"(MOV R6, c[0x0][0x160]; MOV R7, c[0x0][0x164]; SHF.L.U32 R5, R0, 0x2, RZ
             ISETP.LT.AND P0, PT, R0, 0x2, PT
             LDGSTS.E [R5], [R6.64], P0; LDGDEPBAR; DEPBAR.LE SB0, 0x0; LDS R4, [R5])",
          {.threads = 4, .shared_bytes = 16});
  rig.set_data({7});
  CHECK(rig.run() == Values{7, 7, 0, 0});
}

TEST_CASE("A bulk copy completes the transactions that its mbarrier expects") {
  Rig rig(R"(ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA `(wait)
             UMOV UR4, 0x1ffffe; UMOV UR5, 0x7ffff800; SYNCS.EXCH.64 URZ, [0x800], UR4
             MOV R5, 0x640; SYNCS.ARRIVE.TRANS64 RZ, [0x800], R5
       wait: BAR.SYNC 0x0; ISETP.NE.AND P0, PT, R0, 0x20, PT
             UMOV UR4, 0x0; UMOV UR5, 0x800; ULDC.64 UR6, c[0x0][0x160]; UMOV UR8, 0x64
             @!P0 UBLKCP.S.G [UR4], [UR6], UR8
      again: SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [0x800], RZ; @!P1 BRA `(again)
             LDS R4, [R0.X16+0xc])",
          {.threads = 100, .shared_bytes = 2056, .check = true});
  rig.set_data(tabulated(1024, [](auto i) { return i; }));
  CHECK(rig.run() == tabulated(100, [](auto i) { return 4 * i + 3; }));
}

TEST_CASE("Barrier objects pass a phase when all have arrived") {
  const std::string first = "ISETP.EQ.AND P0, PT, R0, RZ, PT;";
  const std::string sm80 = first + R"(MOV R6, 0x3fffffc0; MOV R7, 0x7fffffc0; @P0 STS.64 [0x100], R6; BAR.SYNC 0x0
       again: STS [R0.X4], R0; ATOMS.ARRIVE.64 R6, [0x100]
        wait: YIELD; LDS R8, [0x104]; LOP3.LUT P1, RZ, R8, 0x80000000, R7, 0x48, !PT; @!P1 BRA `(wait);)";
  const std::string sm90 =
      first + R"(UMOV UR4, 0x1fff80; UMOV UR5, 0x7ffe0000; @P0 SYNCS.EXCH.64 URZ, [0x100], UR4; BAR.SYNC 0x0
       again: STS [R0.X4], R0; SYNCS.ARRIVE.TRANS64.A1T0 R6, [0x100], RZ
        wait: SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [0x100], R7; @!P1 BRA `(wait);)";
  const std::string exchange = R"(LOP3.LUT R5, R0, 0x20, RZ, 0x3c, !PT; LDS R5, [R5.X4]; IADD3 R4, R4, R5, 0x100
                                  BAR.SYNC 0x0; ISETP.LT.AND P2, PT, R4, 0x300, PT; @P2 BRA `(again))";
  for (const std::string& meeting : {sm80, sm90}) {
    CHECK(results_of(meeting + exchange, {.threads = 64, .shared_bytes = 264, .check = true}) ==
          tabulated(64, [](auto i) { return 3 * (256 + (i ^ 32)); }));
  }
}

}  // namespace warpsim::test
