#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "exec/execution.hpp"
#include "exec/texture/texture_table.hpp"

namespace warpsim {
namespace exec {
class Allocation;
class PageWatch;
}  // namespace exec

/// Writes the initial contents of the bytes at `offset` in a buffer. Offsets are multiples of 4096.
using BufferInitialiser = std::function<void(Bytes offset, std::span<std::byte> bytes)>;

/// Hands out addresses, each once, to the GPUs that share an address space.
class AddressSource {
 public:
  /// The card's page. Allocations start at multiples of this, as the driver's large ones do.
  static constexpr std::uint64_t kRegionBytes = 2 << 20;

  explicit AddressSource(DeviceAddress first = 0x7f00'0000'0000) : first_(first), next_(first) {}

  [[nodiscard]] DeviceAddress first() const { return first_; }
  [[nodiscard]] bool has_given(DeviceAddress address) const { return address >= first_ && address < next_; }
  /// Half a region at least is left unused after it, so that an access past the end faults.
  DeviceAddress take(std::uint64_t size, std::uint64_t alignment = kRegionBytes);

 private:
  DeviceAddress first_;
  DeviceAddress next_;
};

/// What one GPU's kernels can reach: its own memory, and whatever else is mapped for it. A page takes host memory only
/// once it is touched.
class DeviceMemory {
 public:
  static constexpr std::uint64_t kRegionBytes = AddressSource::kRegionBytes;

  explicit DeviceMemory(Bytes capacity, std::shared_ptr<AddressSource> addresses = std::make_shared<AddressSource>());

  /// Zeros, unless `initialiser` is given. Fault messages use `name`. Throws InputError past the capacity.
  DeviceAddress allocate(std::string name, Bytes size, BufferInitialiser initialiser = {});
  /// Its addresses are never used again.
  void free(DeviceAddress allocation);

  // What those two are made of, for memory that has another owner.
  /// Throws InputError past the capacity.
  void take_room(const std::string& name, Bytes size);
  void give_room(Bytes size) { used_ -= size; }
  void map(std::shared_ptr<exec::Allocation> allocation);
  /// It need not be mapped.
  void unmap(const exec::Allocation& allocation);

  /// For the buffers that are mapped from now on.
  void watch_with(std::shared_ptr<exec::PageWatch> watch) { watch_ = std::move(watch); }

  [[nodiscard]] Bytes free_bytes() const { return capacity_ - used_; }
  /// Reading untouched pages does not make them resident.
  void read(DeviceAddress address, std::span<std::byte> bytes) const;
  void write(DeviceAddress address, std::span<const std::byte> bytes);

  [[nodiscard]] TextureTable& textures() { return textures_; }

  /// The allocation that owns `address` or the unused addresses after it; null if there is none.
  [[nodiscard]] exec::Allocation* near(DeviceAddress address) const {
    const std::uint64_t region = (address - first_address_) / kRegionBytes;
    return region < regions_.size() ? regions_[region] : at_host_address(address);
  }

 private:
  [[nodiscard]] exec::Allocation& holding(DeviceAddress address, std::uint64_t size) const;
  [[nodiscard]] exec::Allocation* at_host_address(DeviceAddress address) const;

  std::shared_ptr<AddressSource> addresses_;
  DeviceAddress first_address_;
  Bytes capacity_;
  Bytes used_;
  std::map<const exec::Allocation*, std::shared_ptr<exec::Allocation>> mapped_;
  std::vector<exec::Allocation*> regions_;
  /// Registered memory, which keeps the addresses that the host gave it.
  std::vector<exec::Allocation*> at_host_addresses_;
  TextureTable textures_;
  std::shared_ptr<exec::PageWatch> watch_;
};

}  // namespace warpsim
