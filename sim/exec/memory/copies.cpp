// cp.async: asynchronous copies from global to shared memory.
#include <array>
#include <cstdint>

#include "exec/memory/staging.hpp"

namespace warpsim::exec {
namespace {

/// Copies `data.value[0]` bytes, and gives zeros for the rest.
void partial_load_update(std::byte* place, LaneData& data) {
  const std::uint32_t bytes = std::exchange(data.value, {})[0];
  std::memcpy(data.value.data(), place, bytes);
}

/// With `fills`, the low bits of the source address say how many of the last bytes are zeros.
[[gnu::noinline]] void copy_lane(Warp& warp, int lane, std::uint32_t bytes, bool fills) {
  IssuedInstruction& issued = *warp.issued;
  std::byte* to = shared_at(warp, lane, issued.offsets[lane], bytes, bytes, Intent::Write, Way::Copy);
  std::memset(to, 0, bytes);
  if ((issued.global_lanes & bit(lane)) == 0) return;
  const auto zeros = static_cast<std::uint32_t>(fills ? issued.addresses[lane] % bytes : 0);
  const DeviceAddress address = issued.addresses[lane] -= zeros;
  if (read_if_stray(warp, lane, address, bytes, {to, bytes - zeros})) return;
  Allocation& buffer = buffer_at(warp, lane, address, bytes - zeros, bytes, Intent::Read);
  const std::uint64_t offset = address - buffer.address();
  GlobalView& view = warp.block->view();
  if (const std::byte* from = view.to_read(buffer, offset, bytes)) {
    std::memcpy(to, from, bytes - zeros);
    return;
  }
  view.defer(warp.moment->sm_cycle, buffer, offset, bytes, partial_load_update,
             {reinterpret_cast<std::uint32_t*>(to), 1, static_cast<int>(bytes / 4)})
      .value[0] = bytes - zeros;
  issued.completes_at_commit = true;
}

/// The data arrives at once, which is one of the timings that a correct program allows for.
template <class T>
Operation asynchronous_copy(Binder& in) {
  const bool fills = in.take("ZFILL");
  const Offset to = in.offset();
  const Pointer from = Pointer::bind(in);
  const Source<bool> reads = in.optional_predicate_source(true);
  return Operation::vectorised([=](Warp& warp) {
    warp.issued->shared_lanes = warp.executed;
    warp.issued->global_lanes = warp.executed & reads.mask(warp);
    for_each_chunk(warp.executed, [&](int first, std::uint32_t mask) {
      const std::uint32_t* offsets = note_offsets(warp, to, first);
      const DeviceAddress* addresses = note_addresses(warp, from, first);
      const auto reading = static_cast<std::uint32_t>(warp.issued->global_lanes >> first);
      alignas(32) Staged<T> staged;
      if (reading == 0 || move_global<Direction::Load>(staged, warp, addresses, reading)) {
        for (const int lane : SetBits(mask & ~reading)) staged[lane] = {};
        if (move_shared<Direction::Store>(staged, warp, offsets, mask)) return;
      }
      for (const int lane : SetBits(mask)) copy_lane(warp, first + lane, sizeof(T), fills);
    });
  });
}

Operation bind_asynchronous_copy(Binder& in) {
  in.require_one_of({"E"});
  in.take("BYPASS");
  allow_cache_modifiers(in);
  if (in.take("128")) return asynchronous_copy<Words<4>>(in);
  return in.take("64") ? asynchronous_copy<Words<2>>(in) : asynchronous_copy<std::uint32_t>(in);
}

constexpr std::array kCopySemantics{Semantics{"LDGSTS", bind_asynchronous_copy}};

}  // namespace

std::span<const Semantics> copy_semantics() { return kCopySemantics; }

}  // namespace warpsim::exec
