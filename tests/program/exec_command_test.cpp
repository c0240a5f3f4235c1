#include "program/exec_fixture.hpp"
#include "program/guest_libraries.hpp"

namespace warpsim {
namespace {

constexpr std::string_view kCountingProgram = R"(#include <cstdio>
__global__ void start(int* x) { x[threadIdx.x] = 5; }
__global__ void count(int* x) { x[threadIdx.x] += 1; }
int main(int argc, char** argv) {
  int *x, first = 0;
  cudaDeviceProp gpu;
  cudaEvent_t before, after;
  cudaEventCreate(&before), cudaEventCreate(&after);
  cudaGetDeviceProperties(&gpu, 0);
  cudaMalloc(&x, 128);
  start<<<1, 32>>>(x);
  cudaEventRecord(before);
  for (int i = 0; i < 4; ++i) count<<<1, 32>>>(x);
  cudaEventRecord(after);
  cudaMemcpy(&first, x, 4, cudaMemcpyDeviceToHost);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, before, after);
  printf("%d on %d SMs %s\n", first, gpu.multiProcessorCount, argv[argc - 1]);
  fprintf(fopen("nanoseconds", "w"), "%f", milliseconds * 1e6);
#ifdef SHARED_WITH_A_PROCESS
  cudaIpcCloseMemHandle(x);
#endif
})";

struct CountingProgram : ExecFixture {
  std::string source = folder.write("count.cu", kCountingProgram);

  /// As a user would, with nvcc alone. The stand-in serves to link with, since pip's nvcc has no libcudart.so.
  void build(Words flags) const {
    create_directory(folder / "lib");
    create_symlink(program::GuestLibraries().stand_ins().front().file, folder / "lib/libcudart.so");
    flags.insert(flags.end(), {source, "-o", folder / "count", "-L" + (folder / "lib").string(), "-cudadevrt=none"});
    const ToolOutput built = sass::Tool("nvcc").run(flags);
    INFO(built.errors);
    REQUIRE(built.succeeded);
  }
};

TEST_CASE_METHOD(CountingProgram, "A default build's PTX is compiled for the simulated GPU", "[toolkit]") {
  build({"-cudart=shared"});
  const ProcessOutcome outcome = warpsim({"exec", "--gpu", "a100", "--", "./count", "--a b"});
  CHECK(outcome.out == "9 on 108 SMs --a b\n");
  CHECK_THAT(outcome.error, ContainsSubstring("count on a100"));
}

TEST_CASE_METHOD(CountingProgram, "A program that cannot be simulated is told how to rebuild", "[toolkit]") {
  const auto [flags, advice] =
      GENERATE(table<Words, std::string>({{{"-cudart=static"}, "NVCC_APPEND_FLAGS='-cudart shared'"},
                                          {{"-cudart=shared", "-gencode=arch=compute_75,code=sm_75"}, "-arch=sm_90"}}));
  build(flags);
  const ProcessOutcome outcome = warpsim({"exec", "./count"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, ContainsSubstring(advice));
}

TEST_CASE_METHOD(CountingProgram, "A script may run programs in turn, and leave a child behind", "[toolkit]") {
  build({"-cudart=shared", "-arch=sm_90"});
  const Words script{"sh", "-c", "./count && ./count; (while [ -e count ]; do sleep 0.1; done) >/dev/null 2>&1 &"};
  CHECK(report_of({"exec", "--", script[0], script[1], script[2]})["launches"].size() == 10);
}

TEST_CASE_METHOD(CountingProgram, "Sanitized and relocatable builds run", "[toolkit][slow]") {
  const std::string flag = GENERATE("-Xcompiler=-fsanitize=address", "-rdc=true");
  const ScopedVariable leaks("ASAN_OPTIONS", "detect_leaks=0");
  CHECK(warpsim({"exec", source, "--compiler-flag=" + flag}).out.starts_with("9 on 132 SMs"));
}

TEST_CASE_METHOD(ExecFixture, "A program's own computing changes no simulated time", "[toolkit]") {
  const std::string source = folder.write("pause.cu", R"(#include <cstdlib>
    __global__ void spin(float* x) { for (int i = 0; i < 9999; ++i) *x = *x * *x + 1; }
    int main(int, char** words) {
      float *x, *pinned;
      cudaMalloc(&x, 1 << 20), cudaMallocHost(&pinned, 2 << 20);
      spin<<<1, 1, 0, cudaStreamPerThread>>>(x);
      cudaMemcpyAsync(pinned, x, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread);
      for (volatile long i = atol(words[1]); i > 0; i = i - 1) pinned[1024 + i % 400000] += 1;
      cudaStream_t other;
      cudaStreamCreate(&other);
      spin<<<1, 1, 0, other>>>(x + 1024);
    })");
  CHECK(report_of({"exec", source, "1"})["launches"] == report_of({"exec", source, "400000000"})["launches"]);
}

TEST_CASE_METHOD(CountingProgram, "An unsupported call is named, with what to do", "[toolkit]") {
  const ProcessOutcome outcome = warpsim({"exec", "-DSHARED_WITH_A_PROCESS", source});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, ContainsSubstring("cudaIpcCloseMemHandle") && ContainsSubstring("use threads"));
}

