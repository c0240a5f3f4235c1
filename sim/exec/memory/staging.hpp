#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "exec/block.hpp"
#include "exec/chunks.hpp"
#include "exec/memory/lane_access.hpp"
#include "support/host_prefetch.hpp"

// The fast ways to move one chunk of lanes between memory and registers, by way of an array with an element for each
// lane. A function that returns false has met something unusual, and the caller starts again with lane_access.hpp.
namespace warpsim::exec {

template <class T>
using Staged = std::array<T, kChunkLanes>;

template <std::size_t Count>
using Words = std::array<std::uint32_t, Count>;

template <class T>
void to_registers(const Staged<T>& staged, const Warp& warp, RegisterBlock to, int first, std::uint32_t mask) {
  alignas(32) std::array<ChunkWords, (sizeof(T) + 3) / 4> rows;
  for (int lane = 0; lane < kChunkLanes; ++lane) {
    if constexpr (std::is_integral_v<T>) {
      rows[0][lane] = static_cast<std::uint32_t>(staged[lane]);  // NOLINT(bugprone-signed-char-misuse)
    } else {
      for (std::size_t word = 0; word < rows.size(); ++word) rows[word][lane] = staged[lane][word];
    }
  }
  for (int word = 0; word < std::ssize(rows); ++word)
    store_lanes(to.write(warp, word) + first, rows[word].data(), mask);
}

template <class T>
void from_registers(Staged<T>& staged, const Warp& warp, RegisterBlock from, int first) {
  std::array<const std::uint32_t*, (sizeof(T) + 3) / 4> rows{};
  for (int word = 0; word < std::ssize(rows); ++word) rows[word] = from.read(warp, word) + first;
  for (int lane = 0; lane < kChunkLanes; ++lane) {
    if constexpr (std::is_integral_v<T>) {
      staged[lane] = static_cast<T>(rows[0][lane]);
    } else {
      for (std::size_t word = 0; word < rows.size(); ++word) staged[lane][word] = rows[word][lane];
    }
  }
}

enum class Direction : bool { Load, Store };

template <Direction Way>
void move_bytes(void* staged, std::byte* memory, std::size_t bytes) {
  std::memcpy(Way == Direction::Load ? staged : memory, Way == Direction::Load ? memory : staged, bytes);
}

/// What a chunk's offsets have in common.
struct Pattern {
  bool is_valid = false;        ///< all are aligned, and at most the highest allowed
  bool is_consecutive = false;  ///< every lane takes part, each just after the last
  bool is_same = false;
};

template <class T>
Pattern pattern_of(const std::uint32_t* offsets, std::uint32_t mask, std::uint32_t lowest, std::uint32_t highest) {
  const std::uint32_t leader = offsets[std::countr_zero(mask)];
  std::uint32_t outside = 0;
  std::uint32_t differences = 0;
  std::uint32_t gaps = ~mask;
  for (int lane = 0; lane < kChunkLanes; ++lane) {
    outside |= all_if(offsets[lane] - lowest > highest - lowest) & kLaneBits[lane];
    differences |= (offsets[lane] ^ leader) & if_in(mask, lane);
    gaps |= offsets[lane] - leader - lane * std::uint32_t{sizeof(T)};
  }
  return {(outside & mask) == 0 && (leader | differences) % sizeof(T) == 0, gaps == 0, differences == 0};
}

/// Works out a chunk's offsets in the block's shared memory, or in local memory, where the timing model will find them.
inline const std::uint32_t* note_offsets(const Warp& warp, const Offset& address, int first,
                                         MemorySpace space = MemorySpace::Shared) {
  const std::uint32_t kept = space == MemorySpace::Shared ? warp.block->own_offset(~0U) : ~0U;
  alignas(32) ChunkWords scratch;
  const std::uint32_t* __restrict base = address.base.chunk(warp, first, scratch);
  const std::uint32_t common = address.uniform.scalar(warp) + address.displacement;
  const int shift = std::countr_zero(address.scale);
  std::uint32_t* __restrict offsets = &warp.issued->offsets[first];
  for (int lane = 0; lane < kChunkLanes; ++lane) offsets[lane] = ((base[lane] << shift) + common) & kept;
  return offsets;
}

inline DeviceAddress* note_addresses(const Warp& warp, const Pointer& pointer, int first) {
  alignas(32) std::array<ChunkWords, 2> scratch;
  const std::uint32_t* __restrict low = pointer.base.low.chunk(warp, first, scratch[0]);
  const std::uint32_t* __restrict high = pointer.base.high.chunk(warp, first, scratch[1]);
  const std::uint64_t common = pointer.common(warp);
  warp.issued->l2_policy = pointer.l2_policy.scalar(warp);
  DeviceAddress* __restrict addresses = &warp.issued->addresses[first];
  for (int lane = 0; lane < kChunkLanes; ++lane)
    addresses[lane] = (DeviceAddress{high[lane]} << 32 | low[lane]) + common;
  return addresses;
}

/// Never valid while the race checker must see each lane.
template <class T>
Pattern shared_pattern(const Warp& warp, const std::uint32_t* offsets, std::uint32_t mask) {
  const std::size_t size = warp.block->shared().size();
  const std::uint32_t begin = warp.block->launch().driver().own_shared_begin();
  if (size <= begin || warp.block->checker() != nullptr) return {};
  return pattern_of<T>(offsets, mask, begin, static_cast<std::uint32_t>(size - sizeof(T)));
}

template <Direction Way, class T>
bool move_shared(Staged<T>& staged, const Warp& warp, const std::uint32_t* offsets, std::uint32_t mask) {
  const std::span<std::byte> shared = warp.block->shared();
  const Pattern pattern = shared_pattern<T>(warp, offsets, mask);
  if (!pattern.is_valid) return false;
  if (pattern.is_consecutive) {
    move_bytes<Way>(staged.data(), &shared[offsets[0]], sizeof staged);
  } else if (Way == Direction::Load && pattern.is_same) {
    T value{};
    move_bytes<Way>(&value, &shared[offsets[std::countr_zero(mask)]], sizeof value);
    staged.fill(value);
  } else if (mask == ~0U) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kChunkLanes; ++lane) move_bytes<Way>(&staged[lane], &shared[offsets[lane]], sizeof(T));
  } else {
    for (const int lane : SetBits(mask)) move_bytes<Way>(&staged[lane], &shared[offsets[lane]], sizeof(T));
  }
  return true;
}

