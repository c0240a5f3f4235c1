#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "exec/memory/allocation.hpp"
#include "runtime/host_memory.hpp"

namespace warpsim {

/// Lets kernels reach a range of a program's own memory. They work on copies of its pages, made on first touch; the
/// program's pages stay its own, so they may be on a stack, or hold other data too.
class RegisteredMemory {
 public:
  /// `host` must outlive this.
  RegisteredMemory(const HostMemory& host, DeviceAddress address, std::uint64_t size);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const std::shared_ptr<exec::Allocation>& pages() const { return pages_; }

  /// Gives the program the bytes that kernels have changed, and drops the copies. For between windows.
  void exchange();

 private:
  using Page = std::array<std::byte, exec::Allocation::kPageBytes>;

  void fetch(Bytes offset, std::span<std::byte> bytes);

  const HostMemory& host_;
  std::uint64_t size_;
  std::shared_ptr<exec::Allocation> pages_;
  std::mutex mutex_;
  std::map<std::uint64_t, Page> as_fetched_;  ///< by offset
};

}  // namespace warpsim
