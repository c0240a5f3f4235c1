#include <nlohmann/json.hpp>

#include "validate/comparison.hpp"
#include "validate/mock_card.hpp"
#include "validate/program_times.hpp"

namespace warpsim {
namespace {

struct MockProgramCard : MockMachine {
  ScopedVariable tally{"MOCK_TALLY", folder / "tally"};
  std::string program = WARPSIM_MOCK_PROGRAM;
};

TEST_CASE_METHOD(MockProgramCard, "A program's kernels are summed by name, and its printed times are not traced") {
  const Recording recording = measure({"--", program, "_Z5scalePf", "race", "_Z5scalePf"});
  CHECK(recording.timer == "cupti");
  CHECK(!recording.cold_caches);
  const auto& [name, command, times] = recording.programs.at(0);
  CHECK(name == "mock_program");
  CHECK(equivalent(command.file, std::filesystem::path(program)));
  CHECK(equivalent(command.directory, std::filesystem::current_path()));
  CHECK(command.arguments == std::vector<std::string>{"_Z5scalePf", "race", "_Z5scalePf"});
  CHECK(times.all_kernels.figures == Figures{{"count", 3}, {"duration_ns", 13000}});
  REQUIRE(times.kernels.size() == 2);
  CHECK(times.kernels[0].name == "scale");
  CHECK(times.kernels[0].figures == Figures{{"count", 2}, {"duration_ns", 10000}});
  CHECK(times.transfers.at(0).name == "host_to_device_pageable");
  CHECK(times.transfers.at(0).figures == Figures{{"bytes", 1000}, {"count", 1}, {"duration_ns", 100}});
  REQUIRE(times.printed.size() == 2);
  CHECK(times.printed[0].host_bound);
  CHECK(times.printed[0].find("duration_ns") == 4000);
  CHECK(times.printed[0].duration_range == std::pair(1000.0, 9000.0));
  CHECK(!times.printed[1].host_bound);
  CHECK(times.printed[1].name == "whole run");
  CHECK(times.printed[1].find("duration_ns") == 250000);
}

TEST_CASE_METHOD(MockProgramCard, "The processes that a script starts are traced together") {
  folder.write_script("both.sh", fmt::format("'{0}' scale; '{0}' race\n", program));
  CHECK(measure({folder / "both.sh"}).programs.at(0).times.all_kernels.find("duration_ns") == 8000);
}

TEST_CASE_METHOD(MockProgramCard, "A program is profiled on request, with cold caches") {
  folder.write_script("bin/ncu", R"sh(
case "$*" in *--cache-control=all*mock_program\ -n\ 4) ;; *) exit 1 ;; esac
echo 'what the program prints
"ID","Kernel Name","gpu__time_duration.sum"
"0","_Z5scalePf","2,200"
"1","_Z5scalePf","2,300"'
)sh");
  const Recording recording = measure({"--profiler", "--", program, "-n", "4"});
  CHECK(recording.timer == "nsight_compute");
  CHECK(recording.cold_caches);
  CHECK(recording.programs.at(0).times.kernels.at(0).name == "scale");
  CHECK(recording.programs.at(0).times.all_kernels.find("duration_ns") == 4500);
  CHECK(recording.programs.at(0).times.launches.empty());

  const ProgramTimes each = measure({"--each-launch", "--", program, "-n", "4"}).programs.at(0).times;
  CHECK(std::ssize(each.launches) == each.all_kernels.find("count"));
  CHECK(each.launches.at(0).name == "scale");
  CHECK(each.launches.at(0).duration_range.has_value());
}

TEST_CASE_METHOD(MockProgramCard, "A program that fails, or cannot be traced, leaves no recording") {
  check_refusal({"measure", "-o", output, program, "fail"}, 1, "status 3, having printed:\nwrong result");
  check_refusal({"measure", "-o", output, program, "scale", "vanish"}, 2, "records are incomplete");
  folder.write_script("idle.sh", "true\n");
  check_refusal({"measure", "-o", output, folder / "idle.sh"}, 2, "did not use CUDA");
  check_refusal({"measure", "--caches", "cold", program}, 2, "needs --profiler");
  check_refusal({"measure", "--loop", "2", program}, 2, "is for workloads");
  check_refusal({"measure", "--compiler-flag=-O2", program}, 2, "compiled already");
  check_refusal({"measure", "--profiler", "vector_add"}, 2, "is for programs");
  const ScopedVariable no_cupti("MOCK_NO_CUPTI", "1");
  check_refusal({"measure", "-o", output, program}, 2, "records are incomplete");
  CHECK(!std::filesystem::exists(output));
}

