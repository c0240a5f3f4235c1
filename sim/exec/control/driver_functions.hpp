#pragma once

#include <cstdint>
#include <map>

#include "exec/binder.hpp"
#include "exec/device_memory.hpp"
#include "exec/executor.hpp"

// The functions that the driver supplies to kernels: vprintf, __assertfail, malloc and free.
namespace warpsim::exec {

Symbols driver_function_addresses();

/// Runs the whole function at `address` for `lanes`. False if there is none.
bool call_driver_function(Warp& warp, LaneMask lanes, DeviceAddress address);

/// What a module's kernels allocate from, first fit. It takes memory only once it is used.
class DeviceHeap {
 public:
  /// Has no effect once the heap has been used.
  void resize(Bytes size) { size_ = size; }
  /// Zero if there is no room.
  DeviceAddress allocate(DeviceMemory& memory, std::uint64_t size);
  /// False if `address` was not allocated.
  bool free(DeviceAddress address);
  /// Gives all of it back, in use or not.
  void release(DeviceMemory& memory);

 private:
  Bytes size_ = kDefaultDeviceHeap;
  DeviceAddress start_ = 0;  ///< until it is used
  /// Sizes by address.
  std::map<DeviceAddress, std::uint64_t> free_;
  std::map<DeviceAddress, std::uint64_t> used_;
};

}  // namespace warpsim::exec
