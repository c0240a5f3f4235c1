#include <algorithm>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "cli/progress_bar.hpp"
#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"

namespace warpsim {
namespace {

/// Each block reverses its part of x through shared memory.
constexpr std::string_view kReverseWorkload = R"json({
  "parameters": {"barrier": true, "error": 0, "forever": false},
  "buffers": {"x": {"type": "i32", "count": 256, "init": "i", "expect": "i / 64 * 64 + 63 - i % 64 + error"}},
  "kernels": {"reverse": {"parameters": ["int* x"], "body": [
    "__shared__ int tile[64]; tile[threadIdx.x] = 0; __syncthreads()",
    "tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x]",
    "if (barrier) __syncthreads()",
    {"while": "forever && x[0] >= 0", "do": ["x[1] += 1"]},
    "x[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x]"
  ]}},
  "steps": [{"launch": "reverse", "grid": 4, "block": 64, "args": ["x"]}]
})json";

struct ReverseRun {
  TemporaryFolder folder;
  std::string workload = folder.write("reverse.json", kReverseWorkload).string();
  std::string report = (folder / "report.json").string();

  [[nodiscard]] CommandOutcome run(std::vector<std::string> options) const {
    options.insert(options.begin(), {"run", workload});
    return run_warpsim(options);
  }
  [[nodiscard]] nlohmann::json saved_report() const { return nlohmann::json::parse(folder.read("report.json")); }
  [[nodiscard]] std::ptrdiff_t files() const {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
  }
};

TEST_CASE_METHOD(ReverseRun, "A run reports on standard output, and says nothing else") {
  const CommandOutcome outcome = run({});
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("reverse on textbook takes "));
  CHECK_THAT(outcome.out, ContainsSubstring("as expected in x") && ContainsSubstring("scoreboard"));
  CHECK(outcome.error.empty());
  CHECK(run({"--quiet"}).out.empty());
}

TEST_CASE_METHOD(ReverseRun, "A report on standard output has it to itself, and has a file's bytes") {
  for (const std::string option : {"--json", "--csv"}) {
    const CommandOutcome piped = run({"--gpu", "a100", option, "-"});
    CHECK(piped.error.starts_with("reverse on a100"));
    REQUIRE(run({"--gpu", "a100", option, report}).status == 0);
    CHECK(piped.out == folder.read("report.json"));
    CHECK_THAT(piped.out, !ContainsSubstring(folder.path().string()));
  }
}

TEST_CASE_METHOD(ReverseRun, "A limit on threads changes no result") {
  const std::string unlimited = run({"--json", "-"}).out;
  for (const char* threads : {"1", "8"}) {
    const CommandOutcome outcome = run({"--threads", threads, "--json", "-"});
    CHECK(outcome.status == 0);
    CHECK(outcome.out == unlimited);
  }
}

TEST_CASE("The report on a kernel that wastes nothing fits 24 lines, with two for the verdict") {
  for (const char* workload : {"vector_add", "cuda_saxpy"}) {
    const CommandOutcome outcome = run_warpsim({"run", workload, "--gpu", "a100", "--param", "n=65536"});
    INFO(outcome.out);
    CHECK(outcome.status == 0);
    CHECK(std::ranges::count(outcome.out.substr(outcome.out.find("Setup")), '\n') <= 21);
  }
}

TEST_CASE("Registers are reported as Nsight Compute does, which is never under 16") {
  const CommandOutcome outcome = run_warpsim({"run", "cuda_saxpy", "--param", "n=256", "--json", "-"});
  CHECK(nlohmann::json::parse(outcome.out)["launches"][0]["registers_per_thread"] == 16);
}

TEST_CASE_METHOD(ReverseRun, "A report's config repeats the run") {
  REQUIRE(run({"--gpu", "h100", "--set", "sm.count=3", "--json", report}).status == 0);
  const std::string config = folder.write("config.json", saved_report()["config"].dump()).string();
  CHECK(nlohmann::json::parse(run({"--gpu", config, "--json", "-"}).out) == saved_report());
}

