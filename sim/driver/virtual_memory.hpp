#pragma once

#include <map>
#include <vector>

#include "driver/regions.hpp"

namespace warpsim::driver {

/// Addresses and physical memory that a program joins for itself.
class VirtualMemory {
 public:
  static constexpr std::uint64_t kGranularity = DeviceMemory::kRegionBytes;

  struct Physical {
    Handle handle = 0;
    int gpu = 0;
    /// The addresses, never mapped, whose part of the shared file holds its bytes.
    AddressRange home;
    int references = 1;  ///< of the program, and of mappings
  };

  /// The arguments must outlive this.
  VirtualMemory(HandleSource& handles, Regions& regions, Host& host)
      : physical_(handles), regions_(regions), host_(host) {}

  Address reserve(std::uint64_t size, std::uint64_t alignment);
  void unreserve(Address address, std::uint64_t size);

  Handle create(int gpu, std::uint64_t size);
  Physical& operator[](Handle physical) { return physical_[physical]; }
  void release(Handle physical);

  void map(Address address, std::uint64_t size, std::uint64_t offset, Handle physical);
  /// The GPUs must not be using it.
  void unmap(Address address, std::uint64_t size);
  /// `access` is 0 for none, and otherwise CUDA's flags.
  void set_access(Address address, std::uint64_t size, int gpu, unsigned access);
  [[nodiscard]] unsigned access_to(Address address, int gpu);
  void clear();

 private:
  /// The mappings that make up a range exactly.
  std::vector<const Region*> mappings_of(Address address, std::uint64_t size);

  HandleTable<Physical, Error::InvalidValue> physical_;
  Regions& regions_;
  Host& host_;
  std::map<Address, std::uint64_t> reserved_;
  std::map<Address, std::map<int, unsigned>> access_;  ///< by mapping, then by GPU
};

}  // namespace warpsim::driver
