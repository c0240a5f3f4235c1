#include "runtime/sampling/epilogue.hpp"

#include <bit>

#include "exec/executor.hpp"
#include "runtime/sampling/work_profile.hpp"
#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// In warp instructions, which take about 50 MB.
constexpr std::int64_t kLongestEpilogue = 60'000;
/// Between two blocks' copies of their own data: a GiB, and an odd number of lines to spread them over the caches.
constexpr DeviceAddress kBlockPitch = (DeviceAddress{1} << 30) + DeviceAddress{5063} * kLineBytes;

DeviceAddress first_address_of(const IssuedInstruction& issued) {
  return issued.global_lanes == 0 ? 0 : issued.addresses[std::countr_zero(issued.global_lanes)];
}

}  // namespace

class Epilogue::Replay final : public BlockExecution {
 public:
  Replay(const Epilogue& epilogue, std::int64_t block)
      : epilogue_(epilogue), shift_(static_cast<DeviceAddress>(block) * kBlockPitch), issues_(epilogue.steps_.size()) {}

  [[nodiscard]] Pc first_pc(int /*warp*/) const override { return 0; }
  [[nodiscard]] std::string describe_wait(int /*warp*/) const override { return "the end of a sample"; }

  void issue(int warp, const Moment& /*moment*/, IssuedInstruction& issued) override {
    const std::vector<Step>& steps = epilogue_.steps_[warp];
    // The first issue is of whatever the warp had reached, and does nothing.
    const std::size_t next = issues_[warp]++;
    issued = next == 0 ? IssuedInstruction() : steps[next - 1].issued;
    issued.released_warps = next == 0 ? low_bits(static_cast<int>(issues_.size())) : 0;
    issued.outcome = next == steps.size() ? WarpOutcome::Exited : WarpOutcome::Continues;
    if (next < steps.size()) issued.next_pc = steps[next].pc;
    if (next == 0 || !epilogue_.is_private_[steps[next - 1].pc]) return;
    for (const int lane : SetBits(issued.global_lanes)) issued.addresses[lane] += shift_;
  }

 private:
  const Epilogue& epilogue_;
  DeviceAddress shift_;
  std::vector<std::size_t> issues_;
};

std::optional<Epilogue> Epilogue::record(KernelExecution& kernel, const std::vector<bool>& unseen) try {
  const auto& [grid, block, shared, cluster] = kernel.shape();
  Epilogue epilogue(static_cast<int>(ceil_div<std::int64_t>(block.volume(), kernel.program().lanes)));
  std::vector<DeviceAddress> addresses(unseen.size());
  std::vector<bool> is_missed = unseen;
  const auto keep = [&](int warp, Pc pc, const IssuedInstruction& issued) {
    if (!unseen[pc] || ++epilogue.length_ > kLongestEpilogue) return;
    epilogue.steps_[warp].push_back({issued, pc});
    addresses[pc] += first_address_of(issued);
    is_missed[pc] = false;
  };
  const auto compare = [&](int /*warp*/, Pc pc, const IssuedInstruction& issued) {
    if (unseen[pc]) addresses[pc] -= first_address_of(issued);
  };
  // Two that share no row or column of the grid, and are at none of its edges.
  const std::int64_t one = (grid.z / 2 * grid.y + grid.y / 2) * grid.x + grid.x / 2;
  const std::int64_t other = (grid.z / 3 * grid.y + grid.y / 3) * grid.x + grid.x / 3;
  if (!observe_block(kernel, one, kLongestProbedBlock, keep) || epilogue.length_ > kLongestEpilogue ||
      !observe_block(kernel, other, kLongestProbedBlock, compare)) {
    return std::nullopt;
  }
  for (std::size_t pc = 0; pc < unseen.size(); ++pc) {
    if (is_missed[pc] && kernel.program().instructions[pc].usage.kind == InstructionKind::Memory) return std::nullopt;
  }
  epilogue.is_private_.assign(addresses.begin(), addresses.end());
  return epilogue;
} catch (const ProgramFault&) {
  return std::nullopt;
}

std::unique_ptr<BlockExecution> Epilogue::replay(std::int64_t block) const {
  return std::make_unique<Replay>(*this, block);
}

}  // namespace warpsim
