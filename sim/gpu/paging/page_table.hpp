#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "support/arithmetic.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

struct AddressRange {
  std::uint64_t address = 0;
  Bytes size;

  [[nodiscard]] std::uint64_t end() const { return address + as_size(size); }
};

/// Adds a range after the others, as a part of the last if it starts where that ends.
inline void extend_runs(std::vector<AddressRange>& runs, AddressRange next) {
  if (runs.empty() || runs.back().end() != next.address) runs.push_back({next.address, {}});
  runs.back().size += next.size;
}

/// A GPU's number, or nothing for the host.
using Processor = std::optional<int>;

/// A bit for each processor; the host's is the lowest.
using Processors = std::uint64_t;
inline constexpr int kMostManagedGpus = 63;

constexpr Processors only(Processor processor) { return bit(processor ? *processor + 1 : 0); }
/// A GPU, if there is one among them.
constexpr Processor one_of(Processors processors) {
  return processors > 1 ? Processor(std::countr_zero(processors >> 1)) : std::nullopt;
}

/// The least that the driver moves of managed memory.
struct ManagedPage {
  static constexpr Bytes kSize = kibibytes(64);

  Processors holders = 0;      ///< none until it is first touched; several only if it is read mostly
  Processors mapped_by = 0;    ///< GPUs that a fault has given a remote mapping, until it next moves
  Processors accessed_by = 0;  ///< those that advice gives one
  Processors preferred = 0;    ///< at most one
  Picoseconds ready;           ///< when its last move ends
  bool read_mostly = false;

  [[nodiscard]] bool serves(Processor processor, bool writes) const {
    return writes ? holders == only(processor) : (holders & only(processor)) != 0;
  }
};

/// Memory that a GPU can reach, other than its own.
struct Mapping {
  AddressRange range;
  Processor owner{};                 ///< of memory that is not managed
  std::vector<ManagedPage> pages{};  ///< of memory that is

  /// Of the nearest page, for an address outside.
  [[nodiscard]] std::size_t page_index(std::uint64_t address) const;
  [[nodiscard]] AddressRange page_range(std::size_t index) const;
};

/// Where an access finds its line.
struct Translation {
  Processor holder;
  Picoseconds ready{};
  bool faults = false;
};

/// The one page table of a host and its GPUs. An address that it does not list is in the memory of the GPU that asks.
class PageTable {
 public:
  void add(AddressRange range, Processor owner);
  void add_managed(AddressRange range);
  void remove(std::uint64_t address) { mappings_.erase(address); }

  [[nodiscard]] bool empty() const { return mappings_.empty(); }
  [[nodiscard]] bool has_managed_memory() const;
  /// The last mapping that overlaps the range; null if there is none.
  [[nodiscard]] const Mapping* find(AddressRange range) const;
  [[nodiscard]] Mapping* find(AddressRange range);
  [[nodiscard]] Translation translate(int gpu, LineAddress line, bool writes) const;

 private:
  std::map<std::uint64_t, Mapping> mappings_;
};

inline AddressRange range_of(LineAddress line) { return {line_number(line) * kLineBytes, Bytes(kLineBytes)}; }

}  // namespace warpsim
