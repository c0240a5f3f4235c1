#include "report/run_figures.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "report/launch_figures.hpp"

namespace warpsim {
namespace {

template <class Result>
std::vector<TimeSpan> spans_by_start(const std::vector<Result>& records) {
  std::vector<TimeSpan> spans;
  for (const Result& record : records) std::ranges::copy(spans_of(record), std::back_inserter(spans));
  std::ranges::stable_sort(spans, std::less(), &TimeSpan::start);
  return spans;
}

Picoseconds time_covered(const std::vector<TimeSpan>& sorted) {
  Picoseconds covered;
  Picoseconds reached;
  for (const auto& [start, end] : sorted) {
    if (end > reached) covered += end - std::max(start, reached);
    reached = std::max(reached, end);
  }
  return covered;
}

/// Compares each launch with the one before it, on its GPU, that ends last.
std::vector<bool> find_launches_that_share_a_gpu(const std::vector<LaunchResult>& launches) {
  struct Running : TimeSpan {
    std::size_t record = 0;
    bool is_longest = false;
  };
  std::vector<Running> order;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    std::size_t position = 0;
    for (const TimeSpan span : spans_of(launches[i]))
      order.push_back({span, i, position++ == launches[i].fold.longest});
  }
  std::ranges::stable_sort(order, std::less(), &TimeSpan::start);
  std::vector<bool> shares(launches.size());
  std::map<int, Running> last_to_end;
  for (const Running& later : order) {
    const auto [entry, first] = last_to_end.try_emplace(launches[later.record].gpu, later);
    if (first) continue;
    Running& earlier = entry->second;
    const Picoseconds together = std::min(earlier.end, later.end) - later.start;
    for (const Running& one : {earlier, later}) {
      if (one.is_longest && together * 2 > one.duration()) shares[one.record] = true;
    }
    if (later.end > earlier.end) earlier = later;
  }
  return shares;
}

KernelGroup sum_launches(const std::vector<LaunchResult>& launches, const std::vector<std::size_t>& members,
                         const std::vector<bool>& shares_gpu) {
  const std::size_t longest =
      std::ranges::max(members, {}, [&](std::size_t i) { return launches[i].longest_duration().count(); });
  KernelGroup group{.total = launches[longest], .shares_gpu = shares_gpu[longest]};
  for (const std::size_t i : members) {
    if (i != longest) group.total.add(launches[i]);
  }
  return group;
}

std::vector<KernelGroup> group_by_kernel(const std::vector<LaunchResult>& launches,
                                         const std::vector<bool>& shares_gpu) {
  std::map<std::tuple<std::string_view, std::int64_t, std::int64_t, std::int64_t>, std::size_t> positions;
  std::vector<std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const Dim3& block = launches[i].shape.block;
    const auto [position, first] =
        positions.try_emplace({launches[i].kernel, block.x, block.y, block.z}, members.size());
    if (first) members.emplace_back();
    members[position->second].push_back(i);
  }
  std::vector<KernelGroup> groups;
  groups.reserve(members.size());
  for (const auto& indices : members) groups.push_back(sum_launches(launches, indices, shares_gpu));
  return groups;
}

std::vector<LinkFigures> sum_links(const RunResults& run) {
  std::vector<LinkFigures> links;
  for (const LinkUse& first : run.links) {
    if (std::ranges::find(links, first.name, &LinkFigures::name) != links.end()) continue;
    LinkUse sum{.name = first.name, .peak = first.peak};
    int count = 0;
    for (const LinkUse& link : run.links) {
      if (link.name != first.name) continue;
      sum.bytes += link.bytes;
      sum.busy += link.busy;
      ++count;
    }
    LinkFigures& figures = links.emplace_back(derive_figures(sum, run.end_to_end * count));
    figures.count = count;
    figures.busy = sum.busy / count;
  }
  return links;
}

}  // namespace

LinkFigures derive_figures(const LinkUse& link, Picoseconds end_to_end) {
  const double rate = ratio(link.bytes.real(), in_seconds(link.busy));
  return {.name = link.name,
          .count = 1,
          .bytes = link.bytes,
          .busy = link.busy,
          .busy_share = ratio(link.busy.real(), end_to_end.real()),
          .bytes_per_second = rate,
          .of_peak = ratio(rate, link.peak.real())};
}

RunFigures derive_figures(const RunResults& run) {
  const std::vector<TimeSpan> kernels = spans_by_start(run.launches);
  const std::vector<TimeSpan> copies = spans_by_start(run.transfers);
  std::vector<TimeSpan> both(kernels.size() + copies.size());
  std::ranges::merge(kernels, copies, both.begin(), std::less(), &TimeSpan::start, &TimeSpan::start);

  RunFigures figures;
  figures.kernel_time = time_covered(kernels);
  figures.copy_time = time_covered(copies);
  figures.overlap_time = figures.kernel_time + figures.copy_time - time_covered(both);
  figures.shares_gpu = find_launches_that_share_a_gpu(run.launches);
  figures.kernels = group_by_kernel(run.launches, figures.shares_gpu);
  figures.links = sum_links(run);
  figures.critical_path = run.critical_path;
  std::ranges::stable_sort(figures.critical_path, {},
                           [](const CriticalPathShare& share) { return -share.time.count(); });
  return figures;
}

const KernelGroup* RunFigures::longest_kernel() const {
  const auto longest =
      std::ranges::max_element(kernels, {}, [](const KernelGroup& group) { return group.total.duration().count(); });
  return longest == kernels.end() ? nullptr : &*longest;
}

}  // namespace warpsim
