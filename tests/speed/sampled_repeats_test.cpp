#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"

// Each launch must be as near to the whole simulation's as it says that it is.
namespace warpsim {
namespace {

using nlohmann::json;

/// Launches of one kernel, each with its own 2,048 elements of `x`. The L2 starts empty.
struct Layers {
  static constexpr int kElements = 2048;

  TemporaryFolder folder;
  json workload = json::parse(R"json({
    "buffers": {"x": {"type": "i32", "count": "64 * 2048", "init": 0}, "table": {"type": "i32", "count": "1 << 20"},
                "y": {"type": "i32", "count": 2048}},
    "kernels": {
      "k": {"parameters": ["int* x", "int* table", "int* y", "int n"], "body": []},
      "touch": {"parameters": ["int* x", "int* y"], "body": ["int i = blockIdx.x * 256 + threadIdx.x; y[i] = x[i]"]}},
    "steps": []})json");

  /// Goes round a loop so many times.
  void set_laps(const std::string& laps) {
    set_body("int sum = x[i]; int laps = " + laps);
    json& body = workload["kernels"]["k"]["body"];
    body.push_back({{"for", "int k = 0; k < laps; k++"}, {"do", {"sum = sum * 3 + k"}}});
    body.push_back("y[i] = sum");
  }
  void set_body(const std::string& body) {
    workload["kernels"]["k"]["body"] = {"int i = blockIdx.x * 256 + threadIdx.x", body};
  }
  static json part(int layer) { return {{"buffer", "x"}, {"offset", layer * kElements}}; }
  void add(const std::string& kernel, const json& arguments) {
    workload["steps"].push_back({{"launch", kernel}, {"grid", 8}, {"block", 256}, {"args", arguments}});
  }
  void add_layer(int layer, int n = 1) { add("k", {part(layer), "table", "y", {{"i32", n}}}); }

  [[nodiscard]] json launches(std::vector<std::string> options) {
    options.insert(options.begin(), {"run", folder.write("layers.json", workload.dump()), "--gpu", "a100", "--set",
                                     "sm.count=4", "--json", "-"});
    const CommandOutcome outcome = run_warpsim(options);
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    return json::parse(outcome.out)["launches"];
  }

  /// Returns how many were repeats. `odd_one`, if given, must differ from the launch before it, or it shows nothing.
  [[nodiscard]] long check_times(std::size_t odd_one = 0) {
    const json whole = launches({});
    if (odd_one > 0)
      REQUIRE(whole[odd_one]["cycles"] != Approx(whole[odd_one - 1]["cycles"].get<double>()).epsilon(0.06));
    const json sampled = launches({"--sample"});
    for (const json& run : {sampled, launches({"--sample", "--waive-results"})}) {
      for (std::size_t index = 0; index < whole.size(); ++index) {
        CAPTURE(index, run[index]["sampling"]);
        const double cycles = run[index]["cycles"];
        CHECK(100 * std::abs(whole[index]["cycles"].get<double>() / cycles - 1) <=
              run[index]["sampling"]["estimated_error_pct"]);
        if (index == odd_one) CHECK(run[index]["sampling"]["method"] == "whole");
      }
    }
    return std::ranges::count_if(sampled,
                                 [](const json& launch) { return launch["sampling"]["method"] == "repeated"; });
  }
};

TEST_CASE_METHOD(Layers, "Launches that differ only in their pointers and in values that steer nothing are repeats") {
  set_body("y[i] += x[i] + n");
  workload["buffers"]["y"]["expect"] = 30 * 29 / 2;
  for (int layer = 0; layer < 30; ++layer) add_layer(layer, layer);
  CHECK(check_times() >= 24);
}

TEST_CASE_METHOD(Layers, "A launch is no repeat if an argument steers it otherwise, in any block") {
  set_laps("blockIdx.x == 3 ? n : 1");
  for (int layer = 0; layer < 12; ++layer) add_layer(layer, layer == 9 ? 300 : 1);
  CHECK(check_times(9) >= 5);
}

TEST_CASE_METHOD(Layers, "A launch is no repeat if its data steers it otherwise, in any block") {
  SECTION("by its branches") { set_laps("sum"); }
  SECTION("by its addresses") { set_body("y[i] = table[x[i] * i]"); }
  workload["buffers"]["x"]["init"] = "i / 256 == 9 * 8 + 3 ? 320 : 0";
  for (int layer = 0; layer < 12; ++layer) add_layer(layer);
  CHECK(check_times(9) >= 4);
}

TEST_CASE_METHOD(Layers, "A launch is no repeat if it finds its input in the L2, where the others did not") {
  set_body("y[i] = x[i]");
  for (int layer = 0; layer < 12; ++layer) add_layer(layer == 9 ? 7 : layer);
  CHECK(check_times(9) >= 5);
}

TEST_CASE_METHOD(Layers, "A launch that is timed finds in the L2 what a repeat has left there") {
  set_body("y[i] = x[i] + 1");
  add("touch", {part(20), "y"});
  for (int layer = 0; layer < 8; ++layer) add_layer(layer);
  add("touch", {part(7), "y"});
  CHECK(check_times() >= 4);
}

TEST_CASE_METHOD(Layers, "A launch that data steers says so, once results have been waived") {
  workload["buffers"]["x"]["count"] = 1 << 23;
  workload["kernels"]["fill"] = {{"parameters", {"int* x"}}, {"body", {"x[blockIdx.x * 256 + threadIdx.x] = 1"}}};
  set_body("y[i] = table[x[i]]");
  add_layer(0);
  workload["steps"].push_back({{"launch", "fill"}, {"grid", 1 << 15}, {"block", 256}, {"args", {"x"}}});
  add("touch", {part(1), "y"});
  add_layer(2);
  std::vector<double> shares;
  for (const json& launch : launches({"--sample", "--waive-results"}))
    shares.push_back(launch["sampling"]["waived_data_pct"]);
  CHECK(shares == std::vector<double>{0, 0, 0, 100});
}

}  // namespace
}  // namespace warpsim
