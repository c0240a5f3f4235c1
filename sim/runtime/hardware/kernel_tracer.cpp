#include "runtime/hardware/kernel_tracer.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "frontend/sass/toolchain.hpp"
#include "runtime/hardware/card.hpp"

namespace warpsim {
namespace {

/// CUPTI's callbacks take no pointer of the caller's, so the buffers that they return have to wait here.
struct FilledBuffers {
  std::mutex mutex;
  std::vector<std::pair<std::unique_ptr<cupti::Buffer>, std::size_t>> with_sizes;
};

FilledBuffers& filled_buffers() {
  static FilledBuffers buffers;
  return buffers;
}

void receive_buffer(void* /*context*/, std::uint32_t /*stream*/, cupti::Buffer* buffer, std::size_t /*size*/,
                    std::size_t filled) {
  const std::scoped_lock lock(filled_buffers().mutex);
  filled_buffers().with_sizes.emplace_back(buffer, filled);
}

}  // namespace

std::optional<SharedLibrary> open_cupti() {
  for (const std::string& root : {sass::environment_variable("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (root.empty()) continue;
    for (const char* folder : {"/lib64", "/extras/CUPTI/lib64"}) {
      if (const auto library = SharedLibrary::open(root + folder + "/libcupti.so")) return library;
    }
  }
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (const auto library = SharedLibrary::open(name)) return library;
  }
  return std::nullopt;
}

std::unique_ptr<KernelTracer> KernelTracer::start() {
  const std::optional<SharedLibrary> library = open_cupti();
  if (!library) return nullptr;
  const cupti::Library cupti(library->handle());
  const bool works = cupti.deliver_to(receive_buffer) && cupti.enable(cupti::ActivityKind::Kernel);
  return works ? std::make_unique<KernelTracer>(cupti) : nullptr;
}

KernelTracer::~KernelTracer() { cupti_.disable(cupti::ActivityKind::Kernel); }

std::vector<Picoseconds> KernelTracer::take_durations() {
  using cupti::KernelActivity;
  cupti_.flush();
  const std::scoped_lock lock(filled_buffers().mutex);
  std::vector<KernelActivity> kernels;
  for (const auto& [buffer, size] : std::exchange(filled_buffers().with_sizes, {})) {
    cupti_.for_each_record(*buffer, size, [&](const cupti::Activity& record) {
      const KernelActivity* kernel = as_kernel(record);
      if (kernel != nullptr && kernel->name != Card::kEmptyingKernel) kernels.push_back(*kernel);
    });
  }
  std::ranges::sort(kernels, {}, &KernelActivity::correlation);
  std::vector<Picoseconds> durations(kernels.size());
  std::ranges::transform(kernels, durations.begin(), [](const KernelActivity& kernel) {
    return nanoseconds(static_cast<std::int64_t>(kernel.common.end_ns - kernel.common.start_ns));
  });
  return durations;
}

}  // namespace warpsim
