#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runtime/device.hpp"
#include "runtime/simulated_system.hpp"
#include "runtime/transfer_engine.hpp"

namespace warpsim {

/// A simulated host with equal GPUs. Time passes only while the host waits.
class SimulatedDevice final : public Device {
 public:
  /// `policies` must outlive this.
  SimulatedDevice(const GpuConfig& config, const PolicyRegistry& policies, int gpus, SimulationOptions options = {},
                  const AddressSource& addresses = AddressSource());

  DeviceAddress allocate(const Allocation& allocation) override { return system_.memory().allocate(allocation); }
  void free(DeviceAddress buffer) override { system_.memory().free(buffer); }
  void read(DeviceAddress from, std::span<std::byte> bytes) const override { system_.memory().read(from, bytes); }
  void write(DeviceAddress to, std::span<const std::byte> bytes) override { system_.memory().write(to, bytes); }

  void load(const Kernel& kernel, int gpu) override { system_.gpu(gpu).load(kernel.module); }
  DeviceAddress address_of(const Kernel& kernel, const std::string& variable, int gpu) override;

  void launch(const Stream& stream, Launch launch) override;
  void transfer(const Stream& stream, Transfer transfer) override;
  void all_reduce(const std::string& stream, const Reduction& reduction) override;

  SharedEvent record(const Stream& stream) override;
  void wait(const Stream& stream, const SharedEvent& event) override;
  void synchronize(const Event& event) override;
  void synchronize() override;

  [[nodiscard]] bool stopped() const override { return system_.stopped(); }
  void finish(RunResults& results) override;

  // What follows is for a host that has threads of its own, and so never waits in a call.

  [[nodiscard]] SimulatedSystem& system() { return system_; }
  /// Queues any other work.
  SharedEvent issue(const Stream& stream, TaskRequest request);
  /// The stream's work has ended, and it will get no more.
  void forget(const Stream& stream);

 private:
  struct LatestLaunch {
    std::weak_ptr<const Task> task;
    std::size_t number = 0;
  };

  /// Charges the host for a call, and gives the task its gap.
  std::shared_ptr<const Task> issue_work(std::span<const Stream> streams, TaskRequest request);
  void start_launch(const Launch& launch, int gpu, std::size_t entry, Task& task);
  void wait_until(const std::function<bool()>& done);

  SimulatedSystem system_;
  TransferEngine transfers_{system_};
  std::map<Stream, LatestLaunch> latest_timed_;
};

}  // namespace warpsim
