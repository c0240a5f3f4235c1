// The instructions of the tensor memory accelerator. Their operands are runs of uniform registers.
#include <fmt/format.h>

#include <array>

#include "exec/block.hpp"
#include "exec/memory/atomic_updates.hpp"
#include "exec/memory/lane_access.hpp"
#include "exec/tma/bulk_copies.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::exec {
namespace {

/// `[URn]`, with the registers that follow it.
struct UniformRun {
  std::uint16_t first = 0;

  static UniformRun bind(Binder& in, int count) {
    const Operand& operand = in.next(OperandKind::Address);
    if (operand.uniform == kNoRegister || operand.index != kNoRegister || operand.value != 0) {
      Binder::refuse("the TMA's addresses are plain uniform registers");
    }
    Binder::uniform_word(operand.uniform, count - 1);
    return {operand.uniform};
  }

  [[nodiscard]] std::uint32_t word(const Warp& warp, int position = 0) const { return warp.uniform[first + position]; }
  [[nodiscard]] DeviceAddress address(const Warp& warp) const {
    return DeviceAddress{word(warp, 1)} << 32U | word(warp);
  }
};

Word bind_l2_policy(Binder& in) {
  return in.remaining() > 0 ? Binder::uniform_word(in.next(OperandKind::Address).descriptor, 1) : Word{};
}

[[noreturn]] void refuse_copy(const Warp& warp, std::string_view why) {
  fault(warp, std::countr_zero(warp.executed), why, FaultKind::IllegalInstruction);
}

/// `start(warp)` gives the operation, or null to have the instruction issued again after the commit.
template <class Start>
Operation tma_operation(Word policy, Start start) {
  return Operation::of([=](Warp& warp) {
    warp.issued->l2_policy = policy.scalar(warp);
    warp.issued->started = start(warp);
    if (warp.issued->started) return;
    warp.issued->completes_at_commit = true;
    warp.next_pc = warp.pc;
  });
}

/// The high half of `extra` names the blocks of a multicast.
Destinations destinations_of(const Warp& warp, UniformRun shared, bool multicasts, std::uint32_t extra) {
  const std::uint32_t blocks =
      multicasts ? extra >> 16U : 1U << std::min(31, warp.block->place_of(shared.word(warp)).rank);
  return {blocks, warp.block->own_offset(shared.word(warp, 1))};
}

/// The low half of `extra` counts chunks.
SharedSpan plain_span(const Warp& warp, UniformRun shared, Word extra) {
  return {warp.block->own_offset(shared.word(warp)), (extra.scalar(warp) & 0xffffU) * Tile::kChunkBytes};
}

/// UBLKCP and UBLKRED.TO.FROM [to], [from], size. An address in shared memory that is written has its mbarrier's next.
Operation bind_bulk_copy(Binder& in) {
  const bool to_shared = in.require_one_of({"G", "S"}) == 1;
  const bool from_shared = in.require_one_of({"G", "S"}) == 1;
  const bool multicasts = to_shared && !from_shared && in.take("MULTICAST");
  const bool adds_floats = in.instruction().has("RN");
  const Update update = in.instruction().opcode == "UBLKRED" ? bind_chunk_reduction(in) : nullptr;
  if (!from_shared && (!to_shared || update != nullptr)) Binder::refuse("the TMA has no such copy");
  const UniformRun to = UniformRun::bind(in, 2);
  const UniformRun from = UniformRun::bind(in, from_shared ? 1 : 2);
  const Word extra = Binder::uniform_word(in.next(OperandKind::Uniform).index);
  return tma_operation(bind_l2_policy(in), [=](Warp& warp) {
    if (!from_shared) {
      return start_load(warp, plain_tile(from.address(warp), plain_span(warp, to, extra)),
                        destinations_of(warp, to, multicasts, extra.scalar(warp)), nullptr);
    }
    const SharedSpan span = plain_span(warp, from, extra);
    if (to_shared) {
      return start_peer_copy(warp, span, warp.block->place_of(to.word(warp)), warp.block->own_offset(to.word(warp, 1)),
                             update);
    }
    std::shared_ptr<AsyncOperation> store = start_store(warp, plain_tile(to.address(warp), span), update);
    if (store) store->adds_floats = adds_floats;
    return store;
  });
}

Operation bind_bulk_prefetch(Binder& in) {
  in.require_one_of({"L2"});
  const UniformRun from = UniformRun::bind(in, 2);
  const Word size = Binder::uniform_word(in.next(OperandKind::Uniform).index);
  return tma_operation(bind_l2_policy(in), [=](Warp& warp) {
    return start_prefetch(warp, plain_tile(from.address(warp), {0, (size.scalar(warp) & 0xffffU) * Tile::kChunkBytes}));
  });
}

/// The operands of a copy through a tensor map: [what goes before the coordinates, and those], [map], extra.
struct TensorOperands {
  int rank = 1;
  bool is_im2col = false;
  int first_coordinate = 0;
  UniformRun run{};
  UniformRun map{};
  Word extra{};  ///< its low half has the filter's offsets

