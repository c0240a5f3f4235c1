#pragma once

#include <functional>
#include <string_view>

#include "driver/region.hpp"
#include "runtime/device.hpp"

namespace warpsim::driver {

/// Follows what the driver asks of the device. It may throw InputError, which ends the run.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_allocate(const Region& /*region*/) {}
  virtual void on_variable(const Region& /*region*/, const std::shared_ptr<const Module>& /*module*/) {}
  virtual void on_launch(const Stream& /*stream*/, const Launch& /*launch*/) {}
  /// The result, unless it is empty, is called once the transfer has been made: only then is its data known.
  virtual std::function<void()> on_transfer(const Stream& /*stream*/, const Transfer& /*transfer*/) { return {}; }
  /// Work that is neither, such as "a prefetch".
  virtual void on_other_work(std::string_view /*what*/, bool /*orders_work*/) {}

  /// `event` ends with all that the stream has been given.
  virtual void on_mark(const Stream& /*stream*/, const Event& /*event*/) {}
  virtual void on_wait(const Stream& /*stream*/, const Event& /*event*/) {}
  virtual void on_host_wait() {}

  // The host writes managed and mapped memory with no call. These tell its writes from the GPU's.
  virtual void before_gpu_runs() {}
  virtual void after_gpu_runs() {}
};

}  // namespace warpsim::driver
