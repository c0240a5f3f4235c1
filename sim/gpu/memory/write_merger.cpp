#include "gpu/memory/write_merger.hpp"

#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim::memory {
namespace {

constexpr std::uint32_t kWholeSector = ~std::uint32_t{0};

std::uint32_t bytes_written(const Packet& write, int sector, Pool<ByteMask>& masks) {
  if ((write.partial_sectors & bit(sector)) != 0) return masks[write.written_bytes][sector];
  return (write.sectors & bit(sector)) != 0 ? kWholeSector : 0;
}

}  // namespace

const WriteMerger::Entry* WriteMerger::find(const Packet& write) const {
  const Entry* latest = nullptr;
  for (const Entry& entry : recent_) {
    if (entry.line != write.line || entry.launch_slot != write.launch_slot) continue;
    if (latest == nullptr || entry.closes > latest->closes) latest = &entry;
  }
  return latest;
}

void WriteMerger::remember(Packet& write, Picoseconds link_free) {
  if (recent_.empty()) return;
  recent_[oldest_] = {write.line, link_free, write.time, &write, write.launch_slot};
  if (++oldest_ == recent_.size()) oldest_ = 0;
  holds_any_ = true;
}

void WriteMerger::end_holds() {
  if (!std::exchange(holds_any_, false)) return;
  for (Entry& entry : recent_) entry.closes = entry.link_free;
}

void merge_written_bytes(Packet& into, const Packet& write, Pool<ByteMask>& masks) {
  ByteMask bytes{};
  SectorMask partial = 0;
  for (int sector = 0; sector < kSectorsPerLine; ++sector) {
    bytes[sector] = bytes_written(into, sector, masks) | bytes_written(write, sector, masks);
    if (bytes[sector] != 0 && bytes[sector] != kWholeSector) partial |= bit(sector);
  }
  if (into.partial_sectors != 0) masks.remove(into.written_bytes);
  if (partial != 0) into.written_bytes = masks.add(bytes);
  into.sectors |= write.sectors;
  into.partial_sectors = partial;
}

}  // namespace warpsim::memory
