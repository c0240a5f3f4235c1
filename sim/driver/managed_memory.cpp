#include "driver/managed_memory.hpp"

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim::driver {

AddressRange ManagedMemory::checked(Address address, std::uint64_t size) {
  const Region* const region = regions_.checked(address, size);
  require(size > 0 && region != nullptr && region->kind == RegionKind::Managed);
  return {address, as_bytes(size)};
}

std::vector<PageNotes*> ManagedMemory::notes_within(AddressRange range) {
  constexpr std::uint64_t kPage = 4096;
  const auto cut_at = [this](Address address) {
    return notes_.try_emplace(address, std::prev(notes_.upper_bound(address))->second).first;
  };
  const auto end = cut_at(round_up(range.end(), kPage));
  std::vector<PageNotes*> within;
  for (auto part = cut_at(range.address / kPage * kPage); part != end; ++part) within.push_back(&part->second);
  return within;
}

void ManagedMemory::advise(AddressRange range, Advice advice, Processor processor, bool holds) {
  collect_touches();
  for (PageNotes* notes : notes_within(range)) {
    if (advice == Advice::ReadMostly) {
      notes->is_read_mostly = holds;
    } else if (advice == Advice::PreferredLocation) {
      notes->preferred = holds ? std::optional<Processor>(std::in_place, processor) : std::nullopt;
    } else {
      holds ? void(notes->accessed_by.insert(processor)) : void(notes->accessed_by.erase(processor));
    }
  }
  placement_.advise(range, advice, processor, holds);
}

void ManagedMemory::note_prefetch(AddressRange range, Processor to) {
  for (PageNotes* notes : notes_within(range)) notes->last_prefetched_to.emplace(to);
}

PageNotes ManagedMemory::notes_on(AddressRange range) {
  const std::vector<PageNotes*> parts = notes_within(range);
  PageNotes common = *parts.front();
  for (const PageNotes* part : parts) {
    common.is_read_mostly = common.is_read_mostly && part->is_read_mostly;
    if (part->preferred != common.preferred) common.preferred.reset();
    if (part->last_prefetched_to != common.last_prefetched_to) common.last_prefetched_to.reset();
    std::erase_if(common.accessed_by, [part](Processor one) { return !part->accessed_by.contains(one); });
  }
  return common;
}

void ManagedMemory::add(AddressRange allocation) { absent_[allocation.address] = {allocation}; }

void ManagedMemory::forget(AddressRange range) {
  absent_.erase(range.address);
  notes_.erase(notes_.lower_bound(range.address), notes_.lower_bound(range.end()));
}

void ManagedMemory::collect_touches() {
  std::vector<AddressRange> watched;
  for (const auto& [allocation, runs] : absent_) watched.insert(watched.end(), runs.begin(), runs.end());
  for (const AddressRange& touched : host_.touched_pages(watched)) time_.spend(placement_.touch_from_host(touched));
  for (auto& [allocation, runs] : absent_) {
    const std::vector<AddressRange> earlier =
        std::exchange(runs, placement_.absent_from_host(regions_.find(allocation)->range()));
    for (const AddressRange& run : runs) {
      const auto next = std::ranges::upper_bound(earlier, run.address, {}, &AddressRange::address);
      if (next == earlier.begin() || std::prev(next)->end() < run.end()) host_.forget_touches(run);
    }
  }
}

}  // namespace warpsim::driver
