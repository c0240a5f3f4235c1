#pragma once

#include <memory>

#include "exec/device_memory.hpp"
#include "runtime/contents.hpp"
#include "workload/operations.hpp"

namespace warpsim {

/// A buffer of the simulated system. Its bytes stay a description, through any number of copies, until a kernel touches
/// them; from then on that page holds them, and hides the description.
class SimulatedBuffer {
 public:
  SimulatedBuffer(const Allocation& allocation, DeviceAddress address);

  [[nodiscard]] const Allocation& allocation() const { return allocation_; }
  /// What a GPU maps.
  [[nodiscard]] const std::shared_ptr<exec::Allocation>& pages() const { return pages_; }

  void read(Bytes offset, std::span<std::byte> bytes) const;
  [[nodiscard]] Contents snapshot(Bytes offset, Bytes size) const;
  void overwrite(Bytes offset, const Contents& with);
  /// The two ranges do not overlap.
  void copy_from(const SimulatedBuffer& source, Bytes from, Bytes to, Bytes size);
  /// A null pattern gives zeros.
  void fill(Bytes offset, Bytes size, const SharedBytes& pattern);

 private:
  Allocation allocation_;
  std::shared_ptr<Contents> untouched_;
  std::shared_ptr<exec::Allocation> pages_;
};

/// The most bytes that a transfer holds in passing.
inline constexpr Bytes kMovedAtOnce = mebibytes(1);

}  // namespace warpsim
