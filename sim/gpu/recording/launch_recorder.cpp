#include "gpu/recording/launch_recorder.hpp"

namespace warpsim {

void LaunchRecorder::on_start(ObservedLaunch& launch) {
  launch.report_warps_to(&warps_);
  activity_.add({});
}

void LaunchRecorder::on_progress(ObservedLaunch& launch) {
  if (!recording_ && activity_.is_due(launch.age())) activity_.add(launch.activity());
}

Cycles LaunchRecorder::on_drained(ObservedLaunch& launch, Cycles age) {
  // The rest of its time is not simulated.
  if (launch.is_cut_short()) finish(launch, false);
  return age;
}

void LaunchRecorder::on_end(ObservedLaunch& launch, LaunchStatistics& statistics) {
  if (!recording_) finish(launch, statistics.partial);
  statistics.recording = recording_;
}

void LaunchRecorder::finish(ObservedLaunch& launch, bool partial) {
  activity_.add(launch.activity());
  const auto stopped_at = partial ? std::optional(launch.first_cycle() + launch.age()) : std::nullopt;
  recording_ = std::make_shared<LaunchRecording>(
      LaunchRecording{warps_.take_history(launch.first_cycle(), stopped_at), activity_.take_samples()});
  launch.report_warps_to(nullptr);
}

}  // namespace warpsim
