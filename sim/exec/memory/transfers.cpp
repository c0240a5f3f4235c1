// Loads and stores.
#include <array>
#include <cstdint>

#include "exec/memory/staging.hpp"

namespace warpsim::exec {
namespace {

/// Calls `bind` with a value of the type that the instruction's modifiers name. Stores need no sign.
template <Direction Way, class Bind>
Operation with_element_type(Binder& in, Bind bind) {
  constexpr bool kExtends = Way == Direction::Load;
  switch (in.take_one_of({"U8", "S8", "U16", "S16", "64", "128", "32"}).value_or(-1)) {
    case 0:
      return bind(std::uint8_t{});
    case 1:
      return bind(std::conditional_t<kExtends, std::int8_t, std::uint8_t>{});
    case 2:
      return bind(std::uint16_t{});
    case 3:
      return bind(std::conditional_t<kExtends, std::int16_t, std::uint16_t>{});
    case 4:
      return bind(Words<2>{});
    case 5:
      return bind(Words<4>{});
    default:
      return bind(std::uint32_t{});
  }
}

/// A load's register comes before its address, and a store's after.
template <Direction Way, class T, class BindAddress>
auto bind_transfer(Binder& in, BindAddress bind_address) {
  constexpr bool kLoads = Way == Direction::Load;
  Access access{kLoads ? load_update<T> : store_update<T>, sizeof(T), kLoads ? Intent::Read : Intent::Write};
  if (kLoads) access.result = in.registers(access.words());
  const auto address = bind_address(in);
  if (!kLoads) access.value = in.registers(access.words());
  return std::pair(access, address);
}

template <Direction Way, class T, class Move>
bool transfer_chunk(Warp& warp, const Access& access, int first, std::uint32_t mask, Move move) {
  alignas(32) Staged<T> staged;
  if (Way == Direction::Store) from_registers(staged, warp, access.value, first);
  if (!move(staged)) return false;
  if (Way == Direction::Load) to_registers(staged, warp, access.result, first, mask);
  return true;
}

template <Direction Way>
Operation bind_global_transfer(Binder& in) {
  in.require_one_of({"E"});
  allow_cache_modifiers(in);
  return with_element_type<Way>(in, [&]<class T>(T) {
    const auto [bound_access, bound_pointer] = bind_transfer<Way, T>(in, Pointer::bind);
    const auto slowly = in.instruction().usage.memory.space == MemorySpace::Generic ? access_generic : access_global;
    Operation any = Operation::vectorised([access = bound_access, pointer = bound_pointer, slowly](Warp& warp) {
      for_each_chunk(warp.executed, [&](int first, std::uint32_t mask) {
        const DeviceAddress* addresses = note_addresses(warp, pointer, first);
        const auto move = [&](Staged<T>& staged) { return move_global<Way>(staged, warp, addresses, mask); };
        if (transfer_chunk<Way, T>(warp, access, first, mask, move)) {
          warp.issued->global_lanes |= LaneMask{mask} << first;
          return;
        }
        for (const int lane : SetBits(mask)) slowly(warp, first + lane, addresses[lane], access);
      });
    });
    return Operation::vectorised([access = bound_access, pointer = bound_pointer, any = std::move(any)](Warp& warp) {
      const auto move = [&](Staged<T>& staged) { return move_affine<Way>(staged, warp, pointer); };
      if (warp.executed != ~0U || !transfer_chunk<Way, T>(warp, access, 0, ~0U, move)) return any.run(warp);
      warp.issued->global_lanes = warp.executed;
    });
  });
}

Offset bind_offset(Binder& in) { return in.offset(); }

template <Direction Way>
Operation bind_shared_transfer(Binder& in) {
  in.take("U");
  return with_element_type<Way>(in, [&]<class T>(T) {
    const auto [bound_access, bound_address] = bind_transfer<Way, T>(in, bind_offset);
    return Operation::vectorised([access = bound_access, address = bound_address](Warp& warp) {
      warp.issued->shared_lanes = warp.executed;
      for_each_chunk(warp.executed, [&](int first, std::uint32_t mask) {
        const std::uint32_t* offsets = note_offsets(warp, address, first);
        const auto move = [&](Staged<T>& staged) { return move_shared<Way>(staged, warp, offsets, mask); };
        if (transfer_chunk<Way, T>(warp, access, first, mask, move)) return;
        for (const int lane : SetBits(mask)) access_shared(warp, first + lane, offsets[lane], access);
      });
    });
  });
}

/// Where all lanes use one offset, as spills do, local memory is so many more registers.
bool transfer_local_rows(Warp& warp, const Access& access, const std::uint32_t* offsets, int first,
                         std::uint32_t mask) {
  const std::uint32_t offset = offsets[std::countr_zero(mask)];
  if (access.bytes < 4 || offset >= warp.block->launch().driver().local_bytes() || (offset & (access.bytes - 1)) != 0 ||
      !pattern_of<std::uint32_t>(offsets, mask, 0, offset).is_same) {
    return false;
  }
  std::uint32_t* row = warp.block->local_words(warp) + std::size_t{offset} / 4 * warp.lanes + first;
  for (int word = 0; word < access.words(); ++word, row += warp.lanes) {
    if (access.intent == Intent::Read) {
      store_lanes(access.result.write(warp, word) + first, row, mask);
    } else {
      store_lanes(row, access.value.read(warp, word) + first, mask);
    }
  }
  return true;
}

Operation local_transfer(const std::pair<Access, Offset>& bound) {
  return Operation::vectorised([access = bound.first, address = bound.second](Warp& warp) {
    warp.issued->local_lanes = warp.executed;
    for_each_chunk(warp.executed, [&](int first, std::uint32_t mask) {
      const std::uint32_t* offsets = note_offsets(warp, address, first, MemorySpace::Local);
      if (transfer_local_rows(warp, access, offsets, first, mask)) return;
      for (const int lane : SetBits(mask)) access_local(warp, first + lane, offsets[lane], access);
    });
  });
}

template <Direction Way>
Operation bind_local_transfer(Binder& in) {
  allow_cache_modifiers(in);
  return with_element_type<Way>(in, [&]<class T>(T) { return local_transfer(bind_transfer<Way, T>(in, bind_offset)); });
}

struct ConstantLoad {
  Update update;
  std::uint32_t bytes;
  Destination<std::uint64_t> result;
  std::uint32_t bank;
  Offset address;

