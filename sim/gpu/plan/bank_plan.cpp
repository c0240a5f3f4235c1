#include "gpu/plan/bank_plan.hpp"

#include <vector>

namespace warpsim {
namespace {

/// Other kinds read their operands later, in the gaps.
bool reads_at_issue(const Usage& usage) {
  return usage.kind == InstructionKind::Arithmetic || usage.kind == InstructionKind::Tensor;
}

std::vector<RegisterRange> general_reads(const Usage& usage) {
  std::vector<RegisterRange> reads;
  for (const RegisterRange& range : usage.reads) {
    if (range.file == RegisterFile::General) reads.push_back(range);
  }
  return reads;
}

/// What the operand cache holds for the instruction at `pc`, if the warp has issued without a break.
std::vector<RegisterRange> kept_operands(const Program& program, Pc pc, int banks) {
  // An entry lasts until another register of its bank is read in its position, which takes a few instructions.
  constexpr Pc kLookBack = 4;
  // Synthetic programs have no reuse flags: assume that a compiler would set every one that helps.
  const bool flagged = !program.architecture.empty();
  std::vector<RegisterRange> entries(static_cast<std::size_t>(banks) * 3, RegisterRange{.count = 0});
  for (Pc earlier = pc - std::min(pc, kLookBack); earlier < pc; ++earlier) {
    const Usage& usage = program.instructions[earlier].usage;
    if (!reads_at_issue(usage)) continue;
    const std::vector<RegisterRange> reads = general_reads(usage);
    for (std::size_t position = 0; position < std::min<std::size_t>(reads.size(), 3); ++position) {
      const RegisterRange& read = reads[position];
      entries[position * banks + read.first % banks] = read.reuse || !flagged ? read : RegisterRange{.count = 0};
    }
    for (const RegisterRange& written : usage.writes) {
      for (RegisterRange& entry : entries) {
        if (written.file == RegisterFile::General && written.first == entry.first) entry.count = 0;
      }
    }
  }
  return entries;
}

BankReads reads_besides(const Usage& usage, std::vector<RegisterRange> at_hand, int banks) {
  constexpr int kMostReads = 11;
  BankReads reads{};
  int count = 0;
  for (const RegisterRange& range : general_reads(usage)) {
    const auto same = [&](const RegisterRange& other) { return other.count > 0 && other.first == range.first; };
    if (std::ranges::any_of(at_hand, same)) continue;
    at_hand.push_back(range);
    for (int i = 0; i < range.count && count < kMostReads; ++i, ++count) ++reads.at((range.first + i) % banks);
  }
  return reads;
}

}  // namespace

std::array<BankReads, 2> plan_bank_reads(const Program& program, Pc pc, const RegisterFileConfig& config) {
  const Usage& usage = program.instructions[pc].usage;
  // A trace's registers only stand for its dependences.
  if (config.banks == 0 || !reads_at_issue(usage) || program.origin == ProgramOrigin::SyntheticTrace) {
    return {};
  }
  const BankReads cold = reads_besides(usage, {}, config.banks);
  if (!config.operand_reuse) return {cold, cold};
  return {cold, reads_besides(usage, kept_operands(program, pc, config.banks), config.banks)};
}

}  // namespace warpsim
