#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/launch.hpp"
#include "exec/memory/race_checker.hpp"

namespace warpsim::exec {

/// The shared memory of a thread block cluster's blocks, and their barrier. A block of any other launch is a cluster of
/// its own. It outlives its blocks for as long as an asynchronous operation is on its way to one.
class Cluster {
 public:
  explicit Cluster(const Launch& launch);
  /// Leaves shared memory as it is.
  void start();

  [[nodiscard]] int size() const { return static_cast<int>(blocks_.size()); }
  [[nodiscard]] std::span<std::byte> shared(int rank) { return blocks_[rank].shared; }
  /// Null unless the launch is checked.
  [[nodiscard]] RaceChecker* checker() const { return checker_.get(); }

  void note_exit_of_block(int rank, Cycles now) { blocks_[rank].exited_at = now; }
  [[nodiscard]] std::optional<Cycles> exit_of_block(int rank) const { return blocks_[rank].exited_at; }

  /// The barrier's phases that have ended.
  [[nodiscard]] std::uint32_t phase() const { return phase_; }
  // Each returns whether it ends the phase.
  bool arrive();
  bool exit(bool has_arrived);
  [[nodiscard]] std::string describe_barrier() const;

  /// Asynchronous operations that have not landed.
  int pending_operations = 0;

 private:
  struct Member {
    std::vector<std::byte> shared;
    std::optional<Cycles> exited_at;
  };

  bool open_if_complete();

  const Launch& launch_;
  std::vector<Member> blocks_;
  std::unique_ptr<RaceChecker> checker_;
  int live_warps_ = 0;
  int arrived_warps_ = 0;
  std::uint32_t phase_ = 0;
};

/// One that lands in a cluster's shared memory.
class LandingOperation : public AsyncOperation {
 public:
  LandingOperation(Kind what, std::shared_ptr<Cluster> cluster) : AsyncOperation(what), cluster_(std::move(cluster)) {
    ++cluster_->pending_operations;
  }
  LandingOperation(const LandingOperation&) = delete;
  LandingOperation& operator=(const LandingOperation&) = delete;
  ~LandingOperation() override { --cluster_->pending_operations; }

 protected:
  [[nodiscard]] Cluster& cluster() const { return *cluster_; }

 private:
  std::shared_ptr<Cluster> cluster_;
};

}  // namespace warpsim::exec
