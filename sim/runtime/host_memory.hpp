#pragma once

#include <cstddef>
#include <span>

#include "exec/execution.hpp"

namespace warpsim {

/// A program's own memory, which the device did not allocate.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  /// Each returns false if the program has no such addresses.
  [[nodiscard]] virtual bool read(DeviceAddress from, std::span<std::byte> bytes) const = 0;
  [[nodiscard]] virtual bool write(DeviceAddress to, std::span<const std::byte> bytes) const = 0;
};

}  // namespace warpsim
