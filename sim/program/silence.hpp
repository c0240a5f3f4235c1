#pragma once

#include <optional>

#include "driver/driver.hpp"
#include "program/thread_watch.hpp"

namespace warpsim::program {

/// The GPU runs while a program waits, so that no result depends on the computer's speed. But a program may wait with
/// no call, for a host function or for a value in its memory. This tells such a silence from one of computing.
class Silence {
 public:
  struct Waiting {
    /// On the program's clock: what has passed since then was only warpsim's delay in noticing.
    Picoseconds since;
    bool watches_memory = false;
  };

  /// The arguments must outlive this.
  Silence(const driver::Driver& driver, AttachedProcess& process, const SharedFile& file)
      : driver_(driver), process_(process), file_(file) {}

  /// The program has queued work, or has waited in a call.
  void restart(IdleTime now);
  /// For when the GPU has work, and no thread waits in a call.
  std::optional<Waiting> look(IdleTime now);

 private:
  /// Probes in a row that have found a range touched at the same place.
  struct Streak {
    DeviceAddress place = 0;
    int probes = 0;
    Picoseconds since;
  };

  [[nodiscard]] bool are_threads_blocked() const;
  bool spins_on_clock(IdleTime passed);
  std::optional<Waiting> probe(const std::vector<AddressRange>& ranges, IdleTime silent);

  const driver::Driver& driver_;
  AttachedProcess& process_;
  const SharedFile& file_;
  IdleTime began_{};
  IdleTime last_look_{};
  IdleTime next_look_{};
  IdleTime next_probe_{};
  Picoseconds clock_at_start_;
  Picoseconds clock_at_look_;
  Picoseconds clock_at_probe_;
  std::map<DeviceAddress, Streak> streaks_;  ///< by range
  std::uint64_t clock_reads_ = 0;
  std::optional<IdleTime> patience_ran_out_;
  bool spins_unseen_ = false;
};

}  // namespace warpsim::program
