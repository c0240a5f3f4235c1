#include <fmt/format.h>

#include "common/catch.hpp"
#include "config/peaks.hpp"
#include "gpu_sm/test_gpu.hpp"

namespace warpsim {
namespace {

/// A loop whose body is `pattern` for each of eight sets of registers, `times` over; {0} and {1} are registers of one
/// set, in different banks. It waits for the last result, which a warp need not do to exit.
TestKernel saturating(std::string_view pattern, int times, int laps) {
  std::string body;
  for (int set = 0; set < 8; ++set) body += fmt::format(fmt::runtime(pattern), 16 + 4 * set, 17 + 4 * set);
  return {.code = fmt::format("{} LEA R6, R0, RZ, 0x3; MOV R7, {:#x}; loop: IADD3 R7, R7, -0x1, RZ;"
                              "ISETP.NE.AND P0, PT, R7, RZ, PT; {} @P0 BRA `(loop); MOV R7, R44; EXIT",
                              kPrologue, laps, repeated(body, times)),
          .blocks = 4,
          .warps = 8,
          .shared = kibibytes(4)};
}

/// Two SMs reach the same share of their peak as all would.
TestGpu two_sms_of(const std::string& name) { return TestGpu({.gpu = name, .overrides = {"sm.count=2"}}); }

double share_of_peak(std::int64_t work, const LaunchStatistics& statistics, double peak) {
  return static_cast<double>(work) / in_seconds(statistics.end - statistics.start - statistics.overhead) / peak;
}

TEST_CASE("arithmetic approaches its peak and never passes it") {
  const std::string name = GENERATE(from_range(preset_names()));
  CAPTURE(name);
  TestGpu gpu = two_sms_of(name);
  const Peaks peaks = peaks_of(gpu.config());

  const LaunchStatistics single = gpu.run(saturating("FFMA R{0}, R{0}, R{1}, 1;", 16, 24));
  const double fp32 = share_of_peak(single.flops[Arithmetic::Fp32], single, peaks.fp32_flops);
  CHECK(fp32 > 0.9);
  CHECK(fp32 <= 1);

  const LaunchStatistics twice = gpu.run(saturating("DFMA R{0}, R{0}, R4, 1;", 16, 12));
  const double fp64 = share_of_peak(twice.flops[Arithmetic::Fp64], twice, peaks.fp64_flops);
  CHECK(fp64 > 0.9);
  CHECK(fp64 <= 1);
}

TEST_CASE("an instruction's rate depends on its types, as NVIDIA publishes it") {
  // Results a cycle an SM. The A100's bf16 is its data sheet's 39 TFLOPS, against 78 for fp16.
  const auto [name, pattern, results, published] = GENERATE(table<std::string, std::string, int, double>({
      {"rtx3090", "F2I.S64.F64.TRUNC R{0}, R{0};", 1, 2},
      {"rtx3090", "F2F.F64.F32 R{0}, R4;", 1, 2},
      {"rtx3090", "F2I.TRUNC.NTZ R{0}, R{1};", 1, 16},
      {"a100", "F2I.S64.F64.TRUNC R{0}, R{0};", 1, 16},
      {"a100", "HFMA2 R{0}, R{0}, R{1}, RZ;", 2, 256},
      {"a100", "HFMA2.BF16_V2 R{0}, R{0}, R{1}, RZ;", 2, 128},
  }));
  CAPTURE(name, pattern);
  const LaunchStatistics statistics = two_sms_of(name).run(saturating(pattern, 16, 8));
  // Each SM has two blocks of 256 threads, which run 8 laps of 16 times 8 instructions.
  const double rate = 512.0 * 8 * 16 * 8 * results /
                      in_seconds(statistics.end - statistics.start - statistics.overhead) / statistics.sm_clock.real();
  CHECK(rate > 0.8 * published);
  CHECK(rate <= published);
}

TEST_CASE("tensor cores approach their peak and never pass it") {
  const std::string name = GENERATE("a100", "rtx3090", "rtx3060ti", "h100");
  CAPTURE(name);
  TestGpu gpu = two_sms_of(name);
  const SmConfig& sm = gpu.config().sm;
  const LaunchStatistics statistics = gpu.run(saturating("HMMA.16816.F32 R{0}, R8, R12, R{0};", 4, 8));
  const double share = share_of_peak(statistics.tensor_flops[TensorFormat::Fp16], statistics,
                                     peaks_of(gpu.config()).tensor_flops[TensorFormat::Fp16]);
  // On Hopper one warp's instructions reach only part of the peak, at a lower clock.
  CHECK(share > 0.9 * sm.tensor.warp_level_share * statistics.sm_clock.real() / sm.clock.real());
  CHECK(share <= 1);
}

TEST_CASE("shared memory approaches its bandwidth and never passes it") {
  const std::string name = GENERATE(from_range(preset_names()));
  CAPTURE(name);
  TestGpu gpu = two_sms_of(name);
  const LaunchStatistics statistics = gpu.run(saturating("LDS.64 R{0}, [R6];", 8, 8));
  const double share =
      share_of_peak(statistics.total.shared_bytes.count(), statistics, peaks_of(gpu.config()).shared_bandwidth.real());
  CHECK(share > 0.9);
  CHECK(share <= 1);
}

TEST_CASE("a streaming read approaches the DRAM's bandwidth and never passes it", "[slow]") {
  const std::string name = GENERATE(from_range(preset_names()));
  CAPTURE(name);
  TestGpu gpu({.gpu = name, .overrides = {"sm.instruction_cache.size=0"}});  // So that no code is read.
  const int block_bytes = 8 * gpu.config().sm.warp_size * 16;
  std::string code = fmt::format("{} S2R R6, SR_CTAID.X; IMAD.WIDE R2, R6, {:#x}, R2; IMAD.WIDE R2, R0, 0x10, R2;",
                                 kPrologue, 4 * block_bytes);
  for (int i = 0; i < 4; ++i) code += fmt::format("LDG.E.128 R{}, [R2.64+{:#x}];", 8 + 4 * i, i * block_bytes);
  const auto blocks = static_cast<std::uint32_t>(mebibytes(64).count() / 4 / block_bytes);
  const LaunchStatistics statistics = gpu.run({.code = code + "EXIT", .blocks = blocks, .warps = 8, .shared = {}});

  CHECK(statistics.memory.dram_read == mebibytes(64));
  const double share = share_of_peak(mebibytes(64).count(), statistics, peaks_of(gpu.config()).dram_bandwidth.real());
  CHECK(share > 0.75);
  CHECK(share <= 1);
}

}  // namespace
}  // namespace warpsim
