#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>

#include "report/wording.hpp"
#include "support/quantity_text.hpp"

namespace warpsim {
namespace {

/// Less waste than this is not worth the reader's time.
constexpr double kNotableWaste = 0.25;
/// A line other than the worst is named if it has this share of a kind of waste, or of warps' time.
constexpr double kNotableLine = 0.2;
constexpr std::size_t kMostLinesNamed = 3;

/// What an access does, as a sentence names it.
std::string_view access_noun(const Instruction& instruction) {
  if (instruction.usage.kind != InstructionKind::Memory) return "access";
  switch (instruction.usage.memory.action) {
    case MemoryAction::Load:
      return "load";
    case MemoryAction::Store:
      return "store";
    case MemoryAction::AsyncCopy:
      return "copy";
    case MemoryAction::Prefetch:
      return "prefetch";
    default:
      return "atomic";
  }
}

/// The instructions of one source line that have some cost; unrolling makes many of one.
struct Site {
  Pc worst = 0;
  std::int64_t cost = 0;
  InstructionCounters counters;
};

enum class SiteIs : std::uint8_t { Line, AccessOfLine };

/// The costliest site, and others that cost nearly as much.
std::vector<Site> costliest_sites(const LaunchResult& launch, SiteIs grain,
                                  const std::function<std::int64_t(const InstructionCounters&)>& cost_of) {
  const std::vector<InstructionCounters>& counters = launch.statistics.instructions;
  std::map<std::tuple<int, std::int64_t, std::string_view>, Site> by_place;
  std::int64_t all = 0;
  for (Pc pc = 0; pc < counters.size(); ++pc) {
    const std::int64_t cost = cost_of(counters[pc]);
    if (cost <= 0) continue;
    const Instruction& instruction = launch.program->instructions.at(pc);
    const SourceLocation source = instruction.source;
    Site& site = by_place[{source.file, source.file < 0 ? std::int64_t{pc} : source.line,
                           grain == SiteIs::AccessOfLine ? access_noun(instruction) : ""}];
    if (site.cost == 0 || cost > cost_of(counters[site.worst])) site.worst = pc;
    site.cost += cost;
    site.counters += counters[pc];
    all += cost;
  }
  std::vector<Site> sites;
  sites.reserve(by_place.size());
  for (const auto& [place, site] : by_place) sites.push_back(site);
  std::ranges::stable_sort(sites, std::greater{}, &Site::cost);
  while (sites.size() > kMostLinesNamed || (sites.size() > 1 && ratio(sites.back().cost, all) < kNotableLine)) {
    sites.pop_back();
  }
  return sites;
}

std::string_view advice_for_wait(WarpState state) {
  switch (state) {
    case WarpState::LongScoreboard:
      return "Unless memory is already at its peak, keep more loads in flight: more warps, wider loads, or several "
             "loads before the first use.";
    case WarpState::ShortScoreboard:
      return "Put independent work between a shared load or special function and its use.";
    case WarpState::Wait:
      return "Each result feeds the next instruction. Independent chains or more warps would fill the gaps.";
    case WarpState::MathPipeThrottle:
      return "The pipe is full, so only fewer or cheaper operations help.";
    case WarpState::MioThrottle:
      return "Make fewer and wider shared accesses, with no bank conflicts.";
    case WarpState::LgThrottle:
      return "Make fewer and wider global accesses, and coalesce them.";
    case WarpState::Barrier:
      return "The slowest warp sets the pace. Even out the work, or use smaller blocks.";
    case WarpState::Gmma:
      return "Unless the tensor cores are at their peak, start the next group before waiting, or add a warpgroup.";
    default:
      return "";
  }
}

class Examiner {
 public:
  Examiner(const LaunchResult& launch, const LaunchFigures& figures, const GpuConfig& gpu)
      : launch_(launch), program_(*launch.program), total_(launch.statistics.total), figures_(figures), gpu_(gpu) {}

