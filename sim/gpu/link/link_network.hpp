#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "warpsim/units.hpp"

namespace warpsim {

using LinkId = std::size_t;

/// The way that a flow of data takes.
struct Route {
  /// It occupies them all at once. At least one.
  std::vector<LinkId> links;
  /// The flow's own limit, in bytes a second.
  double rate_limit = std::numeric_limits<double>::infinity();
};

struct LinkTraffic {
  double bytes = 0;
  Picoseconds busy;
};

/// Links as pipes of fluid. Flows get max-min fair shares, and rates change only when one starts or ends, so a transfer
/// costs two events whatever its size.
class LinkNetwork {
 public:
  LinkId add_link(double bytes_per_second);

  /// Starts a flow at the present time.
  void start(Route route, Bytes bytes, std::function<void()> on_finish);
  /// `never()` when nothing flows.
  [[nodiscard]] Picoseconds next_finish();
  /// `time` is no later than `next_finish()`. Returns the `on_finish` of the flows that end then, oldest first.
  [[nodiscard]] std::vector<std::function<void()>> advance_to(Picoseconds time);

  /// What a flow would get with the route to itself.
  [[nodiscard]] double lone_rate(const Route& route) const;
  /// Books traffic that was timed elsewhere.
  void count(const Route& route, Bytes bytes);
  [[nodiscard]] const LinkTraffic& traffic(LinkId link) const { return links_[link].traffic; }

 private:
  struct Link {
    double capacity = 0;
    int flows = 0;
    LinkTraffic traffic{};
  };
  struct Flow {
    Route route;
    double bytes_left = 0;
    std::function<void()> on_finish;
    double rate = 0;
    Picoseconds finish{};
  };

  void share_links();

  std::vector<Link> links_;
  std::vector<Flow> flows_;
  Picoseconds now_;
  bool shares_are_stale_ = false;
};

}  // namespace warpsim
