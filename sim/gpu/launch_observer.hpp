#pragma once

#include <cstdint>

#include "gpu/launch_statistics.hpp"
#include "gpu/recording/recording.hpp"

namespace warpsim {

class WarpRecorder;

/// A launch as its observers see it, between windows. Only `cut_short` changes a result.
class ObservedLaunch {
 public:
  virtual ~ObservedLaunch() = default;

  /// The GPU's cycle in which it began. The other cycles here and in LaunchObserver count from that one.
  [[nodiscard]] virtual Cycles first_cycle() const = 0;
  [[nodiscard]] virtual Cycles age() const = 0;
  [[nodiscard]] virtual Cycles start_overhead() const = 0;
  [[nodiscard]] virtual bool has_shared_gpu() const = 0;
  [[nodiscard]] virtual bool is_cut_short() const = 0;
  /// Those that have not been sent to an SM.
  [[nodiscard]] virtual std::int64_t waiting_blocks() const = 0;
  /// All that it has counted, with its age as `cycles`.
  [[nodiscard]] virtual LaunchStatistics counts() = 0;
  [[nodiscard]] virtual ActivitySample activity() const = 0;

  /// The SMs tell `recorder` of its warps, or nobody if that is null. None may be resident.
  virtual void report_warps_to(WarpRecorder* recorder) = 0;
  /// For a launch that has not shared the GPU: it keeps it to itself from now on, and the next `skipped_blocks` count
  /// as finished without running. They are whole clusters, and no more than wait.
  virtual void cut_short(std::int64_t skipped_blocks) = 0;
};

/// Follows one launch: a recorder or a sampler.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  virtual void on_start(ObservedLaunch& launch) = 0;
  /// Time has passed.
  virtual void on_progress(ObservedLaunch& launch) = 0;
  /// Its last block ended, or its last reply came, at `age`. Returns that, or a later age until which the launch keeps
  /// the GPU.
  virtual Cycles on_drained(ObservedLaunch& launch, Cycles age) = 0;
  /// It has ended, or was stopped if `statistics.partial`. The times are filled in afterwards.
  virtual void on_end(ObservedLaunch& launch, LaunchStatistics& statistics) = 0;
};

}  // namespace warpsim
