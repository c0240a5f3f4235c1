#include "runtime/hardware/shared_library.hpp"
#include "validate/mock_card.hpp"

namespace warpsim {
namespace {

constexpr std::string_view kCopies = R"json({
  "buffers": {
    "sent": {"type": "u32", "count": 25000, "location": "host", "init": "3 * i"},
    "on_gpu": {"type": "u32", "count": 25000},
    "back": {"type": "u32", "count": 5000, "location": "host", "pinned": false, "expect": "3 * (i + 7)"},
    "bytes": {"type": "u8", "count": 9, "expect": "i < 2 ? 0 : 5"},
    "halves": {"type": "f16", "count": 9, "expect": 1.5},
    "doubles": {"type": "f64", "count": 9, "expect": "i < 8 ? 0.1 : 0"}},
  "steps": [
    {"copy": "sent", "to": "on_gpu", "stream": "up"}, {"record": "there", "stream": "up"}, {"wait": "there"},
    {"copy": "on_gpu", "to": "back", "from_offset": 7, "count": 5000},
    {"memset": "bytes", "value": 5, "offset": 2}, {"memset": "halves", "value": 1.5},
    {"memset": "doubles", "value": 0.1, "count": 8}]})json";

/// The mock's kernels do what their names say, whatever their bodies.
constexpr std::string_view kLaunches = R"({
  "parameters": {"amount": 5, "faults": 0},
  "buffers": {"x": {"type": "i32", "count": 64, "init": "i", "expect": "i + 5"}, "y": {"type": "i32", "count": 1}},
  "kernels": {"add": {"parameters": ["int* x", "int amount"], "body": "x[blockIdx.x * 32 + threadIdx.x] += amount"},
              "race": {"parameters": ["int* y"], "body": "*y = threadIdx.x"},
              "fault": {"parameters": ["int* y"], "body": "y[99] = 1"}},
  "steps": [{"launch": "add", "grid": 2, "block": 32}, {"launch": "race", "grid": 1, "block": 32},
            {"launch": "fault", "grid": 1, "block": 32, "if": "faults"}]})";

/// What Nsight Compute prints for three runs of those two launches, or one run with counters.
constexpr std::string_view kProfilerScript = R"sh(
echo '==PROF== Connected to process 1'
case "$*" in
  *dram__bytes_read*) echo '"ID","Kernel Name","dram__bytes_read.sum","lts__t_sectors.sum"
"","","byte","sector"
"0","add(int *, int)","1,234,567","n/a"
"1","race","512","n/a"' ;;
  *) echo '"ID","Kernel Name","gpu__time_duration.sum"
"","","ns"
"0","add","2,900"
"1","race","10"
"2","add","2,000"
"3","race","30"
"4","add","2,100"
"5","race","20"' ;;
esac
)sh";

struct MockCard : MockMachine {
  std::string copies = folder.write("copies.json", kCopies);
  std::string launches = folder.write("launches.json", kLaunches);

  static int ask(const char* question) {
    const auto library = SharedLibrary::open(WARPSIM_MOCK_DRIVER);
    return library ? reinterpret_cast<int (*)()>(library->symbol(question))() : -1;
  }
};

TEST_CASE_METHOD(MockCard, "Without a driver or a GPU, the commands that need one say so") {
  for (const std::string command : {"measure", "validate", "calibrate"}) {
    const ScopedVariable no_gpu("MOCK_NO_GPU", "1");
    check_refusal({command, copies}, 2, "no usable NVIDIA GPU (cuInit: no CUDA-capable device");
    const ScopedVariable no_driver("WARPSIM_CUDA_DRIVER", folder / "absent.so");
    check_refusal({command, copies}, 2, "no NVIDIA driver");
  }
}

