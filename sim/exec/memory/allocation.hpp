#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "exec/device_memory.hpp"
#include "exec/memory/page_watch.hpp"

namespace warpsim::exec {

/// One buffer in global memory. Its bytes are contiguous on the host, which backs only the pages that are touched.
class Allocation {
 public:
  static constexpr std::uint64_t kPageBytes = 4096;

  Allocation(std::string name, DeviceAddress address, std::uint64_t size, BufferInitialiser initialiser);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] DeviceAddress address() const { return address_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// With a file, which another process may write at any time.
  [[nodiscard]] bool is_shared() const { return is_shared_; }
  [[nodiscard]] bool is_resident(std::uint64_t page) const { return has_reached(page, kUnmarked); }
  /// The runs of touched pages within a range, as (offset from the range's start, size).
  [[nodiscard]] std::vector<std::pair<Bytes, Bytes>> resident_ranges(std::uint64_t offset, std::uint64_t size) const;

  /// The byte at `offset`, valid to the end of its page. Threads may call these at once.
  std::byte* touch(std::uint64_t offset) { return reach(offset, kRead); }
  std::byte* touch_to_write(std::uint64_t offset) { return reach(offset, kWritten); }
  /// They need not be resident, and must not be read.
  [[nodiscard]] std::span<const std::byte> bytes_to_prefetch(std::uint64_t offset, std::uint64_t size) const {
    if (offset >= size_) return {};
    return {host_ + offset, std::min(size, size_ - offset)};
  }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes);
  /// Whole pages go back to the initialiser, or to zeros if they are a file's, and take no memory.
  void drop_pages(std::uint64_t first, std::uint64_t end);
  /// From now on its bytes are those of an open file from `offset` on, which another process may map too. The file
  /// reaches at least a page further.
  void share(int file, std::uint64_t offset);

  /// From now on its touches are noted there.
  void watch_with(std::shared_ptr<PageWatch> watch);
  /// For the watch. Returns whether the page was written.
  bool clear_marks(std::uint64_t page);
  /// These two are for a buffer that is watched, and whose marks have been cleared. An absent or shared page has none.
  PageDigest digest_of(std::uint64_t page);
  bool has_digests(std::uint64_t first_page, std::span<const PageDigest> expected);

 private:
  // The states of a page. With no watch, a resident one counts as written.
  static constexpr std::uint8_t kAbsent = 0;
  static constexpr std::uint8_t kChanging = 1;
  static constexpr std::uint8_t kUnmarked = 2;
  static constexpr std::uint8_t kRead = 3;
  static constexpr std::uint8_t kWritten = 4;

  [[nodiscard]] bool has_reached(std::uint64_t page, std::uint8_t state) const {
    return state_of(page).load(std::memory_order_acquire) >= state;
  }
  std::byte* reach(std::uint64_t offset, std::uint8_t state) {
    if (!has_reached(offset / kPageBytes, state)) promote(offset / kPageBytes, state);
    return host_ + offset;
  }
  [[nodiscard]] std::atomic_ref<std::uint8_t> state_of(std::uint64_t page) const {
    return std::atomic_ref(resident_[page]);
  }
  /// The first page from `page` up to `end` that is resident, or is not; `end` if there is none.
  [[nodiscard]] std::uint64_t next_page(bool resident, std::uint64_t page, std::uint64_t end) const;
  void promote(std::uint64_t page, std::uint8_t wanted);
  PageDigest digest_of_resident(std::uint64_t page);
  /// `bytes` hold zeros. They start on a page, and may pass the end of the buffer.
  void initialise(std::uint64_t offset, std::span<std::byte> bytes) const;

  DeviceAddress address_;
  std::uint64_t size_;
  mutable std::vector<std::uint8_t> resident_;  ///< a state for each page
  std::byte* host_;
  std::string name_;
  BufferInitialiser initialiser_;
  bool is_shared_ = false;
  std::shared_ptr<PageWatch> watch_;
  PageDigest* digests_ = nullptr;  ///< by page, as far as they are known
};

}  // namespace warpsim::exec
