#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "driver/host.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::driver {

enum class RegionKind : std::uint8_t { Device, Variable, Pooled, OfGraph, Virtual, Managed, Pinned, Registered };

/// Memory that the driver knows of. All else is the program's pageable memory.
struct Region {
  Address address = 0;
  std::uint64_t size = 0;
  RegionKind kind = RegionKind::Device;
  int gpu = 0;
  Handle context = 0;  ///< 0 for memory that outlives contexts
  /// Its pool, or its physical memory.
  Handle owner = 0;
  /// As the program gave them.
  unsigned flags = 0;
  std::string name{};
  std::uint64_t id = 0;
  /// The host can see it, and the GPU has been given a way to write it.
  bool may_be_watched = false;
  /// The synchronous forms of copies and memsets always wait for it.
  bool syncs_copies = false;
  /// In another GPU's streams.
  bool is_copied_by_others = false;

  [[nodiscard]] AddressRange range() const { return {address, as_bytes(size)}; }
  [[nodiscard]] bool is_on_gpu() const { return kind != RegionKind::Pinned && kind != RegionKind::Registered; }
  /// The program and warpsim map the same pages.
  [[nodiscard]] bool is_shared() const { return kind == RegionKind::Pinned || kind == RegionKind::Managed; }
  [[nodiscard]] bool is_seen_by_host() const { return is_shared() || kind == RegionKind::Registered; }
};

}  // namespace warpsim::driver