  std::vector<Finding> examine(std::initializer_list<void (Examiner::*)()> checks) {
    if (figures_.warp_instructions == 0 || launch_.statistics.instructions.empty()) return {};
    for (const auto check : checks) (this->*check)();
    return std::move(findings_);
  }

  void check_coalescing() {
    if (ratio(figures_.excess_sectors, total_.global_sectors) < kNotableWaste) return;
    for (const Site& site : costliest_sites(launch_, SiteIs::AccessOfLine, excess_sectors_of)) {
      findings_.push_back(
          {"uncoalesced_access",
           fmt::format("{} uses {} of every {} bytes that it moves. Coalescing it would save {} of all sectors.",
                       access_text(site),
                       figure_text(derive_figures(site.counters, gpu_).coalescing.value_or(0) * kSectorBytes),
                       kSectorBytes, percent_text(ratio(site.cost, total_.global_sectors))),
           "Let neighbouring lanes touch neighbouring addresses, or stage the data in shared memory.", site.worst});
    }
  }

  void check_banks() {
    if (ratio(total_.shared_bank_conflicts, total_.shared_wavefronts) < kNotableWaste) return;
    for (const Site& site :
         costliest_sites(launch_, SiteIs::AccessOfLine, &InstructionCounters::shared_bank_conflicts)) {
      findings_.push_back(
          {"bank_conflicts",
           fmt::format("{} has {}-way bank conflicts, which take {} of shared memory's passes.", access_text(site),
                       figure_text(derive_figures(site.counters, gpu_).conflict_degree.value_or(1)),
                       percent_text(ratio(site.cost, total_.shared_wavefronts))),
           "Pad the array's rows, or swizzle its index, so that a warp's lanes reach different banks.", site.worst});
    }
  }

  void check_lanes() {
    // Lanes that no thread ever fills are not lost to branches.
    const std::int64_t threads = launch_.shape.block.volume();
    const double lanes_with_threads = ratio(threads, std::int64_t{launch_.statistics.occupancy.warps_per_block});
    const double lanes_active = figures_.lanes_active * gpu_.sm.warp_size;
    if (lanes_with_threads < (1 - kNotableWaste) * program_.lanes) {
      findings_.push_back({"partial_warps",
                           fmt::format("A block of {} fills only {} of the mean warp's {} lanes.",
                                       counted(threads, "thread"), figure_text(lanes_with_threads), program_.lanes),
                           "Make the block a whole number of warps."});
      return;
    }
    if (lanes_active > (1 - kNotableWaste) * lanes_with_threads) return;
    const std::vector<Site> sites = costliest_sites(launch_, SiteIs::Line, [&](const InstructionCounters& counters) {
      return counters.states[WarpState::Selected] * program_.lanes - counters.active_lanes;
    });
    if (sites.empty()) return;
    findings_.push_back(
        {"divergence",
         fmt::format("Branches diverge: {} runs with {} of {} lanes, and the mean instruction with {}.",
                     place_of(program_, sites.front().worst),
                     figure_text(derive_figures(sites.front().counters, gpu_).lanes_active * gpu_.sm.warp_size),
                     program_.lanes, figure_text(lanes_active)),
         "Arrange the work so that all threads of a warp take the same path.", sites.front().worst});
  }

  void check_local_memory() {
    const double waste = ratio(total_.local_sectors, total_.local_sectors + total_.global_sectors);
    if (waste < kNotableWaste) return;
    const std::vector<Site> sites = costliest_sites(launch_, SiteIs::Line, &InstructionCounters::local_sectors);
    if (sites.empty()) return;
    findings_.push_back(
        {"local_memory",
         fmt::format("Spills and local arrays ({} a thread) make {} of the SMs' memory traffic, most at {}.",
                     rounded_text(program_.local_per_thread), percent_text(waste),
                     place_of(program_, sites.front().worst)),
         "Allow more registers, keep fewer values alive, or index arrays with constants.", sites.front().worst});
  }

