#include "exec/memory/mbarriers.hpp"

#include <fmt/format.h>

#include <array>

#include "exec/block.hpp"
#include "exec/memory/lane_access.hpp"
#include "exec/memory/messages.hpp"
#include "support/quantity_text.hpp"

namespace warpsim::exec {
namespace {

/// The bits of sm_90's mbarrier. Its expected and pending counts are stored negated.
class Mbarrier {
 public:
  static std::uint64_t changed(std::uint64_t bits, const MbarrierChange& change) {
    const std::uint64_t expected =
        (field(bits, kExpected) + (change.drops_out ? change.arrivals : 0)) & low_bits(kExpected.width);
    const std::uint64_t transactions =
        (field(bits, kTransactions) + change.transactions) & low_bits(kTransactions.width);
    const std::uint64_t pending = (field(bits, kPending) + change.arrivals) & low_bits(kPending.width);
    const bool completes = pending == 0 && transactions == 0;
    return expected << kExpected.first | transactions << kTransactions.first |
           (completes ? expected : pending) << kPending.first | ((bits & kPhase) ^ (completes ? kPhase : 0));
  }

  /// `state` is the high word of its bits in some phase.
  static bool has_passed(std::uint64_t bits, std::uint32_t state) {
    return ((bits ^ std::uint64_t{state} << 32) & kPhase) != 0;
  }

  static bool in_one_phase(std::uint32_t state, std::uint32_t other) {
    return !has_passed(std::uint64_t{other} << 32, state);
  }

  static std::int64_t expected_arrivals(std::uint64_t bits) { return -signed_field(bits, kExpected); }
  static std::int64_t pending_arrivals(std::uint64_t bits) { return -signed_field(bits, kPending); }
  static std::int64_t pending_bytes(std::uint64_t bits) { return signed_field(bits, kTransactions); }

 private:
  struct Field {
    int first;
    int width;
  };
  static constexpr Field kExpected{1, 20};
  static constexpr Field kTransactions{21, 21};
  static constexpr Field kPending{43, 20};
  static constexpr std::uint64_t kPhase = bit(63);

  static std::uint64_t field(std::uint64_t bits, Field which) { return bits >> which.first & low_bits(which.width); }
  static std::int64_t signed_field(std::uint64_t bits, Field which) {
    return static_cast<std::int64_t>(bits << (64 - which.first - which.width)) >> (64 - which.width);
  }
};

std::uint64_t mbarrier_bits(const std::byte* place) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, sizeof bits);
  return bits;
}

/// Finds a lane's mbarrier in its own block, and tells the timing model.
std::byte* own_mbarrier(Warp& warp, int lane, std::uint32_t address, Intent intent) {
  const std::uint32_t offset = warp.issued->offsets[lane] = warp.block->own_offset(address);
  warp.issued->shared_lanes |= bit(lane);
  return shared_at(warp, lane, offset, 8, 8, intent);
}

/// In "A1TR", A gives the arrivals and T the transactions to expect: 0, 1, R for the register, or X for minus it.
Operation bind_mbarrier_arrival(Binder& in) {
  constexpr std::array<std::string_view, 6> kModes{"A1TR", "A1T0", "A0T1", "A0TR", "A0TX", "ART0"};
  const std::string_view mode = kModes[in.take_one_of({"A1TR", "A1T0", "A0T1", "A0TR", "A0TX", "ART0"}).value_or(0)];
  in.take("TRANS64");
  const bool may_be_remote = in.take("RED");
  const bool drops_out = in.take("OPTOUT");
  const auto state = in.destination<std::uint64_t>();
  const Offset address = in.offset();
  const auto count = in.source<std::uint32_t>();
  return Operation::of([=](Warp& warp) {
    Block& block = *warp.block;
    std::shared_ptr<Messages> remote;
    warp.issued->ends_phase = false;
    for (const int lane : SetBits(warp.executed)) {
      const auto amount = [given = count.at(warp, lane)](char code) -> std::uint32_t {
        return code == 'R' ? given : code == 'X' ? 0 - given : code - '0';
      };
      const MbarrierChange change{amount(mode[1]), amount(mode[3]), drops_out};
      SharedPlace place = block.place_of(address.at(warp, lane));
      if (may_be_remote && place.rank != block.rank()) {
        if (!remote) remote = std::make_shared<Messages>(block.cluster());
        remote->add_arrival(warp, lane, place, change);
        continue;
      }
      place.rank = block.rank();
      state.set(warp, lane, mbarrier_bits(own_mbarrier(warp, lane, place.offset, Intent::Atomic)));
      if (block.checker() != nullptr) block.checker()->arrive_at_mbarrier(warp, place);
      warp.issued->ends_phase |= change_mbarrier(*block.cluster(), place, change);
    }
    warp.issued->started = std::move(remote);
  });
}

