#pragma once

#include <filesystem>
#include <functional>

#include "runtime/device.hpp"
#include "support/command_files.hpp"
#include "workload/workload.hpp"

namespace warpsim {

struct PlayOptions {
  bool untimed = false;
  /// Empty for none.
  std::filesystem::path dump_buffers{};
  /// Those that RunResults::buffers gets.
  std::vector<BufferId> kept_buffers{};
  /// Asked while buffers are compared and dumped; the device has its own way to stop.
  std::function<bool()> keep_going{};
  /// Otherwise the workload's "expect" keys are passed over.
  bool checks_expectations = true;
  /// If given, the dumps are claimed there before the first step.
  CommandFiles* files = nullptr;
  /// How many times the steps are played in a row, as by a benchmark's loop.
  int passes = 1;
};

/// Gives a workload to a new device of any kind, then compares and dumps its buffers.
RunResults play_workload(Workload& workload, Device& device, const PlayOptions& options);

/// The same, for a device on which the caller has allocated the workload's buffers, in their order.
RunResults play_steps(Workload& workload, Device& device, const PlayOptions& options);

}  // namespace warpsim
