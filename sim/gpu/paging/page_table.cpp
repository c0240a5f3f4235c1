#include "gpu/paging/page_table.hpp"

#include <algorithm>

namespace warpsim {
namespace {

constexpr auto kManagedPageBytes = static_cast<std::uint64_t>(ManagedPage::kSize.count());

auto* mapping_over(auto& mappings, AddressRange range) {
  const auto after = mappings.lower_bound(range.end());
  const bool overlaps = after != mappings.begin() && std::prev(after)->second.range.end() > range.address;
  return overlaps ? &std::prev(after)->second : nullptr;
}

}  // namespace

std::size_t Mapping::page_index(std::uint64_t address) const {
  return (std::clamp(address, range.address, range.end() - 1) - range.address) / kManagedPageBytes;
}

AddressRange Mapping::page_range(std::size_t index) const {
  const Bytes before = ManagedPage::kSize * static_cast<std::int64_t>(index);
  return {range.address + index * kManagedPageBytes, std::min(ManagedPage::kSize, range.size - before)};
}

void PageTable::add(AddressRange range, Processor owner) {
  mappings_.try_emplace(range.address, Mapping{range, owner});
}

void PageTable::add_managed(AddressRange range) {
  const auto [entry, is_new] = mappings_.try_emplace(range.address, Mapping{range});
  if (is_new) entry->second.pages.resize(ceil_div(range.end() - range.address, kManagedPageBytes));
}

bool PageTable::has_managed_memory() const {
  return std::ranges::any_of(mappings_, [](const auto& entry) { return !entry.second.pages.empty(); });
}

const Mapping* PageTable::find(AddressRange range) const { return mapping_over(mappings_, range); }
Mapping* PageTable::find(AddressRange range) { return mapping_over(mappings_, range); }

Translation PageTable::translate(int gpu, LineAddress line, bool writes) const {
  const Mapping* const mapping = find(range_of(line));
  if (mapping == nullptr) return {gpu};
  if (mapping->pages.empty()) return {mapping->owner};
  const ManagedPage& page = mapping->pages[mapping->page_index(range_of(line).address)];
  if (page.serves(gpu, writes)) return {gpu, page.ready};
  const bool is_mapped =
      page.holders != 0 && !page.read_mostly && ((page.mapped_by | page.accessed_by) & only(gpu)) != 0;
  return {one_of(page.holders), page.ready, !is_mapped};
}

}  // namespace warpsim
