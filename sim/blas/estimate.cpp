#include <algorithm>
#include <array>
#include <cmath>

#include "blas/method.hpp"
#include "support/arithmetic.hpp"

// The constants are fitted to the times of all methods on an H100, from `tools/blas_probes/run.sh tuning all`. They
// only rank methods: the simulator then times the kernels as it does any others. Times are in cycles.
namespace warpsim::blas {
namespace {

struct KernelCosts {
  Family family;
  int rows;
  int columns;
  /// Against the peak; for a GEMV, the cycles that an SM spends on a step.
  double slowdown;
  double step_latency;  ///< of a block alone
  double start_and_end;
};

constexpr auto kKernelCosts = std::to_array<KernelCosts>({
    {Family::Fma, 128, 128, 1.34, 790, 4600},
    {Family::Fma, 64, 128, 1.38, 610, 2200},
    {Family::Fma, 64, 64, 1.52, 720, 1800},
    {Family::Fma, 32, 64, 1.81, 670, 1700},
    {Family::Fma, 16, 128, 1.96, 320, 3000},
    {Family::Mma, 128, 128, 1.6, 780, 3400},
    {Family::Mma, 64, 64, 2.2, 590, 2500},
    {Family::Mma, 128, 64, 1.05, 660, 2600},
    {Family::Mma, 32, 64, 1.45, 450, 1300},
    {Family::Wgmma, 128, 256, 1.24, 300, 3080},
    {Family::Wgmma, 128, 192, 1.25, 300, 2210},
    {Family::Wgmma, 128, 128, 1.28, 300, 1710},
    {Family::Wgmma, 64, 128, 1.45, 318, 1260},
    {Family::Wgmma, 64, 64, 1.28, 263, 1550},
    {Family::GemvAlong, 1, 0, 20, 750, 760},
    {Family::GemvAcross, 1, 0, 19, 320, 800},
});

const KernelCosts& costs_of(const Method& method) {
  return *std::ranges::find_if(kKernelCosts, [&](const KernelCosts& costs) {
    return costs.family == method.family &&
           (method.lanes > 0 || (costs.rows == method.tiling.rows && costs.columns == method.tiling.columns));
  });
}

/// Limits that are near one another add up somewhat.
double soft_maximum(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, 4);
  return std::pow(sum, 0.25);
}

double other_launches(const Product& product, const Method& method) {
  const double sums = 1.0 * product.rows * product.columns * product.batches * kSumBytes[product.precision];
  double time = method.slices == 1 ? 0 : 4000 + method.slices * (sums / 2240 + 370);
  for (const auto& [operand, rows] : {std::pair(product.x, product.rows), {product.w, product.columns}}) {
    if (is_transposed_first(product, method, operand))
      time += 2740 + 4.0 * rows * product.depth * product.batches / 800;
  }
  return time;
}

}  // namespace

double estimate_cycles(const Product& product, const Method& method, const Machine& machine) {
  const KernelCosts& costs = costs_of(method);
  const Tiling& tiling = method.tiling;
  const int bytes = product.element_bytes();
  const int step_depth = tiling.depth_bytes / bytes;
  const double blocks = static_cast<double>(count_tiles(product, tiling)) * method.slices / machine.sms;
  const double on_busiest = std::ceil(blocks);
  const auto fitting = machine.shared_bytes_per_sm / std::max(shared_bytes(product, method), 1);
  const double waves =
      std::ceil(on_busiest / static_cast<double>(std::min<std::int64_t>(tiling.blocks_per_sm, fitting)));
  const double steps =
      round_up(ceil_div(slice_depth(product, method), step_depth), method.lanes > 0 ? tiling.stages : 1);

  double step = costs.slowdown;
  if (method.lanes == 0)
    step *= tiling.rows * tiling.columns * step_depth / machine.multiply_adds_per_sm[product.precision];
  // On Hopper a warp's mma has about half of the peak.
  if (method.family == Family::Mma && machine.has_wgmma && product.precision != Precision::F64) step *= 2;
  if (method.family == Family::Mma && !has_vectors(product)) step += 0.14 * (tiling.rows + tiling.columns) * step_depth;
  const double rows = std::min(tiling.rows, product.rows);
  const double through_l2 = blocks * steps * (rows + 1.0 * tiling.columns / method.cluster) * tiling.depth_bytes / 54;
  double from_dram =
      1.2 * (1.0 * product.rows + product.columns) * product.depth * product.batches * bytes / machine.dram_bytes;
  if (method.family == Family::GemvAcross) from_dram *= 1 + 0.15 / method.lanes;
  const double stores =
      on_busiest * rows * tiling.columns * (method.slices > 1 ? kSumBytes[product.precision] : bytes) / 26;

  return 3900 + soft_maximum({on_busiest * steps * step, waves * steps * costs.step_latency, through_l2, from_dram}) +
         waves * costs.start_and_end + stores + (method.cluster > 1 ? 470 : 0) + other_launches(product, method);
}

}  // namespace warpsim::blas
