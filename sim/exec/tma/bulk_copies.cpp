#include "exec/tma/bulk_copies.hpp"

#include <cstring>

#include "exec/block.hpp"
#include "exec/memory/bounds.hpp"
#include "exec/memory/mbarriers.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

constexpr std::uint32_t kChunk = Tile::kChunkBytes;

int leader_of(const Warp& warp) { return std::countr_zero(warp.executed); }
SharedSpan span_of(const GlobalPiece& piece) { return {piece.shared_offset, piece.bytes}; }

/// Calls `visit(offset, bytes)` for all the shared memory that a load writes.
template <class Visit>
void for_each_written(const Tile& tile, const std::vector<GlobalPiece>& pieces, Visit visit) {
  const auto visit_run = [&](std::uint32_t offset, std::uint32_t /*done*/, std::uint32_t bytes) {
    visit(offset, bytes);
  };
  for (const GlobalPiece& piece : pieces) tile.for_each_run(span_of(piece), visit_run);
  for (const SharedSpan& span : tile.outside) tile.for_each_run(span, visit_run);
}

/// To nearest even.
std::uint32_t rounded_to_tf32(std::uint32_t bits) {
  constexpr std::uint32_t kDropped = 0x1fff;
  if ((bits & 0x7fff'ffffU) > 0x7f80'0000U) return 0x7fff'e000;
  return (bits + kDropped / 2 + (bits >> 13U & 1U)) & ~kDropped;
}

/// Faults unless each of the piece's chunks starts in one buffer. The last may hang over its end, as a card has memory
/// there.
Allocation& buffer_of_chunks(Warp& warp, const GlobalPiece& piece, Intent intent) {
  Allocation* buffer = warp.block->memory().near(piece.address);
  const DeviceAddress last_chunk = piece.address + round_up(piece.bytes, kChunk) - kChunk;
  if (buffer != nullptr && piece.address % kChunk == 0 && last_chunk - buffer->address() < buffer->size())
    return *buffer;
  return buffer_at(warp, leader_of(warp), piece.address, piece.bytes, kChunk, intent);
}

/// Faults likewise, and drops what hangs over. Returns whether no piece has words that wait for the commit.
bool check_pieces(Warp& warp, Tile& tile, Intent intent, bool minds_deferred) {
  GlobalView& view = warp.block->view();
  bool is_settled = true;
  for (GlobalPiece& piece : tile.pieces) {
    Allocation& buffer = buffer_of_chunks(warp, piece, intent);
    const std::uint64_t offset = piece.address - buffer.address();
    piece.bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(piece.bytes, buffer.size() - offset));
    if (minds_deferred && view.has_deferred())
      is_settled = is_settled && view.to_read(buffer, offset, piece.bytes) != nullptr;
  }
  return is_settled;
}

std::shared_ptr<AsyncOperation> describe(AsyncOperation::Kind kind, Tile tile) {
  auto operation = std::make_shared<AsyncOperation>(kind);
  operation->pieces = std::move(tile.pieces);
  operation->rows_outside = tile.rows_outside;
  return operation;
}

class BulkLoad final : public LandingOperation {
 public:
  BulkLoad(const Block& block, Tile tile, const Destinations& to, const TensorMap* map)
      : LandingOperation(Kind::Load, block.cluster()),
        memory_(block.memory()),
        view_(block.view()),
        tile_(std::move(tile)),
        mbarrier_(to.mbarrier),
        fills_with_nan_(map != nullptr && map->fills_with_nan),
        rounds_to_tf32_(map != nullptr && map->type >= TensorType::Tf32) {
    blocks = to.blocks;
    shared_bytes = tile_.bytes;
    pieces = std::move(tile_.pieces);
    rows_outside = tile_.rows_outside;
  }

