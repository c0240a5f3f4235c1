#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "exec/device_memory.hpp"
#include "runtime/sampling/subject.hpp"
#include "runtime/sampling/wrapped_execution.hpp"

namespace warpsim {

/// The span of what a launch read, or wrote, from one base.
struct AccessExtent {
  static constexpr int kNoArgument = -1;

  int argument = kNoArgument;  ///< where its pointer is in the parameters; with none, the span's ends are addresses
  bool is_written = false;
  std::int64_t begin = std::numeric_limits<std::int64_t>::max();
  std::int64_t end = std::numeric_limits<std::int64_t>::min();
  double accessed_bytes = 0;  ///< fewer than the span has, if most of that is passed over

  void add(const AccessExtent& other);
};

/// The arguments of a launch that point into global memory.
class Pointers {
 public:
  /// An address as any launch of the kernel would know it.
  struct Place {
    int argument = AccessExtent::kNoArgument;
    DeviceAddress base = 0;   ///< the pointer, or else the buffer; 0 for a small one, as the driver's own are
    std::int64_t offset = 0;  ///< as an AccessExtent has it
  };

  Pointers(const SampleSubject& subject, const DeviceMemory& memory);

  /// By the nearest pointer before it in its buffer, or else the first after it.
  [[nodiscard]] Place locate(DeviceAddress address) const;
  [[nodiscard]] DeviceAddress address_of(int argument, std::int64_t offset) const;
  /// With only the alignment of each pointer left, and its distance from others with which it may be compared.
  [[nodiscard]] const std::vector<std::byte>& placeless_parameters() const { return placeless_; }

 private:
  const DeviceMemory& memory_;
  std::vector<std::pair<DeviceAddress, int>> by_address_;  ///< one argument for each
  std::vector<std::byte> parameters_;
  std::vector<std::byte> placeless_;
};

/// Follows the global accesses of a launch, relative to its pointers.
class AccessWatch final : public WrappedKernel {
 public:
  enum class Detail : std::uint8_t { Extents, Digest };

  /// The arguments must outlive this.
  AccessWatch(KernelExecution& inner, const SampleSubject& subject, const Pointers& pointers, Detail detail);

  [[nodiscard]] std::vector<AccessExtent> extents() const;
  /// Of all that decides time: every path, and the lanes and places of every access. Untimed runs agree on it.
  [[nodiscard]] std::uint64_t digest() const;

 private:
  class Block;

  struct alignas(64) SeenOnSm {
    std::map<std::pair<DeviceAddress, bool>, AccessExtent> extents;
    std::uint64_t digest = 0;
  };

  std::unique_ptr<WrappedBlock> make_block(int sm) override;

  const Pointers& pointers_;
  Detail detail_;
  std::vector<SeenOnSm> sms_;
};

/// Joins those of one base.
void add_extents(std::vector<AccessExtent>& extents, const std::vector<AccessExtent>& more);

}  // namespace warpsim
