// The CUDA driver loads this into a program when CUDA_INJECTION64_PATH names it, and calls InitializeInjection.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>

#include "runtime/hardware/cupti.hpp"
#include "runtime/hardware/injected/trace_format.hpp"

namespace warpsim::injected {
namespace {

struct Trace {
  cupti::Library cupti;
  pid_t process;
  std::string stem;
  std::ofstream file{stem + kUnfinished, std::ios::binary};
  std::mutex mutex{};
};

/// CUPTI's callbacks take no pointer of the caller's. It is never destroyed, as they can come during exit.
Trace*& the_trace() {
  static Trace* trace = nullptr;
  return trace;
}

void write_records(void* /*context*/, std::uint32_t /*stream*/, cupti::Buffer* buffer, std::size_t /*size*/,
                   std::size_t filled) {
  const std::unique_ptr<cupti::Buffer> owned(buffer);
  Trace& trace = *the_trace();
  const std::scoped_lock lock(trace.mutex);
  trace.cupti.for_each_record(*buffer, filled, [&](const cupti::Activity& record) {
    const cupti::KernelActivity* kernel = as_kernel(record);
    trace.file.write(reinterpret_cast<const char*>(&record), sizeof record);
    trace.file << (kernel != nullptr && kernel->name != nullptr ? kernel->name : "") << '\0';
  });
  trace.file.flush();
}

void finish() {
  Trace& trace = *the_trace();
  if (getpid() != trace.process) return;  // a forked child has none of CUPTI's threads
  trace.cupti.flush();
  const std::scoped_lock lock(trace.mutex);
  if (trace.file) std::ignore = std::rename((trace.stem + kUnfinished).c_str(), (trace.stem + kFinished).c_str());
}

bool start() {
  const char* library = std::getenv(kCuptiVariable);
  const char* folder = std::getenv(kFolderVariable);
  void* handle = library != nullptr && folder != nullptr ? dlopen(library, RTLD_NOW) : nullptr;
  if (handle == nullptr) return false;
  const cupti::Library cupti(handle);
  the_trace() = new Trace{cupti, getpid(), std::string(folder) + '/' + std::to_string(getpid())};
  using Kind = cupti::ActivityKind;
  return cupti.deliver_to(write_records) && cupti.enable(Kind::Kernel) && cupti.enable(Kind::Copy) &&
         cupti.enable(Kind::Memset) && std::atexit(finish) == 0;
}

}  // namespace
}  // namespace warpsim::injected

// NOLINTNEXTLINE(readability-identifier-naming): the name is NVIDIA's
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static const bool started = warpsim::injected::start();
  return started ? 1 : 0;
}