/// A warp sleeps only if that holds up none of its other lanes. Those that wait to reconverge go on after a time-out.
void fail_to_pass(Warp& warp, const MbarrierWait& wait, bool all_alike) {
  bool& has_slept = warp.block->has_slept(warp);
  const bool others_go_on = warp.simt_stack->has_runnable_path() || (has_slept && warp.simt_stack->is_diverged());
  has_slept = all_alike && !others_go_on;
  if (has_slept) {
    warp.issued->wait = wait;
  } else {
    warp.simt_stack->yield(warp);
  }
}

Operation bind_phase_check(Binder& in) {
  in.take("TRANS64");
  const bool waits = in.take("TRYWAIT");
  const auto passed = in.destination<bool>();
  const Offset address = in.offset();
  const auto state = in.source<std::uint32_t>();
  const bool is_uniform = address.base.place != Word::Place::Register && state.low.place != Word::Place::Register;
  return Operation::of([=](Warp& warp) {
    Block& block = *warp.block;
    const int leader = std::countr_zero(warp.executed);
    const MbarrierWait wait{block.own_offset(address.at(warp, leader)), state.at(warp, leader), warp.executed,
                            passed.index};
    LaneMask alike = is_uniform ? warp.executed : 0;
    for (const int lane : SetBits(warp.executed & ~alike)) {
      if (block.own_offset(address.at(warp, lane)) == wait.mbarrier &&
          Mbarrier::in_one_phase(state.at(warp, lane), wait.state))
        alike |= bit(lane);
    }
    LaneMask passing = 0;
    for (const int lane : SetBits((warp.executed & ~alike) | bit(leader))) {
      const std::uint64_t bits = mbarrier_bits(own_mbarrier(warp, lane, address.at(warp, lane), Intent::Atomic));
      if (!Mbarrier::has_passed(bits, state.at(warp, lane))) continue;
      passing |= lane == leader ? alike : bit(lane);
      if (block.checker() != nullptr) block.checker()->pass_mbarrier(warp, {block.rank(), warp.issued->offsets[lane]});
    }
    passed.assign(warp, warp.executed, passing);
    warp.issued->ends_phase = false;
    if (passing == warp.executed) {
      block.has_slept(warp) = false;
    } else if (waits) {
      fail_to_pass(warp, wait, alike == warp.executed);
    }
  });
}

Operation bind_mbarrier(Binder& in) {
  const int action = in.require_one_of({"ARRIVE", "PHASECHK", "EXCH", "CCTL"});
  if (action == 0) return bind_mbarrier_arrival(in);
  if (action == 1) return bind_phase_check(in);
  if (action == 2) {
    in.require_one_of({"64"});
    if (in.next().index != kNoRegister) Binder::refuse("SYNCS.EXCH cannot return the old value");
    const Offset address = in.offset();
    const auto value = in.source<std::uint64_t>();
    return Operation::of([=](Warp& warp) {
      for (const int lane : SetBits(warp.executed)) {
        const std::uint64_t bits = value.at(warp, lane);
        std::memcpy(own_mbarrier(warp, lane, address.at(warp, lane), Intent::Write), &bits, sizeof bits);
      }
    });
  }
  in.require_one_of({"IV", "IVALL"});
  if (in.remaining() > 0) in.offset();
  return Operation::nothing();
}

/// A warp's arrivals that wait for its cp.async.
class CopyArrival final : public LandingOperation {
 public:
  /// With no `change`, the mbarrier is sm_80's.
  CopyArrival(Warp& warp, const Offset& address, std::optional<MbarrierChange> change)
      : LandingOperation(Kind::CopyArrival, warp.block->cluster()), change_(change) {
    const int rank = warp.block->rank();
    RaceChecker* checker = cluster().checker();
    blocks = 1U << rank;
    if (checker != nullptr) copies_ = checker->copies_of(warp);
    if (checker != nullptr && !change) {
      checker->await_all_copies(warp);
      checker->synchronise(warp);
    }
    for (const int lane : SetBits(warp.executed)) {
      own_mbarrier(warp, lane, address.at(warp, lane), Intent::Atomic);
      offsets_.push_back(warp.issued->offsets[lane]);
      if (checker != nullptr && change) checker->arrive_at_mbarrier(warp, {rank, offsets_.back()});
    }
  }

