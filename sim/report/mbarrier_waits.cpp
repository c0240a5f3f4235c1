#include "report/mbarrier_waits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/wording.hpp"
#include "support/quantity_text.hpp"

namespace warpsim {
namespace {

void join_group(MbarrierWaitGroup& into, const MbarrierWaitGroup& more) {
  into.warps.insert(more.warps.begin(), more.warps.end());
  into.mbarriers.insert(more.mbarriers.begin(), more.mbarriers.end());
  into.place = more.place;
  into.sleeps.count += more.sleeps.count;
  into.sleeps.cycles += more.sleeps.cycles;
}

}  // namespace

std::vector<MbarrierWaitGroup> group_mbarrier_waits(const LaunchResult& launch) {
  const Program& program = *launch.program;
  std::map<std::pair<std::string, std::int64_t>, MbarrierWaitGroup> by_mbarrier;
  for (const auto& [waiter, sleeps] : launch.statistics.mbarrier_waits) {
    const std::int64_t offset = waiter.mbarrier - program.shared_base.count();
    const std::string place = place_of(program, waiter.pc);
    join_group(by_mbarrier[{place, offset}], {{waiter.warp}, {offset}, place, sleeps});
  }
  std::map<std::pair<std::string, std::set<int>>, MbarrierWaitGroup> by_warps;
  for (const auto& [key, group] : by_mbarrier) join_group(by_warps[{group.place, group.warps}], group);
  std::vector<MbarrierWaitGroup> groups;
  groups.reserve(by_warps.size());
  for (auto& [key, group] : by_warps) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), [](const MbarrierWaitGroup& group) { return group.sleeps.cycles; });
  return groups;
}

std::string warps_text(const MbarrierWaitGroup& group) {
  std::vector<std::string> runs;
  for (auto warp = group.warps.begin(); warp != group.warps.end(); ++warp) {
    const int first = *warp;
    while (group.warps.contains(*warp + 1)) ++warp;
    runs.push_back(first == *warp ? fmt::format("{}", first) : fmt::format("{}-{}", first, *warp));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

std::string mbarriers_text(const MbarrierWaitGroup& group) {
  std::string first = with_commas(*group.mbarriers.begin());
  if (group.mbarriers.size() == 1) return first;
  return fmt::format("{} from {} to {}", group.mbarriers.size(), first, with_commas(*group.mbarriers.rbegin()));
}

}  // namespace warpsim
