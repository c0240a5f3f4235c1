#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "driver/host_time.hpp"
#include "driver/regions.hpp"

namespace warpsim::driver {

/// What a program has said of some managed pages.
struct PageNotes {
  bool is_read_mostly = false;
  std::optional<Processor> preferred{};
  std::optional<Processor> last_prefetched_to{};
  std::set<Processor> accessed_by{};
};

/// Passes advice on managed memory to the device, keeps it for the program to ask about, and finds the host's touches.
class ManagedMemory {
 public:
  /// The arguments must outlive this.
  ManagedMemory(PagePlacement& placement, Regions& regions, Host& host, HostTime& time)
      : placement_(placement), regions_(regions), host_(host), time_(time) {}

  /// Fails unless it is within one managed region.
  AddressRange checked(Address address, std::uint64_t size);
  void advise(AddressRange range, Advice advice, Processor processor, bool holds);
  void note_prefetch(AddressRange range, Processor to);
  /// What holds of all its pages.
  PageNotes notes_on(AddressRange range);
  void add(AddressRange allocation);
  void forget(AddressRange range);

  /// Pages that the host has touched go back to it, which takes it time. Call it also when the GPUs have run.
  void collect_touches();

 private:
  /// Cuts the notes at the range's ends, and gives those within it.
  std::vector<PageNotes*> notes_within(AddressRange range);

  PagePlacement& placement_;
  Regions& regions_;
  Host& host_;
  HostTime& time_;
  /// By allocation, the runs of pages that the host neither holds nor has in its page table.
  std::map<Address, std::vector<AddressRange>> absent_;
  std::map<Address, PageNotes> notes_{{0, {}}};  ///< each reaches to the next
};

}  // namespace warpsim::driver
