#pragma once

#include <vector>

#include "engine/pattern_memo.hpp"
#include "gpu/sm/l1_passes.hpp"
#include "gpu/sm/shared_banks.hpp"

namespace warpsim {

/// Gives what the functions of the same names would, sooner: most accesses repeat a few patterns at different places.
/// None of this is part of the model.
class AccessMemo {
 public:
  /// `banks` is always the same.
  SharedCost shared_cost(const LaneOffsets& offsets, LaneMask lanes, const MemoryUsage& usage, int banks);
  GlobalCost global_cost(const IssuedInstruction& access, const MemoryUsage& usage, bool splits_copy,
                         std::vector<LineAccess>& lines);
  static CoalescedTotals coalesce(const LaneAddresses& addresses, LaneMask lanes, int bytes_per_lane,
                                  std::vector<LineAccess>& lines);

 private:
  struct Coalesced {
    GlobalCost cost;
    std::vector<LineAccess> lines;  ///< counted from the first lane's
  };

  PatternMemo<SharedCost> shared_;
  PatternMemo<Coalesced> global_;
};

}  // namespace warpsim