  /// Addresses wrap within the bank.
  [[nodiscard]] std::uint32_t offset(const Warp& warp, int lane) const {
    return address.at(warp, lane) & (kConstantBankBytes - bytes);
  }

  [[nodiscard]] LaneData read(const Warp& warp, std::uint32_t at) const {
    LaneData data;
    update(const_cast<std::byte*>((*warp.constants)[bank]) + at, data);
    return data;
  }
};

Operation constant_load(const ConstantLoad& load) {
  if (load.address.base.place == Word::Place::Register) {
    return Operation::of([load](Warp& warp) {
      for (const int lane : SetBits(warp.executed)) {
        const std::uint32_t offset = load.offset(warp, lane);
        warp.issued->offsets[lane] = load.bank * kConstantBankBytes + offset;
        const LaneData data = load.read(warp, offset);
        load.result.low.set(warp, lane, data.value[0]);
        load.result.high.set(warp, lane, data.value[1]);
      }
    });
  }
  return Operation::vectorised([load](Warp& warp) {
    const std::uint32_t offset = load.offset(warp, 0);
    if (warp.issued != nullptr && !load.result.is_uniform())
      warp.issued->offsets.fill(load.bank * kConstantBankBytes + offset);
    const LaneData data = load.read(warp, offset);
    broadcast(warp, load.result.low, data.value[0]);
    if (load.bytes == 8) broadcast(warp, load.result.high, data.value[1]);
  });
}

/// Whole words from a fixed place, as a kernel's arguments are.
Operation fixed_constant_load(const ConstantLoad& load) {
  const std::uint32_t offset = load.address.displacement & (kConstantBankBytes - load.bytes);
  return Operation::vectorised([result = load.result, bank = load.bank, offset, is_wide = load.bytes == 8](Warp& warp) {
    if (warp.issued != nullptr && !result.is_uniform()) warp.issued->offsets.fill(bank * kConstantBankBytes + offset);
    const auto word = [&](std::uint32_t at) {
      return Word{Word::Place::Constant, static_cast<std::uint8_t>(bank), at}.scalar(warp);
    };
    broadcast(warp, result.low, word(offset));
    if (is_wide) broadcast(warp, result.high, word(offset + 4));
  });
}

Operation bind_constant_load(Binder& in) {
  return with_element_type<Direction::Load>(in, [&]<class T>(T) {
    if (sizeof(T) > 8) Binder::refuse("a constant load moves 64 bits at most");
    const auto result = sizeof(T) == 8 ? in.destination<std::uint64_t>()
                                       : Destination<std::uint64_t>{in.destination<std::uint32_t>().low};
    const Operand& place = in.next(OperandKind::Constant);
    if (place.negated || place.inverted || place.absolute || !place.suffix.empty()) {
      Binder::refuse("a loaded constant cannot be modified");
    }
    const Offset address{in.general_word(place.index), Binder::uniform_word(place.uniform), place.scale,
                         static_cast<std::uint32_t>(place.value)};
    const ConstantLoad load{load_update<T>, sizeof(T), result, place.bank, address};
    const bool is_fixed = place.index == kNoRegister && place.uniform == kNoRegister;
    return is_fixed && sizeof(T) >= 4 ? fixed_constant_load(load) : constant_load(load);
  });
}

/// A prefetch of an address that is in no buffer does nothing.
Operation bind_cache_control(Binder& in) {
  in.allow({"E", "D", "U", "C", "I"});
  const int action = in.require_one_of({"PF1", "PF2", "PML2", "DML2", "IVALL", "IV", "WB", "RS", "RML2"});
  if (in.remaining() == 0) return Operation::nothing();
  const Pointer pointer = Pointer::bind(in);
  if (action > 3) return Operation::nothing();
  return Operation::of([pointer](Warp& warp) {
    for (const int lane : SetBits(warp.executed)) {
      const DeviceAddress address = warp.issued->addresses[lane] = pointer.at(warp, lane) / 4 * 4;
      if (warp.block->memory().near(address) != nullptr) warp.issued->global_lanes |= bit(lane);
    }
  });
}

Operation bind_space_query(Binder& in) {
  in.require_one_of({"E"});
  // D is the shared memory of the cluster.
  constexpr std::array kSpaces{MemorySpace::Global, MemorySpace::Local, MemorySpace::Shared, MemorySpace::Shared};
  const int asked = in.require_one_of({"G", "L", "S", "D"});
  const MemorySpace space = kSpaces[asked];
  const Destination<bool> is_there = in.optional_predicate_destination();
  if (in.registers(1).first != kNoRegister) Binder::refuse("QSPC can only give a predicate");
  const Pointer pointer = Pointer::bind(in);
  return Operation::of([=](Warp& warp) {
    for (const int lane : SetBits(warp.executed)) {
      const DeviceAddress address = pointer.at(warp, lane);
      const bool is_own = warp.block->place_of(static_cast<std::uint32_t>(address)).rank == warp.block->rank();
      is_there.set(warp, lane, space_of(address) == space && (asked != 2 || is_own));
    }
  });
}

constexpr std::array kLoadStoreSemantics{
    Semantics{"LDG", bind_global_transfer<Direction::Load>},
    Semantics{"STG", bind_global_transfer<Direction::Store>},
    Semantics{"LD", bind_global_transfer<Direction::Load>},
    Semantics{"ST", bind_global_transfer<Direction::Store>},
    Semantics{"LDS", bind_shared_transfer<Direction::Load>},
    Semantics{"STS", bind_shared_transfer<Direction::Store>},
    Semantics{"LDL", bind_local_transfer<Direction::Load>},
    Semantics{"STL", bind_local_transfer<Direction::Store>},
    Semantics{"LDC", bind_constant_load},
    Semantics{"ULDC", bind_constant_load},

    Semantics{"CCTL", bind_cache_control},
    Semantics{"QSPC", bind_space_query},
};

}  // namespace

std::span<const Semantics> load_store_semantics() { return kLoadStoreSemantics; }

}  // namespace warpsim::exec
