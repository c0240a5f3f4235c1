#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exec/device_memory.hpp"
#include "exec/memory/allocation.hpp"

namespace warpsim {

inline constexpr std::uint64_t kWatchedBytes = exec::Allocation::kPageBytes;

/// Neighbouring pages of one buffer.
struct PageRun {
  DeviceAddress address = 0;
  std::uint64_t pages = 0;
  bool is_written = false;
};

std::vector<PageRun> runs_of(std::span<const exec::PageWatch::Touch> touches);

/// What a launch did to global memory: the pages that it touched as they were before, and those that it changed as they
/// were after. Given the same arguments and those same pages, it may do just that again.
class MemoryEffect {
 public:
  /// `touches` have their digests. Nothing if it would take more than `most`, or if another process can write a page.
  static std::optional<MemoryEffect> of(std::span<const exec::PageWatch::Touch> touches, Bytes most);

  [[nodiscard]] bool applies_to(const DeviceMemory& memory) const;
  void apply(const DeviceMemory& memory) const;

  [[nodiscard]] const std::vector<PageRun>& runs() const { return runs_; }
  [[nodiscard]] Bytes size() const;

 private:
  std::vector<PageRun> runs_;
  std::vector<exec::PageDigest> before_;  ///< run after run
  std::vector<DeviceAddress> changed_;
  std::vector<std::byte> after_;
};

}  // namespace warpsim
