#include "gpu_sm/test_gpu.hpp"

#include <cstring>

#include "isa/assembler.hpp"

namespace warpsim {

TestGpu::TestGpu(const ConfigRequest& request, PolicyRegistry policies)
    : policies_(std::move(policies)),
      config_(load_config(request, policies_)),
      memory_(gibibytes(1)),
      buffer_(memory_.allocate("buffer", mebibytes(256))),
      gpu_(config_, policies_) {}

LaunchId TestGpu::launch(const TestKernel& kernel, const LaunchOptions& options) {
  Program program = assemble(kernel.code, "kernel", kernel.architecture);
  if (kernel.architecture.empty()) program.lanes = config_.sm.warp_size;
  program.static_shared = kernel.shared;
  program.parameters = {{.offset = 0, .size = sizeof buffer_}};

  KernelLaunch launch{.shape = {.grid = {kernel.blocks}, .block = {kernel.warps * program.lanes}},
                      .parameters = std::vector<std::byte>(sizeof buffer_),
                      .sm_count = config_.sm.count};
  std::memcpy(launch.parameters.data(), &buffer_, sizeof buffer_);
  auto module = std::make_shared<Module>();
  module->programs.push_back(std::move(program));
  return start({{module, module->programs.data()}, std::make_shared<LoadedModule>(module, memory_), launch}, options);
}

LaunchId TestGpu::launch_again(LaunchId earlier, LaunchOptions options) {
  return start(launched_.at(earlier), std::move(options));
}

LaunchId TestGpu::start(Launched launched, LaunchOptions options) {
  executions_.push_back(prepare_launch(*launched.module, launched.request));
  options.program = launched.program;
  launched_.push_back(std::move(launched));
  return gpu_.launch(*executions_.back(), gpu_.now(), std::move(options));
}

std::map<LaunchId, LaunchStatistics> TestGpu::finish() {
  std::map<LaunchId, LaunchStatistics> ended;
  while (gpu_.busy() && gpu_.endless_wait().empty()) {
    for (FinishedLaunch& launch : gpu_.advance(Picoseconds::never())) ended[launch.id] = std::move(launch.statistics);
  }
  return ended;
}

LaunchStatistics TestGpu::run(const TestKernel& kernel) {
  gpu_.empty_caches();
  launch(kernel);
  return gpu_.advance(Picoseconds::never()).at(0).statistics;
}

double TestGpu::cycles_per_step(TestKernel kernel, std::string_view step, int steps) {
  const std::string start = kernel.code + repeated(step, steps);
  kernel.code = start + "EXIT";
  const Cycles shorter = run(kernel).cycles;
  kernel.code = start + repeated(step, steps) + "EXIT";
  return (run(kernel).cycles - shorter).real() / steps;
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result.append(text);
  return result;
}

}  // namespace warpsim