TEST_CASE_METHOD(MockCard, "The card's driver encodes tensor maps anew, and launches clusters", "[toolkit]") {
  const std::string source = std::filesystem::absolute("tests/data/sass/async_copies.cu");
  const std::string workload = folder.write("maps.json", R"({
    "buffers": {"a": {"type": "u32", "count": 1024, "init": "i + 100"}},
    "kernels": {"share_rows": {"source": ")" + source + R"("}},
    "steps": [{"launch": "share_rows", "grid": [4, 3], "block": 64, "cluster": [2, 3], "args": [
      {"tensor_map": {"buffer": "a", "offset": 8, "type": "bf16", "sizes": [64, 5], "box": [32, 4],
                      "element_strides": [1, 2], "swizzle": 64, "l2_promotion": 256, "fill": "nan"}},
      {"tensor_map": {"buffer": "a", "sizes": [8, 4, 3], "box": [4, 9], "im2col": {"lower": -1, "upper": -2}}},
      "a", "a"]}]})");
  const auto mock = SharedLibrary::open(WARPSIM_MOCK_DRIVER);
  REQUIRE(mock);
  CHECK(measure({workload}).workloads.at(0).launches.size() == 1);
  // The numbers of types and modes are cuda.h's.
  CHECK_THAT(reinterpret_cast<const char* (*)()>(mock->symbol("mock_notes"))(),
             ContainsSubstring(
                 "box=32,4 type=9 sizes=64,5 strides=128 steps=1,2 modes=0,2,3,1 "
                 "lower=-1 upper=-2 channels=4 pixels=9 type=2 sizes=8,4,3 strides=32,128 steps=1,1,1 modes=0,0,0,0 "
                 "grid=4,3,1 block=64,1,1 cluster=2,3,1 map=108 map=100"));
}

TEST_CASE_METHOD(MockCard, "Copies and memsets are done, timed and recorded, and the simulator computes the same") {
  const Recording recording = measure({copies, "--caches", "warm"});
  CHECK(recording.card.name == "NVIDIA H100 80GB HBM3");
  CHECK(recording.card.driver == "CUDA 13.1");
  CHECK(recording.card.memory_clock_khz == 2619000);
  CHECK(!recording.cold_caches);
  const RecordedWorkload& workload = recording.workloads.at(0);
  CHECK(workload.file == copies);
  CHECK(workload.end_to_end);
  REQUIRE(workload.transfers.size() == 5);
  CHECK(workload.transfers[0].name == "host_to_device");
  CHECK(workload.transfers[0].find("duration_ns") == 10000);
  CHECK(workload.transfers[1].name == "device_to_host_pageable");
  CHECK(workload.transfers[1].find("duration_ns") == 2000);
  CHECK(ask("mock_live_objects") == 0);

  for (const std::string& input : {output, copies}) {
    const CommandOutcome outcome = run_warpsim({"validate", input, "--tolerance", "1e9"});
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.out, ContainsSubstring("6 buffers as on the card"));
  }
}

TEST_CASE_METHOD(MockCard, "Kernels are timed by the best timer that works", "[toolkit]") {
  const auto durations = [](const Recording& recording) {
    const std::vector<Observation>& timed = recording.workloads.at(0).launches;
    return std::pair(timed.at(0).figures.at("duration_ns"), timed.at(1).figures.at("duration_ns"));
  };
  const Recording traced = measure({launches}, "ERR_NVGPUCTRPERM");
  CHECK(traced.timer == "cupti");
  CHECK(durations(traced) == std::pair(5000.0, 3000.0));
  const int cold_emptyings = ask("mock_emptyings");
  {
    const ScopedVariable no_cupti("MOCK_NO_CUPTI", "1");
    const Recording by_events = measure({launches, "--no-profiler", "--caches", "warm"}, "events time the kernels");
    CHECK(by_events.timer == "events");
    CHECK(durations(by_events) == std::pair(7000.0, 7000.0));
    CHECK(cold_emptyings - ask("mock_emptyings") == 3 * 2);
  }

  folder.write_script("bin/ncu", kProfilerScript);
  const Recording profiled = measure({launches}, "buffer y differs from run to run");
  CHECK(profiled.timer == "nsight_compute");
  CHECK(durations(profiled) == std::pair(2100.0, 20.0));
  const Observation& first = profiled.workloads[0].launches[0];
  CHECK(first.duration_range == std::pair(2000.0, 2900.0));
  CHECK(first.find("dram_read_bytes") == 1234567);
  CHECK(!first.find("l2_sectors"));
  CHECK(profiled.workloads[0].buffers.size() == 1);

  CHECK(measure({launches, "--caches", "warm"}).timer == "nsight_compute");
  check_refusal({"measure", launches, "--repeats", "2"}, 0, "reported 6 launches, not 4");
  check_refusal({"measure", launches, "--param", "amount=6"}, 1, "on the card, buffer 'x' is not as expected");
  check_refusal({"measure", launches, "--param", "faults=1"}, 1, "launches: a kernel faulted on the card");
  CHECK(ask("mock_live_objects") == 0);
}

