#pragma once

#include <cstdint>
#include <span>

#include "exec/memory/global_view.hpp"
#include "exec/memory/race_checker.hpp"

// Finds the memory that a lane's address means, or faults. A stray read is one that is out of bounds, but so near that
// a card has memory there: it is warned of, and goes on.
namespace warpsim::exec {

/// Faults unless the bytes are in one buffer and `address` is a multiple of `alignment`.
Allocation& buffer_at(Warp& warp, int lane, DeviceAddress address, std::uint32_t bytes, std::uint32_t alignment,
                      Intent intent);
/// Faults likewise. The race checker sees the access.
std::byte* shared_at(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, std::uint32_t alignment,
                     Intent intent, Way way = Way::Direct);
/// Likewise in any block of the cluster.
std::byte* cluster_shared_at(Warp& warp, int lane, SharedPlace place, std::uint32_t bytes, std::uint32_t alignment,
                             Intent intent, Way way = Way::Direct);
/// Only faults.
void require_shared(Warp& warp, int lane, SharedPlace place, std::uint32_t bytes, std::uint32_t alignment,
                    Intent intent);
/// The word that holds the byte at `offset`. The lane's later words are Warp::lanes apart.
std::uint32_t* local_at(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, Intent intent);

// Each returns whether the read is stray, and if so warns.
/// `to` then has what part of it the buffer holds, and otherwise zeros.
bool read_if_stray(Warp& warp, int lane, DeviceAddress address, std::uint32_t alignment, std::span<std::byte> to);
bool is_stray_in_shared(const Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, std::uint32_t alignment);
bool is_stray_in_local(const Warp& warp, int lane, std::int32_t offset, std::uint32_t bytes);

}  // namespace warpsim::exec
