#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/gpu_config.hpp"
#include "exec/execution.hpp"
#include "gpu/launch_options.hpp"

namespace warpsim {

class MemorySystem;

struct FinishedLaunch {
  LaunchId id = 0;
  LaunchStatistics statistics;
};

struct LaunchProgress {
  std::int64_t blocks_finished = 0;
  std::int64_t blocks = 0;
};

/// The timing model of one GPU. It lives across launches, and so do the contents of its L2 and
/// its instruction caches.
class Gpu {
 public:
  /// `policies` must outlive the GPU. The number of host threads changes no result.
  Gpu(const GpuConfig& config, const PolicyRegistry& policies, int threads = 1);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  /// Queues a launch that begins at `time`, or at `now()` if that is later. It shares the SMs with any others.
  /// `kernel` and the observers must live until the launch is returned. Throws InputError for a launch that this GPU
  /// would refuse.
  LaunchId launch(KernelExecution& kernel, Picoseconds time, LaunchOptions options = {});

  /// Simulates until a launch has ended or `now()` reaches `limit`, and returns the launches that ended; none ends
  /// before `now()`. Returns at once when there is no launch. Throws ProgramFault, for a deadlock too.
  /// `keep_going` is asked every few milliseconds of the host's time; false makes this return early.
  std::vector<FinishedLaunch> advance(Picoseconds limit, const std::function<bool()>& keep_going = {});

  /// Once every warp is proved to spin or wait until something outside the SMs changes memory, `advance` returns and
  /// this explains it. Otherwise it is empty.
  [[nodiscard]] const std::string& endless_wait() const;
  /// Memory or the launches may have changed.
  void forget_spinning();

  /// Ends every launch where it stands, with partial statistics. The GPU takes no more launches.
  std::vector<FinishedLaunch> abandon();

  /// Empties the L2. Does nothing while a launch runs.
  void empty_caches();

  [[nodiscard]] MemorySystem& memory();
  [[nodiscard]] bool busy() const;
  [[nodiscard]] Picoseconds now() const;
  /// Of the launches that run now.
  [[nodiscard]] LaunchProgress progress() const;

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
};

}  // namespace warpsim
