#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"

namespace warpsim {
namespace {

using nlohmann::json;

/// Each thread adds to its element, so anything that is computed twice, or not at all, shows in the result.
constexpr std::string_view kAddingWorkload = R"json({
  "parameters": {"blocks": 4096, "slope": 0, "launches": 1},
  "buffers": {"x": {"type": "i32", "count": "blocks * 128", "init": "i",
                    "expect": "i + launches * (40 + slope * (i / 128) / 16)"}},
  "kernels": {"add": {"parameters": ["volatile int* x"], "body": [
    "int i = blockIdx.x * blockDim.x + threadIdx.x; int sum = x[i]",
    {"for": "int k = 0; k < 40 + slope * blockIdx.x / 16; k++", "do": ["sum += (k ^ i) >= 0"]},
    "x[i] = sum"
  ]}},
  "steps": [{"repeat": "launches", "steps": [{"launch": "add", "grid": "blocks", "block": 128}]}]
})json";

struct AddingRun {
  TemporaryFolder folder;
  std::string workload = folder.write("add.json", kAddingWorkload);

  /// The status shows that the results are right.
  [[nodiscard]] json launches(std::vector<std::string> options) const {
    options.insert(options.begin(), {"run", workload, "--gpu", "a100", "--set", "sm.count=4", "--json", "-"});
    const CommandOutcome outcome = run_warpsim(options);
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    return json::parse(outcome.out)["launches"];
  }
};

double total_of(const json& launches, const char* key) {
  double total = 0;
  for (const json& launch : launches) total += launch.at(key).get<double>();
  return total;
}

TEST_CASE_METHOD(AddingRun, "A sample of a large launch comes near the whole, and its results are right", "[slow]") {
  const json whole = launches({});
  CHECK(!whole[0].contains("sampling"));
  for (const json& sampled : {launches({"--sample"}), launches({"--sample", "--waive-results"})}) {
    const json& note = sampled[0].at("sampling");
    CHECK(note["method"] == "extrapolated");
    CHECK(note["simulated_pct"] < 50);
    CHECK(note["estimated_error_pct"] > 0);
    CHECK(total_of(sampled, "cycles") == Approx(total_of(whole, "cycles")).epsilon(0.03));
    CHECK(total_of(sampled, "warp_instructions") == Approx(total_of(whole, "warp_instructions")).epsilon(0.001));
  }
}

/// Both runs check the workload's results.
void check_sample_against_whole(const json& sampled, const json& whole, double most_timed_pct) {
  const json& note = sampled.at("sampling");
  INFO(note);
  REQUIRE(note["method"] == "extrapolated");
  CHECK(note["simulated_pct"] < most_timed_pct);
  const double error = std::abs(sampled["cycles"].get<double>() / whole["cycles"].get<double>() - 1);
  CHECK(error <= 0.03);
  CHECK(100 * error <= note["estimated_error_pct"]);
  for (const char* count : {"warp_instructions", "global_store_sectors", "global_load_sectors"}) {
    CHECK(sampled[count].get<double>() == Approx(whole[count].get<double>()).epsilon(0.02));
  }
}

TEST_CASE_METHOD(AddingRun, "Long loops are cut short in any number of waves, and what follows them is run", "[slow]") {
  workload = folder.write("loop.json", R"json({
    "parameters": {"blocks": 1, "laps": 1, "storing": "blocks"},
    "buffers": {"x": {"type": "i32", "count": "blocks * 256", "init": 1, "expect": "i / 256 < storing ? laps + 1 : 1"}},
    "kernels": {"k": {"parameters": ["int* x", "int laps"], "body": [
      "int i = blockIdx.x * 256 + threadIdx.x; int sum = 0",
      {"for": "int k = 0; k < laps; k++", "do": ["sum += (k ^ i) >= 0"]},
      "if (blockIdx.x < storing) x[i] += sum"]}},
    "steps": [{"launch": "k", "grid": "blocks", "block": 256}]})json");
  // 32 blocks fit at once.
  const auto [blocks, laps, storing] =
      GENERATE(table<int, int, int>({{18, 6001, 18}, {32, 4000, 8}, {42, 3000, 42}, {100, 1203, 100}}));
  CAPTURE(blocks);
  std::vector<std::string> options{"--param", "blocks=" + std::to_string(blocks),
                                   "--param", "laps=" + std::to_string(laps),
                                   "--param", "storing=" + std::to_string(storing)};
  const json whole = launches(options)[0];
  options.emplace_back("--sample");
  check_sample_against_whole(launches(options)[0], whole, 30);
}

TEST_CASE_METHOD(AddingRun, "A loop whose length is data is not cut", "[slow]") {
  workload = folder.write("data.json", R"json({
    "buffers": {"laps": {"type": "i32", "count": 32, "init": "i == 13 ? 9000 : 3000"}, "x": {"type": "i32", "count": 256}},
    "kernels": {"k": {"parameters": ["int* laps", "int* x"], "body": [
      "int sum = 0; int n = laps[blockIdx.x]", {"for": "int k = 0; k < n; k++", "do": ["sum += (k ^ threadIdx.x) >= 0"]},
      "x[threadIdx.x] = sum"]}},
    "steps": [{"launch": "k", "grid": 32, "block": 256}]})json");
  const json sampled = launches({"--sample", "--waive-results"})[0];
  CHECK_THAT(sampled["sampling"]["why_whole"], ContainsSubstring("no long loop"));
  CHECK(sampled["cycles"] == launches({})[0]["cycles"]);
}

TEST_CASE("A product with the TMA, mbarriers and wgmma is sampled inside its blocks", "[slow]") {
  const auto launch = [](std::vector<std::string> options) {
    options.insert(options.begin(), {"run", "cuda_hopper_matmul", "--gpu", "h100", "--param", "n=512", "--param",
                                     "k=8192", "--json", "-"});
    const CommandOutcome outcome = run_warpsim(options);
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    return json::parse(outcome.out)["launches"][0];
  };
  check_sample_against_whole(launch({"--sample"}), launch({}), 50);
}

TEST_CASE_METHOD(AddingRun, "Blocks that differ are all simulated, and the report says why", "[slow]") {
  const json sampled = launches({"--param", "slope=1", "--param", "blocks=2048", "--sample"});
  CHECK(sampled[0]["sampling"]["why_whole"] == "its blocks differ too much");
  CHECK(sampled[0]["cycles"] == launches({"--param", "slope=1", "--param", "blocks=2048"})[0]["cycles"]);
}

TEST_CASE_METHOD(AddingRun, "Most repeats of a launch are computed and not timed") {
  const json sampled = launches({"--param", "blocks=8", "--param", "launches=40", "--sample"});
  const json whole = launches({"--param", "blocks=8", "--param", "launches=40"});
  REQUIRE(sampled.size() == 40);
  CHECK(std::count_if(sampled.begin(), sampled.end(),
                      [](const json& launch) { return launch["sampling"]["method"] == "repeated"; }) > 30);
  CHECK(total_of(sampled, "cycles") == Approx(total_of(whole, "cycles")).epsilon(0.01));
}

TEST_CASE_METHOD(AddingRun, "Waived results are not passed off as right") {
  const CommandOutcome outcome = run_warpsim({"run", workload, "--param", "blocks=8", "--sample", "--waive-results"});
  CHECK_THAT(outcome.out, ContainsSubstring("results waived") && !ContainsSubstring("as expected"));
  CHECK(run_warpsim({"run", workload, "--sample", "--waive-results", "--dump-buffers", folder.path()}).status == 2);
}

}  // namespace
}  // namespace warpsim
