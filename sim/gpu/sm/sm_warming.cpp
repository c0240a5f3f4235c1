#include "gpu/sm/sm.hpp"
#include "support/host_cache.hpp"

namespace warpsim {

// Each step follows the pointers that the one before has asked for.
void Sm::warm_host_cache(Cycles end) {
  warm_object(*this);
  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) warm_object(*sub_core);
  for (const std::unique_ptr<Pipes>& pipes : pipes_) warm_object(*pipes);
  global_path_.warm_host_cache(GlobalPath::Warming::Lists, end);

  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) sub_core->warm_host_cache();
  global_path_.warm_host_cache(GlobalPath::Warming::Requests, end);
  const Tenancy* tenancy = nullptr;
  for (const ResidentBlock& block : blocks_) {
    warm_bytes(block.execution.get(), 3 * kHostLineBytes);
    warm_items(block.warps);
    if (tenancy != block.tenancy) warm_object(*(tenancy = block.tenancy));
  }

  global_path_.warm_host_cache(GlobalPath::Warming::Misses, end);
  for (const ResidentBlock& block : blocks_) {
    block.execution->warm_warps();
    for (const Warp* warp : block.warps) warm_items(warp->dependences, kDependenceCounters);
  }
  if (tenancy != nullptr) {
    tenancy->code.warm_host_cache();
    if (!arrivals_.empty()) {
      for (const std::unique_ptr<BlockExecution>& spent : tenancy->spent_blocks) spent->warm_warps();
    }
  }

  global_path_.warm_host_cache(GlobalPath::Warming::Lines, end);
  for (const ResidentBlock& block : blocks_) {
    for (const Warp* warp : block.warps) {
      if (warp->status == WarpStatus::Scheduled && warp->booked_until < end) {
        block.execution->warm_registers(warp->index_in_block);
      }
    }
  }
}

}  // namespace warpsim
