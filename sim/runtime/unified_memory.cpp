#include "runtime/unified_memory.hpp"

#include <algorithm>
#include <vector>

namespace warpsim {
namespace {

/// The last entry of a map by address that starts at or before `address`; null if there is none.
template <class Map>
const Map::value_type* entry_before(const Map& map, DeviceAddress address) {
  const auto after = map.upper_bound(address);
  return after == map.begin() ? nullptr : &*std::prev(after);
}

/// Gives `move` each run of the row that lies together in memory, with its part of `bytes`, until one fails.
template <class Move>
bool move_row(const Box& box, std::uint64_t row, std::span<std::byte> bytes, const Move& move) {
  if (!box.image) return move(box.row(row), bytes);
  for (std::uint64_t done = 0, run = 0; done < bytes.size(); done += run) {
    const auto [x, y, z] = box.image->place_of(box.row(row) + done);
    run = std::min({TiledImage::kRunBytes - x % TiledImage::kRunBytes, box.image->row_bytes - x, bytes.size() - done});
    if (!move(box.image->at(x, y, z), bytes.subspan(done, run))) return false;
  }
  return true;
}

}  // namespace

UnifiedMemory::UnifiedMemory(Bytes capacity, int gpus, const AddressSource& addresses, PagePlacement& placement)
    : addresses_(std::make_shared<AddressSource>(addresses)), placement_(placement) {
  for (int gpu = 0; gpu < gpus; ++gpu) gpus_.emplace_back(capacity, addresses_);
}

DeviceAddress UnifiedMemory::allocate(const Allocation& allocation) {
  const bool is_device = allocation.kind == MemoryKind::Device;
  if (is_device) of_gpu(allocation.gpu).take_room(allocation.name, allocation.size);
  const DeviceAddress address = (is_device ? *addresses_ : unreachable_addresses_).take(as_size(allocation.size));
  buffers_.emplace(address, Entry{{allocation, address}, is_device});
  if (is_device) grant(address, allocation.gpu);
  return address;
}

void UnifiedMemory::place(const Allocation& allocation, DeviceAddress address) {
  buffers_.emplace(address, Entry{{allocation, address}});
}

void UnifiedMemory::share(DeviceAddress buffer, int file, std::uint64_t offset) {
  stretch_at(buffer, Bytes(1)).pages->share(file, offset);
}

void UnifiedMemory::register_host(DeviceAddress address, std::uint64_t size) {
  registered_.try_emplace(address, *host_, address, size);
}

const std::shared_ptr<exec::Allocation>& UnifiedMemory::pages_of(DeviceAddress buffer) const {
  return registered_.contains(buffer) ? registered_.at(buffer).pages() : buffers_.at(buffer).buffer.pages();
}

void UnifiedMemory::grant(DeviceAddress buffer, int gpu, bool reaches) {
  const std::shared_ptr<exec::Allocation>& pages = pages_of(buffer);
  reaches ? of_gpu(gpu).map(pages) : of_gpu(gpu).unmap(*pages);
  const auto [kind, owner] = place_of(buffer);
  if (kind == MemoryKind::Device && owner == gpu) return;
  has_been_shared_by_gpus_ |= reaches && gpus_.size() > 1;
  // Registered ranges may share a page.
  const AddressRange range{buffer,
                           as_bytes(registered_.contains(buffer) ? registered_.at(buffer).size() : pages->size())};
  reaches ? placement_.map(gpu, range, kind, owner) : placement_.unmap(gpu, range);
}

void UnifiedMemory::lend_variable(DeviceAddress variable, int gpu, bool reaches) {
  exec::Allocation* const pages = stretch_at(variable, Bytes(1)).pages;
  has_been_shared_by_gpus_ |= reaches;
  // Its module owns it.
  reaches ? of_gpu(gpu).map({std::shared_ptr<void>(), pages}) : of_gpu(gpu).unmap(*pages);
}

void UnifiedMemory::free(DeviceAddress buffer) {
  for (int gpu = 0; gpu < std::ssize(gpus_); ++gpu) {
    if (of_gpu(gpu).near(buffer) != nullptr) grant(buffer, gpu, false);
  }
  if (registered_.erase(buffer) > 0) return;
  const Entry& entry = buffers_.at(buffer);
  if (entry.takes_room) of_gpu(entry.buffer.allocation().gpu).give_room(entry.buffer.allocation().size);
  buffers_.erase(buffer);
}

MemoryPlace UnifiedMemory::place_of(DeviceAddress address) const {
  const Stretch stretch = stretch_at(address, Bytes(1));
  if (stretch.buffer != nullptr) return {stretch.buffer->allocation().kind, stretch.buffer->allocation().gpu};
  for (int gpu = 0; stretch.pages != nullptr && gpu < std::ssize(gpus_); ++gpu) {
    if (gpus_[gpu].near(address) == stretch.pages) return {MemoryKind::Device, gpu};
  }
  const auto* range = entry_before(registered_, address);
  const bool is_registered = range != nullptr && address - range->first < range->second.size();
  return {is_registered ? MemoryKind::PinnedHost : MemoryKind::PageableHost};
}

UnifiedMemory::Stretch UnifiedMemory::stretch_at(DeviceAddress address, Bytes size) const {
  const auto within = [&](const SimulatedBuffer* buffer, exec::Allocation* pages) -> std::optional<Stretch> {
    if (pages == nullptr || address - pages->address() >= pages->size()) return std::nullopt;
    const Bytes offset = as_bytes(address - pages->address());
    return Stretch{buffer, pages, offset, std::min(size, as_bytes(pages->size()) - offset)};
  };
  if (const auto* entry = entry_before(buffers_, address)) {
    if (const auto found = within(&entry->second.buffer, entry->second.buffer.pages().get())) return *found;
  }
  for (const DeviceMemory& gpu : gpus_) {
    if (!addresses_->has_given(address)) break;
    if (const auto found = within(nullptr, gpu.near(address))) return *found;
  }
  return {.size = size};
}

SimulatedBuffer& UnifiedMemory::changed(const Stretch& stretch) { return buffers_.at(stretch.pages->address()).buffer; }

bool UnifiedMemory::read(DeviceAddress from, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const Stretch stretch = stretch_at(from, size_of(bytes));
    const std::span part = bytes.first(as_size(stretch.size));
    if (stretch.buffer != nullptr) {
      stretch.buffer->read(stretch.offset, part);
    } else if (stretch.pages != nullptr) {
      stretch.pages->read(as_size(stretch.offset), part);
    } else if (host_ == nullptr || !host_->read(from, part)) {
      return false;
    }
    from += part.size();
    bytes = bytes.subspan(part.size());
  }
  return true;
}

