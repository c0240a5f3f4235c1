#include <numeric>

#include "common/catch.hpp"
#include "gpu_sm/test_gpu.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// About 600 cycles on the classroom machine, however many run at once.
const std::string kOneLoad = std::string(kPrologue) + "LDG.E R4, [R2.64]; IADD3 R4, R4, R4, RZ; EXIT";

std::int64_t booked_cycles(const LaunchStatistics& statistics) {
  const auto& states = statistics.total.states.items;
  return std::accumulate(states.begin(), states.end(), std::int64_t{0});
}

TEST_CASE("one block more than the GPU holds costs a whole wave") {
  TestGpu gpu({.gpu = "textbook", .overrides = {"sm.count=3", "sm.max_blocks=2"}});
  const double wave = gpu.run({.code = kOneLoad, .blocks = 6}).cycles.real();
  CHECK(wave == Approx(600).epsilon(0.05));
  CHECK(gpu.run({.code = kOneLoad, .blocks = 7}).cycles.real() == Approx(2 * wave).epsilon(0.05));
  CHECK(gpu.run({.code = kOneLoad, .blocks = 12}).cycles.real() == Approx(2 * wave).epsilon(0.05));
}

TEST_CASE("shared memory limits the blocks that run at once") {
  TestGpu gpu({.gpu = "textbook", .overrides = {"sm.count=1"}});
  const LaunchStatistics statistics = gpu.run({.code = kOneLoad, .blocks = 6, .shared = kibibytes(80)});
  CHECK(statistics.cycles.real() == Approx(3 * 600).epsilon(0.06));
}

TEST_CASE("launch overhead adds to a launch's time") {
  const auto duration = [](const std::string& start, const std::string& end) {
    TestGpu gpu({.gpu = "textbook", .overrides = {"launch.start_overhead=" + start, "launch.end_overhead=" + end}});
    const LaunchStatistics statistics = gpu.run({"EXIT"});
    return in_nanoseconds(statistics.end - statistics.start);
  };
  CHECK(duration("3 us", "2 us") - duration("0 ns", "0 ns") == Approx(5000).margin(2));
}

TEST_CASE("launches that fit beside one another overlap") {
  const int limit = GENERATE(1, 2);
  TestGpu gpu({.gpu = "textbook", .overrides = {"launch.max_concurrent_kernels=" + std::to_string(limit)}});
  gpu.launch({kOneLoad});
  gpu.launch({kOneLoad});
  std::size_t ended = 0;
  while (gpu.gpu().busy()) ended += gpu.gpu().advance(Picoseconds::never()).size();
  CHECK(ended == 2);
  const double cycles = in_seconds(gpu.gpu().now()) * gpu.config().sm.clock.real();
  CHECK(cycles == Approx(1200.0 / limit).epsilon(0.05));
}

TEST_CASE("a barrier holds every warp until the last arrives") {
  TestGpu gpu({"textbook"});
  const LaunchStatistics statistics =
      gpu.run({.code = std::string(kPrologue) + "ISETP.GE.AND P0, PT, R0, 0x20, PT; @P0 BRA `(meet);"
                                                "LDG.E R4, [R2.64]; IADD3 R4, R4, R4, RZ; meet: BAR.SYNC 0x0; EXIT",
               .warps = 4});
  CHECK(static_cast<double>(statistics.total.states[WarpState::Barrier]) == Approx(3 * 600).margin(60));
  CHECK(booked_cycles(statistics) == statistics.warp_cycles.count());
}

TEST_CASE("a deadlock says who waits for what") {
  TestGpu gpu({"a100"});
  const TestKernel kernel{.code =
                              "S2R R0, SR_TID.X; ISETP.GE.AND P0, PT, R0, 0x40, PT; @P0 BRA `(other);"
                              "BAR.SYNC 0x0; EXIT; other: BAR.SYNC 0x1; EXIT",
                          .warps = 3};
  CHECK_THROWS_WITH(gpu.run(kernel), ContainsSubstring("deadlock") &&
                                         ContainsSubstring("block (0, 0, 0): warps 0, 1 wait for barrier 0") &&
                                         ContainsSubstring("warp 2 waits for barrier 1"));
}

TEST_CASE("the largest grid starts, and a run that is cut short keeps its books") {
  TestGpu gpu({GENERATE("textbook", "h100")});
  gpu.launch({.code = kOneLoad, .blocks = 2'147'483'647, .warps = 2});
  CHECK(gpu.gpu().advance(nanoseconds(4000)).empty());
  const LaunchStatistics statistics = gpu.gpu().abandon().at(0).statistics;
  CHECK(statistics.partial);
  CHECK(statistics.end.real() == Approx(4e6).epsilon(0.001));
  CHECK(statistics.blocks_finished > 0);
  CHECK(booked_cycles(statistics) == statistics.warp_cycles.count());
}

}  // namespace
}  // namespace warpsim
