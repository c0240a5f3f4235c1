#pragma once

#include <vector>

#include "exec/memory/global_view.hpp"
#include "exec/memory/mbarriers.hpp"

namespace warpsim::exec {

/// What one instruction's lanes send to blocks of their cluster: st.async, red.async, or arrivals.
class Messages final : public LandingOperation {
 public:
  /// A store or a reduction.
  struct Payload {
    Update update = nullptr;
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
    LaneData data{};
  };

  explicit Messages(std::shared_ptr<Cluster> cluster) : LandingOperation(Kind::Message, std::move(cluster)) {}

  // These fault as an access would.
  void add_arrival(Warp& warp, int lane, SharedPlace mbarrier, const MbarrierChange& change);
  void add_write(Warp& warp, int lane, SharedPlace mbarrier, const Payload& payload, Intent intent);

  void land(int rank) override;

 private:
  struct Message {
    SharedPlace mbarrier;
    MbarrierChange change;
    Payload payload{};
  };

  std::vector<Message> messages_;
};

}  // namespace warpsim::exec
