#include "exec/spin_detector.hpp"

#include <algorithm>

namespace warpsim {

bool SpinDetector::look(Blocks blocks) {
  windows_left_ = kWindowsBetweenLooks;
  if (blocks.empty()) return false;
  if (stage_ == Stage::Resting) {
    watch(blocks.first(1), Stage::WatchingOne);
    return false;
  }
  Spinning verdict = Spinning::Endless;
  for (const BlockExecution* block : stage_ == Stage::WatchingOne ? blocks.first(1) : blocks) {
    verdict = std::max(verdict, block->spinning());
  }

  if (verdict == Spinning::No) {
    rest_ = std::min(2 * rest_, kLongestRest);
    rest(blocks);
  } else if (verdict == Spinning::Undecided) {
    if (--looks_left_ > 0) return false;
    // A warp may have reached its loop only after the watch began, or may sleep long in it.
    patience_ *= 2;
    rest(blocks);
  } else if (stage_ == Stage::WatchingOne) {
    watch(blocks, Stage::WatchingAll);
  } else {
    return true;
  }
  return false;
}

void SpinDetector::rest(Blocks blocks) {
  for (BlockExecution* block : blocks) block->watch_for_spinning(false);
  stage_ = Stage::Resting;
  windows_left_ = rest_;
}

void SpinDetector::watch(Blocks blocks, Stage stage) {
  for (BlockExecution* block : blocks) block->watch_for_spinning(true);
  stage_ = stage;
  looks_left_ = patience_;
}

}  // namespace warpsim
