#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "engine/pool.hpp"
#include "gpu/sm/cluster_network.hpp"
#include "gpu/sm/memory_port.hpp"

namespace warpsim {

/// The tensor memory accelerator. It takes copies from one queue, in order, and cuts each into requests for lines,
/// which go round the L1. A load lands once its last reply has come; a store is done once it has left shared memory.
class TmaUnit {
 public:
  TmaUnit(const SmConfig& sm, DataStage& stage, ClusterNetwork& network, MemoryPort& port, Completions& completions);

  [[nodiscard]] Entrance entrance() const { return {&queue_.gate(), WarpState::MioThrottle}; }
  OperationTimes issue(const Issue& issue);
  [[nodiscard]] Cycles next_event() const { return next_event_; }
  void advance(Cycles now);
  void accept_reply(std::uint32_t tag, Cycles now);

  void forget_maps() { maps_.clear(); }

 private:
  struct Copy {
    ClusterNetwork::Sender sender;
    std::shared_ptr<AsyncOperation> operation;
    Pc pc = 0;
    std::uint32_t l2_policy = 0;
    Cycles ready;
    std::optional<Cycles> first_data{};
    std::size_t sent = 0;  ///< of its pieces
    int awaited = 1;       ///< a load's replies, and the last of its requests
    bool started = false;
  };
  using CopyId = Pool<Copy>::Id;

  struct Request {
    SmKernelState* kernel_state = nullptr;
    CopyId load = Pool<Copy>::kNone;
    std::uint8_t sectors = 0;
    bool is_read = true;
  };

  struct CachedMap {
    DeviceAddress address;
    Cycles ready;
  };

  Cycles fetch_map(DeviceAddress address, Cycles now);
  bool send_requests(CopyId id, Cycles now);
  void send(CopyId id, const GlobalPiece& piece, Cycles now);
  void spend(const Copy& copy, FineCycles time);
  void finish(CopyId id, Cycles now);
  void settle_load(CopyId id, Cycles now, Cycles at);
  void release(CopyId id);

  const SmConfig& sm_;
  const TmaConfig& config_;
  DataStage& stage_;
  ClusterNetwork& network_;
  MemoryPort& port_;
  Completions& completions_;
  Cycles next_event_ = Cycles::never();
  FineCycles request_time_;
  FineCycles sector_time_;  ///< of a store
  IssueQueue queue_;
  FineCycles engine_free_at_;
  bool awaits_credit_ = false;
  int read_sectors_out_ = 0;
  int write_sectors_out_ = 0;
  Pool<Copy> copies_;
  Pool<Request> requests_;
  std::deque<CopyId> waiting_;
  std::vector<CachedMap> maps_;  ///< the most recently used last
};

}  // namespace warpsim
