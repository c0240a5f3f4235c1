#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "isa/program.hpp"
#include "support/dim3.hpp"
#include "warpsim/units.hpp"

// The boundary between function and timing. The timing model decides when a warp issues; what is behind these
// interfaces decides what that does, and tells the timing model only what it needs.
namespace warpsim {

using DeviceAddress = std::uint64_t;
/// Bit i stands for lane i.
using LaneMask = std::uint64_t;
inline constexpr int kMaxLanes = 64;

enum class WarpOutcome : std::uint8_t {
  Continues,
  /// It waits until an instruction names it in `released_warps`; this one does, if it was the last to arrive.
  WaitsAtBarrier,
  /// Its lanes wait for one another at different places, for ever.
  Stuck,
  Exited,
};

/// What one warp instruction did. The fields after `released_warps` are set only by the kinds that they concern.
struct IssuedInstruction {
  LaneMask active = 0;    ///< the lanes on this path
  LaneMask executed = 0;  ///< those whose guard was true
  Pc next_pc = 0;
  WarpOutcome outcome = WarpOutcome::Continues;
  /// The block's warps that leave a barrier now. An exit can release them too.
  std::uint64_t released_warps = 0;

  // Memory instructions. An asynchronous copy sets both global and shared lanes.
  LaneMask global_lanes = 0;
  LaneMask shared_lanes = 0;
  LaneMask local_lanes = 0;
  /// The result reaches its register at the next commit, so the warp must not use it, or retire, before that.
  bool completes_at_commit = false;
  alignas(64) std::array<DeviceAddress, kMaxLanes> addresses{};  ///< of the global lanes
  /// Bytes into the block's shared memory, the thread's local memory, or (constant loads) bank * 65536 + offset.
  alignas(64) std::array<std::uint32_t, kMaxLanes> offsets{};

  /// Of a texture fetch: where each texel that it reads lies, in any order, and perhaps more than once.
  std::vector<DeviceAddress> texels;

  Picoseconds sleep;
  /// A match takes one for each distinct value, and a reduction one. A texture fetch takes one for each
  /// pass through the filter, which blends four texels of up to 32 bits.
  int rounds = 1;
};

/// The clocks that an instruction can read.
struct Moment {
  Cycles sm_cycle;
  /// The time at which the window began: as coarse as the card's global timer.
  Picoseconds time;
};

/// What watching a block has shown, from the least to the most hopeful.
enum class Spinning : std::uint8_t {
  /// Each warp goes round a loop that changes nothing, or waits at a barrier, for as long as memory stays as it is.
  Endless,
  Undecided,
  No,
};

class BlockExecution {
 public:
  virtual ~BlockExecution() = default;

  /// Every warp issues at least one instruction.
  [[nodiscard]] virtual Pc first_pc(int warp) const = 0;
  /// Runs the warp's next instruction. Throws ProgramFault; a commit then still delivers what was printed.
  virtual void issue(int warp, const Moment& moment, IssuedInstruction& issued) = 0;
  /// For a deadlock report: "barrier 0, where 64 of 128 threads have arrived".
  [[nodiscard]] virtual std::string describe_wait(int warp) const = 0;

  // These two are for between windows. Watching is slow, and changes nothing.
  virtual void watch_for_spinning(bool /*on*/) {}
  [[nodiscard]] virtual Spinning spinning() const { return Spinning::No; }

  // Hints for the host's cache: the block's warps are about to run; this warp's next instruction is.
  virtual void warm_warps() const {}
  virtual void warm_registers(int /*warp*/) const {}
};

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  Bytes dynamic_shared;
};

/// One launch of a kernel.
class KernelExecution {
 public:
  virtual ~KernelExecution() = default;

  [[nodiscard]] virtual const Program& program() const = 0;
  [[nodiscard]] virtual const LaunchShape& shape() const = 0;
  /// `block` counts through the grid, x fastest. `spent` is null, or a block of this launch that ended on `sm`.
  virtual std::unique_ptr<BlockExecution> start_block(std::int64_t block, int sm,
                                                      std::unique_ptr<BlockExecution> spent) = 0;
  /// Ends a window. Until now each SM has read global memory as it stood at the last commit, plus its own stores; this
  /// applies all their stores and atomics in (cycle, SM) order. So the order in which SMs run cannot matter.
  virtual void commit() = 0;
  /// Whether different SMs' blocks may be started and run on different threads at once, between commits.
  [[nodiscard]] virtual bool allows_concurrent_sms() const { return false; }
};

}  // namespace warpsim
