#include "common/catch.hpp"
#include "exec/rig.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::test {

TEST_CASE("Both sides of a branch run, and meet again at the convergence barrier") {
  const int lanes = GENERATE(32, 64);
  Rig rig(R"(LOP3.LUT P0, RZ, R0, 0x1, RZ, 0xc0, !PT
             BSSY B0, `(after)
             @P0 BRA `(odd)
             MOV R4, 0xa; BRA `(join)
        odd: MOV R4, 0x14
       join: BSYNC B0
      after: VOTE.ANY R5, PT, PT; POPC R5, R5; IADD3 R4, R4, R5, RZ)",
          {.threads = lanes, .lanes = lanes});
  CHECK(rig.run() == tabulated(lanes, [](auto i) { return 32 + (i % 2 == 0 ? 10 : 20); }));
  CHECK(rig.instructions == 3 + (2 + 1) + (1 + 1) + 3);
}

TEST_CASE("Lanes that leave a loop wait for the last") {
  Rig rig(R"(BSSY B0, `(after)
       loop: IADD3 R4, R4, 0x1, RZ; ISETP.LE.AND P0, PT, R4, R0, PT; @P0 BRA `(loop)
             BSYNC B0
      after: NOP)");
  CHECK(rig.run() == tabulated(32, [](auto i) { return i + 1; }));
  CHECK(rig.instructions == 1 + 32 * 3 + 32 + 1);
}

TEST_CASE("A barrier does not wait for lanes that break out of it or exit") {
  CHECK(results_of(R"(BSSY B0, `(end); BSSY B1, `(inner)
                      ISETP.LT.AND P0, PT, R0, 0x8, PT; ISETP.GE.AND P1, PT, R0, 0x18, PT
                      @P0 BRA `(other)
                      BRA `(meet)
               other: ISETP.LT.AND P2, PT, R0, 0x4, PT
                      @P2 BREAK B1
                      @P2 BRA `(outer)
                meet: @P1 EXIT
                      BSYNC B1
               inner: VOTE.ANY R4, PT, PT
               outer: BSYNC B0
                 end: VOTE.ANY R5, PT, PT; IADD3 R4, R5, -R4, RZ)") == tabulated(32, [](auto i) {
          return i < 4 ? 0xffffff : i < 24 ? 0xf : 0;
        }));
}

