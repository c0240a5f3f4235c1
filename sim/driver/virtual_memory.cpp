#include "driver/virtual_memory.hpp"

#include <bit>

namespace warpsim::driver {

Address VirtualMemory::reserve(std::uint64_t size, std::uint64_t alignment) {
  require(size > 0 && size % kGranularity == 0 && (alignment == 0 || std::has_single_bit(alignment)));
  const Address address = regions_.reserve(size, alignment);
  reserved_[address] = size;
  return address;
}

void VirtualMemory::unreserve(Address address, std::uint64_t size) {
  require(reserved_.contains(address) && reserved_[address] == size && !regions_.overlaps(address, size));
  reserved_.erase(address);
}

Handle VirtualMemory::create(int gpu, std::uint64_t size) {
  require(size > 0 && size % kGranularity == 0);
  regions_.take_room(gpu, size);
  return physical_.add({.gpu = gpu, .home = {regions_.reserve(size), as_bytes(size)}}).handle;
}

void VirtualMemory::release(Handle physical) {
  Physical& released = physical_[physical];
  if (--released.references > 0) return;
  regions_.give_room(released.gpu, as_size(released.home.size));
  host_.discard(released.home);
  physical_.remove(physical);
}

void VirtualMemory::map(Address address, std::uint64_t size, std::uint64_t offset, Handle physical) {
  Physical& mapped = physical_[physical];
  const auto after = reserved_.upper_bound(address);
  require(address % kGranularity == 0 && size > 0 && after != reserved_.begin());
  const auto& [first, length] = *std::prev(after);
  require(address - first < length && size <= length - (address - first) && !regions_.overlaps(address, size));
  require(offset == 0 && as_bytes(size) == mapped.home.size, Error::NotSupported);
  const Region& region = regions_.allocate(
      {.address = address, .size = size, .kind = RegionKind::Virtual, .gpu = mapped.gpu, .owner = physical});
  regions_.share(region, mapped.home.address);
  ++mapped.references;
}

std::vector<const Region*> VirtualMemory::mappings_of(Address address, std::uint64_t size) {
  std::vector<const Region*> mappings;
  std::uint64_t covered = 0;
  while (covered < size)
    covered += mappings.emplace_back(&regions_.starting_at(address + covered, {RegionKind::Virtual}))->size;
  require(size > 0 && covered == size);
  return mappings;
}

void VirtualMemory::unmap(Address address, std::uint64_t size) {
  for (const Region* mapping : mappings_of(address, size)) {
    const Region removed = regions_.remove(mapping->address);
    regions_.release(removed);
    access_.erase(removed.address);
    release(removed.owner);
  }
}

void VirtualMemory::set_access(Address address, std::uint64_t size, int gpu, unsigned access) {
  for (const Region* mapping : mappings_of(address, size)) {
    access_[mapping->address][gpu] = access;
    regions_.grant(*mapping, gpu, access != 0);
  }
}

unsigned VirtualMemory::access_to(Address address, int gpu) {
  const Region* const mapping = regions_.find(address);
  require(mapping != nullptr && mapping->kind == RegionKind::Virtual);
  return access_[mapping->address][gpu];
}

void VirtualMemory::clear() {
  while (physical_.begin() != physical_.end()) release(physical_.begin()->first);
  reserved_.clear();
  access_.clear();
}

}  // namespace warpsim::driver
