#include "driver/memory_pools.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim::driver {
namespace {

constexpr std::uint64_t kPoolUnit = 32 << 20;
constexpr std::size_t kMostSpares = 64;

}  // namespace

MemoryPools::OfGpu& MemoryPools::pools_of(int gpu) {
  if (!of_gpus_.contains(gpu)) {
    const Handle first = create(gpu, 0).handle;
    MemoryPool& of_graphs = create(gpu, 0);
    of_graphs.release_threshold = std::numeric_limits<std::uint64_t>::max();
    of_gpus_[gpu] = {first, first, of_graphs.handle};
  }
  return of_gpus_[gpu];
}

MemoryPool& MemoryPools::create(int gpu, std::uint64_t largest_size) {
  return pools_.add({.gpu = gpu, .largest_size = largest_size});
}

void MemoryPools::destroy(Handle pool) {
  MemoryPool& destroyed = (*this)[pool];
  OfGpu& of_gpu = pools_of(destroyed.gpu);
  require(pool != of_gpu.first);
  if (of_gpu.current == pool) of_gpu.current = of_gpu.first;
  // It lasts as long as its blocks do.
  destroyed.is_destroyed = true;
  destroyed.release_threshold = 0;
  release_excess();
}

MemoryPool& MemoryPools::operator[](Handle pool) {
  require(!pools_[pool].is_destroyed);
  return pools_[pool];
}

MemoryPool& MemoryPools::default_of(int gpu) { return pools_[pools_of(gpu).first]; }
MemoryPool& MemoryPools::current_of(int gpu) { return pools_[pools_of(gpu).current]; }
MemoryPool& MemoryPools::of_graphs(int gpu) { return pools_[pools_of(gpu).of_graphs]; }

void MemoryPools::set_current(int gpu, Handle pool) {
  require((*this)[pool].gpu == gpu, Error::InvalidDevice);
  pools_of(gpu).current = pool;
}

void MemoryPools::set_access(MemoryPool& pool, int gpu, bool reaches) {
  if (gpu == pool.gpu) return require(reaches);
  reaches ? void(pool.peers.insert(gpu)) : void(pool.peers.erase(gpu));
  for (const auto& [address, region] : regions_.all()) {
    if (region.owner == pool.handle) regions_.grant(region, gpu, reaches);
  }
  for (const MemoryPool::Spare& spare : pool.spares) regions_.grant(spare.region, gpu, reaches);
}

void MemoryPools::use(MemoryPool& pool, std::uint64_t size) {
  require(size < kDeviceAddresses, Error::OutOfMemory);
  const std::uint64_t needed = round_up(pool.used.now + size, kPoolUnit);
  if (needed > pool.reserved.now) {
    const std::uint64_t most = round_up(pool.largest_size, kPoolUnit);
    if (most != 0 && needed > most) {
      pool.reserved.highest = most;  // it grows as far as it may before it gives up
      throw CallFailed(Error::OutOfMemory);
    }
    regions_.take_room(pool.gpu, needed - pool.reserved.now);
    time_.spend(cost::kGrowPool, needed - pool.reserved.now);
    pool.reserved.set(needed);
  }
  pool.used.set(pool.used.now + size);
}

const Region& MemoryPools::allocate(MemoryPool& pool, std::uint64_t size, const Stream& stream) {
  use(pool, size);
  time_.spend(cost::kUsePool);
  const auto spare = std::ranges::find_if(pool.spares, [&](const MemoryPool::Spare& one) {
    return one.region.size == size && (one.stream == stream || time_.has_seen(one.freed));
  });
  if (spare != pool.spares.end()) {
    Region reused = std::move(spare->region);
    pool.spares.erase(spare);
    return regions_.add(std::move(reused));
  }
  const Region& region =
      regions_.allocate({.size = size, .kind = RegionKind::Pooled, .gpu = pool.gpu, .owner = pool.handle});
  regions_.grant(region, pool.gpu);
  for (const int peer : pool.peers) regions_.grant(region, peer);
  return region;
}

void MemoryPools::free(Address address, const Stream& stream, const SharedEvent& freed) {
  release_unwanted();
  MemoryPool::Spare spare{regions_.remove(address), stream, freed};
  time_.spend(cost::kUsePool);
  if (spare.region.kind != RegionKind::Pooled) return unwanted_.push_back(std::move(spare));
  MemoryPool& pool = pools_[spare.region.owner];
  give_up(pool, spare.region.size);
  pool.spares.push_front(std::move(spare));
  if (pool.spares.size() <= kMostSpares) return;
  unwanted_.push_back(std::move(pool.spares.back()));
  pool.spares.pop_back();
}

void MemoryPools::trim(MemoryPool& pool, std::uint64_t kept) {
  const std::uint64_t wanted = round_up(std::max(std::min(kept, pool.reserved.now), pool.used.now), kPoolUnit);
  if (wanted >= pool.reserved.now) return;
  regions_.give_room(pool.gpu, pool.reserved.now - wanted);
  pool.reserved.set(wanted);
  for (MemoryPool::Spare& spare : std::exchange(pool.spares, {})) unwanted_.push_back(std::move(spare));
}

void MemoryPools::trim_all(int gpu) {
  for (auto& [handle, pool] : pools_) {
    if (pool.gpu == gpu) trim(pool, 0);
  }
}

void MemoryPools::release_excess() {
  for (auto& [handle, pool] : pools_) trim(pool, pool.release_threshold);
  pools_.remove_if([](const MemoryPool& pool) { return pool.is_destroyed && pool.reserved.now == 0; });
  release_unwanted();
}

void MemoryPools::release_unwanted() {
  std::erase_if(unwanted_, [this](const MemoryPool::Spare& spare) {
    if (!time_.has_seen(spare.freed)) return false;
    regions_.release(spare.region);
    return true;
  });
}

void MemoryPools::clear() {
  for (auto& [handle, pool] : pools_) {
    pool.used = {};
    trim(pool, 0);
  }
  for (const MemoryPool::Spare& spare : std::exchange(unwanted_, {})) regions_.release(spare.region);
  pools_.remove_if([](const MemoryPool& /*pool*/) { return true; });
  of_gpus_.clear();
}

}  // namespace warpsim::driver