template <Direction Way>
bool move_within_line(void* staged, GlobalView& view, Allocation& buffer, std::uint64_t offset, std::uint32_t bytes) {
  std::byte* place =
      Way == Direction::Load ? view.to_read(buffer, offset, bytes) : view.to_write(buffer, offset, bytes);
  if (place == nullptr) return false;
  // A copy of a known size is a few vector moves.
  if (bytes == kLineBytes) {
    move_bytes<Way>(staged, place, kLineBytes);
  } else {
    move_bytes<Way>(staged, place, bytes);
  }
  return true;
}

template <Direction Way>
bool move_consecutive(std::span<std::byte> staged, GlobalView& view, Allocation& buffer, std::uint64_t offset) {
  while (!staged.empty()) {
    const auto bytes = static_cast<std::uint32_t>(std::min(staged.size(), kLineBytes - offset % kLineBytes));
    if (!move_within_line<Way>(staged.data(), view, buffer, offset, bytes)) return false;
    staged = staged.subspan(bytes);
    offset += bytes;
  }
  return true;
}

/// A chunk's addresses as places in one buffer: `base` plus an offset of 32 bits, which vector units handle twice as
/// fast.
struct BufferPlaces {
  Allocation* buffer = nullptr;
  std::uint64_t base = 0;
  alignas(32) ChunkWords offsets;

  /// Not valid if the lanes are in different buffers, or on either side of a multiple of 4 GiB.
  template <class T>
  Pattern find(const Warp& warp, const DeviceAddress* addresses, std::uint32_t mask) {
    const DeviceAddress leader = addresses[std::countr_zero(mask)];
    buffer = warp.block->memory().near(leader);
    if (buffer == nullptr) return {};
    base = (leader - buffer->address()) >> 32 << 32;
    if (base + sizeof(T) > buffer->size()) return {};
    const DeviceAddress origin = buffer->address() + base;
    std::uint32_t far = 0;
    for (int lane = 0; lane < kChunkLanes; ++lane) {
      offsets[lane] = static_cast<std::uint32_t>(addresses[lane] - origin);
      far |= static_cast<std::uint32_t>((addresses[lane] - origin) >> 32) & if_in(mask, lane);
    }
    if (far != 0) return {};
    return pattern_of<T>(offsets.data(), mask, 0,
                         static_cast<std::uint32_t>(std::min(buffer->size() - base - sizeof(T), low_bits(32))));
  }
};

/// Those whose element comes just after that of the lane before.
template <class T>
std::uint32_t lanes_that_follow(const ChunkWords& offsets, std::uint32_t mask) {
  std::uint32_t followers = 0;
  for (int lane = 1; lane < kChunkLanes; ++lane) {
    followers |= all_if(offsets[lane] - offsets[lane - 1] == sizeof(T)) & all_if(offsets[lane] != 0) & kLaneBits[lane];
  }
  return followers & mask & mask << 1U;
}

