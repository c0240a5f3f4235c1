#pragma once

#include <span>
#include <vector>

#include "gpu/sm/coalescer.hpp"
#include "gpu/sm/shared_banks.hpp"

namespace warpsim {

/// What an access's global lanes take of the L1, wherever in memory they lie.
struct GlobalCost {
  CoalescedTotals totals;
  /// Its words conflict in the data banks as a shared store's would, and each pass returns one word to each lane.
  int data_passes = 0;
};

/// Appends its lines, as `coalesce_copy` makes them if `splits_copy`.
GlobalCost global_cost(const IssuedInstruction& access, const MemoryUsage& usage, bool splits_copy,
                       std::vector<LineAccess>& lines);

/// The passes through the L1 that it takes, as its lines conflict in the tag banks too.
int l1_passes(const GlobalCost& cost, std::span<const LineAccess> lines, int tag_banks);

}  // namespace warpsim
