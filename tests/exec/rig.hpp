#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exec/executor.hpp"

namespace warpsim::test {

using Values = std::vector<std::uint32_t>;

/// `count` values of a function of the index.
Values tabulated(int count, const std::function<std::uint32_t(std::uint32_t)>& function);

struct RigOptions {
  int threads = 32;
  int blocks = 1;
  int lanes = 32;
  int shared_bytes = 0;
  int local_bytes = 0;
  int data_words = 1024;
  bool check = false;
};

/// Runs a few lines of assembly, named "k". They start with the thread's index in R0, its block's in R1, and the
/// address of the buffer "data" in R2 and R3. What each thread leaves in R4 is its result.
class Rig {
 public:
  explicit Rig(const std::string& body, const RigOptions& options = {});

  /// The results of all threads.
  Values run();
  std::unique_ptr<KernelExecution> launch(int sm_count = 1);
  [[nodiscard]] Values results() const;
  [[nodiscard]] Values data(int words) const;
  void set_data(const Values& values);

  /// Until the first launch, it can be given variables.
  Module module;
  std::string printed;
  std::int64_t instructions = 0;  ///< of the body, in the last run; valid if it ends converged
  LoadedModule& loaded();
  DeviceMemory& memory() { return memory_; }

 private:
  [[nodiscard]] Values read(DeviceAddress address, int words) const;

  RigOptions options_;
  DeviceMemory memory_{mebibytes(64)};
  DeviceAddress data_;
  DeviceAddress results_;
  std::unique_ptr<LoadedModule> loaded_;
};

inline Values results_of(const std::string& body, const RigOptions& options = {}) { return Rig(body, options).run(); }

}  // namespace warpsim::test
