#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "config/gpu_config.hpp"
#include "gpu/paging/page_table.hpp"
#include "gpu/paging/residents.hpp"

namespace warpsim {

/// What cudaMemAdvise can say of managed pages.
enum class Advice : std::uint8_t { ReadMostly, PreferredLocation, AccessedBy };

struct PageFault {
  LineAddress line{};
  bool writes = false;
};

/// Bytes by the processors that they left and reached.
using Crossings = std::map<std::pair<Processor, Processor>, Bytes>;

struct Migration {
  Picoseconds duration;
  Crossings moved{};
  std::int64_t faults = 0;
};

/// The driver's part in managed memory: it serves faults, prefetches and evicts. The page table changes at once, and
/// says when each page will be ready.
class PageMigrator {
 public:
  /// `room` gives what a GPU's ordinary allocations leave free. `config` must outlive this.
  PageMigrator(const GpuConfig& config, std::function<Bytes(int gpu)> room) : config_(config), room_(std::move(room)) {}

  [[nodiscard]] PageTable& table() { return table_; }
  /// Removes the mapping that starts at `address`, managed or not.
  void free(std::uint64_t address);
  void advise(AddressRange range, Advice advice, Processor processor, bool holds);

  /// When faults that are raised now will have been gathered into a batch.
  [[nodiscard]] Picoseconds next_batch(int gpu, Picoseconds now);
  Migration serve(int gpu, std::vector<PageFault> batch, Picoseconds now);
  /// A copy or memset needs its pages on the GPU, and faults once for each block.
  Migration fetch_for_copy(int gpu, AddressRange range, bool writes, Picoseconds now);
  Migration prefetch(AddressRange range, Processor to, Picoseconds now);
  /// The host faults on each page in turn, and waits each time. Its reads cannot be told from its writes, so
  /// read-mostly pages are taken to have been read.
  Migration touch_from_host(AddressRange range);

  /// All that has been migrated so far.
  [[nodiscard]] const Crossings& moved() const { return moved_; }

 private:
  struct Work;

  template <class Visit>
  void for_each_page(AddressRange range, Visit visit);
  void fault(Mapping& mapping, std::size_t index, Processor processor, bool writes, Work& work);
  void bring(Mapping& mapping, std::size_t index, Processor to, bool writes, Work& work);
  void set_holders(Mapping& mapping, std::size_t index, Processors holders);
  void evict(int gpu, Work& work);
  [[nodiscard]] Picoseconds copy_time(const Work& work) const;
  [[nodiscard]] Picoseconds fault_service_time(const Work& work) const;
  Migration conclude(Work& work, Processor processor, Picoseconds now, Picoseconds duration);

  const GpuConfig& config_;
  std::function<Bytes(int gpu)> room_;
  PageTable table_;
  std::map<int, Residents> residents_;
  std::map<Processor, Picoseconds> busy_until_;  ///< the driver moves one lot of pages at a time to each
  Crossings moved_;
};

}  // namespace warpsim
