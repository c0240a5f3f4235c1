#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "common/catch.hpp"
#include "gpu/sm/l1_passes.hpp"
#include "gpu_sm/test_gpu.hpp"

namespace warpsim {
namespace {

/// One warp access, as tools/sm_probes/record_access_patterns.py recorded it on an H100.
struct RecordedPattern {
  explicit RecordedPattern(const nlohmann::json& recorded)
      : card(recorded), lanes(recorded["lanes"]), load{.bytes_per_lane = recorded["bytes_per_lane"]}, store(load) {
    store.action = MemoryAction::Store;
    for (std::size_t lane = 0; lane < recorded["offsets"].size(); ++lane) {
      addresses.at(lane) = offsets.at(lane) = recorded["offsets"][lane];
    }
  }

  nlohmann::json card;
  LaneMask lanes;
  MemoryUsage load;
  MemoryUsage store;
  LaneOffsets offsets{};
  LaneAddresses addresses{};
};

std::vector<RecordedPattern> recorded_patterns() {
  const nlohmann::json recording = nlohmann::json::parse(std::ifstream("tests/data/h100_access_patterns.json"));
  std::vector<RecordedPattern> patterns;
  for (const nlohmann::json& pattern : recording["patterns"]) patterns.emplace_back(pattern);
  REQUIRE(patterns.size() > 200);
  return patterns;
}

TEST_CASE("shared wavefronts and global sectors equal the H100's counters") {
  for (const RecordedPattern& pattern : recorded_patterns()) {
    CAPTURE(pattern.card.dump());
    CHECK(shared_cost(pattern.offsets, pattern.lanes, pattern.load, 32).wavefronts ==
          pattern.card["shared_load_wavefronts"]);
    CHECK(shared_cost(pattern.offsets, pattern.lanes, pattern.store, 32).wavefronts ==
          pattern.card["shared_store_wavefronts"]);
    std::vector<LineAccess> lines;
    CHECK(coalesce(pattern.addresses, pattern.lanes, pattern.load.bytes_per_lane, false, lines).sectors ==
          pattern.card["global_load_sectors"]);
  }
}

TEST_CASE("L1 passes are near the cycles that hits take on the H100") {
  // The probe's own loop hides anything faster.
  constexpr double kFloor = 2;
  double error = 0;
  const std::vector<RecordedPattern> patterns = recorded_patterns();
  for (const RecordedPattern& pattern : patterns) {
    std::vector<LineAccess> lines;
    const GlobalCost cost =
        global_cost({.global_lanes = pattern.lanes, .addresses = pattern.addresses}, pattern.load, false, lines);
    const double passes = l1_passes(cost, lines, 4);
    error += std::abs(std::max(kFloor, passes) / std::max<double>(kFloor, pattern.card["l1_cycles"]) - 1);
  }
  CHECK(error / static_cast<double>(patterns.size()) < 0.1);
}

TEST_CASE("a stride conflicts in shared memory by its common factor with the banks") {
  const int stride = GENERATE(1, 2, 3, 8, 24, 32, 33);
  TestGpu gpu({"a100"});
  const LaunchStatistics statistics =
      gpu.run({.code = fmt::format("S2R R0, SR_TID.X; IMAD R0, R0, {:#x}, RZ; LDS R4, [R0]; EXIT", 4 * stride),
               .shared = kibibytes(8)});
  CHECK(statistics.total.shared_wavefronts == std::gcd(stride, 32));
  CHECK(statistics.total.shared_bank_conflicts == std::gcd(stride, 32) - 1);
}

/// Reads `lines` lines, one word of each, twice over, and returns the sectors that the L1 asked for.
std::int64_t sectors_missed(TestGpu&& gpu, int lines, Bytes shared) {
  const std::string lap = fmt::format(
      "MOV R7, RZ; {{0}}: IMAD.WIDE R8, R7, 0x80, R2; LDG.E R4, [R8.64]; IADD3 R7, R7, 0x1, R4;"
      "ISETP.NE.AND P0, PT, R7, {:#x}, PT; @P0 BRA `({{0}});",
      lines);
  const std::string code =
      kPrologue + fmt::format(fmt::runtime(lap), "first") + fmt::format(fmt::runtime(lap), "second") + "EXIT";
  return gpu.run({.code = code, .warps = 1, .shared = shared}).l1_read_sectors_requested;
}

TEST_CASE("the L1 fetches only the sectors that miss, and gives up room to shared memory") {
  constexpr int kLines = 512;  // 64 KiB
  CHECK(sectors_missed(TestGpu({"a100"}), kLines, Bytes(0)) == kLines);
  CHECK(sectors_missed(TestGpu({"a100"}), kLines, kibibytes(160)) == 2 * kLines);
  CHECK(sectors_missed(TestGpu({"fermi"}), 32, Bytes(0)) == 32 * kSectorsPerLine);
}

}  // namespace
}  // namespace warpsim
