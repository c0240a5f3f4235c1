#include "program/exec_fixture.hpp"

namespace warpsim {
namespace {

/// It checks no errors, and does what its first argument names.
constexpr std::string_view kCarelessProgram = R"(#include <cstdio>
#include <sys/wait.h>
#include <cuda/barrier>
#include <numeric>
#include <unistd.h>
#include <thread>
#include <vector>
__device__ int arrived;
__global__ void store(int* x, int at) { x[at + threadIdx.x] = 1; }
__global__ void shift(volatile int* x) { x[0] = x[1 + threadIdx.x]; }
__global__ void too_wide(int* x) { x[threadIdx.x] = 2; }
__global__ void meet() {
  if (threadIdx.x == 0) {
    atomicAdd(&arrived, 1);
    while (*(volatile int*)&arrived < gridDim.x) {}
  }
  __syncthreads();
}
__global__ void await(volatile int* flag) { while (*flag == 0) {} }
__global__ void short_of_one() {
  __shared__ char room alignas(8)[8];
  auto* barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>*>(room);
  if (threadIdx.x == 0) init(barrier, blockDim.x + 1);
  __syncthreads();
  barrier->arrive_and_wait();
}
__global__ void back_off(volatile int* x, long long patience) {
  const long long start = clock64();
  for (int tries = 0; x[100] == 0; ++tries) {
    if (tries > 100) __nanosleep(100);
    if (patience > 0 && clock64() - start > patience) return;
  }
}
__global__ void follow(int** x) { **x = 1; }
int main(int argc, char** argv) {
  const std::string what = argv[1];
  int *x, *flag;
  if (what == "fault_in_child" && fork() == 0) return store<<<1, 1>>>(nullptr, 0), cudaDeviceSynchronize();
  wait(nullptr);
  cudaMalloc(&x, 1024);
  store<<<1, 32>>>(x, what == "fault" ? 1 << 28 : 0);
  if (what == "stray") for (int i = 0; i < 3; ++i) shift<<<1, 256>>>(x);
  if (what == "rejected") too_wide<<<1, 2048>>>(x), too_wide<<<0, 32>>>(x), too_wide<<<1, 32, 100000>>>(x);
  if (what == "meet") meet<<<atoi(argv[2]), 1024>>>();
  if (what == "barrier") short_of_one<<<1, 64>>>();
  if (what == "back_off") cudaMemset(x, 0, 1024), back_off<<<1, 32>>>(x, atoi(argv[2]));
  if (what == "unanswered" || what == "answered") {
    cudaMallocHost(&flag, 4);
    *flag = 0;
    await<<<1, 1>>>(flag);
  }
  if (what == "answered") {
    std::thread late([=] { std::this_thread::sleep_for(std::chrono::milliseconds(300)), *(volatile int*)flag = 1; });
    cudaDeviceSynchronize();
    late.join();
  }
  if (what == "integers" || what == "pointer") {
    std::vector<int> numbers(16384);
    std::iota(numbers.begin(), numbers.end(), 1);
    if (what != "integers") *(int**)numbers.data() = x + 1;
    int *uploaded, *spanning_4_gib;
    cudaMalloc(&spanning_4_gib, 5ULL << 30);
    numbers.insert(numbers.begin() + 8192, argc > 2, 0);
    cudaMalloc(&uploaded, 65536);
    cudaMemcpy(uploaded, numbers.data(), 65536, cudaMemcpyHostToDevice);
    if (what == "pointer") follow<<<1, 1>>>((int**)uploaded); else store<<<1, 32>>>(uploaded, 64);
  }
  if (what == "fault_in_child") puts(cudaGetErrorString(cudaDeviceSynchronize()));
  if (what == "read") fclose(fopen("data.json", "r"));
  if (what == "clock") {
    int khz, bits;
    cudaDeviceGetAttribute(&khz, cudaDevAttrMemoryClockRate, 0);
    cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, 0);
    printf("%.0f GB/s\n", 2.0 * khz * (bits / 8) / 1e6);
  }
  cudaDeviceSynchronize();
  return what == "fault" && argc > 2 ? atoi(argv[2]) : 0;
})";

struct CarelessProgram : ExecFixture {
  /// One place for all, so that it is compiled once.
  static std::string source() {
    static TemporaryFolder place;
    static const std::string kSource = place.write("careless.cu", kCarelessProgram);
    return kSource;
  }

  [[nodiscard]] ProcessOutcome exec(const Words& arguments, Words options = {}) const {
    options.insert(options.begin(), "exec");
    options.insert(options.end(), {"--", source()});
    options.insert(options.end(), arguments.begin(), arguments.end());
    return warpsim(options);
  }
};

TEST_CASE_METHOD(CarelessProgram, "After a fault the status is not 0, and no earlier report is left", "[toolkit]") {
  const Words reports{"--json", "r.json", "--csv", "r.csv", "--html", "r.html"};
  REQUIRE(exec({"nothing"}, reports).status == 0);
  REQUIRE(names_in(".").size() == 3);
  CHECK(exec({"fault"}, reports).status == 1);
  CHECK(names_in(".").empty());
  CHECK(exec({"fault", "7"}).status == 7);
}

