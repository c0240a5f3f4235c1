#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "exec/async_operation.hpp"

namespace warpsim::exec {

class Allocation;

/// Of a page's contents; never 0, which stands for none.
using PageDigest = std::uint64_t;

/// Lists the pages of global memory that are touched. A page costs something only at its first read and its first
/// write after each `take`.
class PageWatch {
 public:
  struct Touch {
    Allocation* buffer = nullptr;
    std::uint64_t page = 0;
    PageDigest before = 0;  ///< if digests are kept
    bool is_written = false;
  };

  /// Threads may call this at once.
  void note(const Touch& touch);
  void forget(const Allocation& buffer);
  /// In order of address. No kernel may be running on another thread.
  std::vector<Touch> take();

  void keep_digests(bool does) { keeps_digests_ = does; }
  [[nodiscard]] bool keeps_digests() const { return keeps_digests_; }

 private:
  std::mutex mutex_;
  std::vector<Touch> touches_;
  bool keeps_digests_ = false;
};

}  // namespace warpsim::exec
