#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/hardware/cupti.hpp"
#include "runtime/hardware/shared_library.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// Empty where it is not installed.
std::optional<SharedLibrary> open_cupti();

/// Times kernels by the GPU's own clock, through CUPTI's activity records. It needs no permission, and lets streams
/// overlap. A process can have one at a time.
class KernelTracer {
 public:
  /// Null where CUPTI is not installed, or does not work with the driver.
  static std::unique_ptr<KernelTracer> start();

  explicit KernelTracer(cupti::Library cupti) : cupti_(cupti) {}
  KernelTracer(const KernelTracer&) = delete;
  KernelTracer& operator=(const KernelTracer&) = delete;
  ~KernelTracer();

  /// Those of the kernels since the last call, in the order of their launches. Synchronise first.
  std::vector<Picoseconds> take_durations();

 private:
  cupti::Library cupti_;
};

}  // namespace warpsim
