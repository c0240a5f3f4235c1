#include "report/sampling_text.hpp"

#include <fmt/format.h>

#include "support/quantity_text.hpp"

namespace warpsim {

std::string sampling_text(const RunResults& run) {
  std::int64_t estimated = 0;
  double instructions = 0;
  double simulated = 0;
  double error = 0;
  double on_waived_data = 0;
  Picoseconds time;
  Picoseconds longest;
  const SamplingNote* of_longest = nullptr;
  for (const LaunchResult& launch : run.launches) {
    if (!launch.statistics.sampling) continue;
    const SamplingNote& note = *launch.statistics.sampling;
    const Picoseconds duration = launch.duration();
    const auto issued = static_cast<double>(launch.statistics.total.states[WarpState::Selected]);
    estimated += note.method == SamplingNote::Method::Whole ? 0 : launch.count();
    instructions += issued;
    simulated += issued * note.simulated_share;
    error += duration.real() * note.estimated_error;
    on_waived_data += duration.real() * note.waived_data_share;
    time += duration;
    if (launch.longest_duration() >= longest) {
      longest = launch.longest_duration();
      of_longest = &note;
    }
  }
  if (of_longest == nullptr) return "";
  std::string waiver = run.results_waived ? "; results waived" : "";
  if (on_waived_data > 0) {
    waiver += fmt::format(", so {:.1f}% of the time is of kernels that wrong data may have steered",
                          100 * on_waived_data / time.real());
  }
  if (estimated == 0) return fmt::format("no, simulated whole: {}{}", of_longest->why_whole, waiver);
  const std::string which = run.launches.size() == 1 ? ""
                                                     : fmt::format("{} of {} launches ", with_commas(estimated),
                                                                   with_commas(run.launch_count()));
  return fmt::format("{}extrapolated, timing {:.1f}% of the instructions; estimated error {:.1f}%{}", which,
                     100 * simulated / instructions, 100 * error / time.real(), waiver);
}

}  // namespace warpsim