TEST_CASE_METHOD(MockCard, "A loop records its last pass, and the outputs of all its passes", "[toolkit]") {
  const Recording recording = measure({launches, "--loop", "3"});
  CHECK(recording.loop == 3);
  CHECK(recording.timer == "cupti");
  CHECK(!recording.cold_caches);
  REQUIRE(recording.workloads.at(0).launches.size() == 2);
  CHECK(recording.workloads.at(0).launches[1].find("duration_ns") == 3000);
  // The kernel adds to its buffer, so the digest tells the number of passes.
  CHECK_THAT(run_warpsim({"validate", output}).out, ContainsSubstring("1 buffer as on the card"));
  Recording shorter = recording;
  shorter.loop = 2;
  CHECK_THAT(run_warpsim({"validate", folder.write("shorter.json", recording_json(shorter, folder.path()))}).out,
             ContainsSubstring("buffer 'x' differs from the card's"));
  check_refusal({"measure", launches, "--loop", "3", "--caches", "cold"}, 2, "cannot go with --loop");
}

TEST_CASE_METHOD(MockCard, "The user's locale does not change what the profiler's numbers mean", "[toolkit]") {
  const ScopedVariable locale(GENERATE("LC_ALL", "LC_NUMERIC"), "de_DE.UTF-8");
  // Nsight Compute groups digits as the locale does.
  folder.write_script("bin/ncu", R"sh(
case ${LC_ALL:-$LC_NUMERIC} in de*) time=12.345 ;; *) time=12345 ;; esac
echo '"ID","Kernel Name","gpu__time_duration.sum"'
case "$*" in *dram__bytes_read*) rows='0 1' ;; *) rows='0 1 2 3 4 5' ;; esac
for row in $rows; do echo "\"$row\",\"add\",\"$time\""; done
)sh");
  const Recording recording = measure({launches});
  CHECK(recording.timer == "nsight_compute");
  CHECK(recording.workloads.at(0).launches.at(0).find("duration_ns") == 12345);
}

TEST_CASE_METHOD(MockCard, "A recording does not replace its workload") {
  check_refusal({"measure", copies, "-o", copies}, 2, "would overwrite this input");
  CHECK(folder.read("copies.json") == kCopies);
}

TEST_CASE_METHOD(MockCard, "What cannot be measured is refused before anything runs") {
  check_refusal({"measure", copies, "all_reduce"}, 2, "several GPUs");
  check_refusal({"measure", copies, "weight_upload"}, 2, "the disk");
  check_refusal({"measure", copies, "latency_hiding"}, 2, "a trace computes nothing");
  check_refusal({"measure", copies, copies}, 2, "two workloads are called 'copies'");
  check_refusal({"measure", copies, "--caches", "hot"}, 2, "expected cold or warm");
  check_refusal({"validate", copies, "--gpu", "a100"}, 2, "--other-card");
  CHECK(ask("mock_emptyings") == 0);
  const ScopedVariable card("MOCK_CARD", "NVIDIA H100 PCIe");
  check_refusal({"measure", copies}, 2, "no preset describes the card");
}

}  // namespace
}  // namespace warpsim