TEST_CASE_METHOD(CarelessProgram, "One process's fault is none of the next one's", "[toolkit]") {
  const ProcessOutcome outcome = exec({"fault_in_child"});
  CHECK(outcome.out == "no error\n");
  CHECK(outcome.status == 1);
}

TEST_CASE_METHOD(CarelessProgram, "A report never replaces what the program reads", "[toolkit]") {
  folder.write("data.json", "precious");
  CHECK_THAT(exec({"nothing", "data.json"}, {"--json", "data.json"}).error, ContainsSubstring("would overwrite"));
  CHECK_THAT(exec({"nothing"}, {"--json", source()}).error, ContainsSubstring("would overwrite"));
  const ProcessOutcome unannounced = exec({"read"}, {"--json", "data.json"});
  CHECK(unannounced.status == 2);
  CHECK_THAT(unannounced.error, ContainsSubstring("data.1.json"));
  CHECK(folder.read("data.json") == "precious");
  CHECK(nlohmann::json::parse(folder.read("data.1.json"))["launches"].size() == 1);
}

TEST_CASE_METHOD(CarelessProgram, "Each launch that CUDA rejects is named, with the cause", "[toolkit]") {
  const ProcessOutcome outcome = exec({"rejected"}, {"--json", "r.json"});
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.error, "a launch of too_wide did not run") == 3);
  CHECK_THAT(outcome.error,
             ContainsSubstring("2048x1x1 is too large") && ContainsSubstring("100000 bytes of dynamic shared memory"));
  CHECK(nlohmann::json::parse(folder.read("r.json"))["warnings"].size() == 3);
}

TEST_CASE_METHOD(CarelessProgram, "A read just outside a buffer is warned of once, and --check stops at it",
                 "[toolkit]") {
  const ProcessOutcome outcome = exec({"stray"});
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.error, "out-of-bounds read") == 1);
  CHECK_THAT(outcome.error, ContainsSubstring("thread (255, 0, 0), at careless.cu:10"));
  CHECK(exec({"stray"}, {"--check"}).status == 1);
}

TEST_CASE_METHOD(CarelessProgram, "A spin-wait is stopped only if nothing can release it", "[toolkit]") {
  // An SM holds two of these blocks.
  CHECK(exec({"meet", "8"}, {"--set", "sm.count=4"}).status == 0);
  const ProcessOutcome crowded = exec({"meet", "9"}, {"--set", "sm.count=4"});
  CHECK(crowded.status == 1);
  CHECK_THAT(crowded.error, ContainsSubstring("deadlock") && ContainsSubstring("careless.cu:15") &&
                                ContainsSubstring("holds 8 blocks at once, and 1 more"));
  CHECK_THAT(exec({"unanswered"}).error, ContainsSubstring("deadlock"));
  CHECK(exec({"answered"}).status == 0);
  for (const std::string gpu : {"h100", "a100"}) {
    CHECK_THAT(exec({"barrier"}, {"--gpu", gpu}).error, ContainsSubstring("deadlock"));
  }
  CHECK_THAT(exec({"back_off", "0"}).error, ContainsSubstring("deadlock"));
  CHECK(exec({"back_off", "3000000"}).status == 0);
}

TEST_CASE_METHOD(CarelessProgram, "Pointers in its data keep a program from being saved, and pairs of integers do not",
                 "[toolkit]") {
  for (const Words& arguments : {Words{"integers"}, Words{"integers", "shifted by one"}}) {
    CHECK(exec(arguments, {"--save-workload", "saved"}).status == 0);
    CHECK(report_of({"run", "saved/workload.json"})["launches"].size() == 2);
  }
  CHECK_THAT(exec({"pointer"}, {"--save-workload", "w"}).error, ContainsSubstring("stores a pointer in GPU memory"));
  CHECK(!exists(folder / "w/workload.json"));
}

TEST_CASE_METHOD(CarelessProgram, "The memory clock and bus width give the data sheet's bandwidth", "[toolkit]") {
  CHECK(exec({"clock"}, {"--gpu", "rtx3090"}).out == "936 GB/s\n");
  CHECK(exec({"clock"}, {"--gpu", "h100"}).out == "3352 GB/s\n");
}

TEST_CASE_METHOD(ExecFixture, "A program is built again when its second source changes", "[toolkit][slow]") {
  folder.write("main.cu", "int answer();\nint main() { cudaDeviceSynchronize(); return answer(); }\n");
  folder.write("util.cpp", "#include \"answer.h\"\nint answer() { return ANSWER; }\n");
  for (const int answer : {3, 4}) {
    folder.write("answer.h", "#define ANSWER " + std::to_string(answer) + "\n");
    CHECK(warpsim({"exec", "main.cu", "--compiler-flag=util.cpp"}).status == answer);
  }
}

}  // namespace
}  // namespace warpsim
