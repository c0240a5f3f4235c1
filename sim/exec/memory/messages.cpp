#include "exec/memory/messages.hpp"

#include <array>

#include "exec/block.hpp"
#include "exec/memory/atomic_updates.hpp"
#include "exec/memory/lane_access.hpp"
#include "isa/opcode.hpp"

namespace warpsim::exec {
namespace {

/// STAS and REDAS [R.64], data: the pair of registers holds the data's address, and its mbarrier's.
Operation bind_message(Binder& in, Update update, Intent intent) {
  const auto bytes = static_cast<std::uint32_t>(access_bytes(in.instruction()));
  const Operand& operand = in.next(OperandKind::Address);
  const auto displacement = static_cast<std::uint32_t>(operand.value);
  const Offset to{in.general_word(operand.index), Binder::uniform_word(operand.uniform), 1, displacement};
  const Offset mbarrier{in.general_word(operand.index, 1), Binder::uniform_word(operand.uniform, 1)};
  const RegisterBlock value = in.registers(static_cast<int>(bytes / 4));
  return Operation::of([=](Warp& warp) {
    auto messages = std::make_shared<Messages>(warp.block->cluster());
    for (const int lane : SetBits(warp.executed)) {
      const SharedPlace place = warp.block->place_of(to.at(warp, lane));
      Messages::Payload payload{update, place.offset, bytes};
      for (std::uint32_t word = 0; word < bytes / 4; ++word)
        payload.data.value[word] = value.read(warp, static_cast<int>(word))[lane];
      messages->add_write(warp, lane, {place.rank, warp.block->own_offset(mbarrier.at(warp, lane))}, payload, intent);
    }
    warp.issued->started = std::move(messages);
  });
}

Operation bind_remote_store(Binder& in) {
  constexpr std::array<Update, 3> kStores{store_update<std::uint32_t>, store_update<std::uint64_t>,
                                          store_update<std::array<std::uint32_t, 4>>};
  return bind_message(in, kStores[in.take_one_of({"32", "64", "128"}).value_or(0)], Intent::Write);
}

Operation bind_remote_reduction(Binder& in) { return bind_message(in, bind_combination(in), Intent::Atomic); }

constexpr std::array kMessageSemantics{Semantics{"STAS", bind_remote_store}, Semantics{"REDAS", bind_remote_reduction}};

}  // namespace

void Messages::add_arrival(Warp& warp, int lane, SharedPlace mbarrier, const MbarrierChange& change) {
  prepare_to_signal(warp, lane, mbarrier);
  blocks |= 1U << mbarrier.rank;
  messages_.push_back({mbarrier, change});
}

void Messages::add_write(Warp& warp, int lane, SharedPlace mbarrier, const Payload& payload, Intent intent) {
  cluster_shared_at(warp, lane, {mbarrier.rank, payload.offset}, payload.bytes, payload.bytes, intent, Way::Signalled);
  add_arrival(warp, lane, mbarrier, {.transactions = 0 - payload.bytes});
  messages_.back().payload = payload;
  shared_bytes += payload.bytes;
}

void Messages::land(int rank) {
  for (auto& [mbarrier, change, payload] : messages_) {
    if (mbarrier.rank != rank) continue;
    if (payload.update != nullptr) {
      payload.update(&cluster().shared(rank)[payload.offset], payload.data);
      if (RaceChecker* checker = cluster().checker()) checker->land({rank, payload.offset}, payload.bytes, mbarrier);
    }
    change_mbarrier(cluster(), mbarrier, change);
  }
}

std::span<const Semantics> message_semantics() { return kMessageSemantics; }

}  // namespace warpsim::exec