template <Direction Way, class T>
bool move_global(Staged<T>& staged, const Warp& warp, const DeviceAddress* addresses, std::uint32_t mask) {
  BufferPlaces places;
  const Pattern pattern = places.find<T>(warp, addresses, mask);
  if (!pattern.is_valid) return false;
  const auto& [buffer, base, offsets] = places;
  GlobalView& view = warp.block->view();
  if (pattern.is_consecutive && offsets.back() > offsets[0]) {
    return move_consecutive<Way>(std::as_writable_bytes(std::span(staged)), view, *buffer, base + offsets[0]);
  }
  if (Way == Direction::Load && pattern.is_same) {
    T value{};
    if (!move_within_line<Way>(&value, view, *buffer, base + offsets[std::countr_zero(mask)], sizeof(T))) return false;
    staged.fill(value);
    return true;
  }
  if (Way == Direction::Load && !view.may_have_changed(*buffer)) {
    for (const int lane : SetBits(mask)) move_bytes<Way>(&staged[lane], buffer->touch(base + offsets[lane]), sizeof(T));
    return true;
  }
  const std::uint32_t followers = lanes_that_follow<T>(offsets, mask);
  for (const int lane : SetBits(mask & ~followers)) {
    host_prefetch_line(buffer->bytes_to_prefetch(base + offsets[lane], 1).data());
  }
  for (const int lane : SetBits(mask & ~followers)) {
    const int more = std::countr_one(followers >> lane >> 1U);
    const std::uint64_t offset = base + offsets[lane];
    const bool has_moved =
        more == 0 ? move_within_line<Way>(&staged[lane], view, *buffer, offset, sizeof(T))
                  : move_consecutive<Way>(std::as_writable_bytes(std::span(staged).subspan(lane, more + 1)), view,
                                          *buffer, offset);
    if (!has_moved) return false;
  }
  return true;
}

/// The commonest accesses, for which one address stands for all: each of 32 lanes is on the element after the last
/// one's, or they all load the same.
template <Direction Way, class T>
bool move_affine(Staged<T>& staged, const Warp& warp, const Pointer& pointer) {
  if (pointer.base.low.place != Word::Place::Register) return false;
  const std::uint32_t* __restrict low = warp.registers + pointer.base.low.where;
  const std::uint32_t stride = low[1] - low[0];
  if (stride != sizeof(T) && (Way == Direction::Store || stride != 0)) return false;
  alignas(32) ChunkWords scratch;
  const std::uint32_t* __restrict high = pointer.base.high.chunk(warp, 0, scratch);
  std::uint32_t irregular = 0;
  for (int lane = 0; lane < kChunkLanes; ++lane)
    irregular |= (low[lane] - low[0] - lane * stride) | (high[lane] ^ high[0]);
  if (irregular != 0 || low[kChunkLanes - 1] < low[0]) return false;

  const DeviceAddress address = (DeviceAddress{high[0]} << 32 | low[0]) + pointer.common(warp);
  Allocation* const buffer = warp.block->memory().near(address);
  if (buffer == nullptr) return false;
  const std::uint64_t offset = address - buffer->address();
  const std::uint64_t bytes = stride == 0 ? sizeof(T) : sizeof staged;
  if (offset % sizeof(T) != 0 || offset >= buffer->size() || bytes > buffer->size() - offset) return false;

  GlobalView& view = warp.block->view();
  if (stride == 0) {
    T value{};
    if (!move_within_line<Way>(&value, view, *buffer, offset, sizeof(T))) return false;
    staged.fill(value);
  } else if (Way == Direction::Load && !view.may_have_changed(*buffer)) {
    std::byte* const place = buffer->touch(offset);
    buffer->touch(offset + sizeof staged - 1);
    move_bytes<Way>(staged.data(), place, sizeof staged);
    host_prefetch_bytes(place + sizeof staged, sizeof staged);  // the next warp's, most likely
  } else if (!move_consecutive<Way>(std::as_writable_bytes(std::span(staged)), view, *buffer, offset)) {
    return false;
  }

  warp.issued->l2_policy = pointer.l2_policy.scalar(warp);
  const DeviceAddress kept = all_if<DeviceAddress>(stride != 0);
  DeviceAddress* __restrict addresses = warp.issued->addresses.data();
  for (DeviceAddress lane = 0; lane < kChunkLanes; ++lane) addresses[lane] = address + (lane * sizeof(T) & kept);
  return true;
}

}  // namespace warpsim::exec
