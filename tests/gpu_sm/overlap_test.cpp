#include <fmt/format.h>

#include "common/catch.hpp"
#include "gpu_sm/test_gpu.hpp"

// Priorities, carve-outs and dependent launches, each as tools/launch_probes/overlap.cu saw it on an H100.
namespace warpsim {
namespace {

std::string nap(int nanoseconds) { return fmt::format("NANOSLEEP {:#x};", nanoseconds); }

/// One cycle is a nanosecond, and fetches take no time.
TestGpu overlap_gpu(int sms = 2) {
  return TestGpu({.gpu = "h100",
                  .overrides = {"sm.clock=1 GHz", "sm.tensor_clock=0", "sm.count=" + std::to_string(sms),
                                "memory.flat=true", "sm.instruction_cache.size=0", "sm.constant_cache.size=0",
                                "launch.start_overhead=500 ns", "launch.end_overhead=300 ns",
                                "launch.release_latency=400 ns", "launch.graph_release_latency=100 ns"}});
}

double end_of(const LaunchStatistics& launch) { return in_nanoseconds(launch.end); }
/// In waves of blocks that sleep for 100 us.
long waves_until(const LaunchStatistics& launch) { return std::lround(end_of(launch) / 100'000); }

const TestKernel kOneWave{.code = nap(100'000) + "EXIT", .blocks = 2, .shared = kibibytes(200)};
const TestKernel kFourWaves{.code = kOneWave.code, .blocks = 8, .shared = kOneWave.shared};

TEST_CASE("an urgent launch's blocks go before those that wait, and displace none that run") {
  TestGpu gpu = overlap_gpu();
  gpu.launch(kFourWaves);
  gpu.gpu().advance(nanoseconds(5000));
  gpu.launch(kOneWave);
  gpu.launch(kOneWave, {.priority = -1});
  gpu.launch(kOneWave, {.priority = -2});
  const auto ended = gpu.finish();
  CHECK(waves_until(ended.at(3)) == 2);
  CHECK(waves_until(ended.at(2)) == 3);
  CHECK(waves_until(ended.at(0)) == 6);
  CHECK(waves_until(ended.at(1)) == 7);
}

TEST_CASE("small blocks pass large ones that wait only if they are more urgent") {
  const auto [priority, waves] = GENERATE(std::pair{-1, 0}, std::pair{0, 3}, std::pair{1, 3});
  TestGpu gpu = overlap_gpu();
  gpu.launch(kFourWaves);
  gpu.gpu().advance(nanoseconds(5000));
  gpu.launch({.code = "EXIT", .blocks = 2, .shared = Bytes(0)}, {.priority = priority});
  CHECK(waves_until(gpu.finish().at(1)) == waves);
}

TEST_CASE("blocks join others on an SM only under a carve-out that suits them") {
  const auto joins = [](int first_kib, int second_kib, std::optional<int> first_percent = {},
                        std::optional<int> second_percent = {}) {
    TestGpu gpu = overlap_gpu(1);
    gpu.launch({.code = kOneWave.code, .warps = 8, .shared = kibibytes(first_kib)},
               {.carve_out_percent = first_percent});
    gpu.launch({.code = "EXIT", .warps = 8, .shared = kibibytes(second_kib)}, {.carve_out_percent = second_percent});
    return waves_until(gpu.finish().at(1)) == 0;
  };
  CHECK(joins(0, 1));
  CHECK(!joins(0, 4));
  CHECK(joins(100, 0));
  CHECK(joins(16, 4));
  CHECK(joins(16, 16));
  CHECK(!joins(16, 48));
  CHECK(!joins(0, 0, 100, 0));
  CHECK(joins(0, 0, 0, 100));
}

TEST_CASE("a preferred carve-out takes its room from the L1") {
  // Two laps of 320 lines, which are 40 KiB.
  const std::string lap = "MOV R2, c[0x0][0x160];" + repeated("LDG.E R4, [R2.64]; IADD3 R2, R2, 0x80, R4;", 320);
  const auto hits = [&](int percent) {
    TestGpu gpu({"h100"});
    gpu.launch({.code = kPrologue + lap + lap + "EXIT", .shared = Bytes(0)}, {.carve_out_percent = percent});
    return gpu.finish().at(0).total.l1_hit_sectors;
  };
  CHECK(hits(50) == 320);
  CHECK(hits(100) < 160);
}

TEST_CASE("a dependent launch begins when every block of its primary has triggered or ended") {
  const auto beginning = [](const TestKernel& primary) {
    TestGpu gpu = overlap_gpu();
    gpu.launch({"EXIT"}, {.primary = gpu.launch(primary)});
    const LaunchStatistics dependent = gpu.finish().at(1);
    CHECK(dependent.cycles.real() == in_nanoseconds(dependent.end - dependent.start));
    return in_nanoseconds(dependent.start) - 500;
  };
  const std::string rest = nap(9000) + "EXIT";
  CHECK(beginning({"PREEXIT;" + rest}) == 0);
  CHECK(beginning({nap(3000) + "PREEXIT;" + rest}) == 3000);
  CHECK(beginning({"@!PT PREEXIT;" + rest}) == Approx(9000).margin(20));
  CHECK(beginning({.code = "S2R R0, SR_TID.X; ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 PREEXIT;" + rest, .warps = 2}) < 50);
  CHECK(beginning({.code = "PREEXIT;" + rest, .blocks = 3, .shared = kibibytes(200)}) == Approx(9000 + 260).margin(20));
}

TEST_CASE("a dependent launch's warps wait for its primary's end") {
  const auto [in_graph, latency] = GENERATE(std::pair{false, 400}, std::pair{true, 100});
  TestGpu gpu = overlap_gpu();
  const double own_time = gpu.run({"EXIT"}).cycles.real() - 500;
  const LaunchId primary = gpu.launch({"PREEXIT;" + nap(9000) + "EXIT"});
  const LaunchId dependent = gpu.launch({"ACQBULK; EXIT"}, {.primary = primary, .in_graph = in_graph});
  const auto ended = gpu.finish();
  CHECK(end_of(ended.at(dependent)) == end_of(ended.at(primary)) + latency + own_time);
}

TEST_CASE("after the wait it reads what its primary wrote, and not from the L1") {
  TestGpu gpu({"h100"});
  const std::string load = "LDG.E R4, [R2.64]; ISETP.NE.AND P0, PT, R4, RZ, PT;";
  const LaunchId primary = gpu.launch({kPrologue + ("PREEXIT; MOV R4, 0x7;" + nap(9000)) + "STG.E [R2.64], R4; EXIT"});
  gpu.launch({kPrologue + load + "@P0 BPT.TRAP; ACQBULK;" + load + "@!P0 BPT.TRAP; EXIT"}, {.primary = primary});
  CHECK(gpu.finish().at(1).total.l1_hit_sectors == 0);
}

TEST_CASE("a dependent launch that never waits ends with its primary, and one with no primary waits for nothing") {
  TestGpu gpu = overlap_gpu();
  gpu.launch({"PREEXIT;" + nap(9000) + "EXIT"});
  gpu.launch({"EXIT"}, {.primary = 0});
  const auto ended = gpu.finish();
  CHECK(ended.at(1).end == ended.at(0).end);
  gpu.launch({"ACQBULK; EXIT"}, {.primary = 1});
  const Cycles late = gpu.finish().at(2).cycles;
  CHECK(late == gpu.run({"NOP; EXIT"}).cycles);
}

TEST_CASE("a stream's chain of dependent launches overlaps eight deep, and a graph's further") {
  const bool in_graph = GENERATE(false, true);
  TestGpu gpu = overlap_gpu();
  LaunchId last = gpu.launch({"PREEXIT;" + nap(50'000) + "EXIT"});
  while (last < 11) last = gpu.launch({"PREEXIT; ACQBULK; EXIT"}, {.primary = last, .in_graph = in_graph});
  const auto ended = gpu.finish();
  for (LaunchId id = 1; id <= last; ++id) {
    CAPTURE(id);
    CHECK(ended.at(id).start == (in_graph || id < 8 ? nanoseconds(500) * id : ended.at(id - 8).end));
    CHECK(ended.at(id).end > ended.at(id - 1).end);
  }
}

TEST_CASE("100 tiny dependent kernels take as long as on an H100") {
  const auto [in_graph, card_ns] = GENERATE(std::pair{false, 824.0}, std::pair{true, 641.0});
  TestGpu gpu({"h100"});
  LaunchId last = gpu.launch({kPrologue + std::string("PREEXIT; ACQBULK; LDG.E R4, [R2.64]; IADD3 R4, R4, 0x1, RZ;"
                                                      "STG.E [R2.64], R4; EXIT")});
  while (last < 99) last = gpu.launch_again(last, {.primary = last, .in_graph = in_graph});
  CHECK(end_of(gpu.finish().at(last)) / 100 == Approx(card_ns).epsilon(0.1));
}

/// Cuts a launch short after 2,000 cycles, and says that the whole would take 50,000.
class HastySampler final : public LaunchObserver {
 public:
  void on_start(ObservedLaunch& /*launch*/) override {}
  void on_progress(ObservedLaunch& launch) override {
    if (launch.age() < Cycles(2000) || launch.is_cut_short()) return;
    launch.cut_short(launch.waiting_blocks());
  }
  Cycles on_drained(ObservedLaunch& /*launch*/, Cycles /*age*/) override { return Cycles(50'000); }
  void on_end(ObservedLaunch& /*launch*/, LaunchStatistics& /*statistics*/) override {}
};

TEST_CASE("a primary that is cut short keeps its dependent waiting until the whole would have ended") {
  TestGpu gpu = overlap_gpu();
  HastySampler sampler;
  gpu.launch({.code = "PREEXIT;" + nap(1000) + "EXIT", .blocks = 1000}, {.observers = {&sampler}});
  gpu.launch({"ACQBULK; EXIT"}, {.primary = 0});
  const auto ended = gpu.finish();
  CHECK(ended.at(0).total.states[WarpState::Selected] < 1000);
  CHECK(end_of(ended.at(0)) == 50'000 + 300);
  CHECK(ended.at(1).start == ended.at(0).end);
}

TEST_CASE("a primary that spins for ever is found out, whatever waits for it") {
  TestGpu gpu = overlap_gpu();
  gpu.launch({"PREEXIT; again: BRA `(again)"});
  gpu.launch({"PREEXIT; EXIT"}, {.primary = 0});
  gpu.launch({"ACQBULK; EXIT"}, {.primary = 1});
  gpu.launch({"EXIT"}, {.primary = 2});
  CHECK(gpu.finish().empty());
  CHECK_THAT(gpu.gpu().endless_wait(), ContainsSubstring("the end of the launch that this one depends on"));

  const std::vector<FinishedLaunch> stopped = gpu.gpu().abandon();
  REQUIRE(stopped.size() == 4);
  const LaunchStatistics& waiting = stopped.at(2).statistics;
  CHECK(waiting.partial);
  CHECK(waiting.total.states[WarpState::Sleeping] == waiting.warp_cycles.count() - 1);
}

}  // namespace
}  // namespace warpsim