TEST_CASE("Printed times are found among other output, and repeated ones give their median") {
  const std::vector<Observation> times = printed_times(
      "time a: 1 us\ntime to go: soon\n the time b: 2 us\ntime a: 0.009 ms\r\ntime a: 2000ns\ntime c: 3 hours\n"
      "time n: 5: 1.5 s");
  REQUIRE(times.size() == 2);
  CHECK(times[0].find("duration_ns") == 2000);
  CHECK(times[1].name == "n: 5");
  CHECK(times[1].find("duration_ns") == 1.5e9);
}

TEST_CASE("A host-bound time is right anywhere in the card's range") {
  const auto error = [](double simulated, bool host_bound) {
    const Observation measured{"loop", {{"duration_ns", 100}}, std::pair(80.0, 160.0), host_bound};
    return Pairing{Subject::PrintedTime, "", measured, {"loop", {{"duration_ns", simulated}}}}.error();
  };
  CHECK(error(150, true) == 0);
  CHECK(error(200, true) == 0.25);
  CHECK(error(40, true) == -0.5);
  CHECK(error(150, false) == 0.5);
}

TEST_CASE("A recorded program is simulated in its folder, and compared by names", "[toolkit]") {
  TemporaryFolder folder;
  folder.write("inputs/launches.txt", "3");
  folder.write("spin.cu", R"(
#include <cstdio>
#include <fmt/ranges.h>
__global__ void spin() { for (const long long start = clock64(); clock64() - start < CYCLES;) {} }
int main(int, char** words) {
  int launches = 0;
  FILE* file = fopen(words[1], "r");
  if (!file || fscanf(file, "%d", &launches) != 1) return puts("no input"), 4;
  while (launches--) spin<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts("time fixed: 30 us");
})");
  // Three launches of 198,000 cycles at 1980 MHz.
  const std::string recording = folder.write("card.json", R"({"format_version": 2, "card": "NVIDIA H100 80GB HBM3",
    "caches": "warm", "programs": {
      "good": {"file": "spin.cu", "directory": "inputs", "arguments": ["launches.txt"],
               "compiler_flags": ["-DCYCLES=198000"], "all_kernels": {"duration_ns": 300000},
               "kernels": [{"kernel": "spin", "count": 4, "duration_ns": 150000}],
               "printed": [{"name": "fixed", "duration_ns": 20000, "duration_ns_range": [10000, 40000], "host_bound": true}]},
      "lost": {"file": "spin.cu", "arguments": ["launches.txt"], "compiler_flags": ["-DCYCLES=198000"],
               "all_kernels": {"duration_ns": 300000}}}})");
  const CommandOutcome good = run_warpsim({"validate", recording, "--only", "good", "--tolerance", "5", "--json", "-"});
  INFO(good.error << good.out);
  CHECK(good.status == 0);
  const nlohmann::json report = nlohmann::json::parse(good.out);
  CHECK(report["programs"]["good"]["program_kernels"][0]["count"]["simulated"] == 3);
  CHECK(report["times"]["program_kernels"]["mean_error_pct"] >= 100);
  CHECK(report["times"]["printed_times"]["mean_error_pct"] == 0);

  const auto validate_launches = [&](int count) {
    const std::vector<std::string> launches(count, R"({"kernel": "spin", "duration_ns": 100000})");
    return run_warpsim({"validate", "--worst-tolerance=5",
                        folder.write("each.json", fmt::format(R"({{"format_version": 2,
      "card": "NVIDIA H100 80GB HBM3", "programs": {{"each": {{"file": "spin.cu", "directory": "inputs",
      "arguments": ["launches.txt"], "compiler_flags": ["-DCYCLES=198000"], "launches": [{}]}}}}}})",
                                                              fmt::join(launches, ",")))});
  };
  CHECK_THAT(validate_launches(3).out, ContainsSubstring("each 3:spin") && ContainsSubstring("Passed."));
  CHECK_THAT(validate_launches(2).out, ContainsSubstring("3 launches are not the 2 of the recording"));

  const CommandOutcome lost = run_warpsim({"validate", recording, "--skip", "good", "--tolerance", "1000"});
  CHECK(lost.status == 1);
  CHECK_THAT(lost.out, ContainsSubstring("lost: the program ended with status 4, having printed:\nno input"));
}

}  // namespace
}  // namespace warpsim
