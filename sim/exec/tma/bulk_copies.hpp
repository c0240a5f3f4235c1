#pragma once

#include <memory>
#include <optional>

#include "exec/memory/global_view.hpp"
#include "exec/memory/race_checker.hpp"
#include "exec/tma/tile.hpp"

// What the TMA's copies do, once their tiles are known. Each checks all that it will touch, and may fault. One that
// gives null must be issued again after the next commit, as it would touch words that wait for that.
namespace warpsim::exec {

/// Where a copy lands.
struct Destinations {
  std::uint32_t blocks = 0;  ///< a bit for each rank
  std::uint32_t mbarrier = 0;
};

/// `map` is null for a plain copy.
std::shared_ptr<AsyncOperation> start_load(Warp& warp, Tile tile, const Destinations& to, const TensorMap* map);
/// With `update`, it is a reduction, of a chunk at a time.
std::shared_ptr<AsyncOperation> start_store(Warp& warp, Tile tile, Update update);
std::shared_ptr<AsyncOperation> start_prefetch(const Warp& warp, Tile tile);
std::shared_ptr<AsyncOperation> start_peer_copy(Warp& warp, SharedSpan from, SharedPlace to, std::uint32_t mbarrier,
                                                Update update);

/// Empty if the instruction must be issued again.
std::optional<TensorMap> read_tensor_map(Warp& warp, DeviceAddress address);

}  // namespace warpsim::exec
