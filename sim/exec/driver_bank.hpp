#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "exec/bound_program.hpp"
#include "exec/driver_bank_layout.hpp"
#include "exec/executor.hpp"

namespace warpsim::exec {

/// Generic addresses reach the block's shared memory and the thread's local memory through windows of this size.
inline constexpr DeviceAddress kWindowBytes = DeviceAddress{1} << 32;
inline constexpr DeviceAddress kSharedWindow = 0x7e00'0000'0000;
inline constexpr DeviceAddress kLocalWindow = kSharedWindow + kWindowBytes;

/// Of the KiB of shared memory that is reserved for each block, as an H100 gives it.
inline constexpr std::uint32_t kUsedReservedSharedBytes = 288;

/// What the driver sets up for a launch: constant bank 0, the buffers that it points to, and the sizes that it states.
class DriverBank {
 public:
  DriverBank(const BoundProgram& code, const KernelLaunch& request, DeviceMemory& memory);
  DriverBank(const DriverBank&) = delete;
  DriverBank& operator=(const DriverBank&) = delete;
  ~DriverBank();

  [[nodiscard]] const std::byte* bytes() const { return bytes_.data(); }
  [[nodiscard]] std::uint32_t local_bytes() const { return local_bytes_; }
  /// All of a block's shared memory. The kernel's own part lies between the other two; the rest is reserved.
  [[nodiscard]] std::uint32_t shared_bytes() const { return shared_bytes_; }
  /// What an SM sets aside for a block: whole units, and the reserved space whether or not it is used.
  [[nodiscard]] std::uint32_t allocated_shared_bytes() const;
  [[nodiscard]] std::uint32_t own_shared_begin() const { return own_shared_begin_; }
  [[nodiscard]] std::uint32_t own_shared_end() const { return own_shared_end_; }
  /// The kernel synchronises its grid, but the launch is not cooperative.
  [[nodiscard]] bool lacks_grid_barrier() const { return lacks_grid_barrier_; }

 private:
  template <class T>
  void put(BankField field, const T& value);
  [[nodiscard]] bool is_read(BankField field) const {
    return code_.driver_constants.lower_bound(field.offset) !=
           code_.driver_constants.lower_bound(field.offset + field.bytes);
  }
  DeviceAddress allocate(std::string name, std::size_t size);
  void put_grid_barrier(BankField field);
  DeviceAddress copy_of_parameters();
  void fill_for_sm80();
  void fill_for_sm90();

  const BoundProgram& code_;
  const KernelLaunch& request_;
  DeviceMemory& memory_;
  std::vector<std::byte> bytes_;
  std::vector<DeviceAddress> buffers_;
  std::uint32_t local_bytes_;
  std::uint32_t own_shared_begin_;
  std::uint32_t own_shared_end_;
  std::uint32_t shared_bytes_;
  bool lacks_grid_barrier_ = false;
};

}  // namespace warpsim::exec
