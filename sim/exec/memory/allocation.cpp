#include "exec/memory/allocation.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <thread>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

/// Huge pages save the host most of its page faults, but would fill a larger buffer that is touched only here and
/// there.
constexpr std::size_t kLargestWithHugePages = 128 << 20;

/// Zeros that take no memory until they are written.
std::byte* map_zeros(std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  if (size <= kLargestWithHugePages) madvise(mapped, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(mapped);
}

}  // namespace

Allocation::Allocation(std::string name, DeviceAddress address, std::uint64_t size, BufferInitialiser initialiser)
    : address_(address),
      size_(size),
      resident_(size / kPageBytes + 1),
      host_(map_zeros(resident_.size() * kPageBytes)),
      name_(std::move(name)),
      initialiser_(std::move(initialiser)) {}

Allocation::~Allocation() { munmap(host_, resident_.size() * kPageBytes); }

void Allocation::initialise(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (!initialiser_ || offset >= size_) return;
  initialiser_(as_bytes(offset), bytes.first(std::min(bytes.size(), size_ - offset)));
}

std::uint64_t Allocation::next_page(bool resident, std::uint64_t page, std::uint64_t end) const {
  // Gigabytes are millions of pages, which memchr passes many at a time.
  const void* found = std::memchr(resident_.data() + page, resident ? kResident : kAbsent, end - page);
  return found == nullptr ? end
                          : static_cast<std::uint64_t>(static_cast<const std::uint8_t*>(found) - resident_.data());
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

void Allocation::make_resident(std::uint64_t page) {
  const std::atomic_ref state = state_of(page);
  for (std::uint8_t seen = kAbsent; !state.compare_exchange_weak(seen, kBeingFilled); seen = kAbsent) {
    if (seen == kResident) return;
    std::this_thread::yield();
  }
  try {
    initialise(page * kPageBytes, {host_ + page * kPageBytes, kPageBytes});
  } catch (...) {
    state = kAbsent;
    throw;
  }
  state = kResident;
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
    if (count == kPageBytes) resident_[offset / kPageBytes] = kResident;
    std::memcpy(touch(offset), bytes.data(), count);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void Allocation::drop_pages(std::uint64_t first, std::uint64_t end) {
  madvise(host_ + first * kPageBytes, (end - first) * kPageBytes, is_shared_ ? MADV_REMOVE : MADV_DONTNEED);
  if (!is_shared_) std::ranges::fill(std::span(resident_).subspan(first, end - first), kAbsent);
}

void Allocation::share(int file, std::uint64_t offset) {
  if (mmap(host_, resident_.size() * kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    throw std::bad_alloc();
  }
  std::ranges::fill(resident_, kResident);
  is_shared_ = true;
}

}  // namespace warpsim::exec
