#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "frontend/synthetic/backend/bundles.hpp"
#include "frontend/synthetic/backend/passes.hpp"
#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr int kUnnumbered = -1;
/// GPUs hand out registers about this many at a time, so the rest of a started set is free.
constexpr std::size_t kRegisterSet = 8;

/// Gives bundles the lowest registers that are free whenever they are needed.
class RegisterFitter {
 public:
  RegisterFitter(const Bundles& bundles, int limit, int banks) : bundles_(bundles), busy_(limit), banks_(banks) {}

  /// Returns the bundles that got none.
  std::vector<std::size_t> fit(const std::vector<std::size_t>& order, std::vector<int>& numbers) {
    for (const std::size_t index : order) {
      for (const Register member : bundles_.all[index].members) numbers[member] = kUnnumbered;
    }
    std::vector<std::size_t> left_out;
    for (const std::size_t index : order) {
      const Bundle& bundle = bundles_.all[index];
      const std::size_t width = bundle.slots.size();
      std::size_t first = 0;
      while (first + width <= busy_.size() && !is_free(bundle, first)) first += width;
      if (first + width > busy_.size()) {
        left_out.push_back(index);
        continue;
      }
      if (width == 1 && banks_ > 1) first = in_quietest_bank(bundle, first, numbers);
      for (std::size_t slot = 0; slot < width; ++slot) busy_[first + slot].add(bundle.slots[slot]);
      for (const Register member : bundle.members)
        numbers[member] = static_cast<int>(first + bundles_.seats[member].slot);
      used_ = std::max(used_, first + width);
    }
    return left_out;
  }

 private:
  [[nodiscard]] bool is_free(const Bundle& bundle, std::size_t first) const {
    return std::ranges::none_of(bundle.slots, [&](const LiveRange& slot) { return busy_[first++].overlaps(slot); });
  }

  [[nodiscard]] std::size_t in_quietest_bank(const Bundle& bundle, std::size_t lowest,
                                             const std::vector<int>& numbers) const {
    std::vector<double> conflicts(banks_);
    for (const auto& [partner, runs] : bundle.partners) {
      if (numbers[partner] != kUnnumbered) conflicts[numbers[partner] % banks_] += runs;
    }
    std::size_t best = lowest;
    const std::size_t end = std::min(busy_.size(), round_up(std::max(used_, lowest + 1), kRegisterSet));
    for (std::size_t other = lowest + 1; other < end; ++other) {
      if (conflicts[other % banks_] < conflicts[best % banks_] && is_free(bundle, other)) best = other;
    }
    return best;
  }

  const Bundles& bundles_;
  std::vector<LiveRange> busy_;
  std::size_t banks_;
  std::size_t used_ = 0;
};

/// What it would cost to spill a bundle, for each moment and register that this frees.
double spill_cost(const Bundle& bundle) {
  std::size_t length = 1;
  for (const LiveRange& slot : bundle.slots) {
    for (const Segment& segment : slot.segments()) length += segment.end - segment.start;
  }
  return bundle.accesses / static_cast<double>(length);
}

/// Numbers the registers of one file. Returns the bundles that must go elsewhere.
std::vector<std::size_t> number_file(const Bundles& bundles, RegisterFile file, int limit, int banks,
                                     std::vector<int>& numbers) {
  std::vector<std::size_t> order;
  std::vector<double> costs(bundles.all.size());
  for (std::size_t i = 0; i < bundles.all.size(); ++i) {
    if (bundles.all[i].file != file || bundles.all[i].slots.empty()) continue;
    order.push_back(i);
    costs[i] = spill_cost(bundles.all[i]);
  }
  // Wide bundles first, then from the top of the code, packs best.
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const std::vector<LiveRange>& slots = bundles.all[i].slots;
    return std::pair(-std::ssize(slots), slots[0].segments().front().start);
  });
  if (RegisterFitter(bundles, limit, banks).fit(order, numbers).empty()) return {};
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return bundles.all[i].is_spill_temporary ? std::pair(0, 0.0) : std::pair(1, -costs[i]);
  });
  std::vector<std::size_t> victims = RegisterFitter(bundles, limit, 0).fit(order, numbers);
  if (std::ranges::any_of(victims, [&](std::size_t i) { return bundles.all[i].is_spill_temporary; })) {
    throw InputError(fmt::format("{} registers are too few for this kernel's instructions", limit));
  }
  return victims;
}

}  // namespace

std::vector<int> allocate_registers(Code& code, RegisterLimits limits) {
  while (true) {
    const Bundles bundles = make_bundles(code);
    std::vector<int> numbers(code.registers.size());
    if (const auto victims = number_file(bundles, RegisterFile::Uniform, limits.scalar, 0, numbers); !victims.empty()) {
      for (const std::size_t victim : victims) {
        for (const Register member : bundles.all[victim].members) code.registers[member].file = RegisterFile::General;
      }
      settle_scalar_registers(code);
      continue;
    }
    std::vector<std::size_t> victims = number_file(bundles, RegisterFile::Predicate, kMaxPredicates, 0, numbers);
    if (victims.empty()) victims = number_file(bundles, RegisterFile::General, limits.general, limits.banks, numbers);
    if (victims.empty()) return numbers;
    spill(code, bundles, victims);
  }
}

}  // namespace warpsim::synthetic
