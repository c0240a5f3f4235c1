#include <numeric>

#include "cli/async_kernels.hpp"

namespace warpsim {
namespace {

TEST_CASE_METHOD(AsyncKernels, "One warp's wait for a wgmma covers what its whole warp group reads") {
  const std::string mode = GENERATE("--quiet", "--untimed");
  const auto multiply = [&](const std::string& waits, const Words& options) {
    return launch("multiply_and_clear", "1", 128, {"out=f32[512]", waits}, options);
  };
  CHECK(result_of<float>(multiply("i32:1", {mode}), 512) == std::vector<float>(512, 16));
  CHECK(result_of<float>(multiply("i32:1", {mode, "--check"}), 512) == std::vector<float>(512, 16));
  check_failure(multiply("i32:0", {mode, "--check"}), 1, "shared-memory race");
}

TEST_CASE("The report and the timeline do not blame other warps alone for the waits for a wgmma") {
  const std::string command = GENERATE("run", "timeline");
  const auto run =
      run_warpsim({command, "cuda_hopper_matmul", "--gpu", "h100", "--param", "n=128", "--param", "k=4096"});
  CHECK_THAT(run.out, ContainsSubstring("wgmma or warps") && !ContainsSubstring("other warps"));
}

TEST_CASE_METHOD(AsyncKernels, "stmatrix and ldmatrix reach their own block by its address in the cluster") {
  listing = folder.write("fragments.sass", R"(.architecture sm_90a
.kernel "fragments"
.registers 16
.parameter_base 0x210
.parameter 0 8
0000 S2R R0, SR_TID.X ; stall=2 write=0
0010 S2R R1, SR_CgaCtaId ; stall=2 write=0
0020 LDC.64 R2, c[0x0][0x210] ; stall=2 write=0
0030 LEA R4, R1, 0x400, 0x18 ; stall=6 wait=0
0040 LEA R4, R0, R4, 0x4 ; stall=6
0050 LEA R5, R1, R0, 0x5 ; stall=6
0060 STSM.16.M88 [R4], R5 ; stall=6
0070 LDSM.16.M88 R6, [R4] ; stall=2 write=0
0080 IMAD.WIDE R2, R5, 0x4, R2 ; stall=6
0090 STG.E [R2.64], R6 ; stall=2 wait=0
00a0 EXIT ;
.end)");
  std::vector<std::uint32_t> threads(64);
  std::iota(threads.begin(), threads.end(), 0);
  CHECK(result_of(launch("fragments", "2", 32, {"out=u32[64]"}, {"--cluster", "2", "--shared-bytes", "128"}), 64) ==
        threads);
}

TEST_CASE_METHOD(AsyncKernels, "A wgmma that a warp of the group skips is a deadlock") {
  listing = folder.write("skip.sass", R"(.architecture sm_90a
.kernel "skip"
.registers 32
0000 S2R R0, SR_TID.X ; stall=2 write=0
0010 ISETP.LT.AND P0, PT, R0, 0x60, PT ; stall=13 wait=0
0020 @P0 HGMMA.64x8x16.F16 RZ, gdesc[URZ], RZ, !UPT, gsb0 ;
0030 WARPGROUP.DEPBAR.LE gsb0, 0x0 ;
0040 BAR.SYNC 0x0 ;
0050 EXIT ;
.end)");
  check_failure(launch("skip", "1", 128, {}, {GENERATE("--quiet", "--untimed")}), 1,
                "its warpgroup's wgmma, where 96 of 128 threads have arrived");
}

}  // namespace
}  // namespace warpsim
