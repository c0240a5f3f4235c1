#pragma once

#include <deque>
#include <vector>

#include "engine/pool.hpp"
#include "gpu/sm/cluster_network.hpp"
#include "gpu/sm/coalescer.hpp"
#include "gpu/sm/l1_cache.hpp"
#include "gpu/sm/memory_port.hpp"
#include "gpu/sm/mio.hpp"

namespace warpsim {

/// The load/store unit times global and local accesses: through the coalescer and the L1, in order, to the SM's port.
/// When its credits run out the line at the head waits, then the queues behind it fill, and then the schedulers stall.
class Lsu {
 public:
  struct Wiring {
    const GpuConfig& config;
    int sm = 0;
    Cycles commit_delay;  ///< within this many cycles of its issue, an access has been committed
    DataStage& stage;
    L1Cache& cache;
    Mio& mio;
    ClusterNetwork& network;
    MemoryPort& port;
    Completions& completions;
  };

  /// What another unit adds to an access that passes through it.
  struct Detour {
    Cycles earliest;  ///< start here
    Cycles latency;   ///< from its data to its result
    bool in_order;    ///< its result follows those of its warp's earlier such accesses
  };

  explicit Lsu(const Wiring& wiring);

  [[nodiscard]] Entrance entrance(int scheduler) const { return {&queues_[scheduler].gate(), WarpState::LgThrottle}; }
  OperationTimes issue(const Issue& issue, Detour detour = {});
  /// Only replies move it on.
  static constexpr Cycles next_event() { return Cycles::never(); }
  /// Sends the lines that it has credits for.
  void advance(Cycles now);
  void accept_reply(std::uint32_t tag, Cycles now);

  /// They may be those of the slot's previous warp.
  [[nodiscard]] bool has_unacknowledged_writes(WarpSlot warp) const { return unacknowledged_writes_[warp] > 0; }

  /// What a reply leads to, step by step.
  enum class PrefetchStep : std::uint8_t { Lists, Requests, Mshrs, Lines };
  void host_prefetch(PrefetchStep step, Cycles end) const;

 private:
  /// One warp instruction.
  struct Operation {
    Ticket ticket;
    SmKernelState* kernel_state = nullptr;
    Cycles done;   ///< so far
    Cycles start;  ///< until it has started, the earliest
    Cycles tail;
    FineCycles stage_time;
    Cycles replays;  ///< from its first line to its last
    Pc pc = 0;
    std::uint32_t l2_policy = 0;
    int unsent_lines = 0;
    int awaited = 1;                                  ///< replies, and its own passage through the L1
    std::uint32_t follower = Pool<Operation>::kNone;  ///< whose result waits for this one's
    std::uint8_t scheduler = 0;
    bool started = false;
    bool in_order = false;

    [[nodiscard]] const Usage& usage() const { return *ticket.instruction->usage; }
  };
  using OperationId = Pool<Operation>::Id;

  /// The latest of a warp's operations whose results come in order.
  struct LastInOrder {
    OperationId pending = Pool<Operation>::kNone;
    Cycles done;
  };

  /// One line at the memory system.
  struct Request {
    SmKernelState* kernel_state = nullptr;
    std::uint32_t owner = 0;  ///< a read's MSHR; otherwise the operation that waits, if one does
    WarpSlot writer = 0;
    RequestKind kind = RequestKind::Read;
    std::uint8_t sectors = 0;
    bool fills_l1 = true;  ///< an asynchronous copy's data goes straight to shared memory
  };

  void keep_in_order(OperationId id);
  void pass_turn(const Operation& operation, Cycles done);
  int gather_lines(const Issue& issue);
  CoalescedTotals gather_local_lines(const Issue& issue);
  int passes_of(const Issue& issue, int lines);
  [[nodiscard]] bool has_credit(MemoryAction action) const;
  Cycles take_turn(Operation& operation, Cycles now);
  void leave_queue(OperationId id, Cycles last_turn);
  void read_line(OperationId id, const CacheAccess& access, Cycles at);
  void write_line(OperationId id, const CacheAccess& access, const LineAccess& line, Cycles at);
  void send(const Operation& operation, Request request, const LineAccess& line, Cycles at);
  void settle(OperationId id, Cycles done);

  Wiring wiring_;
  const SmConfig& sm_;
  bool flat_;
  Cycles latency_;
  FineCycles line_time_;
  FineCycles fill_time_;     ///< of a sector
  FineCycles address_time_;  ///< the least that any instruction takes
  FineCycles plain_time_;    ///< of a coalesced 4-byte access, which the latency covers

  std::vector<IssueQueue> queues_;          ///< by scheduler
  std::vector<int> unacknowledged_writes_;  ///< lines, by warp slot
  std::vector<LastInOrder> last_in_order_;  ///< by warp slot
  int read_sectors_out_ = 0;
  int write_sectors_out_ = 0;
  Pool<Operation> operations_;
  Pool<Request> requests_;
  std::deque<OperationId> waiting_;
  std::vector<LineAccess> lines_;  ///< of the waiting operations, from `lines_sent_` on
  std::size_t lines_sent_ = 0;
};

}  // namespace warpsim
