#include "gpu/paging/page_migrator.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "engine/throughput.hpp"

namespace warpsim {
namespace {

/// Faults are raised for the host's small pages, and the driver keeps its books by blocks.
constexpr Bytes kFaultGranule = kibibytes(4);
constexpr std::size_t kPagesInBlock = 32;

std::uint64_t block_of(const Mapping& mapping, std::size_t index) {
  return mapping.page_range(index - index % kPagesInBlock).address;
}

/// The driver's prefetcher. A block is a binary tree of pages; a fault takes the largest subtree around it of which,
/// with the faulting page, more than half is present already. Returns its first page and the one after its last.
std::pair<std::size_t, std::size_t> prefetched_with(const Mapping& mapping, std::size_t index, Processor processor) {
  const auto is_present = [&](const ManagedPage& page) {
    return page.serves(processor, false) || &page == &mapping.pages[index];
  };
  for (std::size_t width = kPagesInBlock; width > 1; width /= 2) {
    const std::size_t first = index - index % width;
    const auto subtree = std::span(mapping.pages).subspan(first, std::min(width, mapping.pages.size() - first));
    if (2 * std::ranges::count_if(subtree, is_present) > std::ssize(subtree)) return {first, first + subtree.size()};
  }
  return {index, index + 1};
}

}  // namespace

/// What one turn of the driver has done.
struct PageMigrator::Work {
  std::vector<ManagedPage*> pages;
  std::set<std::uint64_t> mapped_blocks;
  std::set<std::uint64_t> unmapped_blocks;  ///< where pages were copied from
  Bytes mapped;
  Bytes collapsed;
  Crossings moved;
  std::int64_t faults = 0;
};

template <class Visit>
void PageMigrator::for_each_page(AddressRange range, Visit visit) {
  Mapping* const mapping = range.size > Bytes(0) ? table_.find(range) : nullptr;
  if (mapping == nullptr || mapping->pages.empty()) return;
  const std::size_t last = mapping->page_index(range.end() - 1);
  for (std::size_t index = mapping->page_index(range.address); index <= last; ++index) visit(*mapping, index);
}

void PageMigrator::free(std::uint64_t address) {
  const Mapping* const freed = table_.find({address, Bytes(1)});
  if (freed == nullptr) return;
  for_each_page(freed->range, [this](Mapping& mapping, std::size_t index) { set_holders(mapping, index, 0); });
  table_.remove(address);
}

void PageMigrator::advise(AddressRange range, Advice advice, Processor processor, bool holds) {
  for_each_page(range, [&](Mapping& mapping, std::size_t index) {
    ManagedPage& page = mapping.pages[index];
    if (advice == Advice::PreferredLocation) {
      page.preferred = holds ? only(processor) : 0;
    } else if (advice == Advice::AccessedBy) {
      page.accessed_by = holds ? page.accessed_by | only(processor) : page.accessed_by & ~only(processor);
    } else {
      page.read_mostly = holds;
      const Processors kept = (page.holders & page.preferred) != 0 ? page.preferred : only(one_of(page.holders));
      if (!holds) set_holders(mapping, index, page.holders & kept);
    }
  });
}

Picoseconds PageMigrator::next_batch(int gpu, Picoseconds now) {
  return std::max(now, busy_until_[gpu]) + config_.memory.managed.batch_time;
}

Migration PageMigrator::serve(int gpu, std::vector<PageFault> batch, Picoseconds now) {
  const auto granule_of = [](const PageFault& fault) {
    return std::pair(line_number(fault.line) / (kFaultGranule.count() / kLineBytes), fault.writes);
  };
  std::ranges::sort(batch, {}, granule_of);
  batch.erase(std::ranges::unique(batch, {}, granule_of).begin(), batch.end());
  Work work;
  work.faults = std::ssize(batch);
  for (const PageFault& one : batch) {
    if (!table_.translate(gpu, one.line, one.writes).faults) continue;
    for_each_page(range_of(one.line),
                  [&](Mapping& mapping, std::size_t index) { fault(mapping, index, gpu, one.writes, work); });
  }
  return conclude(work, gpu, now, config_.memory.managed.fault_time * work.faults + fault_service_time(work));
}

Migration PageMigrator::fetch_for_copy(int gpu, AddressRange range, bool writes, Picoseconds now) {
  Work work;
  for_each_page(range, [&](Mapping& mapping, std::size_t index) { bring(mapping, index, gpu, writes, work); });
  work.faults = std::ssize(work.mapped_blocks);
  return conclude(work, gpu, now, config_.memory.managed.batch_time * work.faults + fault_service_time(work));
}

// The driver maps one block while the copy engine moves another.
Migration PageMigrator::prefetch(AddressRange range, Processor to, Picoseconds now) {
  const ManagedMemoryConfig& costs = config_.memory.managed;
  Work work;
  for_each_page(range, [&](Mapping& mapping, std::size_t index) { bring(mapping, index, to, false, work); });
  const Picoseconds mapping_time = costs.block_time * std::ssize(work.mapped_blocks);
  return conclude(work, to, now, costs.batch_time + std::max(mapping_time, copy_time(work)));
}

Migration PageMigrator::touch_from_host(AddressRange range) {
  const ManagedMemoryConfig& costs = config_.memory.managed;
  Work work;
  for_each_page(range, [&](Mapping& mapping, std::size_t index) {
    const ManagedPage& page = mapping.pages[index];
    // What the first touch of a fresh page costs is the host's own affair, as it is for any memory.
    if (page.holders == 0) set_holders(mapping, index, only(std::nullopt));
    if (page.serves(std::nullopt, false)) return;
    ++work.faults;
    fault(mapping, index, std::nullopt, false, work);
  });
  for (const auto& [way, size] : work.moved) moved_[way] += size;
  const Picoseconds duration =
      costs.batch_time * work.faults + time_to_move(work.mapped, costs.map_rate.real()) + copy_time(work);
  return {duration, std::move(work.moved), work.faults};
}

void PageMigrator::fault(Mapping& mapping, std::size_t index, Processor processor, bool writes, Work& work) {
  // The host cannot reach a GPU's memory, so it always takes the page.
  const auto stays_away = [&](const ManagedPage& page) {
    return processor && !page.read_mostly && (page.preferred & ~only(processor)) != 0 &&
           (page.holders & ~page.preferred) == 0;
  };
  ManagedPage& faulted = mapping.pages[index];
  if (stays_away(faulted)) {
    bring(mapping, index, one_of(faulted.preferred), false, work);
    faulted.mapped_by |= only(processor);
    work.pages.push_back(&faulted);
    work.mapped_blocks.insert(block_of(mapping, index));
    work.mapped += mapping.page_range(index).size;
    return;
  }
  const auto [first, end] = prefetched_with(mapping, index, processor);
  for (std::size_t other = first; other < end; ++other) {
    if (!stays_away(mapping.pages[other])) bring(mapping, other, processor, writes && other == index, work);
  }
}

void PageMigrator::bring(Mapping& mapping, std::size_t index, Processor to, bool writes, Work& work) {
  ManagedPage& page = mapping.pages[index];
  if (page.serves(to, writes)) return;
  const Bytes size = mapping.page_range(index).size;
  if (page.serves(to, false)) {
    work.collapsed += size;
  } else {
    work.mapped += size;
    work.mapped_blocks.insert(block_of(mapping, index));
    if (page.holders != 0) {
      work.moved[{one_of(page.holders), to}] += size;
      work.unmapped_blocks.insert(block_of(mapping, index));
    }
  }
  work.pages.push_back(&page);
  set_holders(mapping, index, only(to) | (page.read_mostly && !writes ? page.holders : 0));
  if (to) evict(*to, work);
}

void PageMigrator::set_holders(Mapping& mapping, std::size_t index, Processors holders) {
  ManagedPage& page = mapping.pages[index];
  for (const int gpu : SetBits((page.holders ^ holders) >> 1)) {
    const auto change = (holders & only(gpu)) != 0 ? &Residents::add : &Residents::remove;
    (residents_[gpu].*change)(block_of(mapping, index), mapping.page_range(index).size);
  }
  if (page.holders != holders) page.mapped_by = 0;
  page.holders = holders;
}

/// The newest block stays whatever the room, so that a kernel always gets on.
void PageMigrator::evict(int gpu, Work& work) {
  const Residents& residents = residents_[gpu];
  while (residents.blocks() > 1 && residents.size() > room_(gpu)) {
    Mapping& mapping = *table_.find({residents.oldest(), Bytes(1)});
    const std::size_t first = mapping.page_index(residents.oldest());
    for (std::size_t index = first; index < std::min(first + kPagesInBlock, mapping.pages.size()); ++index) {
      const Processors holders = mapping.pages[index].holders;
      if (holders == only(gpu)) work.moved[{gpu, std::nullopt}] += mapping.page_range(index).size;
      set_holders(mapping, index, holders == only(gpu) ? only(std::nullopt) : holders & ~only(gpu));
    }
  }
}

Picoseconds PageMigrator::copy_time(const Work& work) const {
  const SystemConfig& system = config_.system;
  Picoseconds time;
  for (const auto& [way, size] : work.moved) {
    const auto& [from, to] = way;
    const double rate = data_rate(from && to && nvlink_joins(system, *from, *to) ? system.nvlink : system.pcie);
    time += time_to_move(size, to ? rate : std::min(rate, config_.memory.managed.to_host_rate.real()));
  }
  return time;
}

Picoseconds PageMigrator::fault_service_time(const Work& work) const {
  const ManagedMemoryConfig& costs = config_.memory.managed;
  return costs.block_time * (std::ssize(work.mapped_blocks) + std::ssize(work.unmapped_blocks)) +
         costs.collapse_time * (work.collapsed / kFaultGranule) + time_to_move(work.mapped, costs.map_rate.real()) +
         copy_time(work);
}

Migration PageMigrator::conclude(Work& work, Processor processor, Picoseconds now, Picoseconds duration) {
  if (work.pages.empty()) return {{}, {}, work.faults};
  Picoseconds& end = busy_until_[processor];
  end = std::max(end, now) + duration;
  for (ManagedPage* page : work.pages) page->ready = end;
  for (const auto& [way, size] : work.moved) moved_[way] += size;
  return {end - now, std::move(work.moved), work.faults};
}

}  // namespace warpsim
