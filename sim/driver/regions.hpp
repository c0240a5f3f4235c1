#pragma once

#include <map>
#include <optional>
#include <vector>

#include "driver/context.hpp"
#include "driver/observer.hpp"
#include "driver/region.hpp"
#include "runtime/unified_memory.hpp"

namespace warpsim::driver {

/// The memory that a program has been given, or has registered. Failures are CallFailed.
class Regions {
 public:
  /// The arguments must outlive this.
  Regions(UnifiedMemory& memory, int gpus, Host& host, Observer& observer);

  /// Makes the memory that `wanted` describes, with an address and a name unless it has them. Pinned, managed and
  /// registered memory is in every GPU's reach, device memory in its own GPU's, and the rest in none.
  Region& allocate(Region wanted);
  /// For memory that exists: a module's variable, or a block that is used again.
  Region& add(Region region);
  /// The program no longer has it, though queued work may still use it.
  Region remove(Address address);
  /// Gives back what `allocate` took.
  void release(const Region& removed);
  /// Addresses with no memory.
  Address reserve(std::uint64_t size, std::uint64_t alignment = 0);
  /// Makes memory of the program's hold the same bytes as `original`, and maps it there if it is that itself.
  void share(const Region& region, Address original);

  // A GPU's room, for those who allocate it in their own way.
  void take_room(int gpu, std::uint64_t size);
  void give_room(int gpu, std::uint64_t size) { memory_.of_gpu(gpu).give_room(as_bytes(size)); }
  [[nodiscard]] std::uint64_t free_room(int gpu) const { return as_size(memory_.of_gpu(gpu).free_bytes()); }
  void grant(const Region& region, int gpu, bool reaches = true) { memory_.grant(region.address, gpu, reaches); }

  /// The region that holds `address`, or null.
  [[nodiscard]] Region* find(Address address);
  /// The one that starts there, if it is of one of these kinds.
  Region& starting_at(Address address, std::initializer_list<RegionKind> kinds, Error otherwise = Error::InvalidValue);
  /// As `find`, but fails if the range leaves its region, or is null or a GPU's and in none.
  Region* checked(Address address, std::uint64_t size);
  [[nodiscard]] bool overlaps(Address address, std::uint64_t size);
  [[nodiscard]] const std::map<Address, Region>& all() const { return regions_; }
  [[nodiscard]] const std::set<Address>& seen_by_host() const { return seen_by_host_; }

  /// Of any memory.
  void read(Address address, std::span<std::byte> bytes);
  void write(Address address, std::span<const std::byte> bytes);
  /// Puts bytes where the program can read them for as long as it runs.
  Address keep_in_program(std::span<const std::byte> bytes);
  /// Forgets what `keep_in_program` has given.
  void clear();

 private:
  UnifiedMemory& memory_;
  int gpus_;
  Host& host_;
  Observer& observer_;
  std::map<Address, Region> regions_;
  std::set<Address> seen_by_host_;
  /// A freed address stays unused for as long as it can, so that a kernel that uses it faults.
  bool is_short_of_addresses_ = false;
  std::multimap<std::uint64_t, Address> retired_;  ///< by span
  std::uint64_t allocations_ = 0;
  std::uint64_t ids_ = 0;
  AddressRange kept_room_;  ///< what is left of the latest block for `keep_in_program`
};

}  // namespace warpsim::driver
