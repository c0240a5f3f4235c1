#include "runtime/registered_memory.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim {

RegisteredMemory::RegisteredMemory(const HostMemory& host, DeviceAddress address, std::uint64_t size)
    : host_(host), size_(size) {
  const DeviceAddress first = address - address % sizeof(Page);
  pages_ = std::make_shared<exec::Allocation>(
      "registered memory", first, round_up<std::uint64_t>(address + size, sizeof(Page)) - first,
      [this](Bytes offset, std::span<std::byte> bytes) { fetch(offset, bytes); });
}

void RegisteredMemory::fetch(Bytes offset, std::span<std::byte> bytes) {
  // A program that has unmapped the range, or has ended, leaves zeros.
  std::ignore = host_.read(pages_->address() + offset.count(), bytes);
  const std::scoped_lock lock(mutex_);
  std::ranges::copy(bytes, as_fetched_[offset.count()].begin());
}

void RegisteredMemory::exchange() {
  for (const auto& [offset, fetched] : std::exchange(as_fetched_, {})) {
    const std::uint64_t page = offset / sizeof(Page);
    if (!pages_->is_resident(page)) continue;
    const std::span<const std::byte> now(pages_->touch(offset), sizeof(Page));
    // Changed words go whole, so that the program never sees a part of one.
    constexpr std::size_t kWord = 4;
    const auto differs = [&, before = std::span(fetched)](std::size_t at) {
      return !std::ranges::equal(now.subspan(at, kWord), before.subspan(at, kWord));
    };
    Page theirs{};
    bool has_theirs = false;
    for (std::size_t start = 0; start < sizeof(Page); start += kWord) {
      if (!differs(start)) continue;
      has_theirs = has_theirs || host_.read(pages_->address() + offset, theirs);
      std::size_t end = start;
      while (end < sizeof(Page) && differs(end)) end += kWord;
      for (std::size_t at = start; at < end; ++at) {
        if (now[at] != fetched[at]) theirs[at] = now[at];
      }
      std::ignore = host_.write(pages_->address() + offset + start, std::span(theirs).subspan(start, end - start));
      start = end;
    }
    pages_->drop_pages(page, page + 1);
  }
}

}  // namespace warpsim
