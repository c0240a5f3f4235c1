// The second reading of a trace, which stands in for the executor.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/accelsim/replayed_barriers.hpp"
#include "frontend/accelsim/trace_reader.hpp"
#include "frontend/accelsim/traced_code.hpp"
#include "frontend/accelsim/traced_run.hpp"
#include "frontend/accelsim/warp_cursor.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

constexpr std::string_view kChangedFile = "the file has changed since the run began";
constexpr std::int64_t kLongestSleepNanoseconds = 1'000'000;

class ReplayedBlock final : public BlockExecution {
 public:
  ReplayedBlock(BlockTrace trace, const TraceHeader& header, const TracedCode& code)
      : trace_(std::move(trace)),
        header_(header),
        code_(code),
        barriers_(header.warps_per_block()),
        running_(trace_.size()) {
    for (const WarpTrace& warp : trace_) {
      const auto threads_left = static_cast<int>(header.block.volume() - kTraceLanes * std::ssize(warps_));
      warps_.push_back({WarpCursor(warp), low_bits(std::min(kTraceLanes, threads_left))});
    }
  }

  [[nodiscard]] Pc first_pc(int warp) const override { return upcoming_pc(warps_[warp].cursor); }

  void issue(int index, const Moment& /*moment*/, IssuedInstruction& issued) override {
    Warp& warp = warps_[index];
    const Instruction& instruction = code_.program().instructions[upcoming_pc(warp.cursor)];
    const TraceStep step = warp.cursor.done() ? TraceStep{} : warp.cursor.take(issued.addresses);
    issued.executed = step.lanes;
    issued.active = active_lanes(warp, step.lanes, instruction.usage.kind);
    issued.next_pc = upcoming_pc(warp.cursor);
    issued.outcome = WarpOutcome::Continues;
    issued.released_warps = issued.global_lanes = issued.shared_lanes = issued.local_lanes = 0;
    issued.completes_at_commit = false;
    issued.rounds = 1;
    describe_effects(instruction, step, issued);

    if (warp.cursor.done()) {
      issued.outcome = WarpOutcome::Exited;
      issued.released_warps = barriers_.exit(index);
      // The timing model keeps a spent block until it starts another.
      if (--running_ == 0) trace_ = {};
    } else if (instruction.usage.kind == InstructionKind::Barrier && step.lanes != 0) {
      const bool waits = !instruction.has("ARV");
      if (waits) issued.outcome = WarpOutcome::WaitsAtBarrier;
      issued.released_warps =
          barriers_.arrive(index, instruction.operands[0].value, instruction.operands[1].value, waits);
    }
  }

  [[nodiscard]] std::string describe_wait(int /*warp*/) const override { return "the block's other warps"; }

 private:
  struct Warp {
    WarpCursor cursor;
    /// Those of its latest instruction that had any.
    LaneMask lanes;
  };

  [[nodiscard]] Pc upcoming_pc(const WarpCursor& cursor) const {
    return cursor.done() ? code_.lone_exit() : code_.pc_of(cursor.upcoming().instruction);
  }

  /// A trace's mask leaves out lanes whose guard was false. They matter at a branch, which they make divergent.
  static LaneMask active_lanes(Warp& warp, LaneMask executed, InstructionKind kind) {
    if (executed == 0) return warp.lanes;
    const LaneMask before = std::exchange(warp.lanes, executed);
    return kind == InstructionKind::Branch && (executed & ~before) == 0 ? before : executed;
  }

  void describe_effects(const Instruction& instruction, const TraceStep& step, IssuedInstruction& issued) const {
    const bool has_addresses = step.addresses != TraceStep::Addresses::None;
    const InstructionKind kind = instruction.usage.kind;
    if (kind == InstructionKind::Memory && has_addresses) {
      sort_into_spaces(instruction, issued);
    } else if (kind == InstructionKind::ConstantLoad) {
      for (const int lane : SetBits(step.lanes)) {
        issued.offsets[lane] = has_addresses ? issued.addresses[lane] % (kConstantBanks * kConstantBankBytes) : 0;
      }
    } else if (kind == InstructionKind::Sleep) {
      issued.sleep = nanoseconds(std::clamp<std::int64_t>(instruction.operands[0].value, 0, kLongestSleepNanoseconds));
    }
  }

  void sort_into_spaces(const Instruction& instruction, IssuedInstruction& issued) const {
    constexpr int kMatrixRows = 8;
    const MemoryUsage& usage = instruction.usage.memory;
    LaneMask lanes = issued.executed;
    if (usage.is_matrix) lanes &= low_bits(kMatrixRows * (instruction.has("4") ? 4 : instruction.has("2") ? 2 : 1));
    if (usage.action == MemoryAction::AsyncCopy) {
      // The trace has only the global side; take the shared side to be free of conflicts.
      issued.shared_lanes = lanes;
      for (const int lane : SetBits(lanes)) issued.offsets[lane] = lane * usage.bytes_per_lane;
    }
    if (usage.space == MemorySpace::Global) {
      issued.global_lanes = lanes;
      return;
    }
    for (const int lane : SetBits(lanes)) {
      const DeviceAddress address = issued.addresses[lane];
      const MemorySpace space = usage.space == MemorySpace::Generic ? header_.space_of(address) : usage.space;
      const bool is_local = space == MemorySpace::Local;
      (is_local                       ? issued.local_lanes
       : space == MemorySpace::Shared ? issued.shared_lanes
                                      : issued.global_lanes) |= bit(lane);
      issued.offsets[lane] = header_.offset_of(address) - (is_local ? code_.local_start() : 0);
    }
  }

  BlockTrace trace_;
  const TraceHeader& header_;
  const TracedCode& code_;
  std::vector<Warp> warps_;
  ReplayedBarriers barriers_;
  std::size_t running_;
};

class Replay final : public KernelExecution {
 public:
  explicit Replay(TracedLaunch launch) : launch_(std::move(launch)), reader_(launch_.file) {
    if (reader_.header().block != launch_.shape.block) reader_.lines().fail(kChangedFile);
  }

  [[nodiscard]] const Program& program() const override { return launch_.code->program(); }
  [[nodiscard]] const LaunchShape& shape() const override { return launch_.shape; }

  /// Blocks are numbered by their order in the file.
  std::unique_ptr<BlockExecution> start_block(std::int64_t block, int /*sm*/,
                                              std::unique_ptr<BlockExecution> /*spent*/) override {
    const TraceReader::Numbering number = [this](const TracedInstruction& traced) {
      const std::optional<std::uint32_t> known = launch_.code->find(traced);
      if (!known) throw InputError(std::string(kChangedFile));
      return *known;
    };
    while (blocks_read_ <= block) {
      if (!reader_.read_block(unstarted_[blocks_read_++], number)) reader_.lines().fail(kChangedFile);
    }
    BlockTrace trace = std::move(unstarted_.at(block));
    unstarted_.erase(block);
    return std::make_unique<ReplayedBlock>(std::move(trace), reader_.header(), *launch_.code);
  }

  void commit() override {}

 private:
  TracedLaunch launch_;
  TraceReader reader_;
  std::int64_t blocks_read_ = 0;
  /// SMs are simulated in turn, so a block may start before earlier ones that are bound for other SMs.
  std::map<std::int64_t, BlockTrace> unstarted_;
};

}  // namespace

std::unique_ptr<KernelExecution> start_replay(const TracedLaunch& launch) { return std::make_unique<Replay>(launch); }

}  // namespace warpsim::accelsim
