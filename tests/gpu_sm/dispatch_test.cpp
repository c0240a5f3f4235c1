// What holds up a scheduler, against an H100's cycles for validation/mechanisms/sources/issue.cu.

#include <fmt/format.h>

#include "common/catch.hpp"
#include "gpu_sm/h100_sass.hpp"

namespace warpsim {
namespace {

/// Cycles for each lap of a loop that has `body` and three instructions more. The body starts at 0x50.
double cycles_per_lap(TestGpu& gpu, const std::string& body, int jump_stall, std::uint32_t warps = 1) {
  const auto time_of = [&](int laps) {
    const std::string code = fmt::format(
        "[s15] MOV R9, RZ; {} [s4] IADD3 R9, R9, 1, RZ; [s4] ISETP.LT.AND P0, PT, R9, {}, PT; [s{}] @P0 BRA 0x50; EXIT",
        body, laps, jump_stall);
    return gpu.run(H100Sass::sass(code, warps)).cycles.real();
  };
  return (time_of(400) - time_of(200)) / 200;
}

TEST_CASE_METHOD(H100Sass, "A jump takes 10 cycles, or its stall count") {
  const int stall = GENERATE(5, 6, 12);
  TestGpu gpu = h100();
  CHECK(cycles_per_lap(gpu, "", stall) == 8 + std::max(10, stall));
}

TEST_CASE_METHOD(H100Sass, "A jump wastes two cycles of its scheduler's fetch") {
  TestGpu gpu = h100();
  CHECK(cycles_per_lap(gpu, "", 5, 32) == Approx(8 * (3 + 2)).epsilon(0.01));
}

TEST_CASE_METHOD(H100Sass, "BSYNC takes a whole warp 13 cycles") {
  CHECK(h100().cycles_per_step(sass(), "[s1] BSSY B0, 0x0; [s5] BSYNC B0;") == 1 + 13);
}

TEST_CASE_METHOD(H100Sass, "A widening multiply stops its scheduler, and its warp's stall count, for two cycles") {
  TestGpu gpu = h100();
  CHECK(gpu.cycles_per_step(sass(), "[s4] IMAD.HI.U32 R8, R9, 3, RZ;") == 6);
  CHECK(gpu.cycles_per_step(
            sass(), "[s1] IMAD.WIDE R8, R5, 3, RZ; [s1] MOV R4, RZ; [s1] UMOV UR4, URZ; [s1] MOV R6, RZ;") == 6);
}

TEST_CASE_METHOD(H100Sass, "An fp64 multiply-add of three fresh operands takes three cycles, as a wait") {
  const LaunchStatistics run = h100().run(sass(repeated("[s2] DFMA R8, R10, R12, R14;", 100) + "EXIT"));
  CHECK(h100().cycles_per_step(sass(repeated("[s2] DFMA R8, R10, R12, R14;", 4)), "[s2] DFMA R8, R10, R12, R14;") == 3);
  CHECK(run.total.states[WarpState::DispatchStall] == 0);
}

TEST_CASE_METHOD(H100Sass, "A barrier takes the data stage for four cycles as it opens") {
  TestGpu gpu = h100({"sm.count=1"});
  TestKernel kernel = sass("", 2);
  kernel.blocks = 32;
  kernel.shared = kibibytes(1);
  const double lap = gpu.cycles_per_step(kernel, repeated("[s2] LDS R8, [RZ];", 3) + "[s5] BAR.SYNC 0x0;", 128);
  CHECK(lap / 64 == Approx(3 + 4.0 / 2).epsilon(0.03));
}

TEST_CASE_METHOD(H100Sass, "Blocks start on the schedulers in turn") {
  TestGpu gpu = h100({"sm.count=1"});
  // Only a block's first warp works, and it fills a scheduler.
  TestKernel kernel = sass("[s15] ISETP.GE.AND P0, PT, R0, 32, PT; [s5] @P0 EXIT;", 4);
  kernel.blocks = 4;
  CHECK(gpu.cycles_per_step(kernel, "[s1] FADD R8, R9, 1;", 256) == 1);
}

TEST_CASE_METHOD(H100Sass, "The oldest block ends first, and its warps together") {
  TestGpu gpu = h100({"sm.count=1"});
  TestKernel kernel = sass(repeated("[s2 y] FADD R8, R9, 1;", 2000) + "EXIT", 16);
  const auto mean_life = [&](std::uint32_t blocks) {
    kernel.blocks = blocks;
    return gpu.run(kernel).warp_cycles.real() / (16 * blocks) / 2000;
  };
  // Four warps share a scheduler to the end; a second block's end after twice as long.
  CHECK(mean_life(1) == Approx(4).epsilon(0.03));
  CHECK(mean_life(2) == Approx((4 + 8) / 2).epsilon(0.03));
}

TEST_CASE("Code beyond what a launch brings along comes through the L2") {
  TestGpu gpu({.gpu = "h100"});
  constexpr int kLines = 2048;  // of which 512 come with the launch
  const LaunchId first = gpu.launch(H100Sass::sass(repeated("[s1] NOP;", 8 * kLines - 5) + "EXIT"));
  const LaunchStatistics cold = gpu.finish().at(first);
  const LaunchId second = gpu.launch_again(first);
  const LaunchStatistics warm = gpu.finish().at(second);
  CHECK(cold.memory.dram_read == Bytes(kLineBytes) * (kLines - 512));
  CHECK(cold.memory.l2_read_sectors_from_l1 == 0);
  CHECK(warm.memory.dram_read == Bytes(0));
  // An H100 takes 16 cycles for a line that came with the launch, 43 for one in the L2, and 112 for one in DRAM.
  CHECK(cold.cycles.real() == Approx(512 * 16 + (kLines - 512) * 112).epsilon(0.15));
  CHECK(warm.cycles.real() == Approx(512 * 16 + (kLines - 512) * 43).epsilon(0.15));
}

TEST_CASE_METHOD(H100Sass, "Waits for wgmma are at a barrier, as Nsight Compute has them") {
  const std::string multiply = "[s2] HGMMA.64x256x16.F32 R24, R4, gdesc[UR4], R24";
  const LaunchStatistics run =
      h100().run(sass(repeated(multiply + ";", 31) + multiply + ", gsb0; [s1] WARPGROUP.DEPBAR.LE gsb0, 0x0; EXIT", 4));
  CHECK(run.total.states[WarpState::MathPipeThrottle] == 0);
  CHECK(static_cast<double>(run.total.states[WarpState::Barrier]) == Approx(4 * 32 * 128).epsilon(0.02));
}

}  // namespace
}  // namespace warpsim
