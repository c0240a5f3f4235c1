#pragma once

#include <algorithm>
#include <array>

#include "gpu/cache/scramble.hpp"
#include "gpu/memory/packet.hpp"
#include "support/host_prefetch.hpp"

namespace warpsim::memory {

/// A slice's latest writes that queue for the fabric, so that no read of their lines overtakes them.
class FarWrites {
 public:
  void note(LineAddress line, Picoseconds gone) { writes_[index_of(line)] = {line, gone}; }

  /// When a read that is `ready` can follow.
  [[nodiscard]] Picoseconds after(LineAddress line, Picoseconds ready) const {
    const Write& write = writes_[index_of(line)];
    return write.line == line ? std::max(ready, write.gone) : ready;
  }

  void host_prefetch(LineAddress line) const { host_prefetch_line(&writes_[index_of(line)]); }

 private:
  struct Write {
    LineAddress line{};
    Picoseconds gone;
  };

  static constexpr int kWrites = 256;
  static int index_of(LineAddress line) { return hash_below(line_number(line), kWrites); }

  std::array<Write, kWrites> writes_{};
};

}  // namespace warpsim::memory
