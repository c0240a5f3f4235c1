#include "exec/memory/race_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "exec/block.hpp"
#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::exec {
namespace {

void catch_up(std::vector<std::uint32_t>& clock, const std::vector<std::uint32_t>& with) {
  for (std::size_t warp = 0; warp < clock.size(); ++warp) clock[warp] = std::max(clock[warp], with[warp]);
}

}  // namespace

RaceChecker::RaceChecker(int warps, const DriverBank& driver)
    : clocks_(warps, Clock(warps)), flag_clock_(warps), histories_(driver.shared_bytes() / 4, {.is_written = true}) {
  // Cooperative groups update their flags in the reserved space without clearing it first.
  std::ranges::fill(histories_of(driver.own_shared_begin(), driver.own_shared_end() - driver.own_shared_begin()),
                    History{});
  barrier_clocks_.fill(flag_clock_);
  for (int warp = 0; warp < warps; ++warp) clocks_[warp][warp] = 1;
}

std::span<RaceChecker::History> RaceChecker::histories_of(std::uint32_t offset, std::uint32_t bytes) {
  while ((bytes & low_bits(granule_shift_)) != 0) {
    std::vector<History> halves;
    halves.reserve(2 * histories_.size());
    for (const History& history : histories_) halves.insert(halves.end(), 2, history);
    histories_ = std::move(halves);
    --granule_shift_;
  }
  return std::span(histories_).subspan(offset >> granule_shift_, bytes >> granule_shift_);
}

void RaceChecker::release(int warp, Clock& into) {
  catch_up(into, clocks_[warp]);
  ++clocks_[warp][warp];
}

void RaceChecker::report_unwritten_read() const {
  if (!unwritten_read_.empty()) throw ProgramFault(unwritten_read_);
}

void RaceChecker::open(const BlockBarriers::Opening& opening) {
  report_unwritten_read();
  for (const int warp : SetBits(opening.released)) catch_up(clocks_[warp], barrier_clocks_[opening.barrier]);
  std::ranges::fill(barrier_clocks_[opening.barrier], 0);
}

void RaceChecker::synchronise(int warp) {
  catch_up(clocks_[warp], flag_clock_);
  release(warp, flag_clock_);
  has_synchronised_ = true;
}

bool RaceChecker::is_written(std::uint32_t offset, std::uint32_t bytes) {
  return std::ranges::all_of(histories_of(offset, bytes), &History::is_written);
}

void RaceChecker::report_race(const Warp& warp, const Access& access, const Access& earlier, std::uint32_t offset) {
  constexpr std::array kDoes{"reads", "writes", "updates"};
  constexpr std::array kDid{"read", "wrote", "updated"};
  const Launch& launch = warp.block->launch();
  throw ProgramFault(describe_fault(
      warp, access.lane,
      fmt::format("shared-memory race: it {} byte {}, which {} {} at {}, with no barrier between them",
                  kDoes[static_cast<int>(access.intent)], offset - launch.program().shared_base.count(),
                  describe_thread(launch, earlier.warp, earlier.lane), kDid[static_cast<int>(earlier.intent)],
                  describe_place(launch.program(), earlier.pc))));
}

void RaceChecker::access(const Warp& warp, int lane, std::uint32_t offset, std::uint32_t bytes, Intent intent) {
  const std::span<History> histories = histories_of(offset, bytes);
  // Compilers widen loads over padding and unused neighbours, so one written byte is enough.
  if (intent != Intent::Write && unwritten_read_.empty() && std::ranges::none_of(histories, &History::is_written)) {
    unwritten_read_ = describe_fault(warp, lane,
                                     fmt::format("it reads byte {} of shared memory, which nothing has written",
                                                 offset - warp.block->launch().program().shared_base.count()));
  }
  // Polling a word that atomics change is how a thread waits for a lock or a barrier object.
  Clock& clock = clocks_[warp.index];
  if (has_synchronised_ && (intent == Intent::Atomic || (intent == Intent::Read && histories[0].is_atomic))) {
    catch_up(clock, flag_clock_);
  }

  const Access access{clock[warp.index], warp.pc, static_cast<std::uint8_t>(warp.index),
                      static_cast<std::uint8_t>(lane), intent};
  const auto require_order = [&](const Access& earlier) {
    if (earlier.time > clock[earlier.warp]) report_race(warp, access, earlier, offset);
  };
  for (History& history : histories) {
    require_order(history.write);
    if (intent == Intent::Write) {
      for (const Access& use : history.uses) require_order(use);
      history = {.write = access, .is_written = true};
    } else {
      if (history.uses[0].warp != access.warp) history.uses[1] = history.uses[0];
      history.uses[0] = access;
      history.is_atomic |= intent == Intent::Atomic;
    }
    offset += 1U << granule_shift_;
  }
}

}  // namespace warpsim::exec