  static TensorOperands bind(Binder& in, int first_coordinate) {
    TensorOperands operands{in.require_one_of({"1D", "2D", "3D", "4D", "5D"}) + 1, in.take("IM2COL"), first_coordinate};
    if (operands.is_im2col && operands.rank < 3) Binder::refuse("im2col needs three dimensions or more");
    operands.run = UniformRun::bind(in, first_coordinate + operands.rank);
    operands.map = UniformRun::bind(in, 2);
    if (in.next_is(OperandKind::Uniform)) operands.extra = Binder::uniform_word(in.next().index);
    return operands;
  }

  [[nodiscard]] TileRequest request(const Warp& warp, bool writes) const {
    TileRequest request{.shared_offset = first_coordinate == 0 ? 0 : warp.block->own_offset(run.word(warp)),
                        .writes = writes};
    for (int dimension = 0; dimension < rank; ++dimension) {
      request.start[dimension] = static_cast<std::int32_t>(run.word(warp, first_coordinate + dimension));
    }
    for (int spatial = 0; is_im2col && spatial < rank - 2; ++spatial) {
      const int width = 16 / (rank - 2);
      request.filter_offsets[spatial] =
          static_cast<std::int64_t>(extra.scalar(warp) >> (spatial * width) & low_bits(width));
    }
    return request;
  }
};

/// As an H100 does.
void check_request(const Warp& warp, const TensorOperands& operands, const TensorMap& map, const TileRequest& request) {
  constexpr std::uint32_t kTileAlignment = 128;
  if (map.rank != operands.rank || map.im2col.has_value() != operands.is_im2col) {
    refuse_copy(warp, fmt::format("its tensor map is for {} copies in {} dimensions", map.im2col ? "im2col" : "tiled",
                                  map.rank));
  }
  try {
    map.check();
  } catch (const InputError& error) {
    refuse_copy(warp, fmt::format("its tensor map is not valid: {}", error.what()));
  }
  if (map.im2col && map.interleave_bytes != 0) {
    fault(warp, std::countr_zero(warp.executed), "im2col copies of interleaved tensors are not modelled");
  }
  if (request.shared_offset % kTileAlignment != 0) {
    fault(warp, std::countr_zero(warp.executed), "its tile in shared memory does not start at a multiple of 128 bytes",
          FaultKind::Misaligned);
  }
  if (request.start[0] * map.unit_bytes() % Tile::kChunkBytes != 0) {
    refuse_copy(warp, fmt::format("it starts at element {} of a row, which is not at a multiple of 16 bytes",
                                  request.start[0]));
  }
  if (request.writes && std::ranges::min(request.start) < 0) refuse_copy(warp, "it stores to a negative coordinate");
  for (int spatial = 0; map.im2col && spatial < map.rank - 2; ++spatial) {
    const std::int64_t start = request.start[spatial + 1];
    if (start < map.im2col->lower[spatial] ||
        start >= static_cast<std::int64_t>(map.sizes[spatial + 1]) + map.im2col->upper[spatial]) {
      refuse_copy(warp,
                  fmt::format("its coordinate {} in dimension {} is outside the map's corners", start, spatial + 1));
    }
  }
}

/// `start(warp, map, tile)` is as for tma_operation.
template <class Start>
Operation tensor_operation(Binder& in, const TensorOperands& operands, bool writes, Start start) {
  return tma_operation(bind_l2_policy(in), [=](Warp& warp) -> std::shared_ptr<AsyncOperation> {
    const std::optional<TensorMap> map = read_tensor_map(warp, operands.map.address(warp));
    if (!map) return nullptr;
    const TileRequest request = operands.request(warp, writes);
    check_request(warp, operands, *map, request);
    std::shared_ptr<AsyncOperation> operation = start(warp, *map, tensor_tile(*map, request));
    if (!operation) return nullptr;
    operation->tensor_map = operands.map.address(warp);
    operation->adds_floats = map->type >= TensorType::F16;
    if (!writes) operation->promotion = map->promotion;
    return operation;
  });
}

Operation bind_tensor_load(Binder& in) {
  const bool multicasts = in.take("MULTICAST");
  const TensorOperands operands = TensorOperands::bind(in, 2);
  return tensor_operation(in, operands, false, [=](Warp& warp, const TensorMap& map, Tile tile) {
    return start_load(warp, std::move(tile),
                      destinations_of(warp, operands.run, multicasts, operands.extra.scalar(warp)), &map);
  });
}

Operation bind_tensor_store(Binder& in) {
  return tensor_operation(in, TensorOperands::bind(in, 1), true, [](Warp& warp, const TensorMap& /*map*/, Tile tile) {
    return start_store(warp, std::move(tile), nullptr);
  });
}

Operation bind_tensor_reduction(Binder& in) {
  const AtomicKind kind = bind_atomic_kind(in);
  return tensor_operation(in, TensorOperands::bind(in, 1), true, [kind](Warp& warp, const TensorMap& map, Tile tile) {
    const Update update = chunk_reduction(kind, map.type);
    if (update == nullptr)
      refuse_copy(warp, fmt::format("there is no such reduction of {}", kTensorTypeNames[map.type]));
    return start_store(warp, std::move(tile), update);
  });
}

Operation bind_tensor_prefetch(Binder& in) {
  in.require_one_of({"L2"});
  return tensor_operation(in, TensorOperands::bind(in, 0), false, [](Warp& warp, const TensorMap& /*map*/, Tile tile) {
    return start_prefetch(warp, std::move(tile));
  });
}

/// Maps are read afresh for each copy, so this matters to the timing model alone.
Operation bind_map_cache_control(Binder& in) {
  const int action = in.require_one_of({"PF", "IV", "IVALL"});
  if (action == 2) return Operation::nothing();
  const auto kind = action == 0 ? AsyncOperation::Kind::MapPrefetch : AsyncOperation::Kind::MapInvalidation;
  return tma_operation({}, [kind, map = UniformRun::bind(in, 2)](const Warp& warp) {
    auto operation = std::make_shared<AsyncOperation>(kind);
    operation->tensor_map = map.address(warp);
    return operation;
  });
}

Operation bind_bulk_commit(Binder& in) {
  return Operation::of([counter = in.instruction().control.read_counter](const Warp& warp) {
    if (RaceChecker* checker = warp.block->checker()) checker->commit_group(warp, Way::BulkRead, counter);
  });
}

constexpr std::array kTmaSemantics{
    Semantics{"UBLKCP", bind_bulk_copy},         Semantics{"UBLKRED", bind_bulk_copy},
    Semantics{"UBLKPF", bind_bulk_prefetch},     Semantics{"UTMALDG", bind_tensor_load},
    Semantics{"UTMASTG", bind_tensor_store},     Semantics{"UTMAREDG", bind_tensor_reduction},
    Semantics{"UTMAPF", bind_tensor_prefetch},   Semantics{"UTMACCTL", bind_map_cache_control},
    Semantics{"UTMACMDFLUSH", bind_bulk_commit},
};

}  // namespace

std::span<const Semantics> tma_semantics() { return kTmaSemantics; }

}  // namespace warpsim::exec
