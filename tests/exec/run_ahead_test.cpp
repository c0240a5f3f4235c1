#include <fmt/format.h>

#include "common/catch.hpp"
#include "exec/rig.hpp"

namespace warpsim::test {
namespace {

/// One warp, stepped by hand as the timing model would, that has run the rig's first instructions.
class SteppedWarp {
 public:
  explicit SteppedWarp(const std::string& body)
      : rig(body, {.shared_bytes = 64}), kernel(rig.launch()), block_(kernel->start_block(0, 0, nullptr)) {
    for (int instruction = 0; instruction < 4; ++instruction) issue();
  }

  const IssuedInstruction& issue() {
    block_->issue(0, {Cycles(100)}, issued_);
    return issued_;
  }
  /// How many lanes executed each instruction.
  std::vector<int> run_ahead() {
    RunAhead ahead;
    block_->run_ahead(0, ahead);
    return {ahead.executed_lanes.begin(), ahead.executed_lanes.begin() + ahead.size};
  }
  Values finish() {
    while (issue().outcome != WarpOutcome::Exited) run_ahead();
    kernel->commit();
    return rig.results();
  }

  Rig rig;
  std::unique_ptr<KernelExecution> kernel;

 private:
  std::unique_ptr<BlockExecution> block_;
  IssuedInstruction issued_;
};

}  // namespace

TEST_CASE("A warp runs ahead through arithmetic, and says how many lanes took part in each instruction") {
  SteppedWarp warp(R"(ISETP.LT.AND P0, PT, R0, 0x5, PT; @P0 IADD3 R4, R0, 0x64, RZ; @!PT MOV R4, RZ
                      SHFL.BFLY PT, R4, R4, 0x1, 0x1f; STS [RZ], R4)");
  CHECK(warp.run_ahead() == std::vector{32, 5, 0, 32});
  CHECK(warp.issue().shared_lanes == 0xffff'ffff);
  CHECK(warp.finish() == tabulated(32, [](auto i) { return (i ^ 1) < 5 ? (i ^ 1) + 100 : 0; }));
}

TEST_CASE("It stops at whatever time or another warp could change, and at what could fault") {
  const std::string stop =
      GENERATE("CS2R R6, SR_CLOCKLO", "S2R R6, SR_GLOBALTIMERLO", "LDS R6, [RZ]", "LDG.E R6, [R2.64]",
               "LDC R6, c[0x0][R0]", "B2R.RESULT R6", "MOV R6, c[0x0][0x150]");
  CAPTURE(stop);
  CHECK(SteppedWarp("MOV R5, 0x1; " + stop).run_ahead().size() == 1);
}

TEST_CASE("It does not run ahead of an atomic's result") {
  SteppedWarp warp("MOV R5, 0x1; ATOMG.E.ADD PT, R6, [R2.64], R5; MOV R5, 0x2; IMAD R4, R6, R5, RZ");
  warp.issue();
  warp.issue();
  CHECK(warp.run_ahead().empty());
  warp.issue();
  CHECK(warp.run_ahead().empty());
  warp.kernel->commit();
  CHECK_FALSE(warp.run_ahead().empty());
  CHECK(warp.finish() == tabulated(32, [](auto i) { return 2 * i; }));
}

TEST_CASE("Nor of the predicate that a wait on an mbarrier sets when it wakes") {
  SteppedWarp warp("SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [RZ], RZ; MOV R5, 0x1; SEL R4, R5, RZ, P1");
  warp.issue();
  CHECK(warp.run_ahead().size() == 1);
}

TEST_CASE("Loads and stores at any stride see the warp's own earlier stores, and leave the bytes between them") {
  const std::uint32_t stride = GENERATE(1, 2, 33);
  const std::uint32_t start = GENERATE(0, 5, 1020);  // the last crosses a page
  const int threads = GENERATE(32, 20);
  CAPTURE(stride, start, threads);
  Rig rig(fmt::format(R"(IMAD R5, R0, {0:#x}, RZ; IMAD.WIDE R6, R5, 0x4, R2; IMAD.WIDE R8, R0, 0x4, R2
                         LDG.E R5, [R6.64+{1:#x}]; IADD3 R5, R5, 0x10000, RZ; STG.E [R6.64+{1:#x}], R5
                         LDG.E R4, [R8.64+{2:#x}])",
                      stride, 4 * start, 4 * start + 4),
          {.threads = threads, .data_words = 4096});
  Values expected = tabulated(4096, [](auto i) { return i; });
  rig.set_data(expected);
  for (int thread = 0; thread < threads; ++thread) expected[start + thread * stride] += 0x10000;
  CHECK(rig.run() == tabulated(threads, [&](auto i) { return expected[start + i + 1]; }));
  CHECK(rig.data(4096) == expected);
}

}  // namespace warpsim::test
