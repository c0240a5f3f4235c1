// Runs y = 2x + y on A100s with more and more SMs. The argument is a file with saxpy(int n, float a, float* x, float*
// y).
#include <cstring>
#include <exception>
#include <iostream>
#include <numeric>
#include <span>
#include <vector>
#include <warpsim/session.hpp>

int main(int argc, char** argv) try {
  using Builder = warpsim::WorkloadBuilder;
  constexpr int kCount = 1 << 16;
  if (argc != 2) throw warpsim::InputError("usage: saxpy_scaling KERNEL_FILE");

  std::vector<float> x(kCount);
  std::iota(x.begin(), x.end(), 0.0F);
  Builder saxpy("saxpy");
  saxpy.add_buffer("x", {.type = "f32", .init = std::as_bytes(std::span(x))})
      .add_buffer("y", {.type = "f32", .count = kCount, .init = 1})
      .add_kernel("saxpy", {.source = argv[1]})
      .launch({.kernel = "saxpy",
               .grid = {kCount / 256},
               .block = {256},
               .arguments = {Builder::Scalar{"i32", kCount}, Builder::Scalar{"f32", 2}, "x", "y"}});
  const warpsim::WorkloadSource workload = saxpy.build();

  warpsim::Session session({.gpu = "a100"});
  for (const char* sms : {"8", "32"}) {
    session.set("sm.count", sms);
    const warpsim::Run run = session.run(workload, {.kept_buffers = {"y"}});
    std::vector<float> y(kCount);
    std::memcpy(y.data(), run.buffer("y").bytes.data(), run.buffer("y").bytes.size());
    std::cout << sms << " SMs: " << in_nanoseconds(run.launches()[0].duration) << " ns, y[20] = " << y[20] << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
