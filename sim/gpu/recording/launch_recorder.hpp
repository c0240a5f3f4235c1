#pragma once

#include <memory>

#include "gpu/launch_observer.hpp"
#include "gpu/recording/activity_recorder.hpp"
#include "gpu/recording/warp_recorder.hpp"

namespace warpsim {

/// Makes a launch's LaunchStatistics::recording: one SM's warps, and the whole GPU's activity.
class LaunchRecorder final : public LaunchObserver {
 public:
  explicit LaunchRecorder(const RecordingRequest& request) : warps_(request) {}

  void on_start(ObservedLaunch& launch) override;
  void on_progress(ObservedLaunch& launch) override;
  Cycles on_drained(ObservedLaunch& launch, Cycles age) override;
  void on_end(ObservedLaunch& launch, LaunchStatistics& statistics) override;

 private:
  void finish(ObservedLaunch& launch, bool partial);

  WarpRecorder warps_;
  ActivityRecorder activity_;
  std::shared_ptr<const LaunchRecording> recording_;  ///< once it is finished
};

}  // namespace warpsim
