#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/results.hpp"
#include "support/subprocess.hpp"

namespace warpsim {

struct TracedKernel {
  std::string symbol;
  Picoseconds duration;
};

/// What a program did on the card, by the GPU's own clock.
struct ProgramTrace {
  std::vector<TracedKernel> kernels;
  /// Each starts at zero.
  std::vector<TransferResult> transfers;
};

/// Collects CUPTI's activity records from one run of another program, and of the processes that it starts. The driver
/// loads a small library into them, as it does for any tool that CUDA_INJECTION64_PATH names.
class ProgramTracer {
 public:
  /// Throws an InputError where CUPTI is not installed.
  ProgramTracer();

  /// To run the program in.
  [[nodiscard]] const Environment& environment() const { return environment_; }
  /// Once it has ended. Throws an InputError if its records are missing.
  [[nodiscard]] ProgramTrace read() const;

 private:
  ScratchFolder folder_;
  Environment environment_;
};

}  // namespace warpsim
