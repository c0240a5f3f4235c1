#pragma once

#include <map>
#include <memory>
#include <optional>

#include "gpu/sm/unit.hpp"

namespace warpsim {

/// An asynchronous operation on its way into one block's shared memory.
struct Landing {
  std::shared_ptr<AsyncOperation> operation;
  int rank = 0;
  SmKernelState* sender = nullptr;
  std::shared_ptr<ResidentCluster> cluster{};  ///< keeps the sender's SM and this one together
  std::optional<Ticket> ticket{};              ///< if the sender is on this SM
  std::optional<Cycles> first_data{};          ///< of a copy from global memory that has yet to cross the SM's input
};

/// Completes the asynchronous operations that end at this SM, each at its time: only then does its data appear, and its
/// mbarrier count it.
class LandingQueue {
 public:
  LandingQueue(const SmConfig& sm, Completions& completions) : sm_(sm), completions_(completions) {}

  void post(Cycles at, Landing landing);
  [[nodiscard]] Cycles next_event() const { return next_event_; }
  void advance(Cycles now);

 private:
  Cycles take_in(Landing& landing);

  const SmConfig& sm_;
  Completions& completions_;
  Cycles next_event_ = Cycles::never();
  Server input_;  ///< for its own copies and for others' multicasts
  std::multimap<Cycles, Landing> landings_;
};

}  // namespace warpsim