TEST_CASE_METHOD(ReverseRun, "Wrong results exit 1, and are still reported and dumped") {
  const CommandOutcome outcome =
      run({"--param", "error=1", "--json", report, "--dump-buffers", (folder / "new/dump").string()});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, ContainsSubstring("WRONG in x"));
  CHECK_THAT(outcome.error, ContainsSubstring("'x' is not as expected"));
  CHECK(saved_report()["expectations"][0]["met"] == false);
  CHECK(folder.read("new/dump/x.npy").starts_with("\x93NUMPY"));
}

TEST_CASE_METHOD(ReverseRun, "--check names both lines of a race, and leaves no earlier report to pass for its own") {
  CHECK_THAT(run({"--check"}).out, ContainsSubstring("no shared-memory races"));
  folder.write("report.json", "earlier");
  const CommandOutcome outcome = run({"--check", "--param", "barrier=false", "--json", report});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.error, ContainsSubstring("reverse.json:6") && ContainsSubstring("reverse.json:9"));
  CHECK(files() == 1);

  folder.write("report.json", "earlier");
  CHECK(run({"--param", "typo=1", "--json", report}).status == 2);
  CHECK(folder.read("report.json") == "earlier");
}

TEST_CASE_METHOD(ReverseRun, "A full disk is an error, but leaves the terminal report") {
  const CommandOutcome outcome = run({"--json", "/dev/full"});
  CHECK(outcome.status == 2);
  CHECK(outcome.out.starts_with("reverse on textbook takes "));
}

TEST_CASE("A dump that the disk cannot hold is refused before the run") {
  TemporaryFolder folder;
  // The cycle limit keeps a run that is not refused from writing anything.
  const std::string workload = folder.write("large.json", R"json({
    "gpus": 32,
    "buffers": {"x": {"type": "i32", "count": "16 << 30", "gpu": "all"}},
    "kernels": {"spin": {"parameters": ["int* x"], "body": [{"while": "x[0] >= 0", "do": ["x[1] += 1"]}]}},
    "steps": [{"launch": "spin", "grid": 1, "block": 32, "args": ["x"]}]
  })json");
  const std::vector<std::string> command{"run",          workload, "--gpu",          "h100",
                                         "--max-cycles", "100",    "--dump-buffers", folder.path().string()};
  constexpr std::uintmax_t kDumpBytes = std::uintmax_t{2} << 40;
  const bool fits = std::filesystem::space(folder.path()).available >= kDumpBytes;
  const CommandOutcome outcome = run_warpsim(command);
  CHECK(outcome.status == (fits ? 1 : 2));
  if (!fits) CHECK_THAT(outcome.error, ContainsSubstring("cannot write 2") && ContainsSubstring("the disk has"));
}

