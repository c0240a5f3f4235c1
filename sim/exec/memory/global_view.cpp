#include "exec/memory/global_view.hpp"
#include "support/host_prefetch.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace warpsim::exec {
namespace {

constexpr int kHalfLine = kLineBytes / 2;
constexpr std::size_t kFewestSlots = 64;
constexpr std::size_t kLinesFetchedAhead = 8;

/// Returns whether it changed memory.
bool update_and_compare(Update update, std::byte* place, LaneData& data) {
  // No access crosses a multiple of the widest.
  std::array<std::byte, sizeof data.value> before{};
  const std::byte* aligned = place - reinterpret_cast<std::uintptr_t>(place) % before.size();
  std::memcpy(before.data(), aligned, before.size());
  update(place, data);
  return std::memcmp(before.data(), aligned, before.size()) != 0;
}

}  // namespace

GlobalView::Line& GlobalView::find_or_add(std::byte* home) {
  if (!lines_.empty() && lines_.back().home == home) return lines_.back();
  if (4 * lines_.size() >= slots_.size()) {
    slots_.assign(std::max(kFewestSlots, 2 * slots_.size()), 0);
    for (std::uint32_t i = 0; i < lines_.size(); ++i) slots_[slot_of(lines_[i].home)] = i + 1;
  }
  std::uint32_t& entry = slots_[slot_of(home)];
  if (entry == 0) {
    lines_.emplace_back(home);
    entry = static_cast<std::uint32_t>(lines_.size());
  }
  return lines_[entry - 1];
}

std::byte* GlobalView::to_write(Allocation& buffer, std::uint64_t offset, std::uint32_t bytes) {
  const int start = static_cast<int>(offset % kLineBytes);
  const int end = start + static_cast<int>(bytes);
  changed_buffers_ |= mark_of(buffer);
  Line& line = find_or_add(buffer.touch_to_write(offset) - start);
  if ((line.deferred_words & words_of(offset, bytes)) != 0) return nullptr;
  if (!line.is_written() && bytes < kLineBytes) std::memcpy(line.data.data(), line.home, kLineBytes);
  line.written[0] |= low_bits(end) & ~low_bits(start);
  if (end > kHalfLine) line.written[1] |= low_bits(end - kHalfLine) & ~low_bits(std::max(start - kHalfLine, 0));
  return &line.data[start];
}

LaneData& GlobalView::defer(Cycles now, Allocation& buffer, std::uint64_t offset, std::uint32_t bytes, Update update,
                            const ResultWords& result) {
  changed_buffers_ |= mark_of(buffer);
  std::byte* place = buffer.touch_to_write(offset);
  find_or_add(place - offset % kLineBytes).deferred_words |= words_of(offset, bytes);
  if (batches_.empty() || batches_.back().cycle != now) batches_.push_back({now, this, deferred_.size(), 0});
  Deferred& access = deferred_.emplace_back();
  access.place = place;
  access.update = update;
  access.result = result;
  batches_.back().end = deferred_.size();
  return access.data;
}

void GlobalView::Line::write_back() const {
  if ((written[0] & written[1]) == ~std::uint64_t{0}) {
    std::memcpy(home, data.data(), kLineBytes);
    return;
  }
  for (int half = 0; half < 2; ++half) {
    for (std::uint64_t rest = written[half]; rest != 0;) {
      const int first = std::countr_zero(rest);
      const int count = std::countr_one(rest >> first);
      const int start = half * kHalfLine + first;
      std::memcpy(home + start, &data[start], count);
      rest &= ~low_bits(first + count);
    }
  }
}

bool GlobalView::Line::differs_from_home() const {
  return is_written() && std::memcmp(home, data.data(), kLineBytes) != 0;
}

void GlobalView::apply_stores() {
  changed_buffers_ = 0;
  host_prefetch_items(lines_);
  // Last in, first out, so that the search for each line's slot still finds it.
  for (; !lines_.empty(); lines_.pop_back()) {
    if (lines_.size() > kLinesFetchedAhead)
      host_prefetch_bytes(lines_[lines_.size() - kLinesFetchedAhead].home, kLineBytes);
    lines_.back().write_back();
    slots_[slot_of(lines_.back().home)] = 0;
  }
}

void GlobalView::keep_old_contents(const Line& change) {
  Line& kept = find_or_add(change.home);
  if (!kept.is_written()) std::memcpy(kept.data.data(), change.home, kLineBytes);
  for (int half = 0; half < 2; ++half) kept.written[half] |= change.written[half];
  for (const int word : SetBits(change.deferred_words)) kept.written[word / 16] |= low_bits(4) << (word % 16 * 4);
}

void GlobalView::commit(std::span<GlobalView> views, GlobalView* journal, bool* changed) {
  std::vector<Batch> batches;
  for (GlobalView& view : views) {
    if (view.lines_.empty()) continue;
    if (journal != nullptr) {
      for (const Line& line : view.lines_) journal->keep_old_contents(line);
    }
    if (changed != nullptr) *changed = *changed || std::ranges::any_of(view.lines_, &Line::differs_from_home);
    view.apply_stores();
    batches.insert(batches.end(), view.batches_.begin(), view.batches_.end());
    view.batches_.clear();
  }
  std::ranges::sort(batches, {}, [](const Batch& batch) { return std::tuple(batch.cycle.count(), batch.view); });
  for (const Batch& batch : batches) {
    for (std::size_t i = batch.begin; i < batch.end; ++i) {
      Deferred& access = batch.view->deferred_[i];
      if (changed == nullptr) [[likely]] {
        access.update(access.place, access.data);
      } else {
        *changed = update_and_compare(access.update, access.place, access.data) || *changed;
      }
      access.result.set(access.data);
    }
  }
  for (const Batch& batch : batches) batch.view->deferred_.clear();
}

}  // namespace warpsim::exec
