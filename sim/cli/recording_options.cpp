#include "cli/recording_options.hpp"

#include <fmt/format.h>

#include "gpu/recording/recording.hpp"
#include "report/wording.hpp"

namespace warpsim {

std::vector<Option> recording_options() {
  return {{"launch", "N", "record this launch, counting from 0 (default: a kernel's first)"},
          {"sm", "N", "follow this SM's warps (default: the one with the first block)"},
          {"from", "CYCLE", "start here; the SM's first warp starts in cycle 0"},
          {"to", "CYCLE", "end before this cycle"}};
}

WarpRecording chosen_recording(const Arguments& arguments, const GpuConfig& gpu) {
  constexpr std::int64_t kLargestNumber = 1'000'000'000'000;
  WarpRecording request{.launch = arguments.integer("launch", 0, kLargestNumber),
                        .kernels = arguments.values("kernel")};
  if (const auto sm = arguments.integer("sm", 0, gpu.sm.count - 1)) request.sm = static_cast<int>(*sm);
  request.from = Cycles(arguments.integer("from", 0, kLargestNumber - 1).value_or(0));
  if (const auto until = arguments.integer("to", request.from.count() + 1, kLargestNumber)) {
    request.until = Cycles(*until);
  }
  return request;
}

std::string why_no_warps_were_recorded(const RunResults& run, const Arguments& arguments) {
  const LaunchStatistics* recorded = nullptr;
  for (const LaunchResult& launch : run.launches) {
    if (!launch.statistics.recording) continue;
    recorded = &launch.statistics;
    if (!recorded->recording->history.warps.empty()) return "";
  }
  if (recorded == nullptr) {
    const std::string launches = counted(run.launch_count(), "launch", "launches");
    if (!arguments.has("launch")) return "no timed launch was there to record";
    return fmt::format("--launch: there is no timed launch {}; the run has {}, counted from 0",
                       arguments.value("launch"), launches);
  }
  const SmHistory& history = recorded->recording->history;
  if (history.last_cycle == Cycles(0)) {
    return fmt::format("SM {} runs no warp of the launch, which uses {}", history.sm,
                       counted(recorded->sms_used, "SM"));
  }
  return fmt::format("SM {} has no warp in those cycles; its last ends in cycle {}", history.sm,
                     history.last_cycle.count());
}

}  // namespace warpsim
