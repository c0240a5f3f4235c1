#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "gpu/recording/recording.hpp"
#include "warpsim/units.hpp"

namespace warpsim {
namespace accelsim {
class TraceWriter;
}

struct RunProgress {
  Picoseconds time;
  std::int64_t launches_finished = 0;
  std::int64_t launches = 0;  ///< in the whole run; 0 where that is not known
  /// Of the launches that run now; `kernel` names the oldest, and is empty when there is none.
  std::string_view kernel{};
  std::int64_t blocks_finished = 0;
  std::int64_t blocks = 0;
};

enum class Sampling : std::uint8_t {
  Off,
  /// Time only enough of a large launch, or of repeated ones, to extrapolate. The rest is still computed.
  On,
  /// Likewise, and what is not timed is not computed either.
  WaivingResults,
};

/// A quarter of an hour at 1 GHz, which no clock can turn into more picoseconds than a count holds.
inline constexpr std::int64_t kLargestCycleLimit = 1'000'000'000'000;

inline constexpr std::size_t kDefaultMostRecords = 10'000;

struct SimulationOptions {
  /// The host threads to use. It changes no result.
  int threads = 1;
  Sampling sampling = Sampling::Off;
  /// Empty a GPU's caches before each launch that finds it idle.
  bool cold_caches = false;
  /// Fault on shared-memory races, on reads of shared memory that nothing wrote, and on every read out of bounds.
  bool checked = false;
  /// Stop after this many cycles of the SM clock, counted from the start of the run.
  Cycles cycle_limit = Cycles::never();
  /// Asked every few milliseconds of the host's time, or more often; false stops the run as "interrupted".
  std::function<bool(const RunProgress&)> keep_going{};
  /// Receives what kernels print.
  std::function<void(std::string_view)> print{};
  /// Receives warnings as they arise.
  std::function<void(std::string_view)> warn{};
  /// Asked while the host waits: whether another of its threads could write memory that it shares with the GPU.
  std::function<bool()> host_may_write{};
  /// Gets every launch, and every copy to a GPU.
  std::shared_ptr<accelsim::TraceWriter> trace_writer{};
  /// Asked once for each timed launch, with its LaunchResult::number and its kernel: what to record of it.
  std::function<std::optional<RecordingRequest>(std::size_t, std::string_view)> record{};
  /// Launches past this many are folded with their like, and so are transfers.
  std::size_t most_records = kDefaultMostRecords;
};

}  // namespace warpsim