  void check_stalls() {
    for (const WarpState state : all_values<WarpState>()) {
      if (state == WarpState::Selected || state == WarpState::NotSelected) continue;
      if (figures_.stall_share[state] < kNotableLine) continue;
      const auto cycles_in_state = [state](const InstructionCounters& counters) { return counters.states[state]; };
      for (const Site& site : costliest_sites(launch_, SiteIs::Line, cycles_in_state)) {
        const InstructionCounters& worst = launch_.statistics.instructions[site.worst];
        const double share = ratio(site.cost, figures_.warp_cycles);
        if (share < kNotableLine / 2 || worst.states[WarpState::Selected] == 0) continue;
        const bool is_for_wgmma = state == WarpState::Barrier && waits_for_wgmma(program_.instructions[site.worst]);
        const WarpState cause = is_for_wgmma ? WarpState::Gmma : state;
        findings_.push_back(
            {"long_wait",
             fmt::format("Warps spend {} of their time at {}, waiting for {}: {} cycles on average {} one {}.",
                         percent_text(share), place_of(program_, site.worst), meaning_of(cause),
                         figure_text(ratio(worst.states[state], worst.states[WarpState::Selected])),
                         state == WarpState::Drain ? "after" : "before", program_.instructions[site.worst].opcode),
             advice_for_wait(cause), site.worst});
      }
    }
  }

  void check_occupancy() {
    constexpr double kHalf = 0.5;
    const Occupancy& occupancy = launch_.statistics.occupancy;
    if (occupancy.theoretical_pct > 100 * kHalf || figures_.issue_use > kHalf || figures_.waves.count < 1) return;
    findings_.push_back(
        {"low_occupancy",
         fmt::format(
             "An SM runs out of {} with {} of its {} warp slots filled, and its schedulers idle {} of the time.",
             limit_text(occupancy.limiter), occupancy.blocks_per_sm * occupancy.warps_per_block, gpu_.sm.max_warps,
             percent_text(1 - figures_.issue_use)),
         "If no unit is at its peak, more resident warps would hide more of the waiting."});
  }

  void check_grid() {
    const Waves& waves = figures_.waves;
    if (figures_.blocks < (1 - kNotableWaste) * gpu_.sm.count) {
      findings_.push_back({"small_grid",
                           fmt::format("With {}, {} of the {} SMs get no work.", counted(figures_.blocks, "block"),
                                       gpu_.sm.count - figures_.blocks, gpu_.sm.count),
                           "Divide the work into more blocks."});
    } else if (waves.count > 1 && waves.count <= (1 - kNotableWaste) * std::ceil(waves.count)) {
      findings_.push_back({"tail_wave",
                           fmt::format("The last of {} waves has only {} of a possible {}.", std::ceil(waves.count),
                                       with_commas(waves.tail_blocks), counted(waves.blocks_per_wave, "block")),
                           "Choose a grid of whole waves, or of many more."});
    }
  }

 private:
  /// "The load at k.cu:12"
  [[nodiscard]] std::string access_text(const Site& site) const {
    const Instruction& instruction = program_.instructions[site.worst];
    const std::string place = instruction.source.file < 0 ? fmt::format("{:04x}", site.worst * kInstructionBytes)
                                                          : place_of(program_, site.worst);
    return fmt::format("The {} at {}", access_noun(instruction), place);
  }

  const LaunchResult& launch_;
  const Program& program_;
  const InstructionCounters& total_;
  const LaunchFigures& figures_;
  const GpuConfig& gpu_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_waste(const LaunchResult& launch, const LaunchFigures& figures, const GpuConfig& gpu) {
  return Examiner(launch, figures, gpu)
      .examine(
          {&Examiner::check_coalescing, &Examiner::check_banks, &Examiner::check_lanes, &Examiner::check_local_memory});
}

std::vector<Finding> find_waits(const LaunchResult& launch, const LaunchFigures& figures, const GpuConfig& gpu) {
  return Examiner(launch, figures, gpu)
      .examine({&Examiner::check_stalls, &Examiner::check_occupancy, &Examiner::check_grid});
}

}  // namespace warpsim