  void land(int rank) override {
    for (const std::uint32_t offset : offsets_) {
      if (change_) {
        if (cluster().checker() != nullptr) cluster().checker()->land(copies_, {rank, offset});
        change_mbarrier(cluster(), {rank, offset}, *change_);
      } else {
        const std::uint64_t bits = after_arrival_sm80(mbarrier_bits(&cluster().shared(rank)[offset]));
        std::memcpy(&cluster().shared(rank)[offset], &bits, sizeof bits);
      }
    }
  }

 private:
  std::optional<MbarrierChange> change_;
  RaceChecker::CopiesSoFar copies_;
  std::vector<std::uint32_t> offsets_;
};

Operation bind_copy_arrival(Binder& in) {
  in.require_one_of({"LDGSTSBAR"});
  in.require_one_of({"64"});
  std::optional<MbarrierChange> change;
  if (const std::optional<int> counter = in.take_one_of({"ARVCNT", "TRANSCNT"})) {
    change = *counter == 0 ? MbarrierChange{.arrivals = 1} : MbarrierChange{.transactions = ~0U};
  }
  return Operation::of([change, address = in.offset()](Warp& warp) {
    warp.issued->started = std::make_shared<CopyArrival>(warp, address, change);
  });
}

constexpr std::array kMbarrierSemantics{Semantics{"SYNCS", bind_mbarrier}, Semantics{"ARRIVES", bind_copy_arrival}};

}  // namespace

std::uint64_t after_arrival_sm80(std::uint64_t old, std::uint64_t /*operand*/) {
  constexpr std::uint32_t kPending = 0x7fff'ffff;
  const auto low = static_cast<std::uint32_t>(old);
  auto high = static_cast<std::uint32_t>(old >> 32) + 1;
  if ((high & kPending) == 0) high |= (low + 0x4000'0000) & kPending;
  return std::uint64_t{high} << 32 | low;
}

bool change_mbarrier(Cluster& cluster, SharedPlace mbarrier, const MbarrierChange& change) {
  std::byte* place = &cluster.shared(mbarrier.rank)[mbarrier.offset];
  const std::uint64_t old = mbarrier_bits(place);
  const std::uint64_t bits = Mbarrier::changed(old, change);
  std::memcpy(place, &bits, sizeof bits);
  const bool ends_phase = Mbarrier::has_passed(bits, static_cast<std::uint32_t>(old >> 32));
  if (ends_phase && cluster.checker() != nullptr) cluster.checker()->end_phase(mbarrier);
  return ends_phase;
}

void prepare_to_signal(Warp& warp, int lane, SharedPlace mbarrier) {
  cluster_shared_at(warp, lane, mbarrier, 8, 8, Intent::Atomic);
  if (RaceChecker* checker = warp.block->checker()) checker->arrive_at_mbarrier(warp, mbarrier);
}

bool retry_wait(Warp& warp, const MbarrierWait& wait) {
  Block& block = *warp.block;
  if (!Mbarrier::has_passed(mbarrier_bits(&block.shared()[wait.mbarrier]), wait.state)) return false;
  Destination<bool>{wait.predicate}.assign(warp, wait.lanes, wait.lanes);
  block.has_slept(warp) = false;
  if (block.checker() != nullptr) block.checker()->pass_mbarrier(warp, {block.rank(), wait.mbarrier});
  return true;
}

std::string describe_phase(std::uint64_t bits) {
  const std::int64_t bytes = Mbarrier::pending_bytes(bits);
  const std::int64_t arrivals = Mbarrier::pending_arrivals(bits);
  const std::string of_arrivals =
      arrivals == 0 ? "has all its arrivals"
                    : fmt::format("lacks {} of {} arrivals", arrivals, Mbarrier::expected_arrivals(bits));
  if (bytes == 0) return "its phase " + of_arrivals;
  return fmt::format(bytes > 0 ? fmt::runtime("its phase {}, and {} bytes that it expects are missing")
                               : fmt::runtime("its phase {}, and has had {} bytes more than it expects"),
                     of_arrivals, with_commas(std::abs(bytes)));
}

std::span<const Semantics> mbarrier_semantics() { return kMbarrierSemantics; }

}  // namespace warpsim::exec
