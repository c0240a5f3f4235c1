#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "driver/host_time.hpp"
#include "driver/regions.hpp"

namespace warpsim::driver {

/// A count with the most that it has been.
struct Gauge {
  std::uint64_t now = 0;
  std::uint64_t highest = 0;

  void set(std::uint64_t value) { highest = std::max(highest, now = value); }
};

struct MemoryPool {
  /// A block that was freed in stream order. It is kept for a while, as the next of its size is likely to follow.
  struct Spare {
    Region region;
    Stream stream;
    SharedEvent freed;
  };

  Handle handle = 0;
  int gpu = 0;
  std::uint64_t largest_size = 0;  ///< 0 for no limit
  std::uint64_t release_threshold = 0;
  /// Whether it reuses by events, opportunistically, and by dependences of its own.
  std::array<int, 3> reuse_policies{1, 1, 1};
  Gauge used{};
  Gauge reserved{};
  std::set<int> peers{};  ///< the other GPUs that reach it
  bool is_destroyed = false;
  std::deque<Spare> spares{};
};

/// Memory that is allocated and freed in stream order. A pool holds a GPU's room, and its blocks take none.
class MemoryPools {
 public:
  /// The arguments must outlive this.
  MemoryPools(HandleSource& handles, Regions& regions, HostTime& time)
      : pools_(handles), regions_(regions), time_(time) {}

  MemoryPool& create(int gpu, std::uint64_t largest_size);
  void destroy(Handle pool);
  MemoryPool& operator[](Handle pool);
  MemoryPool& default_of(int gpu);
  MemoryPool& current_of(int gpu);
  void set_current(int gpu, Handle pool);
  /// That of graphs' allocations. It keeps what it has until it is trimmed.
  MemoryPool& of_graphs(int gpu);
  void set_access(MemoryPool& pool, int gpu, bool reaches);

  const Region& allocate(MemoryPool& pool, std::uint64_t size, const Stream& stream);
  /// The region may be of any kind. `freed` ends the work that may use it.
  void free(Address address, const Stream& stream, const SharedEvent& freed);
  /// Counts more or fewer bytes as in use, growing as it must.
  void use(MemoryPool& pool, std::uint64_t size);
  static void give_up(MemoryPool& pool, std::uint64_t size) { pool.used.set(pool.used.now - size); }

  void trim(MemoryPool& pool, std::uint64_t kept);
  /// The GPU needs their room for something else.
  void trim_all(int gpu);
  /// The host has waited, which is when pools give back what is over their thresholds.
  void release_excess();
  /// The GPUs must be idle.
  void clear();

 private:
  struct OfGpu {
    Handle first = 0;
    Handle current = 0;
    Handle of_graphs = 0;
  };

  OfGpu& pools_of(int gpu);
  void release_unwanted();

  HandleTable<MemoryPool, Error::InvalidValue> pools_;
  Regions& regions_;
  HostTime& time_;
  std::map<int, OfGpu> of_gpus_;
  std::vector<MemoryPool::Spare> unwanted_;  ///< released once their work has ended
};

}  // namespace warpsim::driver
