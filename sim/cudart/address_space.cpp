#include "cudart/address_space.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cudart/errors.hpp"
#include "exec/memory/allocation.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace warpsim::cudart {
namespace {

/// Whole pages, and the spare one that DeviceMemory::share asks for.
std::uint64_t mapped_size(const Region& region) { return round_up<std::uint64_t>(region.size + 1, 65536); }

}  // namespace

AddressSpace::AddressSpace(UnifiedMemory& memory, const Process& process)
    : memory_(memory.of_gpu(0)), process_(process) {
  memory.attach(this);
}

const Region& AddressSpace::allocate(RegionKind kind, std::uint64_t size) {
  require(size <= static_cast<std::uint64_t>(memory_.free_bytes().count()), Error::MemoryAllocation);
  const std::string_view sort = kind == RegionKind::Device    ? "device"
                                : kind == RegionKind::Managed ? "managed"
                                                              : "pinned";
  Region region{.size = size, .kind = kind, .name = fmt::format("{}_{}", sort, allocations_++)};
  region.address = memory_.allocate(region.name, Bytes(static_cast<std::int64_t>(size)));
  if (!is_device_address(region.address + size)) {
    throw InputError("the program has used up the GPU's addresses, which are never reused; allocate less often");
  }
  add(region);
  return regions_.at(region.address);
}

void AddressSpace::add(const Region& region) {
  if (region.is_shared()) share(region);
  regions_[region.address] = region;
}

void AddressSpace::share(const Region& region) {
  const std::uint64_t offset = region.address - kFirstDeviceAddress;
  file_size_ = std::max(file_size_, offset + mapped_size(region));
  require(ftruncate(process_.memory_file(), static_cast<off_t>(file_size_)) == 0, Error::MemoryAllocation);
  memory_.near(region.address)->share(process_.memory_file(), offset);
  mappings_.push_back({region.address, mapped_size(region)});
  ++shared_regions_;
}

Region AddressSpace::remove(Address address) { return std::move(regions_.extract(address).mapped()); }

void AddressSpace::release(const Region& removed) {
  memory_.free(removed.address);
  if (!removed.is_shared()) return;
  fallocate(process_.memory_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(removed.address - kFirstDeviceAddress), static_cast<off_t>(mapped_size(removed)));
  mappings_.push_back({removed.address, mapped_size(removed), 1});
  --shared_regions_;
}

const Region* AddressSpace::find(Address address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const Region& region = std::prev(after)->second;
  return address - region.address < region.size ? &region : nullptr;
}

const Region* AddressSpace::checked(Address address, std::uint64_t size) const {
  const Region* region = find(address);
  require(region == nullptr ? address != 0 && !is_device_address(address)
                            : size <= region->address + region->size - address);
  return region;
}

bool AddressSpace::overlaps(Address address, std::uint64_t size) const {
  const auto next = regions_.lower_bound(address);
  return find(address) != nullptr || (next != regions_.end() && next->first - address < size);
}

bool AddressSpace::read(Address address, std::span<std::byte> bytes) const {
  require(!is_device_address(address) || memory_.near(address) != nullptr);
  is_device_address(address) ? memory_.read(address, bytes) : process_.read(address, bytes);
  return true;
}

bool AddressSpace::write(Address address, std::span<const std::byte> bytes) const {
  require(!is_device_address(address) || memory_.near(address) != nullptr);
  is_device_address(address) ? memory_.write(address, bytes) : process_.write(address, bytes);
  return true;
}

}  // namespace warpsim::cudart
