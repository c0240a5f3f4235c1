#include "gpu/policies/greedy_then_oldest_block.hpp"

namespace warpsim {

void register_greedy_then_oldest_block(PolicyRegistry& registry) {
  registry.add<WarpScheduler, GreedyThenOldestBlock>(
      {"greedy_then_oldest_block",
       "Stays with one warp until it stalls or yields, then takes the oldest block's ready warps in turn"});
}

}  // namespace warpsim
