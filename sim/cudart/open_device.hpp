#pragma once

#include "cudart/protocol.hpp"
#include "runtime/simulated_device.hpp"
#include "support/error.hpp"

namespace warpsim::cudart {

/// The device as a program that waits in its calls sees it.
struct OpenDevice : SimulatedDevice {
  OpenDevice(const GpuConfig& gpu, const PolicyRegistry& policies, SimulationOptions options)
      : SimulatedDevice(gpu, policies, 1, std::move(options), AddressSource(kFirstDeviceAddress)) {}

  void call_host(const Stream& stream, const std::function<void()>& function) {
    issue(stream, {[this, function](Task& task) {
            function();
            system().scheduler().finish(task);
          }});
  }
  void pass_time(Picoseconds time) {
    system().scheduler().spend_host_time(time);
    system().run([] { return false; }, system().scheduler().host().time);
  }
};

}  // namespace warpsim::cudart
