#include "frontend/accelsim/traced_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/sass/kernel_name.hpp"
#include "isa/assembler.hpp"
#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

constexpr std::int64_t kMostTracedInstructions = 1 << 18;
constexpr int kVolta = 70;
constexpr std::uint32_t kWidestAccess = 16;

}  // namespace

TracedCode::TracedCode(const TraceHeader& header)
    : module_(std::make_shared<Module>()),
      instruction_bytes_(header.binary_version != 0 && header.binary_version < kVolta ? 8 : kInstructionBytes) {
  Program& program = module_->programs.emplace_back();
  program.symbol = header.symbol;
  program.name = sass::plain_name(header.symbol);
  // With no architecture, it has no control bits, and so is run by a scoreboard.
  program.origin = ProgramOrigin::Sass;
  program.registers = std::max(1, header.registers);
  program.static_shared = header.shared;
  program.files.push_back({.path = "source"});
}

// An offset alone will not do: each device function's start from zero.
const std::string& TracedCode::key_of(const TracedInstruction& traced) const {
  const std::array<std::uint64_t, 4> numbers{traced.offset, static_cast<std::uint64_t>(traced.immediate),
                                             static_cast<std::uint64_t>(traced.second_immediate),
                                             static_cast<std::uint64_t>(traced.source_line) << 2U |
                                                 (traced.closes_group ? 2U : 0U) | (traced.has_addresses ? 1U : 0U)};
  key_.assign(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  return key_ += traced.operation;
}

std::optional<std::uint32_t> TracedCode::find(const TracedInstruction& traced) const {
  const auto found = numbers_.find(key_of(traced));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::uint32_t TracedCode::add(const TracedInstruction& traced, Instruction instruction) {
  if (std::ssize(unplaced_) == kMostTracedInstructions) {
    throw InputError(fmt::format("a kernel has at most {} different instructions", with_commas(std::ssize(unplaced_))));
  }
  const auto number = static_cast<std::uint32_t>(unplaced_.size());
  numbers_.emplace(key_of(traced), number);
  unplaced_.push_back({traced.offset, std::move(instruction)});
  return number;
}

void TracedCode::note_local_access(std::uint32_t offset, int bytes) {
  local_start_ = std::min(local_start_, offset / kWidestAccess * kWidestAccess);
  local_end_ = std::max(local_end_, offset + bytes);
}

// An instruction keeps its offset, so that branches and the instruction cache see the real distances. One whose place
// is taken, or is far beyond all the code that ran, goes after the rest.
void TracedCode::link() {
  constexpr std::size_t kLongestGap = 4096;
  constexpr std::size_t kSparsestCode = 8;
  Program& program = module_->programs.front();
  std::vector<Instruction>& code = program.instructions;
  const std::size_t reach = kLongestGap + kSparsestCode * unplaced_.size();
  pcs_.resize(unplaced_.size());
  std::vector<std::size_t> displaced;
  for (std::size_t number = 0; number < unplaced_.size(); ++number) {
    const std::uint64_t pc = unplaced_[number].offset / instruction_bytes_;
    if (pc < reach && pc >= code.size()) code.resize(pc + 1, {.text = "(never ran)"});
    if (pc < reach && code[pc].opcode.empty()) {
      code[pc] = std::move(unplaced_[number].instruction);
      pcs_[number] = static_cast<Pc>(pc);
    } else {
      displaced.push_back(number);
    }
  }
  for (const std::size_t number : displaced) {
    pcs_[number] = static_cast<Pc>(code.size());
    code.push_back(std::move(unplaced_[number].instruction));
  }
  if (code.empty() || code.back().opcode != "EXIT") code.push_back(parse_instruction("EXIT"));
  unplaced_ = {};
  if (local_end_ > local_start_) program.local_per_thread = Bytes(local_end_ - local_start_);
}

}  // namespace warpsim::accelsim
