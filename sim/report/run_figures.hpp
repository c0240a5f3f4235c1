#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/results.hpp"

namespace warpsim {

/// The launches of one kernel with one block size.
struct KernelGroup {
  /// The longest launch, with all the others folded into it.
  LaunchResult total;
  bool shares_gpu = false;  ///< whether the longest ran beside another kernel
};

/// A link's use; with several GPUs, that of all their links of its name.
struct LinkFigures {
  std::string name;
  int count = 0;
  Bytes bytes;
  Picoseconds busy;             ///< the mean for one link
  double busy_share = 0;        ///< of the end-to-end time
  double bytes_per_second = 0;  ///< of one link, while it is busy
  double of_peak = 0;
};

struct RunFigures {
  /// Times during which at least one kernel ran, at least one transfer, and both.
  Picoseconds kernel_time;
  Picoseconds copy_time;
  Picoseconds overlap_time;
  std::vector<KernelGroup> kernels;  ///< in the order of their first launches
  /// For each record, whether another launch ran on its GPU for most of its longest's time.
  std::vector<bool> shares_gpu;
  std::vector<LinkFigures> links;
  std::vector<CriticalPathShare> critical_path;  ///< longest first

  /// The group with the most time; null where nothing was launched.
  [[nodiscard]] const KernelGroup* longest_kernel() const;
};

RunFigures derive_figures(const RunResults& run);
LinkFigures derive_figures(const LinkUse& link, Picoseconds end_to_end);

/// What reports call the launch that `run.launches[index]` stands for, or the first of them.
inline std::size_t launch_number(const RunResults& run, std::size_t index) {
  return run.folded ? run.launches[index].number : index;
}

}  // namespace warpsim