  void land(int rank) override {
    std::byte* const shared = cluster().shared(rank).data();
    for (const GlobalPiece& piece : pieces) {
      const std::byte* from = bytes_of(piece);
      tile_.for_each_run(span_of(piece), [&](std::uint32_t offset, std::uint32_t done, std::uint32_t bytes) {
        // A copy of a known size is one move.
        bytes == kChunk ? std::memcpy(shared + offset, from + done, kChunk)
                        : std::memcpy(shared + offset, from + done, bytes);
        if (rounds_to_tf32_) round_words({shared + offset, bytes});
      });
    }
    for (const SharedSpan& span : tile_.outside) {
      tile_.for_each_run(span, [&](std::uint32_t offset, std::uint32_t /*done*/, std::uint32_t bytes) {
        fill({shared + offset, bytes});
      });
    }
    if (RaceChecker* checker = cluster().checker()) {
      for_each_written(tile_, pieces, [&](std::uint32_t offset, std::uint32_t bytes) {
        checker->land({rank, offset}, bytes, {rank, mbarrier_});
      });
    }
    change_mbarrier(cluster(), {rank, mbarrier_}, {.transactions = 0 - shared_bytes});
  }

 private:
  [[nodiscard]] const std::byte* bytes_of(const GlobalPiece& piece) const {
    Allocation& buffer = *memory_.near(piece.address);
    const std::uint64_t offset = piece.address - buffer.address();
    const std::byte* seen = view_.to_read(buffer, offset, piece.bytes);
    return seen != nullptr ? seen : buffer.touch(offset);
  }

  static void round_words(std::span<std::byte> bytes) {
    for (std::size_t at = 0; at + 4 <= bytes.size(); at += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      word = rounded_to_tf32(word);
      std::memcpy(&bytes[at], &word, sizeof word);
    }
  }

  /// 0x7ff7, repeated, is a NaN of every format.
  void fill(std::span<std::byte> bytes) const {
    for (std::size_t at = 0; at < bytes.size(); ++at)
      bytes[at] = static_cast<std::byte>(!fills_with_nan_ ? 0 : at % 2 == 0 ? 0xf7 : 0x7f);
  }

  DeviceMemory& memory_;
  GlobalView& view_;
  Tile tile_;
  std::uint32_t mbarrier_;
  bool fills_with_nan_;
  bool rounds_to_tf32_;
};

class PeerCopy final : public LandingOperation {
 public:
  PeerCopy(const Block& block, std::span<const std::byte> data, SharedPlace to, std::uint32_t mbarrier, Update update)
      : LandingOperation(Kind::PeerCopy, block.cluster()),
        data_(data.begin(), data.end()),
        offset_(to.offset),
        mbarrier_(mbarrier),
        update_(update) {
    blocks = 1U << to.rank;
    shared_bytes = static_cast<std::uint32_t>(data.size());
  }

  void land(int rank) override {
    std::byte* const to = cluster().shared(rank).data() + offset_;
    if (update_ == nullptr) std::ranges::copy(data_, to);
    for (std::size_t at = 0; update_ != nullptr && at < data_.size(); at += kChunk) {
      LaneData chunk;
      std::memcpy(chunk.value.data(), &data_[at], kChunk);
      update_(to + at, chunk);
    }
    if (RaceChecker* checker = cluster().checker()) checker->land({rank, offset_}, shared_bytes, {rank, mbarrier_});
    change_mbarrier(cluster(), {rank, mbarrier_}, {.transactions = 0 - shared_bytes});
  }

 private:
  std::vector<std::byte> data_;
  std::uint32_t offset_;
  std::uint32_t mbarrier_;
  Update update_;
};

}  // namespace

std::shared_ptr<AsyncOperation> start_load(Warp& warp, Tile tile, const Destinations& to, const TensorMap* map) {
  const int lane = leader_of(warp);
  for (const int rank : SetBits(to.blocks))
    require_shared(warp, lane, {rank, tile.extent.offset}, tile.extent.bytes, kChunk, Intent::Write);
  if (!check_pieces(warp, tile, Intent::Read, true)) return nullptr;
  for (const int rank : SetBits(to.blocks)) {
    if (RaceChecker* checker = warp.block->checker()) {
      for_each_written(tile, tile.pieces, [&](std::uint32_t offset, std::uint32_t bytes) {
        checker->access(warp, lane, {rank, offset}, bytes, Intent::Write, Way::Signalled);
      });
    }
    prepare_to_signal(warp, lane, {rank, to.mbarrier});
  }
  return std::make_shared<BulkLoad>(*warp.block, std::move(tile), to, map);
}

