#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "gpu/memory/packet.hpp"
#include "gpu/memory/sectors.hpp"

namespace warpsim::memory {

/// Rounded up, so that no unit beats its peak.
inline Picoseconds time_of_cycles(double cycles, Hertz clock) {
  return Picoseconds(static_cast<std::int64_t>(std::ceil(cycles * 1e12 / clock.real())));
}

/// Wires that carry one flit, a sector's worth of bits, at a time. Reserving them replaces an event for each flit.
class Link {
 public:
  Link(double bytes_per_cycle, Hertz clock) : flit_time_(time_of_cycles(kSectorBytes / bytes_per_cycle, clock)) {}

  /// Returns when the first flit goes. With no flits, that is when those ahead have gone.
  Picoseconds send(Picoseconds ready, int flits) {
    const Picoseconds start = std::max(free_at_, ready);
    free_at_ = start + flit_time_ * flits;
    return start;
  }

  /// A line's byte mask, which is half a flit, follows what was last sent.
  void send_mask() { free_at_ += flit_time_ / 2; }

  /// Returns when the last flit goes.
  Picoseconds send_all(Picoseconds ready, int flits) {
    return send(ready, flits) + flit_time_ * std::max(0, flits - 1);
  }

 private:
  Picoseconds flit_time_;
  Picoseconds free_at_;
};

/// Lanes of an atomic that name the same word go one after another, each in a sector of its own.
inline int sectors_touched(const Packet& packet) {
  return count_sectors(packet.sectors) + (packet.is_atomic() ? packet.atomic_rounds - 1 : 0);
}

/// What a request carries besides its address: its data, and a mask unless that is whole sectors or a lone operand.
inline int payload_flits(const Packet& packet) {
  if (packet.kind == RequestKind::Read) return 0;
  const bool masked = packet.is_atomic() ? count_sectors(packet.sectors) > 1 : packet.partial_sectors != 0;
  return sectors_touched(packet) + (masked ? 1 : 0);
}

inline int request_flits(const Packet& packet) { return std::max(1, payload_flits(packet)); }
inline int reply_flits(const Packet& packet) { return packet.returns_data() ? sectors_touched(packet) : 0; }

}  // namespace warpsim::memory
