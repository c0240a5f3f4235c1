#include <fmt/format.h>

#include "common/temporary_folder.hpp"
#include "runtime/run_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Two GPUs, and a kernel whose one warp adds 1 to a buffer 50 times, waiting for memory each time.
std::string counting(const std::string& steps, int x, int y) {
  return fmt::format(R"({{"gpus": 2, "buffers": {{
      "x": {{"type": "i32", "count": 32, "expect": {}}}, "y": {{"type": "i32", "count": 32, "expect": {}}},
      "far": {{"type": "i32", "count": 32, "gpu": 1}}, "host": {{"type": "u8", "count": 1e9, "location": "host"}},
      "big": {{"type": "u8", "count": 1e9}}}},
    "kernels": {{"count": {{"parameters": ["volatile int* v"],
      "body": [{{"for": "int k = 0; k < 50; k++", "do": ["v[threadIdx.x] += 1"]}}]}}}},
    "steps": [{}]}})",
                     x, y, steps);
}

std::string count_in(const std::string& buffer, const std::string& keys = R"("block": 32)") {
  return fmt::format(R"({{"launch": "count", "grid": 1, "args": ["{}"], {}}})", buffer, keys);
}

double microseconds_of_counting(const std::string& steps, int x, int y,
                                const std::vector<std::string>& overrides = {}) {
  return microseconds(run_text(counting(steps, x, y), preset("textbook", overrides)).end_to_end);
}

TEST_CASE("kernels of different streams share a GPU as far as it has room") {
  const double one = microseconds_of_counting(count_in("x"), 50, 0);
  CHECK(microseconds_of_counting(count_in("x") + "," + count_in("y"), 50, 50) == Approx(2 * one).epsilon(0.02));
  const std::string two_streams = count_in("x") + "," + count_in("y", R"("block": 32, "stream": "other")");
  CHECK(microseconds_of_counting(two_streams, 50, 50) == Approx(one).epsilon(0.02));
  CHECK(microseconds_of_counting(two_streams, 50, 50, {"sm.count=1", "sm.max_blocks=1"}) ==
        Approx(2 * one).epsilon(0.02));
}

TEST_CASE("GPUs compute at the same time, and pass results by peer copies") {
  const double one = microseconds_of_counting(count_in("x"), 50, 0);
  const std::string steps = count_in("x") + "," + count_in("far") + R"(,
      {"copy": "far", "to": "y"}, {"record": "copied", "gpu": 1}, {"wait": "copied", "gpu": 0},)" +
                            count_in("y");
  CHECK(microseconds_of_counting(steps, 50, 100) == Approx(2 * one).epsilon(0.02));
}

TEST_CASE("the host's calls limit back-to-back launches") {
  const RunResults results = run_text(counting(R"({"repeat": 4, "steps": [)" + count_in("x") + "]}", 200, 0),
                                      preset("textbook", {"system.host.call_time=1 ms"}));
  CHECK(microseconds(results.launches.at(3).statistics.start) == Approx(3000).epsilon(0.001));
  CHECK(microseconds_waited(results, "host") == Approx(3000));
}

TEST_CASE("the cycle limit ends a run with what it has") {
  const GpuConfig gpu = preset("textbook");
  const RunResults whole = run_text(counting(count_in("x"), 50, 0), gpu);
  RunOptions options;
  options.cycle_limit = Cycles(whole.launches.at(0).statistics.cycles.count() * 3 / 2);

  const RunResults in_kernel =
      run_text(counting(R"({"repeat": 3, "steps": [)" + count_in("x") + "]}", 150, 0), gpu, options);
  CHECK(in_kernel.stopped_by == "cycle limit");
  REQUIRE(in_kernel.launches.size() == 2);
  CHECK_FALSE(in_kernel.launches[0].statistics.partial);
  CHECK(in_kernel.launches[1].statistics.partial);
  CHECK(in_kernel.expectations.empty());
  CHECK(in_kernel.end_to_end.real() == Approx(whole.end_to_end.real() * 1.5).epsilon(0.02));

  const RunResults in_copy = run_text(counting(R"({"copy": "host", "to": "big"})", 0, 0), gpu, options);
  CHECK(in_copy.stopped_by == "cycle limit");
  CHECK(in_copy.links.at(0).bytes.real() == Approx(31.5e9 * in_seconds(whole.end_to_end) * 1.5).epsilon(0.001));
  CHECK(in_copy.critical_path.at(0).waited_for == "pcie_to_device");
}

TEST_CASE("an interrupted run keeps its finished launches, and dumps nothing") {
  const TemporaryFolder folder;
  RunOptions options;
  options.untimed = GENERATE(false, true);
  options.dump_buffers = folder.path();
  options.keep_going = [](const RunProgress& progress) { return progress.launches_finished < progress.launches / 2; };
  const RunResults results =
      run_text(counting(R"({"repeat": 6, "steps": [)" + count_in("x") + "]}", 300, 0), preset("textbook"), options);
  CHECK(results.stopped_by == "interrupted");
  CHECK(std::ranges::count(results.launches, false, [](const LaunchResult& one) { return one.statistics.partial; }) ==
        3);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a grid of 2^31 - 1 blocks starts") {
  RunOptions options;
  options.cycle_limit = Cycles(2000);
  const RunResults results = run_text(R"({"kernels": {"nothing": {"body": ["return"]}},
      "steps": [{"launch": "nothing", "grid": 2147483647, "block": 32}]})",
                                      preset("textbook"), options);
  CHECK(results.launches.at(0).statistics.partial);
  CHECK(results.launches.at(0).statistics.blocks_finished > 0);
}

TEST_CASE("a wrong result is reported, with and without timing") {
  RunOptions options;
  options.untimed = GENERATE(false, true);
  const RunResults results = run_workload(parse_workload(counting(count_in("x"), 49, 0), "test.json", {}),
                                          preset("textbook"), test_policies(), options);
  CHECK_FALSE(results.expectations.at(0).met);
  CHECK_THAT(results.expectations.at(0).detail, ContainsSubstring("element 0 is 50, not 49"));
  CHECK(results.expectations.at(1).met);
}

TEST_CASE("a fault ends the run while other streams are busy") {
  const std::string steps = R"({"copy": "host", "to": "big", "stream": 1},)" + count_in("far") + "," +
                            count_in("x", R"("block": 33)") + "," + count_in("y");
  CHECK_THROWS_AS(run_text(counting(steps, 0, 0), preset("textbook")), ProgramFault);
}

TEST_CASE("dumped buffers are read back as inputs") {
  const TemporaryFolder folder;
  RunOptions options;
  options.dump_buffers = folder / "new/out";
  run_text(R"({"gpus": 2, "buffers": {"x": {"type": "bf16", "count": 600000, "gpu": "all", "init": {"modulo": 7}}},
               "steps": [{"all_reduce": "x"}]})",
           preset("textbook"), options);
  const RunResults results = run_checked(parse_workload(R"({"steps": [], "buffers": {
      "x": {"type": "bf16", "count": 600000, "init": {"file": "out/x.gpu1.npy"}, "expect": {"values": {"step": 2, "modulo": 14}}}}})",
                                                        "test.json", folder / "new"),
                                         preset("textbook"));
  CHECK(results.expectations.size() == 1);
}

}  // namespace
}  // namespace warpsim