bool UnifiedMemory::write(DeviceAddress to, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Stretch stretch = stretch_at(to, size_of(bytes));
    const std::span part = bytes.first(as_size(stretch.size));
    if (stretch.pages != nullptr) {
      stretch.pages->write(as_size(stretch.offset), part);
    } else if (host_ == nullptr || !host_->write(to, part)) {
      return false;
    }
    to += part.size();
    bytes = bytes.subspan(part.size());
  }
  return true;
}

void UnifiedMemory::carry_out(const Transfer& transfer) {
  const Box& to = transfer.to;
  const Box* const from = std::get_if<Box>(&transfer.source);
  if (to.image || (from != nullptr && from->image)) return carry_out_with_tiles(transfer);
  const bool is_one_row = to.is_contiguous() && (from == nullptr || from->is_contiguous());
  const std::uint64_t width = is_one_row ? to.size() : to.extent.width;
  for (std::uint64_t row = 0; row < (is_one_row ? 1 : to.rows()); ++row) {
    if (from != nullptr) {
      copy_row(to.row(row), from->row(row), as_bytes(width));
    } else if (const auto* staged = std::get_if<Transfer::Staged>(&transfer.source)) {
      write(to.row(row), std::span(staged->bytes).subspan(row * width, width));
    } else {
      fill_row(to.row(row), as_bytes(width), std::get<Transfer::Pattern>(transfer.source).bytes);
    }
  }
}

void UnifiedMemory::carry_out_with_tiles(const Transfer& transfer) {
  const Box& to = transfer.to;
  const Box* const from = std::get_if<Box>(&transfer.source);
  std::vector<std::byte> bytes(to.extent.width);
  const auto load = [this](DeviceAddress address, std::span<std::byte> run) { return read(address, run); };
  const auto store = [this](DeviceAddress address, std::span<std::byte> run) { return write(address, run); };
  for (std::uint64_t row = 0; row < to.rows(); ++row) {
    if (from == nullptr) {
      const std::span staged(std::get<Transfer::Staged>(transfer.source).bytes);
      std::ranges::copy(staged.subspan(row * bytes.size(), bytes.size()), bytes.begin());
    }
    if ((from != nullptr && !move_row(*from, row, bytes, load)) || !move_row(to, row, bytes, store)) {
      has_failed_ = true;
      return;
    }
  }
}

void UnifiedMemory::copy_row(DeviceAddress to, DeviceAddress from, Bytes size) {
  std::vector<std::byte> piece;
  while (size > Bytes(0)) {
    const Stretch source = stretch_at(from, size);
    const Stretch target = stretch_at(to, source.size);
    Bytes moved = target.size;
    if (source.buffer != nullptr && target.buffer != nullptr) {
      changed(target).copy_from(*source.buffer, source.offset, target.offset, moved);
    } else {
      moved = std::min(moved, kMovedAtOnce);
      piece.resize(as_size(moved));
      if (!read(from, piece) || !write(to, piece)) {
        has_failed_ = true;
        return;
      }
    }
    to += as_size(moved);
    from += as_size(moved);
    size -= moved;
  }
}

void UnifiedMemory::fill_row(DeviceAddress to, Bytes size, const std::vector<std::byte>& pattern) {
  const bool is_zero = std::ranges::count(pattern, std::byte{0}) == std::ssize(pattern);
  const SharedBytes repeated = repeated_bytes(pattern);
  while (size > Bytes(0)) {
    const Stretch target = stretch_at(to, size);
    const Bytes filled = target.buffer != nullptr ? target.size : std::min(target.size, kMovedAtOnce);
    if (target.buffer != nullptr) {
      changed(target).fill(target.offset, filled, is_zero ? nullptr : repeated);
    } else {
      write(to, read_bytes(*repeated, Bytes(0), filled));
    }
    to += as_size(filled);
    size -= filled;
  }
}

Contents UnifiedMemory::snapshot(DeviceAddress from, Bytes size) const {
  const Stretch stretch = stretch_at(from, size);
  return stretch.buffer->snapshot(stretch.offset, size);
}

void UnifiedMemory::overwrite(DeviceAddress to, const Contents& with) {
  const Stretch stretch = stretch_at(to, with.size());
  changed(stretch).overwrite(stretch.offset, with);
}

void UnifiedMemory::exchange_registered() {
  for (auto& [address, range] : registered_) range.exchange();
}

}  // namespace warpsim
