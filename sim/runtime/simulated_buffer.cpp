#include "runtime/simulated_buffer.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "exec/memory/allocation.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

/// A description of fewer bytes would take more room than they do.
constexpr Bytes kSmallestDescribed{256};

/// Writes `size` bytes at `offset`, which `read(done, bytes)` supplies piece by piece.
template <class Read>
void write_in_pieces(exec::Allocation& pages, Bytes offset, Bytes size, const Read& read) {
  std::vector<std::byte> piece;
  for (Bytes done; done < size; done += kMovedAtOnce) {
    piece.resize(as_size(std::min(kMovedAtOnce, size - done)));
    read(done, std::span(piece));
    pages.write(as_size(offset + done), piece);
  }
}

}  // namespace

SimulatedBuffer::SimulatedBuffer(const Allocation& allocation, DeviceAddress address)
    : allocation_(allocation),
      untouched_(std::make_shared<Contents>(allocation.size, allocation.initial)),
      pages_(std::make_shared<exec::Allocation>(allocation.name, address, as_size(allocation.size),
                                                [contents = untouched_](Bytes offset, std::span<std::byte> bytes) {
                                                  // Zeros that are only read take no memory, unless they are written
                                                  // here.
                                                  if (!contents->has_only_zeros(offset, size_of(bytes)))
                                                    contents->read(offset, bytes);
                                                })) {}

void SimulatedBuffer::read(Bytes offset, std::span<std::byte> bytes) const {
  Bytes done;
  const auto read_untouched = [&](Bytes end) {
    untouched_->read(offset + done, bytes.subspan(as_size(done), as_size(end - done)));
  };
  for (const auto& [start, length] : pages_->resident_ranges(as_size(offset), bytes.size())) {
    read_untouched(start);
    pages_->read(as_size(offset + start), bytes.subspan(as_size(start), as_size(length)));
    done = start + length;
  }
  read_untouched(size_of(bytes));
}

Contents SimulatedBuffer::snapshot(Bytes offset, Bytes size) const {
  Contents contents = untouched_->slice(offset, size);
  for (const auto& [start, length] : pages_->resident_ranges(as_size(offset), as_size(size))) {
    std::vector<std::byte> bytes(as_size(length));
    pages_->read(as_size(offset + start), bytes);
    contents.overwrite(start, Contents(length, stored_bytes(std::move(bytes))));
  }
  return contents;
}

void SimulatedBuffer::overwrite(Bytes offset, const Contents& with) {
  const auto write = [&](Bytes start, Bytes length) {
    write_in_pieces(*pages_, offset + start, length,
                    [&](Bytes done, std::span<std::byte> bytes) { with.read(start + done, bytes); });
  };
  if (with.size() < kSmallestDescribed) return write(Bytes(0), with.size());
  untouched_->overwrite(offset, with);
  for (const auto& [start, length] : pages_->resident_ranges(as_size(offset), as_size(with.size()))) {
    write(start, length);
  }
}

void SimulatedBuffer::copy_from(const SimulatedBuffer& source, Bytes from, Bytes to, Bytes size) {
  Bytes copied;
  const auto pass_description = [&](Bytes end) {
    overwrite(to + copied, source.untouched_->slice(from + copied, end - copied));
  };
  for (const auto& range : source.pages_->resident_ranges(as_size(from), as_size(size))) {
    pass_description(range.first);
    write_in_pieces(*pages_, to + range.first, range.second, [&](Bytes done, std::span<std::byte> bytes) {
      source.pages_->read(as_size(from + range.first + done), bytes);
    });
    copied = range.first + range.second;
  }
  pass_description(size);
}

void SimulatedBuffer::fill(Bytes offset, Bytes size, const SharedBytes& pattern) {
  constexpr std::uint64_t kPage = exec::Allocation::kPageBytes;
  if (pattern || !pages_->is_shared() || size < kMovedAtOnce) return overwrite(offset, Contents(size, pattern));
  // A file's pages are all resident, but a hole in it takes no memory.
  const Bytes first(static_cast<std::int64_t>(round_up<std::uint64_t>(as_size(offset), kPage)));
  const Bytes end(static_cast<std::int64_t>(as_size(offset + size) / kPage * kPage));
  pages_->drop_pages(as_size(first) / kPage, as_size(end) / kPage);
  overwrite(offset, Contents(first - offset, nullptr));
  overwrite(end, Contents(offset + size - end, nullptr));
}

}  // namespace warpsim
