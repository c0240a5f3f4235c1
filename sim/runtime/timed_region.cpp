#include "runtime/timed_region.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gpu/link/topology.hpp"

namespace warpsim {
namespace {

/// Where operations overlap, the time goes to the one that began first.
class CriticalPath {
 public:
  void claim(TimeSpan span, std::string_view resource) { claims_.emplace_back(span, resource); }

  std::vector<CriticalPathShare> shares(Picoseconds whole) {
    std::ranges::stable_sort(claims_, std::less(), [](const auto& claim) { return claim.first.start; });
    std::map<std::string_view, Picoseconds> times;
    Picoseconds reached;
    for (const auto& [span, resource] : claims_) {
      const Picoseconds own = std::max(span.end - std::max(span.start, reached), Picoseconds(0));
      times[resource] += own;
      whole -= own;
      reached = std::max(reached, span.end);
    }
    times[kSystemResourceNames[SystemResource::Host]] += whole;
    std::vector<CriticalPathShare> shares;
    for (const auto& [resource, time] : times) {
      if (time > Picoseconds(0)) shares.push_back({std::string(resource), time});
    }
    std::ranges::stable_sort(shares, std::greater(), &CriticalPathShare::time);
    return shares;
  }

 private:
  std::vector<std::pair<TimeSpan, std::string_view>> claims_;
};

/// The links carried other transfers too, so each keeps its rate and gets the bytes of those that are left.
void scale_links(RunResults& results) {
  using Kind = TransferResult::Kind;
  const std::map<std::string_view, Kind> kinds{{"pcie_to_device", Kind::HostToDevice},
                                               {"pcie_to_host", Kind::DeviceToHost},
                                               {"nvlink_out", Kind::PeerToPeer},
                                               {"nvlink_in", Kind::PeerToPeer}};
  for (LinkUse& link : results.links) {
    Bytes bytes;
    for (const TransferResult& transfer : results.transfers) {
      const bool is_its = transfer.kind == Kind::PeerToPeer || transfer.gpu == link.gpu;
      if (is_its && kinds.contains(link.name) && kinds.at(link.name) == transfer.kind) bytes += transfer.bytes;
    }
    bytes = std::min(bytes, link.bytes);
    link.busy = Picoseconds(std::llround(link.busy.real() * bytes.real() / link.bytes.real()));
    link.bytes = bytes;
  }
  std::erase_if(results.links, [](const LinkUse& link) { return link.bytes == Bytes(0); });
}

}  // namespace

void join_stretches(std::vector<TimeSpan> stretches, RunResults& results) {
  std::ranges::sort(stretches, std::less(), &TimeSpan::start);
  std::map<Picoseconds, Picoseconds> left_out_by{{Picoseconds(0), Picoseconds(0)}};
  Picoseconds reached;
  Picoseconds left_out;
  for (const TimeSpan& stretch : stretches) {
    left_out_by[stretch.start] = left_out += std::max(stretch.start - reached, Picoseconds(0));
    reached = std::max(reached, stretch.end);
  }
  const auto move = [&](Picoseconds& time) { time -= std::prev(left_out_by.upper_bound(time))->second; };
  CriticalPath path;
  const auto move_record = [&](auto& record, Picoseconds& start, Picoseconds& end, std::string_view resource) {
    for (Picoseconds* time : {&start, &end}) move(*time);
    for (TimeSpan& span : record.fold.spans) move(span.start), move(span.end);
    for (const TimeSpan& span : spans_of(record)) path.claim(span, resource);
  };
  for (LaunchResult& launch : results.launches) {
    move_record(launch, launch.statistics.start, launch.statistics.end, kSystemResourceNames[SystemResource::Kernels]);
  }
  for (TransferResult& transfer : results.transfers) move_record(transfer, transfer.start, transfer.end, transfer.link);
  results.end_to_end = reached - left_out;
  results.critical_path = path.shares(results.end_to_end);
  scale_links(results);
}

}  // namespace warpsim
