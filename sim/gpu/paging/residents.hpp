#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>

#include "warpsim/units.hpp"

namespace warpsim {

/// The blocks of managed memory that have pages on one GPU. The driver sees no hits, so the oldest is the one to which
/// a page came longest ago.
class Residents {
 public:
  void add(std::uint64_t block, Bytes size) {
    const auto [entry, is_new] = blocks_.try_emplace(block);
    if (!is_new) order_.erase(entry->second.place);
    entry->second.place = order_.insert(order_.end(), block);
    entry->second.size += size;
    size_ += size;
  }

  void remove(std::uint64_t block, Bytes size) {
    Block& entry = blocks_.at(block);
    size_ -= size;
    entry.size -= size;
    if (entry.size > Bytes(0)) return;
    order_.erase(entry.place);
    blocks_.erase(block);
  }

  [[nodiscard]] Bytes size() const { return size_; }
  [[nodiscard]] std::size_t blocks() const { return order_.size(); }
  [[nodiscard]] std::uint64_t oldest() const { return order_.front(); }

 private:
  struct Block {
    std::list<std::uint64_t>::iterator place;
    Bytes size;
  };

  std::list<std::uint64_t> order_;
  std::unordered_map<std::uint64_t, Block> blocks_;
  Bytes size_;
};

}  // namespace warpsim