TEST_CASE("A recursive function saves its convergence barrier, and returns converged") {
  // f(n) = n == 0 ? 0 : n + f(n - 1)
  const Values results = results_of(R"(MOV R10, RZ; LOP3.LUT R5, R0, 0x7, RZ, 0xc0, !PT
               LEPC R20, `(back); CALL.REL.NOINC `(f)
         back: VOTE.ANY R6, PT, PT; IADD3 R4, R4, R6, 0x1; BRA `(end)
            f: BMOV.32.CLEAR R6, B6; STL.64 [R10], R20; STL [R10+0x8], R6; STL [R10+0xc], R5
               IADD3 R10, R10, 0x10, RZ; BSSY B6, `(restore)
               ISETP.EQ.AND P0, PT, R5, RZ, PT; @P0 BRA `(join)
               IADD3 R5, R5, -0x1, RZ; LEPC R20, `(add); CALL.REL.NOINC `(f)
          add: LDL R5, [R10+-0x4]; IADD3 R4, R4, R5, RZ
         join: BSYNC B6
      restore: IADD3 R10, R10, -0x10, RZ; LDL R6, [R10+0x8]; LDL.64 R20, [R10]; BMOV.32 B6, R6
               RET.ABS.NODEC R20 0x0
          end: NOP)",
                                    {.local_bytes = 128});
  CHECK(results == tabulated(32, [](auto i) { return i % 8 * (i % 8 + 1) / 2; }));
}

TEST_CASE("An indirect branch sends each lane to its own target") {
  CHECK(results_of(R"(LOP3.LUT R6, R0, 0x3, RZ, 0xc0, !PT; IMAD R6, R6, 0x10, RZ; MOV R7, RZ
                      BRX R6 0x0
                      IADD3 R4, R4, 0x1, RZ; IADD3 R4, R4, 0x1, RZ; IADD3 R4, R4, 0x1, RZ)") ==
        tabulated(32, [](auto i) { return 3 - i % 4; }));
  CHECK_THROWS_WITH(results_of("MOV R6, 0x4000; MOV R7, RZ; RET.ABS.NODEC R6 0x0"),
                    ContainsSubstring("jumps to 0x4000, where there is no instruction"));
}

TEST_CASE("Lanes of one warp take turns at a spin lock") {
  Rig rig(R"(MOV R6, RZ; MOV R7, 0x1; BSSY B0, `(held)
       spin: YIELD; ATOMG.E.CAS.STRONG.GPU PT, R5, [R2], R6, R7; ISETP.NE.AND P0, PT, R5, RZ, PT; @P0 BRA `(spin)
             BSYNC B0
       held: LDG.E R5, [R2.64+0x4]; IADD3 R5, R5, 0x1, RZ; STG.E [R2.64+0x4], R5
             MEMBAR.SC.GPU; ATOMG.E.EXCH.STRONG.GPU PT, RZ, [R2.64], RZ)",
          {.threads = 64, .blocks = 3});
  rig.run();
  CHECK(rig.data(2) == Values{0, 192});
}

// Without this, Pannotia's pagerank takes 62% more instructions than an H100 counts; with it, 0.3% fewer.
TEST_CASE("Lanes that yield at one place go on together") {
  CHECK(results_of(R"(LOP3.LUT P0, RZ, R0, 0x1, RZ, 0xc0, !PT; @P0 BRA `(meet); NOP
                meet: YIELD; VOTE.ANY R4, PT, PT)") == Values(32, ~0U));
}

TEST_CASE("An untimed block can wait for one that starts after it") {
  Rig rig(R"(MOV R5, 0x1; RED.E.ADD.STRONG.GPU [R2.64], R5
       spin: YIELD; LDG.E.STRONG.GPU R4, [R2.64]; ISETP.NE.AND P0, PT, R4, 0x280, PT; @P0 BRA `(spin))",
          {.blocks = 20});
  CHECK(rig.run() == Values(640, 640));
}

TEST_CASE("WARPSYNC gathers the lanes of its mask") {
  CHECK(results_of(R"(LOP3.LUT P0, RZ, R0, 0x1, RZ, 0xc0, !PT; @P0 BRA `(meet); NOP
                meet: WARPSYNC 0xffffffff; VOTE.ANY R4, PT, PT)") == Values(32, ~0U));
  CHECK(results_of(R"(ISETP.LT.AND P0, PT, R0, 0x10, PT; MOV R5, 0xffff0000; @P0 MOV R5, 0xffff
                      WARPSYNC.EXCLUSIVE R5; VOTE.ANY R4, PT, PT)") ==
        tabulated(32, [](auto i) { return i < 16 ? 0xffff : 0xffff0000; }));
}