// The data goes at once, which is one of the timings that a correct program allows for.
std::shared_ptr<AsyncOperation> start_store(Warp& warp, Tile tile, Update update) {
  Block& block = *warp.block;
  const int lane = leader_of(warp);
  require_shared(warp, lane, {block.rank(), tile.extent.offset}, tile.extent.bytes, kChunk, Intent::Read);
  if (!check_pieces(warp, tile, update != nullptr ? Intent::Atomic : Intent::Write, update == nullptr)) return nullptr;
  for (const GlobalPiece& piece : tile.pieces) {
    std::array<std::byte, kLineBytes> data{};
    tile.for_each_run(span_of(piece), [&](std::uint32_t offset, std::uint32_t done, std::uint32_t bytes) {
      if (block.checker() != nullptr)
        block.checker()->access(warp, lane, {block.rank(), offset}, bytes, Intent::Read, Way::BulkRead);
      std::memcpy(&data[done], &block.shared()[offset], bytes);
    });
    Allocation& buffer = *block.memory().near(piece.address);
    const std::uint64_t offset = piece.address - buffer.address();
    if (update == nullptr) std::memcpy(block.view().to_write(buffer, offset, piece.bytes), data.data(), piece.bytes);
    for (std::uint32_t at = 0; update != nullptr && at < piece.bytes; at += kChunk) {
      std::memcpy(block.view().defer(warp.moment->sm_cycle, buffer, offset + at, kChunk, update, {}).value.data(),
                  &data[at], kChunk);
    }
  }
  return describe(update != nullptr ? AsyncOperation::Kind::Reduction : AsyncOperation::Kind::Store, std::move(tile));
}

std::shared_ptr<AsyncOperation> start_prefetch(const Warp& warp, Tile tile) {
  std::erase_if(tile.pieces,
                [&](const GlobalPiece& piece) { return warp.block->memory().near(piece.address) == nullptr; });
  return describe(AsyncOperation::Kind::Prefetch, std::move(tile));
}

std::shared_ptr<AsyncOperation> start_peer_copy(Warp& warp, SharedSpan from, SharedPlace to, std::uint32_t mbarrier,
                                                Update update) {
  const int lane = leader_of(warp);
  // Nothing on this side waits for such a copy, so its read counts as done.
  const std::byte* data = shared_at(warp, lane, from.offset, from.bytes, kChunk, Intent::Read);
  cluster_shared_at(warp, lane, to, from.bytes, kChunk, update != nullptr ? Intent::Atomic : Intent::Write,
                    Way::Signalled);
  prepare_to_signal(warp, lane, {to.rank, mbarrier});
  return std::make_shared<PeerCopy>(*warp.block, std::span(data, from.bytes), to, mbarrier, update);
}

std::optional<TensorMap> read_tensor_map(Warp& warp, DeviceAddress address) {
  constexpr std::uint32_t kAlignment = 64;
  TensorMap::Encoded words{};
  for (std::uint32_t at = 0; at < TensorMap::kBytes; at += kAlignment) {
    Allocation& buffer = buffer_at(warp, leader_of(warp), address + at, kAlignment, kAlignment, Intent::Read);
    const std::byte* half = warp.block->view().to_read(buffer, address + at - buffer.address(), kAlignment);
    if (half == nullptr) return std::nullopt;
    std::memcpy(&words[at / 4], half, kAlignment);
  }
  std::optional<TensorMap> map = TensorMap::decode(words);
  if (!map) fault(warp, leader_of(warp), "its tensor map is not one", FaultKind::IllegalInstruction);
  return map;
}

}  // namespace warpsim::exec
