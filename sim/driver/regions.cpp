#include "driver/regions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::driver {
namespace {

/// Allocations of the same span can take each other's addresses.
std::uint64_t span_of(std::uint64_t size) { return round_up(size, AddressSource::kRegionBytes / 2); }

}  // namespace

Regions::Regions(UnifiedMemory& memory, int gpus, Host& host, Observer& observer)
    : memory_(memory), gpus_(gpus), host_(host), observer_(observer) {}

Address Regions::reserve(std::uint64_t size, std::uint64_t alignment) {
  require(size < kDeviceAddresses / 4 && alignment < kDeviceAddresses / 4, Error::OutOfMemory);
  if (const auto used = retired_.find(span_of(size)); used != retired_.end() && alignment == 0) {
    return retired_.extract(used).mapped();
  }
  const Address address = memory_.reserve(size, alignment);
  is_short_of_addresses_ = !is_device_address(address + kDeviceAddresses / 2);
  if (!is_device_address(address + size)) {
    throw InputError("the program has used up the GPU's addresses; allocate less often");
  }
  return address;
}

void Regions::take_room(int gpu, std::uint64_t size) {
  require(size <= free_room(gpu), Error::OutOfMemory);
  memory_.of_gpu(gpu).take_room("", as_bytes(size));
}

Region& Regions::allocate(Region wanted) {
  // No host has more to pin, and a table of more pages would be large itself.
  constexpr std::uint64_t kLargestOfHost = std::uint64_t{1} << 40;
  const RegionKind kind = wanted.kind;
  require(wanted.size < kLargestOfHost, Error::OutOfMemory);
  if (kind == RegionKind::Device) take_room(wanted.gpu, wanted.size);
  if (wanted.address == 0) wanted.address = reserve(wanted.size);
  const auto [sort, place] = kind == RegionKind::Managed      ? std::pair("managed", MemoryKind::Managed)
                             : kind == RegionKind::Pinned     ? std::pair("pinned", MemoryKind::PinnedHost)
                             : kind == RegionKind::Registered ? std::pair("registered", MemoryKind::PinnedHost)
                                                              : std::pair("device", MemoryKind::Device);
  wanted.name = fmt::format("{}_{}", sort, allocations_++);
  if (kind == RegionKind::Registered) {
    memory_.register_host(wanted.address, wanted.size);
  } else {
    memory_.place({wanted.name, as_bytes(wanted.size), place, wanted.gpu}, wanted.address);
  }
  if (wanted.is_shared()) share(wanted, wanted.address);
  for (int gpu = 0; gpu < gpus_; ++gpu) {
    if (wanted.is_seen_by_host() || (kind == RegionKind::Device && gpu == wanted.gpu)) grant(wanted, gpu);
  }
  Region& region = add(std::move(wanted));
  observer_.on_allocate(region);
  return region;
}

void Regions::share(const Region& region, Address original) {
  const auto [file, offset] = host_.file_place({original, as_bytes(region.size)});
  try {
    memory_.share(region.address, file, offset);
  } catch (const std::bad_alloc&) {
    throw InputError(fmt::format("cannot map more than {} pinned and managed allocations; raise vm.max_map_count",
                                 seen_by_host_.size()));
  }
  // Pinned pages never fault on a card's host; but this computer may have less memory than a program pins and leaves
  // unused.
  constexpr Bytes kLargestMadeResident = mebibytes(256);
  if (original == region.address)
    host_.map(region.range(), region.kind == RegionKind::Pinned && as_bytes(region.size) <= kLargestMadeResident);
}

Region& Regions::add(Region region) {
  region.id = ++ids_;
  region.may_be_watched = region.may_be_watched || region.kind == RegionKind::Managed;
  if (region.is_seen_by_host()) seen_by_host_.insert(region.address);
  return regions_[region.address] = std::move(region);
}

Region Regions::remove(Address address) {
  seen_by_host_.erase(address);
  return std::move(regions_.extract(address).mapped());
}

void Regions::release(const Region& removed) {
  memory_.free(removed.address);
  if (removed.kind == RegionKind::Device) give_room(removed.gpu, removed.size);
  if (is_short_of_addresses_ && removed.kind != RegionKind::Registered && removed.kind != RegionKind::Virtual) {
    retired_.emplace(span_of(removed.size), removed.address);
  }
  if (!removed.is_shared()) return;
  host_.discard(removed.range());
  host_.unmap(removed.range());
}

Region* Regions::find(Address address) {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  Region& region = std::prev(after)->second;
  return address - region.address < region.size ? &region : nullptr;
}

Region& Regions::starting_at(Address address, std::initializer_list<RegionKind> kinds, Error otherwise) {
  Region* const region = find(address);
  require(region != nullptr, otherwise);
  require(region->address == address && std::ranges::count(kinds, region->kind) > 0);
  return *region;
}

Region* Regions::checked(Address address, std::uint64_t size) {
  Region* const first = find(address);
  require(first != nullptr || (address != 0 && !is_device_address(address)));
  for (const Region* region = first; region != nullptr && size > region->address + region->size - address;) {
    // Mappings of a reserved range may adjoin.
    region = region->kind == RegionKind::Virtual ? find(region->address + region->size) : nullptr;
    require(region != nullptr);
  }
  return first;
}

bool Regions::overlaps(Address address, std::uint64_t size) {
  const auto next = regions_.lower_bound(address);
  return find(address) != nullptr || (next != regions_.end() && next->first - address < size);
}

void Regions::read(Address address, std::span<std::byte> bytes) { require(memory_.read(address, bytes)); }

void Regions::write(Address address, std::span<const std::byte> bytes) { require(memory_.write(address, bytes)); }

Address Regions::keep_in_program(std::span<const std::byte> bytes) {
  constexpr std::uint64_t kAlignment = 16;
  const Bytes size = as_bytes(round_up(bytes.size() + 1, kAlignment));
  if (size > kept_room_.size) {
    const Bytes room = std::max(size, mebibytes(1));
    const Region block{.address = reserve(as_size(room)), .size = as_size(room)};
    memory_.place({"of the driver", room, MemoryKind::PinnedHost}, block.address);
    share(block, block.address);
    kept_room_ = block.range();
  }
  const Address address = kept_room_.address;
  memory_.write(address, bytes);
  kept_room_ = {address + as_size(size), kept_room_.size - size};
  return address;
}

void Regions::clear() { kept_room_ = {}; }

}  // namespace warpsim::driver
