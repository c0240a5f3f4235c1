#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exec/execution.hpp"

namespace warpsim {

/// A loop that warps go round many times, and about as often each time. It is known by the branch that ends it.
struct LongLoop {
  Pc branch = 0;
  Pc stay = 0;
  Pc leave = 0;
  double trips = 0;   ///< in a visit
  double visits = 0;  ///< by all the warps of a block
  int warps = 0;      ///< of a block, that visit it
};

/// Finds long loops from the ways that branches go in some blocks. It needs no picture of the code, in which the
/// compiler's spin loops would hide the true ones.
class LoopFinder {
 public:
  /// One warp's trips in the visits that it is making, by pc.
  using OpenVisits = std::vector<std::int64_t>;

  explicit LoopFinder(const Program& program) : branches_(program.instructions.size()) {}

  void note_branch(Pc pc, int warp, const IssuedInstruction& issued, OpenVisits& visits);
  void note_exit(OpenVisits& visits);

  /// The outermost ones, that with the most trips first. `slack` is how many trips their visits may differ by.
  [[nodiscard]] std::vector<LongLoop> loops(std::int64_t blocks_seen, int slack) const;

 private:
  struct Branch {
    std::optional<Pc> stay;
    std::optional<Pc> leave;
    bool is_irregular = false;
    std::int64_t visits = 0;
    std::int64_t trips = 0;
    std::int64_t fewest_trips = 0;
    std::int64_t most_trips = 0;
    std::uint64_t warps = 0;  ///< a mask
  };

  std::vector<Branch> branches_;  ///< by pc
};

/// How often each loop may go round, when the first is to go `main_trips` times. All leave out the same work, as a
/// producer and its consumers must, even if one is unrolled. Nothing if they cannot.
std::optional<std::vector<std::int64_t>> shortened_trips(const std::vector<LongLoop>& loops, std::int64_t main_trips);

}  // namespace warpsim
