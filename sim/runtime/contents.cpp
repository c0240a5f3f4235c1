#include "runtime/contents.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warpsim {

Contents::Contents(Bytes size, SharedBytes source) : size_(size) {
  stretches_[Bytes(0)].source = std::move(source);
  stretches_[size] = {};
}

void Contents::read(Bytes offset, std::span<std::byte> bytes) const {
  for (auto next = stretch_at(offset); !bytes.empty();) {
    const Stretch& stretch = (next++)->second;
    const Bytes length = next == stretches_.end() ? size_of(bytes) : std::min(size_of(bytes), next->first - offset);
    const std::span<std::byte> part = bytes.first(as_size(length));
    if (stretch.source) {
      stretch.source->read(offset + stretch.shift, part);
    } else {
      std::ranges::fill(part, std::byte{0});
    }
    offset += length;
    bytes = bytes.subspan(part.size());
  }
}

std::int64_t Contents::read_cost() const {
  std::int64_t cost = 1;
  for (const auto& [start, stretch] : stretches_) {
    if (stretch.source) cost = std::max(cost, stretch.source->read_cost());
  }
  return cost;
}

Contents Contents::slice(Bytes offset, Bytes size) const {
  Contents part(size, nullptr);
  if (size == Bytes(0)) return part;
  for (auto it = stretch_at(offset); it->first < offset + size; ++it) {
    part.stretches_[std::max(it->first - offset, Bytes(0))] = {it->second.source, it->second.shift + offset};
  }
  return part;
}

void Contents::overwrite(Bytes offset, const Contents& with) {
  const Bytes end = offset + with.size_;
  const auto rest = stretches_.try_emplace(end, stretch_at(end)->second).first;
  stretches_.erase(stretches_.lower_bound(offset), rest);
  for (const auto& [start, stretch] : with.stretches_) {
    if (start < with.size_) stretches_[start + offset] = {stretch.source, stretch.shift - offset};
  }
}

bool Contents::has_only_zeros(Bytes offset, Bytes size) const {
  return std::none_of(stretch_at(offset), stretches_.lower_bound(offset + size),
                      [](const auto& entry) { return entry.second.source != nullptr; });
}

std::vector<Bytes> Contents::boundaries() const {
  std::vector<Bytes> starts;
  starts.reserve(stretches_.size());
  for (const auto& [start, stretch] : stretches_) starts.push_back(start);
  return starts;
}

std::pair<const ByteSource*, Bytes> Contents::origin_of(Bytes offset) const {
  const Stretch& stretch = stretch_at(offset)->second;
  return {stretch.source.get(), offset + stretch.shift};
}

Contents::Stretches::const_iterator Contents::stretch_at(Bytes offset) const {
  return std::prev(stretches_.upper_bound(offset));
}

}  // namespace warpsim