TEST_CASE("A collective joins lanes from two places, and sends each back") {
  CHECK(results_of(R"(LOP3.LUT P0, RZ, R0, 0x1, RZ, 0xc0, !PT; @P0 BRA `(odd)
                      IADD3 R5, R0, 0x100, RZ
                      WARPSYNC.COLLECTIVE 0xffffffff, `(a); SHFL.BFLY PT, R4, R5, 0x1, 0x1f; ENDCOLLECTIVE
                   a: BRA `(end)
                 odd: MOV R5, R0
                      WARPSYNC.COLLECTIVE 0xffffffff, `(b); SHFL.BFLY PT, R4, R5, 0x1, 0x1f; ENDCOLLECTIVE
                   b: IADD3 R4, R4, 0x1000, RZ
                 end: NOP)") == tabulated(32, [](auto i) { return (i ^ 1) + (i % 2 == 0 ? 0 : 0x1100); }));
}

TEST_CASE("A uniform branch takes all lanes or none") {
  const std::string first = "ISETP.EQ.AND P0, PT, R0, RZ, PT;";
  CHECK(results_of(first + "@P0 BRA.U.ANY `(end); MOV R4, 0x1; end: NOP") == Values(32, 0));
  CHECK(results_of(first + "@P0 BRA.U.ALL `(end); MOV R4, 0x1; end: NOP") == Values(32, 1));
}

TEST_CASE("BRA.DIV is taken only when lanes of its mask are elsewhere") {
  const std::string test = "BRA.DIV ~URZ, `(end); MOV R4, 0x1; end: NOP";
  CHECK(results_of(test, {.threads = 20}) == Values(20, 1));
  CHECK(results_of("ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 BRA `(end);" + test) == Values(32, 0));
}

TEST_CASE("A block barrier orders shared memory, and does not wait for warps that exit") {
  CHECK(results_of(R"(ISETP.GE.AND P0, PT, R0, 0x40, PT; @P0 EXIT
                      STS [R0.X4], R0; BAR.SYNC 0x0; IADD3 R5, -R0, 0x3f, RZ; LDS R4, [R5.X4])",
                   {.threads = 96, .shared_bytes = 256}) == tabulated(96, [](auto i) { return i < 64 ? 63 - i : 0; }));
}

TEST_CASE("Barriers reduce their threads' predicates") {
  const auto reduced = [](const std::string& reduction, const std::string& limit) {
    return results_of(
        "ISETP.LT.AND P0, PT, R0, " + limit + ", PT; BAR.RED." + reduction +
            (reduction == "POPC" ? " 0x0, P0; B2R.RESULT R4" : " 0x0, P0; B2R.RESULT RZ, P1; @P1 MOV R4, 0x1"),
        {.threads = 70});
  };
  CHECK(reduced("POPC", "0x29") == Values(70, 41));
  CHECK(reduced("AND", "0x45") == Values(70, 0));
  CHECK(reduced("AND", "0x46") == Values(70, 1));
  CHECK(reduced("OR", "0x0") == Values(70, 0));
  CHECK(reduced("OR", "0x1") == Values(70, 1));
}

TEST_CASE("A producer arrives at a named barrier without waiting") {
  CHECK(results_of(R"(ISETP.LT.AND P0, PT, R0, 0x20, PT; ISETP.GE.AND P1, PT, R0, 0x40, PT
                      @P1 STS [R0.X4], R0; @P1 BAR.ARV 0x3, 0x40
                      @P0 BAR.SYNC 0x3, 0x40; @P0 LDS R4, [R0.X4+0x100])",
                   {.threads = 96, .shared_bytes = 384, .check = true}) ==
        tabulated(96, [](auto i) { return i < 32 ? i + 64 : 0; }));
}

TEST_CASE("Deadlocks say who waits for what") {
  CHECK_THROWS_WITH(
      results_of("ISETP.LT.AND P0, PT, R0, 0x20, PT; @P0 BAR.SYNC 0x1; BAR.SYNC 0x0", {.threads = 96}),
      "deadlock in kernel k, block (0, 0, 0): warp 0 waits for barrier 1, where 32 of 96 threads have arrived");
  CHECK_THROWS_WITH(results_of("ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 BRA `(b); WARPSYNC 0xffffffff; b: BAR.SYNC 0x0"),
                    ContainsSubstring("lanes 0xffffffff to meet, where only lanes 0xfffffffe have arrived"));
}

TEST_CASE("Traps and running off the end are faults") {
  CHECK_THROWS_WITH(results_of("ISETP.EQ.AND P0, PT, R0, 0x25, PT\n@P0 BPT.TRAP 0x1", {.threads = 64}),
                    "kernel k, block (0, 0, 0), thread (37, 0, 0), at k:2 (`@P0 BPT.TRAP 0x1`): trap");
  Rig rig("NOP");
  rig.module.programs[0].instructions.pop_back();
  CHECK_THROWS_AS(rig.run(), ProgramFault);
}

}  // namespace warpsim::test
