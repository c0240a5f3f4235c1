#pragma once

#include <cstdint>

#include "warpsim/units.hpp"

namespace warpsim {

/// What one launch made the memory system do.
struct MemoryCounters {
  /// These two were sent by the L1, but merged with another request in the crossbar, and so never seen by the L2.
  std::int64_t merged_read_sectors = 0;
  std::int64_t merged_write_sectors = 0;
  std::int64_t l2_read_sectors_from_l1 = 0;
  std::int64_t l2_write_sectors_from_l1 = 0;
  std::int64_t l2_atomic_sectors_from_l1 = 0;
  std::int64_t l2_sectors_from_fabric = 0;  ///< lookups that one L2 partition asked of the other
  std::int64_t l2_hit_sectors = 0;          ///< of all four kinds above
  Bytes dram_read;
  Bytes dram_written;
  std::int64_t dram_row_hits = 0;
  std::int64_t dram_row_misses = 0;
  std::int64_t dram_turnarounds = 0;
  Bytes host_memory;  ///< read and written over PCIe
  Bytes peer_memory;
  std::int64_t page_faults = 0;
  Bytes migrated;  ///< for those faults, evictions included
};

struct AddCount {
  void operator()(auto& count, auto more) const { count += more; }
};

/// Calls `combine(count, other's count)` for each counter.
template <class Combine>
void combine_counts(MemoryCounters& into, const MemoryCounters& other, Combine combine) {
  using C = MemoryCounters;
  for (const auto count :
       {&C::merged_read_sectors, &C::merged_write_sectors, &C::l2_read_sectors_from_l1, &C::l2_write_sectors_from_l1,
        &C::l2_atomic_sectors_from_l1, &C::l2_sectors_from_fabric, &C::l2_hit_sectors, &C::dram_row_hits,
        &C::dram_row_misses, &C::dram_turnarounds, &C::page_faults}) {
    combine(into.*count, other.*count);
  }
  for (const auto bytes : {&C::dram_read, &C::dram_written, &C::host_memory, &C::peer_memory, &C::migrated}) {
    combine(into.*bytes, other.*bytes);
  }
}

inline MemoryCounters& operator+=(MemoryCounters& sum, const MemoryCounters& more) {
  combine_counts(sum, more, AddCount());
  return sum;
}

}  // namespace warpsim
