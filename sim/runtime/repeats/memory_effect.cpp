#include "runtime/repeats/memory_effect.hpp"

#include <algorithm>

#include "exec/memory/allocation.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

using Touch = exec::PageWatch::Touch;

DeviceAddress address_of(const Touch& touch) { return touch.buffer->address() + touch.page * kWatchedBytes; }

}  // namespace

std::vector<PageRun> runs_of(std::span<const Touch> touches) {
  std::vector<PageRun> runs;
  const Touch* last = nullptr;
  for (const Touch& touch : touches) {
    const bool goes_on = last != nullptr && last->buffer == touch.buffer && last->page + 1 == touch.page &&
                         last->is_written == touch.is_written;
    if (!goes_on) runs.push_back({address_of(touch), 0, touch.is_written});
    ++runs.back().pages;
    last = &touch;
  }
  return runs;
}

std::optional<MemoryEffect> MemoryEffect::of(std::span<const Touch> touches, Bytes most) {
  if (std::ranges::count(touches, exec::PageDigest{0}, &Touch::before) > 0) return std::nullopt;
  const auto is_changed = [](const Touch& touch) { return touch.buffer->digest_of(touch.page) != touch.before; };
  const auto changed = static_cast<std::uint64_t>(std::ranges::count_if(touches, is_changed));
  if (as_bytes(changed * kWatchedBytes) > most) return std::nullopt;
  MemoryEffect effect;
  effect.runs_ = runs_of(touches);
  effect.after_.resize(changed * kWatchedBytes);
  for (const Touch& touch : touches) {
    effect.before_.push_back(touch.before);
    if (!is_changed(touch)) continue;
    touch.buffer->read(touch.page * kWatchedBytes,
                       std::span(effect.after_).subspan(effect.changed_.size() * kWatchedBytes, kWatchedBytes));
    effect.changed_.push_back(address_of(touch));
  }
  return effect;
}

bool MemoryEffect::applies_to(const DeviceMemory& memory) const {
  std::span<const exec::PageDigest> expected = before_;
  for (const PageRun& run : runs_) {
    exec::Allocation* const buffer = memory.near(run.address);
    if (buffer == nullptr ||
        !buffer->has_digests((run.address - buffer->address()) / kWatchedBytes, expected.first(run.pages)))
      return false;
    expected = expected.subspan(run.pages);
  }
  return true;
}

void MemoryEffect::apply(const DeviceMemory& memory) const {
  for (std::size_t i = 0; i < changed_.size(); ++i) {
    exec::Allocation& buffer = *memory.near(changed_[i]);
    buffer.write(changed_[i] - buffer.address(), std::span(after_).subspan(i * kWatchedBytes, kWatchedBytes));
  }
}

Bytes MemoryEffect::size() const { return as_bytes(after_.size() + before_.size() * sizeof(exec::PageDigest)); }

}  // namespace warpsim
