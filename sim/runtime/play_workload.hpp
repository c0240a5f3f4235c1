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

/// A workload's buffers on a device, which must outlive this.
class DeviceBuffers {
 public:
  DeviceBuffers(Device& device, const Workload& workload);
  /// With other initial contents than the workload's own.
  DeviceBuffers(Device& device, const std::vector<Allocation>& allocations);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] DeviceAddress address_of(BufferPlace place) const {
    return addresses_[place.buffer] + as_size(place.offset);
  }
  void read(BufferPlace from, std::span<std::byte> bytes) const { device_.read(address_of(from), bytes); }

 private:
  Device& device_;
  std::vector<DeviceAddress> addresses_;
};

/// Gives a workload's steps to the new device that holds its buffers, then compares and dumps those.
RunResults play_workload(Workload& workload, const DeviceBuffers& buffers, const PlayOptions& options);

}  // namespace warpsim
