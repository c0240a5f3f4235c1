#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cudart/process.hpp"
#include "exec/device_memory.hpp"
#include "runtime/unified_memory.hpp"

namespace warpsim::cudart {

enum class RegionKind : std::uint8_t { Device, Variable, Managed, Pinned, Registered };

/// Memory that CUDA knows of. All else is the program's pageable memory.
struct Region {
  Address address = 0;
  std::uint64_t size = 0;
  RegionKind kind = RegionKind::Device;
  std::string name;

  [[nodiscard]] bool is_on_gpu() const { return kind != RegionKind::Pinned && kind != RegionKind::Registered; }
  [[nodiscard]] bool is_shared() const { return kind == RegionKind::Pinned || kind == RegionKind::Managed; }
};

/// The one address space of a program and its GPU.
class AddressSpace : HostMemory {
 public:
  /// Both must outlive this.
  AddressSpace(UnifiedMemory& memory, const Process& process);

  /// Device, managed or pinned memory. Throws CallFailed when there is no room.
  const Region& allocate(RegionKind kind, std::uint64_t size);
  /// A module's variable, or memory that the program has registered.
  void add(const Region& region);
  /// The program no longer has it, though queued work may still use it.
  Region remove(Address address);
  /// Gives back what `allocate` took.
  void release(const Region& removed);

  /// The region that holds `address`, or null.
  [[nodiscard]] const Region* find(Address address) const;
  /// The same, but throws CallFailed if the range leaves its region, or is null or the GPU's and in none.
  [[nodiscard]] const Region* checked(Address address, std::uint64_t size) const;
  [[nodiscard]] bool overlaps(Address address, std::uint64_t size) const;
  [[nodiscard]] const std::map<Address, Region>& regions() const { return regions_; }
  [[nodiscard]] bool has_shared_memory() const { return shared_regions_ > 0; }

  /// Of any memory. Throws CallFailed.
  bool read(Address address, std::span<std::byte> bytes) const override;
  bool write(Address address, std::span<const std::byte> bytes) const override;

  /// What the program has yet to map or unmap.
  std::vector<Mapping> take_mappings() { return std::exchange(mappings_, {}); }

 private:
  void share(const Region& region);

  DeviceMemory& memory_;
  const Process& process_;
  std::map<Address, Region> regions_;
  std::vector<Mapping> mappings_;
  std::uint64_t file_size_ = 0;
  std::int64_t allocations_ = 0;
  std::int64_t shared_regions_ = 0;
};

inline bool is_device_address(Address address) { return address - kFirstDeviceAddress < kDeviceAddresses; }

}  // namespace warpsim::cudart
