#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <regex>

#include "frontend_sass/sass_fixture.hpp"
#include "gpu_sm/test_gpu.hpp"
#include "runtime/run_text.hpp"

namespace warpsim {
namespace {

/// One cycle is a nanosecond.
ConfigRequest gigahertz_h100(std::vector<std::string> overrides = {}) {
  overrides.emplace_back("sm.clock=1 GHz");
  return {.gpu = "h100", .overrides = std::move(overrides)};
}

LaunchStatistics run_again(TestGpu& gpu, LaunchId earlier, const LaunchOptions& options = {}) {
  const LaunchId again = gpu.launch_again(earlier, options);
  return gpu.finish().at(again);
}

TEST_CASE("a profiler raises a launch's overheads to its own, and lowers none") {
  const auto cycles = [](const std::string& start, bool profiled) {
    TestGpu gpu(gigahertz_h100({"launch.start_overhead=" + start, "sm.instruction_cache.size=0"}));
    gpu.launch({"EXIT"}, {.profiled = profiled});
    return gpu.finish().at(0).cycles.count();
  };
  const LaunchConfig launch = preset("h100").launch;
  const auto longer_end = std::llround(in_nanoseconds(launch.profiled_end_overhead - launch.end_overhead));
  const auto longer_start = std::llround(in_nanoseconds(launch.profiled_start_overhead)) - 550;
  CHECK(cycles("550 ns", true) - cycles("550 ns", false) == longer_start + longer_end);
  CHECK(cycles("3 us", true) - cycles("3 us", false) == longer_end);
}

TEST_CASE("a launch's last store lands during its end overhead, but before its end") {
  const auto cycles = [](const std::string& end, bool profiled = false) {
    TestGpu gpu({.gpu = "textbook", .overrides = {"launch.end_overhead=" + end, "sm.clock=1 GHz"}});
    gpu.launch({kPrologue + std::string("STG.E [R2.64], R5; EXIT")}, {.profiled = profiled});
    return gpu.finish().at(0).cycles.real();
  };
  const double until_landed = cycles("0 ns");
  CHECK(until_landed == Approx(600).epsilon(0.05));
  CHECK(cycles("400 ns") == until_landed);
  CHECK(cycles("2000 ns") == Approx(2000).margin(20));
  CHECK(cycles("2000 ns", true) == until_landed + 2000);
}

TEST_CASE("code stays in an SM's cache until other code replaces it") {
  TestGpu gpu({"h100"});
  const LaunchId small = gpu.launch({repeated("NOP;", 8 * 20 - 1) + "EXIT"});
  const LaunchStatistics first = gpu.finish().at(small);
  CHECK(first.instruction_cache_misses == 20);
  const LaunchStatistics second = run_again(gpu, small);
  CHECK(second.instruction_cache_misses == 0);
  CHECK(second.total.states[WarpState::NoInstruction] == 0);

  // The first level has 256 lines.
  gpu.run({repeated("NOP;", 8 * 200 - 1) + "EXIT"});
  CHECK(run_again(gpu, small).instruction_cache_misses == 0);
  gpu.run({repeated("NOP;", 8 * 256 - 1) + "EXIT"});
  CHECK(run_again(gpu, small).instruction_cache_misses == 20);
  CHECK(run_again(gpu, small, {.profiled = true}).instruction_cache_misses == 20);
}

TEST_CASE("a launch brings its parameters into the second level, and its code too unless it is profiled") {
  const bool profiled = GENERATE(false, true);
  const auto stall = [&](const std::string& other_cache, const std::string& code, WarpState state) {
    TestGpu gpu({.gpu = "h100", .overrides = {"sm." + other_cache + ".size=0"}});
    gpu.launch({code}, {.profiled = profiled});
    return Cycles(gpu.finish().at(0).total.states[state]);
  };
  const SmConfig sm = preset("h100").sm;
  CHECK(stall("constant_cache", "EXIT", WarpState::NoInstruction) ==
        (profiled ? sm.instruction_cache.memory_latency : sm.instruction_cache.second_level_latency));
  CHECK(stall("instruction_cache", "MOV R2, c[0x0][0x160]; EXIT", WarpState::ImcMiss) ==
        sm.constant_cache.second_level_latency);
}

TEST_CASE("a kernel's first launch runs straight code as fast as it streams in") {
  const auto nanoseconds_for = [](int kibibytes) {
    TestGpu gpu({"h100"});
    return gpu.run({repeated("NOP;", kibibytes * 64 - 1) + "EXIT"}).cycles.real() / 1.98;
  };
  // An H100 took 1,696 and 3,168 ns.
  CHECK(nanoseconds_for(24) - nanoseconds_for(8) == Approx(3168 - 1696).epsilon(0.02));
}

TEST_CASE("no constant and no data stays in an SM from launch to launch") {
  TestGpu gpu({"h100"});
  const LaunchId first = gpu.launch({kPrologue + std::string("LDG.E R4, [R2.64]; IADD3 R4, R4, R4, RZ; EXIT")});
  gpu.finish();
  const LaunchStatistics second = run_again(gpu, first);
  CHECK(second.constant_cache_misses == 1);
  CHECK(second.total.l1_hit_sectors == 0);
}

TEST_CASE("small kernels take as long as CUPTI saw on an H100", "[toolkit][slow]") {
  // CUPTI's own code in each warp slows large grids of large blocks.
  const std::regex row(R"((empty|store|load|increment|count_blocks) (\d{1,4}) (32|256): queued (\d+) .*)");
  std::vector<std::string> steps;
  std::vector<std::pair<std::string, double>> card;
  std::ifstream recording("tests/data/h100_launch_probes/costs.txt");
  for (std::string line; std::getline(recording, line);) {
    std::smatch match;
    if (!std::regex_match(line, match, row)) continue;
    steps.push_back(
        fmt::format(R"({{"repeat": 3, "steps": [{{"launch": "{}", "grid": {}, "block": {}, "args": [{}]}}]}})",
                    match.str(1), match.str(2), match.str(3), match.str(1) == "empty" ? "" : R"("x")"));
    card.emplace_back(line, std::stod(match.str(4)));
  }
  REQUIRE(card.size() == 34);
  std::vector<std::string> kernels;
  for (const char* name : {"empty", "store", "load", "increment", "count_blocks"}) {
    kernels.push_back(
        fmt::format(R"("{0}": {{"source": "tools/launch_probes/small_kernels.cu", "entry": "{0}"}})", name));
  }

  const CompilingFixture fixture;
  const RunResults results = run_text(
      fmt::format(R"({{"buffers": {{"x": {{"type": "u32", "count": 1048576}}}}, "kernels": {{{}}}, "steps": [{}]}})",
                  fmt::join(kernels, ","), fmt::join(steps, ",")),
      preset("h100"));
  double sum = 0;
  for (std::size_t index = 0; index < card.size(); ++index) {
    const LaunchStatistics& last = results.launches.at(3 * index + 2).statistics;
    const double error = std::abs(in_nanoseconds(last.end - last.start) / card[index].second - 1);
    INFO(card[index].first);
    CHECK(error < 0.15);
    sum += error;
  }
  CHECK(sum / static_cast<double>(card.size()) < 0.05);
}

}  // namespace
}  // namespace warpsim
