#pragma once

#include <map>
#include <set>

#include "driver/handles.hpp"
#include "gpu/paging/page_table.hpp"
#include "warpsim/units.hpp"

namespace warpsim::driver {

/// As CUDA numbers them.
enum class Limit : std::uint32_t {
  Stack,
  PrintfBuffer,
  Heap,
  SyncDepth,
  PendingLaunches,
  L2Fetch,
  PersistingL2,
  Count
};

/// A program's share of one GPU. Memory, streams, events and modules name the context that they belong to.
struct Context {
  Handle handle = 0;
  int gpu = 0;
  /// A GPU's primary context keeps its handle while it is not active. Others are active for life.
  bool is_primary = false;
  bool is_active = false;
  int retains = 0;
  /// One of those is the runtime's.
  bool is_held_by_runtime = false;
  unsigned flags = 0;
  unsigned cache_preference = 0;
  std::map<Limit, std::int64_t> limits_set{};
  std::uint64_t persisting_resets = 0;
  bool has_used_heap = false;
  Handle default_stream = 0;
  /// The contexts whose memory its kernels reach.
  std::set<Handle> peers{};
  Bytes own_memory{};
  /// Those of built-in libraries, by stream and capture.
  std::map<std::pair<Handle, std::uint64_t>, AddressRange> workspaces{};

  /// Its threads sleep while they wait, where others spin.
  [[nodiscard]] bool waits_asleep() const {
    constexpr unsigned kBlockingSync = 4;
    return (flags & kBlockingSync) != 0;
  }
};

}  // namespace warpsim::driver
