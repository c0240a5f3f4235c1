#include "exec/memory/allocation.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>
#include <thread>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/content_digest.hpp"

namespace warpsim::exec {
namespace {

/// Huge pages save the host most of its page faults, but would fill a larger buffer that is touched only here and
/// there.
constexpr std::size_t kLargestWithHugePages = 128 << 20;

constexpr std::uint64_t kPagesInHugePage = 512;
constexpr std::uint64_t kHugePagesAhead = 4;

/// Zeros that take no memory until they are written.
std::byte* map_zeros(std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  if (size <= kLargestWithHugePages) madvise(mapped, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(mapped);
}

/// What follows a stretch that has been touched throughout will most likely be too.
void use_huge_pages_if_streamed(const Allocation& buffer, std::uint64_t page, std::byte* place) {
  if (buffer.size() <= kLargestWithHugePages || buffer.is_shared() || page < 2 * kPagesInHugePage) return;
  for (std::uint64_t earlier = page - 2 * kPagesInHugePage; earlier < page - kPagesInHugePage; ++earlier) {
    if (!buffer.is_resident(earlier)) return;
  }
  const std::uint64_t pages =
      std::min(kHugePagesAhead * kPagesInHugePage, buffer.size() / Allocation::kPageBytes - page);
  madvise(place, pages * Allocation::kPageBytes, MADV_HUGEPAGE);
}

}  // namespace

Allocation::Allocation(std::string name, DeviceAddress address, std::uint64_t size, BufferInitialiser initialiser)
    : address_(address),
      size_(size),
      resident_(size / kPageBytes + 1),
      host_(map_zeros(resident_.size() * kPageBytes)),
      name_(std::move(name)),
      initialiser_(std::move(initialiser)) {}

Allocation::~Allocation() {
  munmap(host_, resident_.size() * kPageBytes);
  if (watch_) watch_->forget(*this);
  std::free(digests_);
}

void Allocation::initialise(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (!initialiser_ || offset >= size_) return;
  initialiser_(as_bytes(offset), bytes.first(std::min(bytes.size(), size_ - offset)));
}

std::uint64_t Allocation::next_page(bool resident, std::uint64_t page, std::uint64_t end) const {
  const std::string_view states(reinterpret_cast<const char*>(resident_.data()), end);
  return std::min<std::uint64_t>(resident ? states.find_first_not_of('\0', page) : states.find('\0', page), end);
}

std::vector<std::pair<Bytes, Bytes>> Allocation::resident_ranges(std::uint64_t offset, std::uint64_t size) const {
  const std::uint64_t end = offset + size;
  const std::uint64_t end_page = size == 0 ? offset / kPageBytes : ceil_div(end, kPageBytes);
  const auto offset_of = [&](std::uint64_t page) {
    return as_bytes(std::clamp(page * kPageBytes, offset, end) - offset);
  };
  std::vector<std::pair<Bytes, Bytes>> ranges;
  for (std::uint64_t first = next_page(true, offset / kPageBytes, end_page); first < end_page;) {
    const std::uint64_t after = next_page(false, first, end_page);
    ranges.emplace_back(offset_of(first), offset_of(after) - offset_of(first));
    first = next_page(true, after, end_page);
  }
  return ranges;
}

void Allocation::promote(std::uint64_t page, std::uint8_t wanted) {
  const std::atomic_ref state = state_of(page);
  std::uint8_t seen = state;
  for (; seen == kChanging || seen >= wanted || !state.compare_exchange_weak(seen, seen == kRead ? wanted : kChanging);
       seen = state) {
    if (seen >= wanted) return;
    std::this_thread::yield();
  }
  if (seen == kRead) return;
  try {
    if (seen == kAbsent) initialise(page * kPageBytes, {host_ + page * kPageBytes, kPageBytes});
    if (seen == kAbsent && page % kPagesInHugePage == 0)
      use_huge_pages_if_streamed(*this, page, host_ + page * kPageBytes);
    if (watch_) watch_->note({this, page, watch_->keeps_digests() ? digest_of_resident(page) : 0});
  } catch (...) {
    state = seen;
    throw;
  }
  state = watch_ ? wanted : kWritten;
}

void Allocation::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::uint64_t within = offset % kPageBytes;
    const std::size_t count = std::min(bytes.size(), kPageBytes - within);
    if (is_resident(offset / kPageBytes)) {
      std::memcpy(bytes.data(), host_ + offset, count);
    } else {
      std::array<std::byte, kPageBytes> page{};
      initialise(offset - within, page);
      std::memcpy(bytes.data(), &page[within], count);
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void Allocation::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kPageBytes - offset % kPageBytes);
    if (count == kPageBytes && !is_resident(offset / kPageBytes)) resident_[offset / kPageBytes] = kUnmarked;
    std::memcpy(touch_to_write(offset), bytes.data(), count);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void Allocation::drop_pages(std::uint64_t first, std::uint64_t end) {
  madvise(host_ + first * kPageBytes, (end - first) * kPageBytes, is_shared_ ? MADV_REMOVE : MADV_DONTNEED);
  if (is_shared_) return;
  std::ranges::fill(std::span(resident_).subspan(first, end - first), kAbsent);
  if (watch_) std::fill(digests_ + first, digests_ + end, 0);
}

void Allocation::share(int file, std::uint64_t offset) {
  if (mmap(host_, resident_.size() * kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    throw std::bad_alloc();
  }
  std::ranges::replace(resident_, kAbsent, kUnmarked);
  is_shared_ = true;
}

void Allocation::watch_with(std::shared_ptr<PageWatch> watch) {
  if (watch_) return;
  // Most of a large buffer's are never needed, and calloc leaves those without memory.
  digests_ = static_cast<PageDigest*>(std::calloc(resident_.size(), sizeof(PageDigest)));
  if (digests_ == nullptr) throw std::bad_alloc();
  std::ranges::replace(resident_, kWritten, kUnmarked);
  watch_ = std::move(watch);
}

bool Allocation::clear_marks(std::uint64_t page) {
  const bool is_written = resident_[page] == kWritten;
  if (is_written) digests_[page] = 0;
  resident_[page] = std::min(resident_[page], kUnmarked);
  return is_written;
}

PageDigest Allocation::digest_of_resident(std::uint64_t page) {
  if (is_shared_) return 0;
  if (digests_[page] == 0) digests_[page] = short_digest({host_ + page * kPageBytes, kPageBytes}) | 1;
  return digests_[page];
}

PageDigest Allocation::digest_of(std::uint64_t page) { return is_resident(page) ? digest_of_resident(page) : 0; }

bool Allocation::has_digests(std::uint64_t first_page, std::span<const PageDigest> expected) {
  if (is_shared_ || first_page + expected.size() > resident_.size()) return false;
  if (std::memcmp(digests_ + first_page, expected.data(), expected.size_bytes()) == 0) return true;
  return std::ranges::all_of(expected, [&](PageDigest digest) { return digest_of(first_page++) == digest; });
}

}  // namespace warpsim::exec
