#include "exec/memory/bounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "exec/block.hpp"

namespace warpsim::exec {
namespace {

std::string describe_access(Intent intent, std::uint32_t bytes) {
  constexpr std::array kNames{"read", "write", "atomic update"};
  return fmt::format("{} of {} byte{}", kNames[static_cast<int>(intent)], bytes, bytes == 1 ? "" : "s");
}

std::string describe_overstep(bool misaligned, Intent intent, std::uint32_t bytes, std::int64_t offset,
                              std::string_view space, std::int64_t size) {
  return fmt::format("{} {} at byte {} of {}, which has {} bytes", misaligned ? "misaligned" : "out-of-bounds",
                     describe_access(intent, bytes), offset, space, size);
}

[[noreturn]] void fault_at(Warp& warp, int lane, bool misaligned, Intent intent, std::uint32_t bytes,
                           std::int64_t offset, std::string_view space, std::int64_t size) {
  fault(warp, lane, describe_overstep(misaligned, intent, bytes, offset, space, size),
        misaligned ? FaultKind::Misaligned : FaultKind::OutOfBounds);
}

void warn_of_stray_read(const Warp& warp, int lane, std::uint32_t bytes, std::int64_t offset, std::string_view space,
                        std::int64_t size) {
  warp.block->launch().warn(warp.moment->sm_cycle, warp.block->sm(), warp.pc, [&] {
    return describe_fault(warp, lane, describe_overstep(false, Intent::Read, bytes, offset, space, size)) +
           ". A card reads whatever lies there, and warpsim zeros; --check stops at it";
  });
}

/// A card packs buffers side by side, in pages of 2 MiB, so it nearly always has memory this far around one.
constexpr DeviceAddress kMappedAroundBuffer = 1 << 19;

/// The buffer that the address is in or just before, or else the one that it follows.
Allocation* nearest_buffer(const DeviceMemory& memory, DeviceAddress address) {
  Allocation* buffer = memory.near(address);
  if (buffer != nullptr && address - buffer->address() < buffer->size()) return buffer;
  Allocation* next = memory.near(address + kMappedAroundBuffer);
  return next != nullptr ? next : buffer;
}

bool holds(const Allocation* buffer, DeviceAddress address, std::size_t bytes) {
  // Atomics on 16 bits are compiled to ones on the word around them, which may hang over the end.
  return buffer != nullptr && address - buffer->address() + (bytes == 4 ? 1 : bytes) <= buffer->size();
}

[[noreturn]] void fault_in_global(Warp& warp, int lane, DeviceAddress address, std::uint32_t bytes, Intent intent) {
  const Allocation* buffer = nearest_buffer(warp.block->memory(), address);
  if (buffer == nullptr) {
    fault(warp, lane,
          fmt::format("out-of-bounds {} at address {:#x}, which is in no buffer", describe_access(intent, bytes),
                      address),
          FaultKind::OutOfBounds);
  }
  const auto offset = static_cast<std::int64_t>(address - buffer->address());
  const auto size = static_cast<std::int64_t>(buffer->size());
  fault_at(warp, lane, offset >= 0 && offset + bytes <= size, intent, bytes, offset, "buffer " + buffer->name(), size);
}

/// Where the reserved space comes first, only its start is ever used.
bool is_in_shared(const Warp& warp, std::uint32_t offset, std::uint32_t bytes) {
  const bool is_in_gap =
      offset >= kUsedReservedSharedBytes && offset < warp.block->launch().driver().own_shared_begin();
  return !is_in_gap && std::size_t{offset} + bytes <= warp.block->shared().size();
}

void require_block(const Warp& warp, int lane, int rank) {
  // A block that has only just exited may still be there on a card.
  constexpr Cycles kGrace{5000};
  const Cluster& cluster = *warp.block->cluster();
  if (rank >= cluster.size()) {
    fault(warp, lane, fmt::format("it reaches for block {} of its cluster, which has {}", rank, cluster.size()));
  }
  const std::optional<Cycles> exit = cluster.exit_of_block(rank);
  if (exit && (warp.block->launch().request().checked || warp.moment->sm_cycle > *exit + kGrace)) {
    fault(warp, lane,
          fmt::format("it reaches for the shared memory of its cluster's block {}, which has exited", rank));
  }
}

/// What a stray read of shared memory finds.
constexpr std::array<std::byte, kLineBytes> kStrayZeros{};

}  // namespace

bool is_stray_in_shared(const Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes,
                        std::uint32_t alignment) {
  const std::size_t size = warp.block->shared().size();
  const Launch& launch = warp.block->launch();
  const bool starts_inside = is_in_shared(warp, offset, 1);
  if (starts_inside || std::size_t{offset} + bytes > launch.driver().allocated_shared_bytes() ||
      offset % alignment != 0 || bytes > kStrayZeros.size() || launch.request().checked) {
    return false;
  }
  const std::int64_t base = launch.program().shared_base.count();
  warn_of_stray_read(warp, lane, bytes, offset - base, "shared memory", static_cast<std::int64_t>(size) - base);
  return true;
}

bool is_stray_in_local(const Warp& warp, int lane, std::int32_t offset, std::uint32_t bytes) {
  // An H100 has at least this much on either side, and faults 1 KiB away.
  constexpr std::int64_t kMappedAroundFrame = 368;
  const Launch& launch = warp.block->launch();
  const std::int64_t size = launch.driver().local_bytes();
  if ((offset >= 0 && offset < size) || offset < -kMappedAroundFrame || offset > size + kMappedAroundFrame ||
      static_cast<std::uint32_t>(offset) % bytes != 0 || launch.request().checked) {
    return false;
  }
  warn_of_stray_read(warp, lane, bytes, offset, "the thread's local memory", size);
  return true;
}

std::uint32_t* local_at(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, Intent intent) {
  const std::uint32_t size = warp.block->launch().driver().local_bytes();
  if (offset >= size || offset % bytes != 0) {
    fault_at(warp, lane, offset < size, intent, bytes, static_cast<std::int32_t>(offset), "the thread's local memory",
             size);
  }
  return warp.block->local_words(warp) + std::size_t{offset} / 4 * warp.lanes + lane;
}

Allocation& buffer_at(Warp& warp, int lane, DeviceAddress address, std::uint32_t bytes, std::uint32_t alignment,
                      Intent intent) {
  Allocation* buffer = warp.block->memory().near(address);
  if (!holds(buffer, address, bytes) || (address & (alignment - 1)) != 0) {
    fault_in_global(warp, lane, address, bytes, intent);
  }
  return *buffer;
}

bool read_if_stray(Warp& warp, int lane, DeviceAddress address, std::uint32_t alignment, std::span<std::byte> to) {
  const DeviceMemory& memory = warp.block->memory();
  if (holds(memory.near(address), address, to.size())) [[likely]]
    return false;
  Allocation* buffer = nearest_buffer(memory, address);
  if (buffer == nullptr || address % alignment != 0 || warp.block->launch().request().checked) return false;
  const auto offset = static_cast<std::int64_t>(address - buffer->address());
  const auto size = static_cast<std::int64_t>(buffer->size());
  const std::uint64_t mapped_end =
      std::max(round_up(buffer->size(), DeviceMemory::kRegionBytes), size + kMappedAroundBuffer);
  if (std::cmp_greater_equal(offset, mapped_end)) return false;

  std::ranges::fill(to, std::byte{0});
  if (offset >= 0 && offset < size) {
    const auto inside = static_cast<std::uint32_t>(size - offset);
    const std::byte* place = warp.block->view().to_read(*buffer, offset, inside);
    std::memcpy(to.data(), place != nullptr ? place : buffer->touch(offset), inside);
  }
  warn_of_stray_read(warp, lane, static_cast<std::uint32_t>(to.size()), offset, "buffer " + buffer->name(), size);
  return true;
}

void require_shared(Warp& warp, int lane, SharedPlace place, std::uint32_t bytes, std::uint32_t alignment,
                    Intent intent) {
  if (place.rank != warp.block->rank()) require_block(warp, lane, place.rank);
  const bool inside = is_in_shared(warp, place.offset, bytes);
  if (!inside || (place.offset & (alignment - 1)) != 0) [[unlikely]] {
    const std::int64_t base = warp.block->launch().program().shared_base.count();
    fault_at(warp, lane, inside, intent, bytes, static_cast<std::int32_t>(place.offset) - base, "shared memory",
             std::ssize(warp.block->shared()) - base);
  }
}

std::byte* cluster_shared_at(Warp& warp, int lane, SharedPlace place, std::uint32_t bytes, std::uint32_t alignment,
                             Intent intent, Way way) {
  require_shared(warp, lane, place, bytes, alignment, intent);
  RaceChecker* checker = warp.block->checker();
  if (checker != nullptr && bytes > 0) checker->access(warp, lane, place, bytes, intent, way);
  return warp.block->cluster()->shared(place.rank).data() + place.offset;
}

std::byte* shared_at(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, std::uint32_t alignment,
                     Intent intent, Way way) {
  return cluster_shared_at(warp, lane, {warp.block->rank(), offset}, bytes, alignment, intent, way);
}

const std::byte* shared_to_read(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes,
                                std::uint32_t alignment) {
  if (is_stray_in_shared(warp, lane, offset, bytes, alignment)) [[unlikely]]
    return kStrayZeros.data();
  return shared_at(warp, lane, offset, bytes, alignment, Intent::Read);
}

std::byte* shared_to_write(Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, std::uint32_t alignment) {
  return shared_at(warp, lane, offset, bytes, alignment, Intent::Write);
}

}  // namespace warpsim::exec