TEST_CASE_METHOD(CountingProgram, "Events give the time that the report shows between them", "[toolkit]") {
  const ScopedVariable loading("CUDA_MODULE_LOADING", "EAGER");
  const nlohmann::json launches = report_of({"exec", source})["launches"];
  REQUIRE(launches.size() == 5);
  const double span = launches[4].at("start_ns").get<double>() + launches[4].at("duration_ns").get<double>() -
                      launches[1]["start_ns"].get<double>();
  const double measured = std::stod(folder.read("nanoseconds"));
  CHECK(measured >= span - 1);
  // Each event is a call to CUDA, which takes the host some microseconds.
  CHECK(measured < span + 10'000);
}

TEST_CASE_METHOD(CountingProgram, "Launches that are not timed still compute", "[toolkit]") {
  CHECK(report_of({"exec", source, "--timed-launches", "1,3-"})["launches"].size() == 3);
  CHECK(report_of({"exec", source, "--timed-kernel", "start"})["launches"].size() == 1);
  CHECK(warpsim({"exec", source, "--timed-launches", "0"}).out.starts_with("9 on 132 SMs"));
}

TEST_CASE_METHOD(ExecFixture, "Long names are cut short, and stay apart", "[toolkit]") {
  const std::string source = folder.write("names.cu", R"(namespace a_library_with_a_long_name::and_its_details {
    template <class T> __global__ void fill() {}
  }
  int main() {
    using a_library_with_a_long_name::and_its_details::fill;
    fill<int><<<1, 1>>>(), fill<float><<<1, 1>>>(), fill<int><<<1, 1>>>(), fill<float><<<1, 1>>>();
  })");
  const nlohmann::json launches = report_of({"exec", source})["launches"];
  Words names;
  for (const nlohmann::json& launch : launches) names.push_back(launch["kernel"]);
  CHECK(names == Words{"fill", "fill (2)", "fill", "fill (2)"});
}

TEST_CASE_METHOD(ExecFixture, "A saved workload repeats the program's launches", "[toolkit][slow]") {
  const std::string source = program(GENERATE("vector_add.cu", "conjugate_gradient.cu", "pitched_stencil.cu"));
  INFO(source);
  const nlohmann::json ran = report_of({"exec", source, "--save-workload", "saved"})["launches"];
  const nlohmann::json replayed = report_of({"run", "saved/workload.json"})["launches"];
  REQUIRE(ran.size() == replayed.size());
  for (std::size_t i = 0; i < ran.size(); ++i) {
    for (const char* key : {"kernel", "warp_instructions", "global_load_sectors"}) {
      CHECK(ran[i].at(key) == replayed[i].at(key));
    }
  }
}

TEST_CASE_METHOD(ExecFixture, "A program that uses no CUDA keeps its status, with a warning") {
  const ProcessOutcome outcome = warpsim({"exec", "--", "sh", "-c", "echo hello; exit 7"});
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "hello\n");
  CHECK_THAT(outcome.error, ContainsSubstring("made no call"));
  CHECK(warpsim({"exec", "./absent"}).status == 2);
}

}  // namespace
}  // namespace warpsim
