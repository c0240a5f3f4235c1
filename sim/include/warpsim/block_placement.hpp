#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpsim {

struct SmLoad {
  int blocks = 0;
  int warps = 0;
  bool has_room = false;  ///< for the block being placed
};

/// Chooses the SM that takes each block.
class BlockPlacement {
 public:
  static constexpr const char* kind = "block_placement";

  struct Shape {
    int sms = 0;
    /// The SMs of each GPC. Those that share a link of the crossbar stand together.
    std::vector<std::vector<int>> gpcs{};
  };

  virtual ~BlockPlacement() = default;
  /// An SM with room; there is at least one. `block` counts through the grid from 0, x fastest.
  virtual int place(std::int64_t block, std::span<const SmLoad> sms) = 0;
  /// The blocks that follow are of a grid of this many.
  virtual void on_grid(std::int64_t /*blocks*/) {}
};

}  // namespace warpsim