TEST_CASE_METHOD(ReverseRun, "The cycle limit ends an endless kernel with a partial report") {
  const CommandOutcome outcome = run({"--param", "forever=true", "--max-cycles", "2e4", "--json", report});
  CHECK(outcome.status == 1);
  CHECK(outcome.out.starts_with("PARTIAL"));
  CHECK(saved_report()["stopped_by"] == "cycle limit");
  CHECK(saved_report()["launches"][0]["partial"] == true);
  CHECK(saved_report()["launches"][0]["cycles"] <= 20'000);
}

/// A terminal whose user presses Ctrl-C on first seeing something.
class ImpatientTerminal : public std::stringbuf {
  int sync() override { return view().empty() || std::exchange(pressed_, true) ? 0 : std::raise(SIGINT); }

  bool pressed_ = false;
};

TEST_CASE_METHOD(ReverseRun, "A long run shows its progress at a terminal, and Ctrl-C gives a partial report") {
  std::ostringstream out;
  ImpatientTerminal screen;
  std::ostream error(&screen);
  const std::vector<std::string> words{"run", workload, "--param", "forever=true", "--json", report};
  CHECK(run_command_line(words, builtin_policies(), {.out = out, .error = error, .error_is_terminal = true}) ==
        static_cast<ExitStatus>(130));
  CHECK_THAT(screen.str(), ContainsSubstring("0%  reverse"));
  CHECK(out.str().starts_with("PARTIAL"));
  CHECK(saved_report()["stopped_by"] == "interrupted");
}

TEST_CASE("The progress line counts launches and blocks, and fits the screen") {
  const RunProgress progress{nanoseconds(123'000), 1, 4, "a_kernel_with_a_very_long_name", 50, 100};
  const std::string line = progress_line(progress, std::chrono::seconds(30), {});
  CHECK_THAT(line, ContainsSubstring(" 37%") && ContainsSubstring("50 s left"));
  CHECK(display_width(line) < kScreenColumns);
}

TEST_CASE_METHOD(ReverseRun, "Lines and instructions add up to their launch") {
  const CommandOutcome outcome = run({"--gpu", "a100", "--lines", "--instructions", "--json", report});
  CHECK_THAT(outcome.out, ContainsSubstring("tile[63 - threadIdx.x]") && ContainsSubstring("BAR.SYNC"));
  const nlohmann::json launch = saved_report()["launches"][0];
  CHECK(launch["global_sectors"] == 2 * 256 * 4 / 32);
  for (const char* table : {"lines", "instructions"}) {
    for (const char* key : {"warp_instructions", "warp_cycles", "global_sectors", "shared_wavefronts"}) {
      std::int64_t sum = 0;
      for (const nlohmann::json& row : launch[table]) sum += row[key].get<std::int64_t>();
      INFO(table << ' ' << key);
      CHECK(sum == launch[key]);
    }
  }
}

TEST_CASE_METHOD(ReverseRun, "--listing prints the code of a kernel that would never end") {
  const CommandOutcome outcome = run({"--listing", "--param", "forever=true"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("// reverse.json:7") && ContainsSubstring("BAR.SYNC"));
}

TEST_CASE_METHOD(ReverseRun, "--untimed computes the results, and reports no time") {
  CHECK_THAT(run({"--untimed", "--json", report}).out, ContainsSubstring("as expected in x"));
  CHECK_FALSE(saved_report()["launches"][0].contains("duration_ns"));
}

TEST_CASE_METHOD(ReverseRun, "A bad command line exits 2 with its cause, before anything runs") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--jsno", "-"}, "did you mean '--json'"},
      {{"--json"}, "--json"},
      {{"--json", "--lines"}, "--json needs a value"},
      {{"--gpu", "a100", "--gpu", "h100"}, "given twice"},
      {{"extra"}, "unexpected argument 'extra'"},
      {{"--json", "-", "--csv", "-"}, "cannot both write"},
      {{"--json", report, "--csv", report}, "cannot both write"},
      {{"--json", workload}, "would overwrite"},
      {{"--csv", (folder / "absent/report.csv").string()}, "absent"},
      {{"--dump-buffers", workload}, "folder"},
      {{"--max-cycles", "1O8"}, "--max-cycles 1O8"},
      {{"--max-cycles", "0"}, "from 1 to"},
      {{"--threads", "0"}, "--threads 0"},
      {{"--kernel", "revers"}, "did you mean 'reverse'"},
      {{"--untimed", "--lines"}, "counts no cycles"},
      {{"--listing", "--json", "-"}, "runs nothing"},
      {{"--grid", "4"}, "--param"},
      {{"--color", "blue"}, "auto, always or never"}};
  for (auto [options, cause] : cases) {
    options.insert(options.begin(), {"--param", "forever=true"});
    const CommandOutcome outcome = run(options);
    CHECK_THAT(outcome.error, ContainsSubstring(cause));
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
  }
  CHECK(folder.read("reverse.json") == kReverseWorkload);
  CHECK(files() == 1);
}

}  // namespace
}  // namespace warpsim
